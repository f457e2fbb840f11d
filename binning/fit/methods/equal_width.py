"""Bins of equal width between the lowest and the highest finite value. An empty one is not kept."""

from fractions import Fraction

import numpy as np

from binloom.binning.fit.counts import Floats
from binloom.binning.fit.greedy import merge_small
from binloom.binning.fit.ordered import Ordered
from binloom.binning.options import Options


def cuts(ordered: Ordered, options: Options) -> Floats:
    values, bins, ends = ordered.labelled.values, options.max_bins or 1, ordered.labelled.finite_ends
    if len(np.unique(ends)) < 2:
        return ends[:0]
    # In floats the third of ten edges from 0 to 1 is over 0.3, and would put 0.3 in the bin below.
    low, high = (Fraction(repr(float(end))) for end in ends)
    edges = [float(low + (high - low) * step / bins) for step in range(1, bins)]
    return merge_small(ordered, np.unique(values[values.searchsorted(edges)]), options)
