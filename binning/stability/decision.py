"""Keep, refresh or recut a champion's variable. Keeping is the default; the others need evidence."""

from dataclasses import dataclass
from itertools import compress

import numpy as np
from scipy.special import ndtri

from binloom.binning.fit.bins import levels_label, reweigh
from binloom.binning.fit.counts import BAD, GOOD, BinCounts, Counts, Flags, Floats
from binloom.binning.fit.levels import unlistable
from binloom.binning.fit.limits import keeps_trend
from binloom.binning.fit.metrics import shares
from binloom.binning.fit.statistics import measured, power_of
from binloom.binning.fit.variable import Fit, try_fit
from binloom.binning.options import Options
from binloom.binning.policy import RebinningPolicy
from binloom.binning.reasons import Action, Cause, Reason
from binloom.binning.spec import Variable
from binloom.binning.stability.changes import same_edges
from binloom.binning.stability.contest import Gain, contests, gain
from binloom.binning.stability.drift import expected_woe, woe_drift
from binloom.binning.stability.mean_drift import mean_drift, noise_of
from binloom.binning.stability.old_edges import SIZES, OldEdges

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
    keys = Options.model_fields.keys() - {"description", "type", "lock", "note"}
    if new.lock:  # only what spells out its bins can then move them
        keys = {"woe", "special", "missing", "woe_sign", *(("cuts", "groups") if new.method == "manual" else ())}
    elif old.method != new.method:
        keys = {"method"}
    return sorted(key for key in keys if getattr(old, key) != getattr(new, key))


def decide(
    counts: Counts,
    champion: Variable,
    trial: Fit | None,
    fresh: Fit | None,
    options: Options,
    policy: RebinningPolicy,
    variables: int,
) -> Decision | None:
    """`trial` was fitted without the held-out rows and `fresh` on all rows; None where no bins were possible.

    `variables` is how many the champion has. The result is None where neither old edges nor new can keep the limits.
    """
    frozen = counts.on(champion)
    bins, statistics = measured(frozen, options)
    name = statistics.value_name
    # Every variable has two contests, and `significance` is for all of them together.
    level = policy.significance / (2 * variables)
    z = -float(ndtri(level))
    # Where a live rule has removed a bin's outcomes, new edges could not see its risk.
    is_censored = (frozen.censored & (frozen.rows.sum(axis=(0, 2)) >= CENSORED_ROWS)).any()
    contest = "a bin lacks most of its outcomes, so the edges stay" if is_censored else ""
    enough = max(policy.min_gain * statistics.per_iv, policy.min_gain_share * power_of(frozen, options))
    for where, won in contests(counts, frozen, champion, trial, fresh, options) if fresh and not is_censored else ():
        outcome = Cause.NEW_EDGES.reason(statistics.power_name, where, *won)
        if fresh and won.size >= enough and won.p_value < level:
            return Decision(Action.RECUT, fresh.variable, [outcome])
        contest = contest or outcome.text

    def recut(fault: str) -> Decision | None:
        return Decision(Action.RECUT, fresh.variable, [Cause.LIMIT_BROKEN.reason(fault)]) if fresh else None

    # A method that falls back breaks the limits itself, and a recut would only repeat that.
    is_mendable = not (fresh and same_edges(champion, fresh.variable))
    fault = OldEdges(champion, counts, frozen, options).clear_breach(options.model_fields_set, z)
    if fault and is_mendable and not is_censored:
        return recut(fault)
    new_share = float(shares(bins.weight)[[not b.seen for b in champion.bins]].sum())
    drift, drift_p = _drift(frozen, champion, options)
    if new_share >= NEW_SHARE:
        reason = Cause.NEW_VALUES.reason(new_share)
    elif drift >= policy.min_drift * statistics.per_iv and drift_p < policy.significance:
        reason = Cause.WOE_DRIFTED.reason(name, drift, drift_p)
    else:
        return Decision(
            Action.KEEP, champion, [Cause.STILL_FITS.reason(name, contest or "no new edges could be tested")]
        )
    widened = _with_new_levels(champion, counts, bins.mean, options)
    edges = OldEdges(widened, counts, counts.on(widened), options)
    plain, without_outcomes = _refreshed(widened, edges.on_bins, options)
    refreshed = edges.with_one_turn(plain)
    fault = edges.breach() or edges.clear_breach({*SIZES}, z)
    if refreshed != plain:
        lost, lost_p = _drift(edges.on_bins, refreshed, options)
        if lost >= enough and lost_p < level:
            fault = fault or f"{statistics.mean_name}s turn more than once"
    if without_outcomes and (
        widened.type == "numeric" or widened.ordinal
    ):  # old WOE beside new may break a trend that each keeps
        risks = statistics.risks(refreshed, options)[: len(widened.ordered)]
        fault = fault or ("" if keeps_trend(risks, options) else f"trend: {options.trend} breaks")
    if not fault or not (is_mendable or is_censored):
        notes = [Cause.NO_OUTCOMES.reason(", ".join(without_outcomes), name)] if without_outcomes else []
        return Decision(Action.REFRESH, refreshed, [reason, *notes])
    # Drift that is enough for a refresh may still be chance, among so many variables, and so no ground for a recut.
    if is_censored or (new_share < NEW_SHARE and drift_p >= level):
        return Decision(Action.KEEP, champion, [Cause.NOT_REFRESHED.reason(name, fault)])
    return recut(fault)


def _drift(counts: BinCounts, variable: Variable, options: Options) -> tuple[Floats, Floats]:
    """How far the rows are from the variable's values. A mean, unlike a WOE, must follow their overall level too."""
    total = counts.total()
    if not counts.layout.scale:
        good, bad = total.effective[0, :, GOOD], total.effective[0, :, BAD]
        return woe_drift(good, bad, expected_woe(variable, options, good, bad))
    found, capped = total.moments().at(0), total.moments(capped=True).at(0)
    due = np.where([b.fixed for b in variable.bins], found.mean, [b.woe for b in variable.bins])
    return mean_drift(found, due, noise_of(found, capped), capped.whole.variance.item(), is_levelled=False)


def later_gain(counts: Counts, later: Flags, champion: Variable, decision: Decision, options: Options) -> Gain | None:
    """How much better than the champion the decision predicts the later slices, when it is carried out without them."""
    if decision.action is Action.KEEP:
        return Gain(0.0, 0.5)
    if not later.any() or champion.type != decision.variable.type:
        return None
    earlier = counts.only(~later)
    if decision.action is Action.REFRESH:
        return gain(counts, later, champion, _refreshed(champion, earlier.on(champion), options)[0], options)
    trial = try_fit(earlier, options)
    return gain(counts, later, champion, trial.variable, options) if trial else None


def _refreshed(old: Variable, counts: BinCounts, options: Options) -> tuple[Variable, list[str]]:
    """The variable with new WOE, and the labels of the bins that keep their old WOE for lack of outcomes."""
    new = reweigh(old, counts, options)
    without_outcomes = (counts.censored | ~counts.rows[..., [GOOD, BAD]].any(axis=(0, 2))) & [b.seen for b in old.bins]
    bins = tuple(
        before if stays else after for before, after, stays in zip(old.bins, new.bins, without_outcomes, strict=True)
    )
    return old.with_bins(bins), [b.label for b in compress(old.bins, without_outcomes)]


def _with_new_levels(variable: Variable, counts: Counts, means: Floats, options: Options) -> Variable:
    """Levels that the champion never saw join, together, the group whose mean is nearest to theirs."""
    if counts.levels is None or np.isnan(means[-1]) or variable.bins[-1].seen:
        return variable
    nearest = int(np.nan_to_num(np.abs(means[: len(variable.ordered)] - means[-1]), nan=np.inf).argmin())
    unlisted = unlistable(counts.by_level().rows[0, :-1].sum(axis=1), options)
    new = [level for level in compress(counts.levels, ~unlisted) if level not in variable.level_bins]
    bins = list(variable.bins)
    levels = tuple(sorted([*bins[nearest].levels, *new]))
    bins[nearest] = bins[nearest].model_copy(update={"levels": levels, "label": levels_label(levels)})
    return variable.with_bins(bins)
