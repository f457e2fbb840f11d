"""Bins with equal numbers of rows, as far as repeated values allow."""

import numpy as np

from binloom.binning.fit.counts import Floats
from binloom.binning.fit.greedy import merge_small
from binloom.binning.fit.ordered import Ordered
from binloom.binning.options import Options


def cuts(ordered: Ordered, options: Options) -> Floats:
    tops = ordered.labelled.quantiles(options.max_bins or 1)
    return merge_small(ordered, np.unique(ordered.labelled.after(tops)), options)
