"""The figures that validation holds against their limits."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

from binloom.binning.counts import BAD, GOOD
from binloom.settings import Settings
from binloom.tasks.profile import TableProfile
from binloom.tasks.rows import Window


@dataclass(frozen=True)
class Check:
    """It passes when least <= value <= most. `finding` puts the value in words."""

    check: str
    column: str
    value: int
    finding: str
    least: int = 0
    most: float = math.inf


def checks(settings: Settings, table: TableProfile, window: Window, undated: int, unweighted: int) -> Iterator[Check]:
    roles, least = settings.roles, settings.checks.min_rows
    totals = window.outcomes.sum(axis=0).tolist()
    chosen = " in the window" if settings.window or settings.as_of else " that pass `where`" if settings.where else ""
    finding = f"{table.rows:,} rows{chosen}; checks.min_rows is {least:,}"
    yield Check("enough rows", roles["target"], table.rows, finding, least=least)
    mature = " old enough to count" if settings.maturity else ""
    for name, outcome in (("good", GOOD), ("bad", BAD)):
        finding = f"{totals[outcome]:,} {name} rows{mature}"
        yield Check(f"{name}s present", roles["target"], totals[outcome], finding, least=1)
    if "id" in roles:
        repeats = table.rows - table.figures[roles["id"]]["distinct"]
        yield _none("unique id", roles["id"], repeats, "repeat an id or have none")
    yield from key_checks(roles.get("period"), undated, roles.get("weight"), unweighted)
    for name, limits in settings.variables.items():
        figures = table.figures[name]
        if "out_of_range" in figures and limits.range:
            ends = " to ".join("any" if end is None else f"{end:g}" for end in limits.range)
            yield _none("range", name, figures["out_of_range"], f"are outside {ends}")
        if "unknown_level" in figures:
            yield _none("allowed levels", name, figures["unknown_level"], "have a level that is not allowed")
        if limits.max_missing is not None:
            missing, most = (
                table.rows - figures["present"],
                int(Fraction(str(limits.max_missing)) * table.rows),
            )
            finding = f"{missing:,} rows are missing; max_missing {limits.max_missing:g} allows {most:,}"
            yield Check("missing share", name, missing, finding, most=most)


def key_checks(period: str | None, undated: int, weight: str | None, unweighted: int) -> Iterator[Check]:
    if period:
        yield _none("readable periods", period, undated, "have no readable date or month")
    if weight:
        yield _none("usable weights", weight, unweighted, "have a missing, negative or infinite weight, or all are 0")


def _none(check: str, column: str, rows: int, fault: str) -> Check:
    return Check(check, column, rows, f"{rows:,} rows {fault}", most=0)
