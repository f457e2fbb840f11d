"""Held-out Gini of the scorecard against optbinning's, with defaults on both sides, over five 70/30 splits."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from harness import print_table
from optbinning import BinningProcess, Scorecard
from public_data import SPECIAL, every_set, folder_argument
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split

from binloom.flows.rebin import rebin
from binloom.flows.score import score


def ours(train: pd.DataFrame, y: pd.Series, test: pd.DataFrame, special: list[int]) -> pd.Series:
    with tempfile.TemporaryDirectory() as store:
        settings = {"scorecard": {}, "binning": {"special": special}}
        rebin.fn(train.assign(outcome=y), "outcome", store=store, settings=settings)
        return pd.read_parquet(score.fn(test, Path(store, "out.parquet"), output="points", store=store).path)["pd"]


def theirs(train: pd.DataFrame, y: pd.Series, test: pd.DataFrame, special: list[int]) -> np.ndarray:
    """With empirical WOE for missing and special values, which is better than its default of 0."""
    text = dict.fromkeys(train.select_dtypes(exclude="number"), object)
    codes = {str(code): code for code in special} or None
    process = BinningProcess(list(train), categorical_variables=list(text), special_codes=codes)
    card = Scorecard(process, LogisticRegression(max_iter=1000))
    card.fit(train.astype(text), y, metric_special="empirical", metric_missing="empirical")
    return card.predict_proba(test.astype(text))[:, 1]


if __name__ == "__main__":
    means = {}
    for name, X, y in every_set(folder_argument(__doc__)):
        ginis = []
        for seed in range(5):
            train, test, y_train, y_test = train_test_split(X, y, test_size=0.3, stratify=y, random_state=100 + seed)
            risks = (model(train, y_train, test, SPECIAL.get(name, [])) for model in (ours, theirs))
            ginis.append([2 * roc_auc_score(y_test, risk) - 1 for risk in risks])
        means[name] = np.mean(ginis, axis=0)
    means["Mean"] = np.mean(list(means.values()), axis=0)
    rows = [[name, f"{a:.4f}", f"{b:.4f}", f"{a - b:+.4f}"] for name, (a, b) in means.items()]
    print_table(["Data", "binloom", "optbinning", "Difference"], rows)
