"""The user's own cuts or groups. They are never changed: a limit that they break is an error."""

import numpy as np

from binloom.binning.counts import Floats
from binloom.binning.limits import breach
from binloom.binning.options import Options
from binloom.binning.ordered import Ordered
from binloom.errors import CannotBin


def cuts(ordered: Ordered, options: Options) -> Floats:
    if ordered.ranks is None:
        given = np.array(options.cuts, np.float64)
    else:
        # A level's rank is its group's place, and levels in no group share the place after the last.
        given = np.arange(1.0, max(len(options.groups or ()), ordered.ranks.max(initial=0) + 1))
    if fault := breach(*ordered.at(given).bins, ordered, options):
        raise CannotBin(f"in the manual bins, {fault}")
    return given
