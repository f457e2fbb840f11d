"""Labelled loans on their bins, in an order that is random and yet depends on their content alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from binloom.binning.fit.counts import CHUNK, Flags, Floats, Ints


@dataclass(frozen=True)
class Loans:
    """Any run of them is a random sample, so folds are slices."""

    bad: Flags
    weights: Floats
    #: Each loan's bin id, for each of some variables.
    bins: Sequence[Ints]

    @classmethod
    def shuffled(cls, bad: Flags, loans: Ints, weights: Floats, bins: Sequence[Ints]) -> Self:
        """From rows that each stand for so many `loans`."""
        keys = weights.view(np.uint64) + bad
        for ids in bins:
            keys *= np.uint64(0x9E3779B97F4A7C15)
            keys += ids.astype(np.uint16, copy=False)
        order = keys.argsort()
        order = order.repeat(loans[order])
        np.random.RandomState(0).shuffle(order)  # NumPy keeps this generator's draws fixed
        return cls(bad[order], weights[order], [ids[order] for ids in bins])

    def __len__(self) -> int:
        return len(self.bad)

    def __getitem__(self, rows: slice | Ints) -> Self:
        return type(self)(self.bad[rows], self.weights[rows], [ids[rows] for ids in self.bins])

    def folds(self, count: int) -> list[slice]:
        return [slice(len(self) * fold // count, len(self) * (fold + 1) // count) for fold in range(count)]

    def with_bins(self, bins: Sequence[Ints]) -> Self:
        return type(self)(self.bad, self.weights, bins)

    def totals(self, start: float, effects: Sequence[Floats]) -> Floats:
        """`start` plus the effect of each loan's bin in each variable."""
        total = np.full(len(self), start)
        for rows in self.folds(len(self) // CHUNK + 1):
            for effect, ids in zip(effects, self.bins, strict=True):
                total[rows] += effect.take(ids[rows])
        return total

    def telling(self, most: int) -> tuple[Ints, float]:
        """The places of at most so many, with both classes as even as may be, and what that adds to the log-odds."""
        bads, goods = np.flatnonzero(self.bad), np.flatnonzero(~self.bad)
        taken = bads[: max(most // 2, most - len(goods))], goods[: max(most // 2, most - len(bads))]
        if len(self) <= most or not (len(bads) and len(goods)):
            return np.arange(min(len(self), most)), 0.0
        return np.sort(np.concatenate(taken)), float(np.log(len(taken[0]) / len(bads) * len(goods) / len(taken[1])))
