"""Sorted values that answer "how much lies below here?" by binary search."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Self

import numpy as np

from binloom.binning.fit.counts import Flags, Floats, Ints


@dataclass(frozen=True)
class SortedValues:
    """Sorted values, which may repeat. `running[i]` is the sum of the weight units of the values before place i.

    It is None where each value weighs one unit, so that unweighted rows need a sort and nothing more.
    """

    values: Floats
    running: Floats | None = None

    @classmethod
    def of(cls, values: Floats, units: Floats | Ints) -> Self:
        """From values that are already sorted."""
        return cls(values, np.concatenate([[0.0], units.cumsum()]))

    @property
    def total(self) -> int:
        return len(self.values) if self.running is None else int(self.running[-1])

    def below(self, cuts: Floats, side: Literal["left", "right"] = "left") -> Floats:
        """The units under each cut; with side "right", those on it too."""
        places = self.values.searchsorted(cuts, side)
        return places.astype(np.float64) if self.running is None else self.running[places]

    def on(self, values: Floats) -> Floats:
        """The units equal to each value. NaN sorts last and finds itself."""
        return self.below(values, "right") - self.below(values)

    def at(self, ranks: Ints) -> Floats:
        """The value at each rank, counting from 0, where a value takes as many ranks as it has units."""
        return self.values[ranks if self.running is None else self.running.searchsorted(ranks, "right") - 1]

    def quantiles(self, parts: int) -> Floats:
        """The last value in each of so many equal parts but the top one, as `pandas.qcut` divides them."""
        return self.at((self.total - 1) * np.arange(1, parts) // parts)

    def after(self, values: Floats) -> Floats:
        """The next value above each, for those that have one."""
        places = self.values.searchsorted(values, "right")
        return self.values[places[places < len(self.values)]]

    def before(self, values: Floats) -> Floats:
        """The next value under each. None of them may be the lowest."""
        return self.values[self.values.searchsorted(values) - 1]

    def without(self, values: Floats) -> Self:
        """The same, less the entries equal to any of the distinct `values`."""
        values = np.sort(values)
        starts, stops = self.values.searchsorted(values), self.values.searchsorted(values, "right")
        kept = [slice(a, b) for a, b in zip([0, *stops], [*starts, len(self.values)], strict=True)]
        if (starts == stops).all():
            return self
        if self.running is None:
            return type(self)(_join(self.values, kept))
        return self.of(_join(self.values, kept), _join(np.diff(self.running), kept))

    @cached_property
    def _rises(self) -> Flags:
        return self.values[1:] != self.values[:-1]

    @cached_property
    def distinct_count(self) -> int:
        return int(np.count_nonzero(self._rises)) + bool(len(self.values))

    @cached_property
    def distinct(self) -> Floats:
        return np.concatenate([self.values[:1], self.values[1:].compress(self._rises)])


def _join(array: Floats, pieces: list[slice]) -> Floats:
    """The pieces end to end, with no copy where only the first holds anything."""
    first, *others = (array[piece] for piece in pieces)
    return np.concatenate([first, *others]) if any(map(len, others)) else first
