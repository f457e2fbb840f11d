"""Signs that a variable was recorded after the outcome. High IV alone is not one."""

import numpy as np

from binloom.binning.fit.counts import BAD, GOOD, Floats
from binloom.binning.fit.ordered import Ordered
from binloom.binning.reasons import Cause, Reason

#: A region is one-sided when it holds this many times more of one class than of the other, by share.
#: The best fifth of an honest score with a Gini of 0.8 reaches about 50.
ODDS = 75
#: A one-sided end counts when it holds this share of its class. Honest extremes hold less.
LARGE_SHARE = 0.2
#: The rows that differ from the commonest value are one-sided at this purity, if there are at least so many.
PURITY, LEAST_ROWS = 0.9, 30
#: They also need this many times the odds of all rows, so that a plain majority class is no sign.
DEFAULT_ODDS = 30

NAMES = {GOOD: "good", BAD: "bad"}


def leakage(ordered: Ordered) -> Reason | None:
    """Why the variable looks like a leak, if it does."""
    return _off_default(ordered) or _one_sided_region(ordered)


def _odds(counts: Floats, outcome: int, ordered: Ordered) -> Floats:
    """A region's share of all rows of `outcome`, over its share of the other class with one row added."""
    other = GOOD + BAD - outcome
    return (counts[outcome] / ordered.classes[outcome]) / ((counts[other] + 1) / ordered.classes[other])


def _off_default(ordered: Ordered) -> Reason | None:
    """A field that is filled in only after one outcome, such as a settlement amount."""
    missing = ordered.set_aside[-1].sum() >= ordered.commonest.sum()
    default = (ordered.set_aside[-1] if missing else ordered.commonest) * ordered.effective
    rest = np.array(ordered.classes) - default
    outcome = int(rest.argmax())
    if rest.sum() < LEAST_ROWS or rest[outcome] < PURITY * rest.sum():
        return None
    if _odds(rest, outcome, ordered) < DEFAULT_ODDS:
        return None
    where = "it is not missing" if missing else "it differs from its commonest value"
    return Cause.OFF_DEFAULT.reason(rest[outcome] / rest.sum(), where, NAMES[outcome])


def _one_sided_region(ordered: Ordered) -> Reason | None:
    """An end of the range, a special code or the missing values: nearly all one class, and much of that class."""
    heads = np.array([ordered.grid.good, ordered.grid.bad])
    numeric = ordered.ranks is None
    regions = {
        "its lowest values" if numeric else "its safest levels": heads,
        "its highest values" if numeric else "its riskiest levels": heads[:, -1:] - heads,
        "its special codes": ordered.set_aside[:-1].T,
        "its missing values": ordered.set_aside[-1:].T,
    }
    share, reason = LARGE_SHARE, None
    for where, units in regions.items():
        counts = units * ordered.effective
        for outcome, name in NAMES.items():
            held = counts[outcome] / ordered.classes[outcome] * (_odds(counts, outcome, ordered) >= ODDS)
            if held.max(initial=0) > share:
                share, region = held.max(), counts[:, held.argmax()]
                reason = Cause.ONE_SIDED.reason(where, share, name, region[outcome] / region.sum())
    return reason
