"""What the greedy methods share: splitting from the top, merging from the bottom, and mending a trend."""

import heapq
from collections.abc import Callable

import numpy as np
from scipy.special import entr

from binloom.binning.fit.counts import Floats
from binloom.binning.fit.limits import keeps_trend, well_sized
from binloom.binning.fit.on_disk import spans
from binloom.binning.fit.ordered import Ordered, Steps
from binloom.binning.fit.partition import best_cuts
from binloom.binning.options import Options

#: What a split gains, from the effective goods and bads on its left and on its right.
Gain = Callable[[Floats, Floats, Floats, Floats], Floats]


def gini_gain(good: Floats, bad: Floats, next_good: Floats, next_bad: Floats) -> Floats:
    """The fall in Gini impurity, times rows, in a form that is exactly 0 for equal bad rates."""
    rows, next_rows = good + bad, next_good + next_bad
    return 2 * (bad / rows - next_bad / next_rows) ** 2 * rows * next_rows / (rows + next_rows)


def entropy(good: Floats, bad: Floats) -> Floats:
    """In nats per row."""
    return entr(good / (good + bad)) + entr(bad / (good + bad))


def entropy_gain(good: Floats, bad: Floats, next_good: Floats, next_bad: Floats) -> Floats:
    """The fall in entropy, times rows."""
    whole = entropy(good[:1] + next_good[:1], bad[:1] + next_bad[:1])
    left, right = whole - entropy(good, bad), whole - entropy(next_good, next_bad)
    return (good + bad) * left + (next_good + next_bad) * right


def split(ordered: Ordered, steps: Steps, options: Options, gain: Gain, needed: Gain | None = None) -> Floats:
    """Split the bin that gains most, again and again, up to max_bins or until none gains what is `needed`."""
    splits: list[tuple[float, int, int, int]] = []

    def consider(first: int, last: int) -> None:
        found = [best for part in spans(last, first + 1) if (best := best_in(part, first, last))]
        most, step, sides = max(found, key=lambda best: best[0], default=(0, 0, []))
        if found and most > (needed(*sides) if needed else 0):
            heapq.heappush(splits, (-most, step, first, last))

    def best_in(part: slice, first: int, last: int) -> tuple[float, int, list[Floats]] | None:
        """Of the steps in `part` that may split a bin, the one that gains most: its gain, its place and its sides."""
        good, bad = (running[part] - running[first] for running in (steps.good, steps.bad))
        rest = steps.good[last] - steps.good[first] - good, steps.bad[last] - steps.bad[first] - bad
        sized = well_sized(good, bad, ordered, options) & well_sized(*rest, ordered, options)
        if not len(places := sized.nonzero()[0]):
            return None
        sides = [units[places] * ordered.effective for units in (good, bad, *rest)]
        gains = gain(*sides)
        best = int(gains.argmax())
        return gains[best], part.start + int(places[best]), [side[best] for side in sides]

    chosen: list[int] = []
    consider(0, len(steps.good) - 1)
    while splits and len(chosen) + 1 < (options.max_bins or 1):
        _, step, first, last = heapq.heappop(splits)
        chosen.append(step - 1)
        consider(first, step)
        consider(step, last)
    return steps.cuts[sorted(chosen)]


def merge_small(ordered: Ordered, cuts: Floats, options: Options) -> Floats:
    """Join the smallest bin to its smaller neighbour until all keep min_share. The target plays no part."""
    while len(cuts):
        good, bad = ordered.at(cuts).bins
        if well_sized(good, bad, ordered, options).all():
            break
        rows = np.concatenate([[np.inf], good + bad, [np.inf]])
        smallest = int(rows.argmin())
        cuts = np.delete(cuts, smallest - 2 if rows[smallest - 1] <= rows[smallest + 1] else smallest - 1)
    return cuts


def mend_trend(ordered: Ordered, cuts: Floats, options: Options) -> Floats:
    """The cuts if they keep the trend, and else those of them with the highest IV that do."""
    if keeps_trend(*ordered.at(cuts).bins, options):
        return cuts
    kept = best_cuts(ordered, cuts, options)
    assert kept is not None  # one bin keeps every limit that a greedy method takes
    return kept
