"""The time to score one applicant: the exported Python file against optbinning's `Scorecard.score`, in one run."""

import runpy
import statistics
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from harness import machine, print_table
from optbinning import Scorecard
from public_data import SPECIAL, every_set, folder_argument
from rivals import EMPIRICAL, POOLED, binning_process, with_categories
from sklearn.linear_model import LogisticRegression

from binloom.export.card import Card
from binloom.export.targets import export_python
from binloom.flows.rebin import rebin

ROWS, ROUNDS = 50, 7


def microseconds(score: Callable, rows: Sequence) -> float:
    start = time.process_time()
    for row in rows:
        score(row)
    return (time.process_time() - start) / len(rows) * 1e6


def compare(name, X, y, folder: Path) -> list[str]:
    """Both cards have the same variables. Each is given its row ready made: a dict, or a frame of one row."""
    special = SPECIAL.get(name, [])
    settings = {"scorecard": {}, "binning": {"special": special}}
    spec = rebin.fn(X.assign(outcome=y), "outcome", store=str(folder), settings=settings).version.spec
    (folder / "card.py").write_text(export_python(Card(spec, 1, None, "points")), encoding="utf-8")
    ours = runpy.run_path(str(folder / "card.py"))["score"]
    X = with_categories(X[[term.variable for term in spec.scorecard.terms]])
    scale = {"pdo": 20, "odds": 50, "scorecard_points": 600}
    theirs = Scorecard(binning_process(X, POOLED, special), LogisticRegression(), "pdo_odds", scale)
    theirs.fit(X, y, **EMPIRICAL)
    dicts, frames = X[: 20 * ROWS].to_dict("records"), [X[i : i + 1] for i in range(ROWS)]
    rounds = [(microseconds(ours, dicts), microseconds(theirs.score, frames)) for _ in range(ROUNDS)]
    quick, slow = map(statistics.median, zip(*rounds, strict=True))
    return [name, str(X.shape[1]), f"{quick:.1f}", f"{slow:,.0f}", f"{slow / quick:.0f}×"]


if __name__ == "__main__":
    print(machine())
    with tempfile.TemporaryDirectory() as scratch:
        rows = [compare(name, X, y, Path(scratch, name)) for name, X, y in every_set(folder_argument(__doc__))]
    print_table(["Data", "Variables", "Python file, µs", "optbinning, µs", "Ratio"], rows)
