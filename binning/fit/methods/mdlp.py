"""Fayyad and Irani's method: split by entropy while a split saves more than it takes to describe."""

import numpy as np

from binloom.binning.fit.counts import Floats
from binloom.binning.fit.greedy import entropy, entropy_gain, mend_trend, split
from binloom.binning.fit.ordered import Ordered
from binloom.binning.options import Options


def cuts(ordered: Ordered, options: Options) -> Floats:
    return mend_trend(ordered, split(ordered, ordered.all_steps, options, entropy_gain, _description), options)


def _description(good: Floats, bad: Floats, next_good: Floats, next_bad: Floats) -> Floats:
    """The nats that it takes to state a cut and the classes on each side of it."""
    goods, bads = good + next_good, bad + next_bad
    # The paper weighs each entropy by the classes present, which is two wherever the entropy is not 0.
    entropies = entropy(goods, bads) - entropy(good, bad) - entropy(next_good, next_bad)
    return np.log(np.maximum(goods + bads - 1, 1)) + np.log(3**2 - 2) - 2 * entropies
