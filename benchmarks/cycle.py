"""The monthly cycle: churn and false alerts without drift, planted changes, and a replay of Lending Club."""

import tempfile
import warnings
from collections import Counter
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
from harness import print_table
from optbinning import OptimalBinning
from public_data import SETS, folder_argument, load
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import binloom
from binloom.binning.changes import same_edges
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


def optbinning_kept(months: list[pd.DataFrame]) -> float:
    """The share of variable-months whose edges survive a refit on the rolling window."""
    kept = []
    for name in months[0].columns.drop(["month", "bad"]):
        edges = []
        for end in range(WINDOW, len(months) + 1):
            window, is_text = pd.concat(months[end - WINDOW : end]), name == "level"
            fitted = OptimalBinning(dtype="categorical" if is_text else "numerical")
            splits = fitted.fit(window[name].to_numpy(), window["bad"]).splits
            edges.append([sorted(split) if is_text else split for split in splits])
        kept += [old == new for old, new in pairwise(edges)]
    return float(np.mean(kept))


def without_drift() -> None:
    rows = []
    for size, runs in zip(SIZES, (8, 2), strict=True):
        books = [
            [month_of_loans(r, m, size) for m in range(WINDOW + 12)] for r in np.random.default_rng(size).spawn(runs)
        ]
        found = pd.concat(map(run_months, books))
        shares = [found["decision"] != "recut", found["decision"] == "keep", found["status"] == "alert"]
        rows.append([f"{size:,}", len(found), *(f"{s.mean():.1%}" for s in shares), f"{optbinning_kept(books[0]):.1%}"])
    print_table(
        ["Rows a month", "Variable-months", "Edges kept", "WOE kept too", "Alerts", "optbinning's edges kept"], rows
    )


def planted_changes() -> None:
    rows = []
    for size, trials in zip(SIZES, (40, 10), strict=True):
        caught: Counter[str] = Counter()
        for random in np.random.default_rng(size + 1).spawn(trials):
            found = run_months([month_of_loans(random, m, size, changed=m >= WINDOW) for m in range(WINDOW + 2)])
            caught.update(set(found.query("decision == 'recut' or status == 'alert'")["variable"]))
        rows.append([f"{size:,}", *(f"{caught[name]} of {trials}" for name in CHANGES)])
    print_table(["Rows a month", *CHANGES.values()], rows)


def replay(folder: Path) -> None:
    X, y = load("Lending Club", folder)
    month = pd.read_csv(folder / SETS["Lending Club"][0], usecols=["issue_d"])["issue_d"].str[:7]
    loans, months, rows = X.assign(month=month, bad=y), pd.period_range("2009-12", "2011-12", freq="M"), []
    for name, fresh in (("Against the champion", False), ("Refitting every month", True)):
        with tempfile.TemporaryDirectory() as store:
            ginis, specs = [], []
            for as_of, following in pairwise(months):
                version = rebin.fn(loans, store=store, settings=SETTINGS, as_of=str(as_of), fresh=fresh).version
                Store(store).promote(version, "")
                woe = binloom.load(store).transform(X)
                known, later = month.between(*version.manifest.data.window), month == str(following)
                model = LogisticRegression(max_iter=1000).fit(woe[known], y[known])
                ginis.append(2 * roc_auc_score(y[later], model.decision_function(woe[later])) - 1)
                specs.append(version.spec.by_name)
            moves = sum(not same_edges(a[v], b[v]) for a, b in pairwise(specs) for v in a.keys() & b.keys())
            reproduced = [reproduce.fn(version.number, store=store) for version in Store(store).versions()]
            rows.append([name, moves, f"{np.mean(ginis):.4f}", f"{len(reproduced)} of {len(specs)}"])
    print_table(["Lending Club, 2010–2011", "Edge changes", "Mean next-month Gini", "Versions that reproduce"], rows)


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "Rows with values")  # later months have levels that earlier ones lacked
    replay(folder_argument(__doc__))
    without_drift()
    planted_changes()
