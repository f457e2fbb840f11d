"""Counting from a snapshot, which may be on another machine's view of shared storage."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from binloom.binning.fit.counts import Counts, Layout
from binloom.sql import parquet
from binloom.sql.database import Database, connect
from binloom.sql.rows import SqlRows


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
        with _database().cursor() as db:
            return self.rows(db).counts(name, grouped)


@lru_cache(maxsize=1)
def _database() -> Database:
    """One per process, since opening costs more than a small count. The tasks bring the threads."""
    db = connect(threads=1)
    db.execute("SET GLOBAL parquet_metadata_cache = true; SET GLOBAL enable_external_file_cache = false")
    return db
