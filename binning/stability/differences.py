"""What differs between two specs, and why: bins, the scorecard's variables, its points, and the rules that reject."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from binloom.binning.fit.bins import whole_label
from binloom.binning.reasons import Cause
from binloom.binning.rules.mining import words
from binloom.binning.spec import Spec, Variable
from binloom.binning.spec.values import level_text
from binloom.binning.stability.changes import edges_text, quoted, same_edges
from binloom.binning.tables import Columns, conform, stack

Tables = Mapping[str, pd.DataFrame]

#: Each table lists the greatest kind of change first.
ORDER = ["removed", "added", "edges", "changed", "woe", "points", "same"]
#: The columns, and kinds of change, that a continuous target has other words for.
OF_MEANS = {
    "woe": "means",
    "mean_woe_shift": "average_shift",
    "max_woe_shift": "largest_shift",
    "points": "effects",
    **{f"points_{part}": f"effect_{part}" for part in ("before", "after", "shift")},
    **{f"span_{part}": f"range_{part}" for part in ("before", "after")},
}

_OF_INTERACTIONS = {
    "added": "an interaction that was newly found",
    "removed": "an interaction that no longer holds, or is no longer sought",
    "edges": "another interaction of the same two variables",
    "points": "the same interaction, fitted again",
}


class Points(NamedTuple):
    """One variable of a scorecard, with the points of each bin and their mean in training, if that is known."""

    variable: Variable
    points: tuple[float, ...]
    average: float


def differences(old: Spec, new: Spec, changes: pd.DataFrame, tables: Tables) -> dict[str, pd.DataFrame]:
    """The tables of changes that have any rows. `changes` has the figures of the first, and `tables` are `new`'s."""
    reasons, names = _reasons(tables, "variables"), changes["variable"]
    edges = [_edges(old.by_name.get(name), new.by_name.get(name)) for name in names]
    before, after = _points(old), _points(new)
    found = {
        "changes": changes.assign(
            edges_before=[pair[0] for pair in edges],
            edges_after=[pair[1] for pair in edges],
            reason=[reasons.get(name, Cause.ABSENT.sentence) for name in names],
        ),
        "scorecard_changes": stack(_terms(old, new, reasons, _reasons(tables, "selection"))),
        "point_changes": stack(
            row for name in sorted(before | after) for row in _bins(name, before.get(name), after.get(name))
        ),
        "rule_changes": stack(_rules(old, new, reasons, tables)),
    }
    for name, table in found.items():
        if "change" in table:
            found[name] = table.sort_values("change", key=lambda kinds: kinds.map(ORDER.index), kind="stable")
    if new.is_continuous:
        found = {name: table.rename(columns=OF_MEANS).replace({"change": OF_MEANS}) for name, table in found.items()}
    return {name: conform(name, table.reset_index(drop=True)) for name, table in found.items() if len(table)}


def rejecting(spec: Spec) -> dict[str, str]:
    """What each rule that is in force rejects. A spec that chose no set counts every confirmed rule."""
    chosen = [rule for rule in spec.rules if spec.rule_set is None or rule.name in spec.rule_set]
    return spec.live_rules | {rule.name: words(rule, spec) for rule in chosen}


def _reasons(tables: Tables, name: str, key: str = "variable") -> dict[str, str]:
    return dict(zip(tables[name][key], tables[name]["reason"].fillna(""), strict=True)) if name in tables else {}


def _edges(*pair: Variable | None) -> list[str]:
    """The cuts or groups of two binnings. Special codes and the place of missing values are added if they differ."""
    parts = [_layout(variable) if variable else ("", "", "") for variable in pair]
    shown = [0, *(place for place in (1, 2) if all(pair) and parts[0][place] != parts[1][place])]
    return ["; ".join(filter(None, (own[place] for place in shown))) for own in parts]


def _layout(variable: Variable) -> tuple[str, str, str]:
    is_joined = variable.bins[variable.missing_bin].with_missing
    return (
        edges_text(variable),
        f"special: {', '.join(quoted(level_text(code)) for code in variable.codes) or 'none'}",
        f"missing: {f'in bin {variable.missing_bin + 1} of {len(variable.ordered)}' if is_joined else 'its own bin'}",
    )


def _points(spec: Spec) -> dict[str, Points]:
    if (card := spec.scorecard) is None:
        return {}
    unit = 10**card.decimals
    return {
        term.variable: Points(
            spec.variable(term.variable),
            tuple(points / unit for points in term.points),
            np.nan if term.average is None else term.average / unit,
        )
        for term in card.terms
    }


def _kind(old: Points | None, new: Points | None) -> str:
    if old is None or new is None:
        return "added" if new else "removed"
    if not same_edges(old.variable, new.variable):
        return "edges"
    return "same" if old.points == new.points else "points"


def _terms(old: Spec, new: Spec, binning: Mapping[str, str], selection: Mapping[str, str]) -> Iterator[Columns]:
    """`binning` and `selection` give the new version's reasons for each variable's bins, and for its place."""
    before, after = _points(old), _points(new)
    values = "" if new.is_continuous else " and WOE"
    scales = {(card.offset, card.factor, card.decimals) for card in (old.scorecard, new.scorecard) if card}
    for name in sorted(before | after):
        kind, reason = _kind(before.get(name), after.get(name)), ""
        if name not in old.by_name | new.by_name:
            reason = _OF_INTERACTIONS.get(kind, "")
        elif kind == "added":
            reason = selection.get(name, "in the new scorecard")
        elif kind == "removed" and name not in new.by_name:
            reason = binning.get(name, Cause.ABSENT.sentence)
        elif kind == "removed":
            reason = selection.get(name, "not in the new scorecard" if after else "there is no scorecard now")
        elif kind != "same" and old.by_name[name] != new.by_name[name]:
            reason = binning.get(name, "")
        elif kind != "same":
            reason = (
                "the scale changed"
                if len(scales) > 1 and not new.is_continuous
                else f"the same bins{values}, in a new fit"
            )
        spans = [np.ptp(side[name].points) if name in side else np.nan for side in (before, after)]
        yield {"variable": name, "change": kind, "span_before": spans[0], "span_after": spans[1], "reason": reason}


def _bins(name: str, old: Points | None, new: Points | None) -> Iterator[Columns]:
    """A row for each bin that only the old variable has, and then for each of the new one's."""
    if (kind := _kind(old, new)) == "same":
        return
    before, after = (
        {
            place
            if kind == "points"
            else (
                b.kind,
                b.lower,
                b.upper,
                frozenset(b.levels),
                b.code,
                b.with_missing,
                b.label * bool(side.variable.axes),
            ): row
            for place, b in enumerate(side.variable.bins)
            for row in [(whole_label(b), side.points[place])]
        }
        if side
        else {}
        for side in (old, new)
    )
    for key in [*(key for key in before if key not in after), *after]:
        was, now = (side[key][1] if key in side else np.nan for side in (before, after))
        yield {
            "variable": name,
            "label": (after.get(key) or before[key])[0],
            "points_before": was,
            "points_after": now,
            "points_shift": round(now - was, 8),
            "net_shift": now - was - (new.average - old.average if old and new else np.nan),
        }


def _rules(old: Spec, new: Spec, binning: Mapping[str, str], tables: Tables) -> Iterator[Columns]:
    before, after, evidence = rejecting(old), rejecting(new), _reasons(tables, "rules", "rule")
    variables = {rule.name: rule.variable for rule in old.rules}
    for name in sorted(before | after):
        was, now = before.get(name, ""), after.get(name, "")
        kind = "same" if was == now else "changed" if was and now else "added" if now else "removed"
        if name in new.live_rules:
            reason = "a live rule in the settings"
        elif now:
            reason = evidence.get(name, "")
        elif name in old.live_rules:
            reason = "no longer a live rule in the settings"
        elif any(rule.name == name for rule in new.rules):
            reason = "still confirmed, but it adds too little to the other rules, or would break the budget"
        elif variables[name] not in new.by_name:
            reason = f"{variables[name]} is not binned: {binning.get(variables[name], Cause.ABSENT.sentence)}"
        elif name in evidence:
            reason = f"not confirmed: {evidence[name]}"
        else:
            reason = "no longer a candidate, by its Lift and share" if "waterfall" in tables else "rules are off now"
        yield {"rule": name, "change": kind, "rule_before": was, "rule_after": now, "reason": reason}
