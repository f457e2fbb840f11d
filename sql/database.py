"""Opening DuckDB."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb
import pyarrow as pa

Database = duckdb.DuckDBPyConnection


def row_group(columns: int) -> int:
    """Rows in a Parquet row group. Each writing thread holds a whole one, so those of a wide table are shorter."""
    return max(2048, min(122_880, 13_000_000 // columns))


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
    return database


def read_ahead(batches: pa.RecordBatchReader) -> Iterator[pa.RecordBatch]:
    """Have DuckDB make each batch while the caller works on the one before."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, batches, None)
        while (batch := coming.result()) is not None:
            coming = pool.submit(next, batches, None)
            yield batch
