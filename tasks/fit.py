"""The task that runs once per variable: count it, bin it, weigh it against the champion's, and table it."""

from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from binloom.binning.fit.counts import Counts
from binloom.binning.fit.metrics import bin_table, summary
from binloom.binning.fit.variable import Fit, fit, try_fit
from binloom.binning.options import Options
from binloom.binning.policy import MonitoringPolicy, RebinningPolicy, RulePolicy
from binloom.binning.rules.mining import Candidate, carried, mine
from binloom.binning.scorecard.selection import Evidence
from binloom.binning.spec import Rule, Variable
from binloom.binning.stability.baseline import Baseline
from binloom.binning.stability.changes import change
from binloom.binning.stability.decision import Decision, decide
from binloom.binning.stability.drift import period_tables
from binloom.binning.tables import Columns
from binloom.errors import CannotBin
from binloom.sql.snapshot import Snapshot
from binloom.tasks.base import step


@dataclass(frozen=True)
class Job:
    """All that one variable's task needs. It is small, and holds no connection, so it can travel."""

    name: str
    snapshot: Snapshot
    grouped: bool
    options: Options
    champion: Variable | None
    champion_rules: tuple[Rule, ...]
    #: The settings that differ from the champion's. None where there is no champion at all.
    changed: list[str] | None
    monitoring: MonitoringPolicy
    rebinning: RebinningPolicy
    rules: RulePolicy | None
    model_score: bool
    scorecard: bool


@dataclass(frozen=True)
class Binned:
    #: The variable's row in the variables table.
    row: Columns
    tables: dict[str, Columns] = field(default_factory=dict)
    #: None for a dropped variable.
    evidence: Evidence | None = None
    #: From a fit that never saw the held-out rows, if a scorecard needs one.
    trial: Evidence | None = None
    candidates: list[Candidate] = field(default_factory=list)


def dropped(name: str, reason: str, champion: Variable | None) -> Binned:
    row = {"variable": name, "status": "dropped", "reason": reason}
    return Binned(row, {"changes": change(name, champion, None, None)} if champion else {})


@partial(step, task_run_name="bin {job.name}")
def bin_variable(job: Job) -> Binned:
    counts = job.snapshot.count_column(job.name, job.grouped)
    recut = _must_recut(job, counts)
    try:
        fresh: Fit | None = fit(counts, job.options)
    except CannotBin as error:
        if recut or not job.champion or (job.champion.type == "categorical" and len(job.champion.ordered) == 1):
            return dropped(job.name, str(error), job.champion)
        fresh = None  # the champion's bins can still be kept
    contested = job.champion and not recut
    training = counts.training() if contested or job.scorecard or job.rules else counts
    trial = try_fit(training, job.options) if contested or job.scorecard else None
    if job.champion and contested:
        decision = decide(counts, job.champion, trial, fresh, job.options, job.rebinning)
    else:
        assert fresh
        decision = Decision("recut" if recut else "new", recut, fresh.variable)
    binned = _describe(job, counts, decision, fresh)
    if trial and job.scorecard:
        case = _measure(job, trial.variable, training, trial)[2]
        # What bars a variable from the published scorecard must not flatter its held-out figures.
        whole = binned.evidence or case
        case = replace(case, leakage=case.leakage or whole.leakage, instability=whole.instability)
        binned = replace(binned, trial=case)
    if job.rules and fresh:
        cap = job.rules.score_cap if job.model_score else job.rules.cap
        found = {
            c.rule.name: replace(c, leakage=fresh.leakage) for c in mine(counts, training, job.options, job.rules, cap)
        }
        if job.champion and contested:
            found |= {c.rule.name: c for c in carried(job.champion_rules, job.champion, counts)}
        binned = replace(binned, candidates=list(found.values()))
    return binned


def _must_recut(job: Job, counts: Counts) -> str:
    if not job.champion:
        return ""
    if job.changed:
        return f"settings changed: {', '.join(job.changed)}"
    kind = "numeric" if counts.levels is None else "categorical"
    return "" if kind == job.champion.type else f"it is now {kind}"


def _describe(job: Job, counts: Counts, decision: Decision, fresh: Fit | None) -> Binned:
    variable = decision.variable
    chosen = fresh if fresh and fresh.variable is variable else None
    figures, tables, evidence = _measure(job, variable, counts, fresh)
    if chosen and chosen.search:
        tables["search"] = chosen.search
    if job.changed is not None:
        tables["changes"] = change(job.name, job.champion, variable, counts)
    row = {
        "variable": job.name,
        "status": chosen.status if chosen else "binned",
        "reason": "; ".join(filter(None, [chosen.reason if chosen else "", decision.reason])),
        "decision": decision.action,
        "type": variable.type,
        "method": job.options.method,
        **figures,
        "top_share": fresh.top_share if fresh else np.nan,
        "noise_floor": evidence.noise_floor,
        "noise": evidence.iv <= evidence.noise_floor,
        "leakage": evidence.leakage,
        "description": job.options.description or "",
    }
    return Binned(row, tables, evidence)


def _measure(
    job: Job, variable: Variable, counts: Counts, fitted: Fit | None
) -> tuple[Columns, dict[str, Columns], Evidence]:
    """The variable's summary, its tables, and its case for a scorecard."""
    baseline, in_parts = Baseline.measure(variable, counts, fitted.deciles if fitted else ())
    on_bins = baseline.on_bins(in_parts)
    figures = summary(variable, on_bins, job.options)
    tables = {"bins": bin_table(variable, on_bins, job.options), "baseline": baseline.table()}
    instability = ""
    if counts.layout.months:
        periods, tables["period_bins"] = period_tables(baseline, in_parts, job.options, job.monitoring)
        tables["periods"] = periods
        last = np.flatnonzero(periods["rows"])[-1]
        if periods["psi_status"][last] == "alert":
            instability = f"unstable: PSI {periods['psi'][last]:.2f} in {periods['period'][last]}"
    floor, leakage = (fitted.noise_floor, fitted.leakage) if fitted else (0.0, "")
    return figures, tables, Evidence(variable, figures["iv"], floor, leakage, figures["missing_share"], instability)
