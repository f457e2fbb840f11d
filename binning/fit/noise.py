"""The power that a method finds by chance.

For bins chosen without the target, IV / (1/G + 1/B) is χ² with a degree of freedom for each bin but one, and so is the
share of variance explained times the rows. A search acts as more degrees of freedom, which grow with the logarithm of
the places where it may cut. The factors here are fitted to simulation, and the tests repeat it.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from binloom.binning.fit.ordered import Ordered
from binloom.binning.options import METHODS, Options
from binloom.binning.spec import Variable

#: A variable that is pure noise passes its floor about this often.
LEVEL = 0.05

#: By trend: degrees of freedom per unit of the logarithm of the number of possible cuts.
TREND_FREEDOM = {"ascending": 1.3, "descending": 1.3, "monotonic": 1.5, "peak": 3, "valley": 3, "auto": 4.2}
#: The same under `auto`, where a penalty keeps out most turns.
PENALISED_FREEDOM = 2.5
#: Under its penalty, a pair of pure noise is as good as one with so many cuts.
PENALISED_PAIR_CUTS = 3


class Noise(NamedTuple):
    """With the target shuffled, a variable's power is `unit` times a χ² with these degrees of freedom."""

    freedom: float
    unit: float

    def power_at(self, level: float) -> float:
        """The power that this share of the shuffles would pass."""
        return float(chdtri(self.freedom, level)) * self.unit if self.freedom > 0 else 0.0

    @property
    def floor(self) -> float:
        return self.power_at(LEVEL)


def noise(ordered: Ordered, bins: int, options: Options) -> Noise:
    freedom = _degrees_of_freedom(ordered, bins, options) + np.count_nonzero(ordered.set_aside.weight)
    if not ordered.labelled.total:
        freedom -= 1
    return Noise(freedom, ordered.statistics.chance)


def pair_noise(ordered: Ordered, axes: Sequence[Variable], other_bins: int, options: Options) -> Noise:
    places = math.prod(len(axis.ordered) for axis in axes) - 1
    cuts = min((options.max_bins or 1) - 1, PENALISED_PAIR_CUTS if (options.penalty or 0) >= 1 else math.inf)
    reach = math.log1p(min(places, 2 / max(options.min_share or 0, 0.005)))
    return Noise(min(places, 1.3 * reach * cuts) + other_bins, ordered.statistics.chance)


def _degrees_of_freedom(ordered: Ordered, bins: int, options: Options) -> float:
    places, cuts = max(ordered.labelled.distinct_count - 1, 0), (options.max_bins or 1) - 1
    if options.method == "manual" or not places:
        return bins - 1
    if ordered.ranks is not None and not options.order:
        return places  # ordering levels by their mean captures nearly all their noise, whatever follows
    # MDLP's own test stops it cutting noise, so what it keeps is judged like bins chosen without the target.
    if options.method == "mdlp" or "trend" not in METHODS[str(options.method)]:
        return bins - 1
    reach = math.log1p(min(places / 2, 1 / max(options.min_share or 0, 0.005)))
    free = 1.8 * reach * cuts**0.8
    if options.method == "quantile_search" and not options.candidates:
        free = 1.25 * cuts
    elif options.method == "chi_merge":
        free *= 0.6
    penalised = options.trend == "auto" and (options.penalty or 0) >= 1
    factor = PENALISED_FREEDOM if penalised else TREND_FREEDOM.get(str(options.trend), math.inf)
    return min(places, free, factor * reach)
