"""Import the cards that optbinning, toad and scorecardpy make on HMEQ and German, and compare every row's score.

    python benchmarks/imported_cards.py --scorecardpy PYTHON [--data FOLDER]

PYTHON is that of an environment with scorecardpy, statsmodels, openpyxl, pandas<2.2 and setuptools<80.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import public_data
from rival_cards import SPECIAL

from binloom.flows.import_card import import_card
from binloom.flows.score import score


def worst_gap(card: Path, data: Path, work: Path) -> tuple[int, float]:
    """How many rows were compared, and the largest gap from the library's score, PD, WOE or bin."""
    rows = card.with_name(f"{card.name.split('.')[0]}-rows.csv")
    theirs, store = pd.read_csv(rows), str(work / "store")
    settings = {
        "binning": {"special": [SPECIAL], "woe_sign": "bad_over_good"},
        "scoring": {"max_unseen_share": 1},
        "scorecard": {"base_score": 600, "base_odds": 50, "pdo": 20} if "pd" in theirs else {},
    }
    version = import_card.fn(str(card), str(data), "bad", store=store, settings=settings).version
    output = "points" if "score" in theirs else "woe" if card.parent.name == "scorecardpy" else "bin"
    score.fn(
        str(rows), str(work / "ours.parquet"), version=version.number, output=output, store=store, settings=settings
    )
    ours = pd.read_parquet(work / "ours.parquet")
    if output == "bin":  # toad numbers an unlisted level -1, and only the bins that it has
        for variable in version.spec.variables:
            ids = ours.pop(f"{variable.name}_bin")
            pairs = pd.DataFrame({"ours": ids, "theirs": theirs[f"{variable.name}_group"]}).query("theirs >= 0")
            if (
                len(pairs.drop_duplicates()) != pairs["ours"].nunique()
                or pairs["ours"].nunique() != pairs["theirs"].nunique()
            ):
                return len(theirs), np.inf
        return len(theirs), 0
    shared = theirs.columns.intersection(ours.columns)
    assert len(ours) == len(theirs) and ours[shared].notna().all(axis=None)
    return len(theirs), float((theirs[shared] - ours[shared]).abs().max(axis=None))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scorecardpy", required=True, metavar="PYTHON")
    parser.add_argument("--data", type=Path, default=public_data.DATA)
    arguments, results = parser.parse_args(), []
    pythons = {"optbinning": sys.executable, "toad": sys.executable, "scorecardpy": arguments.scorecardpy}
    for name in ("HMEQ", "German"):
        X, y = public_data.load(name, arguments.data)
        X.loc[::17, X.select_dtypes("integer").columns[0]] = SPECIAL  # neither set has a special code of its own
        with tempfile.TemporaryDirectory() as folder:
            work = Path(folder)
            X.assign(bad=y).to_csv(data := work / "data.csv", index=False)
            for library, python in pythons.items():
                maker = Path(__file__).with_name("rival_cards.py")
                subprocess.run([python, maker, library, data, work / library], check=True, capture_output=True)
                for card in sorted((work / library).iterdir()):
                    if not card.name.endswith("-rows.csv"):
                        results.append((name, library, card.name, *worst_gap(card, data, work)))
    table = pd.DataFrame(results, columns=["data", "library", "file", "rows", "gap"])
    print(table.groupby(["data", "library"]).agg(files=("file", "size"), rows=("rows", "max"), gap=("gap", "max")))
    sys.exit(int(table["gap"].max() > 1e-9))


if __name__ == "__main__":
    main()
