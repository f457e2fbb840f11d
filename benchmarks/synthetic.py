"""The seeded benchmark table, at any size.

Of every 100 variables, 30 are near-unique floats, 20 money amounts, 30 small counts and 20 categoricals. Rows
span 12 months. Files are cached in benchmarks/work.
"""

from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

WORK = Path(__file__).parent / "work"
KINDS = ("float", "money", "count", "level", "float", "count", "money", "level", "float", "count")
MONTHS = np.arange("2025-01", "2026-01", dtype="datetime64[M]").astype("datetime64[D]")
CHUNK = 250_000


def dataset(
    rows: int, variables: int, ending: str = "parquet", weights: bool = False, levels: int = 0, losses: bool = False
) -> Path:
    """The table's file. `weights` adds a `weight` column, and `levels` a categorical of that many levels.

    With `losses`, `bad` is a share from 0 to 1, with a mass at each end.
    """
    path = WORK / f"{rows}x{variables}{'w' * weights}{'l' * losses}{f'-{levels}' if levels else ''}.{ending}"
    if path.exists():
        return path
    WORK.mkdir(exist_ok=True)
    partial = path.with_suffix(".partial")
    if ending == "csv":
        table = duckdb.read_parquet(str(dataset(rows, variables, "parquet", weights, levels, losses)))
        table.write_csv(str(partial))
    else:
        schema = _chunk(0, 1, variables, weights, levels, losses).schema
        with pq.ParquetWriter(partial, schema) as writer:
            for start in range(0, rows, CHUNK):
                writer.write_table(_chunk(start, min(CHUNK, rows - start), variables, weights, levels, losses))
    return partial.rename(path)


def _chunk(start: int, rows: int, variables: int, weights: bool, levels: int, losses: bool) -> pa.Table:
    random = np.random.default_rng([2027, start])
    columns = {"id": np.arange(start, start + rows), "month": random.choice(MONTHS, rows)}
    risk = np.full(rows, -3.2)
    for i in range(variables):
        kind, driver = KINDS[i % len(KINDS)], random.standard_normal(rows)
        if i % 3 and i < 100:
            risk += (driver if i % 2 else -driver) * (0.08 + 1.2 / (4 + i))
        missing = random.random(rows) < 0.05 if i % 4 == 0 else None
        columns[f"{kind}_{i:03}"] = pa.array(_values(kind, driver, 3 + i % 27), mask=missing)
    if levels:
        columns["merchant"] = np.char.add("M", random.integers(levels, size=rows).astype(str))
    if weights:
        columns["weight"] = np.round(random.uniform(0.5, 3, rows), 4)
    if losses:
        columns["bad"] = np.clip(1.1 + risk / 5 + random.normal(0, 0.35, rows), 0, 1)
    else:
        columns["bad"] = (random.random(rows) < 1 / (1 + np.exp(-risk))).astype(np.int8)
    return pa.table(columns)


def _values(kind: str, driver: np.ndarray, size: int) -> np.ndarray:
    if kind == "money":
        return np.round(np.exp(8 + driver), 0 if size % 2 else 2)
    if kind == "count":
        return np.floor(np.exp(driver * 0.9) * size / 8).astype(np.int64)
    if kind == "level":
        names = np.array([f"level_{k * 31 % size:02}" for k in range(size)])
        return names[np.clip((driver + 2.5) / 5 * size, 0, size - 1).astype(int)]
    return driver
