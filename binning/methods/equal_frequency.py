"""Bins with equal numbers of rows, as far as repeated values allow."""

import numpy as np

from binloom.binning.counts import Floats
from binloom.binning.greedy import merge_small
from binloom.binning.options import Options
from binloom.binning.ordered import Ordered


def cuts(ordered: Ordered, options: Options) -> Floats:
    tops = ordered.labelled.quantiles(options.max_bins or 1)
    return merge_small(ordered, np.unique(ordered.labelled.after(tops)), options)
