"""Parquet files, read as the frames that wrote them. DuckDB sees neither Arrow's types nor pandas' index."""

import re
from base64 import b64decode
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from binloom.binning.spec.inputs import fold
from binloom.readers.frames import is_printed
from binloom.readers.part import Field, Part, exact_path, positions, stored_part, typed_part
from binloom.readers.request import Request
from binloom.sql import render
from binloom.sql.database import Database

#: pandas' name for an unnamed index, which outlives its metadata when another program rewrites the file.
_UNNAMED_INDEX = re.compile(r"__index_level_\d+__")

# pandas tells Arrow of its period and interval types only when it first converts one.
pa.array(pd.array([], "period[M]"))


@dataclass(frozen=True)
class Contents:
    """What a file's footer says. Files with equal contents are read in one scan."""

    schema: pa.Schema
    index: frozenset[str]  # the columns that hold a frame's index
    ranges: tuple[tuple[str, int, int], ...]  # an evenly spaced index is stored as just a name, a start and a step


def contents(path: Path) -> Contents:
    with path.open("rb") as file:
        try:
            footer = pq.ParquetFile(file)
            schema = _written_schema(footer)
        except (OSError, ValueError, NotImplementedError) as error:  # how Arrow reports a footer it cannot read
            raise pa.ArrowInvalid(str(error)) from None
    levels = (footer.schema_arrow.pandas_metadata or {}).get("index_columns", [])
    index = {name for name in schema.names if name in levels or _UNNAMED_INDEX.fullmatch(name)}
    ranges = tuple(
        (str(level["name"]), level["start"], level["step"])
        for level in levels
        if isinstance(level, dict) and level["name"] is not None
        # Another length means that rows were filtered after the index was described.
        if len(range(level["start"], level["stop"], level["step"])) == footer.metadata.num_rows
    )
    return Contents(schema, frozenset(index), ranges)


def _written_schema(footer: pq.ParquetFile) -> pa.Schema:
    """The schema, with the unit or time zone of a categorical's values, which Arrow stores but does not restore."""
    schema = footer.schema_arrow
    if stored := (footer.metadata.metadata or {}).get(b"ARROW:schema"):
        written = pa.ipc.read_schema(pa.py_buffer(b64decode(stored)))
        values = {field.name: field.type.value_type for field in written if pa.types.is_dictionary(field.type)}
        return pa.schema(field.with_type(values.get(field.name, field.type)) for field in schema)
    return schema


def parquet_parts(db: Database, paths: Sequence[Path], found: Contents, request: Request) -> list[Part]:
    """Files with the same contents. They stay where they are, unless a column has a type that DuckDB lacks."""
    schema, names = found.schema, positions(len(found.schema))
    if any(map(is_printed, schema.types)):
        return [_with_index(_copied(db, path, schema), "rowid", found, request) for path in paths]
    relation = render("read/parquet", paths=map(exact_path, paths), names=names)
    part = replace(typed_part(db, str(paths[0]), relation, schema.names, schema.types), is_in_files=True)
    return [_with_index(part.in_order(_categories(paths[0])), "file_row_number", found, request)]


def _categories(path: Path) -> list[pa.Array | None]:
    """Each column's levels, if it is an ordered categorical. Its first row brings the whole dictionary."""
    with path.open("rb") as file:
        footer = pq.ParquetFile(file)
        names = [field.name for field in footer.schema_arrow if getattr(field.type, "ordered", False)]
        first = next(footer.iter_batches(1, columns=names), None) if names else None
        return [first[name].dictionary if first and name in names else None for name in footer.schema_arrow.names]


def _copied(db: Database, path: Path, schema: pa.Schema) -> Part:
    with path.open("rb") as file:
        batches = (batch.cast(schema) for batch in pq.ParquetFile(file).iter_batches())
        return stored_part(db, str(path), pa.RecordBatchReader.from_batches(schema, batches))


def _with_index(part: Part, row_number: str, found: Contents, request: Request) -> Part:
    """The part with only those levels of the index that are named in the request, which come first."""
    columns = [field for field in part.fields if field.header not in found.index]
    levels = [field for field in part.fields if field.header in found.index]
    levels += [Field(name, f"({start:d} + {step:d} * {row_number})", "integer") for name, start, step in found.ranges]
    absent = set(map(fold, [*request.columns, *request.exclude])) - {fold(field.header) for field in columns}
    return replace(part, fields=(*(field for field in levels if fold(field.header) in absent), *columns))
