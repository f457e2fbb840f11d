"""One pass over many rows, as Arrow batches. DuckDB reads, the caller works and a file is written, all at once."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from binloom.sql.database import Database, fewer_threads

#: A batch is also a row group of the file that is written. Those of a wide table are shorter.
CELLS, LEAST_ROWS, MOST_ROWS = 3_500_000, 4096, 122_880


def batches(db: Database, query: str, most_threads: int = 1) -> Iterator[pa.RecordBatch]:
    """A query's rows, in order. There is always a batch, even of no rows.

    One thread keeps ahead of the caller. More would each hold a whole row group of a Parquet file until its turn came.
    """
    with fewer_threads(db, most_threads), ThreadPoolExecutor(1) as pool:
        rows = db.sql(query)
        reader = rows.to_arrow_reader(max(LEAST_ROWS, min(MOST_ROWS, CELLS // len(rows.columns))))
        batch = _next(reader, pa.RecordBatch.from_pylist([], reader.schema))
        while batch is not None:
            coming = pool.submit(_next, reader, None)
            yield batch
            batch = coming.result()


def _next(reader: pa.RecordBatchReader, otherwise: pa.RecordBatch | None) -> pa.RecordBatch | None:
    try:
        return next(reader, otherwise)
    except OSError as error:  # Arrow passes on DuckDB's message, but not its type
        if str(error).startswith("Invalid Input Error"):
            raise duckdb.InvalidInputException(str(error)) from None
        raise


@contextmanager
def parquet_writer(path: Path, **options: Any) -> Iterator[Callable[[pa.RecordBatch], None]]:
    """A function that adds a batch to the file. Arrow's writer takes a fifth of the time of DuckDB's."""
    with ExitStack() as stack, ThreadPoolExecutor(1) as pool:
        writer: pq.ParquetWriter | None = None
        writing: Future[None] | None = None

        def write(batch: pa.RecordBatch) -> None:
            nonlocal writer, writing
            if writer is None:
                file = stack.enter_context(pa.OSFile(str(path), "wb"))
                writer = stack.enter_context(pq.ParquetWriter(file, batch.schema, **options))
            if writing:
                writing.result()
            writing = pool.submit(writer.write_batch, batch)

        yield write
        if writing:
            writing.result()
