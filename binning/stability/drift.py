"""The tests of a shift: PSI for the rows, and WOE drift for a binary target."""

import numpy as np
from scipy.special import chdtrc, expit, xlogy

from binloom.binning.fit.counts import Floats, Ints
from binloom.binning.fit.metrics import shares, signed, woe
from binloom.binning.fit.sums import ratio
from binloom.binning.options import Options
from binloom.binning.spec import Variable


def psi_terms(counts: Floats, reference: Floats) -> Floats:
    """Each bin's part of the PSI. A bin that is empty on one side only counts there as half a row."""
    now = ratio(np.where((counts == 0) & (reference > 0), 0.5, counts), counts.sum(axis=-1, keepdims=True))
    then = np.where((reference == 0) & (counts > 0), 0.5, reference) / reference.sum()
    return np.where(now > 0, (now - then) * np.log(ratio(now, then)), 0.0)


def psi_p_value(counts: Floats, reference: Floats) -> Floats:
    """The chance of so large a shift between two samples of one population, by the likelihood-ratio test.

    PSI itself is no test statistic in a small month, where the half rows alone would make it look significant.
    """
    rows, pooled = counts.sum(axis=-1, keepdims=True), shares(counts + reference)
    deviance = _deviance(counts, rows * pooled) + _deviance(reference, reference.sum() * pooled)
    return _p_value(deviance, (pooled > 0).sum(axis=-1) - 1)


def woe_drift(good: Floats, bad: Floats, stored_woe: Floats, fitted_bads: float = np.inf) -> tuple[Floats, Floats]:
    """The size and p-value of the gap between the bins' odds and those that their WOE, `stored_woe`, predicts.

    A change in the overall bad rate is not drift, so the intercept is fitted anew. The size is about the mean
    squared shift in WOE, net of chance, which puts it on the scale of IV. WOE that was estimated from
    `fitted_bads` other rows has noise of its own, and the test allows for it.
    """
    rows, goods, bads = good + bad, good.sum(axis=-1), bad.sum(axis=-1)
    with np.errstate(divide="ignore", invalid="ignore"):
        intercept = np.log(bads / goods)
        for _ in range(8):
            rate = expit(intercept[..., None] - stored_woe)
            step = (bads - (rows * rate).sum(axis=-1)) / (rows * rate * (1 - rate)).sum(axis=-1)
            intercept = intercept + np.clip(step, -1, 1)
        rate = expit(intercept[..., None] - stored_woe)
        deviance = _deviance(bad, rows * rate) + _deviance(good, rows * (1 - rate))
        freedom, noise = (rows > 0).sum(axis=-1) - 1, 1 + bads / fitted_bads
        size = np.maximum(deviance - freedom * noise, 0) * (1 / goods + 1 / bads)
    return size, _p_value(deviance / noise, freedom)


def good_over_bad_woe(variable: Variable, options: Options) -> Floats:
    """The spec's WOE as ln(%good / %bad), whichever sign it is stored under."""
    return signed(np.array([b.woe for b in variable.bins]), options)


def expected_woe(variable: Variable, options: Options, good: Floats, bad: Floats) -> Floats:
    """The same, but a bin whose WOE the user set has that of these counts, since its gap from them is no drift."""
    return np.where([b.fixed for b in variable.bins], woe(good, bad), good_over_bad_woe(variable, options))


def _deviance(observed: Floats, expected: Floats) -> Floats:
    return 2 * (xlogy(observed, observed) - xlogy(observed, expected)).sum(axis=-1)


def _p_value(deviance: Floats, freedom: Ints) -> Floats:
    return np.where(freedom > 0, chdtrc(np.maximum(freedom, 1), np.maximum(deviance, 0)), 1.0)
