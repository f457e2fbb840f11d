"""The figures that validation holds against their limits."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction

from binloom.binning.fit.counts import BAD, GOOD
from binloom.settings import Settings
from binloom.sql.window import Window


@dataclass(frozen=True)
class Check:
    """It passes when least <= value <= most. `finding` puts the value in words."""

    check: str
    column: str
    value: int
    finding: str
    least: int = 0
    most: float = math.inf


def checks(
    settings: Settings,
    window: Window,
    training: Window,
    breaches: Mapping[tuple[str, str], int],
    undated: int,
    unweighted: int,
) -> Iterator[Check]:
    """`training` is the window less its samples. `breaches` counts the rows over a limit, by column and setting."""
    roles, least = settings.roles, settings.checks.min_rows
    totals, rows = training.outcomes.sum(axis=0).tolist(), int(window.outcomes.sum())
    chosen = " in the window" if settings.window or settings.as_of else " that pass `where`" if settings.where else ""
    aside = " outside the samples" if settings.samples else ""
    finding = f"{sum(totals):,} rows{chosen}{aside}; checks.min_rows is {least:,}"
    yield Check("enough rows", roles["target"], sum(totals), finding, least=least)
    mature = " old enough to count" if settings.maturity else ""
    classes = {"labelled": [GOOD, BAD]} if settings.is_continuous else {"good": [GOOD], "bad": [BAD]}
    for name, outcomes in classes.items():
        found, check = (
            sum(totals[outcome] for outcome in outcomes),
            "outcomes" if settings.is_continuous else f"{name}s",
        )
        yield Check(f"{check} present", roles["target"], found, f"{found:,} {name} rows{mature}{aside}", least=1)
    if "id" in roles:
        yield _none("unique id", roles["id"], breaches[roles["id"], "id"], "repeat an id or have none")
    yield from key_checks(roles.get("period"), undated, roles.get("weight"), unweighted)
    for name, limits in settings.variables.items():
        if limits.range:
            ends = " to ".join("any" if end is None else f"{end:g}" for end in limits.range)
            yield _none("range", name, breaches[name, "range"], f"are outside {ends}")
        if (name, "levels") in breaches:
            yield _none("allowed levels", name, breaches[name, "levels"], "have a level that is not allowed")
        if limits.max_missing is not None:
            missing, most = breaches[name, "max_missing"], int(Fraction(str(limits.max_missing)) * rows)
            finding = f"{missing:,} rows are missing; max_missing {limits.max_missing:g} allows {most:,}"
            yield Check("missing share", name, missing, finding, most=most)


def key_checks(period: str | None, undated: int, weight: str | None, unweighted: int) -> Iterator[Check]:
    if period:
        yield _none("readable periods", period, undated, "have no readable date or month")
    if weight:
        yield _none("usable weights", weight, unweighted, "have a missing, negative or infinite weight, or all are 0")


def _none(check: str, column: str, rows: int, fault: str) -> Check:
    return Check(check, column, rows, f"{rows:,} rows {fault}", most=0)
