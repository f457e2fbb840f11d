"""A version's headline figures and its lineage, as pairs of a name and a value."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import PureWindowsPath
from typing import Any

from binloom.binning.scorecard.performance import strictest
from binloom.binning.stability.findings import Finding, Level
from binloom.report.views import Tables, latest
from binloom.settings.sources import DuckDBTable, PostgresQuery, Source
from binloom.store import Manifest

#: A heading, and the column whose rounding it takes, with the value.
Figures = dict[tuple[str, str], float]


def version_figures(manifest: Manifest, tables: Tables) -> Figures:
    data = manifest.data
    figures: Figures = {
        ("Rows", "rows"): data.rows,
        ("Bad", "rows"): data.bads,
        ("Unweighted bad rate" if manifest.settings.weight else "Bad rate", "bad_rate"): data.bads
        / (data.goods + data.bads),
        ("Variables binned", "rows"): (tables["variables"]["status"] != "dropped").sum(),
    }
    if "performance" in tables:
        row = strictest(tables["performance"])
        figures[f"Gini, {row['sample']}", "gini"] = row["gini"]
    return figures


def monitoring_figures(tables: Tables, verdict: Sequence[Finding]) -> Figures:
    last, levels = tables["monitoring_months"].iloc[-1], [finding.level for finding in verdict]
    figures: Figures = {(f"Rows in {last['period']}", "rows"): last["offered"]}
    figures |= {
        (level.capitalize(), "rows"): levels.count(level) for level in (Level.ALERT, Level.ACCEPTED, Level.WATCH)
    }
    if "monitoring_score" in tables:
        figures["Score PSI", "psi"] = latest(tables["monitoring_score"])["psi"].iloc[0]
    return figures


def lineage(manifest: Manifest) -> dict[str, str]:
    data, layout = manifest.data, manifest.data.layout
    held_out = [month for month, held in zip(layout.periods, layout.held_out, strict=True) if month and held]
    higher = "riskier" if manifest.settings.binning.woe_sign == "bad_over_good" else "safer"
    facts = {
        "Version": str(manifest.version),
        "Created": manifest.created,
        "Compared with": f"version {manifest.parent}" if manifest.parent else "no champion",
        "Source": _source(manifest.settings.data),
        "Window": " to ".join(data.window or ()),
        "Outcomes until": data.last_labelled,
        "Held out": " to ".join(sorted({min(held_out), max(held_out)})) if held_out else "a fixed fold of rows",
        "Rows": f"{data.rows:,}: {data.goods:,} good, {data.bads:,} bad"
        f" and {data.rows - data.goods - data.bads:,} with no outcome",
        **{f"Sample {name}": f"{s.rows:,} rows: {s.goods:,} good, {s.bads:,} bad" for name, s in data.samples.items()},
        "Target": data.target.column,
        "Bad": "; ".join(data.target.bad),
        "Good": "; ".join(data.target.good),
        "WOE sign": f"higher is {higher}",
        "Spec hash": manifest.spec_hash,
        "Data fingerprint": data.fingerprint,
        "Snapshot": data.snapshot,
        "Prefect run": manifest.prefect_run_id,
        "Libraries": ", ".join(f"{name} {number}" for name, number in manifest.libraries.items()),
    }
    return {name: value for name, value in facts.items() if value}


def recipe(manifest: Manifest) -> dict[str, str]:
    """The settings that shaped the version, without the folders and hosts that it ran on."""
    settings = manifest.settings.recipe()
    settings["checks"]["suite"] = _file_name(settings["checks"]["suite"] or "")
    variables = {f"variables.{name}": own for name, own in settings.pop("variables").items()}
    return {name: text for name, value in (settings | variables).items() if (text := _text(value))}


def _source(source: Source | None) -> str:
    if isinstance(source, PostgresQuery):
        return "PostgreSQL query"
    if isinstance(source, DuckDBTable):
        return _file_name(source.duckdb)
    return _file_name(source) if source else "DataFrame"


def _file_name(path: str) -> str:
    return PureWindowsPath(path).name  # which splits at either kind of slash


def _text(value: Any) -> str:
    if isinstance(value, Mapping):
        return "; ".join(_pairs(value))
    if isinstance(value, list):
        return f"[{', '.join(_text(item) or 'none' for item in value)}]" if value else ""
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def _pairs(section: Mapping[str, Any]) -> Iterator[str]:
    return (f"{name}: {text}" for name, value in section.items() if (text := _text(value)))
