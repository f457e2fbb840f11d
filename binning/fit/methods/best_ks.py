"""Split where goods and bads are furthest apart, and then within each part."""

import numpy as np

from binloom.binning.fit.counts import Floats
from binloom.binning.fit.greedy import mend_trend, split
from binloom.binning.fit.ordered import Ordered
from binloom.binning.fit.sums import Sums, ratio
from binloom.binning.options import Options


def cuts(ordered: Ordered, options: Options) -> Floats:
    return mend_trend(ordered, split(ordered, ordered.all_steps, options, _ks_gain), options)


def _ks_gain(left: Sums, right: Sums) -> Floats:
    """The KS of a split within its bin, times the bin's rows so that larger bins are split sooner."""
    (good, bad), (next_good, next_bad) = left.classes, right.classes
    gap = np.nan_to_num(ratio(good, good + next_good) - ratio(bad, bad + next_bad))
    return np.abs(gap) * (good + bad + next_good + next_bad)
