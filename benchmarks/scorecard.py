"""Held-out Gini of the scorecard against optbinning's, over five 70/30 splits."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import print_table
from optbinning import Scorecard
from public_data import SPECIAL, every_set, folder_argument
from rivals import EMPIRICAL, POOLED, TUNED, binning_process, with_categories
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


def theirs(settings: dict, train: pd.DataFrame, y: pd.Series, test: pd.DataFrame, special: list[int]) -> np.ndarray:
    card = Scorecard(binning_process(train, settings, special), LogisticRegression(max_iter=1000))
    return card.fit(with_categories(train), y, **EMPIRICAL).predict_proba(with_categories(test))[:, 1]


MODELS = {"binloom": ours, "Pooled": partial(theirs, POOLED), "Tuned": partial(theirs, TUNED)}

if __name__ == "__main__":
    means = {}
    for name, X, y in every_set(folder_argument(__doc__)):
        ginis = []
        for seed in range(5):
            train, test, y_train, y_test = train_test_split(X, y, test_size=0.3, stratify=y, random_state=100 + seed)
            risks = (model(train, y_train, test, SPECIAL.get(name, [])) for model in MODELS.values())
            ginis.append([2 * roc_auc_score(y_test, risk) - 1 for risk in risks])
        means[name] = np.mean(ginis, axis=0)
    means["Mean"] = np.mean(list(means.values()), axis=0)
    print_table(["Scorecard's Gini", *MODELS], ([name, *(f"{g:.4f}" for g in row)] for name, row in means.items()))
