"""Counting from a snapshot, which may be on another machine's view of shared storage."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from binloom.binning.fit.counts import Counts, Layout
from binloom.sql import ident, parquet
from binloom.sql.counts import value_counts
from binloom.sql.database import Database, connect


@dataclass(frozen=True)
class Snapshot:
    """Where a run's rows are, and how they are keyed."""

    path: Path
    layout: Layout
    weighted: bool

    @property
    def relation(self) -> str:
        return parquet(self.path)

    def count(self, db: Database, name: str, value: str) -> Counts:
        """The counts of a SQL expression."""
        return value_counts(db, self.relation, name, value, self.layout, self.weighted)

    def count_column(self, name: str, grouped: bool = True) -> Counts:
        with _database().cursor() as db:
            return value_counts(db, self.relation, name, ident(name), self.layout, self.weighted, grouped)


@lru_cache(maxsize=1)
def _database() -> Database:
    """One per process, since opening costs more than a small count. The tasks bring the threads."""
    db = connect(threads=1)
    db.execute("SET GLOBAL parquet_metadata_cache = true; SET GLOBAL enable_external_file_cache = false")
    return db
