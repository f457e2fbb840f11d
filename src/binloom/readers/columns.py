"""Fetch what `binning.spec.meaning` needs to know of each column, and write the SQL that reads it as that decides."""

from collections.abc import Sequence
from dataclasses import replace

import pyarrow.compute as pc

from binloom.binning.spec.dates import AmbiguousDates
from binloom.binning.spec.meaning import Cells, Meaning, Stored, interpret
from binloom.binning.spec.numerals import TRAILING_MINUS, Marks
from binloom.readers.choose import Chosen
from binloom.readers.dates import date_sql, every_date
from binloom.readers.part import Storage
from binloom.settings.sources import ReadOptions
from binloom.sql import ident, place_in, render
from binloom.sql.database import Database

_CELLS_A_QUERY = 2_000_000
_STORED: dict[Storage, Stored] = {"boolean": "boolean", "date": "date", "text": "text"}


def readings(
    db: Database, relation: str, columns: Sequence[Chosen], options: ReadOptions, marks: Marks
) -> list[tuple[Meaning, str]]:
    """The meaning of each column of `relation`, with the SQL for its values."""
    found = []
    for column, meaning in zip(
        columns, interpret(cells_of(db, relation, columns), options.missing, marks), strict=True
    ):
        if meaning.input.kind == "date":
            found.append(_dates(db, relation, column, meaning, options.date_format))
        else:
            template = "read/number" if meaning.input.kind == "number" else "read/text"
            sql = render(template, column=column, meaning=meaning, place_in=place_in, trailing_minus=TRAILING_MINUS)
            found.append((meaning, sql.strip()))
    return found


def cells_of(db: Database, relation: str, columns: Sequence[Chosen]) -> list[Cells]:
    """Each column's distinct cells take a hash table, so long columns go a few at a time."""
    cells = {
        c.name: c.sample or Cells(c.name, c.expected, _STORED.get(c.storage, "number"), categories=c.categories)
        for c in columns
    }
    needed = [column for column in columns if not column.sample and cells[column.name].needs_texts]
    [(rows,)] = db.execute(f"SELECT count(*) FROM {relation}").fetchall()
    step = min(64, max(8, _CELLS_A_QUERY // (rows + 1)))
    for batch in (needed[start : start + step] for start in range(0, len(needed), step)):
        counted = db.sql(render("read/cell_counts", relation=relation, columns=batch)).to_arrow_table()
        positions, texts, counts = (array.combine_chunks() for array in counted.columns)
        for position, column in enumerate(batch):
            own = pc.equal(positions, position)
            cells[column.name] = replace(
                cells[column.name], texts=texts.filter(own), rows=counts.filter(own).to_numpy()
            )
    return list(cells.values())


def _dates(
    db: Database, relation: str, column: Chosen, meaning: Meaning, date_format: str | None
) -> tuple[Meaning, str]:
    sql, facts = f"{ident(column.name)}::DATE", dict[str, str | None]()
    try:
        if column.storage != "date":
            sql, facts = date_sql(db, relation, column, date_format)
    except AmbiguousDates:
        if column.expected.kind or column.expected.all_dates:
            raise
        # Nobody asked for these dates, so they are no reason to stop.
        note = "its dates are ambiguous and were not read; read.date_format settles them"
        return replace(meaning, note=note), "NULL::DATE"
    if column.expected.all_dates:
        sql = every_date(db, relation, column, sql, meaning.input.missing)
    return replace(meaning, input=meaning.input.model_copy(update=facts)), sql
