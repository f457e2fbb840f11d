"""A column of text or numbers as dates."""

import re
from collections.abc import Sequence
from functools import partial

import duckdb

from binloom.binning.spec.dates import PARTS, SHAPES, formats_of, missing_days
from binloom.binning.spec.inputs import Input
from binloom.binning.spec.values import MISSING_WORDS
from binloom.errors import InputError
from binloom.readers.choose import Chosen
from binloom.sql import render
from binloom.sql.database import Database


def date_sql(db: Database, relation: str, column: Chosen, date_format: str | None) -> tuple[str, dict[str, str | None]]:
    """SQL with NULL for what is no date, and the date_format and date_order that describe the column."""
    trained = column.expected.trained or Input(name=column.name, kind="date")
    date_format, order = date_format or trained.date_format, trained.date_order
    query = render("read/days", relation=relation, column=column, shapes="|".join(SHAPES), parts=PARTS)
    formats, order = formats_of(column.name, dict(db.execute(query).fetchall()), date_format, order)
    value = render("read/date", column=column, formats=formats, date_format=date_format, parts=PARTS)
    try:
        dated = db.execute(f"SELECT 1 FROM {relation} WHERE {value} IS NOT NULL LIMIT 1").fetchall()
    except duckdb.InvalidInputException:
        raise InputError(f"read.date_format: {date_format!r} is not a format such as %d/%m/%Y.") from None
    if column.expected.kind and not dated and not (column.expected.all_dates and column.expected.scoring):
        first = render("read/first_cell", relation=relation, column=column, missing=MISSING_WORDS)
        for (cell,) in db.execute(first).fetchall():
            raise InputError(f"Column {column.name!r} must hold dates, but none is one. {_remedy(cell, date_format)}")
    return value, {"date_format": date_format, "date_order": order}


def every_date(db: Database, relation: str, column: Chosen, value: str, missing: Sequence[str]) -> str:
    """The SQL `value`, with NULL for the missing words too. Any other cell that it cannot read is an error."""
    fill = partial(render, "read/every_date", column=column, value=value, missing=missing_days(missing))
    for (cell,) in db.execute(fill(relation=relation)).fetchall() if column.storage != "date" else ():
        found = f"Column {column.name!r} must hold dates, since `derive` reads it, but has {cell[:40]!r}."
        raise InputError(f"{found} Correct that, list it in read.missing, or set read.date_format.")
    return fill(relation=None) if missing else value


def _remedy(cell: str, date_format: str | None) -> str:
    if re.fullmatch(r"(\d{5}|[12]\d{9})([.,]\d+)?", cell):
        return f"If {cell} counts days or seconds from 1960, as SAS does, set read.date_format to sas."
    if date_format:
        return f"{cell[:40]!r} does not fit read.date_format, {date_format!r}. Correct that, or name another column."
    return f"Set read.date_format to the form of {cell[:40]!r}, in codes such as '%d/%m/%Y', or name another column."
