"""How the means of a continuous target's bins have moved from those of training."""

import numpy as np
from scipy.special import chdtrc

from binloom.binning.fit.counts import Floats
from binloom.binning.fit.sums import Moments, ratio

#: With fewer rows than this, one large value would make a bin's mean look far beyond chance.
LEAST_ROWS = 10


def noise_of(found: Moments, trained: Moments) -> Floats:
    """The variance of each bin's gap between the two, if nothing has moved. Infinite where it cannot be judged.

    Rows that happen to lack their large values also vary too little, so they are given at least training's variance.
    """
    least = np.fmax(trained.variance, 1e-3 * trained.whole.variance)
    noise = ratio(np.fmax(found.variance, least), found.rows) + ratio(least, trained.rows)
    return np.where((found.rows >= LEAST_ROWS) & (trained.rows > 0), noise, np.inf)


def mean_drift(found: Moments, due: Floats, noise: Floats, variance: float, is_levelled: bool) -> tuple[Floats, Floats]:
    """The size and p-value of the gaps between the bins' means and those that are due, along the last axis.

    The size is the share of the target's `variance` that lies in the gaps that are beyond chance. If it `is_levelled`,
    a move of all bins together, by one amount or one factor, is no drift.
    """
    judged, weights = np.isfinite(noise), 1 / noise
    gaps, due = np.where(judged, found.mean - due, 0), np.nan_to_num(due)
    if is_levelled:
        shifted, scaled = (_less_fit(gaps, shape, weights) for shape in (np.ones_like(due), due))
        is_scaled = ((scaled**2 - shifted**2) * weights).sum(axis=-1, keepdims=True) < 0
        gaps = np.where(is_scaled & (due >= 0).all(), scaled, shifted)
    squares, freedom = gaps**2 * weights, judged.sum(axis=-1) - is_levelled
    beyond = np.where(squares > 4, gaps**2 - np.where(judged, noise, 0), 0)
    size = ratio((found.rows * beyond).sum(axis=-1), found.rows.sum(axis=-1) * variance)
    return size, np.where(freedom > 0, chdtrc(np.maximum(freedom, 1), squares.sum(axis=-1)), 1.0)


def kept_share(found: Moments, trained: Moments) -> tuple[Floats, Floats]:
    """The slope of the bins' means on training's, which is 1 if all its power holds, and its standard error."""
    noise = noise_of(found, trained)
    rows, judged = np.where(np.isfinite(noise), found.rows, 0), np.isfinite(noise)
    due, means = (np.where(judged, own.mean - trained.whole.mean, 0) for own in (trained, found))
    pull = rows * (due - ratio((rows * due).sum(axis=-1), rows.sum(axis=-1))[..., None])
    spread = np.where(judged.sum(axis=-1) > 1, (pull * due).sum(axis=-1), np.nan)
    error = np.sqrt((pull**2 * np.where(judged, noise, 0)).sum(axis=-1))
    return ratio((pull * means).sum(axis=-1), spread), ratio(error, spread)


def _less_fit(gaps: Floats, shape: Floats, weights: Floats) -> Floats:
    slope = ratio((weights * gaps * shape).sum(axis=-1), (weights * shape**2).sum(axis=-1))
    left: Floats = gaps - np.nan_to_num(slope)[..., None] * shape
    return left
