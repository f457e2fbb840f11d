"""The engine's speed beside optbinning and fastbinning, all in one run. Each time is the best of several."""

import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from fastbinning import NumericalBinning
from harness import machine, print_table
from optbinning import ContinuousOptimalBinning, OptimalBinning
from public_data import folder_argument, load
from rivals import QUICK, binning_process

from binloom import Binner
from binloom.binning.options import METHODS

ROWS = 1_000_000


def best_ms(work: Callable[[], object], repeat: int = 9) -> float:
    return 1000 * min(timeit.repeat(work, number=1, repeat=repeat))


def race(task: str, ours: Callable[[], object], rival: str, theirs: Callable[[], object], repeat: int = 9) -> list[str]:
    our_ms, their_ms = best_ms(ours, repeat), best_ms(theirs, repeat)
    return [task, f"{our_ms:.2f}", rival, f"{their_ms:.2f}", f"{their_ms / our_ms:.1f}×"]


def main(folder: Path) -> None:
    print(machine(), end="\n\n")
    random = np.random.default_rng(0)
    x = random.standard_normal(ROWS)
    y = (random.random(ROWS) < 1 / (1 + np.exp(2.8 - x))).astype(np.int32)
    tied = np.floor(2 * np.exp(x))
    X, T = pd.DataFrame({"x": x}), pd.DataFrame({"x": tied})
    binner, rival = Binner().fit(X, y), OptimalBinning().fit(x, y)
    quick = OptimalBinning(**QUICK)
    fast = NumericalBinning(max_bins=10, min_bin_pct=0.05, max_bin_pct=0.5)
    credit, bad = load("Give Me Some Credit", folder)
    whole, process, row = Binner().fit(credit, bad), binning_process(credit, {}).fit(credit, bad), credit[:1]
    loss = np.clip(0.5 + x / 5 + random.normal(0, 0.35, ROWS), 0, 1)
    means = partial(Binner(target="continuous").fit, X, loss)
    races = [
        race("Fit 1M rows", lambda: Binner().fit(X, y), "fastbinning", lambda: fast.fit(x, y)),
        race("Fit 1M tied rows", lambda: Binner().fit(T, y), "fastbinning", lambda: fast.fit(tied, y)),
        race("Fit 1M rows", lambda: Binner().fit(X, y), "optbinning", lambda: OptimalBinning().fit(x, y), 3),
        race("Fit 1M rows", lambda: Binner().fit(X, y), "optbinning, quantile pre-bins", lambda: quick.fit(x, y), 3),
        race("Fit 1M rows, continuous", means, "optbinning", lambda: ContinuousOptimalBinning().fit(x, loss), 3),
        race(
            "Fit 1M rows, continuous",
            means,
            "optbinning, quantile pre-bins",
            lambda: ContinuousOptimalBinning(**QUICK).fit(x, loss),
            3,
        ),
        race("Transform 1M rows", lambda: binner.transform(X), "optbinning", lambda: rival.transform(x)),
        race(
            "Fit Give Me Some Credit",
            lambda: Binner().fit(credit, bad),
            "optbinning",
            lambda: binning_process(credit, {}, n_jobs=-1).fit(credit, bad),
            3,
        ),
        race(
            "Transform one row of it",
            lambda: whole.transform(row),
            "optbinning",
            lambda: process.transform(row),
            50,
        ),
    ]
    print_table(["Task", "binloom, ms", "Rival", "Rival, ms", "Speed-up"], races)

    weights = random.uniform(0.5, 3, ROWS).round(4)
    times = [
        [
            method,
            *(f"{best_ms(lambda m=method, w=w: Binner(method=m).fit(X, y, w), 2):.0f}" for w in (None, weights)),
        ]
        for method in METHODS
        if method != "manual"
    ]
    print_table(["Method, on 1M distinct values", "ms", "With weights, ms"], times)


if __name__ == "__main__":
    main(folder_argument(__doc__))
