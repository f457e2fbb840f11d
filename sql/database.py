"""Opening DuckDB."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

import duckdb

Database = duckdb.DuckDBPyConnection
BYTES_A_COLUMN = 2**19


def connect(scratch: Path | None = None, memory_limit: str | None = None, threads: int | None = None) -> Database:
    """A private database that downloads nothing, and spills into `scratch` past the memory limit."""
    config: dict[str, str | bool | int | float | list[str]] = {"autoinstall_known_extensions": False}
    if scratch:
        config["temp_directory"] = str(scratch / "spill")
    if memory_limit:
        config["memory_limit"] = memory_limit
    if threads:
        config["threads"] = threads
    database = duckdb.connect(config=config)
    # DuckDB would turn a long IN list into a join, and after a join it no longer keeps the rows in order.
    database.execute("SET disabled_optimizers = 'in_clause'")
    database.execute("SET enable_progress_bar = false")
    # Each of these would hold much of a Parquet file in memory, to hide a delay that a local file does not have.
    database.execute("SET GLOBAL enable_external_file_cache = false; SET GLOBAL read_ahead_depth = 0")
    database.execute("SET GLOBAL disable_parquet_prefetching = true")
    return database


@contextmanager
def fewer_threads(db: Database, most: int) -> Iterator[None]:
    [(threads,)] = db.execute("SELECT current_setting('threads')").fetchall()
    db.execute(f"SET threads = {max(1, min(most, threads))}")
    yield
    db.execute(f"SET threads = {threads}")


def filling_table(db: Database, columns: int) -> AbstractContextManager[None]:
    """While a table is filled, each thread holds blocks for every column, and those cannot be spilled."""
    return fewer_threads(db, memory_of(db) // (columns * BYTES_A_COLUMN))


def memory_of(db: Database) -> int:
    return int(db.execute("SELECT parse_formatted_bytes(current_setting('memory_limit'))").fetchall()[0][0])
