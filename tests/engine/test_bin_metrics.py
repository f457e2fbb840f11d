"""The metrics against hand calculation, scikit-learn and published values."""

import numpy as np
import pandas as pd
import pytest
from engine_helpers import binned, loans
from sklearn.metrics import roc_auc_score

from binloom import Binner
from binloom.binning.fit import metrics

NAN = np.nan


def test_every_column_by_hand():
    binner = binned((1, 40, 2), (2, 20, 4), (3, 10, 10), (NAN, 10, 4), cuts=[2, 3])
    woe = np.log([5, 1.25, 0.25, 0.625])
    expected = {
        "lower": [-np.inf, 2, 3, NAN],
        "upper": [2, 3, np.inf, NAN],
        "obs": [42, 24, 20, 14],
        "obs_share": [0.42, 0.24, 0.2, 0.14],
        "cum_obs": [42, 66, 86, 100],
        "cum_good_share": [0.5, 0.75, 0.875, 1],
        "cum_bad": [2, 6, 16, 20],
        "bad_share": [0.1, 0.2, 0.5, 0.2],
        "lift": [2 / 42 / 0.2, 4 / 24 / 0.2, 2.5, 4 / 14 / 0.2],
        "head_lift": [2 / 42 / 0.2, 6 / 66 / 0.2, 16 / 86 / 0.2, NAN],
        "tail_lift": [16 / 86 / 0.2, 14 / 44 / 0.2, 2.5, NAN],
        "head_odds": [(2 / 40) / (14 / 30), 0.1, NAN, NAN],
        "tail_odds": [NAN, (14 / 30) / (2 / 40), 10, NAN],
        "woe": woe,
        "observed_woe": woe,
        "iv": woe * [0.4, 0.05, -0.375, -0.075],
        "ks": [0.4, 0.45, 0.075, 0],
    }
    for name, values in expected.items():
        assert binner.table()[name].tolist() == pytest.approx(values, nan_ok=True), name
    row = binner.summary().iloc[0]
    assert (row["trend"], row["bins"], row["missing_share"]) == ("ascending", 4, 0.14)
    assert (row["ks"], row["iv"]) == pytest.approx((0.45, expected["iv"].sum()))


def test_unlabelled_rows_count_only_as_rows():
    table = Binner(cuts=[2]).fit([1, 1, 1, 2, 2], [0, 1, None, 0, 1]).table()
    assert table[["obs", "rows", "obs_share", "share"]].values.tolist() == [
        [2, 3, 0.5, 0.6],
        [2, 2, 0.5, 0.4],
    ]


def test_gini_agrees_with_scikit_learn():
    x, y = loans(0, missing=0.1)
    binner = Binner(trend="none").fit(x, y)
    assert binner.summary()["gini"][0] == pytest.approx(2 * roc_auc_score(y, -binner.transform(x)) - 1)


def test_the_other_sign_flips_woe_alone():
    usual, flipped = (Binner(woe_sign=sign).fit(*loans(0)) for sign in (None, "bad_over_good"))
    assert flipped.spec_.woe_sign == "bad_over_good"
    assert flipped.table().equals(usual.table().assign(woe=lambda t: -t["woe"], observed_woe=lambda t: t["woe"]))


def test_add_one_gives_the_classic_iv():
    iv = metrics.bin_iv(np.array([10.0, 90, 0]), np.array([0.0, 20, 0]), "add_one")
    assert iv.tolist() == pytest.approx([0.05 * np.log(2), -0.1 * np.log(0.9), 0])


@pytest.mark.parametrize("formula", [metrics.woe, metrics.iv, metrics.ks, metrics.gini])
def test_formulas_work_along_the_last_axis(formula):
    good, bad = np.random.default_rng(0).integers(0, 6, (2, 3, 8)).astype(float)
    assert np.allclose(formula(good, bad), [formula(g, b) for g, b in zip(good, bad, strict=True)])


def test_published_german_credit_ivs(public):
    data = pd.read_csv(public / "germancredit.csv")
    variables = {
        "credit_amount": {"cuts": [1400, 1800, 4000, 9200]},
        "housing": {"groups": [[level] for level in data["housing"].unique()]},
    }
    binner = Binner(variables=variables).fit(data[list(variables)], data["creditability"] == "bad")
    assert binner.table("credit_amount")["bad"].tolist() == [82, 18, 95, 76, 29]
    assert binner.summary()["iv"].tolist() == pytest.approx([0.1812204, 0.08329343], abs=5e-8)


def test_published_breast_cancer_iv(public):
    data = pd.read_csv(public / "breast_cancer.csv")
    cuts = [11.42500019, 12.32999992, 13.09499979, 13.70499992, 15.04500008, 16.92500019]
    iv = Binner(cuts=cuts).fit(data["mean radius"], data["target"]).summary()["iv"][0]
    assert iv == pytest.approx(5.04392547, abs=5e-9)


def test_iv_reaches_optbinnings_on_give_me_some_credit(public):
    theirs = {"RevolvingUtilizationOfUnsecuredLines": 1.11083, "age": 0.26283, "MonthlyIncome": 0.07574}
    theirs["DebtRatio"] = 0.02345
    data = pd.read_csv(public / "cs-training.csv")
    binner = Binner(trend="monotonic", max_bins=8, min_share=0.05, penalty=0)
    ours = binner.fit(data[list(theirs)], data["SeriousDlqin2yrs"]).summary().set_index("variable")["iv"]
    assert (ours.round(5) >= pd.Series(theirs)[ours.index]).all()
