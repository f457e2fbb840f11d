"""Pairs against optbinning's OptimalBinning2D, and how often interactions and two-condition rules are found."""

import tempfile
import time
import warnings
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from harness import print_table
from optbinning import OptimalBinning2D
from public_data import every_set, folder_argument
from scipy.special import expit

from binloom import Binner, Scorecard
from binloom.binning.options import pair_name
from binloom.flows.draft import draft

LIMITS = {"max_bins": 8, "min_share": 0.05}
TRIALS, ROWS = 100, 10_000


def timed_iv(fit) -> tuple[float, float]:
    start = time.perf_counter()
    return fit(), time.perf_counter() - start


def against_optbinning(name: str, X: pd.DataFrame, y: pd.Series) -> list[object]:
    """The three pairs of the set's three strongest numeric variables. Ours includes binning each variable alone."""
    X = X.select_dtypes("number").astype(float)
    found = []
    for a, b in combinations(Binner().fit(X, y).summary()["variable"][:3], 2):

        def ours(a: str = a, b: str = b) -> float:
            pair = pair_name([a, b])
            binner = Binner(pairs=[[a, b]], variables={pair: {**LIMITS, "penalty": 0}}).fit(X[[a, b]], y)
            return binner.table(pair)["iv"].sum()

        def theirs(a: str = a, b: str = b) -> float:
            rival = OptimalBinning2D(max_n_bins=LIMITS["max_bins"], min_bin_size=LIMITS["min_share"], n_jobs=-1)
            return rival.fit(X[a].to_numpy(), X[b].to_numpy(), y.to_numpy()).binning_table.build()["IV"].iloc[-1]

        found.append([*timed_iv(ours), *timed_iv(theirs)])
    iv, seconds, their_iv, their_seconds = np.transpose(found)
    gains, times = iv - their_iv, (f"{1000 * own.mean():.0f}" for own in (seconds, their_seconds))
    return [name, f"{gains.min():+.4f}", f"{gains.mean():+.4f}", *times, f"{(their_seconds / seconds).min():.1f}×"]


def book(seed: int, planted: float) -> tuple[pd.DataFrame, np.ndarray]:
    """Ten variables. Four correlated ones carry additive risk, and `a` and `b` carry none but for their product."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.standard_normal((ROWS, 10)), columns=list("abcdefghij"))
    X[["d", "e", "f"]] += 0.7 * X[["c"]].to_numpy()
    risk = -2.5 + 0.5 * X.c + 0.3 * X.d + 0.2 * X.e**2 + 0.6 * (X.f > 1) + planted * np.sign(X.a) * np.sign(X.b)
    return X, (random.random(ROWS) < expit(risk)).astype(int)


def interactions(planted: float, fit: str) -> str:
    found = 0
    for seed in range(TRIALS):
        names = Scorecard(fit=fit, interactions=10).fit(*book(seed, planted)).table("interactions")["variable"]
        found += any(name.startswith("a_and_b") or not planted for name in names)
    return f"{found} of {TRIALS}"


def rules_from_noise(seed: int) -> str:
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.standard_normal((5000, 200))).add_prefix("v").assign(bad=random.random(5000) < 0.03)
    with tempfile.TemporaryDirectory() as store:
        rules = draft(frame, "bad", settings={"rules": {}}, store=store).tables["rules"]
    doubles = rules[rules["rule"].str.contains("_and_")]
    return f"{(doubles['status'] == 'confirmed').sum()} of {len(doubles)}"


def main(folder: Path) -> None:
    headings = ["IV, less optbinning's", "Least", "Mean", "binloom, ms", "optbinning, ms", "Least speed-up"]
    print_table(headings, (against_optbinning(*own) for own in every_set(folder)))
    cases = {"A planted interaction is found": 0.4, "Additive risk gets one": 0.0}
    rows = ([name, *(interactions(size, fit) for fit in ("woe", "joint"))] for name, size in cases.items())
    print_table([f"{ROWS:,} rows", "`fit: woe`", "`fit: joint`"], rows)
    print("Two-condition rules confirmed among 200 noise variables:", ", ".join(map(rules_from_noise, range(10))))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(folder_argument(__doc__))
