"""The exact profile of all rows, from which columns are dropped and data checks are made."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from binloom.binning.screen import Profile, drop_reason, may_be_id
from binloom.binning.values import code_number, level_text
from binloom.errors import InputError
from binloom.model import digest
from binloom.readers.request import Column
from binloom.settings import Settings
from binloom.sql import ident, literal, render
from binloom.sql.database import Database

MAX_LEVELS = 1_000_000
#: Each count of distinct values takes a hash table of some megabytes, which cannot spill.
DISTINCT_BATCH = 32


@dataclass(frozen=True)
class TableProfile:
    rows: int
    fingerprint: str
    #: By column: present, and where they apply minimum, maximum, distinct, out_of_range and unknown_level.
    figures: Mapping[str, Mapping[str, Any]]
    #: The columns that were candidates for binning, and why some of them are dropped.
    candidates: tuple[Column, ...]
    dropped: dict[str, str]


def profile(db: Database, columns: Sequence[Column], settings: Settings) -> TableProfile:
    """Profile the view `windowed`."""
    breaches = {column.name: _breaches(column, settings) for column in columns if column.name in settings.variables}
    rows, row_hashes, *structs = db.sql(render("profile", columns=columns, breaches=breaches)).fetchall()[0]
    figures = {column.name: struct for column, struct in zip(columns, structs, strict=True)}
    aside = {name.casefold() for name in (*settings.roles.values(), *settings.exclude)}
    candidates = tuple(column for column in columns if column.name.casefold() not in aside)
    suspects = [c for c in candidates if c.kind == "text" or may_be_id(_profile(c, rows, figures[c.name]))]
    suspects += [column for column in columns if column.kind == "id"]
    for start in range(0, len(suspects), DISTINCT_BATCH):
        batch = suspects[start : start + DISTINCT_BATCH]
        for column, more in zip(batch, db.sql(render("distinct", columns=batch)).fetchall()[0], strict=True):
            figures[column.name] |= more
    profiles = {c.name: _profile(c, rows, figures[c.name]) for c in candidates}
    reasons = {name: drop_reason(found, name in settings.variables) for name, found in profiles.items()}
    for name, found in profiles.items():
        if found.kind == "text" and not reasons[name] and (found.distinct or 0) > MAX_LEVELS:
            raise InputError(f"{name} has {found.distinct:,} levels; the limit is {MAX_LEVELS:,}. Group or exclude it.")
    fingerprint = digest([rows, row_hashes, sorted((column.name, column.kind) for column in columns)])
    return TableProfile(rows, fingerprint, figures, candidates, {n: why for n, why in reasons.items() if why})


def _profile(column: Column, rows: int, figures: Mapping[str, Any]) -> Profile:
    assert column.kind != "id"
    known = {key: value for key, value in figures.items() if key in Profile.__dataclass_fields__}
    return Profile(column.name, column.kind, rows, **known)


def _breaches(column: Column, settings: Settings) -> dict[str, str]:
    """A SQL condition for each of the variable's limits. Special codes break none."""
    limits, x = settings.variables[column.name], ident(column.name)
    codes = settings.options(column.name).special or ()

    def outside(values: Sequence[float | str]) -> str:
        known = map(code_number if column.kind == "number" else level_text, values)
        return f"{x} NOT IN ({', '.join(map(literal, known))})" if values else f"{x} IS NOT NULL"  # type: ignore[arg-type]

    breaches = {}
    if limits.range:
        if column.kind != "number":
            raise InputError(f"{column.name}: range is for numeric variables, but it holds {column.kind}.")
        ends = [f"{x} {sign} {literal(end)}" for sign, end in zip("<>", limits.range, strict=True) if end is not None]
        breaches["out_of_range"] = f"({' OR '.join(ends) or 'false'}) AND {outside(codes)}"
    if limits.levels is not None and column.kind != "date":
        breaches["unknown_level"] = outside([*limits.levels, *codes])
    return breaches
