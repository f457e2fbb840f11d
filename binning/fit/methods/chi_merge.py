"""Kerber's ChiMerge: keep joining the two neighbouring bins whose means differ least by χ²."""

import numpy as np

from binloom.binning.fit.counts import Floats
from binloom.binning.fit.greedy import mend_trend
from binloom.binning.fit.limits import well_sized
from binloom.binning.fit.metrics import critical_z
from binloom.binning.fit.ordered import Ordered, Steps
from binloom.binning.options import Options


def cuts(ordered: Ordered, options: Options) -> Floats:
    steps = ordered.grid
    while (place := _next_merge(steps, ordered, options)) is not None:
        steps = ordered.at(np.delete(steps.cuts, place))
    return mend_trend(ordered, steps.cuts, options)


def _next_merge(steps: Steps, ordered: Ordered, options: Options) -> int | None:
    """The cut to take out. Bins that are too small go first, or outliers would use up max_bins."""
    if not len(steps.cuts):
        return None
    bins = steps.bins
    distance, small = np.abs(ordered.statistics.z(bins[:-1], bins[1:])), ~well_sized(bins, ordered, options)
    if small.any():
        return int(np.where(small[:-1] | small[1:], distance, np.inf).argmin())
    if len(small) > (options.max_bins or 1) or distance.min() < critical_z(options.max_p_value or 1):
        return int(distance.argmin())
    return None
