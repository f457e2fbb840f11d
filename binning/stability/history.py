"""A version's monitoring history: adding a run to it so that it only grows, and reading it as arrays."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd

from binloom.binning.fit.counts import Floats
from binloom.binning.policy import MonitoringPolicy
from binloom.binning.stability.findings import Finding, Kind, Level
from binloom.binning.stability.months import are_stray
from binloom.binning.tables import conform

Tables = Mapping[str, pd.DataFrame]


def merged(
    stored: Tables, run: Tables, policy: MonitoringPolicy, accepted: Collection[str]
) -> tuple[Tables, list[str]]:
    """The history with a run's months in it, and those of them whose stored results stay because they are fuller.

    A month's results stay if the run has far fewer of its rows (unless that month is `accepted`) or outcomes. What the
    run offered is noted all the same, so that a cut-off extract or a dead feed still raises an alert.
    """
    if "monitoring_months" not in stored:
        return _replacing({}, run, run["monitoring_months"]["period"]), []
    new = run["monitoring_months"].set_index("period")
    old = stored["monitoring_months"].set_index("period").reindex(new.index)
    unrepeated = 1 - old["repeats"] / old["rows"]
    is_cut = (new["rows"] < policy.min_volume * old["rows"] * unrepeated) & ~new.index.isin(accepted)
    loses_outcomes = new["labelled"] / new["rows"] < old["labelled"] / old["rows"] / 2
    kept = is_cut | loses_outcomes | (old["due"].eq(True) & ~new["due"])
    history = _replacing(stored, run, new.index[~kept])
    # An extract may begin in the middle of a month, and may hold a few late rows of an old one.
    is_late = [len(new) > 1 and (not i or are_stray(new["rows"].iloc[i], old["rows"].iloc[i])) for i in range(len(new))]
    noted, months = new[~(is_cut & np.array(is_late))], history["monitoring_months"].set_index("period")
    months.loc[noted.index, "offered"] = noted["rows"]
    months.loc[noted.index[noted["due"]], "offered_labelled"] = noted["labelled"][noted["due"]]
    months.loc[_skipped(list(months.index), list(noted.index)), ["offered", "offered_labelled"]] = 0
    return history | {"monitoring_months": months.reset_index()}, list(new.index[kept])


def _skipped(stored: Sequence[str], run: Sequence[str]) -> list[str]:
    """The stored months that a run of many months leaps over. One of a new month and a matured one leaps on purpose."""
    between = [period for period in stored if run and run[0] < period < run[-1] and period not in run]
    return between if len(run) > 2 * len(between) else []


def findings_table(period: str, findings: Sequence[Finding]) -> pd.DataFrame:
    return conform("monitoring_findings", pd.DataFrame(map(asdict, findings)).assign(period=period))


def latest_findings(history: Tables) -> tuple[str, list[Finding]]:
    """The latest month that was judged, with its findings. There are none before the first run."""
    if "monitoring_findings" not in history:
        return "", []
    table = history["monitoring_findings"]
    rows = table[table["period"] == table["period"].max()].drop(columns="period").to_dict("records")
    return table["period"].max(), [
        Finding(**row | {"level": Level(row["level"]), "kind": Kind(row["kind"])}) for row in rows
    ]


def with_findings(history: Tables, period: str, findings: Sequence[Finding]) -> Tables:
    return _replacing(history, {"monitoring_findings": findings_table(period, findings)}, [period])


def _replacing(stored: Tables, new: Tables, periods: Collection[str]) -> dict[str, pd.DataFrame]:
    history = dict(stored)
    for name, table in new.items():
        parts = [old[~old["period"].isin(periods)] for old in ([stored[name]] if name in stored else [])]
        both = pd.concat([*parts, table[table["period"].isin(periods)]])
        history[name] = both.sort_values("period", kind="stable", ignore_index=True)
    return history


@dataclass(frozen=True)
class Binned:
    """A variable's effective counts, indexed [month, bin]."""

    rows: Floats
    #: The goods and the bads or, for a continuous target, its moments.
    outcomes: tuple[Floats, ...]


def binned(table: pd.DataFrame, months: Sequence[str], sizes: Mapping[str, int]) -> dict[str, Binned]:
    """From the monitoring_bins table, for the variables that have so many bins each."""
    starts = dict(zip(sizes, np.cumsum([0, *sizes.values()]).tolist(), strict=False))
    table = table[table["variable"].isin(sizes) & table["period"].isin(months)]
    names = ["effective_obs", "mean", "deviation"] if "mean" in table else ["effective_good", "effective_bad"]
    counts = np.zeros((1 + len(names), len(months), sum(sizes.values())))
    places = pd.Index(months).get_indexer(table["period"]), table["variable"].map(starts).astype(int) + table["bin"]
    counts[:, places[0], places[1]] = table[["effective_rows", *names]].to_numpy().T
    counts[3:] **= 2  # a deviation becomes a variance
    parts = {name: counts[:, :, start : start + sizes[name]] for name, start in starts.items()}
    return {name: Binned(rows, tuple(outcomes)) for name, (rows, *outcomes) in parts.items()}
