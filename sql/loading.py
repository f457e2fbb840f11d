"""Profiling a run's rows and writing their snapshot, in one pass where that can be done."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from binloom.binning.fit import row_hash
from binloom.binning.fit.counts import Layout
from binloom.binning.reasons import Cause, Reason
from binloom.binning.spec.inputs import Column
from binloom.model import digest
from binloom.settings import Settings
from binloom.sql.database import Database
from binloom.sql.profile import Profiler, TableProfile, candidates, encoded
from binloom.sql.scan import batches, parquet_writer
from binloom.sql.window import Window, draw_fold, keyed

#: A snapshot is only ever scanned whole, so it needs no statistics, and only small dictionaries.
_PARQUET = {
    "store_schema": False,
    "write_statistics": False,
    "dictionary_pagesize_limit": 16_384,
    "write_batch_size": 4096,
}


@dataclass(frozen=True)
class Loader:
    db: Database
    columns: Sequence[Column]
    #: The rows to fit on, and then those of each sample.
    parts: Sequence[tuple[Window, Layout]]
    settings: Settings
    #: The columns that the snapshot needs besides the variables, and the variables that are never dropped.
    needed: Collection[str]
    given: Collection[str]

    def load(self, path: Path) -> tuple[TableProfile, set[str]]:
        """Write the snapshot. Give the profile of the rows to fit on, and the columns that the job uses.

        Which columns to leave out is guessed from the first rows. If all rows say otherwise, it is written again.
        """
        path.touch(0o600)
        (training, layout), settings = self.parts[0], self.settings
        # A fold that is drawn by content needs every row's hash before any row can be written.
        draws = layout.has_folds and bool(settings.count or not settings.id)
        first, *others = profilers = [Profiler(self.columns, settings) for _ in self.parts]
        written: set[str] = set()
        with parquet_writer(path, **_PARQUET) as write:
            for number, profiler in enumerate(profilers):
                for batch in self._batches(number, [column.name for column in self.columns], not draws):
                    profiler.add(batch)
                    if not draws:
                        written = written or self._kept(first.dropped(batch.column), harmless=True)
                        write(batch.select([name for name in batch.column_names if self._is_in(name, written)]))
        table = first.result(self.db, training.view)
        table = replace(table, dropped={name: why for name, why in table.dropped.items() if name not in self.given})
        used = self._kept(table.dropped, harmless=False)
        if draws:
            draw_fold(self.db, table.hashes - self._hashes_of_unused(used), table.loans, settings.holdout)
        if not used <= written <= self._kept(table.dropped, harmless=True):
            with parquet_writer(path, **_PARQUET) as write:
                for number in range(len(self.parts)):
                    for batch in self._batches(number, sorted(used), True):
                        write(batch)
        totals = [row_hash.total(profiler.hashes()) for profiler in others]
        return replace(table, fingerprint=digest([table.fingerprint, totals])) if totals else table, used

    def _batches(self, number: int, names: Sequence[str], in_slices: bool) -> Iterator[pa.RecordBatch]:
        window, layout = self.parts[number]
        slices, sample = layout if in_slices else Layout(), number if len(self.parts) > 1 else None
        query = keyed(names, window, slices, self.settings.roles, self.settings.holdout, sample)
        texts = {column.name for column in self.columns if column.kind == "text"}
        return (encoded(batch, texts) for batch in batches(self.db, query))

    def _kept(self, dropped: Mapping[str, Reason], harmless: bool) -> set[str]:
        """The columns to write. An empty or constant one is `harmless`: it takes no room, and tells of nobody."""
        spared = (Cause.EMPTY, Cause.CONSTANT) if harmless else ()
        gone = {name for name, reason in dropped.items() if reason.cause not in spared}
        return {column.name for column in candidates(self.columns, self.settings)} - gone | {*self.needed, *self.given}

    @staticmethod
    def _is_in(name: str, written: Collection[str]) -> bool:
        return name in written or name.startswith("_binloom_")

    def _hashes_of_unused(self, used: Collection[str]) -> row_hash.Hashes | np.uint64:
        """A row's fold depends on neither the columns that are left out nor the number of its loans."""
        if not (unused := [c for c in self.columns if c.name not in used or c.name == self.settings.count]):
            return np.uint64(0)
        profiler = Profiler(unused, self.settings)
        for batch in self._batches(0, [column.name for column in unused], False):
            profiler.add(batch)
        return profiler.hashes()
