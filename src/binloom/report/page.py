"""The self-contained HTML reports. Python embeds the tables once, and the browser draws what is asked for."""

import base64
import hashlib
import json
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from binloom.binning.reasons import Action
from binloom.binning.stability.findings import Finding, Level
from binloom.binning.stability.history import latest_findings
from binloom.binning.tables import TABLES, describe
from binloom.errors import InputError
from binloom.report import charts, facts, findings, overview_charts
from binloom.report.bundle import vega_bundle
from binloom.report.views import LISTED, Tables, filled, latest, narrowed
from binloom.store import Manifest, Version, monitoring
from binloom.store.files import replacing

CHARTS = (
    charts.bins,
    charts.ends,
    charts.rate_by_month,
    charts.share_by_month,
    charts.shift,
    overview_charts.heat_map,
    overview_charts.calibration,
    overview_charts.cut_offs,
    overview_charts.gini_by_month,
    overview_charts.score_shift,
    overview_charts.hits_by_month,
)
#: With fewer outcomes than this in a month, a bin's bad rate would swamp its chart with noise.
FEW_OUTCOMES = 20
#: JSON has no infinity, which the odds of a bin with no goods can be. tables.js prints this as ∞.
HUGE = 1e300


def rebin_report(manifest: Manifest, tables: Tables) -> str:
    found = filled(manifest, tables)
    return _page(
        "rebin.html",
        manifest,
        found,
        variables=_version_list(found),
        month_bins=found.get("period_bins"),
        figures=facts.version_figures(manifest, found),
        findings=findings.of_version(manifest, found),
    )


def store_monitoring(version: Version, history: Tables, scratch: Path) -> Path:
    """Store a version's whole monitoring history and its report, whose path is given. The caller holds the lock."""
    path = monitoring.folder(version) / "report.html"
    if path.exists() and not monitoring.is_report(path):
        raise InputError(f"{path} was not written by binloom, and would be overwritten. Move it away.")
    described = {name: version.table(name) for name in ("variables", "bins")}
    with replacing(path, scratch) as partial:
        partial.write_text(monitor_report(version.manifest, {**described, **history}), encoding="utf-8")
        monitoring.record(version, history, scratch)
    return path


def monitor_report(manifest: Manifest, tables: Tables) -> str:
    """`tables` holds the version's bins and variables, and its history. Stray rows at its end are left out."""
    period, verdict = latest_findings(tables)
    found = filled(manifest, {name: t[t["period"] <= period] if "period" in t else t for name, t in tables.items()})
    months = found["monitoring"]
    return _page(
        "monitor.html",
        manifest,
        {name: table for name, table in found.items() if name == "bins" or name.startswith("monitoring")},
        variables=_monitoring_list(found, verdict),
        month_bins=found["monitoring_bins"],
        figures=facts.monitoring_figures(found, verdict),
        findings=findings.of_monitoring(found),
        span=sorted({months["period"].min(), months["period"].max()}),
    )


def _version_list(tables: Tables) -> pd.DataFrame:
    """The variables, each with its latest PSI and the gravest thing known about it."""
    table = tables["variables"].set_index("variable")
    last = latest(tables["periods"]).set_index("variable") if "periods" in tables else None
    stability = last["status"].reindex(table.index) if last is not None else pd.Series("ok", table.index)
    flags = {
        "dropped": table["status"] == "dropped",
        "leakage": table["leaks"],
        "alert": stability == "alert",
        "watch": stability == "watch",
        "fallback": table["status"] == "fallback",
        "recut": table["decision"] == Action.RECUT,
        "refresh": table["decision"] == Action.REFRESH,
        "noise": table["noise"].isin([True]),
    }
    table = table.assign(flag=np.select(list(flags.values()), list(flags), ""))
    if last is not None:
        table = table.assign(psi=last["psi"], month=last["period"], stability=stability, instability=last["reason"])
    return table.reset_index()


def _monitoring_list(tables: Tables, verdict: Sequence[Finding]) -> pd.DataFrame:
    """The latest month, worst first. A variable is flagged by the gravest finding about it."""
    last = latest(tables["monitoring"]).rename(columns={"period": "month", "reason": "instability"})
    described = last.merge(tables["variables"][["variable", "description"]], how="left")
    levels = {finding.name: finding.level.value for finding in reversed(verdict) if finding.level is not Level.NOTE}
    flags = described["variable"].map(lambda name: levels.get(name, "ok"))
    ranked = described.assign(flag=flags, stability=flags, calm=flags.map([*Level, "ok"].index)).drop(columns="status")
    return ranked.sort_values(["calm", "psi"], ascending=[True, False]).drop(columns="calm")


def _page(
    template: str,
    manifest: Manifest,
    tables: Tables,
    variables: pd.DataFrame,
    month_bins: pd.DataFrame | None,
    **context: Any,
) -> str:
    embedded = {
        name: _table(name, narrowed(name, table, "bin", "kind"))
        for name, table in tables.items()
        if name in LISTED and name != "variables"
    }
    embedded["variables"] = _table("variables", variables)
    if month_bins is not None:  # by far the largest table, and it is only drawn
        rates = month_bins["bad_rate"].where(month_bins["good"] + month_bins["bad"] >= FEW_OUTCOMES)
        drawn = narrowed("period_bins", month_bins).assign(bad_rate=rates)
        embedded["month_bins"] = _table("period_bins", drawn, decimals=5)
    specs = json.dumps({chart.__name__: chart() for chart in CHARTS}, separators=(",", ":"))
    data = f'{{"charts":{specs},"tables":{_object(embedded)}}}'
    scripts = [vega_bundle(), "\n".join(map(_asset, ("tables.js", "charts.js", "report.js")))]
    return (
        _templates()
        .get_template(template)
        .render(
            manifest=manifest,
            present=embedded.keys(),
            lineage=facts.lineage(manifest),
            recipe=facts.recipe(manifest),
            css=_asset("report.css"),
            # With no "<" in it, no text can close the script element or open a comment.
            data=data.replace("<", "\\u003c"),
            scripts=scripts,
            script_hashes=[base64.b64encode(hashlib.sha256(s.encode()).digest()).decode() for s in scripts],
            **context,
        )
    )


def _table(name: str, table: pd.DataFrame, decimals: int = 10) -> str:
    """JSON by column. A text column lists its distinct texts once, and its values are places in that list."""
    columns = {}
    for column, values in table.items():
        parts = {key: json.dumps(value) for key, value in describe(column, name)._asdict().items()}
        if pd.api.types.is_float_dtype(values):
            values = pd.Series(values.to_numpy().clip(-HUGE, HUGE))
        elif not pd.api.types.is_numeric_dtype(values):
            places, texts = values.factorize()
            values, parts["texts"] = (
                pd.Series(places),
                texts.to_series().to_json(orient="values", force_ascii=False),
            )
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
    environment.globals |= {"tables": TABLES, "describe": describe, "few_outcomes": FEW_OUTCOMES}
    return environment
