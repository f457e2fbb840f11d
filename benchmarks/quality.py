"""Bin quality beside optbinning: training IV under the same limits, and held-out Gini with defaults."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from harness import print_table
from optbinning import BinningProcess, OptimalBinning
from public_data import SPECIAL, every_set, folder_argument
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split

from binloom import Binner

SPLITS = 10
MAX_BINS, MIN_SHARE = 8, 0.05
TRENDS = {"monotonic": "auto_asc_desc", "auto": "auto"}

#: The WOE of the training rows, the WOE of the held-out rows, and the number of ordered bins.
Encoded = tuple[pd.DataFrame, pd.DataFrame, int]


def their_codes(name: str) -> dict[str, list[int]] | None:
    """A bin for each special code, as we give it."""
    return {str(code): [code] for code in SPECIAL.get(name, ())} or None


def iv_gaps(name: str, X: pd.DataFrame, y: pd.Series) -> list[float]:
    """Our IV less optbinning's, for each numeric variable and trend."""
    gaps = []
    for trend, their_trend in TRENDS.items():
        limits = {"max_bins": MAX_BINS, "min_share": MIN_SHARE, "trend": trend, "special": SPECIAL.get(name)}
        ours = Binner(penalty=0, **limits).fit(X.select_dtypes("number"), y).summary()
        for column, iv in zip(ours["variable"], ours["iv"], strict=True):
            theirs = OptimalBinning(
                max_n_bins=MAX_BINS,
                min_bin_size=MIN_SHARE,
                monotonic_trend=their_trend,
                special_codes=their_codes(name),
            ).fit(X[column], y)
            theirs.binning_table.build()
            gaps.append(iv - theirs.binning_table.iv)
    return gaps


def with_binloom(name: str, train: pd.DataFrame, y: pd.Series, test: pd.DataFrame) -> Encoded:
    binner = Binner(special=SPECIAL.get(name)).fit(train, y)
    return (
        binner.transform(train),
        binner.transform(test),
        sum(len(v.ordered) for v in binner.spec_.variables),
    )


def with_optbinning(name: str, train: pd.DataFrame, y: pd.Series, test: pd.DataFrame) -> Encoded:
    text = list(train.select_dtypes(exclude="number"))
    train, test = (X.astype(dict.fromkeys(text, object)) for X in (train, test))
    process = BinningProcess(list(train), categorical_variables=text, special_codes=their_codes(name))
    process.fit(train, y)
    woe = (process.transform(X, metric_missing="empirical", metric_special="empirical") for X in (train, test))
    splits = (len(process.get_binned_variable(column).splits) + (column not in text) for column in train)
    return next(woe), next(woe), sum(splits)


def held_out(encode, name: str, X: pd.DataFrame, y: pd.Series) -> np.ndarray:
    """The Gini of a logistic regression on the WOE, and the bins, for each 70/30 split."""
    results = []
    for seed in range(SPLITS):
        train, test, y_train, y_test = train_test_split(X, y, test_size=0.3, stratify=y, random_state=seed)
        woe_train, woe_test, bins = encode(name, train, y_train, test)
        model = LogisticRegression(max_iter=1000).fit(woe_train, y_train)
        results.append((2 * roc_auc_score(y_test, model.decision_function(woe_test)) - 1, bins))
    return np.array(results)


def iv_table(folder: Path) -> None:
    rows = []
    for name, X, y in every_set(folder):
        gaps = np.round(iv_gaps(name, X, y), 9)
        counts = (len(gaps), sum(gaps > 0), sum(gaps == 0), sum(gaps < 0))
        rows.append([name, *map(str, counts), f"{gaps.mean():+.4f}"])
    print_table(["Data", "Fits", "Higher IV", "Equal", "Lower", "Mean difference"], rows)


def gini_table(folder: Path) -> None:
    means = {
        name: np.append(*(held_out(e, name, X, y).mean(axis=0) for e in (with_binloom, with_optbinning)))
        for name, X, y in every_set(folder)
    }
    means["Mean"] = np.mean(list(means.values()), axis=0)
    rows = [
        [
            name,
            f"{gini:.4f}",
            f"{rival:.4f}",
            f"{gini - rival:+.4f}",
            f"{bins:.0f}",
            f"{rival_bins:.0f}",
            f"{1 - bins / rival_bins:.0%}",
        ]
        for name, (gini, bins, rival, rival_bins) in means.items()
    ]
    print_table(["Data", "Gini", "optbinning's", "Difference", "Bins", "optbinning's", "Fewer"], rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # held-out rows have unseen levels, as they should
    data = folder_argument(__doc__)
    iv_table(data)
    gini_table(data)
