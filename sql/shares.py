"""Dividing the reading of a source of many files among a cluster's workers."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from binloom.sql.database import Database, connect

#: A source is divided into at most so many shares, each of whole files. This column has each row's.
MOST_SHARES, SHARE = 64, "_binloom_share"


def divided(count: int) -> list[slice]:
    """Which of so many files, in their order, are in each share."""
    size = -(-count // MOST_SHARES)
    return [slice(start, start + size) for start in range(0, count, size)]


@dataclass(frozen=True)
class Workers:
    #: Calls each function on some worker, and gives the results in order. The text says what is being done.
    call: Callable[[Sequence[Callable[[], Any]], str], list[Any]]
    #: A folder that all of them see, and the memory that DuckDB may take on each.
    scratch: Path
    memory_limit: str

    def run[R](self, db: Database, jobs: Sequence[Callable[[Database], R]], doing: str) -> list[R]:
        """Give each job a database with the same views as `db`. They must read nothing but files."""
        views = db.execute("SELECT sql FROM duckdb_views() WHERE NOT internal ORDER BY view_oid").fetchall()
        script = "\n".join(sql for (sql,) in views)
        return self.call([partial(_work, job, script, self.scratch, self.memory_limit) for job in jobs], doing)


def _work[R](job: Callable[[Database], R], views: str, scratch: Path, memory_limit: str) -> R:
    with tempfile.TemporaryDirectory(dir=scratch) as folder, connect(Path(folder), memory_limit) as db:
        db.execute(views)
        return job(db)
