"""What needs action, in words. The verdicts are the tables' own: nothing is computed here."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

import pandas as pd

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
    found = [*_variables(tables["variables"]), *_rules(tables), *_scorecard(tables)]
    if "periods" in tables:
        found += _stability(tables["periods"])
    if "changes" in tables:
        found += _changes(manifest, tables["changes"])
    return _worst_first(found)


def of_monitoring(tables: Tables) -> list[Finding]:
    months = tables["monitoring"]
    found = list(_stability(months))
    earlier = months[(months["status"] == "alert") & (months["period"] < latest(months)["period"].iloc[0])]
    if len(earlier):
        title = f"Alerts in {_count(earlier['period'].unique(), 'earlier month')}"
        advice = f"The last was in {earlier['period'].max()}. Check that each has been explained."
        found.append(Finding("review", title, advice, "stability", tuple(earlier["variable"].unique())))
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
    binned = table[table["status"] != "dropped"]
    for rows, level, title, advice in (
        (
            binned[binned["leakage"] != ""],
            "alert",
            "Likely leakage in {}",
            "Exclude any that is known only after the outcome.",
        ),
        (
            binned[binned["status"] == "fallback"],
            "review",
            "Fallback bins for {}",
            "The method found no bins within its limits. Loosen them, or set the cuts.",
        ),
        (table[table["noise"].isin([True])], "note", "No signal in {}", "IV is no higher than chance gives."),
        (table[table["status"] == "dropped"], "note", "{} dropped", "Open one for the reason."),
    ):
        yield from _about(rows, level, title, advice, "variables")  # type: ignore[arg-type]


def _stability(months: pd.DataFrame) -> Iterator[Finding]:
    last = latest(months).sort_values("psi", ascending=False)
    month = last["period"].iloc[0]
    steps: dict[Level, tuple[str, str]] = {
        "alert": ("unstable", "Rule out a fault in the data first. If the change is real, rebin."),
        "watch": ("starting to move", "Look at the trend, and again next month."),
    }
    for level, (state, advice) in steps.items():
        yield from _about(
            last[last["status"] == level], level, f"{{}} {state} in {month}", advice, "stability"
        )


def _changes(manifest: Manifest, changes: pd.DataFrame) -> Iterator[Finding]:
    changed = changes[changes["change"] != "same"]
    advice = f"If you accept the changes, run: binloom promote {manifest.version}"
    yield from _about(changed, "review", f"{{}} changed since version {manifest.parent}", advice, "changes")
    if changed.empty:
        yield Finding(
            "note", f"The same bins as version {manifest.parent}", "No edge or WOE moved.", "changes"
        )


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
    last = months[months["evidence"] != "no evidence"].sort_values("period").groupby("rule").tail(1)
    if names := list(last["rule"][last["evidence"] == "not shown"]):
        advice = f"The latest Lift could be chance: {', '.join(names)}."
        yield Finding("watch", f"{_count(names, 'rule')} not shown to hold", advice, "rules")


def _scorecard(tables: Tables) -> Iterator[Finding]:
    if "coefficients" in tables:
        leaning = tuple(tables["coefficients"].dropna(subset="reliance")["variable"].head(3))
        advice = "Check that what it leans on most is known at the decision:"
        yield Finding("review", "The scorecard was fitted", advice, "scorecard", leaning)
    if "comparison" in tables:
        champion, challenger = tables["comparison"].itertuples()
        seen = ", which the champion was fitted on" if champion.saw_rows else ""
        title = f"Gini {challenger.gini:.3f}, against the champion's {champion.gini:.3f}"
        level: Level = "review" if challenger.gini < champion.gini else "note"
        yield Finding(level, title, f"On {champion.rows:,} held-out rows{seen}.", "scorecard")
