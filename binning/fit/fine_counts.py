"""One variable's counts, arranged so that any bins can be counted without another pass over its rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from binloom.binning.fit.counts import OUTCOMES, Counts, Floats, Ints
from binloom.binning.spec.values import code_number


class FineCounts:
    """Running totals over the entries, which are sorted by cell and then by value."""

    def __init__(self, counts: Counts) -> None:
        #: The distinct values, sorted. NaN is last.
        self.values, ranks = np.unique(counts.values + 0.0, return_inverse=True)
        self._step = len(self.values) + 1
        keys = counts.cells.astype(np.int64) * self._step + ranks
        self._keys, entries = np.unique(keys, return_inverse=True)

        def running(amounts: Floats | Ints | None) -> Floats:
            return np.append(0, np.bincount(entries, amounts).cumsum())

        self._rows = running(counts.rows).astype(np.int64)
        self._units = None if counts.units is None else running(counts.units)
        self._terms = None if counts.terms is None else np.array([*map(running, counts.terms)])
        self._like = Counts(counts.name, self.values[:0], self._keys[:0], levels=counts.levels, layout=counts.layout)

    def coarse(self, cuts: Sequence[float] = (), codes: Sequence[float | str] = ()) -> Counts:
        """Few counts that fall as the rows do, in any bins with these cuts and special codes. Levels all stay apart."""
        starts = np.arange(len(self.values))
        if self._like.levels is None:
            aside = [*map(code_number, codes), np.nan]
            starts = np.concatenate(
                [[0], self.values.searchsorted([*cuts, *aside]), self.values.searchsorted(aside, "right")]
            )
            starts = np.unique(starts[starts < len(self.values)])
        cells = np.arange(len(self._like.layout.periods) * OUTCOMES)
        places = self._keys.searchsorted(cells[:, None] * self._step + np.append(starts, len(self.values)))
        rows = np.diff(self._rows[places])
        cell, start = np.nonzero(rows)
        units = None if self._units is None else np.diff(self._units[places])[cell, start]
        terms = None if self._terms is None else np.diff(self._terms[:, places])[:, cell, start]
        values = self.values[starts[start]]
        return replace(self._like, values=values, cells=cell, rows=rows[cell, start], units=units, terms=terms)

    def ordinary(self, codes: Sequence[float | str]) -> tuple[Floats, Floats]:
        """The distinct finite values that are no special code, and the rows of each."""
        rows = np.bincount(self._keys % self._step, np.diff(self._rows), len(self.values)).astype(np.float64)
        kept = np.isfinite(self.values) & ~np.isin(self.values, [*map(code_number, codes)])
        return self.values[kept], rows[kept]
