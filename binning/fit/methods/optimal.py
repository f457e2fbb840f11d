"""The most power, less a penalty for each bin, that the candidate cuts can give within the limits."""

import numpy as np

from binloom.binning.fit.counts import Floats
from binloom.binning.fit.greedy import split, variance_gain
from binloom.binning.fit.limits import LIMITS, named
from binloom.binning.fit.ordered import Ordered
from binloom.binning.fit.partition import best_cuts
from binloom.binning.options import Options
from binloom.binning.reasons import CannotBin, Cause
from binloom.errors import InputError

#: Candidate cuts divide the rows into this many equal parts. With no more distinct values than this, every cut is one.
PARTS = 40
#: Leaves of the tree whose splits are candidates when there is no penalty.
LEAVES = 20


def cuts(ordered: Ordered, options: Options) -> Floats:
    if options.stable_trend and not ordered.source.layout.months:
        raise InputError(f"{ordered.source.name}: stable_trend needs a period column.")
    places = candidates(ordered, options)
    found = best_cuts(ordered, places, options)
    if found is None:
        raise CannotBin(Cause.LIMITS_CONFLICT.reason(_conflict(ordered, places, options)))
    return found


def candidates(ordered: Ordered, options: Options) -> Floats:
    """Quantiles for coverage, tree splits for sharp changes in risk, and the pinned cuts."""
    bins = options.max_bins or 1
    if options.penalty:
        splits = [split(ordered, ordered.grid, options.model_copy(update={"max_share": None}), variance_gain)]
    else:
        # The last decimal of power is wanted, so the trees see every value. One has the usual 5% leaves.
        trees = (Options(max_bins=max(bins, LEAVES), min_share=s) for s in {options.min_share, 0.05})
        splits = [split(ordered, ordered.all_steps, tree, variance_gain) for tree in trees]
    found = np.unique(np.concatenate([ordered.even_cuts(max(PARTS, bins)), *splits]))
    pinned = np.array(options.pinned or ())
    same_rows = np.isin(ordered.labelled.below(found), ordered.labelled.below(pinned))
    return np.union1d(found[~same_rows], pinned)


def _conflict(ordered: Ordered, places: Floats, options: Options) -> str:
    """Name the limits that cannot hold together. Each is lifted in turn, and is to blame if bins then exist."""
    lifted = dict.fromkeys(LIMITS) | {"max_bins": len(places) + 1, "min_goods": 0, "min_bads": 0}
    blamed = []
    for key in LIMITS:
        looser = options.model_copy(update={key: lifted[key]})
        if best_cuts(ordered, places, looser) is None:
            options = looser
        else:
            blamed.append(key)
    mixed = not ordered.source.layout.scale and any(getattr(options, key) is None for key in blamed)
    hint = " with both classes in every small bin (set min_goods and min_bads to 0)" if mixed else ""
    return f"{named(options, *blamed)}{hint}"
