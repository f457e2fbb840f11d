"""Each formula, once. The array functions take counts per bin along the last axis."""

from itertools import groupby
from statistics import NormalDist

import numpy as np
from scipy.special import betaincinv, rel_entr, stdtrit

from binloom.binning.fit.counts import Floats, Ints
from binloom.binning.fit.sums import Moments, ratio
from binloom.binning.options import Options, ZeroCount

#: All goods and all bads, for counts that are not the whole of a variable's bins.
Totals = tuple[Floats | float, Floats | float]

#: Means, or powers, this close are equal.
TOLERANCE = 1e-12


def shares(counts: Floats | Ints) -> Floats:
    return ratio(counts, counts.sum(axis=-1, keepdims=True))


def woe(good: Floats, bad: Floats, zero_count: ZeroCount | None = "smooth", totals: Totals | None = None) -> Floats:
    """ln(%good / %bad) of effective counts: always finite, and 0 for an empty bin."""
    return _woe_gap(good, bad, zero_count, totals)[0]


def bin_iv(good: Floats, bad: Floats, zero_count: ZeroCount | None = "smooth", totals: Totals | None = None) -> Floats:
    """(%good - %bad) × WOE. It is NaN where a class is absent from all the bins."""
    weight, gap = _woe_gap(good, bad, zero_count, totals)
    return weight * gap


def iv(good: Floats, bad: Floats, zero_count: ZeroCount | None = "smooth") -> Floats:
    return bin_iv(good, bad, zero_count).sum(axis=-1)


def _woe_gap(good: Floats, bad: Floats, zero_count: ZeroCount | None, totals: Totals | None) -> tuple[Floats, Floats]:
    """The two factors of a bin's IV: its WOE, and %good - %bad."""
    goods, bads = totals or (good.sum(axis=-1, keepdims=True), bad.sum(axis=-1, keepdims=True))
    if zero_count == "add_one":
        good, bad = good + ((good == 0) & (bad > 0)), bad + ((bad == 0) & (good > 0))
    with np.errstate(divide="ignore", invalid="ignore"):
        good_share, bad_share = good / goods, bad / bads
        odds = np.where(good == 0, 1 / (1 + bad_share * goods), good_share / bad_share)
        weight = np.log(np.where(bad == 0, 1 + good_share * bads, odds))
    return np.where(np.isfinite(weight), weight, 0.0), good_share - bad_share


def signed(weights: Floats, options: Options) -> Floats:
    """WOE under the chosen sign convention, with no -0.0."""
    return (-weights if options.woe_sign == "bad_over_good" else weights) + 0.0


def bin_ks(good: Floats, bad: Floats) -> Floats:
    return np.abs(shares(good).cumsum(axis=-1) - shares(bad).cumsum(axis=-1))


def ks(good: Floats, bad: Floats) -> Floats:
    """The widest gap between the two cumulative shares, with the bins in the order given."""
    return bin_ks(good, bad).max(axis=-1)


def gini(good: Floats, bad: Floats) -> Floats:
    """2·AUC - 1, with the bins in the order given and the riskiest first."""
    goods = shares(good)
    return (shares(bad) * (1 - 2 * goods.cumsum(axis=-1) + goods)).sum(axis=-1)


def gini_error(gini: Floats | float, goods: Floats | float, bads: Floats | float) -> Floats:
    """The standard error of a Gini on so many goods and bads: Hanley and McNeil's, with its two terms averaged."""
    area = (np.abs(gini) + 1) / 2
    spread = (area / (2 - area) + 2 * area**2 / (1 + area)) / 2 - area**2
    return 2 * np.sqrt(ratio(area * (1 - area) + np.maximum(goods + bads - 2, 0) * spread, goods * bads))


def z_score(good: Floats, bad: Floats, next_good: Floats, next_bad: Floats) -> Floats:
    """The pooled two-proportion test of a rise in bad rate from one bin to the next. Its square is χ²."""
    rows, next_rows = good + bad, next_good + next_bad
    spread = rows * next_rows * (good + next_good) * (bad + next_bad)
    scale = np.divide(rows + next_rows, spread, out=np.zeros_like(spread), where=spread > 0)
    return (good * next_bad - bad * next_good) * np.sqrt(scale)


def rate_interval(good: Floats, bad: Floats, tail: float = 0.025) -> tuple[Floats, Floats]:
    """The Clopper-Pearson bounds of a bad rate, with `tail` outside each. NaN where there are no rows."""
    lower = np.where(bad > 0, betaincinv(bad, good + 1, tail), 0.0)
    upper = np.where(good > 0, betaincinv(bad + 1, good, 1 - tail), 1.0)
    return np.where(good + bad > 0, lower, np.nan), np.where(good + bad > 0, upper, np.nan)


def mean_interval(moments: Moments) -> tuple[Floats, Floats]:
    """Student's 95% bounds of a mean. NaN with no more than one row."""
    reach = stdtrit(np.maximum(moments.rows - 1, 1), 0.975) * moments.error
    return moments.mean - reach, moments.mean + reach


def surprise(hits: Floats, rows: Floats, rate: Floats | float) -> Floats:
    """Chernoff's bound: among so many rows, a count this far from the rate has a chance under exp(-surprise)."""
    return rel_entr(hits, rows * rate) + rel_entr(rows - hits, rows * (1 - rate))


def critical_z(p_value: float) -> float:
    """The z score whose two-sided p-value this is."""
    return -NormalDist().inv_cdf(p_value / 2)


def shape(means: Floats) -> str:
    """How a mean runs over ordered bins, less any empty ones: flat, ascending, descending, peak, valley or none."""
    steps = np.diff(means[~np.isnan(means)])
    runs = "".join(run for run, _ in groupby("/" if s > 0 else "\\" for s in steps if abs(s) > TOLERANCE))
    return {"": "flat", "/": "ascending", "\\": "descending", "/\\": "peak", "\\/": "valley"}.get(runs, "none")
