"""Counting from a snapshot, which may be on another machine's view of shared storage."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from binloom.binning.fit.counts import Counts, Layout, SpilledCounts
from binloom.binning.fit.on_disk import SPAN
from binloom.sql import parquet
from binloom.sql.database import Database, connect
from binloom.sql.rows import SqlRows, counts_of, ungrouped, with_values
from binloom.sql.shares import MOST_SHARES

#: The most memory that binning takes for one entry of a variable's counts. A near-unique variable has one for each row.
BYTES_PER_ENTRY = 70
#: And what each of a continuous target's terms adds to that.
BYTES_PER_TERM = 25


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

    @property
    def bytes_per_entry(self) -> int:
        return BYTES_PER_ENTRY + (BYTES_PER_TERM * len(self.layout.scale.steps) if self.layout.scale else 0)

    def rows(self, db: Database) -> SqlRows:
        """The rows to fit on."""
        return self._part(db, 0, self.layout)

    def sample_rows(self, db: Database) -> dict[str, SqlRows]:
        return {name: self._part(db, number, layout) for number, (name, layout) in enumerate(self.samples.items(), 1)}

    def _part(self, db: Database, number: int, layout: Layout) -> SqlRows:
        whole = parquet(*parts_of(self.path))
        relation = f"(FROM {whole} WHERE _binloom_sample = {number})" if self.samples else whole
        return SqlRows(db, relation, layout, self.weighted, self.counted)

    def count_column(self, name: str, grouped: bool = True) -> Counts:
        """SQL counts the values, unless they are better not `grouped`: few rows, or nearly all different."""
        if grouped:
            with _database().cursor() as db:
                return self.rows(db).counts(name)
        return with_values(self._shared, name, self._columns([name])[0])

    @cached_property
    def _shared(self) -> Counts:
        """What the rows bring to every column's counts."""
        keys = {"cell": True, "rows": self.counted, "units": self.weighted, "target": self.layout.scale}
        table = self._columns([f"_binloom_{key}" for key, has in keys.items() if has])
        cells, *others = (table[f"_binloom_{key}"].to_numpy() if has else None for key, has in keys.items())
        return ungrouped(self.layout, np.asarray(cells), *others)

    def _columns(self, names: Sequence[str]) -> pa.Table:
        table = pa.concat_tables(
            _read(p, [*names, *["_binloom_sample"] * bool(self.samples)]) for p in parts_of(self.path)
        )
        return table.filter(pc.equal(table["_binloom_sample"], 0)) if self.samples else table

    @contextmanager
    def counted_on_disk(self, name: str, grouped: bool, memory: int, scratch: Path) -> Iterator[Counts]:
        """For a column whose rows would not fit in so many bytes. DuckDB sorts its counts into a file."""
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            path = Path(folder, "counts.parquet")
            with connect(Path(folder), f"{memory // 2}B") as db:  # it overshoots while it sorts
                self.rows(db).write_counts(name, grouped, path)

            def pieces(size: int = SPAN) -> Iterator[Counts]:
                with pa.OSFile(str(path)) as file:
                    for batch in pq.ParquetFile(file, pre_buffer=False).iter_batches(size, use_threads=False):
                        yield counts_of(name, pa.table(batch), self.layout)

            with pa.OSFile(str(path)) as file:
                footer = pq.read_metadata(file)
            if footer.num_rows * self.bytes_per_entry <= memory or footer.schema.column(0).physical_type != "DOUBLE":
                yield next(pieces(footer.num_rows))
            else:
                yield SpilledCounts(
                    name, np.empty(0), np.empty(0, np.intp), layout=self.layout, read=pieces, folder=Path(folder)
                )


def parts_of(path: Path) -> list[Path]:
    """A snapshot is one file or, if a cluster wrote it, a folder of them."""
    return sorted(path.glob("*.parquet")) if path.is_dir() else [path]


def _read(path: Path, names: Sequence[str]) -> pa.Table:
    footer, places = _footer(path)
    with pa.OSFile(str(path)) as file:
        reader = pq.ParquetReader()  # ParquetFile would first index every column's name
        reader.open(file, metadata=footer)
        return reader.read_all([places[name] for name in names], use_threads=False)


@lru_cache(maxsize=MOST_SHARES)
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
