"""Read any source into the typed relation `source`."""

import glob
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb
import pandas as pd

from binloom.binning.values import MISSING_WORDS, WHOLE_DECIMAL
from binloom.errors import InputError, suggest
from binloom.readers.options import DuckDBTable, PostgresQuery, ReadOptions, Source
from binloom.readers.request import Column, Kind, Request
from binloom.sql import ident, literal
from binloom.sql.database import Database


def files(source: Source | pd.DataFrame) -> list[Path]:
    if isinstance(source, PostgresQuery | pd.DataFrame):
        return []
    name = source.duckdb if isinstance(source, DuckDBTable) else source
    found = [name] if Path(name).exists() else sorted(glob.glob(name))  # noqa: PTH207
    if not found:
        raise InputError(f"No file matches {name}.")
    return [Path(path) for path in found]


@contextmanager
def read_errors() -> Iterator[None]:
    try:
        yield
    except duckdb.InvalidInputException as error:
        raise InputError(str(error)) from None


def read(
    db: Database,
    source: Source | pd.DataFrame,
    request: Request,
    options: ReadOptions,
    scratch: Path,
    password: str | None = None,
) -> tuple[Column, ...]:
    paths = [str(path) for path in files(source)]
    parquet = paths[0].endswith(".parquet")
    raw = db.read_parquet(paths) if parquet else db.read_csv(paths, na_values=list(MISSING_WORDS), sample_size=-1)
    raw.create_view("raw")
    types = {name: str(type_) for name, type_ in zip(raw.columns, raw.types, strict=True)}
    named = {name.casefold(): name for name in request.columns}
    for name in [*(n for n, want in request.columns.items() if want.required), *request.exclude]:
        if name.casefold() not in map(str.casefold, types):
            raise InputError(f"There is no column {name!r}.{suggest(name, types)}")
    columns, selects = [], []
    for found, type_ in types.items():
        name = named.get(found.casefold(), found)
        want = request.columns.get(name, request.others)
        if want is None or found.casefold() in map(str.casefold, request.exclude):
            continue
        kind: Kind = want.kind or (
            "text" if type_ in ("VARCHAR", "BOOLEAN") else "date" if type_[:4] in ("DATE", "TIME") else "number"
        )
        cell = ident(found)
        selects.append({
            "number": f"nullif({cell}::DOUBLE + 0, 'nan'::DOUBLE)",
            "text": f"regexp_replace({cell}::VARCHAR, {literal(WHOLE_DECIMAL)}, '\\1')",
            "date": f"try_cast({cell} AS DATE)",
            "id": cell,
        }[kind] + f" AS {ident(name)}")
        columns.append(Column(name=name, kind=kind))
    db.execute(f"CREATE {'VIEW' if parquet else 'TABLE'} source AS SELECT {', '.join(selects)} FROM raw")
    return tuple(columns)
