from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from binloom import Binner, load
from binloom.binning.fit import rectangles
from binloom.errors import InputError


def every_division(top, bottom, left, right):
    """Each set of rectangles that straight cuts can make."""

    @cache
    def of(top, bottom, left, right):
        halves = [((top, cut, left, right), (cut, bottom, left, right)) for cut in range(top + 1, bottom)]
        halves += [((top, bottom, left, cut), (top, bottom, cut, right)) for cut in range(left + 1, right)]
        found = {one | other for first, second in halves for one in of(*first) for other in of(*second)}
        return found | {frozenset([(top, bottom, left, right)])}

    return of(top, bottom, left, right)


@pytest.mark.parametrize("seed", range(12))
def test_the_pair_has_the_highest_iv_of_all_divisions(seed):
    random = np.random.default_rng(seed)
    shape, most = [(3, 3), (2, 5), (4, 3)][seed % 3], 2 + seed % 5
    X = pd.DataFrame({"a": random.integers(shape[0], size=900), "b": random.integers(shape[1], size=900)})
    y = random.random(900) < random.uniform(0.2, 0.7, shape)[X.a, X.b]
    good, bad = (pd.crosstab(X.a[side], X.b[side]).to_numpy() for side in (~y, y))

    def iv(division):
        counts = np.array([[cells[t:b, left:r].sum() for cells in (good, bad)] for t, b, left, r in division])
        goods, bads = (counts / counts.sum(axis=0)).T
        return ((goods - bads) * np.log(goods / bads)).sum() if counts.sum(axis=1).min() >= 108 else -1

    best = max(iv(division) for division in every_division(0, shape[0], 0, shape[1]) if len(division) <= most)
    binner = Binner(pairs=[["a", "b"]], max_bins=most, min_share=0.12, penalty=0).fit(X, y)
    assert binner.table("a_x_b")["iv"].sum() == pytest.approx(best, abs=1e-12)


def test_no_division_is_found_where_every_rectangle_is_barred():
    assert rectangles.best_division(np.full(9, -np.inf), (2, 2), 1, 4) is None


@pytest.fixture(scope="module")
def loans():
    random = np.random.default_rng(0)
    X = pd.DataFrame(
        {"age": random.integers(18, 70, 9000).astype(float), "home": random.choice(["own", "rent", "kin"], 9000)}
    )
    y = random.random(9000) < expit(-2.5 + 2 * ((X.age < 30) & (X.home == "rent")))
    X.loc[::20, "age"], X.loc[1::30, "age"], X.loc[::45, "home"] = np.nan, -9, None
    return X, y


def test_a_pair_reads_as_its_rows_fall(loans, tmp_path):
    X, y = loans
    binner = Binner(pairs=[["age", "home"]], variables={"age": {"special": [-9]}}).fit(X, y)
    table = binner.table("age_x_home").set_index("label")
    missing = X.age.isna() | X.home.isna()
    rows = {"age < 30 and home is rent": X.age.between(0, 29) & (X.home == "rent")}
    rows |= {"Missing": missing, "Special": (X.age == -9) & ~missing}
    labels = binner.transform(X, output="label")["age_x_home_label"]
    for label, held in rows.items():
        assert (table.obs[label], table.bad[label]) == (held.sum(), y[held].sum())
        assert ((labels == label) == held).all()
    assert table["obs"].sum() == len(X)
    with pytest.warns(UserWarning, match="never saw"):
        assert binner.transform(pd.DataFrame({"age": [20], "home": ["boat"]}))["age_x_home_woe"].tolist() == [0]
    binner.save(tmp_path / "bins.json")
    pd.testing.assert_frame_equal(load(tmp_path / "bins.json").transform(X), binner.transform(X))
    assert binner.plot("age_x_home").to_dict()["layer"][0]["mark"]["type"] == "rect"


def test_a_pair_of_noise_seldom_passes_its_noise_floor():
    random, passed = np.random.default_rng(0), []
    for penalty in (0, 1) * 15:
        X, y = pd.DataFrame(random.random((2000, 2)), columns=["a", "b"]), random.random(2000) < 0.2
        row = Binner(pairs=[["a", "b"]], penalty=penalty).fit(X, y).summary().set_index("variable").loc["a_x_b"]
        passed.append(row.iv > row.noise_floor)
    assert sum(passed) <= 3


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"pairs": [["age", "hmoe"]]}, "no variable 'hmoe'.*Did you mean 'home'"),
        ({"pairs": ["age", "home"]}, "list pairs of two variables"),
        ({"pairs": [["age", "age"]]}, "two different variables"),
        (
            {"pairs": [["age", "home"]], "variables": {"age_x_home": {"trend": "ascending"}}},
            "a pair does not take trend",
        ),
    ],
)
def test_a_faulty_pair_is_refused_by_name(loans, keywords, message):
    with pytest.raises(InputError, match=message):
        Binner(**keywords).fit(*loans)
