"""The monthly cycle: churn without drift, planted changes, and a replay of Lending Club."""

import tempfile
import warnings
from collections import Counter
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
from harness import print_table
from public_data import SETS, folder_argument, load
from rivals import POOLED, binning_process, with_categories
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import binloom
from binloom.binning.stability.changes import same_edges
from binloom.errors import GateError
from binloom.flows.monitor import monitor
from binloom.flows.rebin import rebin
from binloom.flows.reproduce import reproduce
from binloom.store import Store

WINDOW = 12
SETTINGS = {"target": "bad", "period": "month", "window": WINDOW}
SIZES = (2000, 50_000)
CHANGES = {
    "threshold": "a moved risk threshold",
    "trend": "a flipped trend",
    "nulls": "a NULL surge",
    "level": "a new level",
    "units": "a change of units",
}


def month_of_loans(random: np.random.Generator, month: int, rows: int, changed: bool = False) -> pd.DataFrame:
    """Eight variables and about 9% bads. A changed month alters the first five, each in its own way."""
    x = {name: random.standard_normal(rows) for name in (*CHANGES, "valley", "count", "noise")}
    risk = -3.1 + 1.0 * (x["threshold"] > (0 if changed else 0.7)) + (-0.4 if changed else 0.4) * x["trend"]
    risk += 0.3 * (x["nulls"] + x["level"] - x["units"] + x["count"]) + 0.15 * x["valley"] ** 2
    x["nulls"][random.random(rows) < (0.3 if changed else 0.05)] = np.nan
    level = np.array([*"ABCDE"])[np.digitize(x["level"], [-1, -0.3, 0.3, 1])]
    x["level"] = np.where(changed & (random.random(rows) < 0.15), "F", level)
    x["units"] = np.round(np.exp(10 + x["units"] / 2) / (12 if changed else 1))
    x["count"] = np.floor(np.exp(x["count"]))
    bad = (random.random(rows) < 1 / (1 + np.exp(-risk))).astype(int)
    return pd.DataFrame(x).assign(month=str(pd.Period("2024-01") + month), bad=bad)


def run_months(months: list[pd.DataFrame]) -> pd.DataFrame:
    """After a first window, monitor, rebin and promote each month. A row per variable and month."""
    rows = []
    with tempfile.TemporaryDirectory() as store:
        rebin.fn(pd.concat(months[:WINDOW]), store=store, settings=SETTINGS)
        for end in range(WINDOW, len(months)):
            try:
                watched = monitor.fn(months[end], store=store)
            except GateError as alert:
                watched = alert.result
            version = rebin.fn(pd.concat(months[end + 1 - WINDOW : end + 1]), store=store, settings=SETTINGS).version
            Store(store).promote(version, "")
            decisions = version.table("variables")[["variable", "decision"]]
            rows.append(decisions.merge(watched.tables["monitoring"][["variable", "status"]]))
    return pd.concat(rows)


def binloom_edges(X: pd.DataFrame, y: pd.Series) -> dict[str, set]:
    """Each variable's cuts, or its groups of levels."""
    return {
        v.name: set(v.cuts) if v.type == "numeric" else {frozenset(b.levels) for b in v.ordered}
        for v in binloom.Binner().fit(X, y).spec_.variables
    }


def optbinning_edges(X: pd.DataFrame, y: pd.Series) -> dict[str, set]:
    process = binning_process(X, POOLED).fit(with_categories(X), y)
    fits = {name: process.get_binned_variable(name) for name in X}
    return {name: set(f.splits if f.dtype == "numerical" else map(frozenset, f.splits)) for name, f in fits.items()}


def survive_refit(edges: Callable[[pd.DataFrame, pd.Series], dict[str, set]], months: list[pd.DataFrame]) -> list[bool]:
    """For each variable and month, whether a fit from scratch on the rolling window gives last month's edges."""
    windows = (pd.concat(months[end - WINDOW : end], ignore_index=True) for end in range(WINDOW, len(months) + 1))
    fits = (edges(window.drop(columns=["month", "bad"]), window["bad"]) for window in windows)
    return [old[name] == new[name] for old, new in pairwise(fits) for name in old]


def without_drift() -> None:
    """Every row of the table is measured on the same simulated books."""
    columns = {}
    for size, runs in zip(SIZES, (8, 2), strict=True):
        books = [
            [month_of_loans(r, m, size) for m in range(WINDOW + 12)] for r in np.random.default_rng(size).spawn(runs)
        ]
        found = pd.concat(map(run_months, books))
        flags = {
            "binloom refitted: same edges": [survive_refit(binloom_edges, book) for book in books],
            "optbinning refitted: same edges": [survive_refit(optbinning_edges, book) for book in books],
            "binloom against its champion: same edges": found["decision"] != "recut",
            "binloom against its champion: same WOE too": found["decision"] == "keep",
        }
        shares = {name: f"{np.mean(values):.1%}" for name, values in flags.items()}
        columns[f"{size:,} rows a month"] = {"Variable-months": len(found), **shares}
    print_table(["Without drift", *columns], pd.DataFrame(columns).itertuples())


def planted_changes() -> None:
    rows = []
    for size, trials in zip(SIZES, (40, 10), strict=True):
        caught: Counter[str] = Counter()
        for random in np.random.default_rng(size + 1).spawn(trials):
            found = run_months([month_of_loans(random, m, size, changed=m >= WINDOW) for m in range(WINDOW + 2)])
            caught.update(set(found.query("decision == 'recut' or status == 'alert'")["variable"]))
        rows.append([f"{size:,}", *(f"{caught[name]} of {trials}" for name in CHANGES)])
    print_table(["Rows a month", *CHANGES.values()], rows)


def chance_recuts(runs: int = 8) -> None:
    """Thirty variables, of which three carry risk, and a champion that was fitted a month earlier. Nothing changes."""
    rows = []
    for bads in (200, 2000):
        decisions = []
        for random in np.random.default_rng(bads).spawn(runs):
            size = bads * 10 * 19 // 18
            x = pd.DataFrame(random.standard_normal((size, 30))).add_prefix("x")
            bad = random.random(size) < 1 / (1 + np.exp(2.4 - 0.4 * (x["x0"] + x["x1"] + x["x2"])))
            levels = {name: pd.qcut(x[name], 12, labels=[*"ABCDEFGHIJKL"]).astype(str) for name in x.columns[-10:]}
            month = pd.period_range("2024-01", periods=19, freq="M").astype(str)[np.arange(size) % 19]
            loans, settings = x.assign(**levels, month=month, bad=bad * 1), SETTINGS | {"window": 18}
            with tempfile.TemporaryDirectory() as store:
                rebin.fn(loans, store=store, settings=settings, as_of="2025-06")
                decisions += [*rebin.fn(loans, store=store, settings=settings).version.table("variables")["decision"]]
        rows.append([f"{bads:,}", f"{decisions.count('recut')} of {len(decisions)}"])
    print_table(["Bads in the window", "Recuts on chance"], rows)


def replay(folder: Path) -> None:
    X, y = load("Lending Club", folder)
    month = pd.read_csv(folder / SETS["Lending Club"][0], usecols=["issue_d"])["issue_d"].str[:7]
    loans, months, rows = X.assign(month=month, bad=y), pd.period_range("2009-12", "2011-12", freq="M"), []
    for name, fresh in (("Against the champion", False), ("Refitting every month", True)):
        with tempfile.TemporaryDirectory() as store:
            ginis, versions = [], []
            for as_of, following in pairwise(months):
                version = rebin.fn(loans, store=store, settings=SETTINGS, as_of=str(as_of), fresh=fresh).version
                Store(store).promote(version, "")
                woe = binloom.load(store).transform(X)
                known, later = month.between(*version.manifest.data.window), month == str(following)
                model = LogisticRegression(max_iter=1000).fit(woe[known], y[known])
                ginis.append(2 * roc_auc_score(y[later], model.decision_function(woe[later])) - 1)
                versions.append(version)
            specs = [version.spec.by_name for version in versions]
            moves = sum(not same_edges(a[v], b[v]) for a, b in pairwise(specs) for v in a.keys() & b.keys())
            reproduced = [reproduce.fn(number, store=store) for number in {version.number for version in versions}]
            rows.append([name, moves, f"{np.mean(ginis):.4f}", f"{len(reproduced)} of {len(versions)}"])
    print_table(["Lending Club, 2010–2011", "Edge changes", "Mean next-month Gini", "Versions that reproduce"], rows)


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "Rows with (values|numbers)")  # later months have values that earlier ones lacked
    replay(folder_argument(__doc__))
    without_drift()
    chance_recuts()
    planted_changes()
