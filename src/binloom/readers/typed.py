"""Sources whose columns have types: pandas frames and DuckDB tables."""

from contextlib import suppress
from pathlib import Path

import duckdb
import pandas as pd
import pyarrow as pa

from binloom.errors import InputError, Unreachable, suggest
from binloom.readers.header import fold
from binloom.readers.part import Part, new_table, positions, stored_part, typed_part
from binloom.readers.request import Request
from binloom.sql import render
from binloom.sql.database import Database


def frame_part(db: Database, frame: pd.DataFrame, request: Request, name: str = "The data frame") -> Part:
    """A frame's columns, and the levels of its index that are asked for by name."""
    columns = [(str(header), values) for header, values in frame.items()]
    absent = set(map(fold, request.columns)) - {fold(header) for header, _ in columns}
    levels = [level for level in frame.index.names if level is not None and fold(str(level)) in absent]
    columns[:0] = [(str(level), frame.index.get_level_values(level).to_series()) for level in levels]
    if not columns:
        raise InputError(f"{name} has no columns.")
    arrays = [_to_arrow(values) for _, values in columns]
    return stored_part(db, name, pa.table(arrays, names=[header for header, _ in columns]))


def _to_arrow(values: pd.Series) -> pa.Array:
    if isinstance(values.dtype, pd.SparseDtype):
        values = values.sparse.to_dense()
    with suppress(pa.ArrowException, OverflowError):
        array = pa.array(values, from_pandas=True)
        if pa.types.is_dictionary(array.type):
            array = array.cast(array.type.value_type)
        if not isinstance(array.type, pa.BaseExtensionType) and array.type != pa.float16():
            return array
    # Mixed objects, periods and intervals have no type in DuckDB, so they are read as they print.
    return pa.array(values.astype("string"), from_pandas=True)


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
