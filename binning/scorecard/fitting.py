"""The engine's scorecard step. It fits twice: on all rows to publish, and as a trial without the held-out rows."""

import logging
import math
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from binloom.binning.fit.baseline import Baseline
from binloom.binning.fit.counts import Counts, Flags
from binloom.binning.fit.metrics import bin_table
from binloom.binning.fit.variable import fit
from binloom.binning.options import Options, resolve
from binloom.binning.policy import Policies, ScorecardPolicy
from binloom.binning.reasons import Cause, Reason, reason_columns
from binloom.binning.rows import Approved, Rows
from binloom.binning.scorecard import performance
from binloom.binning.scorecard.points import coefficient_table, points_tables, scale
from binloom.binning.scorecard.regression import Sample, regress
from binloom.binning.scorecard.selection import Evidence, drop_redundant, screen
from binloom.binning.spec import Scorecard, Spec, WoeSign
from binloom.binning.tables import Columns, stack
from binloom.errors import GateError, InputError, suggest

log = logging.getLogger("binloom")


@dataclass(frozen=True)
class Incumbent:
    """The champion's scorecard: its spec, its variables, and those that the rows lack or hold as another type."""

    spec: Spec
    variables: list[str]
    lacking: list[str]
    #: The last month whose outcomes it saw.
    last_labelled: str | None


@dataclass(frozen=True)
class Fitted:
    spec: Spec
    card: Scorecard
    #: Of all rows, also those that it was not fitted on.
    scores: Counts
    left_out: dict[str, Reason]
    tables: dict[str, list[Columns]]


def band_options(spec: Spec) -> Options:
    """The options that bin the score itself into bands."""
    return resolve(Options(method="equal_frequency", woe_sign=spec.woe_sign), None, "score")


def fit_scorecard(
    rows: Rows,
    columns: Mapping[str, Evidence | Reason],
    trials: Mapping[str, Evidence],
    policies: Policies,
    woe_sign: WoeSign,
    incumbent: Incumbent | None,
) -> tuple[Scorecard, dict[str, pd.DataFrame]]:
    """`columns` has each column's bins or why it was dropped, and `trials` the bins that saw no held-out row."""
    assert policies.scorecard
    evidence = {name: found for name, found in columns.items() if isinstance(found, Evidence)}
    include = _spelled(policies.scorecard.include, evidence, "include")
    exclude = _spelled(policies.scorecard.exclude, [*policies.excluded, *columns], "exclude")
    policy = policies.scorecard.model_copy(update={"include": include, "exclude": exclude})
    held_out, kept = np.array(rows.layout.held_out), incumbent.variables if incumbent else []
    stride = math.ceil(next(iter(evidence.values())).labelled_rows / policy.max_rows)

    def fit_on(slices: Flags, evidence: Mapping[str, Evidence], preferred: Collection[str]) -> Fitted | None:
        """A scorecard from the flagged slices alone, or None where no variable qualifies."""
        eligible, left_out = screen(evidence, policy, preferred)
        if not eligible:
            return None
        variables = {name: evidence[name].variable for name in eligible}
        bad, units, *bins = rows.sample(list(variables.values()), slices, stride)
        sample = Sample(
            variables, dict(zip(variables, bins, strict=True)), bad, units * rows.layout.weighting.effective
        )
        covariance = sample.covariance(eligible)
        names, redundant = drop_redundant(eligible, covariance, policy)
        taken, sign = [eligible.index(name) for name in names], -1 if woe_sign == "good_over_bad" else 1
        model = regress(sample, names, covariance[np.ix_(taken, taken)], sign, policy.include)
        left_out |= redundant | dict.fromkeys({*names} - {*model.names}, Cause.WRONG_SIGN.reason())
        card = scale(model, variables, policy)
        spec = Spec(woe_sign=woe_sign, variables=tuple(variables.values()), scorecard=card)
        scores = rows.scores(spec)
        bands = fit(scores.only(slices), band_options(spec))
        tables = {
            "scorecard": points_tables(spec, model),
            "coefficients": [coefficient_table(model, dict(zip(eligible, covariance.diagonal() ** 0.5, strict=True)))],
            "score_baseline": [Baseline.measure(bands.variable, scores)[0].table()],
            "score_bands": [bin_table(bands.variable, bands.counts, band_options(spec))],
        }
        return Fitted(spec, card.model_copy(update={"bands": bands.variable}), scores, left_out, tables)

    if (final := fit_on(np.ones_like(held_out), evidence, kept)) is None:
        raise GateError("No variable qualifies for a scorecard, so nothing was published. Rebin without one.")
    # The champion's choice of variables may have seen the held-out rows, so the trial does not start from it.
    trial, tables = fit_on(~held_out, trials, []), defaultdict(list, final.tables)
    for label, fitted, slices in (("all rows", final, None), ("held out", trial, held_out)):
        if fitted and (ranked := performance.ranking(fitted.scores, slices)).rows:
            tables["performance"].append({"sample": label, **ranked.figures})
            tables["calibration"].append({"sample": label, **performance.calibration(ranked, fitted.card)})
            tables["cutoffs"].append({"sample": label, **performance.cut_offs(ranked)})
    if trial and incumbent:
        tables |= _compare(rows, trial, incumbent, policy)
    left_out = {name: found for name, found in columns.items() if isinstance(found, Reason)} | final.left_out
    for name in sorted(columns, key=lambda name: (name in left_out, name not in evidence, name)):
        merit = Cause.INCLUDED if name in include else Cause.INCUMBENT if name in kept else Cause.QUALIFIES
        why = reason_columns(left_out.get(name) or merit.reason())
        tables["selection"].append({"variable": name, "selected": name not in left_out, **why})
    return final.card, {name: stack(parts) for name, parts in tables.items()}


def _spelled(names: Collection[str], known: Collection[str], key: str) -> tuple[str, ...]:
    """The names in the letter case of the known ones."""
    spelling = {name.casefold(): name for name in known}
    for name in names:
        if name.casefold() not in spelling:
            raise InputError(f"scorecard.{key}: no binned variable is named {name!r}.{suggest(name, known)}")
    return tuple(spelling[name.casefold()] for name in names)


def _compare(rows: Rows, trial: Fitted, incumbent: Incumbent, policy: ScorecardPolicy) -> dict[str, list[Columns]]:
    """The trial against the champion, on held-out rows. Months that the champion never saw are preferred."""
    if incumbent.lacking:
        log.warning(f"The champion's scorecard cannot be compared without {', '.join(incumbent.lacking)}.")
        return {}
    layout, seen_until = rows.layout, incumbent.last_labelled
    unseen = np.array([bool(month and seen_until and month > seen_until) for month in layout.periods])
    fair = bool(performance.ranking(trial.scores, unseen & layout.held_out).rows)
    slices = np.array(layout.held_out) & (unseen | (not fair))
    old, new = (performance.ranking(scores, slices) for scores in (rows.scores(incumbent.spec), trial.scores))
    if not old.rows:
        return {}
    old_cut, new_cut = (float(ranked.scores[ranked.cut_off(policy.approval)]) for ranked in (old, new))
    approved = rows.patterns([Approved(incumbent.spec, old_cut), Approved(trial.spec, new_cut)])
    return {
        "comparison": [
            {"model": "champion", **old.figures, "cut_off": old_cut, "saw_rows": not fair},
            {"model": "challenger", **new.figures, "cut_off": new_cut, "saw_rows": False},
        ],
        "swap": [performance.swap_set(approved.tally(2 * approved.met[0] + approved.met[1], 4).total(slices))],
    }
