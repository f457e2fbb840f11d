"""The exact best choice among candidate cuts, by dynamic programming.

A state is (bins used, phase of the trend, the last bin's first step, its last step). Matrices are indexed
[first step, last step], so one array operation extends every state by a bin.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from binloom.binning.fit.counts import Flags, Floats, Ints
from binloom.binning.fit.limits import SHAPES, well_sized
from binloom.binning.fit.metrics import TOLERANCE, critical_z
from binloom.binning.fit.ordered import Ordered, Steps
from binloom.binning.fit.statistics import Statistics
from binloom.binning.fit.sums import Sums
from binloom.binning.options import Options

UP, DOWN = 1, -1

#: For each phase: the phases that it may follow, and the ways that the mean may move into it.
PHASES = {
    "ascending": (("ascending",), (UP,)),
    "descending": (("descending",), (DOWN,)),
    "peak": (("ascending", "peak"), (DOWN,)),
    "valley": (("descending", "valley"), (UP,)),
    "none": (("none",), (UP, DOWN)),
}

#: Under `trend: auto` a turn costs as much as this many bins, as noise has some turn worth nearly that.
#: A small penalty buys finer bins, but leaves a turn to beat chance all the same.
TURN = 15
#: A period reverses a step in mean when it goes the other way at a one-sided 5% level.
REVERSAL_Z = critical_z(0.1)


@dataclass(frozen=True)
class Neighbours:
    """Which bin may follow which, when the mean is to move one way."""

    way: int
    steps: Steps
    months: list[Steps]
    statistics: Statistics
    options: Options

    @cached_property
    def _mean(self) -> Floats:
        """Each bin's mean, negated for DOWN so that both ways are a rise."""
        bins = spans(self.steps)
        return np.where(bins.weight > 0, self.way * bins.mean, np.inf)

    @cached_property
    def _ceiling(self) -> Floats:
        """The highest mean that the bin before each bin may have."""
        return self._mean - self.statistics.gap(self.options.min_gap or 0) + TOLERANCE

    def allows(self, first: Ints, middle: Ints | int, last: Ints | int) -> Flags:
        """Whether the bin [middle, last] may follow the bin [first, middle]."""

        def z(steps: Steps) -> Floats:
            running = steps.running
            return self.way * self.statistics.z(running[middle] - running[first], running[last] - running[middle])

        allowed = self._mean[first, middle] <= self._ceiling[middle, last]
        if self.options.max_p_value:
            allowed &= z(self.steps) >= critical_z(self.options.max_p_value)
        for month in self.months:
            allowed &= z(month) > -REVERSAL_Z
        return allowed

    @cached_property
    def best_before(self) -> Callable[[Floats], Floats]:
        """A function from each bin's score to the best score among the bins that each may follow."""
        return self._pairwise() if self.options.max_p_value or self.months else self._by_mean()

    def _by_mean(self) -> Callable[[Floats], Floats]:
        """`best_before` in O(n²): among the bins that end at a step, sorted by mean, the allowed come first."""
        size = len(self._mean)
        step = np.arange(size)
        by_mean = self._mean.argsort(axis=0) * size + step
        arriving = self._mean.take(by_mean).T.copy()
        allowed = np.array([a.searchsorted(c, "right") for a, c in zip(arriving, self._ceiling, strict=True)])
        prefix = allowed * size + step[:, None]
        running = np.full((size + 1, size), -np.inf)

        def best(scores: Floats) -> Floats:
            np.maximum.accumulate(scores.take(by_mean), axis=0, out=running[1:])
            return running.take(prefix)

        return best

    def _pairwise(self) -> Callable[[Floats], Floats]:
        """`best_before` in O(n³), for limits that test two bins together: it lists every pair that passes."""
        size = len(self._mean)
        rising = np.triu(np.ones((size, size), bool), 1)
        middle, last, first = np.nonzero(rising[:, :, None] & rising.T[:, None, :])
        allowed = self.allows(first, middle, last)
        earlier = (first * size + middle)[allowed]
        later, starts = np.unique((middle * size + last)[allowed], return_index=True)

        def best(scores: Floats) -> Floats:
            found = np.full((size, size), -np.inf)
            found.put(later, np.maximum.reduceat(scores.take(earlier), starts))
            return found

        return best


def spans(steps: Steps) -> Sums:
    """The sums of the bin between every two steps. Steps in the wrong order hold nothing."""
    return steps.running.map(lambda running: np.triu(running - running[:, None]))


def best_cuts(ordered: Ordered, candidates: Floats, options: Options) -> Floats | None:
    """The candidates whose bins have the most power, less penalties, within the limits. None if none do."""
    steps = ordered.at(candidates)
    months = ordered.by_month(candidates) if options.stable_trend else []
    moves = {way: Neighbours(way, steps, months, ordered.statistics, options) for way in (UP, DOWN)}
    trend = options.trend or "none"
    phases = ["none"] if trend == "none" else [phase for phase in PHASES if phase in SHAPES[trend]]
    cost = ordered.statistics.cost(options)
    turn = TURN * max(cost, ordered.statistics.chance) if cost and trend == "auto" else 0
    layers = _layers(_worth(steps, ordered, options), phases, moves, options.max_bins or 1)

    top, end = -np.inf, None
    for bins in range(options.min_bins or 1, len(layers) + 1):
        for phase in phases:
            score = layers[bins - 1][phase][:, -1].max() - (turn if phase in ("peak", "valley") else 0)
            if score > top + TOLERANCE:
                top, end = score, (bins, phase)
    return None if end is None else candidates[_trace(layers[: end[0]], end[1], moves) - 1]


def _worth(steps: Steps, ordered: Ordered, options: Options) -> Floats:
    worth = worth_of(spans(steps), ordered, options)
    for step in steps.cuts.searchsorted(options.pinned or ()) + 1:
        worth[:step, step + 1 :] = -np.inf
    return worth


def worth_of(bins: Sums, ordered: Ordered, options: Options, price: float = 1) -> Floats:
    """The power of each of all possible bins, less so many penalties, or -inf where it breaks a limit."""
    statistics, is_whole = ordered.statistics, bins.weight == bins.weight.max()  # to leave it whole claims nothing
    usable = well_sized(bins, ordered, options) & (is_whole | ~statistics.are_flukes(bins, options))
    worth, kept = np.full(usable.shape, -np.inf), bins[usable]
    worth[usable] = statistics.power(kept, options) - price * statistics.costs(kept, options)
    return worth


def _layers(worth: Floats, phases: list[str], moves: dict[int, Neighbours], max_bins: int) -> list[dict[str, Floats]]:
    """The best total worth of a run of bins, indexed [bins - 1][phase][its last bin's first step, last step]."""
    first = np.full(worth.shape, -np.inf)
    first[0] = worth[0]
    layers = [dict.fromkeys(phases, first)]
    while len(layers) < min(max_bins, len(worth) - 1):
        layer = {}
        for phase in phases:
            sources, ways = PHASES[phase]
            before = reduce(np.maximum, (layers[-1][source] for source in sources))
            layer[phase] = worth + reduce(np.maximum, (moves[way].best_before(before) for way in ways))
        layers.append(layer)
    return layers


def _trace(layers: list[dict[str, Floats]], phase: str, moves: dict[int, Neighbours]) -> Ints:
    """Walk back from the best last bin, and give the steps at which the bins meet."""
    scores = layers[-1][phase]
    middle, last = int(scores[:, -1].argmax()), len(scores) - 1
    path = []
    for layer in reversed(layers[:-1]):
        path.append(middle)
        sources, ways = PHASES[phase]
        allowed = reduce(np.logical_or, (moves[way].allows(np.arange(middle), middle, last) for way in ways))
        before = np.where(allowed, [layer[source][:middle, middle] for source in sources], -np.inf)
        source, first = divmod(int(before.argmax()), middle)
        phase, middle, last = sources[source], first, middle
    return np.array(path[::-1], np.intp)
