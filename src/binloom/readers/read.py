"""Read any source into the typed relation `source`."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

import duckdb
from narwhals.typing import IntoFrame

from binloom.binning.spec.meaning import Meaning
from binloom.binning.spec.numerals import Marks
from binloom.errors import InputError, NoRows
from binloom.readers.choose import choose, in_shares, stacked
from binloom.readers.columns import readings
from binloom.readers.delimited import explain
from binloom.readers.derived import add_derived
from binloom.readers.part import Part
from binloom.readers.preload import preload
from binloom.readers.request import Request
from binloom.readers.sources import files, open_parts
from binloom.settings.sources import ReadOptions, Source
from binloom.sql import ident, render
from binloom.sql.database import Database, memory_of
from binloom.sql.shares import SHARE

__all__ = ["files", "read", "read_errors"]

#: Text of up to this share of DuckDB's memory is held there.
FITS = 0.7
#: DuckDB has no error type for damaged input, so its messages tell it from a bug or a full disk.
_DAMAGE = re.compile(
    r"parquet|TProtocol|thrift|decompress|corrupt|out of buffer|\bpage\b|dictionary|encod|no files found"
    r"|could not read|failed to read|bit ?width|varint|row group|know what type|stats size|gzip",
    re.IGNORECASE,
)
_NOT_THE_INPUT = re.compile(r"no space|quota|too large|writ(e|ing)|out of memory|binder|catalog", re.IGNORECASE)


def read(
    db: Database,
    source: Source | IntoFrame,
    request: Request,
    options: ReadOptions,
    scratch: Path,
    password: str | None = None,
) -> list[Meaning]:
    """Leave the requested columns in `db` as `source`, typed and in the input's order, and describe them."""
    opened = partial(open_parts, db, source, request, options, scratch, password)
    with read_errors():
        parts = opened()
        is_text = any(part.untyped for part in parts)
        if len(parts) < 2 or not all(part.is_in_files for part in parts):
            request = replace(request, workers=None)
        try:
            meanings = _table(db, parts, request, options, scratch) if is_text else _view(db, parts, request, options)
        except duckdb.InvalidInputException:
            if not is_text:
                raise
            # DuckDB's strict parser also stops at mixed line ends and at lines of spaces, which are harmless.
            parts = opened(rewrite=True)
            for part in parts:
                _check_lines(db, part)
            meanings = _table(db, parts, request, options, scratch)
        for meaning in meanings:
            if meaning.may_lack_percent:
                largest = render("read/largest", name=meaning.input.name, codes=meaning.codes)
                meaning.check_fractions(db.execute(largest).fetchall()[0][0])
        meanings += add_derived(db, request, meanings, parts)
    request.on_read(parts)
    return meanings


@contextmanager
def read_errors() -> Iterator[None]:
    """Wrap queries on `source`: a Parquet file is read only then, so damage to it may show only then."""
    try:
        yield
    except duckdb.Error as error:
        reason = str(error).splitlines()[0].split("Error: ", 1)[-1].rstrip(". ")
        unquoted = re.sub(r"\"[^\"]*\"|'[^']*'", "", reason)  # a path or a name may hold any word
        if _NOT_THE_INPUT.search(str(error).split(":")[0] + unquoted) or not _DAMAGE.search(unquoted):
            raise
        raise InputError(f"An input file is damaged, or has changed ({reason}). Export it again.") from None


def _view(db: Database, parts: Sequence[Part], request: Request, options: ReadOptions) -> list[Meaning]:
    """Typed sources are cheap to scan, so they stay where they are."""
    columns = choose(parts, request)
    relation = f"({' UNION ALL '.join(in_shares(parts, columns))})" if request.workers else stacked(parts, columns)
    _check_rows(db, relation, parts)
    return _as_view(db, relation, readings(db, relation, columns, options, Marks(options.decimal)), request)


def _table(db: Database, parts: Sequence[Part], request: Request, options: ReadOptions, scratch: Path) -> list[Meaning]:
    """Text is parsed once: into memory or, for workers and where it would not fit, into files, which beats spilling."""
    in_files = request.workers or sum(part.text_bytes for part in parts) > FITS * memory_of(db)
    marks = Marks(options.decimal, usual_point=all(part.usual_point for part in parts))
    columns = preload(db, parts, choose(parts, request), options, marks, request.workers, scratch if in_files else None)
    relation, kept = "parsed" if in_files else "source", []
    _check_rows(db, relation, parts)
    for column, (meaning, sql) in zip(columns, readings(db, relation, columns, options, marks), strict=True):
        name, kind = column.name, meaning.input.kind
        # No name and no values: the margin of a sheet, or what follows a last delimiter.
        if column.nameless and db.execute(render("read/filled", relation=relation, value=sql)).fetchall() == [(0,)]:
            if not in_files:
                db.execute(f"ALTER TABLE source DROP COLUMN {ident(name)}")
            continue
        kept.append((meaning, sql))
        if not in_files and sql != ident(name) and (kind != "id" or column.storage == "text"):
            db.execute(render("read/convert", name=name, kind=kind, value=sql))
    return _as_view(db, relation, kept, request) if in_files else [meaning for meaning, _ in kept]


def _as_view(db: Database, relation: str, found: Sequence[tuple[Meaning, str]], request: Request) -> list[Meaning]:
    values = {meaning.input.name: sql for meaning, sql in found} | ({SHARE: SHARE} if request.workers else {})
    db.execute(render("read/view", relation=relation, values=values))
    return [meaning for meaning, _ in found]


def _check_rows(db: Database, relation: str, parts: Sequence[Part]) -> None:
    if not db.execute(f"SELECT 1 FROM {relation} LIMIT 1").fetchall():
        raise NoRows(f"{parts[0].name} has column names but no rows. Check the export.")


def _check_lines(db: Database, part: Part) -> None:
    try:
        db.execute(render("read/filled", relation=part.relation)).fetchall()
    except duckdb.InvalidInputException as error:
        if not part.untyped:
            raise
        raise InputError(f"{part.name}: {explain(str(error))}") from None
