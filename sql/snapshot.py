"""Counting from a snapshot, which may be on another machine's view of shared storage."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from binloom.binning.fit.counts import Counts, Layout
from binloom.sql import parquet
from binloom.sql.database import Database, connect
from binloom.sql.rows import SqlRows, as_counts


@dataclass(frozen=True)
class Snapshot:
    """A Parquet file of a run's rows, each with its cell. This holds no connection, so it can be sent to a worker."""

    path: Path
    layout: Layout
    weighted: bool
    #: Whether a row may stand for several loans.
    counted: bool = False
    #: The rows that nothing is fitted on. The file numbers these samples from 1.
    samples: Mapping[str, Layout] = field(default_factory=dict)

    def rows(self, db: Database) -> SqlRows:
        """The rows to fit on."""
        return self._part(db, 0, self.layout)

    def sample_rows(self, db: Database) -> dict[str, SqlRows]:
        return {name: self._part(db, number, layout) for number, (name, layout) in enumerate(self.samples.items(), 1)}

    def _part(self, db: Database, number: int, layout: Layout) -> SqlRows:
        whole = parquet(self.path)
        relation = f"(FROM {whole} WHERE _binloom_sample = {number})" if self.samples else whole
        return SqlRows(db, relation, layout, self.weighted, self.counted)

    def count_column(self, name: str, grouped: bool = True) -> Counts:
        """SQL counts the values, unless they are better not `grouped`: few rows, or nearly all different."""
        if grouped:
            with _database().cursor() as db:
                return self.rows(db).counts(name)
        keys = {"cell": True, "rows": self.counted, "units": self.weighted, "sample": self.samples}
        names = [name, *(f"_binloom_{key}" for key, has in keys.items() if has)]
        footer, places = _footer(self.path)
        with pa.OSFile(str(self.path)) as file:
            reader = pq.ParquetReader()  # ParquetFile would first index every column's name
            reader.open(file, metadata=footer)
            table = reader.read_all([places[name] for name in names], use_threads=False)
        if self.samples:
            table = table.filter(pc.equal(table["_binloom_sample"], 0))
        cells, rows, units = (
            table[f"_binloom_{key}"].to_numpy() if keys[key] else None for key in ("cell", "rows", "units")
        )
        units = units if rows is None or units is None else units * rows
        return as_counts(name, table[0], np.asarray(cells), rows, units, self.layout)


@lru_cache(maxsize=1)
def _footer(path: Path) -> tuple[pq.FileMetaData, dict[str, int]]:
    """With each column's place. That of a wide file takes longer to parse than a column takes to read."""
    with pa.OSFile(str(path)) as file:
        footer = pq.read_metadata(file)
    return footer, {name: place for place, name in enumerate(footer.schema.names)}


@lru_cache(maxsize=1)
def _database() -> Database:
    """One per process, since opening costs more than a small count. The tasks bring the threads."""
    db = connect(threads=1)
    db.execute("SET GLOBAL parquet_metadata_cache = true")
    return db
