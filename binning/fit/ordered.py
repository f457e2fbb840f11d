"""What a method sees: the labelled rows in order, less missing values and special codes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from binloom.binning.fit.counts import Counts, Floats, Ints
from binloom.binning.fit.levels import rank_levels, unlistable
from binloom.binning.fit.on_disk import Array, joined, spans
from binloom.binning.fit.sorted_values import SortedValues
from binloom.binning.fit.sorting import sorted_sums
from binloom.binning.fit.statistics import Statistics, is_capped, statistics_of
from binloom.binning.fit.sums import Sums
from binloom.binning.options import Options
from binloom.binning.reasons import CannotBin, Cause
from binloom.binning.spec.values import code_number, level_text

#: A search that cannot afford to try every distinct value tries this many quantiles.
GRID = 1024


@dataclass(frozen=True)
class Steps:
    """Running sums: 0, then those under each cut, then those of all.

    The bin from step i to step j holds running[j] - running[i]. Step i, for i > 0, is at cuts[i - 1].
    """

    #: The arrays are on disk where a variable that is too large for memory has a step at every value.
    cuts: Any
    running: Sums

    @property
    def bins(self) -> Sums:
        """The sums between neighbouring steps."""
        return self.running[1:] - self.running[:-1]


@dataclass(frozen=True)
class Ordered:
    """A variable's sorted values, with the weight and the target of their rows.

    A cut is the lowest value of the bin above it. A categorical variable's values are its levels' ranks, from 0.
    """

    labelled: SortedValues
    #: The bads, or the terms of a continuous target.
    target: tuple[SortedValues, ...]
    codes: tuple[float | str, ...]
    #: Of the rows with no place in the order: each special code's, and then the missing ones.
    set_aside: Sums
    source: Counts
    is_capped: bool
    #: The rank of each of the source's levels, or -1 for a special code, or a level with no rows or too few to list.
    ranks: Floats | None = None

    @property
    def effective(self) -> float:
        """Effective rows per unit."""
        return self.source.layout.weighting.effective

    @cached_property
    def total(self) -> int:
        """The units of all labelled rows, missing and special ones included."""
        return int(self.statistics.whole.weight)

    @cached_property
    def statistics(self) -> Statistics:
        return statistics_of(self.at(np.empty(0)).running[-1] + self.set_aside.sum(), self.source.layout)

    def at(self, cuts: Array) -> Steps:
        return Steps(cuts, _summed([self.labelled, *self.target], lambda values: values.running_at(cuts)))

    def even_cuts(self, parts: int) -> Floats:
        """Cuts into about `parts` equal parts. With no more distinct values than that, every possible cut."""
        labelled = self.labelled
        if labelled.distinct_count <= parts:
            return labelled.every_cut[:]
        tops = labelled.quantiles(parts)
        heavy = tops[1:][(tops[1:] == tops[:-1]) & (tops[1:] > labelled.values[0])]
        return np.union1d(labelled.after(tops), heavy)

    @cached_property
    def grid(self) -> Steps:
        return self.at(self.even_cuts(GRID))

    @cached_property
    def all_steps(self) -> Steps:
        """A step at each distinct value."""
        return self.at(self.labelled.every_cut)

    @cached_property
    def commonest(self) -> Sums:
        """The sums of the commonest value or code. Any with over 2 / GRID of the rows is found."""
        values = np.concatenate([self.labelled.values[:1], self.grid.cuts])
        found = _summed([self.labelled, *self.target], lambda own: own.on(values)).map(np.append, self.set_aside[:-1])
        return found[found.weight.argmax()]

    def by_month(self, cuts: Floats) -> list[Steps]:
        """The running totals at these cuts, for each month alone."""

        def group(counts: Counts) -> Ints:
            values = counts.values
            if self.ranks is None:
                aside = np.isnan(values) | np.isin(values, [code_number(code) for code in self.codes])
            else:
                values = np.append(self.ranks, -1)[np.nan_to_num(values, nan=-1).astype(np.intp)]
                aside = values < 0
            return np.where(aside, len(cuts) + 1, cuts.searchsorted(values, "right"))

        sums = self.source.tally_by(group, len(cuts) + 2).by_month().sums(self.is_capped)[:, :-1]
        running = sums.map(lambda units: np.pad(units.cumsum(axis=1), [(0, 0), (1, 0)]))
        return [Steps(cuts, running[month]) for month in range(len(running.weight))]


def _summed(parts: list[SortedValues], measure: Callable[[SortedValues], Array]) -> Sums:
    """The sums that `measure` finds in each of `sorted_sums`. What capping took off, if it is there, is put back."""
    weight, *terms = map(measure, parts)
    if len(terms) > 2:
        terms = [joined(a, (a[s] + b[s] for s in spans(len(a)))) for a, b in zip(terms, terms[2:], strict=False)]
    return Sums(weight, *terms)


def order(counts: Counts, options: Options) -> Ordered:
    """Put a variable's labelled rows in order. Rows of weight 0 play no part."""
    ordered = _numbers(counts, options) if counts.levels is None else _levels(counts, counts.levels, options)
    whole = ordered.statistics.whole
    if not whole.spread > 0:
        lacking = "bad" if whole.weight and not whole.total else "good"
        raise CannotBin(Cause.ONE_VALUE.reason() if counts.layout.scale else Cause.ONE_CLASS.reason(lacking))
    return ordered


def _numbers(counts: Counts, options: Options) -> Ordered:
    numbers = {code_number(code): code for code in options.special or ()}
    # A code that reads as a number is that number, however it was written.
    codes = tuple(code if number <= -1e300 else number for number, code in numbers.items())
    aside, parts = np.array([*numbers, np.nan]), sorted_sums(counts, is_capped(options))
    labelled, *target = (part.without(aside) for part in parts)
    return Ordered(labelled, (*target,), codes, _summed(parts, lambda own: own.on(aside)), counts, is_capped(options))


def _levels(counts: Counts, levels: tuple[str, ...], options: Options) -> Ordered:
    codes = tuple(dict.fromkeys(level_text(code) for code in options.special or ()))
    tally = counts.by_level()
    sums, rows = tally.sums(is_capped(options))[0], tally.rows[0, :-1].sum(axis=1)
    special = [levels.index(code) if code in levels else None for code in codes]
    set_aside = sums.map(lambda own: np.array([*(0 if place is None else own[place] for place in special), own[-1]]))
    unlisted = unlistable(rows, options)
    if 2 * rows[unlisted].sum() > rows.sum():
        found = f"{np.count_nonzero(rows):,} different values in {rows.sum():,} rows"
        raise CannotBin(Cause.NEAR_UNIQUE.reason(found))
    usable = (rows > 0) & ~unlisted
    usable[[place for place in special if place is not None]] = False
    ranks = rank_levels(levels, sums[:-1] * usable, usable, counts.layout, options)
    by_rank = sums[:-1][usable].map(lambda own: np.bincount(ranks[usable], own).astype(float))
    held = np.flatnonzero(by_rank.weight)
    labelled, *target = (SortedValues.of(held.astype(np.float64), own) for own in by_rank[held].arrays())
    return Ordered(labelled, (*target,), codes, set_aside, counts, is_capped(options), ranks.astype(np.float64))
