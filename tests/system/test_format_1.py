"""What binloom 0.1.0 stored still opens. The files in format_1 were written by it, and are never regenerated."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from books import monitored, publish, scored

from binloom import load
from binloom.binning.fit.counts import Counts
from binloom.binning.reasons import Cause
from binloom.flows.reproduce import reproduce
from binloom.store import Manifest, Store, migration, monitoring

KEPT = Path(__file__).parent / "format_1"


def test_a_store_of_format_1_opens_and_scores_the_same(tmp_path):
    store = Store(shutil.copytree(KEPT / "store", tmp_path / "store"))
    assert [move.version for move in store.history()] == [1, 2]
    assert all(version.altered_files() == [] for version in store.versions())
    assert len(monitoring.history(store.version(1))["monitoring"]) == 5
    applications = pd.read_parquet(KEPT / "applications.parquet")
    for output in ("woe", "points"):
        found = scored(applications, store.version("champion"), output=output, rules=True)
        pd.testing.assert_frame_equal(found, pd.read_parquet(KEPT / f"{output}.parquet"), check_exact=True)
    assert reproduce.fn("2", store=str(store.root)).number == 2


def test_a_version_of_another_release_is_recounted_and_says_so(cli, monkeypatch):
    shutil.copytree(KEPT / "store", "binloom-store")
    ran = cli("reproduce", 1)
    assert (ran.code, "recounted" in ran.out, "binloom 0.1.0 made it" in ran.out) == (0, True, True)
    tally = Counts.tally
    monkeypatch.setattr(Counts, "tally", lambda counts, groups, size: tally(counts, groups[::-1], size))
    ran = cli("reproduce", 1)
    assert (ran.code, "bins table differs" in ran.err, "score_bands table differs" in ran.err) == (3, True, True)


def test_it_takes_a_new_version_and_more_monitoring_and_no_old_file_changes(cli):
    store = Store(shutil.copytree(KEPT / "store", "binloom-store"))
    before = {
        path: path.read_bytes()
        for path in store.root.rglob("*.*")
        if path.parent.name != "v0001" or "versions" in path.parts
    }
    old = store.version(2)
    loans = pd.read_parquet(old.snapshot).filter(regex="^(?!_binloom)")
    new = publish(loans, **old.manifest.settings.model_dump(exclude={"data", "store", "target"}, exclude_defaults=True))
    assert (new.number, new.manifest.parent, new.manifest.format) == (3, 2, 2)
    assert set(new.table("variables")["decision"].dropna()) <= {"keep", "refresh"}
    assert "Version 2 to 3" in cli("diff", 2, 3).out
    earlier = set(monitoring.history(store.version(1))["monitoring"]["period"])
    monitored(loans.assign(month="2026-09"), store.version(1))
    assert set(monitoring.history(store.version(1))["monitoring"]["period"]) == {*earlier, "2026-09"}
    causes = cli("query", "SELECT DISTINCT version FROM selection WHERE cause <> '' ORDER BY 1", "--format", "csv")
    assert causes.out.split() == ["version", "1", "2", "3"]
    assert cli("export", "--format", "xlsx", "--out", "old.xlsx", "--version", 1).code == 0
    assert {path: path.read_bytes() for path in before} == before


def test_its_manifest_keeps_the_defaults_of_its_day_and_gains_causes():
    content = json.loads((KEPT / "store/versions/v0001/manifest.json").read_text())
    content["data"]["dropped"] = {"ref": "id-like: a different whole number in every row", "opened": "a date"}
    manifest = Manifest.parse(migration.manifest(content), "manifest")
    assert [reason.cause for reason in manifest.data.dropped.values()] == [Cause.ID_LIKE, Cause.DATE]
    options = manifest.options("any other variable")
    assert (options.max_bins, options.min_share, options.trend, options.penalty) == (10, 0.01, "auto", 1)


@pytest.mark.filterwarnings("ignore:Rows with values")
def test_a_saved_binner_of_format_1_loads_and_scores_the_same(tmp_path):
    expected = json.loads((KEPT / "binner_results.json").read_text())
    load(KEPT / "binner.json").save(tmp_path / "again.json")
    for binner in (load(KEPT / "binner.json"), load(tmp_path / "again.json")):
        assert binner.spec_hash == expected["spec_hash"]
        assert binner.transform(pd.DataFrame(expected["X"])).to_dict("list") == expected["woe"]
        assert binner.summary().set_index("variable")["cause"]["same"] == "constant"
