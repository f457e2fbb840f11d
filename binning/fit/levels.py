"""The order of a categorical variable's levels, after which it is binned like a number."""

import numpy as np

from binloom.binning.fit.counts import Flags, Ints, Layout
from binloom.binning.fit.statistics import statistics_of
from binloom.binning.fit.sums import Sums
from binloom.binning.options import Options

#: In a small sample no level has the rows for its mean to be read, so a level with this share of the rows is kept.
COMMON_SHARE = 0.02
#: The chance that any level is kept only because its mean looks extreme.
FALSE_ALARM = 0.05
#: Text is near-unique when over FEW_LEVELS levels, and over this share of them, have under RARE_ROWS rows each.
FEW_LEVELS, RARE_LEVELS, RARE_ROWS = 10, 2 / 3, 10
#: So is text with over this many levels, if they have under this many rows on average and none has 1% of the rows.
#: A customer may have several loans, or a row for each month.
MANY_LEVELS, ROWS_A_PERSON = 100, 25


def rank_levels(levels: tuple[str, ...], sums: Sums, usable: Flags, layout: Layout, options: Options) -> Ints:
    """Each usable level's rank, and -1 for the others.

    Levels that share a rank are never parted: those of a manual group, those in no group, and the rare.
    """
    ranks: Ints
    if options.groups is None and options.order:
        places = {level: place for place, level in enumerate(options.order)}
        ranks = np.array([places.get(level, -1) for level in levels], np.intp)
    elif options.groups is None:
        ranks = _by_mean(sums, layout)
    else:
        places = {level: place for place, group in enumerate(options.groups) for level in group}
        ranks = np.array([places.get(level, len(options.groups)) for level in levels], np.intp)
    return np.where(usable, ranks, -1)


def _by_mean(sums: Sums, layout: Layout) -> Ints:
    rows = sums.weight
    if not rows.any():
        return np.zeros(len(rows), np.intp)
    judged = statistics_of(sums.sum(), layout).are_telling(sums, FALSE_ALARM / np.count_nonzero(rows))
    judged |= rows >= COMMON_SHARE * rows.sum()
    pool = np.where(judged, judged.cumsum() - 1, judged.sum())
    pools = sums.map(lambda own: np.bincount(pool, own))
    # Levels with only unlabelled rows have no mean, so they go with the largest pool if theirs is empty.
    if not pools.weight[-1]:
        pool[~judged], pools = pools.weight.argmax(), pools[:-1]
    # The levels are sorted, so a stable sort breaks ties by name.
    return pools.mean.argsort(kind="stable").argsort()[pool]


def unlistable(rows: Ints, options: Options) -> Flags:
    """The levels that a spec must not list, given the rows of each: the rare ones, where most levels are rare.

    Such text is names, employers or addresses. `type: categorical` says that it is not.
    """
    rare = (rows > 0) & (rows < RARE_ROWS)
    is_near_unique = rare.sum() > max(FEW_LEVELS, RARE_LEVELS * np.count_nonzero(rows))
    levels = np.count_nonzero(rows)
    is_panel = levels > MANY_LEVELS and rows.sum() < ROWS_A_PERSON * levels and rows.max() < rows.sum() / 100
    return ((rows > 0) if is_panel else rare & is_near_unique) & (options.type is None and not options.order)
