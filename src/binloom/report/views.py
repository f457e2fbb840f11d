"""The stored tables as the reports and the workbook show them."""

from collections.abc import Mapping

import pandas as pd

from binloom.binning.tables import TABLES, conform
from binloom.store import Manifest

Tables = Mapping[str, pd.DataFrame]

#: The tables that are shown row by row. Those by bin and month are so large that they are only drawn.
LISTED = [name for name, table in TABLES.items() if table.report and not name.endswith("_bins")]


def filled(manifest: Manifest, tables: Tables) -> dict[str, pd.DataFrame]:
    """The tables that have rows, in reading order, less the columns that these settings give no use."""
    idle = [] if manifest.settings.weight else ["weighted_obs", "weighted_good", "weighted_bad"]
    idle += [] if manifest.settings.rules and manifest.settings.rules.amount else ["amount_lift"]
    found = {name: conform(name, t).drop(columns=idle, errors="ignore") for name, t in tables.items() if len(t)}
    if "changes" in found:  # the few that changed go above the many that did not
        found["changes"] = found["changes"].sort_values("change", key=lambda kind: kind == "same", kind="stable")
    for name in found.keys() & {
        "monitoring_score",
        "monitoring_rules",
        "monitoring_calibration",
        "monitoring_grades",
        "monitoring_findings",
    }:
        found[name] = found[name].sort_values("period", ascending=False, kind="stable")
    return found


def narrowed(name: str, table: pd.DataFrame, *also: str) -> pd.DataFrame:
    """The columns that reports show of this table, and any of `also` that it has."""
    return table.filter(dict.fromkeys([*TABLES[name].report, *also]))


def latest(months: pd.DataFrame) -> pd.DataFrame:
    """The rows of the last month that had any data."""
    return months[months["period"] == months["period"][months["rows"] > 0].max()]
