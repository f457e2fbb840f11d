"""A variable's axis: the fine bins that pairs, interactions and two-condition rules are made of."""

from collections.abc import Sequence

import numpy as np

from binloom.binning.fit.bins import lay_out, levels_label
from binloom.binning.fit.counts import Floats
from binloom.binning.fit.edges import roundest
from binloom.binning.fit.greedy import split, variance_gain
from binloom.binning.fit.ordered import Ordered
from binloom.binning.options import Options
from binloom.binning.spec import Bin, Variable
from binloom.binning.spec.values import level_text, number_text

MOST_CUTS = 13
#: The shares of rows under further cuts, the most wanted first. Each may be off by SLACK, for a rounder value.
SHARES, SLACK = (0.5, 0.25, 0.75, 0.1, 0.9, 0.05, 0.95, 0.375, 0.625), 0.01
#: The tree whose splits come first.
TREE = Options(max_bins=5, min_share=0.05)


def axis_of(ordered: Ordered, variable: Variable, options: Options) -> Variable:
    """Its cuts are a small tree's, then the variable's own, and then quantiles, as far as there is room."""
    labelled = ordered.labelled
    if labelled.distinct_count <= MOST_CUTS + 1:
        cuts = labelled.every_cut[:]
    else:
        cuts = split(ordered, ordered.all_steps if options.penalty == 0 else ordered.grid, TREE, variance_gain)
        for cut in (*variable.cuts, *_quantiles(ordered)):
            under = labelled.below(np.append(cuts, cut))
            gaps = np.abs(np.append(under[:-1], [0, labelled.total]) - under[-1])
            if len(cuts) < MOST_CUTS and gaps.min() > labelled.total * (0 if cut in variable.cuts else 2 * SLACK):
                cuts = np.sort(np.append(cuts, cut))
    # Of the cuts that part the rows alike, the variable's own is the one to print.
    own = dict(zip(labelled.below(np.array(variable.cuts)).tolist(), variable.cuts, strict=True))
    cuts = np.array([own.get(under, cut) for under, cut in zip(labelled.below(cuts).tolist(), cuts, strict=True)])
    rounded = (*variable.cuts, *_quantiles(ordered)) if labelled.distinct_count > MOST_CUTS + 1 else variable.cuts
    return lay_out(ordered, cuts, Options(order=None if options.groups else options.order, pinned=rounded))


def _quantiles(ordered: Ordered) -> list[float]:
    labelled, shares = ordered.labelled, np.array(SHARES)
    low, high = (labelled.at(((shares + slack) * labelled.total).astype(np.int64)) for slack in (-SLACK, SLACK))
    # Where one value takes up the slack, the cut is on either side of it.
    tied = np.array([*low[low == high], *labelled.after(low[low == high])])
    tied = tied[tied > labelled.values[0]]
    ends: Floats = np.array([np.append(low[low < high], labelled.before(tied)), np.append(high[low < high], tied)])
    return [roundest(*pair) if ordered.ranks is None else pair[1] for pair in ends.T.tolist()]


def condition_text(axis: Variable, bins: Sequence[Bin]) -> str:
    """That a value is in these bins, which are neighbours or a single one. Empty if they are all the ordered bins."""
    first, name = bins[0], axis.name
    if first.kind in ("missing", "special"):
        return f"{name} is {'missing' if first.code is None else level_text(first.code)}"
    if first.kind == "categories":
        levels = tuple(level for b in bins for level in b.levels)
        return f"{name} is {levels_label(levels)}" if len(bins) < len(axis.ordered) else ""
    lower, upper = (None if edge is None else number_text(edge) for edge in (first.lower, bins[-1].upper))
    if lower and upper:
        return f"{lower} ≤ {name} < {upper}"
    return f"{name} ≥ {lower}" if lower else f"{name} < {upper}" if upper else ""


def coarsened(axis: Variable, cuts: Sequence[int]) -> tuple[Variable, list[int]]:
    """The axis with only the cuts before these ordered bins, and the old id of the first bin in each of its own."""
    ordered, starts = axis.ordered, sorted({0, *cuts} - {len(axis.ordered)})
    runs = [ordered[start:stop] for start, stop in zip(starts, [*starts[1:], len(ordered)], strict=True)]
    joined = [
        run[0].model_copy(
            update={
                "upper": run[-1].upper,
                "levels": tuple(level for b in run for level in b.levels),
                "label": condition_text(axis, run) or f"any {axis.name}",
            }
        )
        for run in runs
    ]
    return axis.with_bins([*joined, *axis.bins[len(ordered) :]]), [*starts, *range(len(ordered), len(axis.bins))]
