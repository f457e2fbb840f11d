"""Small inputs with known right answers, each of a kind that has bitten users of binning tools."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from engine_helpers import AUTOMATIC, binned, loans, scored

from binloom import Binner
from binloom.binning.spec.float32 import decimals
from binloom.errors import InputError

NAN = np.nan


def test_close_cuts_have_exact_labels():
    table = binned((0.03, 5, 5), (0.04, 5, 5), cuts=[0.031, 0.034]).table()
    assert table["label"].tolist() == ["(-inf, 0.031)", "[0.031, 0.034)", "[0.034, inf)"]
    assert (table["obs"][1], table["woe"][1]) == (0, 0)


@pytest.mark.parametrize("kind", [str, Decimal, float, np.float32])
def test_a_value_on_a_cut_is_above_it(kind):
    X = pd.DataFrame({"x": [kind(text) for text in ("0.2", "0.3", "0.3", "0.4")]})
    binner = Binner(cuts=[0.3]).fit(X, [0, 1, 0, 1])
    assert binner.table()["obs"].tolist() == [1, 3]
    assert binner.transform(X, output="bin")["x_bin"].tolist() == [0, 1, 1, 1]


@pytest.mark.parametrize("dtype", ["float32", "Float32", "float32[pyarrow]"])
def test_a_float32_is_the_decimal_it_prints_as(dtype):
    x = pd.Series([0.6, 0.7, 0.7, 0.1], dtype=dtype, name="x")
    binner = Binner(cuts=[0.7], special=[0.1]).fit(x, [0, 1, 0, 1])
    assert binner.table()["obs"].tolist() == [1, 2, 1]
    assert scored(binner, [0.7, 0.6999999, 0.1], "bin", dtype) == [1, 0, 2]


def test_every_kind_of_float32_reads_as_it_prints():
    bits = np.random.default_rng(0).integers(2**32, size=100_000, dtype=np.uint32).view(np.float32)
    powers = np.float32(2.0 ** np.arange(-149, 128))
    singles = np.concatenate([bits[~np.isnan(bits)], powers, np.float32([0, np.inf, NAN, 2097152.25, 0.7])])
    assert np.array_equal(decimals(singles), [float(str(x)) for x in singles], equal_nan=True)


def test_nan_infinities_and_negative_zero():
    binner = binned((-1, 5, 5), (1, 5, 5), (NAN, 1, 1), cuts=[0])
    assert scored(binner, [NAN, np.inf, -np.inf, -0.0], "bin") == [2, 1, 0, 1]


def test_manual_cuts_out_of_order_are_refused():
    with pytest.raises(InputError, match="x: cuts must rise"):
        binned((1, 5, 5), variables={"x": {"cuts": [9, 4, 1]}})


def test_manual_bins_against_their_trend_are_named():
    conflict = "2.0%, 9.0%, 4.0% break trend: ascending"
    with pytest.raises(InputError, match=conflict):
        binned((1, 98, 2), (2, 91, 9), (3, 96, 4), cuts=[2, 3], trend="ascending")


def test_manual_groups_are_kept_as_given():
    cells = ("a", 25, 0), ("b", 50, 10), ("c", 25, 10)
    binner = binned(*cells, groups=[["b"], ["a"]])
    assert binner.table()["label"].tolist() == ["b", "a", "c"]
    assert scored(binner, ["a"]) == [pytest.approx(np.log(1 + 25 * 20 / 100))]


@pytest.mark.parametrize("value", [-7, -7.0, "-7"])
def test_a_special_code_has_its_own_woe(value):
    binner = binned((-7, 10, 5), (3, 90, 5), special=[-7])
    assert scored(binner, [value]) == [pytest.approx(-1.6094, abs=1e-4)] == [binner.table()["woe"][1]]


def test_each_special_code_has_a_bin():
    binner = binned(("-1", 9, 1), ("-2", 5, 5), ("refused", 1, 3), ("4", 9, 2), special=[-1, -2, "refused"])
    assert binner.table()["label"].tolist() == ["(-inf, inf)", "Special -1", "Special -2", "Special refused"]
    assert scored(binner, ["refused", "-2.0", "9"], "bin") == [3, 2, 0]


def test_zero_as_a_special_code():
    binner = binned((0, 9, 1), (1, 5, 5), (NAN, 1, 1), special=[0])
    assert scored(binner, [0, -0.0, None], "label") == ["Special 0", "Special 0", "Missing"]


@pytest.mark.parametrize(
    ("missing", "rest", "zero_count", "woe"),
    [
        ((20, 6), (80, 4), None, -1.0986),
        ((0, 12), (900, 88), None, -4.6913),
        ((1, 0), (949, 50), None, 0.0513),
        ((1, 0), (949, 50), "add_one", np.log(50 / 950)),
    ],
)
def test_the_woe_of_missing_values(missing, rest, zero_count, woe):
    binner = binned((NAN, *missing), (1, *rest), zero_count=zero_count)
    last = binner.table().iloc[-1]
    assert (last["kind"], last["good"], last["bad"]) == ("missing", *missing)
    assert last["bad_rate"] == missing[1] / sum(missing)
    assert scored(binner, [NAN]) == [last["woe"]] == [pytest.approx(woe, abs=1e-4)]


def test_a_missing_value_that_training_never_saw():
    binner = binned((1, 90, 10), (2, 50, 50))
    with pytest.warns(match=r"x \(1\)"):
        assert scored(binner, [-1, None], "bin") == [0, 2]
        assert scored(binner, [None]) == [0]


def test_a_new_level_and_a_new_missing_value_are_told_apart():
    binner = binned(("N", 90, 10), ("S", 50, 50))
    with pytest.warns(match=r"x \(2\)"):
        assert scored(binner, ["W", None], "label") == ["Unseen", "Missing"]


def test_a_level_is_the_same_however_it_is_typed():
    binner = binned((4, 90, 10), (5, 50, 50), type="categorical")
    assert scored(binner, [4, "4", 4.0, "4.0", " 4"], "label") == ["4"] * 5


def test_a_small_risky_level_keeps_its_bin():
    table = binned(("A", 960, 20), ("B", 10, 10), method="head_tail").table()
    assert table["tail_lift"][1] == pytest.approx(16.7, abs=0.05)


def test_an_empty_equal_width_is_no_bin_anywhere():
    binner = binned((1, 1, 1), (2, 2, 1), (29, 1, 2), (30, 1, 1), method="equal_width", max_bins=3)
    assert binner.table()["label"].tolist() == ["(-inf, 20)", "[20, inf)"]
    assert scored(binner, [15, 25], "bin") == [0, 1]


@pytest.mark.parametrize("method", AUTOMATIC)
def test_scaling_weights_changes_nothing(method):
    x, y = loans(0, size=600, decimals=1, missing=0.05)
    weights = np.random.default_rng(0).uniform(0.2, 3, len(x)).round(2)

    def spec(weights):
        return Binner(method=method).fit(x, y, weights).spec_hash

    assert spec(np.full(len(x), 0.01)) == spec(None) != spec(weights) == spec(weights * 1000)


def test_tables_show_rows_and_weighted_totals():
    y = np.array([0, 0, 1, 0, 1, 1])
    table = Binner(cuts=[2]).fit([1, 1, 1, 2, 2, 2], y, np.where(y, 0.5, 10)).table()
    assert table[["good", "bad", "weighted_good", "weighted_bad"]].values.tolist() == [
        [2, 1, 20, 0.5],
        [1, 2, 10, 1],
    ]
    assert table["bad_rate"].tolist() == pytest.approx([0.5 / 20.5, 1 / 11])


def test_rows_of_weight_zero_shape_nothing():
    x, y = loans(1)
    kept = np.arange(len(x)) % 3 > 0
    assert Binner().fit(x, y, kept).spec_hash == Binner().fit(x[kept], y[kept]).spec_hash
