"""Value counts, and counts per bin: the two shapes that rows are reduced to."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from operator import add
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from binloom.binning.fit.sums import Moments, Sums, ratio
from binloom.binning.fit.target_scale import TargetScale
from binloom.binning.fit.weights import Weighting
from binloom.binning.spec import TargetType, Variable
from binloom.binning.spec.values import code_number
from binloom.model import Model

Floats = NDArray[np.float64]
Ints = NDArray[np.integer]
Flags = NDArray[np.bool_]
#: A column's values, with NaN for missing. Those of text are places in its levels, and numbers have no levels.
Values = tuple[Floats, tuple[str, ...] | None]

GOOD, BAD, UNLABELLED = 0, 1, 2
OUTCOMES = 3
#: The outcome of a labelled row whose target is continuous.
ZERO, NON_ZERO = GOOD, BAD
#: So many values fit in a processor's cache, where several passes over them cost little more than one.
CHUNK = 32_768


class Layout(Model):
    """How a data set's rows are divided. A slice is a month's rows, or its fitted or its held-out part.

    `periods` and `held_out` have an item per slice. A row's cell is slice * OUTCOMES + outcome.
    """

    periods: tuple[str | None, ...] = (None,)
    held_out: tuple[bool, ...] = (False,)
    weighting: Weighting = Weighting()
    #: None for a binary target.
    scale: TargetScale | None = None

    @property
    def target_type(self) -> TargetType:
        return "continuous" if self.scale else "binary"

    @property
    def months(self) -> list[str]:
        return sorted({period for period in self.periods if period is not None})

    @property
    def has_folds(self) -> bool:
        """Whether a share of each period's rows is held out, in place of the latest periods."""
        return len({*self.periods}) < len(self.periods)

    def in_folds(self) -> Layout:
        """Each slice as two, of which the second is held out."""
        periods = tuple(period for period in self.periods for _ in range(2))
        return self.model_copy(update={"periods": periods, "held_out": (False, True) * len(self.periods)})

    def sliced(self, periods: tuple[str | None, ...] = (None,)) -> Layout:
        """With a slice for each of these periods, and none held out."""
        return self.model_copy(update={"periods": periods, "held_out": (False,) * len(periods)})

    def holding_out(self, labelled: Ints, share: float) -> Layout:
        """Hold out the latest months, given each one's labelled rows. Where that leaves too little, hold out folds."""
        later = labelled[::-1].cumsum()[::-1] / max(int(labelled.sum()), 1)
        if not len(starts := np.flatnonzero((later >= share / 2) & (later <= 0.6))):
            return self.in_folds()
        start = int(starts[np.abs(later[starts] - share).argmin()])
        return self.model_copy(update={"held_out": tuple(place >= start for place in range(len(labelled)))})


@dataclass(frozen=True)
class BinCounts:
    """Numbers of rows, and sums of their weight units (see `Weighting`), both indexed [slice, bin, outcome]."""

    rows: Ints
    units: Floats
    layout: Layout
    #: The sums of a continuous target's terms (see `TargetScale`), indexed [slice, bin, outcome, term].
    terms: Floats | None = None

    def map(self, function: Callable[..., Any], *others: Self, layout: Layout | None = None) -> Self:
        """With the function applied to each of its arrays, and to the same array of the others."""
        rows, units = function(self.rows, *(o.rows for o in others)), function(self.units, *(o.units for o in others))
        terms = None if self.terms is None else function(self.terms, *(other.terms for other in others))
        return type(self)(rows, units, layout or self.layout, terms)

    def sums(self, capped: bool = True) -> Sums:
        """Indexed [slice, bin], in weight units."""
        weight = self.units[..., GOOD] + self.units[..., BAD]
        if self.terms is None:
            return Sums(weight, self.units[..., BAD])
        terms = self.terms[:, :, ZERO] + self.terms[:, :, NON_ZERO]
        if terms.shape[-1] > 2 and not capped:
            terms = terms[..., :2] + terms[..., 2:]
        return Sums(weight, terms[..., 0], terms[..., 1])

    def moments(self, capped: bool = False) -> Moments:
        """Of a continuous target, indexed [slice, bin]."""
        scale, sums = self.layout.scale, self.sums(capped)
        assert scale
        # A spread that rounding could have made is none.
        rounding = self.rows[..., :UNLABELLED].sum(axis=2) * (scale.steps[1] + 2 * np.abs(sums.mean) * scale.steps[0])
        variance = ratio(sums.spread * (sums.spread > rounding), sums.weight) * scale.unit**2
        return Moments(sums.weight * self.layout.weighting.effective, scale.centre + sums.mean * scale.unit, variance)

    @property
    def effective(self) -> Floats:
        """The counts that WOE, penalties and tests use: weights rescaled to the effective sample size."""
        return self.units * self.layout.weighting.effective

    def effective_by_month(self) -> tuple[Floats, Floats]:
        """Effective counts [month, bin, outcome] and rows [month, bin], scaled by each month's own weights."""
        weighting = self.layout.weighting
        sizes = [weighting.months.get(month or "", weighting) for month in self.layout.periods]
        effective, volume = np.array([(size.effective, size.volume) for size in sizes]).T
        return self.units * effective[:, None, None], self.units.sum(axis=2) * volume[:, None]

    def moments_by_month(self) -> Moments:
        """Of a continuous target, with each month's rows scaled by its own weights."""
        return self.moments()._replace(rows=self.effective_by_month()[0][..., :UNLABELLED].sum(axis=2))

    @property
    def censored(self) -> Flags:
        """Which bins have under half their expected number of outcomes, as when a live rule rejects their rows."""
        rows, labelled = self.rows.sum(axis=2), self.rows[..., :UNLABELLED].sum(axis=2)
        return labelled.sum(axis=0) < (labelled.sum(axis=1) / np.maximum(rows.sum(axis=1), 1)) @ rows / 2

    def __add__(self, other: Self) -> Self:
        return self.map(np.add, other)

    def total(self, slices: Flags | None = None) -> Self:
        """All slices, or the flagged ones, added up into one."""
        keep = slice(None) if slices is None else slices
        return self.map(lambda counts: counts[keep].sum(axis=0, keepdims=True), layout=self.layout.sliced())

    def as_counts(self, name: str, values: Floats) -> Counts:
        """As the value counts of a variable whose bins each hold one of these values."""
        slices, bins, outcomes = held = np.nonzero(self.rows)
        cells = slices * OUTCOMES + outcomes
        terms = None if self.terms is None else self.terms[held].T
        return Counts(name, values[bins], cells, self.rows[held], self.units[held], None, self.layout, terms)

    def regrouped(self, groups: Ints, size: int) -> BinCounts:
        """Added up by each bin's group in range(size)."""
        counts = self.as_counts("", groups.astype(np.float64))
        return counts.tally(counts.values.astype(np.intp), size)

    def by_month(self) -> Self:
        """One slice per period, with its folds added up."""
        months = tuple(self.layout.months)
        member = np.array([[period == month for period in self.layout.periods] for month in months], dtype=int)
        return self.map(lambda counts: np.tensordot(member, counts, 1), layout=self.layout.sliced(months))


@dataclass(frozen=True)
class Counts:
    """One variable's value counts: entries of (value, cell, rows, units), in no order.

    An entry may repeat, so ungrouped rows are valid counts too; no result may depend on grouping or order.
    NaN is missing. A categorical variable's values are places in `levels`, which is sorted.
    """

    name: str
    values: Floats
    cells: Ints
    rows: Ints | None = None  # None: one row per entry
    units: Floats | None = None  # None: no sample weights
    levels: tuple[str, ...] | None = None
    layout: Layout = field(default_factory=Layout)
    terms: Floats | None = None  # of a continuous target, indexed [term, entry]

    @cached_property
    def outcomes(self) -> Ints:
        return self.cells if len(self.layout.periods) == 1 else self.cells % OUTCOMES

    def only(self, slices: Flags) -> Self:
        """The entries of the flagged slices."""
        keep = np.flatnonzero(np.repeat(slices, OUTCOMES)[self.cells])
        rows = None if self.rows is None else self.rows[keep]
        units = None if self.units is None else self.units[keep]
        terms = None if self.terms is None else self.terms.take(keep, axis=1)
        return replace(self, values=self.values[keep], cells=self.cells[keep], rows=rows, units=units, terms=terms)

    def training(self) -> Self:
        """The entries that are not held out."""
        return self.only(~np.array(self.layout.held_out))

    def unsliced(self) -> Self:
        """The same entries, all in one slice."""
        return replace(self, cells=self.outcomes, layout=self.layout.sliced())

    def tally(self, groups: Ints | Flags, size: int) -> BinCounts:
        """Add up the entries by slice, by their group in range(size), and by outcome."""
        cells = len(self.layout.periods) * OUTCOMES
        key: Ints = groups.astype(np.uint16 if size * cells < 2**16 else np.intp)
        key *= cells
        np.add(key, self.cells, out=key, casting="unsafe")

        def add_up(amounts: Floats | Ints | None) -> Floats:
            step, sums = max(CHUNK, 8 * size * cells), np.zeros(size * cells)
            for part in (slice(start, start + step) for start in range(0, len(key), step)):
                sums += np.bincount(key[part], None if amounts is None else amounts[part], size * cells)
            return sums.reshape(size, len(self.layout.periods), OUTCOMES).swapaxes(0, 1)

        rows = add_up(self.rows)
        terms = None if self.terms is None else np.stack([add_up(term) for term in self.terms], axis=-1)
        return BinCounts(rows.astype(np.int64), rows if self.units is None else add_up(self.units), self.layout, terms)

    def pieces(self) -> Iterator[Counts]:
        """All entries, as many at a time as fit in memory. Code that may meet `SpilledCounts` reads them so."""
        yield self

    def tally_by(self, group: Callable[[Counts], Ints | Flags], size: int) -> BinCounts:
        """As `tally`, with a function that gives the groups of a piece's entries."""
        return reduce(add, (piece.tally(group(piece), size) for piece in self.pieces()))

    def ends(self, without: Sequence[float] = ()) -> tuple[float, float]:
        """The lowest and the highest value but for these. NaN if there is none."""
        low = high = np.nan
        for piece in self.pieces():
            values = piece.values[~np.isin(piece.values, without)] if without else piece.values
            low, high = float(np.fmin.reduce(values, initial=low)), float(np.fmax.reduce(values, initial=high))
        return low, high

    def by_level(self) -> BinCounts:
        """The counts of each level and then of missing values, all in one slice."""
        size = len(self.levels or ())
        return self.unsliced().tally(np.fmin(self.values, size).astype(np.intp), size + 1)

    def bin_ids(self, variable: Variable) -> Ints:
        return locate(variable, self.values, self.levels)

    def on(self, variable: Variable) -> BinCounts:
        """The counts on a variable's bins."""
        return self.tally_by(lambda piece: piece.bin_ids(variable), len(variable.bins))


@dataclass(frozen=True, kw_only=True)
class SpilledCounts(Counts):
    """The counts of a numeric variable that are too many for memory. Its own arrays are empty."""

    #: Gives the pieces, in order of value.
    read: Callable[[], Iterator[Counts]]
    #: Where a fit may keep files.
    folder: Path

    def pieces(self) -> Iterator[Counts]:
        return self.read()

    def only(self, slices: Flags) -> Self:
        return replace(self, read=lambda: (piece.only(slices) for piece in self.read()))


def locate_in(variable: Variable, columns: Mapping[str, Values]) -> Ints:
    """The bin id of each row, from the one or two of these columns that the variable bins."""
    return on_grid(variable, [locate(single, *columns[single.name]) for single in variable.singles])


def on_grid(variable: Variable, ids: Sequence[Ints]) -> Ints:
    """Its bin ids, from those of each of its `singles`."""
    return np.array(variable.grid, np.uint8)[*ids] if variable.axes else ids[0]


def locate(variable: Variable, values: Floats, levels: tuple[str, ...] | None = None) -> Ints:
    """The bin id of each value. `sql.compile` states the same rule in SQL."""
    if levels is not None:
        known, unseen = variable.level_bins, len(variable.bins) - 1
        lookup = np.array([*(known.get(level, unseen) for level in levels), variable.missing_bin])
        return lookup.take(np.fmin(values, len(levels)).astype(np.intp))
    ids = np.zeros(len(values), np.min_scalar_type(len(variable.bins)))
    cuts, missing_bin = variable.cuts, variable.missing_bin
    codes = [(code_number(code), bin_id) for code, bin_id in variable.codes.items()]
    for start in range(0, len(values), CHUNK):
        part, found = values[start : start + CHUNK], ids[start : start + CHUNK]
        # A pass of comparisons per cut vectorises, and beats a binary search per value up to dozens of cuts.
        for cut in cuts:
            found += (part >= cut).view(np.uint8)
        for code, bin_id in codes:
            found[part == code] = bin_id
        found += np.isnan(part) * ids.dtype.type(missing_bin)  # NaN has passed no cut
    return ids
