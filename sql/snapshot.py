"""Counting from a snapshot, which may be on another machine's view of shared storage."""

from dataclasses import dataclass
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

    def rows(self, db: Database) -> SqlRows:
        return SqlRows(db, parquet(self.path), self.layout, self.weighted)

    def count_column(self, name: str, grouped: bool = True) -> Counts:
        with _database().cursor() as db:
            return self.rows(db).counts(name, grouped)


@lru_cache(maxsize=1)
def _database() -> Database:
    """One per process, since opening costs more than a small count. The tasks bring the threads."""
    db = connect(threads=1)
    db.execute("SET GLOBAL parquet_metadata_cache = true; SET GLOBAL enable_external_file_cache = false")
    return db
