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
from binloom.binning.fit.sums import Sums
from binloom.binning.options import Options

#: What a split gains, from the sums on its left and on its right, in effective rows.
Gain = Callable[[Sums, Sums], Floats]


def variance_gain(left: Sums, right: Sums) -> Floats:
    """The fall in the sum of squares, which for a binary target is half that in Gini impurity. 0 for equal means."""
    gain: Floats = (left.mean - right.mean) ** 2 * left.weight * right.weight / (left.weight + right.weight)
    return gain


def entropy(sums: Sums) -> Floats:
    """Of a binary target, in nats per row."""
    good, bad = sums.classes
    nats: Floats = entr(good / sums.weight) + entr(bad / sums.weight)
    return nats


def entropy_gain(left: Sums, right: Sums) -> Floats:
    """The fall in entropy, times rows."""
    whole = entropy(left[:1] + right[:1])
    gain: Floats = left.weight * (whole - entropy(left)) + right.weight * (whole - entropy(right))
    return gain


def split(ordered: Ordered, steps: Steps, options: Options, gain: Gain, needed: Gain | None = None) -> Floats:
    """Split the bin that gains most, again and again, up to max_bins or until none gains what is `needed`."""
    splits: list[tuple[float, int, int, int]] = []
    running = Sums(steps.running.weight, steps.running.total)  # no gain needs squares

    def consider(first: int, last: int) -> None:
        found = [best for part in spans(last, first + 1) if (best := best_in(part, first, last))]
        most, step, sides = max(found, key=lambda best: best[0], default=(0, 0, []))
        if found and most > (needed(*sides) if needed else 0):
            heapq.heappush(splits, (-most, step, first, last))

    def best_in(part: slice, first: int, last: int) -> tuple[float, int, list[Sums]] | None:
        """Of the steps in `part` that may split a bin, the one that gains most: its gain, its place and its sides."""
        left = running[part] - running[first]
        right = running[last] - running[first] - left
        sized = well_sized(left, ordered, options) & well_sized(right, ordered, options)
        if not len(places := sized.nonzero()[0]):
            return None
        sides = [side[places] * ordered.effective for side in (left, right)]
        gains = gain(*sides)
        best = int(gains.argmax())
        return gains[best], part.start + int(places[best]), [side[best] for side in sides]

    chosen: list[int] = []
    consider(0, len(running.weight) - 1)
    while splits and len(chosen) + 1 < (options.max_bins or 1):
        _, step, first, last = heapq.heappop(splits)
        chosen.append(step - 1)
        consider(first, step)
        consider(step, last)
    return steps.cuts[sorted(chosen)]


def merge_small(ordered: Ordered, cuts: Floats, options: Options) -> Floats:
    """Join the smallest bin to its smaller neighbour until all keep min_share. The target plays no part."""
    while len(cuts):
        bins = ordered.at(cuts).bins
        if well_sized(bins, ordered, options).all():
            break
        rows = np.concatenate([[np.inf], bins.weight, [np.inf]])
        smallest = int(rows.argmin())
        cuts = np.delete(cuts, smallest - 2 if rows[smallest - 1] <= rows[smallest + 1] else smallest - 1)
    return cuts


def mend_trend(ordered: Ordered, cuts: Floats, options: Options) -> Floats:
    """The cuts if they keep the trend, and else those of them with the most power that do."""
    if keeps_trend(ordered.at(cuts).bins.mean, options):
        return cuts
    kept = best_cuts(ordered, cuts, options)
    assert kept is not None  # one bin keeps every limit that a greedy method takes
    return kept
