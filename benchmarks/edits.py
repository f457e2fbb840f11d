"""How long an edit takes beside that variable's fit, on 1M rows, once the first edit has been made."""

import statistics
import time
import warnings
from collections.abc import Callable

import numpy as np
import pandas as pd
from harness import machine, print_table

from binloom import Binner

ROWS = 1_000_000


def median_ms(work: Callable[[], object], after: Callable[[], object] = lambda: None) -> float:
    times = []
    for _ in range(21):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
        after()
    return 1000 * statistics.median(times)


def row(title: str, x: object, y: np.ndarray, at: object) -> list[str]:
    X = pd.DataFrame({"x": x})
    binner = Binner().fit(X, y).split("x", at).undo()
    edits = [
        lambda: binner.split("x", at),
        lambda: binner.merge("x", [0, 1]),
        lambda: binner.set_woe("x", 0, 0),
        lambda: binner.split("x", at).table("x"),
    ]
    fit = median_ms(lambda: Binner().fit(X, y))
    return [title, f"{fit:.1f}", *(f"{(ms := median_ms(edit, binner.undo)):.2f} ({ms / fit:.1%})" for edit in edits)]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print(machine(), end="\n\n")
    random = np.random.default_rng(0)
    x = random.standard_normal(ROWS)
    y = random.random(ROWS) < 1 / (1 + np.exp(2.8 - x))
    levels = pd.Series((x * 4).round()).astype(str).radd("level ")
    rows = [
        row("Near-unique", x, y, 0.1234),
        row("Tied", (x * 4).round(), y, 0.5),
        row("Levels", levels, y, "level 1.0"),
    ]
    print_table(["Milliseconds", "Fit", "`split`", "`merge`", "`set_woe`", "`split` and `table`"], rows)
