"""The exact profile of all rows, from which columns are dropped and data checks are made."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from binloom.binning.fit import row_hash
from binloom.binning.fit.screen import Profile, drop_reason
from binloom.binning.reasons import Reason
from binloom.binning.spec.inputs import Column
from binloom.binning.spec.values import code_number, level_text
from binloom.errors import InputError
from binloom.model import digest
from binloom.settings import Settings
from binloom.sql import ident, literal, render
from binloom.sql.database import Database, row_group


@dataclass(frozen=True)
class TableProfile:
    fingerprint: str
    #: Of each row, in the order of the view that was profiled. `loans` is None where each row is one.
    hashes: row_hash.Hashes
    loans: np.ndarray | None
    #: The columns that were candidates for binning, their figures, and why some of them are dropped.
    candidates: tuple[Column, ...]
    figures: Mapping[str, Profile]
    dropped: dict[str, Reason]


def profile(db: Database, columns: Sequence[Column], settings: Settings, view: str = "windowed") -> TableProfile:
    """Profile the view, in one pass."""
    aside = {name.casefold() for name in (*settings.roles.values(), *settings.exclude)}
    candidates = tuple(column for column in columns if column.name.casefold() not in aside)
    figures = {column.name: Profile(column.name, column.kind) for column in candidates}
    hashes, loans = row_hashes(db, view, columns, figures, bool(settings.count))

    def numbers(name: str) -> np.ndarray:
        return db.sql(f"SELECT {ident(name)} FROM {view}").to_arrow_table()[0].to_numpy()

    reasons = {name: drop_reason(found, name in settings.variables, numbers) for name, found in figures.items()}
    fingerprint = digest([len(hashes), row_hash.total(hashes), sorted((c.name, c.kind) for c in columns)])
    return TableProfile(fingerprint, hashes, loans, candidates, figures, {n: why for n, why in reasons.items() if why})


def row_hashes(
    db: Database, view: str, columns: Sequence[Column], figures: Mapping[str, Profile] = {}, counted: bool = False
) -> tuple[row_hash.Hashes, np.ndarray | None]:
    """The hash of these columns in each row, and its loans if they are `counted`. The cells are added to `figures`."""
    parts, counts = [np.empty(0, np.uint64)], [np.empty(0, np.int64)]
    query = render("cells", columns=columns, relation=view, counted=counted)
    for batch in db.sql(query).to_arrow_reader(row_group(len(columns)) // 2):
        parts.append(np.zeros(len(batch), np.uint64))
        counts += [batch[0].to_numpy().astype(np.int64)] if counted else []
        for column, array in zip(columns, batch.columns[1:], strict=True):
            cells = array.to_numpy() if array.type == pa.float64() else array.dictionary_encode()
            parts[-1] += row_hash.cell_hashes(column.name, cells)
            if column.name in figures:
                figures[column.name].add(cells, counts[-1] if counted else None)
    return np.concatenate(parts), np.concatenate(counts) if counted else None


def breaches(db: Database, columns: Sequence[Column], settings: Settings) -> dict[tuple[str, str], int]:
    """How many rows break each limit, by column and setting."""
    tests = {
        (column.name, limit): f"coalesce(sum(_binloom_rows) FILTER ({condition}), 0)"
        for column in columns
        if column.name in settings.variables
        for limit, condition in _limits(column, settings)
    }
    if settings.id:
        tests[settings.id, "id"] = f"count(*) - count(DISTINCT {ident(settings.id)})"
    counts = db.sql(f"SELECT {', '.join(tests.values())} FROM windowed").fetchall()[0] if tests else ()
    return dict(zip(tests, counts, strict=True))


def _limits(column: Column, settings: Settings) -> Iterator[tuple[str, str]]:
    """A SQL condition for the rows that break each of the variable's limits. Special codes break none."""
    limits, x = settings.variables[column.name], ident(column.name)
    codes = settings.options(column.name).special or ()

    def outside(values: Sequence[float | str]) -> str:
        known = map(code_number if column.kind == "number" else level_text, values)
        return f"{x} NOT IN ({', '.join(map(literal, known))})" if values else f"{x} IS NOT NULL"  # type: ignore[arg-type]

    if limits.range:
        if column.kind != "number":
            raise InputError(f"{column.name}: range is for numeric variables, but it holds {column.kind}.")
        ends = [f"{x} {sign} {literal(end)}" for sign, end in zip("<>", limits.range, strict=True) if end is not None]
        yield "range", f"({' OR '.join(ends) or 'false'}) AND {outside(codes)}"
    if limits.levels is not None and column.kind != "date":
        yield "levels", outside([*limits.levels, *codes])
    if limits.max_missing is not None:
        yield "max_missing", f"{x} IS NULL"
