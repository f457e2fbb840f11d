"""The bins with the least squared distance from their means. In one dimension that needs no random start."""

import numpy as np

from binloom.binning.fit.counts import Floats
from binloom.binning.fit.greedy import merge_small
from binloom.binning.fit.metrics import ratio
from binloom.binning.fit.ordered import Ordered
from binloom.binning.options import Options


def cuts(ordered: Ordered, options: Options) -> Floats:
    values, grid = ordered.labelled.distinct, ordered.grid
    finite = values[np.isfinite(values)]
    if len(finite) < 2:
        return values[:0]
    scaled = values.clip(finite[0], finite[-1]) / np.abs(finite).max()
    moments = (scaled - np.median(scaled)) * np.add(*ordered.all_steps.bins)
    sums = np.append(0, np.add.reduceat(moments, np.append(0, values.searchsorted(grid.cuts))).cumsum())
    rows = grid.good + grid.bad
    # The least spread within bins is the most between them: the highest total of sum² / rows.
    size = rows - rows[:, None]
    worth = np.where(size > 0, ratio((sums - sums[:, None]) ** 2, size), -np.inf)
    best, starts = worth[0], []
    for _ in range(min(options.max_bins or 1, len(rows) - 1) - 1):
        scores = best[:, None] + worth
        best = scores.max(axis=0)
        starts.append(scores.argmax(axis=0))
    path = [len(rows) - 1]
    for start in reversed(starts):
        path.append(start[path[-1]])
    return merge_small(ordered, grid.cuts[[step - 1 for step in path[:0:-1]]], options)
