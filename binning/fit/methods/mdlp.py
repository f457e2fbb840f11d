"""Fayyad and Irani's method: split by entropy while a split saves more than it takes to describe."""

import numpy as np

from binloom.binning.fit.counts import Floats
from binloom.binning.fit.greedy import entropy, entropy_gain, mend_trend, split
from binloom.binning.fit.ordered import Ordered
from binloom.binning.fit.sums import Sums
from binloom.binning.options import Options


def cuts(ordered: Ordered, options: Options) -> Floats:
    return mend_trend(ordered, split(ordered, ordered.all_steps, options, entropy_gain, _description), options)


def _description(left: Sums, right: Sums) -> Floats:
    """The nats that it takes to state a cut and the classes on each side of it."""
    whole = left + right
    # The paper weighs each entropy by the classes present, which is two wherever the entropy is not 0.
    entropies = entropy(whole) - entropy(left) - entropy(right)
    return np.log(np.maximum(whole.weight - 1, 1)) + np.log(3**2 - 2) - 2 * entropies
