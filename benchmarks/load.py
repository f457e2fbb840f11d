"""Time the reader beside DuckDB's own `read_csv` with the types given. The target is at most twice as long.

Run as `python benchmarks/load.py [ROWS] [VARIABLES]`. Both sides end with every row in a table.
"""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from synthetic import dataset

from binloom.binning.spec.expected import Expected
from binloom.readers.read import read
from binloom.readers.request import Request
from binloom.settings.sources import ReadOptions
from binloom.sql.database import Database, connect

REQUEST = Request({"id": Expected("id"), "month": Expected("date"), "bad": Expected("text")})
REPEATS = 3


def seconds(load: Callable[[Database, Path], object]) -> float:
    with tempfile.TemporaryDirectory() as scratch, connect(Path(scratch)) as db:
        start = time.perf_counter()
        load(db, Path(scratch))
        return time.perf_counter() - start


def main(rows: int = 1_000_000, variables: int = 100) -> None:
    parquet, csv = str(dataset(rows, variables)), str(dataset(rows, variables, "csv"))
    described = connect().read_parquet(parquet)
    types = dict(zip(described.columns, map(str, described.types), strict=True))
    typed = f"CREATE TABLE source AS FROM read_csv(?, auto_detect = false, header = true, columns = {types})"
    loads: dict[str, Callable[[Database, Path], object]] = {
        "DuckDB, CSV with types given": lambda db, _: db.execute(typed, [csv]).fetchall(),
        "binloom, CSV": lambda db, scratch: read(db, csv, REQUEST, ReadOptions(), scratch),
        "binloom, Parquet (a view)": lambda db, scratch: read(db, parquet, REQUEST, ReadOptions(), scratch),
    }
    # The runs take turns, so that a busy moment does not fall on one side alone.
    runs = [[seconds(load) for load in loads.values()] for _ in range(REPEATS)]
    best = [min(times) for times in zip(*runs, strict=True)]
    print(f"{rows:,} rows × {variables:,} variables, best of {REPEATS}")
    for name, taken in zip(loads, best, strict=True):
        print(f"{name:<30} {taken:6.2f} s")
    print(f"CSV ratio {best[1] / best[0]:.2f} (target: at most 2)")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
