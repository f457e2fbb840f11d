"""Bin quality beside optbinning: training IV under the same limits, and held-out Gini under several of its settings."""

import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import print_table
from optbinning import OptimalBinning
from public_data import SPECIAL, every_set, folder_argument
from rivals import EMPIRICAL, POOLED, TUNED, binning_process, special_codes, with_categories
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split

from binloom import Binner

SPLITS = 10
MAX_BINS, MIN_SHARE = 8, 0.05
TRENDS = {"monotonic": "auto_asc_desc", "auto": "auto"}
#: Its documentation advises more and smaller pre-bins for a higher IV.
FINE_PREBINS = {"max_n_prebins": 40, "min_prebin_size": 0.01}
THEIR_SETTINGS = {"Defaults": {}, "Pooled": POOLED, "Merged": POOLED | {"max_pvalue": 0.05}, "Tuned": TUNED}

#: The WOE of the training rows, the WOE of the held-out rows, and the number of ordered bins.
Encoded = tuple[pd.DataFrame, pd.DataFrame, int]


def iv_gaps(name: str, X: pd.DataFrame, y: pd.Series, prebins: dict) -> list[float]:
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
                special_codes=special_codes(SPECIAL.get(name)),
                **prebins,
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


def with_optbinning(settings: dict, name: str, train: pd.DataFrame, y: pd.Series, test: pd.DataFrame) -> Encoded:
    train, test = with_categories(train), with_categories(test)
    process = binning_process(train, settings, SPECIAL.get(name)).fit(train, y)
    fits = map(process.get_binned_variable, train)
    bins = sum(len(fit.splits) + (fit.dtype == "numerical") for fit in fits)
    return process.transform(train, **EMPIRICAL), process.transform(test, **EMPIRICAL), bins


def held_out(encode, name: str, X: pd.DataFrame, y: pd.Series) -> np.ndarray:
    """The Gini of a logistic regression on the WOE, and the bins, for each 70/30 split."""
    results = []
    for seed in range(SPLITS):
        train, test, y_train, y_test = train_test_split(X, y, test_size=0.3, stratify=y, random_state=seed)
        woe_train, woe_test, bins = encode(name, train, y_train, test)
        model = LogisticRegression(max_iter=1000).fit(woe_train, y_train)
        results.append((2 * roc_auc_score(y_test, model.decision_function(woe_test)) - 1, bins))
    return np.array(results)


def iv_table(folder: Path, title: str, prebins: dict) -> None:
    rows = []
    for name, X, y in every_set(folder):
        gaps = np.round(iv_gaps(name, X, y, prebins), 9)
        counts = (len(gaps), sum(gaps > 0), sum(gaps == 0), sum(gaps < 0))
        rows.append([name, *map(str, counts), f"{gaps.mean():+.4f}"])
    print_table([title, "Fits", "Higher IV", "Equal", "Lower", "Mean difference"], rows)


def gini_table(folder: Path) -> None:
    encoders = [with_binloom, *(partial(with_optbinning, settings) for settings in THEIR_SETTINGS.values())]
    means = {name: [held_out(e, name, X, y).mean(axis=0) for e in encoders] for name, X, y in every_set(folder)}
    means["Mean"] = np.mean(list(means.values()), axis=0)
    rows = [[name, *(f"{gini:.4f} ({bins:.0f})" for gini, bins in cells)] for name, cells in means.items()]
    print_table(["Gini (bins)", "binloom", *THEIR_SETTINGS], rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # held-out rows have unseen levels, as they should
    data = folder_argument(__doc__)
    iv_table(data, "Its default pre-bins", {})
    iv_table(data, "Finer pre-bins", FINE_PREBINS)
    gini_table(data)
