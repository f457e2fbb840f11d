"""The bins with the least squared distance from their means. In one dimension that needs no random start."""

import numpy as np

from binloom.binning.fit.counts import Floats
from binloom.binning.fit.greedy import merge_small
from binloom.binning.fit.on_disk import spans
from binloom.binning.fit.ordered import Ordered
from binloom.binning.fit.sums import ratio
from binloom.binning.options import Options


def cuts(ordered: Ordered, options: Options) -> Floats:
    values, grid, ends = ordered.labelled.distinct, ordered.grid, ordered.labelled.finite_ends
    if len(np.unique(ends)) < 2:
        return ends[:0]
    sums, scale = np.zeros(len(grid.cuts) + 2), np.abs(ends).max()
    centre = np.clip(values[len(values) // 2], *ends) / scale
    for part in (values[span] for span in spans(len(values))):
        moments = (part.clip(*ends) / scale - centre) * ordered.labelled.on(part)
        sums += np.bincount(grid.cuts.searchsorted(part, "right") + 1, moments, len(sums))
    sums = sums.cumsum()
    rows = grid.running.weight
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
