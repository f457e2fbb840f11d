"""`optimal` against brute force."""

from itertools import combinations, pairwise

import numpy as np
import pytest
from engine_helpers import fit_rows, loans, options, plain_iv, recount, rows
from scipy.stats import norm

from binloom.binning.fit.counts import OUTCOMES, Counts, Layout
from binloom.binning.fit.variable import fit
from binloom.binning.reasons import CannotBin
from binloom.errors import InputError

TRENDS = ["ascending", "descending", "monotonic", "peak", "valley", "auto", "none"]
LIMITS = [
    {},
    {"max_bins": 3},
    {"min_bins": 4},
    {"min_share": 0.15},
    {"max_share": 0.4},
    {"min_goods": 35},
    {"min_bads": 20},
    {"min_gap": 0.1},
    {"max_p_value": 0.1},
    {"pinned": [2.5]},
    {"penalty": 1},
    {"stable_trend": True},
    {"min_bins": 3, "max_bins": 4, "max_share": 0.6, "min_gap": 0.02, "max_p_value": 0.6, "pinned": [4]},
]


def z(g1, b1, g2, b2):
    n1, n2 = g1 + b1, g2 + b2
    if not (n1 and n2 and b1 + b2 and g1 + g2):
        return 0
    pooled = (b1 + b2) / (n1 + n2)
    return (b2 / n2 - b1 / n1) / (pooled * (1 - pooled) * (1 / n1 + 1 / n2)) ** 0.5


def shapes(rates):
    steps = [b - a for a, b in pairwise(rates)]

    def turns(sign):
        return [
            all(sign * s >= 0 for s in steps[:at]) and all(sign * s <= 0 for s in steps[at:])
            for at in range(len(steps) + 1)
        ]

    found = {
        "ascending": turns(1)[-1],
        "descending": turns(1)[0],
        "peak": any(turns(1)),
        "valley": any(turns(-1)),
    }
    monotonic = found["ascending"] or found["descending"]
    return found | {"monotonic": monotonic, "auto": found["peak"] or found["valley"], "none": True}


def score(table, starts, keys):
    """The objective of one partition of table[month, value, outcome], or None if it breaks a limit."""
    months = np.add.reduceat(table, [0, *starts], axis=1)
    bins = months.sum(axis=0).tolist()
    good, bad = zip(*bins, strict=True)
    sizes, total = [g + b for g, b in bins], sum(good) + sum(bad)
    rates = [b / (g + b) for g, b in bins]
    kept = (
        keys.get("min_bins", 1) <= len(bins) <= keys["max_bins"]
        and keys["min_share"] <= min(sizes) / total
        and max(sizes) / total <= keys.get("max_share", 1)
        and min(good) >= keys["min_goods"]
        and min(bad) >= keys["min_bads"]
        and all(abs(a - b) >= keys.get("min_gap", 0) - 1e-12 for a, b in pairwise(rates))
        and all(np.ceil(pin) in starts for pin in keys.get("pinned", ()))
        and shapes(rates)[keys["trend"]]
    )
    if kept and "max_p_value" in keys:
        kept = all(abs(z(*a, *b)) >= norm.isf(keys["max_p_value"] / 2) for a, b in pairwise(bins))
    if kept and "stable_trend" in keys:
        ways = np.sign(np.diff(rates))
        kept = all(w * z(*m[i], *m[i + 1]) > -1.6449 for m in months.tolist() for i, w in enumerate(ways))
    if not kept:
        return None
    charges = len(bins) + 15 * (keys["trend"] == "auto" and not shapes(rates)["monotonic"])
    cost = keys["penalty"] * (1 / sum(good) + 1 / sum(bad) + 0.0005)
    return plain_iv(good, bad, sum(good), sum(bad)) - cost * charges


@pytest.mark.parametrize("limits", LIMITS, ids=lambda limits: "+".join(limits) or "none")
@pytest.mark.parametrize("trend", TRENDS)
def test_agrees_with_brute_force(trend, limits):
    keys = {
        "penalty": 0,
        "max_bins": 7,
        "min_share": 0,
        "min_goods": 0,
        "min_bads": 0,
        "trend": trend,
    } | limits
    layout = Layout(periods=("2026-01", "2026-02"), held_out=(False, False))
    for seed in range(6):
        table = np.random.default_rng([seed, TRENDS.index(trend)]).integers([1, 0], [22, 12], (2, 7, 2))
        table[:, seed, 1] *= seed % 2  # a value with no bads
        month, value, outcome = np.indices(table.shape).reshape(3, -1)
        counts = Counts("x", value.astype(float), month * OUTCOMES + outcome, table.ravel(), layout=layout)
        every = (score(table, starts, keys) for n in range(7) for starts in combinations(range(1, 7), n))
        best = max((found for found in every if found is not None), default=None)
        if best is None:
            with pytest.raises(CannotBin):
                fit(counts, options(**keys))
        else:
            cuts = fit(counts, options(**keys)).variable.cuts
            assert score(table, [int(np.ceil(cut)) for cut in cuts], keys) == pytest.approx(best)
            assert set(keys.get("pinned", ())) <= set(cuts)


def test_names_only_the_limits_that_conflict():
    with pytest.raises(CannotBin, match=r"^no bins can keep max_bins: 3, max_share: 0.2$"):
        fit_rows(*loans(0), max_bins=3, max_share=0.2, min_bads=5)


def test_one_bin_is_never_silent():
    found = fit_rows(*rows((1, 50, 50), (2, 90, 10)), trend="ascending")
    assert not found.variable.cuts
    assert "trend: ascending" in found.reason.text


def test_a_pure_bin_stands_only_when_too_large_for_chance():
    assert fit_rows(*rows((0, 900, 100), (1, 0, 20))).variable.cuts == (1,)
    chance = rows((0, 900, 100), (1, 20, 0))
    assert fit_rows(*chance, penalty=0).variable.cuts == ()
    assert fit_rows(*chance, penalty=0, min_bads=0).variable.cuts == (1,)


def test_finds_a_sharp_threshold_between_quantiles():
    x = np.arange(1000)
    y = np.where(x < 137, x % 2, x % 20 == 19)
    assert 135 <= fit_rows(x, y, max_bins=2).variable.cuts[0] <= 140


def test_a_pinned_cut_stays_as_written():
    x, y = loans(1)
    found = fit_rows(x, y, pinned=[1.2345])
    assert 1.2345 in found.variable.cuts
    assert found.counts.rows[0, :-1, 1].tolist() == recount(x, y, found.variable.cuts)[1].tolist()


def test_stable_trend_needs_periods():
    with pytest.raises(InputError, match="period"):
        fit_rows(*loans(0), stable_trend=True)


def test_stable_trend_joins_levels_that_swap_places():
    layout = Layout(periods=("2026-01", "2026-02"), held_out=(False, False))
    table = np.array([[[980, 20], [900, 100], [700, 300]], [[470, 30], [490, 10], [350, 150]]])
    month, value, outcome = np.indices(table.shape).reshape(3, -1)
    counts = Counts("x", value * 1.0, month * OUTCOMES + outcome, table.ravel(), None, ("a", "b", "c"), layout)
    assert len(fit(counts, options()).variable.ordered) == 3
    assert [b.levels for b in fit(counts, options(stable_trend=True)).variable.ordered] == [
        ("a", "b"),
        ("c",),
    ]
