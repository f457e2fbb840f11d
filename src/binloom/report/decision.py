"""The first two questions about a version, in words: what changed, and whether it is better."""

from collections.abc import Iterator
from math import sqrt
from typing import NamedTuple

import pandas as pd

from binloom.binning.fit.statistics import Continuous
from binloom.binning.reasons import Action
from binloom.binning.scorecard.performance import strictest
from binloom.binning.spec import Spec
from binloom.binning.stability.differences import rejecting
from binloom.binning.stability.promotion import IV_SLACK
from binloom.report.findings import SAME_FIT, counted
from binloom.report.views import Tables, strength
from binloom.report.wording import OF_CONTINUOUS, Wording, model_kind, wording
from binloom.store import Manifest

#: How many names a sentence gives.
NAMED = 4
#: The changes that are told, the greatest first: a table, the kinds of change in it, and the words for them.
_CHANGES = [
    ("scorecard_changes", ["removed"], "out of the {0.model}"),
    ("scorecard_changes", ["added"], "into the {0.model}"),
    ("rule_changes", ["removed"], "out"),
    ("rule_changes", ["added"], "in"),
    ("rule_changes", ["changed"], "changed"),
    ("changes", ["removed"], "no longer binned"),
    ("changes", ["added"], "newly binned"),
    ("changes", ["edges"], "with new bins"),
    ("changes", ["woe", "means"], "with new {0.values}"),
    ("scorecard_changes", ["edges", "points", "effects"], "with new {0.contributions}"),
]


class Answer(NamedTuple):
    headline: str
    lines: list[str]
    #: better, worse, or empty where neither can be said.
    tone: str = ""


def answers(manifest: Manifest, spec: Spec, tables: Tables) -> dict[str, Answer]:
    words = wording(spec)
    if manifest.parent is None:
        worth = "How well it predicts" if spec.is_continuous else "How good it is"
        return {"What it is": _contents(spec, tables), worth: _alone(tables, words)}
    return {"What changed": _changed(manifest, spec, tables), "Is it better?": _better(manifest, tables, words)}


def _contents(spec: Spec, tables: Tables) -> Answer:
    binned, rules = counted(spec.variables, "variable"), rejecting(spec)
    lines = [f"{len(spec.variables):,} of {counted(tables['variables'].index, 'column')} were binned."]
    lines += [f"It has {counted(rules, 'reject rule')}: {_some(list(rules))}."] if rules else []
    headline = f"Bins of {binned}"
    if card := spec.scorecard:
        kind = f"{model_kind(card)} model" if card.link else "scorecard"
        headline = f"A {kind} of {counted(card.terms, 'variable')}"
    return Answer(headline, [*lines, "It was compared with no earlier version."])


def _alone(tables: Tables, words: Wording) -> Answer:
    is_continuous = words is OF_CONTINUOUS
    if "performance" not in tables:
        column = strength(tables["variables"])
        best = tables["variables"].set_index("variable")[column].dropna().head(NAMED)
        form, highest = (".2%", "shares of variance explained") if is_continuous else (".3f", "IVs")
        highest += ", with outliers capped," * (column == "capped_explained")
        ranks = ", ".join(f"{name} {power:{form}}" for name, power in best.items())
        return Answer(f"There is no {words.model} to measure", [f"The highest {highest} are: {ranks}."])
    row, lines = strictest(tables["performance"]), (_predicting if is_continuous else _ranking)(tables["performance"])
    return Answer(f"{words.fit_name} {row[words.fit]:.3f} ({row['sample']})", list(lines))


def _ranking(table: pd.DataFrame) -> Iterator[str]:
    for row in table.itertuples():
        interval = f" ({row.gini_lower:.3f} to {row.gini_upper:.3f})" if pd.notna(row.gini_lower) else ""
        rates = f", and {row.bad_rate:.2%} bad for {row.predicted:.2%} predicted" if pd.notna(row.predicted) else ""
        yield f"{row.sample}, {row.rows:,} rows: Gini {row.gini:.3f}{interval}{rates}."


def _predicting(table: pd.DataFrame) -> Iterator[str]:
    for row in table.itertuples():
        fit = f"R² {row.r2:.3f}" + f" ({row.capped_r2:.3f} with outliers capped)" * pd.notna(row.capped_r2)
        rank = f"rank correlation {row.rank_correlation:.3f} ({row.rank_lower:.3f} to {row.rank_upper:.3f})"
        actual, predicted = (OF_CONTINUOUS.rounded("mean", value) for value in (row.mean, row.predicted_mean))
        known = "".join(f"{text}, " for text, value in ((fit, row.r2), (rank, row.rank_correlation)) if pd.notna(value))
        yield f"{row.sample}, {row.rows:,} rows: {known}a mean of {actual} for {predicted} predicted."


def _changed(manifest: Manifest, spec: Spec, tables: Tables) -> Answer:
    words, titles, lines = wording(spec), [], []
    for name, kinds, fate in _CHANGES:
        if name in tables and len(rows := tables[name][tables[name]["change"].isin(kinds)]):
            noun, is_told = rows.columns[0], kinds[0] in ("removed", "added")
            pairs = zip(rows[noun], rows["reason"].fillna(""), strict=True)
            names = [f"{one} ({why})" if why and is_told else one for one, why in pairs]
            titles.append(f"{counted(names, noun)} {fate.format(words)}")
            lines.append(f"{titles[-1]}: {_some(names)}.")
    if "changes" in tables and (tables["changes"]["change"] == "same").all():
        lines.append(f"Every variable keeps its bins and {words.values}.")
    if "rule_changes" in tables and (tables["rule_changes"]["change"] == "same").all():
        lines.append("The rules are the same.")
    if (spec.scorecard and "scorecard_changes" not in tables) or (rejecting(spec) and "rule_changes" not in tables):
        unknown = "effects" if spec.is_continuous else "points and rules"
        lines.append(f"The changes in {unknown} since version {manifest.parent} are not known.")
    headline = ", ".join(titles[:3]) + ", and more" * (len(titles) > 3)
    compared = "bins, means or effects" if spec.is_continuous else "bins, points or rules"
    return Answer(headline or f"No change in {compared} was found", lines)


def _better(manifest: Manifest, tables: Tables, words: Wording) -> Answer:
    old = f"version {manifest.parent}"
    if "scorecard_changes" in tables and (tables["scorecard_changes"]["change"] == "same").all():
        # Equal effects are not yet equal predictions, which have an intercept too.
        same = "has the same effects" if words is OF_CONTINUOUS else "gives the same scores"
        return Answer(f"It {same} as {old}", _alone(tables, words).lines)
    if "comparison" in tables:
        return _by_model(old, tables, words)
    if "performance" in tables:
        cause = f"That takes held-out loans, a refit without them, and a {words.model} of {old} that can score them."
        return Answer(f"Its {words.score} could not be compared with {old}", [cause, *_alone(tables, words).lines])
    return _by_variable(old, tables["variables"], words)


def _margin(tables: Tables, words: Wording) -> float:
    """Half the width of the 95% interval of either model's figure, on the rows that they are compared on."""
    compared, known = tables["comparison"], strictest(tables["performance"])
    rows = compared["rows"].iloc[0]
    if words is OF_CONTINUOUS:  # Olkin and Finn's standard error of R²
        return float(1.96 * 2 * (compared["r2"].abs() ** 0.5 * (1 - compared["r2"])).max() / sqrt(rows))
    # The width of an interval goes with one over the root of its rows.
    return float((known["gini_upper"] - known["gini_lower"]) / 2 * sqrt(known["rows"] / rows))


def _by_model(old: str, tables: Tables, words: Wording) -> Answer:
    (champion, challenger), (before, after) = tables["comparison"].itertuples(), tables["comparison"][words.fit]
    gain, margin = after - before, _margin(tables, words)
    lines = [
        f"On {champion.rows:,} held-out rows, a refit without them has {words.fit_name} {after:.3f}"
        + f" against {before:.3f}."
        + (f" Either has a margin of error of about {margin:.3f}." if pd.notna(margin) else "")
    ]
    if words is OF_CONTINUOUS and tables["comparison"]["rank_correlation"].notna().all():
        lines.append(
            f"Its rank correlation is {challenger.rank_correlation:.3f} against {champion.rank_correlation:.3f}."
        )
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
        why = "Their target does not vary." if words is OF_CONTINUOUS else "They lack goods or bads."
        return Answer(f"The held-out rows cannot tell it from {old}", [why])
    if abs(gain) < SAME_FIT[words.fit]:
        return Answer(f"It {words.performs} about as well as {old}", lines)
    tone, is_favoured = ("better", challenger.saw_rows) if gain > 0 else ("worse", champion.saw_rows)
    doubt = "" if abs(gain) > margin else ", though that could be chance"
    doubt += f", {'and the test is not fair' if doubt else 'but not in a fair test'}" * bool(is_favoured)
    return Answer(f"It {words.performs} {tone} than {old}{doubt}", lines, "" if doubt else tone)


def _by_variable(old: str, variables: pd.DataFrame, words: Wording) -> Answer:
    """With no model, each variable that has new values is judged alone."""
    changed = variables[variables["decision"].isin([Action.REFRESH, Action.RECUT])]
    if changed.empty:
        lacking = f"There is no {words.model} to compare."
        return Answer(f"The variables that it shares with {old} are the same", [lacking])
    gain = changed["later_gain"] / (Continuous.per_iv if words is OF_CONTINUOUS else 1)
    groups = {
        "better": gain > IV_SLACK,
        "worse": gain < -IV_SLACK,
        "about the same": gain.abs() <= IV_SLACK,
        "not tested": gain.isna(),
    }
    found = {verdict: list(changed["variable"][chosen]) for verdict, chosen in groups.items() if chosen.any()}
    lines = [f"{verdict.capitalize()}: {_some(names)}." for verdict, names in found.items()]
    headline = ", ".join(f"{counted(names, 'variable')} {verdict}" for verdict, names in found.items())
    tried = "each variable's new means are" if words is OF_CONTINUOUS else "each new WOE is"
    return Answer(headline, [f"With no {words.model}, {tried} tried on loans that {old} never saw.", *lines])


def _some(names: list[str]) -> str:
    if len(names) > NAMED + 1:
        names = [*names[:NAMED], f"and {len(names) - NAMED:,} more"]
    return ("; " if any(name.endswith(")") for name in names) else ", ").join(names)
