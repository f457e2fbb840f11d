"""Continuous targets beside optbinning: training variance under the same limits, and held-out R² over ten splits."""

import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import print_table
from optbinning import ContinuousOptimalBinning
from public_data import LEAKS, SPECIAL, folder_argument, load
from rivals import EMPIRICAL, POOLED, TUNED, binning_process, special_codes, with_categories
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score
from sklearn.model_selection import train_test_split

from binloom import Binner

SPLITS = 10
MAX_BINS, MIN_SHARE = 8, 0.05
TRENDS = {"monotonic": "auto_asc_desc", "auto": "auto"}
THEIR_SETTINGS = {"Defaults": {}, "Pooled": POOLED, "Tuned": TUNED}
#: A column of each other set, to be explained by the rest.
AMOUNTS = {
    "Give Me Some Credit": "MonthlyIncome",
    "Taiwan": "LIMIT_BAL",
    "HELOC": "ExternalRiskEstimate",
    "HMEQ": "VALUE",
    "German": "credit_amount",
}


def every_target(folder: Path) -> Iterator[tuple[str, pd.DataFrame, pd.Series, list[int] | None]]:
    """Its name, the variables, the target and the special codes."""
    loans, bad = load("Lending Club", folder, leaks=True)
    loans = loans[bad == 1]
    exposure = loans["funded_amnt"] - loans["total_rec_prncp"]
    loss = 1 - (loans["recoveries"] - loans["collection_recovery_fee"]) / exposure
    X = loans.loc[exposure > 0, (loans.nunique() > 1) & ~loans.columns.str.match(LEAKS)]
    yield "Lending Club, loss given default", X, loss[X.index], None
    yield "Lending Club, exposure at default", X, exposure[X.index], None
    for name, column in AMOUNTS.items():
        X = load(name, folder)[0]
        X = X[X[column] >= 0]
        yield f"{name}, `{column}`", X.drop(columns=column), X[column].astype(float), SPECIAL.get(name)


def standardised(y: pd.Series) -> pd.Series:
    """optbinning's best input: its solver fails on large amounts, and the 0 that it gives an empty bin is the mean."""
    return (y - y.mean()) / y.std()


def variance_gaps(X: pd.DataFrame, y: pd.Series, special: list[int] | None) -> Iterator[float]:
    """The share of the variance that our bins explain, less optbinning's, for each numeric variable and trend."""
    X = X.select_dtypes("number").astype(float)
    for trend, their_trend in TRENDS.items():
        limits = {"max_bins": MAX_BINS, "min_share": MIN_SHARE, "trend": trend, "special": special}
        ours = Binner(target="continuous", penalty=0, **limits).fit(X, y).summary().set_index("variable")["explained"]
        for column in X:
            theirs = ContinuousOptimalBinning(
                max_n_bins=MAX_BINS,
                min_bin_size=MIN_SHARE,
                monotonic_trend=their_trend,
                special_codes=special_codes(special),
            ).fit(X[column], standardised(y))
            yield np.nan_to_num(ours[column]) - r2_score(standardised(y), theirs.transform(X[column], **EMPIRICAL))


def with_binloom(train: pd.DataFrame, y: pd.Series, test: pd.DataFrame, special: list[int] | None) -> tuple:
    binner = Binner(target="continuous", special=special).fit(train, y)
    return binner.transform(train), binner.transform(test), sum(len(v.ordered) for v in binner.spec_.variables)


def with_optbinning(settings: dict, train: pd.DataFrame, y: pd.Series, test: pd.DataFrame, special: list[int] | None):
    train, test = with_categories(train), with_categories(test)
    process = binning_process(train, settings, special).fit(train, standardised(y))
    bins = sum(len(fit.splits) + (fit.dtype == "numerical") for fit in map(process.get_binned_variable, train))
    return process.transform(train, **EMPIRICAL), process.transform(test, **EMPIRICAL), bins


def held_out(encode, X: pd.DataFrame, y: pd.Series, special: list[int] | None) -> np.ndarray:
    """The mean R² of least squares on the bins' means, and the mean number of ordered bins, over 70/30 splits."""
    results = []
    for seed in range(SPLITS):
        train, test, y_train, y_test = train_test_split(X, y, test_size=0.3, random_state=seed)
        means_train, means_test, bins = encode(train, y_train, test, special)
        results.append((LinearRegression().fit(means_train, y_train).score(means_test, y_test), bins))
    return np.mean(results, axis=0)


def main(folder: Path) -> None:
    rows = []
    for name, *data in every_target(folder):
        gaps = np.round([*variance_gaps(*data)], 9)
        rows.append([name, len(gaps), sum(gaps > 0), sum(gaps == 0), sum(gaps < 0), f"{gaps.mean():+.4f}"])
    print_table(["Training variance", "Fits", "Higher", "Equal", "Lower", "Mean difference"], rows)
    encoders = [with_binloom, *(partial(with_optbinning, settings) for settings in THEIR_SETTINGS.values())]
    means = {name: [held_out(encode, *data) for encode in encoders] for name, *data in every_target(folder)}
    means["Mean"] = np.mean(list(means.values()), axis=0)
    rows = [[name, *(f"{r2:.4f} ({bins:.0f})" for r2, bins in cells)] for name, cells in means.items()]
    print_table(["R² (bins)", "binloom", *THEIR_SETTINGS], rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # held-out rows have unseen levels, as they should
    main(folder_argument(__doc__))
