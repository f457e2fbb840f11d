"""Reducing rows to counts."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from binloom.binning.fit.counts import BinCounts, Counts, Layout
from binloom.binning.spec import Variable
from binloom.sql import render
from binloom.sql.compile import case
from binloom.sql.database import Database

#: Past this many values among the first rows, GROUP BY costs more than it saves.
MANY_VALUES = 1500
BATCH_ROWS = 100_000


def near_unique(db: Database, relation: str, names: Sequence[str]) -> set[str]:
    """The columns to fetch ungrouped. This decides speed alone: no result depends on grouping."""
    variety = db.sql(render("variety", relation=relation, names=names)).fetchall()[0] if names else ()
    return {name for name, values in zip(names, variety, strict=True) if values > MANY_VALUES}


def value_counts(
    db: Database, relation: str, name: str, value: str, layout: Layout, weighted: bool, grouped: bool = True
) -> Counts:
    """Count the SQL expression `value` by cell, over a relation of keyed rows."""
    query = render("counts", relation=relation, value=value, weighted=weighted, grouped=grouped)
    return _counts(name, db.sql(query).to_arrow_table(), layout)


def bin_counts(db: Database, variables: Sequence[Variable], layout: Layout, weighted: bool) -> list[BinCounts]:
    """Count the view `keyed` on frozen bins, in one streamed pass.

    SQL finds each row's bins and NumPy adds them up, which is over twice as fast as a GROUP BY per variable.
    """
    bin_ids = [case(variable, range(len(variable.bins))) for variable in variables]
    totals: list[BinCounts] = []
    for batch in db.sql(render("bin_ids", bin_ids=bin_ids, weighted=weighted)).to_arrow_reader(BATCH_ROWS):
        cells, units = batch[0].to_numpy(), batch[1].to_numpy() if weighted else None
        rows = Counts("rows", np.empty(0), cells, units=units, layout=layout)
        found = [rows.tally(ids.to_numpy(), len(v.bins)) for v, ids in zip(variables, batch.columns[2:], strict=True)]
        totals = [a + b for a, b in zip(totals, found, strict=True)] if totals else found
    return totals


def _counts(name: str, table: pa.Table, layout: Layout) -> Counts:
    values, levels = table["value"], None
    if pa.types.is_string(values.type) or pa.types.is_large_string(values.type):
        distinct = pc.unique(values).drop_null().sort()
        values, levels = pc.index_in(values, distinct), tuple(distinct.to_pylist())
    rows, units = (table[key].to_numpy() if key in table.column_names else None for key in ("n", "units"))
    return Counts(name, values.cast(pa.float64()).to_numpy(), table["cell"].to_numpy(), rows, units, levels, layout)
