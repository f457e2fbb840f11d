"""What needs action, in words. The verdicts are the tables' own: nothing is computed here."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

import pandas as pd

from binloom.binning.reasons import RuleEvidence
from binloom.report.views import Tables, latest
from binloom.store import Manifest

Level = Literal["alert", "watch", "review", "note"]
LEVELS: tuple[Level, ...] = ("alert", "watch", "review", "note")


class Finding(NamedTuple):
    level: Level
    title: str
    advice: str
    #: The id of the page's section that has the detail.
    section: str
    variables: tuple[str, ...] = ()


def of_version(manifest: Manifest, tables: Tables) -> list[Finding]:
    found = [*_variables(tables["variables"]), *_rules(tables), *_scorecard(tables), *_checks(tables)]
    if "periods" in tables:
        found += _stability(tables["periods"], "consider a shorter window")
    if "changes" in tables:
        found += _changes(manifest, tables["changes"])
    return _worst_first(found)


def of_monitoring(tables: Tables) -> list[Finding]:
    months = tables["monitoring"]
    found = list(_stability(months, "rebin"))
    earlier = months[(months["status"] == "alert") & (months["period"] < latest(months)["period"].iloc[0])]
    if len(earlier):
        title = f"Alerts in {_count(earlier['period'].unique(), 'earlier month')}"
        advice = f"The last was in {earlier['period'].max()}. Check that each has been explained."
        names = earlier.sort_values(["period", "psi"], ascending=False)["variable"].unique()
        found.append(Finding("review", title, advice, "stability", tuple(names)))
    if "monitoring_rules" in tables:
        found += _followed_rules(tables["monitoring_rules"])
    if not latest(months)["labelled"].any():
        advice = "Only the spread of rows over the bins was tested, not their bad rates."
        found.append(Finding("note", "The latest month has no outcomes yet", advice, "stability"))
    return _worst_first(found)


def _worst_first(found: Iterable[Finding]) -> list[Finding]:
    return sorted(found, key=lambda finding: LEVELS.index(finding.level))


def _count(items: Iterable[object], noun: str) -> str:
    number = len(list(items))
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _about(rows: pd.DataFrame, level: Level, title: str, advice: str, section: str) -> Iterator[Finding]:
    """A finding about the variables in `rows`, if there are any. Their count goes into the title's braces."""
    if names := tuple(rows["variable"]):
        yield Finding(level, title.format(_count(names, "variable")), advice, section, names)


def _variables(table: pd.DataFrame) -> Iterator[Finding]:
    status, leaks, noise = table["status"], table["leaks"], table["noise"].isin([True])
    cases: list[tuple[pd.Series, Level, str, str]] = [
        (leaks, "alert", "Likely leakage in {}", "Exclude any that is known only after the outcome."),
        (status == "fallback", "review", "Fallback bins for {}", "Loosen the limits, or set the cuts."),
        (noise, "note", "No signal in {}", "IV is no higher than chance gives."),
        (status == "dropped", "note", "{} dropped", "The list of variables gives each reason."),
    ]
    for chosen, level, title, advice in cases:
        yield from _about(table[chosen], level, title, advice, "variables")


def _checks(tables: Tables) -> Iterator[Finding]:
    """Failed checks of the user's own suite. A critical one would have stopped the run."""
    if "checks" not in tables or tables["checks"]["passed"].all():
        return
    for severity, failed in tables["checks"].query("not passed").groupby("severity"):
        title = f"{_count(failed['check'], 'data check')} of severity {severity} failed"
        advice = f"Look at the data in: {'; '.join(failed['column'].unique())}."
        yield Finding("watch" if severity == "warning" else "note", title, advice, "checks")


def _stability(months: pd.DataFrame, remedy: str) -> Iterator[Finding]:
    last = latest(months).sort_values("psi", ascending=False)
    month = last["period"].iloc[0]
    cases: list[tuple[Level, str, str]] = [
        ("alert", "unstable", f"Rule out a fault in the data. If the change is real, {remedy}."),
        ("watch", "starting to move", "Look at the trend, and again next month."),
    ]
    for level, state, advice in cases:
        chosen = last[last["status"] == level]
        yield from _about(chosen, level, f"{{}} {state} in {month}", advice, "stability")


def _changes(manifest: Manifest, changes: pd.DataFrame) -> Iterator[Finding]:
    changed = changes[changes["change"] != "same"]
    advice = f"If you accept the changes, run: binloom promote {manifest.version}"
    yield from _about(changed, "review", f"{{}} changed since version {manifest.parent}", advice, "changes")
    if changed.empty:
        yield Finding("note", f"The same bins as version {manifest.parent}", "No edge or WOE moved.", "changes")


def _rules(tables: Tables) -> Iterator[Finding]:
    steps = tables.get("waterfall")
    if steps is None:
        return
    new = steps[steps["kind"] == "new"]
    if new.empty:
        yield Finding("note", "No new reject rule", "None was both confirmed and worth adding.", "rules")
        return
    before, after = steps[steps["kind"] != "new"].iloc[-1], new.iloc[-1]
    rates = (f"from {before[key]:.2%} to {after[key]:.2%}" for key in ("approval_rate", "bad_rate"))
    advice = "Approvals would go {}, and their bad rate {}.".format(*rates)
    yield Finding("review", f"{_count(new['rule'], 'reject rule')} to consider", advice, "rules")


def _followed_rules(months: pd.DataFrame) -> Iterator[Finding]:
    last = months[months["evidence"] != RuleEvidence.NONE].sort_values("period").groupby("rule").tail(1)
    if names := list(last["rule"][last["evidence"] == RuleEvidence.NOT_SHOWN]):
        advice = f"The latest Lift could be chance: {', '.join(names)}."
        yield Finding("watch", f"{_count(names, 'rule')} not shown to hold", advice, "rules")


def _scorecard(tables: Tables) -> Iterator[Finding]:
    if "coefficients" in tables:
        leaning = tuple(tables["coefficients"].dropna(subset="reliance")["variable"].head(3))
        advice = "Each must be known when the decision is made."
        yield Finding("review", "Check what the score leans on most", advice, "scorecard", leaning)
    if "comparison" in tables:
        champion, challenger = tables["comparison"].itertuples()
        seen = "was fitted on" if champion.saw_rows else "never saw"
        title = f"The score's Gini is {challenger.gini:.3f}, against the champion's {champion.gini:.3f}"
        level: Level = "review" if challenger.gini < champion.gini else "note"
        yield Finding(level, title, f"On {champion.rows:,} held-out rows that the champion {seen}.", "scorecard")
