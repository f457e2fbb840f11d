"""What needs action, in words. The verdicts are the tables' own: nothing is computed here."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Literal, NamedTuple

import pandas as pd

from binloom.binning.reasons import Cause
from binloom.binning.stability.findings import Kind, ack_command
from binloom.binning.stability.findings import Level as Levels
from binloom.binning.stability.history import latest_findings
from binloom.report.views import Tables, latest
from binloom.store import Manifest

Level = Literal["alert", "accepted", "watch", "review", "note"]
LEVELS: tuple[Level, ...] = ("alert", "watch", "review", "note")
#: How many findings of one kind, short of an alert, get a line each.
LISTED = 3
#: The page's section for each kind of finding, and the table that the section needs.
_SECTIONS = {
    **dict.fromkeys([Kind.STALE, Kind.MISSING_MONTHS, Kind.CUT_OFF, Kind.DOUBLED, Kind.STRAY_ROWS], "months"),
    **dict.fromkeys([Kind.NO_OUTCOMES, Kind.NO_BADS, Kind.OUTCOMES_BEHIND, Kind.NOT_CONSTANT], "months"),
    **dict.fromkeys(
        [Kind.GINI, Kind.BAD_RATE, Kind.SCORE_BANDS, Kind.GRADES, Kind.SCORE_SHIFT, Kind.SUMMARY], "scorecard"
    ),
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


def of_version(manifest: Manifest, tables: Tables) -> list[Notice]:
    found = [*_variables(tables["variables"]), *_rules(tables), *_scorecard(tables), *_checks(tables)]
    if "periods" in tables:
        found += _stability(tables["periods"])
    if "changes" in tables:
        found += _changes(manifest, tables["changes"])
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


def _count(items: Iterable[object], noun: str) -> str:
    number = len(list(items))
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _about(rows: pd.DataFrame, level: Level, title: str, advice: str, section: str) -> Iterator[Notice]:
    """A finding about the variables in `rows`, if there are any. Their count goes into the title's braces."""
    if names := tuple(rows["variable"]):
        yield Notice(level, title.format(_count(names, "variable")), advice, section, names)


def _variables(table: pd.DataFrame) -> Iterator[Notice]:
    status, leaks, noise = table["status"], table["leaks"], table["noise"].isin([True])
    cases: list[tuple[pd.Series, Level, str, str]] = [
        (leaks, "alert", "Likely leakage in {}", "Exclude any that is known only after the outcome."),
        (status == "fallback", "review", "Fallback bins for {}", "Loosen the limits, or set the cuts."),
        (noise, "note", "No signal in {}", "IV is no higher than chance gives."),
        (status == "dropped", "note", "{} dropped", "The list of variables gives each reason."),
    ]
    for chosen, level, title, advice in cases:
        yield from _about(table[chosen], level, title, advice, "variables")


def _checks(tables: Tables) -> Iterator[Notice]:
    """Failed checks of the user's own suite. A critical one would have stopped the run."""
    if "checks" not in tables or tables["checks"]["passed"].all():
        return
    for severity, failed in tables["checks"].query("not passed").groupby("severity"):
        title = f"{_count(failed['check'], 'data check')} of severity {severity} failed"
        advice = f"Look at the data in: {'; '.join(failed['column'].unique())}."
        yield Notice("watch" if severity == "warning" else "note", title, advice, "checks")


def _stability(months: pd.DataFrame) -> Iterator[Notice]:
    last = latest(months).sort_values("psi", ascending=False)
    month = last["period"].iloc[0]
    cases: list[tuple[Level, str, str]] = [
        ("alert", "unstable", "Rule out a fault in the data. If the change is real, consider a shorter window."),
        ("watch", "starting to move", "Look at the trend, and again next month."),
    ]
    for level, state, advice in cases:
        chosen = last[last["status"] == level]
        yield from _about(chosen, level, f"{{}} {state} in {month}", advice, "stability")


def _changes(manifest: Manifest, changes: pd.DataFrame) -> Iterator[Notice]:
    changed = changes[changes["change"] != "same"]
    advice = f"If you accept the changes, run: binloom promote {manifest.version}"
    yield from _about(changed, "review", f"{{}} changed since version {manifest.parent}", advice, "changes")
    if changed.empty:
        yield Notice("note", f"The same bins as version {manifest.parent}", "No edge or WOE moved.", "changes")


def _rules(tables: Tables) -> Iterator[Notice]:
    steps = tables.get("waterfall")
    if steps is None:
        return
    new = steps[steps["kind"] == "new"]
    if new.empty:
        yield Notice("note", "No new reject rule", "None was both confirmed and worth adding.", "rules")
        return
    before, after = steps[steps["kind"] != "new"].iloc[-1], new.iloc[-1]
    rates = (f"from {before[key]:.2%} to {after[key]:.2%}" for key in ("approval_rate", "bad_rate"))
    advice = "Approvals would go {}, and their bad rate {}.".format(*rates)
    yield Notice("review", f"{_count(new['rule'], 'reject rule')} to consider", advice, "rules")


def _scorecard(tables: Tables) -> Iterator[Notice]:
    if "coefficients" in tables:
        leaning = tuple(tables["coefficients"].dropna(subset="reliance")["variable"].head(3))
        advice = "Each must be known when the decision is made."
        yield Notice("review", "Check what the score leans on most", advice, "scorecard", leaning)
    if "selection" in tables:
        selection = tables["selection"]
        for row in selection[selection["cause"] == Cause.OVERRULED].itertuples():
            title = f"{row.variable} is in the score because the settings overrule a test"
            yield Notice("alert", title, f"It is {row.reason}.", "scorecard", (row.variable,))
        advice = "Every future applicant would share one bin. To use it all the same, name it in scorecard.include."
        clocks = selection[selection["cause"] == Cause.CLOCK]
        yield from _about(clocks, "note", "{} left out as a stand-in for time", advice, "scorecard")
    if "comparison" in tables:
        champion, challenger = tables["comparison"].itertuples()
        seen = "was fitted on" if champion.saw_rows else "never saw"
        title = f"The score's Gini is {challenger.gini:.3f}, against the champion's {champion.gini:.3f}"
        level: Level = "review" if challenger.gini < champion.gini else "note"
        yield Notice(level, title, f"On {champion.rows:,} held-out rows that the champion {seen}.", "scorecard")
