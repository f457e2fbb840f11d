"""What needs action, in words. The figures are the tables' own: no rows are read here."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from math import sqrt
from typing import Literal, NamedTuple

import pandas as pd

from binloom.binning.reasons import Cause
from binloom.binning.scorecard.assessment import TRAINING
from binloom.binning.stability.findings import OF_SCORE, Kind, ack_command
from binloom.binning.stability.findings import Level as Levels
from binloom.binning.stability.history import latest_findings
from binloom.report import facts
from binloom.report.views import Tables, latest
from binloom.report.wording import OF_BINARY, OF_CONTINUOUS, Wording
from binloom.sql.conditions import condition_columns
from binloom.store import Manifest

Level = Literal["alert", "accepted", "watch", "review", "note"]
LEVELS: tuple[Level, ...] = ("alert", "watch", "review", "note")
#: How many findings of one kind, short of an alert, get a line each.
LISTED = 3
#: Two models are called the same if their figures are nearer than this.
SAME_FIT = {"gini": 0.01, "r2": 0.005}
#: A bad rate or a mean that misses its prediction is a finding if its p-value is under this.
SIGNIFICANCE = 0.01
#: The page's section for each kind of finding, and the table that the section needs.
_SECTIONS = {
    **dict.fromkeys([Kind.STALE, Kind.MISSING_MONTHS, Kind.CUT_OFF, Kind.DOUBLED, Kind.STRAY_ROWS], "months"),
    **dict.fromkeys([Kind.NO_OUTCOMES, Kind.NO_BADS, Kind.OUTCOMES_BEHIND, Kind.NOT_CONSTANT], "months"),
    **dict.fromkeys([*OF_SCORE, Kind.SCORE_BANDS, Kind.GRADES, Kind.SCORE_SHIFT, Kind.SUMMARY], "scorecard"),
    **dict.fromkeys([Kind.RULE_HITS, Kind.RULE_LIFT], "rules"),
}
_NEEDS = {"months": "monitoring_months", "scorecard": "monitoring_score", "rules": "monitoring_rules"}


class Notice(NamedTuple):
    level: Level
    title: str
    advice: str
    #: The id of the page's section that has the detail.
    section: str
    variables: tuple[str, ...] = ()
    #: The flag that these variables, and no others, have in the list.
    flag: str = ""


def of_version(manifest: Manifest, tables: Tables) -> list[Notice]:
    """The report is sealed with the version, so these say nothing that a later promotion could make untrue."""
    words = OF_CONTINUOUS if manifest.data.layout.scale else OF_BINARY
    found = [*_outliers(manifest), *_losses(tables, words), *_variables(tables["variables"], words), *_rules(tables)]
    found += [*_scorecard(tables, words), *_checks(tables)]
    if "periods" in tables:
        found += _stability(manifest, tables, words)
    if "samples" in tables and "scorecard" in tables:
        found += _fading(manifest, tables, words)
    if "performance" in tables:
        found += _performance(manifest, tables, words)
    return _worst_first(found)


def of_monitoring(tables: Tables) -> list[Notice]:
    """The monitor's latest verdict. Many findings of one kind that need no action become one line."""
    if "monitoring_findings" not in tables:
        return []
    notices, names = [], set(tables["monitoring"]["variable"])
    for (level, kind), group in groupby(latest_findings(tables)[1], lambda finding: (finding.level, finding.kind)):
        found, section = list(group), _SECTIONS.get(kind, "stability")
        shown = found if level is Levels.ALERT or len(found) <= LISTED else found[: LISTED - 1]
        for finding in shown:
            advice = (
                f"{finding.advice} To accept it: {ack_command(finding.name)}"
                if level is Levels.ALERT
                else finding.advice
            )
            is_there = section == "stability" or _NEEDS[section] in tables
            notices.append(
                Notice(
                    level.value, finding.title, advice, section if is_there else "months", tuple({finding.name} & names)
                )
            )
        if rest := tuple(finding.name for finding in found[len(shown) :]):
            notices.append(
                Notice(
                    level.value, f"{len(rest):,} more like that", "", "findings", tuple(n for n in rest if n in names)
                )
            )
    return notices


def _worst_first(found: Iterable[Notice]) -> list[Notice]:
    return sorted(found, key=lambda finding: LEVELS.index(finding.level))


def counted(items: Iterable[object], noun: str) -> str:
    number = len(list(items))
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _about(rows: pd.DataFrame, level: Level, title: str, advice: str, section: str, flag: str = "") -> Iterator[Notice]:
    """A finding about the variables in `rows`, if there are any. Their count goes into the title's braces."""
    if names := tuple(rows["variable"]):
        yield Notice(level, title.format(counted(names, "variable")), advice, section, names, flag)


def _outliers(manifest: Manifest) -> Iterator[Notice]:
    if note := facts.outliers(manifest):
        title, _, advice = note.partition(". ")
        yield Notice("alert", title, f"{advice}.", "data-and-samples")
    for title in facts.sample_outliers(manifest):
        yield Notice("review", title, "Check those rows before you trust that sample's figures.", "data-and-samples")


def _variables(table: pd.DataFrame, words: Wording) -> Iterator[Notice]:
    by_chance = f"{words.column(words.power).heading} is no higher than chance gives."
    fallback, dropped = (table["status"] == status for status in ("fallback", "dropped"))
    cases: list[tuple[pd.Series, str, Level, str, str]] = [
        (table["leaks"], "leakage", "alert", "Likely leakage in {}", "Exclude any known only after the outcome."),
        (fallback, "fallback", "review", "Fallback bins for {}", "Loosen the limits, or set the cuts."),
        (table["noise"].isin([True]), "noise", "note", "No signal in {}", by_chance),
        (dropped, "dropped", "note", "{} dropped", "Each is listed with its reason."),
    ]
    for chosen, flag, level, title, advice in cases:
        yield from _about(table[chosen], level, title, advice, "variables", flag)


def _checks(tables: Tables) -> Iterator[Notice]:
    """Failed checks of the user's own suite. A critical one would have stopped the run."""
    if "checks" not in tables or tables["checks"]["passed"].all():
        return
    for severity, failed in tables["checks"].query("not passed").groupby("severity"):
        title = f"{counted(failed['check'], 'data check')} of severity {severity} failed"
        advice = f"Look at the data in: {'; '.join(failed['column'].unique())}."
        yield Notice("watch" if severity == "warning" else "note", title, advice, "checks")


def _stability(manifest: Manifest, tables: Tables, words: Wording) -> Iterator[Notice]:
    """A variable that neither the scorecard nor the rule set uses needs no action, however it moves."""
    last = latest(tables["periods"]).sort_values("psi", ascending=False)
    month, used = last["period"].iloc[0], {*tables.get("scorecard", last)["variable"]}
    used |= {*tables["rules"].query("in_set")["variable"]} if "rules" in tables else set()
    live = manifest.settings.rules.live.values() if manifest.settings.rules else ()
    tested = {name.casefold() for condition in live for name in condition_columns(condition)}
    used |= {name for name in last["variable"] if name.casefold() in tested}
    is_used, status = last["variable"].isin(used), last["status"]
    fault = "Rule out a fault in the data. If the change is real, consider a shorter window."
    cases: list[tuple[pd.Series, Level, str, str]] = [
        (is_used & (status == "alert"), "alert", "unstable", fault),
        (is_used & (status == "watch"), "watch", "starting to move", "Look at the trend."),
        (~is_used & (status != "ok"), "note", f"outside the {words.score} moved", ""),
    ]
    for chosen, level, state, advice in cases:
        yield from _about(last[chosen], level, f"{{}} {state} in {month}", advice, "stability")


def _fading(manifest: Manifest, tables: Tables, words: Wording) -> Iterator[Notice]:
    """The model's variables that lose over half their strength in a sample, by over three standard errors.

    Strength is Gini or, with a continuous target, the correlation: the root of the share of variance explained.
    """
    is_continuous, table = words is OF_CONTINUOUS, tables["samples"]
    table = table.assign(strength=table["explained"].clip(lower=0) ** 0.5 if is_continuous else table["gini"])
    strengths = table.pivot(index="variable", columns="sample", values="strength")
    strengths = strengths.reindex(tables["scorecard"]["variable"].unique())
    fall = "variance explained is under a quarter" if is_continuous else "Gini is under half"
    for name, sample in manifest.data.samples.items():
        sizes = [sample.labelled] if is_continuous else [3 * (sample.goods or 0), 3 * (sample.bads or 0)]
        if name in strengths and all(sizes):
            loss, error = strengths[TRAINING] - strengths[name], sqrt(sum(1 / size for size in sizes))
            if faded := tuple(strengths.index[(loss > strengths[TRAINING] / 2) & (loss > 3 * error)]):
                title = f"In {name}, {fall} of training's for {counted(faded, 'variable')} of the {words.score}"
                yield Notice("review", title, "See “Variables by sample”.", "stability", faded)


def _losses(tables: Tables, words: Wording) -> Iterator[Notice]:
    """What the parent had, and this version has not."""
    for name, title in {"scorecard_changes": f"{{}} left the {words.model}", "changes": "{} no longer binned"}.items():
        if name in tables:
            lost = tables[name].query("change == 'removed'")
            yield from _about(lost, "review", title, "The changes give each reason.", "changes")
    if "rule_changes" in tables and len(lost := tables["rule_changes"].query("change == 'removed'")):
        advice = f"These no longer reject anyone: {', '.join(lost['rule'])}."
        yield Notice("review", f"{counted(lost['rule'], 'rule')} left the rule set", advice, "changes")


def _rules(tables: Tables) -> Iterator[Notice]:
    steps = tables.get("waterfall")
    if steps is None:
        return
    new = steps[steps["kind"].isin(["new", "changed"])]
    if new.empty:
        yield Notice("note", "No new reject rule", "No other was both confirmed and worth adding.", "rules")
        return
    before, after = steps[steps["kind"].isin(["start", "live"])].iloc[-1], steps.iloc[-1]
    rates = (f"from {before[key]:.2%} to {after[key]:.2%}" for key in ("approval_rate", "bad_rate"))
    advice = "The mined rules together take approvals {}, and their bad rate {}.".format(*rates)
    kind = " or ".join(sorted({*new["kind"]}, reverse=True))
    yield Notice("review", counted(new["rule"], f"{kind} reject rule"), advice, "rules")


def _scorecard(tables: Tables, words: Wording) -> Iterator[Notice]:
    if "coefficients" in tables:
        leaning = tuple(tables["coefficients"].dropna(subset="reliance")["variable"].head(3))
        advice = "Each must be known when the decision is made."
        yield Notice("review", f"Check what the {words.score} leans on most", advice, "scorecard", leaning)
    for row in tables["cautions"].itertuples() if "cautions" in tables else ():
        title, _, advice = row.caution.partition(". ")
        yield Notice("review", title, f"{advice}.", "scorecard")
    if "selection" in tables:
        selection = tables["selection"]
        for row in selection[selection["cause"] == Cause.OVERRULED].itertuples():
            title = f"{row.variable} is in the {words.score} because the settings overrule a test"
            yield Notice("alert", title, f"It is {row.reason}.", "scorecard", (row.variable,))
        advice = "Every future applicant would share one bin. To use it all the same, name it in scorecard.include."
        clocks = selection[selection["cause"] == Cause.CLOCK]
        yield from _about(clocks, "note", "{} left out as a stand-in for time", advice, "scorecard")


def _performance(manifest: Manifest, tables: Tables, words: Wording) -> Iterator[Notice]:
    if "comparison" in tables and not ("scorecard_changes" in tables and "point_changes" not in tables):
        champion, _ = tables["comparison"].itertuples()
        before, after = tables["comparison"][words.fit]
        if after < before - SAME_FIT[words.fit]:
            title = f"{words.fit_name} is {after:.3f}, against {before:.3f} for version {manifest.parent}"
            seen = "was fitted on" if champion.saw_rows else "never saw"
            yield Notice("review", title, f"On {champion.rows:,} held-out rows that it {seen}.", "changes")
    if not (manifest.settings.scorecard and manifest.settings.scorecard.bad_rate):  # which moves every PD on purpose
        for row in tables["performance"].query(f"calibration_p < {SIGNIFICANCE}").to_dict("records"):
            actual, predicted = (words.rounded(key, row[key]) for key in (words.actual, words.predicted))
            found = f"the mean is {actual}" if words is OF_CONTINUOUS else f"{actual} are bad"
            title = f"In {row['sample']}, {found} and the {words.score} predicts {predicted}"
            yield Notice("review", title, "That is more than chance explains.", "calibration")
    for sample, over in (
        tables["grades"].query(f"over_p < {SIGNIFICANCE}").groupby("sample") if "grades" in tables else ()
    ):
        title = f"In {sample}, the bad rate is over the highest PD in {counted(over['grade'], 'grade')}"
        yield Notice("review", title, f"See {', '.join(over['grade'])}.", "calibration")
