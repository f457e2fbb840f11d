"""Two variables binned together: their joint counts, and the rectangles that suit them best."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from itertools import pairwise
from typing import Self

import numpy as np

from binloom.binning.fit import rectangles
from binloom.binning.fit.axis import coarsened, condition_text
from binloom.binning.fit.counts import Counts, Flags, Floats, Ints, locate, on_grid
from binloom.binning.fit.limits import LIMITS, named
from binloom.binning.fit.ordered import Ordered
from binloom.binning.fit.partition import worth_of
from binloom.binning.options import Options
from binloom.binning.reasons import CannotBin, Cause
from binloom.binning.spec import Bin, Variable
from binloom.binning.spec.values import code_number

Axes = tuple[Variable, ...]

#: A rectangle costs as much as this many bins of one variable, since there are far more ways to draw it.
COST = 8


@dataclass(frozen=True, kw_only=True)
class PairCounts(Counts):
    """Counts whose values number the cells of `fine`, row by row. No cell is parted by any axis that is in play."""

    fine: Axes
    #: The axes to make rectangles of, and those for a fit on part of the rows, which saw no held-out row.
    axes: Axes
    trial_axes: Axes

    @classmethod
    def of(
        cls, name: str, count: Callable[[Axes], Counts], axes: Axes, trial_axes: Axes, others: Sequence[Axes]
    ) -> Self:
        """`count` gives the joint counts on two axes, and `others` are those of pairs that will be counted too."""
        fine = tuple(map(_finest, zip(axes, trial_axes, *others, strict=True)))
        found = count(fine)
        shared = {field.name: getattr(found, field.name) for field in fields(Counts) if field.name != "name"}
        return cls(name, **shared, fine=fine, axes=axes, trial_axes=trial_axes)

    def only(self, slices: Flags) -> Self:
        return replace(super().only(slices), axes=self.trial_axes)

    def bin_ids(self, variable: Variable) -> Ints:
        return on_grid(variable, self.axis_ids(variable.axes))

    def axis_ids(self, axes: Axes) -> list[Ints]:
        """Each entry's bin on each of two axes."""
        cells = np.divmod(self.values.astype(np.intp), len(self.fine[1].bins))
        return [places(fine, axis)[own] for fine, axis, own in zip(self.fine, axes, cells, strict=True)]


def best_pair(counts: PairCounts, ordered: Ordered, options: Options) -> Variable:
    """The pair with the most power, less a penalty for each rectangle, and with every WOE still 0."""
    first, second = counts.axes
    down, across = (ids.astype(np.intp) for ids in counts.axis_ids(counts.axes))
    table = counts.tally(down * len(second.bins) + across, len(first.bins) * len(second.bins)).total()
    shape = len(first.ordered), len(second.ordered)
    cells = table.sums(ordered.is_capped).map(lambda own: own.reshape(len(first.bins), len(second.bins)))
    every = cells[: shape[0], : shape[1]].map(rectangles.sums)
    if not every.weight[-1]:
        raise CannotBin(Cause.NO_VALUES.reason())
    worth = worth_of(every, ordered, options, COST)
    most = min(options.max_bins or 1, int(1 / (options.min_share or 1e-9)))
    found = rectangles.best_division(worth, shape, options.min_bins or 1, most)
    if found is None:
        raise CannotBin(Cause.LIMITS_CONFLICT.reason(named(options, *LIMITS)))
    return _laid_out(counts.name, counts.axes, found)


def _laid_out(name: str, axes: Axes, found: Sequence[rectangles.Rectangle]) -> Variable:
    """A row is missing if either value is. Failing that it is special if either is, and then unseen if either is."""
    first, second = axes
    bins, grid = [], np.zeros((len(first.bins), len(second.bins)), np.intp)
    for place, (top, bottom, left, right) in enumerate(found):
        texts = condition_text(first, first.bins[top:bottom]), condition_text(second, second.bins[left:right])
        label = " and ".join(filter(None, texts)) or f"any {first.name} and {second.name}"
        bins.append(Bin(kind="rectangle", label=label, woe=0))
        grid[top:bottom, left:right] = place
    others = [
        kind for kind in ("special", "missing", "unseen") if any(b.kind == kind for b in first.bins + second.bins)
    ]
    for kind in sorted(others, key=["unseen", "special", "missing"].index):
        down, across = (np.array([b.kind == kind for b in axis.bins]) for axis in axes)
        grid[down] = grid[:, across] = len(found) + others.index(kind)
    bins += [Bin(kind=kind, label=kind.title(), woe=0) for kind in others]
    return as_pair(name, axes, grid, bins)


def as_pair(name: str, axes: Axes, grid: Ints, bins: Sequence[Bin]) -> Variable:
    """The pair with these bins, whose axes keep only the cuts that it uses."""
    kept = []
    for side, axis in enumerate(axes):
        lines = grid.swapaxes(0, side)[: len(axis.ordered)]
        coarse, starts = coarsened(axis, (np.flatnonzero((lines[1:] != lines[:-1]).any(axis=1)) + 1).tolist())
        kept.append(coarse)
        grid = grid.take(starts, side)
    return Variable(name=name, type="pair", bins=tuple(bins), axes=tuple(kept), grid=tuple(map(tuple, grid.tolist())))


def _finest(axes: Axes) -> Variable:
    """The fewest bins of which those of each of these axes can be put together."""
    name, bins = axes[0].name, []
    if axes[0].type == "numeric":
        edges = [None, *sorted({cut for axis in axes for cut in axis.cuts}), None]
        bins += [Bin(kind="range", label="", woe=0, lower=lower, upper=upper) for lower, upper in pairwise(edges)]
        codes = {code_number(code): code for axis in axes for code in axis.codes}
        bins += [Bin(kind="special", label="", woe=0, code=code) for code in codes.values()]
        return Variable(name=name, type="numeric", bins=(*bins, Bin(kind="missing", label="", woe=0)))
    alike: dict[tuple[int | None, ...], list[str]] = {}
    for level in sorted({level for axis in axes for level in axis.level_bins}):
        alike.setdefault(tuple(axis.level_bins.get(level) for axis in axes), []).append(level)
    bins += [Bin(kind="categories", label="", woe=0, levels=tuple(levels)) for levels in alike.values()]
    return Variable(name=name, type="categorical", bins=(*bins, *axes[0].bins[-2:]))


def places(fine: Variable, axis: Variable) -> Ints:
    """The bin of `axis` that holds each bin of `fine`."""
    values: Floats
    if fine.type == "numeric":
        values = np.array([-np.inf, *fine.cuts, *map(code_number, fine.codes), np.nan])
        # A range may start at a code, which it does not hold.
        starts = np.searchsorted(axis.cuts, values[: len(fine.ordered)], "right")
        return np.append(starts, locate(axis, values[len(fine.ordered) :]))
    values = np.append(np.arange(len(fine.ordered)), np.nan)
    return np.append(locate(axis, values, tuple(b.levels[0] for b in fine.ordered)), len(axis.bins) - 1)
