"""Bins of a continuous target, against brute force, pandas and exact arithmetic."""

from fractions import Fraction
from itertools import combinations, pairwise

import narwhals as nw
import numpy as np
import pandas as pd
import pytest
from books import rows_in
from engine_helpers import AUTOMATIC, options
from scipy.stats import norm
from test_optimal import TRENDS, shapes

from binloom import Binner, Scorecard, load
from binloom.api import frames
from binloom.binning.fit.variable import fit
from binloom.binning.reasons import CannotBin
from binloom.errors import InputError

LIMITS = [
    {},
    {"max_bins": 3},
    {"min_bins": 4},
    {"min_share": 0.2},
    {"max_share": 0.4},
    {"min_gap": 1.5},
    {"max_p_value": 0.1},
    {"pinned": [2.5]},
    {"min_bins": 3, "max_bins": 4, "max_share": 0.7, "min_gap": 0.2, "max_p_value": 0.8, "pinned": [4]},
]


def binner(**keys) -> Binner:
    return Binner(target="continuous", **keys)


def counts_of(x, y, weights=None):
    column = nw.from_native(pd.Series(x), series_only=True)
    return frames.target(y, weights, None, column, True).counts("x", np.asarray(x, float), None)


def losses(size=1500, seed=0):
    """The loss rises with `ltv` and differs by `cover`. It has masses at 0 and 1, and is sometimes unknown."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame({"ltv": random.uniform(0, 1, size).round(2), "cover": random.choice([*"abcd"], size)})
    y = (0.7 * X.ltv + X.cover.map({"a": 0, "b": 0.3, "c": -0.2, "d": 0}) + random.normal(0, 0.3, size)).clip(0, 1)
    X.loc[random.random(size) < 0.1, "ltv"] = np.nan
    X.loc[random.random(size) < 0.05, "ltv"] = -9
    X.loc[random.random(size) < 0.05, "cover"] = None
    return X, y.mask(random.random(size) < 0.1)


def explained(y, groups, weights=None):
    weights = pd.Series(np.ones(len(y)) if weights is None else weights)
    y, groups = pd.Series(np.asarray(y)), np.asarray(groups)
    means = (y * weights).groupby(groups).transform("sum") / weights.groupby(groups).transform("sum")
    overall = np.average(y, weights=weights)
    return weights @ (means - overall) ** 2 / (weights @ (y - overall) ** 2)


def every_partition(x, y, w):
    """By the values at which its bins start: each bin's share and mean, each step's z, and the variance explained."""
    effective, overall, found = w.sum() / (w @ w), np.average(y, weights=w), {}
    for starts in (starts for size in range(6) for starts in combinations(range(1, 6), size)):
        bins = np.searchsorted(starts, x, "right")
        weight = np.bincount(bins, w)
        means, z = np.bincount(bins, w * y) / weight, []
        for low, high in pairwise(range(len(means))):
            both = (bins == low) | (bins == high)
            variance = np.cov(y[both], aweights=w[both], ddof=0)
            z.append((means[high] - means[low]) / np.sqrt(variance * (1 / weight[[low, high]]).sum() / effective))
        found[starts] = weight / w.sum(), means, z, weight @ (means - overall) ** 2 / (w @ (y - overall) ** 2)
    return found


def keeps(starts, shares, means, z, keys):
    return (
        keys.get("min_bins", 1) <= len(means) <= keys["max_bins"]
        and keys["min_share"] <= shares.min()
        and shares.max() <= keys.get("max_share", 1)
        and (np.abs(np.diff(means)) >= keys.get("min_gap", 0)).all()
        and (np.abs(z) >= norm.isf(keys["max_p_value"] / 2) if "max_p_value" in keys else np.True_).all()
        and all(np.ceil(pin) in starts for pin in keys.get("pinned", ()))
        and shapes(means)[keys["trend"]]
    )


@pytest.fixture(scope="module")
def small_cases():
    cases = []
    for seed in range(4):
        random = np.random.default_rng(seed)
        x = random.permutation(np.append(np.arange(6), random.integers(0, 6, 77)))
        y = 500 * (seed // 2) + random.normal(0, 2, 6)[x] + random.exponential(3, len(x))
        weights = random.integers(1, 9, len(x)) / 4 if seed % 2 else None
        cases.append((counts_of(x, y, weights), every_partition(x, y, np.ones(len(x)) if weights is None else weights)))
    return cases


@pytest.mark.parametrize("trend", TRENDS)
def test_the_optimal_method_agrees_with_brute_force(small_cases, trend):
    for limits in LIMITS:
        keys = {"penalty": 0, "max_bins": 6, "min_share": 0, "trend": trend} | limits
        for counts, partitions in small_cases:
            allowed = {starts: power for starts, (*bins, power) in partitions.items() if keeps(starts, *bins, keys)}
            if allowed:
                cuts = fit(counts, options(**keys)).variable.cuts
                assert tuple(np.ceil(cuts)) == max(allowed, key=allowed.get), limits
            else:
                with pytest.raises(CannotBin):
                    fit(counts, options(**keys))


@pytest.mark.parametrize("is_weighted", [False, True])
def test_the_table_and_the_transform_equal_a_recount_in_pandas(is_weighted):
    X, y = losses()
    weights = np.random.default_rng(1).integers(0, 40, len(y)) / 8 if is_weighted else np.ones(len(y))
    fitted = binner(special=[-9]).fit(X, y, weights if is_weighted else None)
    table, values, known = fitted.table(), fitted.transform(X), y.notna().to_numpy()
    overall = np.average(y[known], weights=weights[known])
    spread = weights[known] @ (y[known] - overall) ** 2
    assert {*table["kind"]} == {"range", "special", "missing", "categories"}
    assert not [name for name in table if "woe" in name or "bad" in name]
    for row in table.itertuples():
        held = rows_in(X[row.variable], row, fitted.spec_.variable(row.variable)).to_numpy()
        own, w = y[held & known], weights[held & known]
        mean = np.average(own, weights=w)
        assert (row.rows, row.obs) == (held.sum(), len(own))
        assert (row.mean, row.deviation, row.zero_share, row.explained, row.weighted_obs) == pytest.approx(
            (
                mean,
                np.sqrt(np.cov(own, aweights=w, ddof=0)),
                np.average(own == 0, weights=w),
                w.sum() * (mean - overall) ** 2 / spread,
                w.sum(),
            )
        )
        np.testing.assert_allclose(values[f"{row.variable}_mean"][held], mean, rtol=1e-9)
    for row in fitted.summary().itertuples():
        groups = values[f"{row.variable}_mean"][known]
        assert row.explained == pytest.approx(explained(y[known], groups, weights[known]))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("later", "bins"), [({0: 10, 1: 20}, 3), ({0: 10, 1: 22, 2: 18}, 2)])
def test_a_stable_trend_is_broken_by_a_month_that_reverses_it_and_not_by_one_that_lacks_a_bin(later, bins):
    months = {"2026-01": {0: 10, 1: 20, 2: 40}, "2026-02": later}
    cells = [
        (month, x, mean + i % 3) for month, means in months.items() for x, mean in means.items() for i in range(60)
    ]
    frame = pd.DataFrame(cells, columns=["month", "x", "y"])
    fitted = binner(stable_trend=True).fit(frame[["x"]], frame.y, period=frame.month)
    assert len(fitted.spec_.variable("x").ordered) == bins


def test_a_level_that_training_never_saw_gets_the_mean_of_all_rows():
    X, y = losses()
    with pytest.warns(UserWarning, match="never saw get the mean of all rows"):
        found = binner().fit(X, y).transform(X[:1].assign(cover="z"))
    assert found["cover_mean"].item() == pytest.approx(y.mean())


@pytest.mark.parametrize("method", sorted({*AUTOMATIC} - {"best_ks", "mdlp"}))
def test_each_method_finds_a_slope_and_gives_its_bins_their_means(method):
    X, y = losses()
    X, y = X[y.notna()], y.dropna()
    fitted = binner(method=method, special=[-9]).fit(X, y)
    for name in X:
        bins = fitted.transform(X, output="bin")[f"{name}_bin"]
        np.testing.assert_allclose(fitted.transform(X)[f"{name}_mean"], y.groupby(bins).transform("mean"))
    plain = explained(y, np.where(X.ltv >= 0, X.ltv // 0.2, -1))
    assert fitted.summary().set_index("variable")["explained"]["ltv"] > 0.7 * plain


def test_manual_bins_and_edits_get_the_means_of_their_rows():
    X, y = losses()
    fitted = binner(variables={"ltv": {"cuts": [0.3, 0.6], "special": [-9]}, "cover": {"groups": [[*"ad"], [*"bc"]]}})
    fitted.fit(X, y)

    def assert_means(*edges):
        expected = y.groupby(pd.cut(X.ltv, [0, *edges, 2], right=False)).mean()
        np.testing.assert_allclose(fitted.table("ltv").query("kind == 'range'")["spec_mean"], expected)

    assert_means(0.3, 0.6)
    assert fitted.table("cover")["mean"][0] == pytest.approx(y[X.cover.isin([*"ad"])].mean())
    fitted.split("ltv", 0.8)
    assert_means(0.3, 0.6, 0.8)
    fitted.merge("ltv", [0, 1])
    assert_means(0.6, 0.8)
    edited = fitted.set_mean("ltv", "missing", 0.9).transform(X)
    assert (edited["ltv_mean"][X.ltv.isna()] == 0.9).all()
    assert fitted.table("ltv")["mean"].iloc[-1] == pytest.approx(y[X.ltv.isna()].mean())
    assert "explained" in fitted.changes()
    pd.testing.assert_frame_equal(fitted.fit(X, y).transform(X), edited)


def test_a_saved_binner_gives_the_same_means(tmp_path):
    X, y = losses(400)
    fitted = binner().fit(X, y)
    fitted.save(tmp_path / "bins.json")
    pd.testing.assert_frame_equal(load(tmp_path / "bins.json").transform(X), fitted.transform(X))


def test_only_neighbours_of_an_ordinal_variable_are_joined():
    X, y = losses()

    def groups(**keys):
        return [b.levels for b in binner(**keys).fit(X[["cover"]], y).spec_.variable("cover").ordered]

    assert groups() == [("c",), ("a", "d"), ("b",)]
    assert groups(order=[*"abcd"], trend="none") == [("a",), ("b",), ("c",), ("d",)]
    assert groups(order=[*"abcd"], trend="descending") == [("a", "b"), ("c", "d")]


def test_a_pair_finds_a_corner_that_neither_variable_shows_alone():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"a": random.integers(0, 6, 1500), "b": random.integers(0, 6, 1500)})
    corner = (X.a >= 3) & (X.b >= 4)
    y = 100 + 30 * corner + random.normal(0, 10, len(X))
    values = binner(pairs=[["a", "b"]]).fit(X, y).transform(X)["a_x_b_mean"]
    np.testing.assert_allclose(values[corner], y[corner].mean())
    assert values[~corner].between(98, 102).all()


def test_the_order_of_the_rows_changes_nothing():
    X, y = losses()
    weights, order = np.random.default_rng(2).lognormal(8, 1, len(y)), np.random.default_rng(3).permutation(len(y))
    one, other = binner().fit(X, y, weights), binner().fit(X.iloc[order], y.iloc[order], weights[order])
    assert one.spec_hash == other.spec_hash
    pd.testing.assert_frame_equal(one.table(), other.table(), check_exact=True)


def test_amounts_near_a_billion_keep_their_small_spread():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"x": random.integers(0, 8, 1200)})
    y = 1e9 + (X.x >= 3) + (X.x >= 6) + random.normal(0, 0.5, len(X))
    fitted = binner().fit(X, y)
    assert fitted.spec_.variable("x").cuts == (3, 6)
    for row, (_, own) in zip(fitted.table().itertuples(), y.groupby(np.digitize(X.x, [3, 6])), strict=True):
        exact = [*map(Fraction, own)]
        mean = sum(exact) / len(exact)
        assert max(abs(row.mean - mean), abs(row.spec_mean - mean)) <= 2 * np.spacing(1e9)
        assert row.deviation**2 == pytest.approx(float(sum((v - mean) ** 2 for v in exact) / len(exact)), rel=1e-9)
    assert fitted.summary()["explained"].item() == pytest.approx(explained(y - 1e9, np.digitize(X.x, [3, 6])))


@pytest.mark.parametrize("outlier", [1e5, 1e12, -1e12])
def test_one_huge_outlier_is_reported_and_leaves_the_cuts(outlier):
    random = np.random.default_rng(0)
    X = pd.DataFrame({"x": random.integers(0, 40, 2000)})
    y = 100 + 40 * (X.x >= 10) + 40 * (X.x >= 25) + random.normal(0, 30, len(X))
    cuts = binner().fit(X, y).spec_.variable("x").cuts
    y[X.x.idxmin()] = outlier
    with pytest.warns(UserWarning, match="1 row lies so far out"):
        fitted = binner().fit(X, y)
    assert fitted.spec_.variable("x").cuts == cuts
    assert {10, 25} <= {*cuts}
    expected = y.groupby(np.digitize(X.x, cuts))
    np.testing.assert_allclose(fitted.table()["mean"], expected.mean(), rtol=1e-9)
    np.testing.assert_allclose(fitted.table()["deviation"], expected.std(ddof=0), rtol=1e-6)


@pytest.mark.filterwarnings("ignore:In y")
@pytest.mark.parametrize(("tail", "penalty"), [(None, 1), (2, 1), (2, 0.02)], ids=["fraction", "heavy", "heavy, fine"])
def test_noise_mostly_stays_under_its_floor_and_a_signal_does_not(tail, penalty):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.integers(0, 30, (2000, 41))).add_prefix("x")
    z = 0.8 * (X.x0 >= 15) + random.standard_normal(len(X))
    y = np.exp(tail * z) if tail else (0.4 * z).clip(0, 1)
    is_noise = binner(penalty=penalty).fit(X, y).summary().set_index("variable")["noise"]
    assert not is_noise.pop("x0")
    assert is_noise.sum() >= 35


@pytest.mark.parametrize(
    ("keys", "named"),
    [
        ({"min_bads": 5}, "min_bads"),
        ({"min_goods": 5}, "min_goods"),
        ({"woe_sign": "bad_over_good"}, "woe_sign"),
        ({"zero_count": "add_one"}, "zero_count"),
        ({"method": "best_ks"}, "method best_ks"),
        ({"method": "tree", "criterion": "entropy"}, "criterion"),
        ({"method": "quantile_search", "candidates": ["tree", "mdlp"]}, "method mdlp"),
        ({"variables": {"ltv": {"min_bads": 5}}}, "ltv: min_bads"),
    ],
)
def test_a_key_that_needs_goods_and_bads_is_refused_by_name(keys, named):
    with pytest.raises(InputError, match=f"{named} needs goods and bads"):
        binner(**keys).fit(*losses(100))


def test_a_target_of_the_wrong_kind_is_told_what_to_do():
    X, y = losses(200)
    for estimator in (Binner(), Scorecard()):
        with pytest.raises(InputError, match='target="continuous"'):
            estimator.fit(X, y)
    with pytest.raises(InputError, match="Use set_mean"):
        Binner(target="continuous").fit(X, y).set_woe("ltv", 0, 0.5)
    with pytest.raises(InputError, match="a mean of 95 was set, but the target is a fraction"):
        Binner(target="continuous").fit(X, y).set_mean("ltv", 0, 95)
    with pytest.raises(InputError, match="Use set_woe"):
        Binner().fit(X, y > 0.4).set_mean("ltv", 0, 0.5)
    with pytest.raises(InputError, match="for a continuous target"):
        Binner().fit(X, y > 0.4).transform(X, output="mean")


@pytest.mark.parametrize(
    ("y", "weights", "words"),
    [
        ([3.5] * 4, None, "one value"),
        ([np.nan] * 4, None, "or none"),
        ([1, 2, 3, np.inf], None, "infinite"),
        ([1, 1, 2, 3], [1, 1, 0, 0], "one value"),
    ],
)
@pytest.mark.filterwarnings("ignore:x is left out")
def test_a_target_with_nothing_to_explain_is_refused(y, weights, words):
    with pytest.raises(InputError, match=words):
        binner().fit(pd.DataFrame({"x": [1, 2, 3, 4] * 20}), y * 20, weights and weights * 20)
