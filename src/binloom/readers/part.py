"""The shape that every kind of source is brought to before its cells are given a meaning."""

import glob
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal
from uuid import uuid4
from zoneinfo import ZoneInfo

import pyarrow as pa

from binloom.errors import InputError
from binloom.readers.frames import PER_SECOND, plain
from binloom.sql import literal
from binloom.sql.database import Database, filling_table

#: How a source holds a column. A decimal (DECIMAL or float32) means the number it prints as.
Storage = Literal["integer", "double", "decimal", "boolean", "date", "text"]

_STORAGE: dict[str, Storage] = {
    "double": "double",
    "float": "decimal",
    "decimal": "decimal",
    "boolean": "boolean",
    "date": "date",
    "varchar": "text",
}


@dataclass(frozen=True)
class Field:
    header: str
    sql: str
    storage: Storage
    #: All its possible cells in order, if its type has one.
    categories: pa.Array | None = None


@dataclass(frozen=True)
class Part:
    """A file, a run of like files, a table or a query's result."""

    name: str  # for messages
    relation: str  # SQL to select from, whose columns are named by `positions`
    fields: tuple[Field, ...]
    untyped: bool = False  # every cell is text, as in a CSV file
    #: Whether 1.234 has a decimal point when nothing else tells. Where semicolons separate cells, it may not.
    usual_point: bool = True
    #: Whether it is read from files where they lie, so that any machine that sees them can read it.
    is_in_files: bool = False
    #: The size of a text file.
    text_bytes: int = 0

    def in_order(self, categories: Sequence[pa.Array | None]) -> Part:
        return replace(
            self, fields=tuple(replace(f, categories=c) for f, c in zip(self.fields, categories, strict=True))
        )


def positions(count: int) -> list[str]:
    """Names for columns by position. Headers can be blank or repeated, so they cannot serve."""
    return [f"c{position}" for position in range(count)]


def exact_path(path: Path) -> str:
    """A path that DuckDB takes for neither a pattern nor a URL."""
    return glob.escape(str(path.absolute()))


def new_table() -> str:
    return f"part_{uuid4().hex}"


def stored_part(db: Database, name: str, rows: pa.Table | pa.RecordBatchReader) -> Part:
    """Arrow rows, where they lie. A stream of them is copied into a table."""
    schema, table = rows.schema, new_table()
    names = positions(len(schema))
    batches = rows.to_batches() if isinstance(rows, pa.Table) else rows
    converted = (pa.record_batch(list(map(_for_duckdb, batch.columns)), names) for batch in batches)
    types = pa.schema(zip(names, (_for_duckdb(pa.nulls(0, type_)).type for type_ in schema.types), strict=True))
    if isinstance(rows, pa.Table):
        db.register(table, pa.Table.from_batches(converted, types))
    else:
        with filling_table(db, len(names)):
            db.from_arrow(pa.RecordBatchReader.from_batches(types, converted)).create(table)
    return typed_part(db, name, table, schema.names, schema.types)


def _value_type(type_: pa.DataType) -> pa.DataType:
    return type_.value_type if pa.types.is_dictionary(type_) else type_


def _for_duckdb(array: pa.Array) -> pa.Array:
    """A duration is its count of units and an instant is in UTC, as in Parquet."""
    array = plain(array)
    if pa.types.is_duration(array.type):
        return array.cast(pa.int64())
    return array.cast(pa.timestamp(array.type.unit, "UTC")) if getattr(array.type, "tz", None) else array


def typed_part(db: Database, name: str, relation: str, headers: Sequence[str], written: Sequence[pa.DataType]) -> Part:
    """`written` has each column's Arrow type, for the unit of a duration and the zone of an instant."""
    found = db.sql(f"FROM {relation}")
    types = ["json" if str(type_) == "JSON" else type_.id for type_ in found.types]  # its id is varchar
    return Part(
        name, relation, tuple(map(_field, headers, found.columns, types, map(_value_type, written), strict=False))
    )


def _field(header: str, cell: str, type_id: str, written: pa.DataType) -> Field:
    if pa.types.is_duration(written):
        return Field(header, f"({cell} / {PER_SECOND[written.unit]} / 86400)", "double")
    if type_id in _STORAGE:
        return Field(header, cell, _STORAGE[type_id])
    if type_id.endswith(("int", "integer")):
        return Field(header, cell, "integer")
    if type_id.startswith("timestamp") and ("zone" in type_id or "tz" in type_id):
        return Field(header, _local_time(header, cell, getattr(written, "tz", None) or "UTC"), "date")
    if type_id.startswith("timestamp"):
        return Field(header, cell, "date")
    if type_id == "interval":
        return Field(header, f"(epoch({cell}) / 86400)", "double")
    if type_id == "time":  # as Python prints it, with six decimals or none
        return Field(header, f"replace(strftime(DATE 'epoch' + {cell}, '%H:%M:%S.%f'), '.000000', '')", "text")
    if type_id == "blob":  # Hive and Impala write their text as binary
        return Field(header, f"coalesce(try(decode({cell})), hex({cell}))", "text")
    return Field(header, f"{cell}::VARCHAR", "text")


def _local_time(header: str, cell: str, zone: str) -> str:
    """SQL for an instant on the clock of its column's own time zone, whatever the zone of this machine."""
    if offset := re.fullmatch(r"([-+])(\d\d):?(\d\d)?", zone):  # DuckDB would drop its minutes
        minutes = 60 * int(offset[2]) + int(offset[3] or 0)
        return f"(timezone('UTC', {cell}::TIMESTAMPTZ) {offset[1]} to_minutes({minutes}))"
    try:
        ZoneInfo(zone)
    except KeyError, ValueError, OSError:  # DuckDB would guess, and take BST for Bangladesh
        advice = "Convert it to a zone such as 'Asia/Kolkata' or '+05:30'."
        raise InputError(f"Column {header!r} is in the unknown time zone {zone!r}. {advice}") from None
    return f"timezone({literal(zone)}, {cell}::TIMESTAMPTZ)"
