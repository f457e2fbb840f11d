"""The self-contained HTML reports. Python embeds the tables once, and the browser draws what is asked for."""

import base64
import hashlib
import json
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from binloom.binning.spec import Spec
from binloom.binning.stability.history import latest_findings
from binloom.report import charts, decision, facts, findings, overview_charts, variables
from binloom.report.approvals import Approvals, approvals
from binloom.report.bundle import vega_bundle
from binloom.report.vega_lite import Chart
from binloom.report.views import LISTED, Tables, filled, narrowed, strength, tables_today
from binloom.report.wording import OF_CONTINUOUS, Wording, wording
from binloom.store import Manifest, Store, Version, monitoring
from binloom.store.files import replacing
from binloom.store.outputs import check_ours

SCRIPTS = ("tables.js", "charts.js", "heat_map.js", "variables.js", "print.js", "report.js")
#: What the document takes from the monitoring history. The monitoring report has the rest.
MONITORED = ("monitoring_score", "monitoring_months")
#: The tables by month make most of a page. Their fractions are shorter as whole numbers of these parts.
SCALES = {"period_bins": 10**4, "periods": 10**7, "monitoring": 10**7}
#: JSON has no infinity, which the odds of a bin with no goods can be. tables.js prints this as ∞.
HUGE = 1e300


def rebin_report(manifest: Manifest, spec: Spec, tables: Tables, approved: Approvals | None = None) -> str:
    """A version's report, or with version 0 a draft's. Without `approved`, it says nothing that can go out of date."""
    found = filled(manifest, spec, tables)
    listed = variables.of_version(found)
    is_dropped = listed["status"] == "dropped"
    is_used = listed.get("selected", ~is_dropped)
    if "scorecard" in found:
        added = found["scorecard"][["variable", "bin", wording(spec).contribution]]
        found["bins"] = found["bins"].merge(added, how="left")
    return _page(
        "rebin.html",
        manifest,
        spec,
        {name: table for name, table in found.items() if name in MONITORED or not name.startswith("monitoring")},
        listed,
        sheets=list(listed["variable"][is_used]),
        month_bins=found.get("period_bins"),
        figures=facts.version_figures(manifest, found),
        findings=findings.of_version(manifest, found),
        answers=decision.answers(manifest, spec, found),
        method=facts.method(manifest, spec, found),
        strength=strength(listed),
        unused=int((~is_used & ~is_dropped).sum()),
        dropped=listed[is_dropped].groupby("reason", sort=False)["variable"].agg(list).to_dict(),
        manual=[name for name in spec.by_name if manifest.options(name).is_manual],
        approved=approved,
        monitored=findings.of_monitoring(found),
    )


def model_document(store: Store, version: Version) -> str:
    """The report as of today: with the champion's history, the accepted alerts, and the monitor's latest findings."""
    return rebin_report(version.manifest, version.spec, tables_today(store, version), approvals(store, version))


def store_monitoring(version: Version, history: Tables, scratch: Path) -> Path:
    """Store a version's whole monitoring history and its report, whose path is given. The caller holds the lock."""
    path = monitoring.folder(version) / "report.html"
    check_ours(path, monitoring.is_report)
    described = {name: version.table(name) for name in ("variables", "bins")}
    with replacing(path, scratch) as partial:
        partial.write_text(monitor_report(version.manifest, version.spec, {**described, **history}), encoding="utf-8")
        monitoring.record(version, history, scratch)
    return path


def monitor_report(manifest: Manifest, spec: Spec, tables: Tables) -> str:
    """`tables` holds the version's bins and variables, and its history. Stray rows at its end are left out."""
    period, verdict = latest_findings(tables)
    judged = {name: t[t["period"] <= period] if "period" in t else t for name, t in tables.items()}
    found = filled(manifest, spec, judged)
    months, listed = found["monitoring"], variables.of_monitoring(found, verdict)
    return _page(
        "monitor.html",
        manifest,
        spec,
        {name: table for name, table in found.items() if name == "bins" or name.startswith("monitoring")},
        listed,
        sheets=list(listed["variable"][listed["flag"] != "ok"]),
        month_bins=found["monitoring_bins"],
        figures=facts.monitoring_figures(spec, found, verdict),
        findings=findings.of_monitoring(found),
        span=sorted({months["period"].min(), months["period"].max()}),
    )


def _page(
    template: str,
    manifest: Manifest,
    spec: Spec,
    tables: Tables,
    listed: pd.DataFrame,
    sheets: list[str],
    month_bins: pd.DataFrame | None,
    **context: Any,
) -> str:
    """`listed` is the list of variables, and `sheets` names those that get a sheet of their own in print."""
    words = wording(spec)
    embedded = {
        name: _table(name, narrowed(name, table, "bin", "kind", words.contribution), words)
        for name, table in tables.items()
        if name in LISTED and name != "variables"
    }
    embedded["variables"] = _table("variables", listed, words)
    if pairs := [variable for variable in spec.variables if variable.axes]:
        embedded["pair_cells"] = _table("bins", charts.pair_cells(pairs, tables["bins"], words), words)
    if month_bins is not None:  # by far the largest table, and it is only drawn
        outcomes = month_bins["obs"] if spec.is_continuous else month_bins["good"] + month_bins["bad"]
        drawn = narrowed("period_bins", month_bins)
        drawn[words.actual] = drawn[words.actual].where(outcomes >= charts.FEW_OUTCOMES)
        embedded["month_bins"] = _table("period_bins", drawn.sort_values("variable", kind="stable"), words)
    given = {"charts": _charts(words), "sheets": sheets, "selectedFlag": f"in the {words.score}"}
    parts = {name: json.dumps(part, separators=(",", ":")) for name, part in given.items()}
    data = _object(parts | {"tables": _object(embedded)})
    scripts = [vega_bundle(), "\n".join(map(_asset, SCRIPTS))]
    return (
        _templates()
        .get_template(template)
        .render(
            manifest=manifest,
            present=embedded.keys(),
            spec=spec,
            words=words,
            tables=words.tables,
            facts=facts,
            sheets=sheets,
            css=_asset("report.css") + _asset("print.css"),
            # With no "<" in it, no text can close the script element or open a comment.
            data=data.replace("<", "\\u003c"),
            scripts=scripts,
            script_hashes=[base64.b64encode(hashlib.sha256(s.encode()).digest()).decode() for s in scripts],
            **context,
        )
    )


def _charts(words: Wording) -> dict[str, Chart]:
    """Every chart that a page may draw, by the name that its template gives."""
    worded = [charts.bins, charts.pair, charts.rate_by_month]
    worded += [overview_charts.calibration, overview_charts.ranking_by_month, overview_charts.score_shift]
    plain = [charts.share_by_month, charts.shift]
    if words is OF_CONTINUOUS:
        plain += [overview_charts.mean_by_month]
    else:
        plain += [charts.ends, overview_charts.cut_offs, overview_charts.hits_by_month]
    return {chart.__name__: chart(words) for chart in worded} | {chart.__name__: chart() for chart in plain}


def _table(name: str, table: pd.DataFrame, words: Wording) -> str:
    """JSON by column. A text column lists its distinct texts once, and its values are places in that list."""
    columns = {}
    for column, values in table.items():
        look = words.column(column, name)
        scale = 1 if look.type == "amount" else SCALES.get(name, 1)  # an amount may be of any size
        decimals = 10 if scale == 1 else 0
        parts = {key: json.dumps(value) for key, value in look._asdict().items()}
        if pd.api.types.is_float_dtype(values):
            values, parts["scale"] = pd.Series(values.to_numpy().clip(-HUGE, HUGE) * scale), str(scale)
        elif not pd.api.types.is_numeric_dtype(values):
            places, texts = values.factorize()
            values, parts["texts"] = (
                pd.Series(places),
                texts.to_series().to_json(orient="values", force_ascii=False),
            )
            if column == "variable" and values.is_monotonic_increasing:  # then how often each comes says it all
                values, parts["runs"] = values.value_counts(sort=False), "true"
        columns[column] = _object(parts | {"values": values.to_json(orient="values", double_precision=decimals)})
    return _object(columns)


def _object(members: dict[str, str]) -> str:
    """A JSON object of parts that are JSON already: pandas writes numbers many times faster than `json`."""
    return "{" + ",".join(f'"{name}":{text}' for name, text in members.items()) + "}"


def _asset(name: str) -> str:
    return (files("binloom.report") / "assets" / name).read_text(encoding="utf-8")


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("binloom.report", "assets"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {"few_outcomes": charts.FEW_OUTCOMES}
    return environment
