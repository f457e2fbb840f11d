"""The engine: from rows, resolved settings and a champion to a spec and its tables."""

import logging
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from binloom.binning.binned import Binned, Job, bin_variable, dropped
from binloom.binning.fit.bin_table import bin_table
from binloom.binning.fit.joint_leakage import joint_leaks, some_rows
from binloom.binning.options import Options
from binloom.binning.paired import bin_pair
from binloom.binning.policy import Policies
from binloom.binning.reasons import Cause, Reason
from binloom.binning.rows import Rows
from binloom.binning.rules.rule_set import choose_rules
from binloom.binning.scorecard.assessment import band_options
from binloom.binning.scorecard.comparison import Incumbent
from binloom.binning.scorecard.fitting import Contest, fit_scorecard
from binloom.binning.spec import Rule, Spec, columns_of
from binloom.binning.spec.values import level_text, number_text
from binloom.binning.stability.changes import same_edges
from binloom.binning.stability.decision import changed_settings
from binloom.binning.stability.differences import differences
from binloom.binning.stability.periods import sample_table
from binloom.binning.tables import Columns, conform, stack
from binloom.errors import GateError, InputError, suggest

log = logging.getLogger("binloom")

#: The columns that a recount confirms, by the type of target.
COUNTED = {
    "binary": ["variable", "bin", "rows", "good", "bad", "weighted_good", "weighted_bad", "woe", "observed_woe", "iv"],
    "continuous": ["variable", "bin", "rows", "obs", "weighted_obs", "mean", "deviation", "zero_share", "spec_mean"],
}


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
    #: Its columns that `derive` now defines otherwise. Their old bins are of other quantities.
    rederived: Sequence[str] = ()


@dataclass(frozen=True)
class Built:
    spec: Spec
    tables: Mapping[str, pd.DataFrame]
    #: The one value of each variable that varies only among rows with no outcome. Its one bin would hide any shift.
    constants: Mapping[str, str]


class Steps:
    """The engine's steps, as plain calls. A flow overrides them to run each as a Prefect task."""

    bin_pair = staticmethod(bin_pair)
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
    steps = steps or Steps()
    binned = bin_all(rows, options, policies, champion, screened_out, steps)
    variables = tuple(found.result.variable for found in binned.values() if not isinstance(found.result, Reason))
    if not variables:
        reasons = [f"  {name}: {found.result}" for name, found in binned.items()]
        raise GateError("\n".join(["No variable could be binned, so nothing was published.", *reasons[:20]]))
    woe_sign = next(iter(options.values())).woe_sign or "good_over_bad"
    spec = Spec(target=rows.layout.target_type, woe_sign=woe_sign, variables=variables)
    tables, shifts = variable_tables(binned), list(sample_table(variables, rows, samples)) if samples else []
    if samples:
        tables["samples"] = stack(shifts)
    if policies.rules:
        log.info("Confirming rules")
        candidates = [candidate for found in binned.values() for candidate in found.candidates]
        axes = [found.trial for found in binned.values() if found.trial and found.trial.axis]
        kept = [rule for rule in champion.spec.rules if _has_both_halves(rule, champion.spec, spec)] if champion else []
        spec, rule_tables = steps.choose_rules(rows, candidates, spec, policies.rules, axes, kept)
        tables |= rule_tables
    if policies.scorecard:
        log.info("Fitting the model" if spec.is_continuous else "Fitting the scorecard")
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


def bin_all(
    rows: Rows,
    options: Mapping[str, Options],
    policies: Policies,
    champion: Champion | None,
    screened_out: Mapping[str, Reason],
    steps: Steps | None = None,
) -> dict[str, Binned]:
    """What becomes of each column, and of each pair, in order of name."""
    steps, old = steps or Steps(), champion.spec.by_name if champion else {}
    gone = dict.fromkeys(old, Cause.ABSENT.reason()) | dict(screened_out)
    binned = {name: dropped(name, reason, old.get(name)) for name, reason in gone.items()}
    spelled = _spelling(options.keys() - policies.pairs.keys() | screened_out.keys())
    pairs = {name: [*map(spelled, halves)] for name, halves in policies.pairs.items()}
    paired = {half for halves in pairs.values() for half in halves}
    jobs = {name: _job(name, own, policies, champion) for name, own in options.items()}
    singles = [
        replace(job, is_paired=True) if name in paired else job for name, job in jobs.items() if name not in pairs
    ]
    binned |= {job.name: found for job, found in zip(singles, steps.bin_variables(rows, singles), strict=True)}
    if (policies.rules or policies.scorecard) and not rows.layout.scale:
        binned |= {name: binned[name].leaking(reason) for name, reason in _joint_leaks(rows, binned).items()}
    binned |= {name: steps.bin_pair(rows, jobs[name], [binned[half] for half in own]) for name, own in pairs.items()}
    return dict(sorted(binned.items()))


def recount(rows: Rows, spec: Spec, options: Callable[[str], Options]) -> dict[str, pd.DataFrame]:
    """The columns of the bins and score_bands tables that follow from a spec and rows alone. Nothing is fitted."""
    counts = zip(spec.variables, rows.bin_counts(spec.variables), strict=True)
    parts = {"bins": [bin_table(variable, found, options(variable.name)) for variable, found in counts]}
    if spec.scorecard and (bands := spec.scorecard.bands):
        parts["score_bands"] = [bin_table(bands, rows.scores(spec).on(bands), band_options(spec))]
    return {name: stack(listed)[COUNTED[spec.target]] for name, listed in parts.items()}


def _spelling(names: Collection[str]) -> Callable[[str], str]:
    """A function from a name in a pair to its column's."""
    known = {name.casefold(): name for name in names}

    def spelled(name: str) -> str:
        if name.casefold() not in known:
            raise InputError(f"pairs: there is no variable {name!r}, or it is excluded.{suggest(name, names)}")
        return known[name.casefold()]

    return spelled


def _job(name: str, options: Options, policies: Policies, champion: Champion | None) -> Job:
    if champion is None:
        return Job(name, options, policies)
    rules = tuple(rule for rule in champion.spec.rules if rule.variable == name and not rule.also)
    changed = [*(() if options.lock else champion.redefined), *changed_settings(champion.options(name), options)]
    changed += ["derive"] * (name in champion.rederived)
    old = champion.spec.by_name
    if name in old and {*map(level_text, old[name].codes)} == {*map(level_text, options.special or ())}:
        changed = [key for key in changed if key != "special"]  # an imported card has codes that no setting gave it
    return Job(name, options, policies, old.get(name), rules, changed, len(old), champion.last_labelled)


def _has_both_halves(rule: Rule, old: Spec, new: Spec) -> bool:
    """Whether a champion's rule has two conditions, and both still mean what they did."""
    pairs = [(old.by_name[part.variable], new.by_name.get(part.variable)) for part in rule.parts]
    return len(pairs) > 1 and all(now and (was.type, {*was.codes}) == (now.type, {*now.codes}) for was, now in pairs)


def _joint_leaks(rows: Rows, binned: Mapping[str, Binned]) -> dict[str, Reason]:
    amounts = {name: found.row for name, found in binned.items() if found.is_amount}
    names = sorted(amounts, key=lambda name: (-amounts[name]["iv"], name))
    known = {name for name in names if amounts[name]["leaks"]}
    return joint_leaks(names, *some_rows(rows.numbers(names)), known=known) if len(names) > 1 else {}


def _incumbent(champion: Champion, spec: Spec, binned: Mapping[str, Binned]) -> Incumbent | None:
    if champion.spec.scorecard is None:
        return None
    used = [champion.spec.variable(term.variable) for term in champion.spec.scorecard.terms]
    singles = [single for variable in used for single in variable.singles]
    lacking = sorted({v.name for v in singles if binned[v.name].is_numeric != (v.type == "numeric")})
    lacking += [v.name for v in used if v.name not in lacking and {*columns_of([v])} & {*champion.rederived}]
    unmoved = [v.name for v in used if v.name in spec.by_name and same_edges(v, spec.variable(v.name))]
    return Incumbent(champion.spec, [v.name for v in used], lacking, champion.last_labelled, unmoved)


def variable_tables(binned: Mapping[str, Binned]) -> dict[str, pd.DataFrame]:
    parts: dict[str, list[Columns]] = defaultdict(list)
    for found in binned.values():
        for name, part in found.tables.items():
            parts[name].append(part)
    rows = [found.row for found in sorted(binned.values(), key=lambda found: -getattr(found.result, "power", -1))]
    return {name: stack(listed) for name, listed in parts.items()} | {"variables": pd.DataFrame(rows)}
