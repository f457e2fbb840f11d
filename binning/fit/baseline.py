"""A variable's training counts, which later periods are compared with."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np
import pandas as pd

from binloom.binning.fit.counts import UNLABELLED, BinCounts, Counts, Floats, Ints
from binloom.binning.spec import Bin, Variable
from binloom.binning.tables import Columns

COLUMNS = ["good", "bad", "rows"]


@dataclass(frozen=True)
class Baseline:
    """Bins are split into parts and counted so, since a change of risk inside a wide bin hardly shows in its total."""

    variable: Variable
    #: The variable, with its ranges split further.
    parts: Variable
    #: Effective counts, indexed [part, good or bad or all rows].
    counts: Floats

    @classmethod
    def measure(cls, variable: Variable, counts: Counts, splits: Iterable[float] = ()) -> tuple[Self, BinCounts]:
        """The baseline with its ranges split further at `splits`, and the counts on those parts by slice."""
        parts = _split(variable, splits)
        found = counts.on(parts)
        total = found.total()
        rows = total.units[0].sum(axis=1) * counts.layout.weighting.volume
        return cls(variable, parts, np.column_stack([total.effective[0, :, :UNLABELLED], rows])), found

    @classmethod
    def from_table(cls, variable: Variable, rows: pd.DataFrame) -> Self:
        return cls(variable, _split(variable, rows["lower"].dropna()), np.column_stack([rows[c] for c in COLUMNS]))

    def table(self) -> Columns:
        lower = [np.nan if part.lower is None else part.lower for part in self.parts.bins]
        return {"variable": self.variable.name, "lower": lower} | dict(zip(COLUMNS, self.counts.T, strict=True))

    @property
    def rows(self) -> Floats:
        """Effective rows in each of the variable's bins."""
        return np.add.reduceat(self.counts[:, -1], self._first_parts)

    @property
    def classes(self) -> Floats:
        """Effective counts, indexed [good or bad, bin of the variable]."""
        return np.add.reduceat(self.counts[:, :UNLABELLED], self._first_parts).T

    def on_bins(self, counts: BinCounts) -> BinCounts:
        """Counts by part, added up by bin."""
        rows, units = (np.add.reduceat(x, self._first_parts, axis=1) for x in (counts.rows, counts.units))
        return replace(counts, rows=rows, units=units)

    @property
    def _first_parts(self) -> Ints:
        extra = len(self.parts.bins) - len(self.variable.bins)
        starts = np.arange(len(self.variable.bins)) + extra
        starts[: len(self.variable.cuts) + 1] = [0, *(self.parts.cuts.index(cut) + 1 for cut in self.variable.cuts)]
        return starts


def _split(variable: Variable, splits: Iterable[float]) -> Variable:
    if variable.type != "numeric":
        return variable
    edges = [None, *sorted({*variable.cuts, *splits}), None]
    host = variable.bins[variable.missing_bin]
    ranges = [
        Bin(
            kind="range",
            label="",
            woe=0,
            lower=lower,
            upper=upper,
            with_missing=host.with_missing and lower == host.lower,
        )
        for lower, upper in pairwise(edges)
    ]
    return Variable(name=variable.name, type="numeric", bins=(*ranges, *variable.bins[len(variable.ordered) :]))
