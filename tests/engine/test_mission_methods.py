"""`quantile_search` and `head_tail` against row-level versions of their definitions."""

import numpy as np
import pytest
from engine_helpers import fit_rows, loans, plain_iv, rows

from binloom.binning.tables import stack


def naive_schemes(x, y, max_bins, min_share):
    """(IV, rows per bin) of each scheme that stands, by (base, bins)."""
    present = x[~np.isnan(x)]
    bases = {"all values": present, "non-zero values": present[present != 0]}
    bases |= {
        "distinct values": np.unique(present),
        "distinct non-zero values": np.unique(present[present != 0]),
    }
    found = {}
    for bins in range(2, max_bins + 1):
        for name, base in bases.items():
            cuts = np.quantile(base, np.arange(1, bins) / bins).round(9)
            ids = np.where(np.isnan(x), bins, (x[:, None] > cuts).sum(axis=1))
            good, bad = (np.bincount(ids[y == outcome], minlength=bins + 1) for outcome in (0, 1))
            if len(set(cuts)) == len(cuts) and (good + bad)[:bins].min() / len(x) >= min_share:
                found[name, bins] = plain_iv(good, bad, good.sum(), bad.sum()), (good + bad).tolist()
    return found


@pytest.mark.parametrize("seed", range(20))
def test_quantile_search_agrees_with_a_naive_version(seed):
    x, y = loans(seed, size=500 + 37 * seed, decimals=seed % 3, missing=0.1)
    x[x < seed % 4] = 0
    x = (x - (seed % 5 == 4)).round(2)
    expected = naive_schemes(x, y, 8, 0.02)
    found = fit_rows(x, y, method="quantile_search", max_bins=8, min_share=0.02)
    search = stack([found.search])
    standing = search[search["discarded"] == ""].set_index(["base", "bins"])["iv"]
    assert len(search) == 7 * 4
    assert standing.to_dict() == pytest.approx({scheme: iv for scheme, (iv, _) in expected.items()})
    assert found.counts.rows[0].sum(axis=1).tolist() == max(expected.values(), key=lambda e: round(e[0], 11))[1]
    assert search["chosen"].sum() == 1


def test_quantile_search_takes_fewer_bins_on_a_tie():
    x, y = rows((1, 20, 5), (2, 20, 5), (3, 10, 15), (4, 10, 15))
    assert fit_rows(x, y, method="quantile_search").variable.cuts == (3,)


@pytest.mark.parametrize(("rare", "cuts"), [(7, (5,)), (-7, ())])
def test_quantile_search_falls_back_to_zero(rare, cuts):
    found = fit_rows(*rows((0, 900, 98), (rare, 1, 1)), method="quantile_search")
    assert (found.status, found.variable.cuts) == ("fallback", cuts)
    assert all(found.search["discarded"])


def test_other_methods_can_enter_the_contest():
    x, y = loans(2)
    found = fit_rows(x, y, method="quantile_search", candidates=["tree", "kmeans"])
    assert stack([found.search]).query("chosen")["base"].tolist() == ["tree"]
    assert found.variable.cuts == fit_rows(x, y, method="tree", min_share=0.005).variable.cuts


def head_tail_sizes(sizes, **keys):
    x = np.repeat(np.arange(1, len(sizes) + 1), sizes)
    found = fit_rows(x, np.arange(len(x)) % 2, method="head_tail", **keys)
    return found.variable.cuts, found.counts.rows[0, :-1].sum(axis=1).tolist()


def test_the_worked_example():
    cuts, sizes = head_tail_sizes([35, 25, 20, 10, 7, 1, 1, 1], edge_share=0.05, fine_share=0.02)
    assert cuts == (2, 3, 4, 5, 6, 7)
    assert sizes == [35, 25, 20, 10, 7, 1, 2]


@pytest.mark.parametrize(
    ("sizes", "keys", "expected"),
    [
        ([1] * 1000, {}, [10] * 5 + [150] * 6 + [10] * 5),
        ([1] * 100, {"max_bins": 4}, [1] * 5 + [90] + [1] * 5),
        ([30, 5, 5, 900, 60], {}, [30, 10, 900, 60]),  # a value over fine_share stays whole
        ([20, 1, 400, 579], {"fine_share": 0.02, "max_bins": 3}, [20, 401, 579]),  # a crumb joins the middle
        ([20, 2, 400, 578], {"fine_share": 0.02, "max_bins": 3}, [20, 2, 978]),  # a tenth does not
        ([7, 93], {"edge_share": 0.07, "max_bins": 1}, [7, 93]),  # 7 of 100 is within 7%
        ([600] + [100] * 4, {"max_bins": 3}, [600, 200, 200]),
    ],
)
def test_head_tail_sizes(sizes, keys, expected):
    assert head_tail_sizes(sizes, **keys)[1] == expected


def test_head_tail_looks_at_neither_the_target_nor_missing_rows():
    x, y = loans(3)
    padded = np.append(x, np.full(5000, np.nan)), np.append(y[::-1], np.zeros(5000))
    assert fit_rows(x, y, method="head_tail").variable.cuts == fit_rows(*padded, method="head_tail").variable.cuts
