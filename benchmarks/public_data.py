"""The six public credit data sets, each as (X, y) with y = 1 for bad."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

DATA = Path(__file__).parents[2] / "shared" / "data"

#: Name: the file, its target column, and a pattern for the values that are bad.
SETS = {
    "Give Me Some Credit": ("cs-training.csv", "SeriousDlqin2yrs", "1"),
    "Taiwan": ("UCI_Credit_Card.csv", "default.payment.next.month", "1"),
    "HELOC": ("heloc_dataset_v1.csv", "RiskPerformance", "Bad"),
    "HMEQ": ("hmeq.csv", "BAD", "1"),
    "German": ("germancredit.csv", "creditability", "bad"),
    "Lending Club": ("lendingclub_2007_2011.csv", "loan_status", ".*Charged Off"),
}
SPECIAL = {"HELOC": [-9, -8, -7]}

#: Lending Club's columns that are known only after the outcome.
LEAKS = (
    "total_pymnt|total_rec_|recoveries|collection_recovery_fee|last_pymnt_|next_pymnt_d|last_credit_pull_d"
    "|debt_settlement_|settlement_"
)
NOT_VARIABLES = ["Unnamed: 0", "ID", "issue_d", "issue_year", "earliest_cr_line"]


def load(name: str, folder: Path = DATA, leaks: bool = False) -> tuple[pd.DataFrame, pd.Series]:
    """A set without its ids, dates and columns of one value, and without its leaks unless asked."""
    file, target, bad = SETS[name]
    X = pd.read_csv(folder / file, low_memory=False)
    y = X.pop(target).astype(str).str.fullmatch(bad).astype(int)
    X = X.drop(columns=NOT_VARIABLES, errors="ignore")
    return X.loc[:, (X.nunique(dropna=False) > 1) & (leaks | ~X.columns.str.match(LEAKS))], y


def every_set(folder: Path = DATA) -> Iterator[tuple[str, pd.DataFrame, pd.Series]]:
    for name in SETS:
        yield name, *load(name, folder)


def folder_argument(description: str | None) -> Path:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folder", nargs="?", type=Path, default=DATA, help="where the public data sets are")
    return parser.parse_args().folder
