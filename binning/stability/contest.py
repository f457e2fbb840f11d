"""Whether one binning of a variable predicts outcomes better than another, on the same rows."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_expit, ndtr

from binloom.binning.fit.bins import reweigh
from binloom.binning.fit.counts import BAD, GOOD, BinCounts, Counts, Flags
from binloom.binning.fit.statistics import EXPECTED, ROWS_FOR_A_MEAN, power_of
from binloom.binning.fit.variable import Fit, try_fit
from binloom.binning.options import Options
from binloom.binning.spec import Variable
from binloom.binning.stability.changes import crossed
from binloom.binning.stability.drift import good_over_bad_woe

#: Power of this many times the noise floor is not chance.
CLEAR_SIGNAL = 2


class Gain(NamedTuple):
    #: On the scale of IV, or as a share of variance.
    size: float
    #: The chance of so large a gain if the new bins are no better. Near 1, they are worse.
    p_value: float


def gain(counts: Counts, slices: Flags, old: Variable, new: Variable, options: Options) -> Gain | None:
    """A paired test of each row's loss in the flagged slices. None where they hold too few outcomes."""
    table = crossed(counts, old, new, slices)
    return _in_squares(table, old, new) if counts.layout.scale else _in_likelihood(table, old, new, options)


def _in_squares(table: BinCounts, old: Variable, new: Variable) -> Gain | None:
    """Each side's means are first moved to the level of these rows, since a refresh would mend that."""
    assert table.layout.scale
    cells = table.moments(capped=True)
    whole = cells.added(np.sum)
    if whole.rows < ROWS_FOR_A_MEAN or not whole.variance:
        return None
    rows, means, variance = cells.rows, np.nan_to_num(cells.mean - whole.mean), np.nan_to_num(cells.variance)
    before, after = (table.layout.scale.capped(np.array([b.woe for b in own.bins])) - whole.mean for own in (old, new))
    before, after = (own - (rows * own).sum() / whole.rows for own in (before[:, None], after[None]))
    better = (after - before) * (2 * means - after - before)
    total = float((rows * better).sum())
    observed = (rows * ((better - total / whole.rows) ** 2 + 4 * (after - before) ** 2 * variance)).sum()
    predicted = 4 * (rows * (after - before) ** 2).sum() * (rows * variance).sum() / whole.rows
    spread = np.sqrt(np.maximum(observed, predicted))
    p_value = float(ndtr(-total / spread)) if spread > 1e-9 * whole.variance else 0.5
    return Gain(total / float(whole.rows * whole.variance), p_value)


def _in_likelihood(table: BinCounts, old: Variable, new: Variable, options: Options) -> Gain | None:
    rows = table.effective[..., [GOOD, BAD]]
    goods, bads = rows.sum(axis=(0, 1))
    if min(goods, bads) < EXPECTED:
        return None
    before, after = (good_over_bad_woe(variable, options) + np.log(goods / bads) for variable in (old, new))
    better = log_expit(np.outer(after, [1, -1]))[None] - log_expit(np.outer(before, [1, -1]))[:, None]
    total = float((rows * better).sum())
    observed = (rows * (better - total / rows.sum()) ** 2).sum()
    # A bin that happens to hold no bads shows no variance, so take at least what the old WOE predicts.
    predicted = (rows.sum(axis=2) * (expit(before) * expit(-before))[:, None] * (after - before[:, None]) ** 2).sum()
    spread = np.sqrt(max(observed, predicted))
    return Gain(2 * total * (1 / goods + 1 / bads), float(ndtr(-total / spread)) if spread > 1e-9 else 0.5)


def contests(
    counts: Counts, frozen: BinCounts, champion: Variable, trial: Fit | None, fresh: Fit, options: Options
) -> Iterator[tuple[str, Gain]]:
    """The tests of new edges: words for each one's rows, and the least gain over the other courses.

    Those are to keep the champion's WOE, to estimate it again and, for a variable that may be noise, to have none.
    With few bads, WOE is so noisy that any coarser bins beat it, though they predict nothing.
    """
    may_be_noise = power_of(fresh.counts, options) < CLEAR_SIGNAL * fresh.noise.floor
    flat = champion.model_copy(update={"bins": tuple(b.model_copy(update={"woe": 0.0}) for b in champion.bins)})
    for where, held_out, rival in _trials(counts, frozen, trial, options):
        others = (reweigh(champion, frozen.total(~held_out), options, capped=True), champion, *[flat] * may_be_noise)
        new = reweigh(rival.variable, rival.counts, options, capped=True)
        if gains := [found for old in others if (found := gain(counts, held_out, old, new, options))]:
            yield where, Gain(min(found.size for found in gains), max(found.p_value for found in gains))


def _trials(counts: Counts, frozen: BinCounts, trial: Fit | None, options: Options) -> Iterator[tuple[str, Flags, Fit]]:
    """Each is words for some rows, their slices, and a fit that never saw them."""
    held_out, periods = np.array(counts.layout.held_out), counts.layout.periods
    if trial:
        yield "on held-out rows", held_out, trial
    # A change within the held-out months is hidden from that trial, but not from one that lacks only the last.
    labelled = np.flatnonzero(held_out & frozen.rows[..., [GOOD, BAD]].any(axis=(1, 2)))
    if len(labelled) > 1 and not counts.layout.has_folds:
        last = np.arange(len(periods)) >= labelled[-1]
        if recent := try_fit(counts.only(~last), options):
            yield f"in {periods[labelled[-1]]}", last, recent
