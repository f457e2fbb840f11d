"""From a source to its parts: which files there are, and which reader each one needs."""

import glob
import gzip
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path

import pyarrow as pa
from narwhals.typing import IntoFrame
from python_calamine import CalamineError

from binloom.errors import InputError, suggest
from binloom.readers.delimited import delimited_part
from binloom.readers.parquet import Contents, contents, parquet_parts
from binloom.readers.part import Part
from binloom.readers.postgres import postgres_part
from binloom.readers.request import Request
from binloom.readers.sas import sas_part
from binloom.readers.typed import duckdb_part, frame_part
from binloom.readers.workbook import workbook_part
from binloom.settings.sources import DuckDBTable, PostgresQuery, ReadOptions, Source
from binloom.sql.database import Database
from binloom.sql.shares import divided

_FORMATS = {
    "text": (".csv", ".tsv", ".txt", ".csv.gz", ".tsv.gz", ".txt.gz"),
    "parquet": (".parquet", ".pq"),
    "workbook": (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
    "sas": (".sas7bdat",),
}


def files(source: Source | IntoFrame) -> list[Path]:
    """The local files of a source, sorted by name. A path that exists is never taken for a pattern."""
    if not isinstance(source, str | DuckDBTable):
        return []
    name = source.duckdb if isinstance(source, DuckDBTable) else source
    if scheme := re.match(r"(\w{2,})://", name):  # the rest is not shown: it may hold a password
        raise InputError(
            f"A {scheme[1]}:// address is not a file. Download the data first, or for PostgreSQL "
            "give `postgres` and `query` in the settings file."
        )
    if os.path.isdir(name):  # noqa: PTH112  (unlike Path.is_dir, it never raises)
        raise InputError(f"{name} is a folder. Name a file, or a pattern such as '{Path(name) / '*.parquet'}'.")
    paths = [Path(name)] if os.path.exists(name) else _matches(name)  # noqa: PTH110
    if not paths:
        neighbours = (path.name for path in _matches(str(Path(glob.escape(name)).parent / "*")))
        raise InputError(f"No file matches {name}.{suggest(Path(name).name, neighbours)}")
    return paths


def _matches(pattern: str) -> list[Path]:
    """The matching files, but for the lock files that Excel keeps beside an open workbook."""
    paths = map(Path, sorted(glob.glob(pattern, recursive=True)))  # noqa: PTH207  (Path.glob needs a root)
    return [path for path in paths if not path.is_dir() and not path.name.startswith("~$")]


def open_parts(
    db: Database,
    source: Source | IntoFrame,
    request: Request,
    options: ReadOptions,
    scratch: Path,
    password: str | None,
    rewrite: bool = False,
) -> list[Part]:
    """With `rewrite`, every text file is read from a copy that has one kind of line end."""
    if not isinstance(source, Source):
        return [frame_part(db, source, request)]
    if isinstance(source, PostgresQuery):
        return [postgres_part(db, source, password)]
    if isinstance(source, DuckDBTable):
        return [duckdb_part(db, path, source.table) for path in files(source)]
    parts = []
    # A run of like Parquet files is one scan, however many files it has.
    for found, paths in groupby(files(source), _parquet_contents):
        if found is None:
            parts += [_file_part(db, path, request, options, scratch, rewrite) for path in paths]
        else:
            run = list(paths)
            for share in divided(len(run)) if request.workers else [slice(None)]:
                parts += parquet_parts(db, run[share], found, request)
    return parts


def _parquet_contents(path: Path) -> Contents | None:
    with _reading(path):
        return contents(path) if _format(path) == "parquet" else None


def _file_part(db: Database, path: Path, request: Request, options: ReadOptions, scratch: Path, rewrite: bool) -> Part:
    with _reading(path):
        if _format(path) == "text":
            return delimited_part(path, request, options, scratch, rewrite)
        if _format(path) == "workbook":
            return workbook_part(db, path, request, options)
        return sas_part(db, path, request, options.encoding)


def _format(path: Path) -> str:
    for name, endings in _FORMATS.items():
        if path.name.lower().endswith(endings):
            return name
    if path.suffix.lower() in (".duckdb", ".ddb", ".db"):
        raise InputError(f"{path} needs a table. In the settings file, give {{duckdb: {path}, table: NAME}}.")
    known = ", ".join(ending for endings in _FORMATS.values() for ending in endings)
    raise InputError(f"The format of {path} is not known from its ending. The known endings are {known}.")


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    """Name the file in what a library says about it."""
    try:
        if path.is_file() and not path.stat().st_size:
            raise InputError(f"{path} is empty. It needs a header and at least one row.")
        yield
    except (PermissionError, FileNotFoundError) as error:
        raise InputError(f"{error.filename or path} cannot be opened: {error.strerror or error}.") from None
    except (CalamineError, pa.ArrowInvalid, gzip.BadGzipFile, zlib.error, EOFError) as error:
        reason = str(error).strip().splitlines()[0].rstrip(".")
        raise InputError(f"{path} is damaged, or is not what its ending says ({reason}). Export it again.") from None
