"""Working out an estimator's derived variables, with the same SQL as the flows. Import it only where there are any,
since DuckDB and SQLGlot are slow to load.
"""

import tempfile
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from binloom.api import frames
from binloom.binning.spec import Derived
from binloom.binning.spec.expected import Expected
from binloom.binning.spec.inputs import Input
from binloom.binning.spec.meaning import Meaning
from binloom.readers.frames import to_arrow
from binloom.readers.read import read
from binloom.readers.request import Request
from binloom.settings.sources import ReadOptions
from binloom.sql.database import connect
from binloom.sql.derived import on_typed_columns

#: A column as the readers would leave it, with its description.
Typed = tuple[pa.Array, Input]


def typed_dates(columns: frames.Columns, expected: Mapping[str, Expected], options: ReadOptions) -> dict[str, Typed]:
    """The columns that are `expected`, as dates. The readers know their spellings."""
    if not expected:
        return {}
    cells = pa.table({name: to_arrow(columns[name]) for name in expected})
    dates = {name: replace(known, kind="date") for name, known in expected.items()}
    request = Request(dates, others=None, derived_from=frozenset(map(str.casefold, dates)))
    with tempfile.TemporaryDirectory() as scratch, connect() as db:
        meanings = read(db, cells, request, options, Path(scratch))
        table = db.sql("FROM source").to_arrow_table()
    return {meaning.input.name: (table[meaning.input.name], meaning.input) for meaning in meanings}


def derived_values(
    derived: Iterable[Derived], values: Mapping[str, frames.Values], dates: Mapping[str, Typed]
) -> Iterator[tuple[str, frames.Values]]:
    """`values` has the numbers and texts that they read."""
    with connect() as db:
        for one in derived:
            typed = {n: dates.get(n) or (values[n].decoded(), values[n].meaning.input) for n in one.columns}
            sql, described = on_typed_columns(one, {name: known for name, (_, known) in typed.items()})
            table = pa.table({name: array for name, (array, _) in typed.items()})
            result = db.from_arrow(table).project(sql).to_arrow_table()[0].combine_chunks()
            yield one.name, frames.Values.of(Meaning(described, derived=one), result)
