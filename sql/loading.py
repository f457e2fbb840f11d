"""Profiling a run's rows and writing their snapshot, in one pass where that can be done."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from pathlib import Path

import numpy as np
import pyarrow as pa

from binloom.binning.fit import row_hash
from binloom.binning.fit.counts import Ints, Layout
from binloom.binning.reasons import Cause, Reason
from binloom.binning.spec.inputs import Column
from binloom.model import digest
from binloom.settings import Settings
from binloom.sql.database import Database
from binloom.sql.profile import Profiler, TableProfile, candidates, encoded
from binloom.sql.scan import batches, parquet_writer
from binloom.sql.shares import SHARE, Workers
from binloom.sql.window import Window, keyed

#: A snapshot is only ever scanned whole, so it needs no statistics, and only small dictionaries.
_PARQUET = {
    "store_schema": False,
    "write_statistics": False,
    "dictionary_pagesize_limit": 16_384,
    "write_batch_size": 4096,
    "compression": "lz4",
}


@dataclass(frozen=True)
class Loader:
    """Loads all of a run's rows, or one share of them. It holds no connection, so it can be sent to a worker."""

    path: Path
    columns: Sequence[Column]
    #: The rows to fit on, and then those of each sample.
    parts: Sequence[tuple[Window, Layout]]
    settings: Settings
    #: The columns that the snapshot needs besides the variables, and the variables that are never dropped.
    needed: Collection[str]
    given: Collection[str]

    def load(self, db: Database, workers: Workers | None = None) -> tuple[TableProfile, set[str]]:
        """Write the snapshot. Give the profile of the rows to fit on, and the columns that the job uses.

        Which columns to leave out is guessed from the first rows. If all rows say otherwise, it is written again.
        """
        shares = self._shares(db) if workers else [self]

        def run[R](jobs: Sequence[Callable[[Database], R]]) -> list[R]:
            if workers and jobs and shares[0] is not self:
                return workers.run(db, jobs, f"Loading {len(jobs):,} parts")
            return [job(db) for job in jobs]

        profilers, written = zip(*run([share.first_pass for share in shares]), strict=True)
        first, *others = (reduce(Profiler.merged, own) for own in zip(*profilers, strict=True))
        table = first.result(db, self.parts[0][0].view)
        table = replace(table, dropped={name: why for name, why in table.dropped.items() if name not in self.given})
        used, allowed = (self._kept(table.dropped, harmless) for harmless in (False, True))
        folds: Sequence[Ints | None] = [None] * len(shares)
        if self._draws:
            hashes, loans = first.taken()
            # A row's fold depends on neither the columns that are left out nor the number of its loans.
            if unused := [c for c in self.columns if c.name not in used or c.name == self.settings.count]:
                hashes -= np.concatenate(run([partial(share.hashes_of, unused) for share in shares]))
            ends = np.cumsum([own[0].rows for own in profilers])
            folds = np.split(row_hash.held_out(hashes, self.settings.holdout, loans), ends[:-1])
        done = zip(shares, folds, written, strict=True)
        run([partial(share.write, sorted(used), fold) for share, fold, names in done if not used <= names <= allowed])
        totals = [profiler.total for profiler in others]
        return replace(table, fingerprint=digest([table.fingerprint, totals])) if totals else table, used

    def first_pass(self, db: Database) -> tuple[list[Profiler], set[str]]:
        """A profile of each part, and the columns that were written."""
        self.path.touch(0o600)
        first = Profiler(self.columns, self.settings, keeps_rows=self._draws)
        profilers, written = [first, *(Profiler(self.columns, self.settings) for _ in self.parts[1:])], set[str]()
        with parquet_writer(self.path, **_PARQUET) as write:
            for number, profiler in enumerate(profilers):
                for batch in self._batches(db, number, [column.name for column in self.columns], not self._draws):
                    profiler.add(batch)
                    if not self._draws:
                        written = written or self._kept(first.dropped(batch.column), harmless=True)
                        write(
                            batch.select([n for n in batch.column_names if n in written or n.startswith("_binloom_")])
                        )
        return profilers, written

    def hashes_of(self, columns: Sequence[Column], db: Database) -> row_hash.Hashes:
        profiler = Profiler(columns, self.settings, keeps_rows=True)
        for batch in self._batches(db, 0, [column.name for column in columns], False):
            profiler.add(batch)
        return profiler.taken()[0]

    def write(self, names: Sequence[str], fold: Ints | None, db: Database) -> None:
        """`fold` has the held-out loans of each row to fit on, where ids cannot say."""
        if fold is not None:
            db.from_arrow(pa.table({"_binloom_held": fold})).create("fold")
        with parquet_writer(self.path, **_PARQUET) as write:
            for number in range(len(self.parts)):
                for batch in self._batches(db, number, names, True):
                    write(batch)

    @property
    def _draws(self) -> bool:
        """Whether a fold is drawn by content, which needs every row's hash before any row can be written."""
        return self.parts[0][1].has_folds and bool(self.settings.count or not self.settings.id)

    def _shares(self, db: Database) -> list[Loader]:
        """If the readers have divided the source, the snapshot is a folder with a file for each share."""
        if SHARE not in db.sql("FROM windowed").columns:
            return [self]
        self.path.mkdir(0o700, exist_ok=True)
        found = db.execute(f"SELECT DISTINCT {SHARE} FROM windowed ORDER BY 1").fetchall()
        return [self._share(number) for (number,) in found or [(0,)]]

    def _share(self, number: int) -> Loader:
        parts = [(replace(w, view=f"(FROM {w.view} WHERE {SHARE} = {number})"), layout) for w, layout in self.parts]
        return replace(self, path=self.path / f"{number:02}.parquet", parts=parts)

    def _batches(self, db: Database, number: int, names: Sequence[str], in_slices: bool) -> Iterator[pa.RecordBatch]:
        window, layout = self.parts[number]
        slices, sample = layout if in_slices else Layout(), number if len(self.parts) > 1 else None
        query = keyed(names, window, slices, self.settings.roles, self.settings.holdout, sample)
        texts = {column.name for column in self.columns if column.kind == "text"}
        return (encoded(batch, texts) for batch in batches(db, query))

    def _kept(self, dropped: Mapping[str, Reason], harmless: bool) -> set[str]:
        """The columns to write. An empty or constant one is `harmless`: it takes no room, and tells of nobody."""
        spared = (Cause.EMPTY, Cause.CONSTANT) if harmless else ()
        gone = {name for name, reason in dropped.items() if reason.cause not in spared}
        return {column.name for column in candidates(self.columns, self.settings)} - gone | {*self.needed, *self.given}
