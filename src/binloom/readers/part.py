"""The shape that every kind of source is brought to before its cells are given a meaning."""

import glob
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from uuid import uuid4

import pyarrow as pa

from binloom.sql import literal
from binloom.sql.database import Database

#: How a source holds a column. A decimal (DECIMAL or float32) means the number it prints as.
Storage = Literal["integer", "double", "decimal", "boolean", "date", "text"]
Mark = Literal[".", ","]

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


@dataclass(frozen=True)
class Part:
    """A file, a run of like files, a table or a query's result."""

    name: str  # for messages
    relation: str  # SQL to select from, whose columns are named by `positions`
    fields: tuple[Field, ...]
    untyped: bool = False  # every cell is text, as in a CSV file
    #: Whether 1.234 has a decimal point when nothing else tells. Where semicolons separate cells, it may not.
    usual_point: bool = True


def positions(count: int) -> list[str]:
    """Names for columns by position. Headers can be blank or repeated, so they cannot serve."""
    return [f"c{position}" for position in range(count)]


def exact_path(path: Path) -> str:
    """A path that DuckDB takes for neither a pattern nor a URL."""
    return glob.escape(str(path.absolute()))


def new_table() -> str:
    return f"part_{uuid4().hex}"


def stored_part(db: Database, name: str, rows: pa.Table | pa.RecordBatchReader) -> Part:
    """Copy Arrow rows into a table, which every cursor of `db` can see."""
    schema, table = rows.schema, new_table()
    names = positions(len(schema))
    renamed = pa.schema(field.with_name(new) for field, new in zip(schema, names, strict=True))
    batches = rows.to_batches() if isinstance(rows, pa.Table) else rows
    stream = pa.RecordBatchReader.from_batches(renamed, (batch.rename_columns(names) for batch in batches))
    db.from_arrow(stream).create(table)
    return typed_part(db, name, table, schema.names, time_zones(schema))


def time_zones(schema: pa.Schema) -> list[str | None]:
    return [getattr(field.type, "tz", None) for field in schema]


def typed_part(db: Database, name: str, relation: str, headers: Sequence[str], zones: Sequence[str | None]) -> Part:
    found = db.sql(f"FROM {relation}")
    types = ["json" if str(type_) == "JSON" else type_.id for type_ in found.types]  # its id is varchar
    return Part(name, relation, tuple(map(_field, headers, found.columns, types, zones)))


def _field(header: str, cell: str, type_id: str, zone: str | None) -> Field:
    if type_id in _STORAGE:
        return Field(header, cell, _STORAGE[type_id])
    if type_id.endswith(("int", "integer")):
        return Field(header, cell, "integer")
    if type_id.startswith("timestamp") and ("zone" in type_id or "tz" in type_id):
        # The day is the one in the column's own time zone, whatever the zone of this machine.
        zone = f"UTC{zone}" if zone and zone[0] in "+-" else zone or "UTC"
        return Field(header, f"timezone({literal(zone)}, {cell}::TIMESTAMPTZ)", "date")
    if type_id.startswith("timestamp"):
        return Field(header, cell, "date")
    if type_id == "interval":
        return Field(header, f"(epoch({cell}) / 86400)", "double")
    if type_id == "blob":  # Hive and Impala write their text as binary
        return Field(header, f"coalesce(try(decode({cell})), hex({cell}))", "text")
    return Field(header, f"{cell}::VARCHAR", "text")
