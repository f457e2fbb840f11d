import re
import subprocess
import sys

import pytest
import vl_convert
from books import book, publish
from report_cases import ODD_LEVELS, monitor_page

from binloom.binning.stability.findings import Finding, Kind
from binloom.binning.stability.history import with_findings
from binloom.report import facts, findings
from binloom.report.bundle import vega_bundle
from binloom.report.charts import bin_chart
from binloom.report.page import rebin_report
from binloom.report.views import filled
from binloom.settings.sources import DuckDBTable, PostgresQuery
from binloom.store import monitoring


def summary(found):
    return {finding.title: (finding.level, finding.variables) for finding in found}


def test_findings_put_the_worst_first(demo):
    version = demo[1]
    found = findings.of_version(version.manifest, filled(version.manifest, version.spec, version.tables()))
    assert (found[0].level, found[0].variables) == ("alert", ("credit_searches",))
    assert summary(found)["1 variable dropped"] == ("note", ("product",))


def test_leakage_is_an_alert(plain):
    found = findings.of_version(plain.manifest, filled(plain.manifest, plain.spec, plain.tables()))
    assert summary(found)["Likely leakage in 1 variable"] == ("alert", ("recovered",))


def test_every_alert_gets_a_line_and_many_watches_share_one(demo):
    found = [Finding(level, Kind.SHIFT, f"v{i}", f"{level} {i}", "") for level in ("alert", "watch") for i in range(5)]
    notices = findings.of_monitoring(with_findings(monitoring.history(demo[0]), "2026-07", found))
    assert [n.title for n in notices] == [*(f"alert {i}" for i in range(5)), "watch 0", "watch 1", "3 more like that"]
    assert notices[0].advice.endswith("binloom ack v0 --why TEXT")


def test_pages_hold_no_ids_or_folders_and_forbid_the_network(demo):
    for path in (demo[1].report, monitor_page(demo[0])):
        page = path.read_text(encoding="utf-8")
        assert "loans.parquet" in page
        assert "confidential_folder" not in page
        assert not re.search(r"L\d{6}", page)
        assert re.search(r"Content-Security-Policy\" content=\"default-src 'none';[^\"*]+\"", page)


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        (None, "DataFrame"),
        (r"C:\secret\loans.csv", "loans.csv"),
        (DuckDBTable(duckdb="/secret/risk.duckdb", table="loans"), "risk.duckdb"),
        (
            PostgresQuery(postgres="postgresql://secret@localhost/risk", query="SELECT secret"),
            "PostgreSQL query",
        ),
    ],
)
def test_a_source_is_named_and_not_located(plain, source, shown):
    settings = plain.manifest.settings
    checks = settings.checks.model_copy(update={"suite": "/secret/suite.json"})
    moved = settings.model_copy(update={"data": source, "checks": checks})
    manifest = plain.manifest.model_copy(update={"settings": moved})
    assert facts.data(manifest)["Source"] == shown
    assert "secret" not in rebin_report(manifest, plain.spec, plain.tables())


def test_the_bin_chart_is_valid_altair(odd):
    chart = bin_chart(odd.table("bins").query("variable == 'level'"), odd.spec.variable("level"))
    spec = chart.to_dict(validate=True)
    (rows,) = spec["datasets"].values()
    assert {row["label"] for row in rows} == set(ODD_LEVELS)
    assert ">月收入<" in vl_convert.vegalite_to_svg(spec)


def test_the_bundle_is_cached_and_a_bad_cache_is_harmless(tmp_path, monkeypatch):
    bundles = iter(["first", "second", "third"])
    monkeypatch.setattr(vl_convert, "javascript_bundle", lambda: next(bundles))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert vega_bundle() == vega_bundle() == "first"
    (cached,) = (tmp_path / "binloom").iterdir()
    cached.write_bytes(cached.read_bytes()[:-1])
    assert vega_bundle() == "second"
    monkeypatch.setenv("XDG_CACHE_HOME", str(cached))  # a file, so nothing can be written under it
    assert vega_bundle() == "third"


def test_importing_the_reports_loads_nothing_heavy():
    code = "import sys, binloom.report.page; print({'altair', 'vl_convert', 'prefect'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_variable_that_fades_in_a_sample_needs_attention_and_an_unused_one_that_moves_does_not(here):
    loans = book(12000, months=["2026-01", "2026-02", "2026-03"])
    loans["debt"] = loans["debt"].mask(loans["month"] == "2026-03", book(12000, seed=1)["debt"])
    loans["step"] += 3 * (loans["month"] == "2026-02")
    samples = {"oot": "month >= '2026-03-01'"}
    version = publish(loans, id="loan", period="month", samples=samples, scorecard={"exclude": ["step"]})
    found = summary(findings.of_version(version.manifest, filled(version.manifest, version.spec, version.tables())))
    assert found["In oot, Gini is under half of training's for 1 variable of the score"] == ("review", ("debt",))
    assert found["1 variable outside the score moved in 2026-02"] == ("note", ("step",))
