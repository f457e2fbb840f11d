"""Keep, refresh or recut a champion's variable. Keeping is the default; the others need evidence."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress

import numpy as np
from scipy.special import log_expit, ndtr

from binloom.binning.fit.bins import levels_label, reweigh
from binloom.binning.fit.counts import BAD, GOOD, BinCounts, Counts, Flags, Floats
from binloom.binning.fit.levels import unlistable
from binloom.binning.fit.metrics import iv, ratio
from binloom.binning.fit.variable import Fit, try_fit
from binloom.binning.options import Options
from binloom.binning.policy import RebinningPolicy
from binloom.binning.reasons import Action, Cause, Reason
from binloom.binning.spec import Variable
from binloom.binning.stability.changes import crossed
from binloom.binning.stability.drift import good_over_bad_woe, woe_drift

#: Values that the champion never saw, and so scores with WOE 0, earn a refresh at this share of labelled rows.
NEW_SHARE = 0.01
#: A bin with fewer rows than this may lack outcomes by chance, and not because a live rule rejects them.
CENSORED_ROWS = 30


@dataclass(frozen=True)
class Decision:
    action: Action
    variable: Variable
    reasons: list[Reason]


def changed_settings(old: Options, new: Options) -> list[str]:
    """The options that differ. `type` is left out, since only a change in the variable's real type matters."""
    keys = ["method"] if old.method != new.method else Options.model_fields.keys() - {"description", "type"}
    return sorted(key for key in keys if getattr(old, key) != getattr(new, key))


def decide(
    counts: Counts, champion: Variable, trial: Fit | None, fresh: Fit | None, options: Options, policy: RebinningPolicy
) -> Decision:
    """`trial` was fitted without the held-out rows and `fresh` on all rows; None where no bins were possible."""
    frozen = counts.on(champion)
    good, bad = frozen.total().effective[0, :, GOOD], frozen.total().effective[0, :, BAD]
    contest = ""
    # Where a live rule has removed a bin's outcomes, new edges could not see its risk.
    if fresh and (frozen.censored & (frozen.rows.sum(axis=(0, 2)) >= CENSORED_ROWS)).any():
        fresh, contest = None, "a bin lacks most of its outcomes, so the edges stay"
    enough = max(policy.min_gain, policy.min_gain_share * float(iv(good, bad)))
    for where, held_out, rival in _contests(counts, frozen, trial, options) if fresh else ():
        gain, p_value = _held_out_gain(counts, frozen, held_out, champion, rival.variable, options)
        outcome = Cause.NEW_EDGES.reason(where, gain, p_value)
        if fresh and gain >= enough and p_value < policy.significance:
            return Decision(Action.RECUT, fresh.variable, [outcome])
        contest = contest or outcome.text
    new_share = float(ratio((good + bad)[[not b.seen for b in champion.bins]].sum(), (good + bad).sum()))
    drift, drift_p = woe_drift(good, bad, good_over_bad_woe(champion, options))
    if new_share >= NEW_SHARE:
        reason = Cause.NEW_VALUES.reason(new_share)
    elif drift >= policy.min_drift and drift_p < policy.significance:
        reason = Cause.WOE_DRIFTED.reason(drift, drift_p)
    else:
        return Decision(Action.KEEP, champion, [Cause.STILL_FITS.reason(contest or "no new edges could be tested")])
    widened = _with_new_levels(champion, counts, ratio(bad, good + bad), options)
    refreshed, without_outcomes = _refreshed(widened, counts.on(widened), options)
    notes = [Cause.NO_OUTCOMES.reason(", ".join(without_outcomes))] if without_outcomes else []
    return Decision(Action.REFRESH, refreshed, [reason, *notes])


def _refreshed(old: Variable, counts: BinCounts, options: Options) -> tuple[Variable, list[str]]:
    """The variable with new WOE, and the labels of the bins that keep their old WOE for lack of outcomes."""
    new = reweigh(old, counts, options)
    without_outcomes = (counts.censored | ~counts.rows[..., [GOOD, BAD]].any(axis=(0, 2))) & [b.seen for b in old.bins]
    bins = tuple(
        before if stays else after for before, after, stays in zip(old.bins, new.bins, without_outcomes, strict=True)
    )
    return Variable(name=old.name, type=old.type, bins=bins), [b.label for b in compress(old.bins, without_outcomes)]


def _contests(
    counts: Counts, frozen: BinCounts, trial: Fit | None, options: Options
) -> Iterator[tuple[str, Flags, Fit]]:
    """The tests of new edges. Each is words for its rows, their slices, and a fit that never saw them."""
    held_out, periods = np.array(counts.layout.held_out), counts.layout.periods
    if trial:
        yield "on held-out rows", held_out, trial
    # A change within the held-out months is hidden from that trial, but not from one that lacks only the last.
    labelled = np.flatnonzero(held_out & frozen.rows[..., [GOOD, BAD]].any(axis=(1, 2)))
    if len(labelled) > 1 and not counts.layout.has_folds:
        last = np.arange(len(periods)) >= labelled[-1]
        if recent := try_fit(counts.only(~last), options):
            yield f"in {periods[labelled[-1]]}", last, recent


def _held_out_gain(
    counts: Counts, frozen: BinCounts, held_out: Flags, champion: Variable, trial: Variable, options: Options
) -> tuple[float, float]:
    """How much better the trial's edges predict the held-out rows, on the scale of IV, with its p-value.

    Both sets of edges get WOE from the same training rows, so only the edges compete. The test is a paired one
    on each row's log-likelihood.
    """
    old = reweigh(champion, frozen.total(~held_out), options)
    rows = crossed(counts, old, trial, held_out)[..., [GOOD, BAD]]
    goods, bads = rows.sum(axis=(0, 1))
    if not goods or not bads:
        return 0.0, 1.0

    def likelihood(variable: Variable) -> Floats:
        log_odds = good_over_bad_woe(variable, options) + np.log(goods / bads)
        return log_expit(np.column_stack([log_odds, -log_odds]))

    better = likelihood(trial)[None] - likelihood(old)[:, None]
    total = float((rows * better).sum())
    spread = np.sqrt((rows * (better - total / rows.sum()) ** 2).sum())
    return 2 * total * (1 / goods + 1 / bads), float(ndtr(-total / spread)) if spread > 1e-9 else 1.0


def _with_new_levels(variable: Variable, counts: Counts, bad_rates: Floats, options: Options) -> Variable:
    """Levels that the champion never saw join, together, the group nearest to them in bad rate."""
    if counts.levels is None or np.isnan(bad_rates[-1]) or variable.bins[-1].seen:
        return variable
    nearest = int(np.nan_to_num(np.abs(bad_rates[: len(variable.ordered)] - bad_rates[-1]), nan=2).argmin())
    unlisted = unlistable(counts.by_level().rows[0, :-1].sum(axis=1), options)
    new = [level for level in compress(counts.levels, ~unlisted) if level not in variable.level_bins]
    bins = list(variable.bins)
    levels = tuple(sorted([*bins[nearest].levels, *new]))
    bins[nearest] = bins[nearest].model_copy(update={"levels": levels, "label": levels_label(levels)})
    return Variable(name=variable.name, type=variable.type, bins=tuple(bins))
