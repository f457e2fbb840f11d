"""The IV that a method finds by chance."""

import math

import numpy as np
from scipy.special import chdtri

from binloom.binning.options import METHODS, Options
from binloom.binning.ordered import Ordered

#: A variable that is pure noise passes its floor about this often.
LEVEL = 0.05


def noise_floor(ordered: Ordered, bins: int, options: Options) -> float:
    """The IV that 19 in 20 shuffles of the target would stay under.

    For bins chosen blind, IV / (1/G + 1/B) is χ² with a degree of freedom for each bin but one. A search
    acts as more degrees of freedom.
    """
    freedom = _freedom(ordered, bins, options) + np.count_nonzero(ordered.apart.sum(axis=1))
    return float(chdtri(freedom, LEVEL)) * ordered.chance_iv if freedom else 0.0


def _freedom(ordered: Ordered, bins: int, options: Options) -> float:
    places = max(ordered.labelled.distinct_count - 1, 0)
    if options.method == "manual" or not places:
        return bins - 1
    if ordered.ranks is not None:
        return places
    if "trend" not in METHODS[str(options.method)]:
        return bins - 1
    return min(places, 3 * math.log(1 + places))
