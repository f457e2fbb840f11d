"""The engine's step for one variable: bin it, weigh the bins against the champion's, and make its tables."""

from dataclasses import dataclass, field, replace

import numpy as np

from binloom.binning import manual
from binloom.binning.fit.axis import axis_of
from binloom.binning.fit.baseline import Baseline
from binloom.binning.fit.bin_table import bin_table, summary
from binloom.binning.fit.counts import Counts, Flags
from binloom.binning.fit.pairs import PairCounts
from binloom.binning.fit.settings_check import check_failure, check_settings
from binloom.binning.fit.variable import Fit, fit, try_fit
from binloom.binning.options import Options
from binloom.binning.policy import Policies
from binloom.binning.reasons import Action, CannotBin, Cause, Reason, reason_columns
from binloom.binning.rules.mining import Candidate, carried, mine
from binloom.binning.scorecard import doubts
from binloom.binning.scorecard.eligibility import Evidence
from binloom.binning.spec import Rule, Variable
from binloom.binning.stability.changes import change
from binloom.binning.stability.decision import Decision, decide, later_gain
from binloom.binning.stability.periods import period_tables
from binloom.binning.tables import Columns
from binloom.errors import InputError


@dataclass(frozen=True)
class Job:
    """All that binning one variable needs besides its counts. It is small, so it can be sent to a cluster."""

    name: str
    options: Options
    policies: Policies = field(default_factory=Policies)
    champion: Variable | None = None
    champion_rules: tuple[Rule, ...] = ()
    #: The settings that differ from the champion's. None where there is no champion at all.
    changed: list[str] | None = None
    #: How many variables the champion has, each of which could be recut by chance.
    contenders: int = 1
    #: The last month whose outcomes the champion saw.
    last_labelled: str | None = None
    #: Whether it is in a pair, and so needs an axis.
    is_paired: bool = False


@dataclass(frozen=True)
class Binned:
    """What became of one column."""

    #: Its row in the variables table.
    row: Columns
    tables: dict[str, Columns]
    #: Its bins, with their case for a place in the scorecard; or why it was dropped.
    result: Evidence | Reason
    #: The same case, from a fit that never saw the held-out rows, if a scorecard needs one.
    trial: Evidence | None = None
    candidates: list[Candidate] = field(default_factory=list)
    #: Whether it held numbers. None if its values were not counted.
    is_numeric: bool | None = None
    #: The number that all its labelled rows have, if they have but one.
    constant: float | None = None
    #: Whether it holds many different numbers, as amounts of money do.
    is_amount: bool = False

    def leaking(self, reason: Reason) -> Binned:
        """With this sign of leakage, which showed only beside other columns."""
        assert isinstance(self.result, Evidence)
        return replace(
            self,
            row={**self.row, "leakage": reason.text, "leaks": True},
            result=replace(self.result, leakage=reason),
            trial=self.trial and replace(self.trial, leakage=reason),
            candidates=[replace(candidate, leakage=reason) for candidate in self.candidates],
        )


def dropped(name: str, reason: Reason, champion: Variable | None = None) -> Binned:
    row = {"variable": name, "status": "dropped", **reason_columns(reason), "leaks": False}
    return Binned(row, {"changes": change(name, champion, None, None)} if champion else {}, reason)


def bin_variable(job: Job, counts: Counts) -> Binned:
    policies, is_numeric, recut = job.policies, counts.levels is None, _must_recut(job, counts)
    defender = None if recut else job.champion
    check_settings(counts, job.options, job.champion)
    try:
        fresh: Fit | None = fit(counts, job.options)
    except CannotBin as error:
        fresh, failure = None, error.reason
        # The champion's bins can still be kept.
        if not defender or (defender.type == "categorical" and len(defender.ordered) == 1 and not job.options.lock):
            return _failed(job, failure, is_numeric)
    training = counts.training() if defender or policies.scorecard or policies.rules else counts
    needs_axis = job.is_paired or (policies.seeks_corners and not isinstance(counts, PairCounts))
    trial = (
        try_fit(training, job.options) if defender or policies.scorecard or (needs_axis and policies.rules) else None
    )
    decision: Decision | None
    if defender and job.options.lock:
        decision = Decision(Action.KEEP, defender, [Cause.LOCKED.reason()])
    elif defender:
        decision = decide(counts, defender, trial, fresh, job.options, policies.rebinning, job.contenders)
        if decision is None:
            return _failed(job, failure, is_numeric)
    else:
        assert fresh
        decision = (
            Decision(Action.RECUT, fresh.variable, [recut]) if recut else Decision(Action.NEW, fresh.variable, [])
        )
    row, tables, evidence = _describe(job, counts, decision, fresh)
    if job.champion and (later := later_gain(counts, _later(job, counts), job.champion, decision, job.options)):
        row = {**row, "later_gain": later.size, "later_p": later.p_value}
    trial_evidence, candidates = None, {}
    if needs_axis and fresh:
        evidence = replace(evidence, axis=axis_of(fresh.ordered, decision.variable, job.options))
    if trial and (policies.scorecard or needs_axis):
        figures = summary(trial.variable, trial.counts, job.options)
        case = Evidence.of(trial.variable, trial.counts, figures, trial, job.options)
        # A leak or a clock is barred here too, so that it cannot flatter the held-out figures. No other doubt is taken
        # from all rows, since to drop what fails on the held-out ones would flatter them as well.
        doubt = (
            evidence.doubt if evidence.doubt and evidence.doubt.cause is Cause.CLOCK else _doubt(training, case, job)
        )
        axis = axis_of(trial.ordered, trial.variable, job.options) if needs_axis else None
        leakage = case.leakage or evidence.leakage
        trial_evidence = replace(case, leakage=leakage, doubt=doubt, axis=axis, faded=evidence.faded)
    if policies.rules and fresh and not isinstance(counts, PairCounts):
        cap = policies.rules.score_cap if job.name in policies.model_scores else policies.rules.cap
        mined = mine(counts, training, job.options, policies.rules, cap)
        candidates = {c.rule.name: replace(c, leakage=fresh.leakage) for c in mined}
        if defender:
            candidates |= {c.rule.name: c for c in carried(job.champion_rules, defender, counts)}
    constant, is_amount = (fresh.constant, fresh.is_amount) if fresh else (None, False)
    return Binned(row, tables, evidence, trial_evidence, list(candidates.values()), is_numeric, constant, is_amount)


def describe_given(job: Job, counts: Counts, variable: Variable) -> Binned:
    """Bins that were made elsewhere. A fit of our own gives only their noise floor, deciles and signs of leakage."""
    decision = Decision(Action.NEW, variable, [Cause.IMPORTED.reason()])
    row, tables, evidence = _describe(job, counts, decision, try_fit(counts, job.options))
    return Binned({**row, "method": "imported"}, tables, evidence)


def _failed(job: Job, reason: Reason, is_numeric: bool) -> Binned:
    check_failure(job.name, job.options, reason)
    return replace(dropped(job.name, reason, job.champion), is_numeric=is_numeric)


def _doubt(counts: Counts, known: Evidence, job: Job) -> Reason | None:
    return known.doubt or (doubts.overfitted(counts, job.options, known.power, known.noise) if known.power else None)


def _later(job: Job, counts: Counts) -> Flags:
    """The held-out slices, less the months whose outcomes the champion saw."""
    seen = [bool(month and month <= (job.last_labelled or "")) for month in counts.layout.periods]
    return np.array(counts.layout.held_out) & ~np.array(seen)


def _must_recut(job: Job, counts: Counts) -> Reason | None:
    """Why the champion's bins are of no use, whatever the data says."""
    if not job.champion:
        return None
    if job.changed:
        return Cause.SETTINGS_CHANGED.reason(", ".join(job.changed))
    kind = "pair" if isinstance(counts, PairCounts) else "numeric" if counts.levels is None else "categorical"
    if kind != job.champion.type and job.options.lock:
        raise InputError(f"{job.name} is locked, but it is now {kind}. Check the extract, or remove its `lock`.")
    return None if kind == job.champion.type else Cause.TYPE_CHANGED.reason(kind)


def _describe(
    job: Job, counts: Counts, decision: Decision, fresh: Fit | None
) -> tuple[Columns, dict[str, Columns], Evidence]:
    """The chosen bins' row in the variables table, their parts of other tables, and their case for a scorecard."""
    variable, unstable = decision.variable, None
    tables: dict[str, Columns] = {}
    chosen = fresh if fresh and fresh.variable is variable else None
    if monitoring := job.policies.monitoring:
        baseline, in_parts = Baseline.measure(variable, counts, fresh.deciles if fresh else ())
        on_bins, tables["baseline"] = baseline.on_bins(in_parts), baseline.table()
        if counts.layout.months:
            periods, tables["period_bins"] = period_tables(baseline, in_parts, job.options, monitoring)
            tables["periods"] = periods
            unstable = doubts.unstable(variable, on_bins, periods, job.options, monitoring.significance)
    else:
        on_bins = chosen.counts if chosen else counts.on(variable)
    tables["bins"], figures = bin_table(variable, on_bins, job.options), summary(variable, on_bins, job.options)
    if chosen and chosen.search:
        tables["search"] = chosen.search
    if job.changed is not None:
        tables["changes"] = change(job.name, job.champion, variable, counts)
    flag = None
    if automatic := job.options.automatic:
        flag, found = manual.flag(variable, counts, on_bins, automatic), try_fit(counts, automatic)
        tables["manual_changes"] = manual.changes(variable, on_bins, found, job.options, flag)
    evidence = Evidence.of(variable, on_bins, figures, fresh, job.options)
    if job.policies.scorecard:
        doubt = doubts.clock(variable, counts, on_bins, job.options) or unstable or _doubt(counts, evidence, job)
        faded, caution = doubts.faded_bins(variable, on_bins)
        evidence = replace(evidence, doubt=doubt, caution=caution, faded=faded)
    row = {
        "variable": job.name,
        "status": chosen.status if chosen else "binned",
        **reason_columns(*filter(None, [chosen.reason if chosen else None, *decision.reasons, flag])),
        "decision": decision.action.value,
        "type": variable.type,
        "method": job.options.method,
        **figures,
        "top_share": fresh.top_share if fresh else np.nan,
        "noise_floor": evidence.noise.floor,
        "noise": evidence.is_noise,
        "leakage": str(evidence.leakage or ""),
        "leaks": bool(evidence.leakage),
        "description": job.options.description or "",
    }
    return row, tables, evidence
