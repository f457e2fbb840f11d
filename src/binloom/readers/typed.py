"""Sources whose columns have types: data frames and DuckDB tables."""

from pathlib import Path
from typing import Any

import duckdb
import pandas as pd
import pyarrow as pa

from binloom.binning.spec.inputs import fold
from binloom.errors import InputError, Unreachable, suggest
from binloom.readers.frames import categories_of, columns_of, to_arrow
from binloom.readers.part import Part, new_table, positions, stored_part, typed_part
from binloom.readers.request import Request
from binloom.sql import render
from binloom.sql.database import Database


def frame_part(db: Database, frame: Any, request: Request, name: str = "The data frame") -> Part:
    """A frame's columns, and the levels of a pandas index that are asked for by name."""
    columns = list(columns_of(frame))
    if isinstance(frame, pd.DataFrame):
        absent = set(map(fold, request.columns)) - {fold(header) for header, _ in columns}
        levels = [level for level in frame.index.names if level is not None and fold(str(level)) in absent]
        columns[:0] = columns_of(pd.DataFrame({level: frame.index.get_level_values(level) for level in levels}))
    if not columns:
        raise InputError(f"{name} has no columns.")
    part = stored_part(db, name, pa.table([to_arrow(column) for _, column in columns], [name for name, _ in columns]))
    return part.in_order([categories_of(column) for _, column in columns])


def duckdb_part(db: Database, path: Path, table: str) -> Part:
    """A copy of a table or view. The file is held only meanwhile, since even a reader locks writers out."""
    copy = new_table()
    try:
        db.execute(render("read/attach", path=path.absolute()))
    except duckdb.Error as error:
        if "Could not set lock" in str(error) or "already open in" in str(error):  # POSIX, Windows
            raise Unreachable(f"{path} is open in another program. Close it there, and run again.") from None
        raise InputError(f"{path} cannot be opened as a DuckDB file: {str(error).splitlines()[0]}") from None
    try:
        schema, name = _find_table(db, path, table)
        headers = db.sql(render("read/attached", schema=schema, name=name)).columns
        db.execute(render("read/attached", schema=schema, name=name, copy=copy, names=positions(len(headers))))
    except (duckdb.BinderException, duckdb.CatalogException) as error:
        raise InputError(f"{path}: {table!r} cannot be read: {str(error).splitlines()[0]}") from None
    finally:
        db.execute("DETACH attached")
    return typed_part(db, f"{path} (table {table!r})", copy, headers, [pa.null()] * len(headers))


def _find_table(db: Database, path: Path, table: str) -> tuple[str, str]:
    tables = {f"{schema}.{name}": (schema, name) for schema, name in db.execute(render("read/tables")).fetchall()}
    for full, found in tables.items():
        if full.casefold() in (table.casefold(), f"main.{table}".casefold()):
            return found
    known = [full.removeprefix("main.") for full in tables]
    raise InputError(f"{path} has no table {table!r}.{suggest(table, known)}")
