"""Which of the target's values are bad, and which good."""

from collections import Counter
from difflib import get_close_matches

from binloom.errors import InputError
from binloom.settings import Target

LISTED = 10
CONTINUOUS = "give --continuous, or set `target: {column: ..., type: continuous}`"


def resolve_target(target: Target, found: Counter[str]) -> Target:
    """The target with both classes spelled out. `found` counts its values over all rows."""
    if target.is_continuous:
        return target
    values = {value.casefold() for value in found}
    bad, good = target.bad, target.good
    if not bad and not good:
        for one, zero in (("1", "0"), ("True", "False")):
            if values <= {one.casefold(), zero.casefold()}:
                return Target(column=target.column, bad=(one,), good=(zero,))
    named = {value.casefold() for value in (*bad, *good)}
    others = {value.casefold(): value for value in sorted(found) if value.casefold() not in named}
    listing = f"The target {target.column!r} holds {listed(found)}."
    if not bad:
        also = ", and which are good with --good" if len(values) > 2 else ""
        if len(values) > 2 and sum(any(map(str.isdigit, value)) for value in values) > 0.8 * len(values):
            also += f". Or, for an amount or a fraction, {CONTINUOUS}"
        raise InputError(f"{listing} Say which values are bad with --bad{also}.")
    for value in (*bad, *good):
        # A class may lack one of its values this month, but a near miss is a typing error.
        if value.casefold() not in values and (near := get_close_matches(value.casefold(), others, 1, 0.85)):
            raise InputError(f"{listing} It has no {value!r}. Did you mean {others[near[0]]!r}?")
    if not good and len(others) > 1:
        if not values & named:
            raise InputError(f"{listing} None of them is {' or '.join(map(repr, bad))}. Correct --bad.")
        raise InputError(f"{listing} Say which values are good with --good. Rows with any other are left out.")
    return Target(column=target.column, bad=bad, good=good or tuple(others.values()))


def spellings(labels: tuple[str, ...], found: Counter[str]) -> list[str]:
    """The found values that are one of `labels`, in any letter case."""
    wanted = {label.casefold() for label in labels}
    return [value for value in found if value.casefold() in wanted]


def listed(found: Counter[str]) -> str:
    shown = ", ".join(f"{value!r} ({rows:,} rows)" for value, rows in found.most_common(LISTED))
    return shown + (f" and {len(found) - LISTED:,} more values" if len(found) > LISTED else "")
