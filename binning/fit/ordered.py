"""What a method sees: the labelled rows in order, less missing values and special codes."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from binloom.binning.fit.counts import BAD, GOOD, UNLABELLED, Counts, Floats, Ints, SpilledCounts
from binloom.binning.fit.levels import rank_levels, unlistable
from binloom.binning.fit.metrics import bin_iv
from binloom.binning.fit.on_disk import Array, DiskArray, joined, running_total, spans
from binloom.binning.fit.sorted_values import SortedValues
from binloom.binning.options import Options
from binloom.binning.reasons import CannotBin, Cause
from binloom.binning.spec.values import code_number, level_text

#: A search that cannot afford to try every distinct value tries this many quantiles.
GRID = 1024
#: From so many rows, the bads are worth sorting on a thread of their own.
TWO_THREADS = 200_000


@dataclass(frozen=True)
class Steps:
    """Running totals of the goods' and bads' weight units: 0, then the amount under each cut, then the total.

    The bin from step i to step j holds good[j] - good[i] goods. Step i, for i > 0, is at cuts[i - 1].
    """

    #: Each is on disk where a variable that is too large for memory has a step at every value.
    cuts: Any
    good: Any
    bad: Any

    @property
    def bins(self) -> tuple[Floats, Floats]:
        """The goods and the bads between neighbouring steps."""
        return self.good[1:] - self.good[:-1], self.bad[1:] - self.bad[:-1]


@dataclass(frozen=True)
class Ordered:
    """A variable's sorted values: those of all labelled rows, and those of the bads alone.

    A cut is the lowest value of the bin above it. A categorical variable's values are its levels' ranks, from 0.
    """

    labelled: SortedValues
    bad: SortedValues
    codes: tuple[float | str, ...]
    #: The weight units of rows with no place in the order, indexed [each special code and then missing, good or bad].
    set_aside: Floats
    source: Counts
    #: The rank of each of the source's levels, or -1 for a special code, or a level with no rows or too few to list.
    ranks: Floats | None = None

    @property
    def effective(self) -> float:
        """Effective rows per unit."""
        return self.source.layout.weighting.effective

    @cached_property
    def total(self) -> int:
        """The units of all labelled rows, missing and special ones included."""
        return self.labelled.total + int(self.set_aside.sum())

    @cached_property
    def classes(self) -> tuple[float, float]:
        """All goods and all bads, as effective counts."""
        bads = self.bad.total + int(self.set_aside[:, BAD].sum())
        return (self.total - bads) * self.effective, bads * self.effective

    @property
    def chance_iv(self) -> float:
        """1/G + 1/B: the IV that one more bin brings by chance, on average."""
        return sum(1 / count for count in self.classes)

    def at(self, cuts: Array) -> Steps:
        rows, bad = self.labelled.running_at(cuts), self.bad.running_at(cuts)
        return Steps(cuts, joined(rows, (rows[part] - bad[part] for part in spans(len(rows)))), bad)

    def iv(self, good: Floats, bad: Floats, options: Options) -> Floats:
        """The IV of bins that hold these weight units of goods and bads."""
        return bin_iv(good * self.effective, bad * self.effective, options.zero_count, self.classes)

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
    def commonest(self) -> Floats:
        """The goods and bads of the commonest value or code. Any with over 2 / GRID of the rows is found."""
        values = np.concatenate([self.labelled.values[:1], self.grid.cuts])
        rows, bad = self.labelled.on(values), self.bad.on(values)
        found = np.vstack([np.column_stack([rows - bad, bad]), self.set_aside[:-1]])
        return found[found.sum(axis=1).argmax()]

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

        units = self.source.tally_by(group, len(cuts) + 2).by_month().units[:, :-1]
        running = np.pad(units.cumsum(axis=1), [(0, 0), (1, 0), (0, 0)])
        return [Steps(cuts, month[:, GOOD], month[:, BAD]) for month in running]


def order(counts: Counts, options: Options) -> Ordered:
    """Put a variable's labelled rows in order. Rows of weight 0 play no part."""
    special = options.special or ()
    ordered = _numbers(counts, special) if counts.levels is None else _levels(counts, counts.levels, options)
    for name, count in zip(("good", "bad"), ordered.classes, strict=True):
        if not count:
            raise CannotBin(Cause.ONE_CLASS.reason(name))
    return ordered


def _numbers(counts: Counts, special: tuple[float | str, ...]) -> Ordered:
    numbers = {code_number(code): code for code in special}
    # A code that reads as a number is that number, however it was written.
    codes = tuple(code if number <= -1e300 else number for number, code in numbers.items())
    aside = np.array([*numbers, np.nan])
    labelled, bad = _on_disk(counts) if isinstance(counts, SpilledCounts) else _sorted(counts)
    set_aside = np.column_stack([labelled.on(aside) - bad.on(aside), bad.on(aside)])
    return Ordered(labelled.without(aside), bad.without(aside), codes, set_aside, counts)


def _on_disk(counts: SpilledCounts) -> tuple[SortedValues, SortedValues]:
    """Its pieces come in order of value, so each is sorted alone, and they are put end to end."""
    values, units = ([DiskArray(counts.folder), DiskArray(counts.folder)] for _ in range(2))
    for piece in counts.pieces():
        for found, its_values, its_units in zip(_sorted(piece), values, units, strict=True):
            its_values.append(found.values[:])
            if found.running is not None:
                its_units.append(np.diff(found.running[:]))
    labelled, bad = (
        SortedValues(kept, running_total(kept, (own[part] for part in spans(len(own)))) if len(own) else None)
        for kept, own in zip(values, units, strict=True)
    )
    return labelled, bad


def _sorted(counts: Counts) -> tuple[SortedValues, SortedValues]:
    values, outcomes = counts.values, counts.outcomes
    units = counts.rows if counts.units is None else counts.units
    if units is None:
        # Sorting values is several times faster than finding their order.
        labelled = values if outcomes.max(initial=GOOD) < UNLABELLED else values[outcomes != UNLABELLED]
        if len(values) < TWO_THREADS:
            return SortedValues(np.sort(labelled)), SortedValues(np.sort(values[outcomes == BAD]))
        with ThreadPoolExecutor(1) as pool:
            bad = pool.submit(lambda: np.sort(values[outcomes == BAD]))
            return SortedValues(np.sort(labelled)), SortedValues(bad.result())
    used = np.flatnonzero((outcomes != UNLABELLED) & (units > 0))
    missing = np.isnan(values[used])
    present = used[~missing]  # one NaN would cost argsort its vectorised path
    used = np.concatenate([present[values[present].argsort()], used[missing]])
    values, amounts, is_bad = values[used], units[used].astype(np.float64), outcomes[used] == BAD
    return SortedValues.of(values, amounts), SortedValues.of(values[is_bad], amounts[is_bad])


def _levels(counts: Counts, levels: tuple[str, ...], options: Options) -> Ordered:
    codes = tuple(dict.fromkeys(level_text(code) for code in options.special or ()))
    tally = counts.by_level()
    units = tally.units[0, :, :UNLABELLED]
    special = [levels.index(code) if code in levels else None for code in codes]
    set_aside = np.array([*(np.zeros(2) if place is None else units[place] for place in special), units[-1]])
    rows = tally.rows[0, :-1].sum(axis=1)
    unlisted = unlistable(rows, options)
    if 2 * rows[unlisted].sum() > rows.sum():
        found = f"{np.count_nonzero(rows):,} different values in {rows.sum():,} rows"
        raise CannotBin(Cause.NEAR_UNIQUE.reason(found))
    usable = (rows > 0) & ~unlisted
    usable[[place for place in special if place is not None]] = False
    ranks = rank_levels(levels, units[:-1] * usable[:, None], usable, counts.layout.weighting, options)
    good, bad = (np.bincount(ranks[usable], units[:-1][usable, outcome]).astype(float) for outcome in (GOOD, BAD))
    held = np.flatnonzero(good + bad)
    labelled, bads = (SortedValues.of(held.astype(np.float64), amounts[held]) for amounts in (good + bad, bad))
    return Ordered(labelled, bads, codes, set_aside, counts, ranks.astype(np.float64))
