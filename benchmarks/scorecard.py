"""Held-out Gini of the default scorecard against optbinning's, over twenty 70/30 splits, under caps on variables."""

import tempfile
import warnings
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import statsmodels.api as sm
from harness import print_table
from optbinning import Scorecard
from public_data import SPECIAL, every_set, folder_argument
from rivals import EMPIRICAL, POOLED, TUNED, binning_process, with_categories
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split

from binloom.flows.rebin import rebin
from binloom.flows.score import score

SPLITS, CAPS = 20, (10, 100)
RIVALS = {"Pooled": POOLED, "Tuned": TUNED}

#: For each cap: the test rows' risks, the number of variables, and how many have p over 0.05 or the wrong sign.
Cards = Iterator[tuple[np.ndarray, int, int]]


def ours(train: pd.DataFrame, y: pd.Series, test: pd.DataFrame, special: list[int]) -> Cards:
    for cap in CAPS:
        with tempfile.TemporaryDirectory() as store:
            settings = {"scorecard": {"max_variables": cap}, "binning": {"special": special}}
            version = rebin.fn(train.assign(outcome=y), "outcome", store=store, settings=settings).version
            terms, out = version.table("coefficients")[1:], Path(store, "out.parquet")
            risk = pd.read_parquet(score.fn(test, out, output="points", store=store).path)["pd"]
            yield risk, len(terms), ((terms["p_value"] > 0.05) | (terms["coefficient"] > 0)).sum()


def theirs(settings: dict, train: pd.DataFrame, y: pd.Series, test: pd.DataFrame, special: list[int]) -> Cards:
    """Under a cap it keeps the highest IVs, as its `selection_criteria` do. Its bins are fitted once for all caps."""
    train, test = with_categories(train), with_categories(test)
    card = Scorecard(binning_process(train, settings, special), LogisticRegression(max_iter=1000))
    process = card.fit(train, y, **EMPIRICAL).binning_process_
    ranked = process.summary().set_index("name")["iv"].astype(float).sort_values(ascending=False).loc[lambda iv: iv > 0]
    fitted, tested = (process.transform(X, **EMPIRICAL) for X in (train, test))
    for cap in CAPS:
        names = ranked.index[:cap]
        model = LogisticRegression(max_iter=1000).fit(fitted[names], y)
        risk = card.predict_proba(test) if cap >= len(ranked) else model.predict_proba(tested[names])
        z = sm.GLM(y.to_numpy(), sm.add_constant(fitted[names].to_numpy()), sm.families.Binomial()).fit().tvalues[1:]
        yield risk[:, 1], len(names), (z > -1.96).sum()


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "The design matrix is rank-deficient")  # optbinning keeps exact repeats
    results = defaultdict(list)
    for name, X, y in every_set(folder_argument(__doc__)):
        for seed in range(SPLITS):
            train, test, y_train, y_test = train_test_split(X, y, test_size=0.3, stratify=y, random_state=100 + seed)
            split = train, y_train, test, SPECIAL.get(name, [])
            models = ours(*split), *(theirs(settings, *split) for settings in RIVALS.values())
            for cap, *cards in zip(CAPS, *models, strict=True):
                results[cap, name].append([(2 * roc_auc_score(y_test, risk) - 1, *terms) for risk, *terms in cards])
    for cap in CAPS:
        means = {name: np.mean(splits, axis=0) for (own, name), splits in results.items() if own == cap}
        means["Mean"] = np.mean(list(means.values()), axis=0)
        rows = (
            [
                name,
                *(f"{g:.4f} ({size:.0f}, {weak:.1f})" for g, size, weak in row),
                f"{row[0, 0] - row[1:, 0].max():+.4f}",
            ]
            for name, row in means.items()
        )
        print_table([f"At most {cap} variables", "binloom", *RIVALS, "Against the better"], rows)
