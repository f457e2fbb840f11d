"""Sorted values that answer "how much lies below here?" by binary search."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Literal, Self

import numpy as np

from binloom.binning.fit.counts import Flags, Floats, Ints
from binloom.binning.fit.on_disk import Array, joined, running_total, spans


@dataclass(frozen=True)
class SortedValues:
    """Sorted values, which may repeat. `running[i]` is the sum of the weight units of the values before place i.

    It is None where each value weighs one unit, so that unweighted rows need a sort and nothing more. In place of
    units, it may add up one of the target's terms.
    """

    values: Array
    running: Array | None = None

    @classmethod
    def of(cls, values: Floats, units: Floats) -> Self:
        """From values that are already sorted."""
        return cls(values, running_total(values, [units]))

    @property
    def total(self) -> int:
        return int(self._sum)

    @property
    def _sum(self) -> float:
        return len(self.values) if self.running is None else float(self.running[-1])

    def below(self, cuts: Floats, side: Literal["left", "right"] = "left") -> Floats:
        """The units under each cut; with side "right", those on it too."""
        places = self.values.searchsorted(cuts, side)
        return places.astype(np.float64) if self.running is None else self.running[places]

    def running_at(self, cuts: Array) -> Array:
        """0, then the units under each cut, then the total."""
        under = (self.below(cuts[part]) for part in spans(len(cuts)))
        return joined(cuts, chain([np.zeros(1)], under, [np.array([self._sum], np.float64)]))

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
        if (starts == stops).all():
            return self
        if stops[-1] == len(self.values) == starts[-1] + (stops - starts).sum() and isinstance(self.values, np.ndarray):
            end = starts[-1]  # as with missing values, only the last ones go
            return type(self)(self.values[:end], None if self.running is None else self.running[: end + 1])
        kept = [part for a, b in zip([0, *stops], [*starts, len(self.values)], strict=True) for part in spans(b, a)]
        rest, running = joined(self.values, (self.values[part] for part in kept)), self.running
        if running is None:
            return type(self)(rest)
        return type(self)(rest, running_total(rest, (np.diff(running[p.start : p.stop + 1]) for p in kept)))

    @property
    def finite_ends(self) -> Floats:
        """The lowest and the highest finite value, or nothing if there is none."""
        first, stop = self.values.searchsorted(-np.inf, "right"), self.values.searchsorted(np.inf)
        return self.values[np.array([first, stop - 1] if stop > first else [], np.intp)]

    @cached_property
    def distinct_count(self) -> int:
        return sum(int(np.count_nonzero(rises)) for _, rises in self._rises()) + bool(len(self.values))

    @cached_property
    def distinct(self) -> Array:
        return joined(self.values, chain([self.values[:1]], (part.compress(rises) for part, rises in self._rises())))

    @cached_property
    def every_cut(self) -> Array:
        """The distinct values but the lowest."""
        return joined(self.distinct, (self.distinct[part] for part in spans(len(self.distinct), 1)))

    def _rises(self) -> Iterator[tuple[Floats, Flags]]:
        """The values after the first, a span at a time, each with whether it is over the one before."""
        for part in spans(len(self.values), 1):
            values = self.values[part.start - 1 : part.stop]
            yield values[1:], values[1:] != values[:-1]
