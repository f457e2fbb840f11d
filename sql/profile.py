"""The exact profile of all rows, from which columns are dropped and data checks are made."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from binloom.binning.fit import row_hash
from binloom.binning.fit.counts import Floats
from binloom.binning.fit.screen import Profile, drop_reason
from binloom.binning.reasons import Reason
from binloom.binning.spec.inputs import Column
from binloom.binning.spec.values import code_number, level_text
from binloom.errors import InputError
from binloom.model import digest
from binloom.settings import Settings
from binloom.sql import ident, literal
from binloom.sql.database import Database
from binloom.sql.scan import batches


@dataclass(frozen=True)
class TableProfile:
    fingerprint: str
    #: The columns that were candidates for binning, their figures, and why some of them are dropped.
    candidates: tuple[Column, ...]
    figures: Mapping[str, Profile]
    dropped: dict[str, Reason]


def candidates(columns: Sequence[Column], settings: Settings) -> tuple[Column, ...]:
    aside = {name.casefold() for name in (*settings.roles.values(), *settings.exclude)}
    return tuple(column for column in columns if column.name.casefold() not in aside)


def encoded(batch: pa.RecordBatch, texts: Collection[str]) -> pa.RecordBatch:
    """With these columns dictionary-encoded, so that each level is hashed, measured and written once."""
    named = zip(batch.column_names, batch.columns, strict=True)
    return pa.record_batch({name: array.dictionary_encode() if name in texts else array for name, array in named})


class Profiler:
    """Hashes each row and measures each candidate variable, a batch at a time."""

    def __init__(self, columns: Sequence[Column], settings: Settings, keeps_rows: bool = False) -> None:
        self._columns, self._settings, self._keeps_rows = columns, settings, keeps_rows
        self._figures = {column.name: Profile(column.name, column.kind) for column in candidates(columns, settings)}
        #: The number of rows, and one hash of them all.
        self.rows = self.total = 0
        self._hashes: list[row_hash.Hashes] = []
        self._loans: list[np.ndarray] = []

    def add(self, batch: pa.RecordBatch) -> None:
        loans = batch["_binloom_rows"].to_numpy().astype(np.int64) if self._settings.count else None
        hashes, arrays = np.zeros(len(batch), np.uint64), dict(zip(batch.column_names, batch.columns, strict=True))
        for column in self._columns:
            cells = _cells(arrays[column.name], column.kind)
            hashes += row_hash.cell_hashes(column.name, cells)
            if column.name in self._figures:
                self._figures[column.name].add(cells, loans)
        self.rows, self.total = self.rows + len(batch), (self.total + row_hash.total(hashes)) % 2**64
        if self._keeps_rows:
            self._hashes.append(hashes)
            self._loans += [] if loans is None else [loans]

    def merged(self, later: Profiler) -> Profiler:
        """The profile of these rows and then those."""
        both = copy(self)
        both._figures = {name: figures + later._figures[name] for name, figures in self._figures.items()}
        both.rows, both.total = self.rows + later.rows, (self.total + later.total) % 2**64
        both._hashes, both._loans = self._hashes + later._hashes, self._loans + later._loans
        return both

    def taken(self) -> tuple[row_hash.Hashes, np.ndarray | None]:
        """Each row's hash and loans, which it then forgets. The loans are None where each row is one."""
        hashes, loans, self._hashes, self._loans = self._hashes, self._loans, [], []
        return np.concatenate(hashes), np.concatenate(loans) if loans else None

    def dropped(self, column: Callable[[str], pa.Array]) -> dict[str, Reason]:
        """Why to leave columns out, by the rows so far. `column` gives those rows' values."""
        named = self._settings.variables
        reasons = {
            name: drop_reason(found, name in named, lambda name: np.asarray(column(name)))
            for name, found in self._figures.items()
        }
        return {name: reason for name, reason in reasons.items() if reason}

    def result(self, db: Database, view: str) -> TableProfile:
        """`view` has all the rows that were added."""
        fingerprint = digest([self.rows, self.total, sorted((c.name, c.kind) for c in self._columns)])
        dropped = self.dropped(lambda name: db.sql(f"SELECT {ident(name)} FROM {view}").to_arrow_table()[0])
        return TableProfile(fingerprint, candidates(self._columns, self._settings), self._figures, dropped)


def profile(db: Database, columns: Sequence[Column], settings: Settings) -> TableProfile:
    """Of the view `windowed`."""
    profiler, texts = Profiler(columns, settings), {column.name for column in columns if column.kind == "text"}
    for batch in batches(db, "FROM windowed"):
        profiler.add(encoded(batch, texts))
    return profiler.result(db, "windowed")


def _cells(array: pa.Array, kind: str) -> Floats | pa.Array:
    """As `fit.screen` and `fit.row_hash` take them: doubles with NaN for missing, or text."""
    if kind == "id":
        return array.cast(pa.string())
    days = array.cast(pa.int32()).cast(pa.float64()) if kind == "date" else array
    return array if kind == "text" else days.to_numpy(zero_copy_only=False)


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
