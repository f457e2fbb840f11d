"""What holds for every method: edges, counts, determinism, and the order of levels."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from engine_helpers import AUTOMATIC, binned, fit_rows, loans, options, recount, rows, scored
from hypothesis import given, settings
from hypothesis import strategies as st

from binloom import Binner
from binloom.binning.fit.bins import reweigh
from binloom.binning.fit.counts import OUTCOMES, UNLABELLED, Counts, Layout
from binloom.binning.fit.edges import roundest
from binloom.binning.fit.variable import fit
from binloom.binning.reasons import CannotBin


@pytest.mark.parametrize(
    ("below", "above", "edge"),
    [
        (1, 2, 2),
        (3, 7, 5),
        (-3, 40, 0),
        (0, 1, 1),
        (-1, 0, 0),
        (-2, -1, -1),
        (0.031, 0.034, 0.033),
        (19_873.5, 20_112, 20_000),
        (999.9999, 1000.0001, 1000),
        (0.1, 0.1 + 2**-56, 0.1 + 2**-56),
        (7, np.inf, 50),
        (-np.inf, -7, -50),
    ],
)
def test_roundest(below, above, edge):
    assert roundest(below, above) == edge


@settings(derandomize=True, database=None)
@given(st.sets(st.floats(allow_nan=False), min_size=2, max_size=2))
def test_an_edge_separates_its_neighbours(pair):
    below, above = sorted(pair)
    assert below < roundest(below, above) <= above
    assert np.isfinite(roundest(below, above)) or below == np.finfo(float).max


@pytest.mark.parametrize("levels", [None, tuple(f"{n:03}" for n in range(61))], ids=["numeric", "categorical"])
@pytest.mark.parametrize("method", AUTOMATIC)
def test_grouping_order_and_slices_change_nothing(method, levels):
    x, y = loans(6, size=3000, decimals=3, missing=0.05)
    x = x if levels is None else (x * 10).round().clip(max=60)
    x[:60], y[30:150] = 7, UNLABELLED
    keys = options(method=method, special=["007" if levels else 7])
    plain = fit(Counts("x", x, y, levels=levels), keys)

    layout = Layout(periods=("2026-01", "2026-02", "2026-02"), held_out=(False, False, True))
    cells = np.arange(len(x)) % 3 * OUTCOMES + y
    table = pd.DataFrame({"x": x, "cell": cells}).value_counts(dropna=False).sample(frac=1, random_state=0)
    values, cells = (table.index.get_level_values(name).to_numpy() for name in ("x", "cell"))
    grouped = fit(Counts("x", values, cells, table.to_numpy(), levels=levels, layout=layout), keys)

    assert replace(grouped, counts=None, search=None) == replace(plain, counts=None, search=None)
    assert np.array_equal(grouped.counts.total().rows, plain.counts.rows)
    assert plain.counts.rows[0, :, UNLABELLED].sum() == 120


@pytest.mark.parametrize("method", AUTOMATIC)
def test_counts_equal_a_recount_from_the_edges(method):
    x, y = loans(7, decimals=5, missing=0.1)
    found = fit_rows(x, y, method=method)
    assert np.array_equal(found.counts.rows[0, :-1, :2].T, recount(x, y, found.variable.cuts))
    assert found.counts.rows[0, -1].sum() == np.isnan(x).sum()


@pytest.mark.parametrize("method", AUTOMATIC)
@pytest.mark.parametrize(
    "x",
    [
        [1, 1, 1, np.nan],
        [0, 0, 0, 0],
        [-np.inf, 0, -0.0, np.inf],
        [-1e308, 5e-324, 1, 1e308],
        [np.inf, -np.inf] * 2,
    ],
    ids=["one value", "zeros", "infinite", "extreme", "only infinite"],
)
def test_awkward_values(method, x):
    found = fit_rows(np.repeat(x, 30), np.arange(120) % 30 < np.repeat([3, 9, 15, 27], 30), method=method)
    assert found.counts.rows.sum() == 120
    assert np.isfinite([*found.variable.cuts, *(b.woe for b in found.variable.bins)]).all()


def test_training_fit_never_sees_held_out_rows():
    x, y = loans(8)
    layout = Layout(periods=(None, None), held_out=(False, True))
    counts = Counts("x", x, (np.arange(len(x)) >= 1500) * OUTCOMES + y, layout=layout)
    assert fit(counts.training(), options()).variable == fit_rows(x[:1500], y[:1500]).variable


def test_reweigh_keeps_edges_and_learns_of_missing_values():
    old = fit_rows(*rows((1, 90, 10), (2, 50, 50))).variable
    x, y = rows((1, 30, 10), (2, 30, 10), (np.nan, 40, 80))
    new = reweigh(old, Counts("x", np.array(x), y).on(old), options())
    assert new.cuts == old.cuts
    assert [b.woe for b in new.bins] == pytest.approx(np.log([3, 3, 0.5]))
    assert (old.bins[-1].seen, new.bins[-1].seen) == (False, True)


@pytest.mark.parametrize(
    ("cells", "keys", "reason"),
    [
        ([(1, 5, 0), (2, 5, 0)], {}, "no bad rows"),
        ([(np.nan, 5, 5)], {}, "missing"),
        ([(1, 50, 5), (2, 50, 5)], {"method": "tree", "min_bads": 20}, "min_bads: 20"),
        ([(1, 50, 5), (2, 50, 25)], {"min_bins": 3}, "min_bins: 3"),
        ([(1, 50, 5), (2, 50, 25)], {"pinned": [9]}, r"pinned: \[9\]"),
    ],
)
def test_what_cannot_be_binned_says_why(cells, keys, reason):
    with pytest.raises(CannotBin, match=reason):
        fit_rows(*rows(*cells), **keys)


def test_a_nearly_empty_column_still_tells_present_from_missing():
    found = fit_rows(*rows((np.nan, 900, 95), (1, 0, 3), (2, 0, 2)))
    assert found.status == "fallback"
    assert "min_share" in found.reason.text
    assert found.variable.bins[0].woe < -3


def test_top_share_counts_special_codes_but_not_missing():
    assert fit_rows(*rows((np.nan, 40, 10), (1, 15, 5), (-9, 25, 5)), special=[-9]).top_share == 0.3


def test_levels_are_ordered_by_bad_rate_then_name():
    binner = binned(("c", 90, 10), ("a", 50, 50), ("d", 99, 1), ("b", 90, 10), method="head_tail")
    assert binner.table()["label"].tolist() == ["d", "b", "c", "a"]


def test_rare_levels_are_pooled_unless_their_rate_is_extreme():
    rare = [("r1", 3, 0), ("r2", 2, 1), ("r3", 4, 0)]
    binner = binned(("a", 950, 50), ("b", 800, 200), ("fraud", 0, 9), *rare, method="head_tail", fine_share=0.001)
    assert binner.table()["label"].tolist() == ["a", "r1 | r2 | r3", "b", "fraud"]


def test_many_rare_levels_do_not_make_a_strong_variable():
    random = np.random.default_rng(0)
    levels = pd.Series(random.integers(5000, size=50_000), name="x").astype(str).radd("m")
    assert Binner(type="categorical").fit(levels, random.random(50_000) < 0.07).summary()["iv"][0] < 0.02


@pytest.mark.parametrize(("missing", "host"), [("nearest", 1), ("first", 0), ("last", 2), (2.5, 1), (3, 2)])
def test_missing_values_can_join_a_bin(missing, host):
    binner = binned((1, 95, 5), (2, 80, 20), (3, 50, 50), (np.nan, 15, 5), missing=missing)
    table = binner.table()
    assert table["obs"].tolist() == [100 + 20 * (place == host) for place in range(3)]
    assert table["label"][host].endswith("or missing")
    assert scored(binner, [np.nan]) == [table["woe"][host]]


def test_missing_values_can_join_a_level():
    binner = binned(("own", 95, 5), ("rent", 60, 40), (None, 5, 5), missing="rent")
    assert binner.table()["label"].tolist() == ["own", "rent or missing"]
