"""The engine's scorecard step. It fits twice: on all rows to publish, and as a trial without the held-out rows."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from binloom.binning.fit.counts import Counts, Flags
from binloom.binning.policy import MonitoringPolicy, Policies, ScorecardPolicy
from binloom.binning.reasons import Cause, Reason, reason_columns
from binloom.binning.rows import Rows
from binloom.binning.scorecard.assessment import assess, refit_figures, score_bands
from binloom.binning.scorecard.cautions import cautions
from binloom.binning.scorecard.comparison import Incumbent, compare
from binloom.binning.scorecard.eligibility import Evidence
from binloom.binning.scorecard.model import Model, fit_model
from binloom.binning.scorecard.points import coefficient_table, interaction_table, points_tables, scale
from binloom.binning.scorecard.regression import shift_to
from binloom.binning.scorecard.trends import reversals
from binloom.binning.spec import Scorecard, Spec, WoeSign, columns_of
from binloom.binning.tables import Columns, stack
from binloom.errors import GateError, InputError, suggest


@dataclass(frozen=True)
class Contest:
    """The variables that compete for a place in the scorecard."""

    #: Each column's bins, or why it was dropped.
    columns: Mapping[str, Evidence | Reason]
    #: The bins that saw no held-out row.
    trials: Mapping[str, Evidence]
    woe_sign: WoeSign
    incumbent: Incumbent | None
    #: The rows of the samples table.
    shifts: Sequence[Columns] = ()


@dataclass(frozen=True)
class Fitted:
    spec: Spec
    card: Scorecard
    model: Model
    #: Of all rows, also those that it was not fitted on.
    scores: Counts


def fit_scorecard(
    rows: Rows, samples: Mapping[str, Rows], contest: Contest, policies: Policies
) -> tuple[Scorecard, dict[str, pd.DataFrame]]:
    """The scorecard and its tables. It is measured on each of `samples`, and fitted on none."""
    evidence = {name: found for name, found in contest.columns.items() if isinstance(found, Evidence)}
    policy, incumbent = _spelled_out(policies, contest.columns), contest.incumbent
    held_out, kept = np.array(rows.layout.held_out), incumbent.variables if incumbent else []
    final, reasons = _fit(rows, np.ones_like(held_out), evidence, incumbent, policy, contest.woe_sign)
    if final is None:
        best = sorted(evidence, key=lambda name: -evidence[name].power)[:10]
        kind = "model" if rows.layout.scale else "scorecard"
        advice = f"No variable qualifies for a {kind}, so nothing was published. Rebin without one, or see why:"
        raise GateError("\n".join([advice, *(f"  {name}: {reasons[name]}" for name in best)]))
    card = final.card.model_copy(update={"bands": score_bands(final.spec, final.scores)})
    spec = final.spec.changed(scorecard=card)
    tables = defaultdict(list, assess(spec, rows, final.scores, samples))
    regression = final.model.regression
    errors = dict(zip(regression.names, regression.errors[1:], strict=True))
    tables["scorecard"] = points_tables(card, final.model.evidence, errors)
    tables["coefficients"] = [coefficient_table(regression)]
    tables["selection"] = _selection(contest.columns, reasons, final.model.evidence, policy, kept)
    if policy.interactions:
        tables["interactions"] = interaction_table(card, final.model)
    trial = None
    if held_out.any() and (incumbent or not samples):
        # The champion's choice of variables may have seen the held-out rows, so the trial does not start from it.
        trial, _ = _fit(rows, ~held_out, contest.trials, None, policy, contest.woe_sign)
    if trial:
        manual = [name for name, known in trial.model.evidence.items() if known.is_manual]
        tables["performance"] += [] if samples else refit_figures(trial.spec, rows, trial.scores, manual)
        if incumbent:
            is_manual = bool({*manual} - {*incumbent.unmoved})
            tables |= compare(
                rows, incumbent, (spec, final.scores), (trial.spec, trial.scores), is_manual, policy.approval
            )
    limits = policies.monitoring or MonitoringPolicy()
    tables["cautions"] = list(cautions(card, final.model.evidence, tables["performance"], contest.shifts, limits))
    against = [] if card.link else sorted(reversals(card, evidence, -1 if spec.woe_sign == "good_over_bad" else 1))
    tables["cautions"] += [{"subject": name, "caution": caution} for name, caution in against]
    return card, {name: stack(parts) for name, parts in tables.items()}


def _fit(
    rows: Rows,
    slices: Flags,
    evidence: Mapping[str, Evidence],
    incumbent: Incumbent | None,
    policy: ScorecardPolicy,
    woe_sign: WoeSign,
) -> tuple[Fitted | None, dict[str, Reason]]:
    """A scorecard from the flagged slices alone, if any variable qualifies. And what speaks against each variable."""
    model, reasons = fit_model(rows, slices, evidence, incumbent, policy, woe_sign)
    if model is None:
        return None, reasons
    terms = [known.variable for known in model.evidence.values()]
    variables = tuple(
        evidence[name].variable for name in sorted({*model.effects, *columns_of(terms)} & evidence.keys())
    )

    def scored(shift: float) -> Fitted:
        card = scale(model, policy, shift)
        spec = Spec(target=rows.layout.target_type, woe_sign=woe_sign, variables=variables, scorecard=card)
        return Fitted(spec, card, model, rows.scores(spec))

    fitted = scored(0)
    if policy.bad_rate:
        distinct, places = np.unique(fitted.scores.values, return_inverse=True)
        volume = fitted.scores.tally(places, len(distinct)).total(slices).units[0].sum(axis=1)
        fitted = scored(shift_to(policy.bad_rate, (fitted.card.offset - distinct) / fitted.card.factor, volume))
    return fitted, reasons


def _spelled_out(policies: Policies, columns: Mapping[str, Evidence | Reason]) -> ScorecardPolicy:
    """The policy, with its names in the letter case of the columns."""
    assert policies.scorecard
    spelled = {}
    for key in ("include", "only", "exclude"):
        known = [*policies.excluded, *columns] if key == "exclude" else columns
        spelling = {name.casefold(): name for name in known}
        for name in getattr(policies.scorecard, key) or ():
            if name.casefold() not in spelling:
                raise InputError(f"scorecard.{key}: no binned variable is named {name!r}.{suggest(name, known)}")
            if key != "exclude" and isinstance(why := columns[spelling[name.casefold()]], Reason):
                raise InputError(f"scorecard.{key}: {name!r} was not binned: {why}.")
        spelled[key] = tuple(spelling[name.casefold()] for name in getattr(policies.scorecard, key) or ())
    return policies.scorecard.model_copy(update=spelled)


def _selection(
    columns: Mapping[str, Evidence | Reason],
    reasons: Mapping[str, Reason],
    chosen: Mapping[str, Evidence],
    policy: ScorecardPolicy,
    incumbents: Collection[str],
) -> list[Columns]:
    """Each column's fate. One that the settings force in is listed with any test that it would have failed."""
    fates = {name: found for name, found in columns.items() if isinstance(found, Reason)} | dict(reasons)
    for name in {*chosen} & columns.keys():
        merit = Cause.INCLUDED if name in policy.forced else Cause.INCUMBENT if name in incumbents else Cause.QUALIFIES
        fates[name] = Cause.OVERRULED.reason(fates[name]) if name in fates else merit.reason()
    for name in columns.keys() - chosen.keys():
        if users := sorted(term for term, known in chosen.items() if name in columns_of([known.variable])):
            fates[name] = Cause.ONLY_JOINED.reason(", ".join(users), fates[name])
    order = sorted(columns, key=lambda name: (name not in chosen, isinstance(columns[name], Reason), name))
    return [{"variable": name, "selected": name in chosen, **reason_columns(fates[name])} for name in order]
