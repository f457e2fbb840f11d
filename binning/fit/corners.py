"""Corners: the rows that meet a plain condition on each of two axes, as in an interaction or a rule."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Self

import numpy as np

from binloom.binning.fit.axis import condition_text
from binloom.binning.fit.counts import Flags, Floats, Ints
from binloom.binning.spec import Bin, Variable

#: Pairs are first looked at in a sample, of as many rows as this over the number of pairs, and at least the second.
EFFORT, LEAST_ROWS = 2e8, 20_000


@dataclass(frozen=True)
class Sides:
    """The conditions on one axis: under a cut, at or over it, missing, a special code, or one group of levels."""

    axis: Variable

    @cached_property
    def ranges(self) -> list[range]:
        """The bin ids that meet each condition."""
        size, bins = len(self.axis.ordered), self.axis.bins
        ends = [ids for cut in range(1, size) for ids in (range(cut), range(cut, size))]
        alone = [i for i, b in enumerate(bins) if b.kind in ("special", "missing")]
        alone += range(1, size - 1) if self.axis.type == "categorical" and not self.axis.ordinal else []
        return [*ends, *(range(i, i + 1) for i in alone)]

    @cached_property
    def member(self) -> Floats:
        """1 where a bin meets a condition, indexed [condition, bin]."""
        return np.array([[i in ids for i in range(len(self.axis.bins))] for ids in self.ranges], np.float64)

    @cached_property
    def rest(self) -> Floats:
        """The same for the bins that a condition is set against. For one on values, those are the other values."""
        is_value = np.arange(len(self.axis.bins)) < len(self.axis.ordered)
        return (1 - self.member) * (is_value | ~self.member[:, is_value].any(axis=1, keepdims=True))

    def bins(self, condition: int) -> Sequence[Bin]:
        return self.axis.bins[self.ranges[condition].start : self.ranges[condition].stop]


@dataclass(frozen=True)
class Corner:
    #: The places of its two axes, and of the condition on each.
    axes: tuple[int, int]
    conditions: tuple[int, int]

    @classmethod
    def of(cls, interaction: Variable, first: int, sides: Sequence[Sides]) -> Self:
        """That of an interaction whose two axes are among `sides`, from the place `first`."""
        inside = np.array(interaction.grid) == 0
        ids = (np.flatnonzero(inside.any(axis=1 - side)) for side in (0, 1))
        down, across = (sides[first + side].ranges.index(range(own[0], own[-1] + 1)) for side, own in enumerate(ids))
        return cls((first, first + 1), (down, across))

    def grid(self, sides: Sequence[Sides]) -> Flags:
        """Which cells of its two axes it holds."""
        return np.outer(*(sides[axis].member[own] for axis, own in zip(self.axes, self.conditions, strict=True))) > 0

    def text(self, sides: Sequence[Sides]) -> str:
        parts = zip(self.axes, self.conditions, strict=True)
        return " and ".join(condition_text(sides[axis].axis, sides[axis].bins(own)) for axis, own in parts)


def rows_to_screen(axes: int) -> int:
    return max(LEAST_ROWS, int(EFFORT / max(axes * (axes - 1) / 2, 1)))


def grids(
    sides: Sequence[Sides],
    bins: Sequence[Ints],
    amounts: Sequence[Floats],
    pairs: Sequence[tuple[int, int]] | None = None,
) -> Iterator[tuple[tuple[int, int], Floats]]:
    """For these pairs of axes, or all, the sums of the rows' amounts, indexed [amount, bin, bin]."""
    width, last = max(len(side.axis.bins) for side in sides), None
    for first, second in combinations(range(len(sides)), 2) if pairs is None else pairs:
        if first != last:
            starts, last = bins[first].astype(np.intp) * width, first
        cells, (down, across) = starts + bins[second], (len(sides[axis].axis.bins) for axis in (first, second))
        sums = np.array([np.bincount(cells, amount, down * width) for amount in amounts], np.float64)
        yield (first, second), sums.reshape(-1, down, width)[..., :across]


def quarters(grid: Floats, first: Sides, second: Sides) -> tuple[Floats, Floats, Floats, Floats]:
    """The sums where both hold, only the first, only the second, and neither: each [amount, condition, condition]."""
    both = first.member @ grid @ second.member.T
    down, across = (grid.sum(axis=2) @ first.member.T)[:, :, None], (grid.sum(axis=1) @ second.member.T)[:, None]
    return both, down - both, across - both, grid.sum(axis=(1, 2), keepdims=True) - down - across + both
