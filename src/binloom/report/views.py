"""The stored tables as the reports and the workbook show them."""

from collections.abc import Mapping
from contextlib import suppress

import pandas as pd

from binloom.binning.fit.bins import whole_label
from binloom.binning.spec import Spec
from binloom.binning.stability.differences import differences
from binloom.binning.tables import TABLES, conform, declared
from binloom.errors import Damaged, InputError
from binloom.store import Manifest, Store, Version, migration, monitoring

Tables = Mapping[str, pd.DataFrame]

#: The tables that are shown row by row. Those by bin and month are so large that they are only drawn.
LISTED = [name for name, table in TABLES.items() if table.report and not name.endswith("_bins")]
_LATEST_FIRST = {f"monitoring_{name}" for name in ("score", "rules", "calibration", "grades", "findings")}


def tables_today(store: Store, version: Version) -> dict[str, pd.DataFrame]:
    """A version's tables and its monitoring history. Changes that its release did not store come from its parent."""
    tables = {**migration.on_published_scale(version.tables(), version.manifest), **monitoring.history(version)}
    if "changes" in tables and tables["changes"]["reason"].isna().all():
        with suppress(Damaged, InputError):  # without the parent, the report says that they are not known
            parent = store.version(version.manifest.parent or 0)
            tables |= differences(parent.spec, version.spec, tables["changes"], tables)
    return tables


def filled(manifest: Manifest, spec: Spec, tables: Tables) -> dict[str, pd.DataFrame]:
    """The tables that have rows, in reading order, with whole labels, less the columns that have no use here."""
    idle = [] if manifest.settings.weight else ["weighted_obs", "weighted_good", "weighted_bad"]
    idle += [] if manifest.settings.rules and manifest.settings.rules.amount else ["amount_lift"]
    found = {name: conform(name, t).drop(columns=idle, errors="ignore") for name, t in tables.items() if len(t)}
    for name in found.keys() & {"bins", "scorecard"}:
        places = zip(found[name]["variable"], found[name]["bin"], strict=True)
        found[name]["label"] = [whole_label(spec.variable(variable).bins[place]) for variable, place in places]
    found |= {name: without_repeated_means(found[name]) for name in found.keys() & {"bins", "score_bands"}}
    if "waterfall" in found and "rule_changes" in found:  # as stored, "new" means only that a rule is not live
        steps, kinds = found["waterfall"], found["rule_changes"].set_index("rule")["change"]
        earlier = steps["rule"].map(kinds).map({"same": "kept", "changed": "changed"})
        steps["kind"] = steps["kind"].mask((steps["kind"] == "new") & earlier.notna(), earlier)
    for name in found.keys() & _LATEST_FIRST:
        found[name] = found[name].sort_values("period", ascending=False, kind="stable")
    return found


def without_repeated_means(bins: pd.DataFrame) -> pd.DataFrame:
    """With `spec_mean` empty for each variable where it only repeats the means of its rows."""
    if "spec_mean" not in bins:
        return bins
    is_same = (bins["spec_mean"] - bins["mean"]).abs() <= 1e-6 * bins["deviation"].median()
    return bins.assign(spec_mean=bins["spec_mean"].mask(is_same.groupby(bins["variable"]).transform("all")))


def narrowed(name: str, table: pd.DataFrame, *also: str) -> pd.DataFrame:
    """The columns that reports show of this table, and any of `also` that it has."""
    return table.filter(dict.fromkeys([*declared(name, table).report, *also]))


def strength(variables: pd.DataFrame) -> str:
    """The column that the variables are ranked by."""
    if "explained" not in variables:
        return "iv"
    return "capped_explained" if variables["capped_explained"].notna().any() else "explained"


def latest(months: pd.DataFrame) -> pd.DataFrame:
    """The rows of the last month that had any data."""
    return months[months["period"] == months["period"][months["rows"] > 0].max()]
