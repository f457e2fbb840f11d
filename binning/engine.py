"""The engine: from rows, resolved settings and a champion to a spec and its tables."""

import logging
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from binloom.binning.binned import Binned, Job, bin_variable, dropped
from binloom.binning.fit.joint_leakage import joint_leaks, some_rows
from binloom.binning.fit.metrics import bin_table
from binloom.binning.options import Options
from binloom.binning.policy import Policies
from binloom.binning.reasons import Cause, Reason
from binloom.binning.rows import Rows
from binloom.binning.rules.rule_set import choose_rules
from binloom.binning.scorecard.assessment import band_options
from binloom.binning.scorecard.comparison import Incumbent
from binloom.binning.scorecard.fitting import Contest, fit_scorecard
from binloom.binning.spec import Spec
from binloom.binning.spec.values import level_text, number_text
from binloom.binning.stability.changes import same_edges
from binloom.binning.stability.decision import changed_settings
from binloom.binning.stability.differences import differences
from binloom.binning.stability.drift import sample_table
from binloom.binning.tables import Columns, conform, stack
from binloom.errors import GateError

log = logging.getLogger("binloom")

COUNTED = ["variable", "bin", "rows", "good", "bad", "weighted_good", "weighted_bad", "woe", "observed_woe", "iv"]


@dataclass(frozen=True)
class Champion:
    """The version in use, which new bins and a new scorecard are weighed against."""

    spec: Spec
    #: The options that it gave, or would have given, to a variable of any name.
    options: Callable[[str], Options]
    #: The settings whose change since then gives every WOE another meaning, such as the target.
    redefined: Sequence[str] = ()
    #: The last month whose outcomes it saw.
    last_labelled: str | None = None


@dataclass(frozen=True)
class Built:
    spec: Spec
    tables: Mapping[str, pd.DataFrame]
    #: The one value of each variable that varies only among rows with no outcome. Its one bin would hide any shift.
    constants: Mapping[str, str]


class Steps:
    """The engine's three steps, as plain calls. A flow overrides them to run each as a Prefect task."""

    choose_rules = staticmethod(choose_rules)
    fit_scorecard = staticmethod(fit_scorecard)

    def bin_variables(self, rows: Rows, jobs: Sequence[Job]) -> list[Binned]:
        return [bin_variable(job, rows.counts(job.name)) for job in jobs]


def build(
    rows: Rows,
    options: Mapping[str, Options],
    policies: Policies,
    champion: Champion | None = None,
    screened_out: Mapping[str, Reason] = {},
    steps: Steps | None = None,
    samples: Mapping[str, Rows] = {},
) -> Built:
    """Bin each column that has `options`, and then choose rules and fit a scorecard if `policies` ask for them.

    The result is measured on each of `samples`, which play no part in it.
    """
    steps, old = steps or Steps(), champion.spec.by_name if champion else {}
    gone = dict.fromkeys(old, Cause.ABSENT.reason()) | dict(screened_out)
    binned = {name: dropped(name, reason, old.get(name)) for name, reason in gone.items()}
    jobs = [_job(name, own, policies, champion) for name, own in options.items()]
    binned = dict(sorted((binned | dict(zip(options, steps.bin_variables(rows, jobs), strict=True))).items()))
    variables = tuple(found.result.variable for found in binned.values() if not isinstance(found.result, Reason))
    if not variables:
        reasons = [f"  {name}: {found.result}" for name, found in binned.items()]
        raise GateError("\n".join(["No variable could be binned, so nothing was published.", *reasons[:20]]))
    spec = Spec(woe_sign=jobs[0].options.woe_sign or "good_over_bad", variables=variables)
    if policies.rules or policies.scorecard:
        binned |= {name: binned[name].leaking(reason) for name, reason in _joint_leaks(rows, binned).items()}
    tables, shifts = variable_tables(binned), list(sample_table(variables, rows, samples)) if samples else []
    if samples:
        tables["samples"] = stack(shifts)
    if policies.rules:
        log.info("Confirming rules")
        candidates = [candidate for found in binned.values() for candidate in found.candidates]
        spec, rule_tables = steps.choose_rules(rows, candidates, spec, policies.rules)
        tables |= rule_tables
    if policies.scorecard:
        log.info("Fitting the scorecard")
        results = {name: found.result for name, found in binned.items()}
        trials = {name: found.trial for name, found in binned.items() if found.trial}
        incumbent = _incumbent(champion, spec, binned) if champion else None
        contest = Contest(results, trials, spec.woe_sign, incumbent, shifts)
        card, card_tables = steps.fit_scorecard(rows, samples, contest, policies)
        spec, tables = spec.changed(scorecard=card), tables | card_tables
    if champion:
        tables |= differences(champion.spec, spec, tables["changes"], tables)
    constants = {name: number_text(found.constant) for name, found in binned.items() if found.constant is not None}
    return Built(spec, {name: conform(name, table) for name, table in tables.items()}, constants)


def recount(rows: Rows, spec: Spec, options: Callable[[str], Options]) -> dict[str, pd.DataFrame]:
    """The columns of the bins and score_bands tables that follow from a spec and rows alone. Nothing is fitted."""
    counts = zip(spec.variables, rows.bin_counts(spec.variables), strict=True)
    parts = {"bins": [bin_table(variable, found, options(variable.name)) for variable, found in counts]}
    if spec.scorecard and (bands := spec.scorecard.bands):
        parts["score_bands"] = [bin_table(bands, rows.scores(spec).on(bands), band_options(spec))]
    return {name: stack(listed)[COUNTED] for name, listed in parts.items()}


def _job(name: str, options: Options, policies: Policies, champion: Champion | None) -> Job:
    if champion is None:
        return Job(name, options, policies)
    rules = tuple(rule for rule in champion.spec.rules if rule.variable == name)
    changed = [*(() if options.lock else champion.redefined), *changed_settings(champion.options(name), options)]
    old = champion.spec.by_name
    if name in old and {*map(level_text, old[name].codes)} == {*map(level_text, options.special or ())}:
        changed = [key for key in changed if key != "special"]  # an imported card has codes that no setting gave it
    return Job(name, options, policies, old.get(name), rules, changed, len(old), champion.last_labelled)


def _joint_leaks(rows: Rows, binned: Mapping[str, Binned]) -> dict[str, Reason]:
    amounts = {name: found.row for name, found in binned.items() if found.is_amount}
    names = sorted(amounts, key=lambda name: -amounts[name]["iv"])
    known = {name for name in names if amounts[name]["leaks"]}
    return joint_leaks(names, *some_rows(rows.numbers(names)), known=known) if len(names) > 1 else {}


def _incumbent(champion: Champion, spec: Spec, binned: Mapping[str, Binned]) -> Incumbent | None:
    if champion.spec.scorecard is None:
        return None
    used = [champion.spec.variable(term.variable) for term in champion.spec.scorecard.terms]
    lacking = [v.name for v in used if binned[v.name].is_numeric != (v.type == "numeric")]
    unmoved = [v.name for v in used if v.name in spec.by_name and same_edges(v, spec.variable(v.name))]
    return Incumbent(champion.spec, [v.name for v in used], lacking, champion.last_labelled, unmoved)


def variable_tables(binned: Mapping[str, Binned]) -> dict[str, pd.DataFrame]:
    parts: dict[str, list[Columns]] = defaultdict(list)
    for found in binned.values():
        for name, part in found.tables.items():
            parts[name].append(part)
    rows = sorted((found.row for found in binned.values()), key=lambda row: -row.get("iv", -1))
    return {name: stack(listed) for name, listed in parts.items()} | {"variables": pd.DataFrame(rows)}
