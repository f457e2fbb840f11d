"""The textbook methods against independent versions, and the limits that all of them keep."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from engine_helpers import AUTOMATIC, fit_rows, loans, recount
from scipy.stats import entropy, ks_2samp
from sklearn.tree import DecisionTreeClassifier

from binloom import Binner
from binloom.binning.options import METHODS


def same_parts(x, cuts, labels):
    return pd.factorize(np.searchsorted(cuts, x, "right"))[0].tolist() == pd.factorize(np.asarray(labels))[0].tolist()


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
@pytest.mark.parametrize("seed", range(5))
def test_tree_agrees_with_scikit_learn(criterion, seed):
    x, y = loans(seed, size=4000, decimals=4)
    weights = np.random.default_rng(seed).integers(1, 5, len(x)) if seed % 2 else np.ones(len(x))
    tree = DecisionTreeClassifier(criterion=criterion, max_leaf_nodes=7, min_weight_fraction_leaf=0.03)
    leaves = tree.fit(x[:, None], y, weights).apply(x[:, None])
    binner = Binner(method="tree", criterion=criterion, max_bins=7, min_share=0.03).fit(x, y, weights)
    assert same_parts(x, binner.spec_.variables[0].cuts, leaves)


def chi_squared(left, right):
    seen = np.array([left, right], float)
    expected = np.outer(seen.sum(axis=1), seen.sum(axis=0)) / seen.sum()
    return ((seen - expected)[expected > 0] ** 2 / expected[expected > 0]).sum()


@pytest.mark.parametrize(("p_value", "threshold"), [(None, 0), (0.01, 6.634897)])
@pytest.mark.parametrize("seed", range(4))
def test_chi_merge_agrees_with_a_naive_version(seed, p_value, threshold):
    x, y = loans(seed, decimals=1)
    x = x.clip(max=4)
    cuts = list(np.unique(x)[1:])
    while True:
        bins = np.column_stack(recount(x, y, cuts))
        tests = [chi_squared(*bins[i : i + 2]) for i in range(len(cuts))]
        if len(bins) <= 8 and min(tests) >= threshold:
            break
        del cuts[np.argmin(tests)]
    found = fit_rows(x, y, method="chi_merge", max_bins=8, min_share=0, max_p_value=p_value)
    assert list(found.variable.cuts) == cuts


def naive_mdlp(x, y):
    def bits(labels):
        return entropy(np.bincount(labels), base=2)

    def after(cut):
        return sum(side.mean() * bits(y[side]) for side in (x < cut, x >= cut))

    cut = min(np.unique(x)[1:], key=after, default=None)
    if cut is None:
        return []
    low, high = x < cut, x >= cut
    k, k1, k2 = (len(set(labels)) for labels in (y, y[low], y[high]))
    delta = np.log2(3**k - 2) - (k * bits(y) - k1 * bits(y[low]) - k2 * bits(y[high]))
    if bits(y) - after(cut) <= (np.log2(len(x) - 1) + delta) / len(x):
        return []
    return [*naive_mdlp(x[low], y[low]), cut, *naive_mdlp(x[high], y[high])]


@pytest.mark.parametrize("seed", range(3))
def test_mdlp_agrees_with_a_naive_version(seed):
    x, y = loans(seed, size=5000, decimals=1)
    x = x.clip(max=4)
    cuts = naive_mdlp(x, y)
    assert cuts
    assert list(fit_rows(x, y, method="mdlp", min_share=0).variable.cuts) == cuts


def test_best_ks_first_cuts_where_ks_is_reached():
    x, y = loans(4)
    (cut,) = fit_rows(x, y, method="best_ks", max_bins=2).variable.cuts
    assert x[x < cut].max() == ks_2samp(x[y == 0], x[y == 1]).statistic_location


def test_equal_frequency_agrees_with_qcut():
    x, y = loans(5, size=1237, decimals=6)
    assert same_parts(x, fit_rows(x, y, method="equal_frequency", max_bins=7).variable.cuts, pd.qcut(x, 7).codes)


def test_equal_width_keeps_values_on_an_edge_above_it():
    x = np.append(np.arange(11) / 10, np.inf)
    assert fit_rows(x, np.arange(12) % 2, method="equal_width").variable.cuts == tuple(np.arange(1, 10) / 10)


@pytest.mark.parametrize("seed", range(3))
def test_kmeans_agrees_with_brute_force(seed):
    x, y = loans(seed, size=300, decimals=0)

    def spread(cuts):
        ids = np.searchsorted(cuts, x, "right")
        return sum(x[ids == i].var() * (ids == i).sum() for i in range(4))

    best = min(map(spread, combinations(np.unique(x)[1:], 3)))
    assert spread(fit_rows(x, y, method="kmeans", max_bins=4).variable.cuts) == pytest.approx(best)


@pytest.mark.parametrize("method", [method for method in AUTOMATIC if "min_share" in METHODS[method]])
@pytest.mark.parametrize(("size", "max_bins", "min_share"), [(40, 4, 0.05), (900, 6, 0.12)])
def test_size_limits_hold(method, size, max_bins, min_share):
    for seed in range(3):
        x, y = loans(seed, size)
        sizes = sum(recount(x, y, fit_rows(x, y, method=method, max_bins=max_bins, min_share=min_share).variable.cuts))
        assert len(sizes) <= max_bins
        assert sizes.min() / size >= min_share


@pytest.mark.parametrize("method", [method for method in AUTOMATIC if "trend" in METHODS[method]])
def test_trend_and_class_limits_hold(method):
    for seed in range(3):
        x, y = loans(seed, decimals=1)
        good, bad = recount(x, y, fit_rows(x, y, method=method, trend="ascending", min_bads=40).variable.cuts)
        assert len(bad) > 1
        assert bad.min() >= 40
        assert (np.diff(bad / (good + bad)) >= 0).all()
