"""A variable's training counts, which later periods are compared with."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
import pandas as pd

from binloom.binning.fit.counts import UNLABELLED, BinCounts, Counts, Floats, Ints
from binloom.binning.fit.sums import Moments
from binloom.binning.spec import Bin, Variable
from binloom.binning.tables import Columns

#: By whether the target is continuous.
COLUMNS = {False: ["good", "bad", "rows"], True: ["zeros", "non_zeros", "rows"]}


@dataclass(frozen=True)
class Baseline:
    """Bins are split into parts and counted so, since a change of risk inside a wide bin hardly shows in its total."""

    variable: Variable
    #: The variable, with its ranges split further.
    parts: Variable
    #: Effective counts, indexed [part, each of the two outcomes and then all rows].
    counts: Floats
    #: Of a continuous target with any outliers capped, by part.
    part_moments: Moments | None = None

    @classmethod
    def measure(cls, variable: Variable, counts: Counts, splits: Iterable[float] = ()) -> tuple[Self, BinCounts]:
        """The baseline with its ranges split further at `splits`, and the counts on those parts by slice."""
        parts = _split(variable, splits)
        found = counts.on(parts)
        total = found.total()
        rows = total.units[0].sum(axis=1) * counts.layout.weighting.volume
        moments = total.moments(capped=True).at(0) if counts.layout.scale else None
        return cls(variable, parts, np.column_stack([total.effective[0, :, :UNLABELLED], rows]), moments), found

    @classmethod
    def from_table(cls, variable: Variable, rows: pd.DataFrame) -> Self:
        counts, moments = np.column_stack([rows[name] for name in COLUMNS["mean" in rows]]), None
        if "mean" in rows:
            moments = Moments(
                counts[:, :UNLABELLED].sum(axis=1), rows["mean"].to_numpy(), rows["deviation"].to_numpy() ** 2
            )
        return cls(variable, _split(variable, rows["lower"].dropna()), counts, moments)

    def table(self) -> Columns:
        lower, moments = [np.nan if part.lower is None else part.lower for part in self.parts.bins], self.part_moments
        columns = dict(zip(COLUMNS[bool(moments)], self.counts.T, strict=True))
        columns |= {"mean": moments.mean, "deviation": np.sqrt(moments.variance)} if moments else {}
        return {"variable": self.variable.name, "lower": lower} | columns

    @property
    def moments(self) -> Moments:
        """Of a continuous target, in each of the variable's bins."""
        assert self.part_moments
        return self.part_moments.added(lambda term: np.add.reduceat(term, self._first_parts))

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
        return counts.map(lambda own: np.add.reduceat(own, self._first_parts, axis=1))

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
