"""Split where goods and bads are furthest apart, and then within each part."""

import numpy as np

from binloom.binning.fit.counts import Floats
from binloom.binning.fit.greedy import mend_trend, split
from binloom.binning.fit.metrics import ratio
from binloom.binning.fit.ordered import Ordered
from binloom.binning.options import Options


def cuts(ordered: Ordered, options: Options) -> Floats:
    return mend_trend(ordered, split(ordered, ordered.all_steps, options, _ks_gain), options)


def _ks_gain(good: Floats, bad: Floats, next_good: Floats, next_bad: Floats) -> Floats:
    """The KS of a split within its bin, times the bin's rows so that larger bins are split sooner."""
    gap = np.nan_to_num(ratio(good, good + next_good) - ratio(bad, bad + next_bad))
    return np.abs(gap) * (good + bad + next_good + next_bad)
