"""Rows that are held in memory, as NumPy arrays."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa

from binloom.binning import scoring
from binloom.binning.fit import row_hash
from binloom.binning.fit.counts import (
    BAD,
    OUTCOMES,
    UNLABELLED,
    BinCounts,
    Counts,
    Flags,
    Floats,
    Ints,
    Layout,
    Values,
    locate_in,
)
from binloom.binning.rows import Approved, Condition, Patterns, Rejected, Scored
from binloom.binning.rules.mining import hits
from binloom.binning.spec import Spec, Variable
from binloom.errors import InputError


@dataclass(frozen=True)
class ArrayRows:
    """Serves `Rows`. Every array has an item per row, and `cells` and `units` are as in `Counts`."""

    columns: Mapping[str, Values]
    cells: Ints
    units: Floats | None
    layout: Layout
    #: A continuous target, with NaN for none, and its terms.
    target: Floats | None = None
    terms: Floats | None = None

    def holding_out(self, share: float) -> Self:
        """Each slice as two, of which the second is held out. Each row's content decides where it goes.

        A flow with no id holds out the same rows, if `columns` are its variables, its weight, and its target as text.
        """
        hashes = np.zeros(len(self.cells), np.uint64)
        for name, (values, levels) in self.columns.items():
            if levels is None:
                cells = np.where(np.isnan(values), np.nan, values + 0.0)  # one bit pattern each for NaN and for zero
            else:
                places = pa.array(values, pa.int32(), from_pandas=True)
                cells = pa.DictionaryArray.from_arrays(places, pa.array(levels, pa.string()))
            hashes += row_hash.cell_hashes(name, cells)
        slices = self.cells // OUTCOMES * 2 + row_hash.held_out(hashes, share)
        return replace(self, cells=slices * OUTCOMES + self.cells % OUTCOMES, layout=self.layout.in_folds())

    def counts(self, name: str) -> Counts:
        return self._counts(name, *self.columns[name])

    def bin_counts(self, variables: Sequence[Variable]) -> list[BinCounts]:
        return [self._counts("", np.empty(0)).tally(self._bin_ids(v), len(v.bins)) for v in variables]

    def joint_counts(self, axes: Sequence[Variable]) -> Counts:
        first, second = axes
        cells, size = (
            self._bin_ids(first).astype(np.intp) * len(second.bins) + self._bin_ids(second),
            len(first.bins) * len(second.bins),
        )
        return self._counts("", np.empty(0)).tally(cells, size).as_counts("cells", np.arange(size, dtype=np.float64))

    def scores(self, spec: Spec) -> Counts:
        assert spec.scorecard
        bins = {term.variable: self._bin_ids(spec.variable(term.variable)) for term in spec.scorecard.terms}
        return self._counts("score", scoring.scores(spec, bins))

    def scored(self, spec: Spec) -> Scored:
        assert self.target is not None
        weights, known = self._units * self.layout.weighting.effective, ~np.isnan(self.target)
        loans = np.ones(np.count_nonzero(known), np.intp)
        return Scored(
            self.cells[known] // OUTCOMES, self.scores(spec).values[known], self.target[known], loans, weights[known]
        )

    def patterns(self, conditions: Sequence[Condition]) -> Patterns:
        met = np.array([self._meets(condition) for condition in conditions], bool).reshape(-1, len(self.cells))
        numbers = np.zeros(len(self.cells), np.intp)
        for flags in met:
            numbers = pd.factorize(2 * numbers + flags, sort=True)[0]
        examples = np.unique(numbers, return_index=True)[1]
        return Patterns(met[:, examples], self._counts("pattern", numbers.astype(np.float64)))

    def text(self, condition: Rejected) -> str:
        return ""

    def amounts(self, name: str, conditions: Sequence[Rejected]) -> Floats:
        amount, outcomes = np.nan_to_num(self.columns[name][0] * self._units, posinf=0, neginf=0), self.cells % OUTCOMES
        both = np.array([amount * (outcomes != UNLABELLED), amount * (outcomes == BAD)])
        return np.array([both.sum(axis=1), *(both @ self._meets(condition) for condition in conditions)])

    def sample(self, variables: Sequence[Variable], slices: Flags, stride: int) -> list[np.ndarray]:
        outcomes = self.cells % OUTCOMES
        chosen = slices[self.cells // OUTCOMES] & (outcomes != UNLABELLED)
        target = outcomes[chosen] == BAD if self.target is None else self.target[chosen]
        units, bins = self._units[chosen], [self._bin_ids(variable)[chosen] for variable in variables]
        taken = np.lexsort([units, *bins[::-1], target])[stride - 1 :: stride] if stride > 1 else slice(None)
        return [column[taken] for column in (target, np.ones(len(target), np.intp), units, *bins)]

    def numbers(self, names: Sequence[str]) -> Iterator[tuple[Flags, Floats]]:
        outcomes = self.cells % OUTCOMES
        for rows in np.array_split(np.flatnonzero(outcomes != UNLABELLED), len(outcomes) // 100_000 + 1):
            yield outcomes[rows] == BAD, np.array([self.columns[name][0][rows] for name in names])

    @property
    def _units(self) -> Floats:
        return np.ones(len(self.cells)) if self.units is None else self.units

    def _counts(self, name: str, values: Floats, levels: tuple[str, ...] | None = None) -> Counts:
        return Counts(name, values, self.cells, units=self.units, levels=levels, layout=self.layout, terms=self.terms)

    def _bin_ids(self, variable: Variable) -> Ints:
        return locate_in(variable, self.columns)

    def _meets(self, condition: Condition) -> Flags:
        if isinstance(condition, str):
            raise InputError("rules.live is written in SQL, so only `binloom rebin` can apply it.")
        if isinstance(condition, Approved):
            return condition.direction * (self.scores(condition.spec).values - condition.cut_off) >= 0
        return np.all([hits(rule, v, self.counts(v.name)) for rule, v in condition.parts], axis=0)
