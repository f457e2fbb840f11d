"""The user's own cuts or groups. They are never changed: a limit that they break is an error."""

import numpy as np

from binloom.binning.fit.counts import Floats
from binloom.binning.fit.limits import breach
from binloom.binning.fit.ordered import Ordered
from binloom.binning.options import Options
from binloom.binning.reasons import CannotBin, Cause


def cuts(ordered: Ordered, options: Options) -> Floats:
    if ordered.ranks is None:
        given = np.array(options.cuts, np.float64)
    else:
        # A level's rank is its group's place, and levels in no group share the place after the last.
        given = np.arange(1.0, max(len(options.groups or ()), ordered.ranks.max(initial=0) + 1))
    if fault := breach(ordered.at(given).bins, ordered, options):
        raise CannotBin(Cause.MANUAL_BINS.reason(fault))
    return given
