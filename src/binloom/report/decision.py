"""The first two questions about a version, in words: what changed, and whether it is better."""

from collections.abc import Iterator
from math import sqrt
from typing import NamedTuple

import pandas as pd

from binloom.binning.reasons import Action
from binloom.binning.scorecard.performance import strictest
from binloom.binning.spec import Spec
from binloom.binning.stability.differences import rejecting
from binloom.binning.stability.promotion import IV_SLACK
from binloom.report.findings import SAME_GINI, counted
from binloom.report.views import Tables
from binloom.store import Manifest

#: How many names a sentence gives.
NAMED = 4
#: The changes that are told, the greatest first: a table, the kinds of change in it, and the words for them.
_CHANGES = [
    ("scorecard_changes", ["removed"], "out of the scorecard"),
    ("scorecard_changes", ["added"], "into the scorecard"),
    ("rule_changes", ["removed"], "out"),
    ("rule_changes", ["added"], "in"),
    ("rule_changes", ["changed"], "changed"),
    ("changes", ["removed"], "no longer binned"),
    ("changes", ["added"], "newly binned"),
    ("changes", ["edges"], "with new bins"),
    ("changes", ["woe"], "with new WOE"),
    ("scorecard_changes", ["edges", "points"], "with new points"),
]


class Answer(NamedTuple):
    headline: str
    lines: list[str]
    #: better, worse, or empty where neither can be said.
    tone: str = ""


def answers(manifest: Manifest, spec: Spec, tables: Tables) -> dict[str, Answer]:
    if manifest.parent is None:
        return {"What it is": _contents(spec, tables), "How good it is": _alone(tables)}
    return {"What changed": _changed(manifest, spec, tables), "Is it better?": _better(manifest, tables)}


def _contents(spec: Spec, tables: Tables) -> Answer:
    binned, rules = counted(spec.variables, "variable"), rejecting(spec)
    lines = [f"{len(spec.variables):,} of {counted(tables['variables'].index, 'column')} were binned."]
    lines += [f"It has {counted(rules, 'reject rule')}: {_some(list(rules))}."] if rules else []
    headline = f"A scorecard of {counted(spec.scorecard.terms, 'variable')}" if spec.scorecard else f"Bins of {binned}"
    return Answer(headline, [*lines, "It was compared with no earlier version."])


def _alone(tables: Tables) -> Answer:
    if "performance" not in tables:
        best = tables["variables"].dropna(subset="iv").head(NAMED)
        ranks = ", ".join(f"{row.variable} {row.iv:.3f}" for row in best.itertuples())
        return Answer("There is no scorecard to measure", [f"The highest IVs are: {ranks}."])
    row = strictest(tables["performance"])
    return Answer(f"Gini {row['gini']:.3f} ({row['sample']})", list(_performance(tables["performance"])))


def _performance(table: pd.DataFrame) -> Iterator[str]:
    for row in table.itertuples():
        interval = f" ({row.gini_lower:.3f} to {row.gini_upper:.3f})" if pd.notna(row.gini_lower) else ""
        rates = f", and {row.bad_rate:.2%} bad for {row.predicted:.2%} predicted" if pd.notna(row.predicted) else ""
        yield f"{row.sample}, {row.rows:,} rows: Gini {row.gini:.3f}{interval}{rates}."


def _changed(manifest: Manifest, spec: Spec, tables: Tables) -> Answer:
    titles, lines = [], []
    for name, kinds, words in _CHANGES:
        if name in tables and len(rows := tables[name][tables[name]["change"].isin(kinds)]):
            noun, is_told = rows.columns[0], kinds[0] in ("removed", "added")
            pairs = zip(rows[noun], rows["reason"].fillna(""), strict=True)
            names = [f"{one} ({why})" if why and is_told else one for one, why in pairs]
            titles.append(f"{counted(names, noun)} {words}")
            lines.append(f"{titles[-1]}: {_some(names)}.")
    if "changes" in tables and (tables["changes"]["change"] == "same").all():
        lines.append("Every variable keeps its bins and WOE.")
    if "rule_changes" in tables and (tables["rule_changes"]["change"] == "same").all():
        lines.append("The rules are the same.")
    if (spec.scorecard and "scorecard_changes" not in tables) or (rejecting(spec) and "rule_changes" not in tables):
        lines.append(f"The changes in points and rules since version {manifest.parent} are not known.")
    headline = ", ".join(titles[:3]) + ", and more" * (len(titles) > 3)
    return Answer(headline or "No change in bins, points or rules was found", lines)


def _better(manifest: Manifest, tables: Tables) -> Answer:
    old = f"version {manifest.parent}"
    if "scorecard_changes" in tables and (tables["scorecard_changes"]["change"] == "same").all():
        return Answer(f"It gives the same scores as {old}", _alone(tables).lines)
    if "comparison" in tables:
        return _by_gini(old, tables)
    if "performance" in tables:
        cause = f"That takes held-out loans, a refit without them, and a scorecard of {old} that can score them."
        return Answer(f"Its score could not be compared with {old}", [cause, *_alone(tables).lines])
    return _by_woe(old, tables["variables"])


def _by_gini(old: str, tables: Tables) -> Answer:
    (champion, challenger), known = tables["comparison"].itertuples(), strictest(tables["performance"])
    gain = challenger.gini - champion.gini
    # The width of an interval goes with one over the root of its rows.
    margin = (known["gini_upper"] - known["gini_lower"]) / 2 * sqrt(known["rows"] / champion.rows)
    lines = [
        f"On {champion.rows:,} held-out rows, a refit without them has Gini {challenger.gini:.3f}"
        + f" against {champion.gini:.3f}."
        + (f" Either has a margin of error of about {margin:.3f}." if pd.notna(margin) else "")
    ]
    lines += [f"{old.capitalize()} was fitted on those rows, which favours it."] * champion.saw_rows
    lines += ["The manual bins may have been chosen on those rows, which favours this version."] * challenger.saw_rows
    if "swap" in tables:
        swap = tables["swap"].set_index("group")
        sides = (
            f"{row['rows']:,.0f} swap {side}" + (f" ({row['bad_rate']:.1%} bad)" if pd.notna(row["bad_rate"]) else "")
            for side in ("in", "out")
            for row in [swap.loc[f"swapped {side}"]]
        )
        approved = swap["share"][["swapped in", "approved by both"]].sum()
        lines.append(
            f"At {approved:.0%} approval, {' and '.join(sides)}. This version was fitted on them, which flatters it."
        )
    if pd.isna(gain):
        return Answer(f"The held-out rows cannot tell it from {old}", ["They lack goods or bads."])
    if abs(gain) < SAME_GINI:
        return Answer(f"It ranks risk about as well as {old}", lines)
    tone, is_favoured = ("better", challenger.saw_rows) if gain > 0 else ("worse", champion.saw_rows)
    doubt = "" if abs(gain) > margin else ", though that could be chance"
    doubt += f", {'and the test is not fair' if doubt else 'but not in a fair test'}" * bool(is_favoured)
    return Answer(f"It ranks risk {tone} than {old}{doubt}", lines, "" if doubt else tone)


def _by_woe(old: str, variables: pd.DataFrame) -> Answer:
    """With no scorecard, each new WOE is judged alone."""
    changed = variables[variables["decision"].isin([Action.REFRESH, Action.RECUT])]
    if changed.empty:
        return Answer(f"The variables that it shares with {old} are the same", ["There is no scorecard to compare."])
    gain = changed["later_gain"]
    groups = {
        "better": gain > IV_SLACK,
        "worse": gain < -IV_SLACK,
        "about the same": gain.abs() <= IV_SLACK,
        "not tested": gain.isna(),
    }
    found = {verdict: list(changed["variable"][chosen]) for verdict, chosen in groups.items() if chosen.any()}
    lines = [f"{verdict.capitalize()}: {_some(names)}." for verdict, names in found.items()]
    headline = ", ".join(f"{counted(names, 'variable')} {verdict}" for verdict, names in found.items())
    return Answer(headline, [f"With no scorecard, each new WOE is tried on loans that {old} never saw.", *lines])


def _some(names: list[str]) -> str:
    if len(names) > NAMED + 1:
        names = [*names[:NAMED], f"and {len(names) - NAMED:,} more"]
    return ("; " if any(name.endswith(")") for name in names) else ", ").join(names)
