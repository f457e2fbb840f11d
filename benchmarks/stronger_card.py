"""Held-out Gini of the stronger card beside a plain WOE regression, LightGBM and InterpretML's EBM, over ten splits."""

import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from harness import print_table
from public_data import SPECIAL, every_set, folder_argument
from rivals import with_categories
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split
from synthetic import WORK

from binloom import Binner, Scorecard

SPLITS = 10

#: The test rows' risks, and the number of lines that it would take to print the model.
Result = tuple[np.ndarray, int]


def regression(train: pd.DataFrame, y: pd.Series, test: pd.DataFrame, special: list[int]) -> Result:
    """On the WOE of every variable."""
    binner = Binner(special=special).fit(train, y)
    model = LogisticRegression(max_iter=1000).fit(binner.transform(train), y)
    return model.predict_proba(binner.transform(test))[:, 1], len(binner.table())


def card(**settings: object):
    def fitted(train: pd.DataFrame, y: pd.Series, test: pd.DataFrame, special: list[int]) -> Result:
        model = Scorecard(binning={"special": special}, **settings).fit(train, y)
        lines = model.table().query("share > 0")
        return model.predict_proba(test)[:, 1], len(lines) - len(model.spec_.scorecard.interactions)

    return fitted


def lightgbm(train: pd.DataFrame, y: pd.Series, test: pd.DataFrame, _special: list[int]) -> Result:
    """A fifth of the training rows says when to stop, and whether text does better as categories or as codes.

    It is then fitted on them all. A line is a leaf.
    """
    import lightgbm as lgb

    settings = {"num_leaves": 12, "learning_rate": 0.06, "colsample_bytree": 0.5, "subsample": 0.8, "subsample_freq": 1}
    settings |= {"verbose": -1, "n_jobs": 1, "random_state": 0}
    levels = with_categories(pd.concat([train, test])).set_axis(range(train.shape[1]), axis="columns")
    codes, trials = levels.apply(lambda column: column.cat.codes if column.dtype == "category" else column), []
    for X in (levels, codes) if len(levels.select_dtypes("category").columns) else (levels,):
        X_fit, X_stop, y_fit, y_stop = train_test_split(X[: len(train)], y, test_size=0.2, stratify=y, random_state=0)
        trial = lgb.LGBMClassifier(n_estimators=2000, **settings)
        trial.fit(X_fit, y_fit, eval_set=[(X_stop, y_stop)], callbacks=[lgb.early_stopping(50, verbose=False)])
        trials.append((trial.best_score_["valid_0"]["binary_logloss"], trial.best_iteration_, X))
    _, trees, X = min(trials, key=lambda trial: trial[0])
    model = lgb.LGBMClassifier(n_estimators=trees, **settings).fit(X[: len(train)], y)
    leaves = sum(tree["num_leaves"] for tree in model.booster_.dump_model()["tree_info"])
    return model.predict_proba(X[len(train) :])[:, 1], leaves


def ebm(train: pd.DataFrame, y: pd.Series, test: pd.DataFrame, _special: list[int]) -> Result:
    """With ten interactions, and 4 bags in place of its 14, for time. A line is a cell of a term."""
    from interpret.glassbox import ExplainableBoostingClassifier

    model = ExplainableBoostingClassifier(interactions=10, outer_bags=4, n_jobs=1).fit(train, y)
    return model.predict_proba(test)[:, 1], sum(np.count_nonzero(weights) for weights in model.bin_weights_)


RIVALS = {"LightGBM": lightgbm, "EBM": ebm}
MODELS = {
    "WOE regression": regression,
    "Default card": card(),
    "Joint": card(fit="joint"),
    "Joint, 10 interactions": card(fit="joint", interactions=10),
} | RIVALS


def measured(model: str, name: str, X: pd.DataFrame, y: pd.Series, seed: int) -> list[float]:
    """Gini and lines. The rivals' are slow to come by and do not depend on binloom, so they are kept in work/."""
    kept = WORK / "rivals" / f"{model} {name} {seed}.json"
    if kept.exists():
        return json.loads(kept.read_text())
    train, test, y_train, y_test = train_test_split(X, y, test_size=0.3, stratify=y, random_state=seed)
    risk, lines = MODELS[model](train, y_train, test, SPECIAL.get(name, []))
    figures = [2 * roc_auc_score(y_test, risk) - 1, int(lines)]
    if model in RIVALS:
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_text(json.dumps(figures))
    return figures


def main(folder: Path) -> None:
    means = {
        name: np.mean([[measured(model, name, X, y, 200 + seed) for model in MODELS] for seed in range(SPLITS)], axis=0)
        for name, X, y in every_set(folder)
    }
    means["Mean"] = mean = np.mean(list(means.values()), axis=0)
    rows = ([name, *(f"{gini:.4f} ({lines:,.0f})" for gini, lines in row)] for name, row in means.items())
    print_table(["Gini (lines)", *MODELS], rows)
    plain, _, _, stronger, boosted, _ = mean[:, 0]
    print(f"The stronger card wins {(stronger - plain) / (boosted - plain):.1%} of the gap to LightGBM.")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(folder_argument(__doc__))
