"""Bins of equal width between the lowest and the highest finite value. An empty one is not kept."""

from fractions import Fraction

import numpy as np

from binloom.binning.fit.counts import Floats
from binloom.binning.fit.greedy import merge_small
from binloom.binning.fit.ordered import Ordered
from binloom.binning.options import Options


def cuts(ordered: Ordered, options: Options) -> Floats:
    values, bins = ordered.labelled.values, options.max_bins or 1
    finite = values[np.isfinite(values)]
    if not len(finite) or finite[0] == finite[-1]:
        return values[:0]
    # In floats the third of ten edges from 0 to 1 is over 0.3, and would put 0.3 in the bin below.
    low, high = (Fraction(repr(float(end))) for end in finite[[0, -1]])
    edges = [float(low + (high - low) * step / bins) for step in range(1, bins)]
    return merge_small(ordered, np.unique(finite[finite.searchsorted(edges)]), options)
