"""The WOE that a scorecard uses. A thin bin's is drawn towards neutral, so that luck earns no points."""

import numpy as np

from binloom.binning.fit.counts import BAD, GOOD, BinCounts, Floats
from binloom.binning.fit.metrics import shares, surprise
from binloom.binning.spec import Variable

#: A bin is thin if it has under this many rows of the book's rarer class.
CREDIBLE = 10
#: A thin bin that no size limit vouches for is neutral, unless chance gives such a bad rate less often than this.
SMALL_SHARE, CHANCE = 0.01, 0.001


def shrunk_woe(variable: Variable, counts: BinCounts) -> Floats:
    """Each bin's WOE times its credibility, √(its rows of the rarer class / CREDIBLE), up to 1.

    Bins whose WOE the user set keep it, as do those whose outcomes a live rule has removed.
    The ordered bins keep their order of risk, though neighbours may come to tie.
    """
    table, size = counts.total().effective[0], len(variable.ordered)
    rows, rarer = table[:, GOOD] + table[:, BAD], table[:, int(table[:, [GOOD, BAD]].sum(axis=0).argmin())]
    rate = rarer.sum() / rows.sum()
    # A large bin with hardly any of that class is not thin, so what it would be expected to hold counts too.
    evidence = np.maximum(rarer, np.sqrt((rarer + 0.5) * rate * rows))
    credibility = np.sqrt(np.minimum(evidence / CREDIBLE, 1))
    is_small = (np.arange(len(rows)) >= size) | (shares(rows) < SMALL_SHARE)
    credibility[is_small & (credibility < 1) & (surprise(rarer, rows, rate) < -np.log(CHANCE))] = 0
    fixed = np.array([b.fixed for b in variable.bins])
    credibility[counts.censored | fixed] = 1
    stored = np.array([b.woe for b in variable.bins])
    shrunk, order = stored * credibility + 0.0, stored[:size].argsort(kind="stable")
    order = order[~fixed[order]]
    if (np.diff(shrunk[order]) < 0).any():
        # Only the thin bins give way: each goes no nearer to neutral than the bin before it in order of risk.
        for side, sign in ((order[stored[order] > 0], 1), (order[stored[order] < 0][::-1], -1)):
            shrunk[side] = sign * np.maximum.accumulate(sign * shrunk[side]) + 0.0
    return shrunk
