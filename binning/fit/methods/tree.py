"""The leaves of a classification or regression tree on the one variable, grown best split first."""

from binloom.binning.fit.counts import Floats
from binloom.binning.fit.greedy import entropy_gain, mend_trend, split, variance_gain
from binloom.binning.fit.ordered import Ordered
from binloom.binning.options import Options


def cuts(ordered: Ordered, options: Options) -> Floats:
    gain = entropy_gain if options.criterion == "entropy" else variance_gain
    return mend_trend(ordered, split(ordered, ordered.all_steps, options, gain), options)
