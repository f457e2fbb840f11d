"""The WOE, or the means, that a model uses. A thin bin's is drawn towards neutral, so that luck earns no points."""

import numpy as np

from binloom.binning.fit.bins import bin_values
from binloom.binning.fit.counts import BAD, GOOD, BinCounts, Flags, Floats
from binloom.binning.fit.metrics import shares, surprise
from binloom.binning.fit.statistics import ROWS_FOR_A_MEAN, measured
from binloom.binning.options import Options
from binloom.binning.spec import Variable

#: A bin is thin if it has under this many rows of the book's rarer class.
CREDIBLE = 10
#: A thin bin that no size limit vouches for is neutral, unless chance gives such a mean less often than this.
SMALL_SHARE, CHANCE = 0.01, 0.001


def shrunk_values(variable: Variable, counts: BinCounts) -> Floats:
    """Each bin's distance from neutral, times its credibility.

    Bins whose value the user set keep it, as do those whose outcomes a live rule has removed.
    """
    values, fixed = np.array([b.woe for b in variable.bins]), np.array([b.fixed for b in variable.bins])
    neutral, fixed = 0.0, fixed | (counts.censored & (not counts.layout.scale))
    if counts.layout.scale:  # the spec's means may be older, or hold outliers
        values = np.where(fixed, values, bin_values(counts, Options(), capped=True))
        neutral = counts.total().moments(capped=True).whole.mean.item()
    credibility, is_lucky = (_of_means if counts.layout.scale else _of_classes)(counts)
    rows = counts.sums().weight.sum(axis=0)
    is_small = (np.arange(len(rows)) >= len(variable.ordered)) | (shares(rows) < SMALL_SHARE)
    credibility[is_small & (credibility < 1) & is_lucky] = 0
    credibility[fixed] = 1
    return neutral + _in_order(variable, values - neutral, credibility, counts.total().effective[0])


def _of_classes(counts: BinCounts) -> tuple[Floats, Flags]:
    """The credibility is √(rows of the rarer class / CREDIBLE), up to 1. And whether the bad rate could be chance."""
    table = counts.total().effective[0]
    rows, rarer = table[:, GOOD] + table[:, BAD], table[:, int(table[:, [GOOD, BAD]].sum(axis=0).argmin())]
    rate = rarer.sum() / rows.sum()
    # A large bin with hardly any of that class is not thin, so what it would be expected to hold counts too.
    evidence = np.maximum(rarer, np.sqrt((rarer + 0.5) * rate * rows))
    return np.sqrt(np.minimum(evidence / CREDIBLE, 1)), surprise(rarer, rows, rate) < -np.log(CHANCE)


def _of_means(counts: BinCounts) -> tuple[Floats, Flags]:
    bins, statistics = measured(counts, Options())
    rows = bins.weight * statistics.effective
    return np.sqrt(np.minimum(rows / ROWS_FOR_A_MEAN, 1)), ~statistics.are_telling(bins, CHANCE)


def _in_order(variable: Variable, stored: Floats, credibility: Floats, table: Floats) -> Floats:
    """The ordered bins keep their order of risk, though neighbours may come to tie."""
    size, fixed = len(variable.ordered), np.array([b.fixed for b in variable.bins])
    shrunk, order = stored * credibility + 0.0, stored[:size].argsort(kind="stable")
    order = order[~fixed[order]]
    if (np.diff(shrunk[order]) < 0).any():
        # Only the thin bins give way: each goes no nearer to neutral than the bin before it in order of risk.
        for side, sign in ((order[stored[order] > 0], 1), (order[stored[order] < 0][::-1], -1)):
            shrunk[side] = sign * np.maximum.accumulate(sign * shrunk[side]) + 0.0
    held = np.flatnonzero(table[:size].any(axis=1))
    for place in np.flatnonzero(~table[:size].any(axis=1) & ~fixed[:size]) if len(held) and variable.cuts else ():
        shrunk[place] = shrunk[held[np.abs(held - place).argmin()]]  # neutral would reward the far end of a risky range
    return shrunk
