"""Signs that a variable was recorded after the outcome. High IV alone is not one."""

import re

import numpy as np
from scipy.special import chdtri

from binloom.binning.fit.counts import BAD, GOOD, Floats
from binloom.binning.fit.metrics import z_score
from binloom.binning.fit.ordered import GRID, Ordered
from binloom.binning.fit.sums import Sums
from binloom.binning.options import Options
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
#: In a file too small for those odds, a cut gives the outcome away at this KS. An honest Gini of 0.9 has 0.76.
GIVEAWAY_KS = 0.85
#: So do rows off the default that are all of the rarer class, and this share of it. Both must be this unlikely.
PURE_SHARE, CHANCE = 1 / 3, 1e-5

#: No honest variable explains this share of the variance of an amount, as a limit nearly may, or of a fraction.
NEARLY_ALL = 0.995, 0.5

NONE = np.empty(0)
NAMES = {GOOD: "good", BAD: "bad"}

#: Words for what a loan has paid back or lost, unless the name says that it was another loan or an earlier time.
_REPAID = re.compile(
    r" (rec|received|recovered|repaid|paid|collected) (prncp|principal|int|interest|late fees?) "
    r"| (prncp|principal|interest|late fees?) (received|recovered|repaid|collected) "
    r"| (total|last) pymnt | out prncp | recoveries | recovery (fee|amount|amnt|amt) "
)
#: And for what follows a default, and so decides its loss.
_WORKED_OUT = re.compile(r" (settlement|settled|cured?|workout|written off|write ?off|recovered|repossessed) ")
_EARLIER = re.compile(r" (prev|previous|prior|past|hist|history|bureau|other|num|count|\d+ ?m|\d+ (mths|months)) ")


def leakage(ordered: Ordered, options: Options) -> Reason | None:
    """Why the variable looks like a leak, if it does."""
    if scale := ordered.source.layout.scale:
        return _explains_all(ordered, NEARLY_ALL[scale.is_fraction], options) or _named(ordered)
    return _off_default(ordered) or _one_sided_region(ordered) or _gives_away(ordered, options) or _named(ordered)


def _explains_all(ordered: Ordered, limit: float, options: Options) -> Reason | None:
    """In fine bins, and net of what so many bins explain by chance."""
    cuts = ordered.even_cuts(min(GRID, int(1 / ordered.statistics.chance / 5) + 2)) if ordered.labelled.total else NONE
    bins = ordered.at(cuts).bins.map(np.append, ordered.set_aside)
    by_chance = min((np.count_nonzero(bins.weight) - 1) * ordered.statistics.chance, 0.99)
    share = 1 - (1 - ordered.statistics.power(bins, options).sum()) / (1 - by_chance)
    return Cause.EXPLAINS_ALL.reason(share) if share >= limit and by_chance < 0.3 else None


def _classes(sums: Sums) -> Floats:
    """Weight units, indexed [good or bad, ...]."""
    return np.array(sums.classes)


def _all_rows(ordered: Ordered) -> Floats:
    """The effective goods and bads."""
    return _classes(ordered.statistics.whole) * ordered.effective


def _named(ordered: Ordered) -> Reason | None:
    words = " ".join(["", *re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", ordered.source.name), ""]).lower()
    is_named = _REPAID.search(words) or (ordered.source.layout.scale and _WORKED_OUT.search(words))
    return Cause.NAMED_AFTER.reason() if is_named and not _EARLIER.search(words) else None


def _is_beyond_chance(region: Floats, ordered: Ordered, freedom: int) -> bool:
    return bool(z_score(*region[:, None], *(_all_rows(ordered) - region)[:, None])[0] ** 2 > chdtri(freedom, CHANCE))


def _gives_away(ordered: Ordered, options: Options) -> Reason | None:
    """The best cut, with each special code and the missing values on whichever side suits them."""
    classes = _all_rows(ordered)
    heads = _classes(ordered.grid.running).T
    aside = _classes(ordered.set_aside).T
    aside = aside[np.diff(aside / classes)[:, 0] > 0].sum(axis=0)
    regions = (np.vstack([heads, heads[-1] - heads]) + aside) * ordered.effective
    best = regions[np.diff(regions / classes).argmax()]
    goods, bads = best / classes
    freedom = len(heads) if ordered.ranks is not None and not options.order else 3
    if bads - goods >= GIVEAWAY_KS and _is_beyond_chance(best, ordered, freedom):
        return Cause.GIVES_AWAY.reason(bads, 1 - goods)
    return None


def _odds(counts: Floats, outcome: int, ordered: Ordered) -> Floats:
    """A region's share of all rows of `outcome`, over its share of the other class with one row added."""
    other = GOOD + BAD - outcome
    return (counts[outcome] / _all_rows(ordered)[outcome]) / ((counts[other] + 1) / _all_rows(ordered)[other])


def _off_default(ordered: Ordered) -> Reason | None:
    """A field that is filled in only after one outcome, such as a settlement amount."""
    missing = ordered.set_aside.weight[-1] >= ordered.commonest.weight
    default = _classes(ordered.set_aside[-1] if missing else ordered.commonest) * ordered.effective
    rest = _all_rows(ordered) - default
    outcome = int(rest.argmax())
    is_large = rest.sum() >= LEAST_ROWS and _odds(rest, outcome, ordered) >= DEFAULT_ODDS
    is_pure = (
        rest.min() < 0.5 and PURE_SHARE * min(_all_rows(ordered)) <= rest[outcome] <= min(_all_rows(ordered)) + 0.5
    )
    is_pure = is_pure and _all_rows(ordered)[outcome] == min(_all_rows(ordered)) and _is_beyond_chance(rest, ordered, 1)
    if not is_pure and not (is_large and rest[outcome] >= PURITY * rest.sum()):
        return None
    where = "it is not missing" if missing else "it differs from its commonest value"
    return Cause.OFF_DEFAULT.reason(rest[outcome] / rest.sum(), where, NAMES[outcome])


def _one_sided_region(ordered: Ordered) -> Reason | None:
    """An end of the range, a special code or the missing values: nearly all one class, and much of that class."""
    heads = _classes(ordered.grid.running)
    numeric = ordered.ranks is None
    regions = {
        "its lowest values" if numeric else "its safest levels": heads,
        "its highest values" if numeric else "its riskiest levels": heads[:, -1:] - heads,
        "its special codes": _classes(ordered.set_aside[:-1]),
        "its missing values": _classes(ordered.set_aside[-1:]),
    }
    share, reason = LARGE_SHARE, None
    for where, units in regions.items():
        counts = units * ordered.effective
        for outcome, name in NAMES.items():
            held = counts[outcome] / _all_rows(ordered)[outcome] * (_odds(counts, outcome, ordered) >= ODDS)
            if held.max(initial=0) > share:
                share, region = held.max(), counts[:, held.argmax()]
                reason = Cause.ONE_SIDED.reason(where, share, name, region[outcome] / region.sum())
    return reason
