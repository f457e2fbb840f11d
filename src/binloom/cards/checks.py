"""A card against the data: its bins and points as the engine takes them, and what a user must know of them."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches

import numpy as np

from binloom.binning.fit.counts import UNLABELLED, Counts
from binloom.binning.imported import Given, GivenCard, Remarks
from binloom.binning.rows import Rows
from binloom.binning.spec import WoeSign
from binloom.binning.spec.inputs import NUMERAL
from binloom.cards import rounding
from binloom.cards.bins import Laid, Lines
from binloom.cards.card import Card
from binloom.cards.table import Line

_WOE_SIGNS: dict[str, WoeSign] = {"optbinning": "good_over_bad", "scorecardpy": "bad_over_good"}
#: The points of a value that no bin holds, in words.
_FALLBACKS = {
    "optbinning": "the points of Missing, as in optbinning",
    "scorecardpy": "0 points, as in scorecardpy",
    "toad": "the variable's lowest points, as in toad",
    "plain": "the variable's riskiest points",
}
#: Past this share of the rows, values that no bin holds suggest that the data is not coded as the card is.
UNLISTED_SHARE = 0.1


def settle(card: Card, rows: Rows, samples: Sequence[Rows], remarks: Remarks) -> GivenCard:
    """`samples` are the data's other rows."""
    variables, rounded = [], defaultdict[int, list[str]](list)
    for name, lines in card.variables.items():
        counts = rows.counts(name)
        others = [sample.counts(name) for sample in samples]
        laid = lines.lay_out(frozenset(level for part in (counts, *others) for level in part.levels or ()))
        is_counted = _has_these_rows(lines.lines, counts, remarks)
        if card.style == "optbinning" and lines.numeric:
            places = max(line.range.places for line in lines.contents() if line.range)
            laid, may_differ = _unrounded(laid, counts, others, places, is_counted, remarks)
            rounded[places] += [name] * may_differ
        if is_counted:
            _check_counts(laid, counts, remarks)
        _check_spellings(laid, {level for part in (counts, *others) for level in part.levels or ()}, remarks)
        _check_unlisted(card, laid, counts, remarks)
        woe = tuple(line.woe if line else 0.0 for line in laid.lines)
        lists_all = laid.variable.type == "categorical" and laid.lines[-1] is None
        variables.append(Given(laid.variable, _points(card, lines, laid), woe, lists_all))
    for places, names in rounded.items():
        if names and places < rounding.MOST_PLACES:
            remarks.note(
                f"The edges of {', '.join(names)} were rounded to {places} decimals in print, so a later value within "
                f"{0.5 / 10**places:g} of one may fall on its other side. A card fitted with show_digits=8 avoids that."
            )
    if card.has_points:
        remarks.note(f"A level or a missing value that the card has no bin for gets {_FALLBACKS[card.style]}.")
    if card.has_points and card.style == "optbinning":
        _check_unprinted(card, remarks)
    is_known_safer = card.style in ("scorecardpy", "toad")
    return GivenCard(variables, card.has_points, card.base or 0, _WOE_SIGNS.get(card.style), is_known_safer)


def _points(card: Card, lines: Lines, laid: Laid) -> tuple[float | None, ...]:
    lowest, missing = min(line.points or 0 for line in lines.lines), laid.lines[laid.variable.missing_bin]
    fallback = {"optbinning": missing.points if missing else None, "scorecardpy": 0, "toad": lowest}.get(card.style)
    return tuple(line.points if line else fallback for line in laid.lines)


def _has_these_rows(lines: Sequence[Line], counts: Counts, remarks: Remarks) -> bool:
    """Whether the card has counts, and they add up to the data's goods and bads."""
    if any(line.good is None or line.bad is None for line in lines):
        return False
    printed = np.array([(line.good, line.bad) for line in lines]).sum(axis=0).tolist()
    found = counts.tally(np.zeros(len(counts.values), bool), 1).total().rows[0, 0, :UNLABELLED].tolist()
    if printed != found and printed == found[::-1]:
        remarks.doubt("The card counts as goods the rows that are bads here. Check --bad and --good.")
    return printed == found


def _unrounded(
    laid: Laid, counts: Counts, others: Sequence[Counts], places: int, is_counted: bool, remarks: Remarks
) -> tuple[Laid, bool]:
    """The bins with mended edges, and whether later rows could still meet an edge that is not the true one."""
    printed = laid.variable
    near = [rounding.rows_in_doubt(printed, part, places) for part in (counts, *others)]
    if is_counted:
        sizes = [(line.good or 0) + (line.bad or 0) for line in laid.lines if line]
        laid = replace(laid, variable=rounding.mended(printed, counts, sizes, places))
        moves = [
            f"{old:.{places}f} as {new!r}"
            for old, new in zip(printed.cuts, laid.variable.cuts, strict=True)
            if old != new
        ]
        if moves:
            remarks.note(
                f"{printed.name}: rounded edges would move rows. By the card's counts, took {', '.join(moves)}."
            )
    elif doubted := sum(filter(None, near)):
        remarks.doubt(
            f"{printed.name}: its edges were rounded to {places} decimals in print, and {doubted:,} rows are near "
            "enough to one to change bin. Fit the card with show_digits=8, or import its detailed table with the "
            "very rows that it was fitted on."
        )
    return laid, any(rows is not None for rows in near)


def _check_counts(laid: Laid, counts: Counts, remarks: Remarks) -> None:
    found = counts.on(laid.variable).total().rows[0, :, :UNLABELLED]
    for line in filter(None, laid.lines):
        good, bad = found[[other is line for other in laid.lines]].sum(axis=0)
        if (good, bad) != (line.good, line.bad):
            remarks.doubt(
                f"{line.where}: this bin of {line.variable} counts {line.good:,.0f} goods and {line.bad:,.0f} bads, "
                f"but the data, with the same totals, puts {good:,} and {bad:,} in it. Check its edges, its special "
                "codes and read.missing."
            )
            return


def _check_spellings(laid: Laid, present: set[str], remarks: Remarks) -> None:
    """A level that no row has is harmless, unless it is meant for rows that then fall into another bin."""
    name, listed = laid.variable.name, [level for b in laid.variable.ordered for level in b.levels]
    absent, strays = (
        [level for level in listed if level not in present],
        sorted(present - laid.variable.level_bins.keys()),
    )
    if absent and strays and sum(map(bool, map(NUMERAL.fullmatch, strays))) > len(strays) / 2:
        for label in [level for level in absent if not NUMERAL.fullmatch(level) and re.search(r"\d", level)][:1]:
            remarks.doubt(f"{name} holds numbers, but {label!r} is not a range. Write it as `[1, 3)` or `>= 3`.")
            return
    for level in absent:
        if not NUMERAL.fullmatch(level) and (near := get_close_matches(level, strays, 1, 0.85)):
            remarks.doubt(f"{name}: no row has the card's level {level!r}.", f" The data has {near[0]!r}.")


def _check_unlisted(card: Card, laid: Laid, counts: Counts, remarks: Remarks) -> None:
    """A library has a rule for values that no bin holds, which may serve for a few rows. A plain card has none."""
    rows, variable = counts.on(laid.variable).total().rows[0].sum(axis=1), laid.variable
    for b, line, count in zip(variable.bins, laid.lines, rows.tolist(), strict=True):
        if line or not count:
            continue
        what = "a level" if b.kind == "unseen" else "a missing value"
        found = f"{variable.name}: {count:,} rows have {what} that the card has no bin for"
        if (card.style != "plain" or not card.has_points) and count <= UNLISTED_SHARE * rows.sum():
            remarks.note(f"{found}." + " List any word for missing in read.missing." * (b.kind == "unseen"))
            continue
        strays = [level for level in counts.levels or () if level not in variable.level_bins and b.kind == "unseen"]
        advice = "List them in it, or spell them as it does" if strays else "Give it a bin `missing`"
        remarks.doubt(f"{found}. {advice}.", f" The first is {strays[0]!r}." if strays else "")


def _check_unprinted(card: Card, remarks: Remarks) -> None:
    """What optbinning leaves out of its table: the constant, and in the summary any sign of special codes."""
    variables = card.variables.values()
    if card.base is None and all(min(line.points or 0 for line in own.lines) == 0 for own in variables):
        remarks.doubt(
            "Every variable's lowest points are 0, as with intercept_based=True, whose constant optbinning does not "
            "print. Add a row with the Variable `base`, no Bin, and the card's intercept_ as its Points."
        )
    uncoded = {
        own.name: line.line.points or 0
        for own in variables
        for line in own.contents()
        if line.label == "Special" and not line.codes and line.line.good is None
    }
    if not uncoded:
        return
    [(usual, _)] = Counter(uncoded.values()).most_common(1)
    advice = "If the card has special codes, list them as `special` in the settings file."
    remarks.note(f"A summary table does not show special codes, and none was assumed. {advice}")
    # An empty bin has the same points in every variable, give or take their rounding.
    odd = [name for name, points in uncoded.items() if abs(points - usual) > (1 if points == round(points) else 1e-6)]
    if odd and card.base is None:
        remarks.doubt(f"The points of Special in {', '.join(odd)} suggest that it held rows. {advice}")
