"""Interactions: corners of two variables whose risk is not what the card makes of the two apart.

Each is found on one half of the loans and must hold on the other, and then the halves change places. The test allows
for any effect of either variable alone, so coarse bins do not pass for an interaction.

Of the four corners that two cuts make, any one can carry their interaction. The one that runs with both variables'
trends is taken, so no trend is undone in the score, and no reason blames an applicant for being on the safer side.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import chain, compress, count
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, ndtr

from binloom.binning.fit.corners import Corner, Sides, grids, quarters, rows_to_screen
from binloom.binning.fit.counts import Flags, Floats
from binloom.binning.fit.loans import Loans
from binloom.binning.fit.pairs import as_pair
from binloom.binning.policy import ScorecardPolicy
from binloom.binning.scorecard.eligibility import Evidence
from binloom.binning.scorecard.trends import has_faded, leaning
from binloom.binning.spec import Bin, Variable
from binloom.binning.spec.names import joined_name

#: The pairs that are looked at in full, after all have been in a sample.
SHORTLIST = 40
#: The one-sided p-value that the first must reach on the other half, and that each later one must.
FIRST_LEVEL, LATER_LEVEL = 0.005, 0.05
#: The search ends after this many have failed: before the first is found, and in all.
FIRST_TRIES, TRIES = 4, 20
#: A corner holds at least this share of the information, and moves their log-odds by at least this much.
LEAST_SHARE, LEAST_EFFECT = 0.01, 0.15
#: Each quarter of its two-by-two table has at least this much information, which is about as many of the rarer class.
LEAST_INFORMATION = 4


class Interaction(NamedTuple):
    #: Bin 0 is the corner.
    variable: Variable
    inside: Flags
    #: What it adds to the log-odds of bad, and its p-value on the half that it was not found on, or NaN if it was kept.
    effect: float
    p_value: float


class Kept(NamedTuple):
    """An interaction of the champion's, and whether it raised risk."""

    variable: Variable
    sign: int


def find_interactions(
    loans: Loans,
    partners: Sequence[Evidence],
    kept: Sequence[Kept],
    log_odds: Floats,
    chosen: Collection[str],
    policy: ScorecardPolicy,
    sign: int,
) -> list[Interaction]:
    """`loans` are on the partners' axes, and then on those of the `kept`, which stay if they still hold.

    `log_odds` are those of the card, whose terms are `chosen`. `sign` makes a WOE rise with risk.
    """
    known = {partner.variable.name: partner for partner in partners}
    axes = [*(partner.axis for partner in partners if partner.axis), *(a for old in kept for a in old.variable.axes)]
    sides = [Sides(axis) for axis in axes]
    # One that is all but noise has no bins that could take over part of an interaction.
    in_card = [axis.name in chosen and not known[axis.name].is_noise for axis in axes]
    search = _Search(
        loans, sides, log_odds.copy(), in_card, [_allowed(own, known[own.axis.name], sign) for own in sides]
    )
    found, used = list[Interaction](), {axis.name for axis in compress(axes, in_card)}

    def holds(corner: Corner, way: int, rows: slice, level: float) -> float | None:
        """Its p-value, if it is to be a term."""
        effect, z = search.beyond_main_effects(corner, rows)
        p_value, needs = float(ndtr(-way * z)), used | {axes[axis].name for axis in corner.axes}
        if p_value >= level or abs(effect) < LEAST_EFFECT or len(needs) > policy.max_variables:
            return None
        used.update(needs)
        return p_value

    for first, old in zip(count(len(partners), 2), kept):
        corner = Corner.of(old.variable, first, sides)
        is_allowed = len(found) < policy.interactions and search.allowed(corner.axes, old.sign)[corner.conditions]
        if is_allowed and holds(corner, old.sign, slice(None), LATER_LEVEL) is not None:
            found.append(search.add(corner, np.nan, old.variable.name))
    taken, new, failures = {*known, *(old.variable.name for old in kept)}, 0, 0
    halves = loans.folds(2)
    shortlists = [search.shortlist(half, len(partners)) for half in halves]
    while len(found) < policy.interactions and failures < (TRIES if new else FIRST_TRIES) and any(shortlists):
        # Whichever half it is the turn of, since to choose by their evidence would look at both.
        side = (new + failures) % 2 if all(shortlists) else int(not shortlists[0])
        merit, corner, way = max(search.best_corners(halves[side], shortlists[side]), key=lambda best: best[0])
        p_value = holds(corner, way, halves[1 - side], LATER_LEVEL if new else FIRST_LEVEL) if merit else None
        if p_value is None:
            failures += 1
            shortlists[side].remove(corner.axes)
        else:
            new += 1
            taken.add(name := _new_name(*(axes[axis].name for axis in corner.axes), taken=taken))
            found.append(search.add(corner, p_value, name))
    return found


def _allowed(sides: Sides, known: Evidence, sign: int) -> Flags:
    """Whether a corner with each condition may lower risk, and whether it may raise it. Indexed [way, condition]."""
    leanings = np.array([leaning(known, sides.axis, ids, sign) for ids in sides.ranges])
    is_met = np.array([not has_faded(known, sides.bins(place)) for place in range(len(leanings))])
    return np.array([leanings <= 0, leanings >= 0]) & is_met


def _new_name(first: str, second: str, *, taken: Collection[str]) -> str:
    endings = chain([()], ((str(number),) for number in count(2)))
    return next(name for ending in endings if (name := joined_name(first, "and", second, *ending)) not in taken)


@dataclass(frozen=True)
class _Search:
    loans: Loans
    sides: Sequence[Sides]
    #: With the interactions so far.
    log_odds: Floats
    in_card: Sequence[bool]
    #: Of each axis, as `_allowed` gives it.
    ways: Sequence[Flags]

    def allowed(self, pair: tuple[int, int], way: int) -> Flags:
        """Which corners of two axes may move risk this way."""
        return np.outer(*(self.ways[axis][int(way > 0)] for axis in pair))

    def shortlist(self, half: slice, axes: int) -> list[tuple[int, int]]:
        """The most promising pairs of the first so many axes."""
        places, shift = self.loans[half].telling(rows_to_screen(axes) // 2)
        loans, risk = self.loans[half][places], expit(self.log_odds[half][places] + shift)
        found = grids(self.sides[:axes], loans.bins, _amounts(loans, risk))
        merits = {pair: self._best(pair, grid, grid)[0] for pair, grid in found}
        return sorted(sorted(filter(merits.get, merits), key=merits.__getitem__, reverse=True)[:SHORTLIST])

    def best_corners(self, half: slice, pairs: Sequence[tuple[int, int]]) -> list[tuple[float, Corner, int]]:
        found = grids(self.sides, self.loans[half].bins, _amounts(self.loans[half], expit(self.log_odds[half])), pairs)
        return [self._best(pair, grid, _without_main_effects(grid)) for pair, grid in found]

    def beyond_main_effects(self, corner: Corner, half: slice) -> tuple[float, float]:
        """The corner's effect beside one for each bin of both axes, and its z score."""
        return _effect(self._grid(corner, half), corner.grid(self.sides), (True, True))

    def add(self, corner: Corner, p_value: float, name: str) -> Interaction:
        """Put it in `log_odds`, with what the card's own variables would then give up to it."""
        held, cells = corner.grid(self.sides), tuple(self.loans.bins[axis] for axis in corner.axes)
        free = [self.in_card[axis] for axis in corner.axes]
        columns = _columns(held, free)
        steps = _solved(self._grid(corner, slice(None)), columns)[0]
        self.log_odds[:] += (steps @ columns).reshape(held.shape)[cells]
        axes, text = tuple(self.sides[axis].axis for axis in corner.axes), corner.text(self.sides)
        bins = [Bin(kind="rectangle", label=text, woe=0), Bin(kind="missing", label=f"not ({text})", woe=0)]
        return Interaction(as_pair(name, axes, (~held).astype(np.intp), bins), held[cells], float(steps[0]), p_value)

    def _grid(self, corner: Corner, rows: slice) -> Floats:
        amounts = _amounts(self.loans[rows], expit(self.log_odds[rows]))
        return next(grids(self.sides, self.loans[rows].bins, amounts, [corner.axes]))[1]

    def _best(self, pair: tuple[int, int], grid: Floats, net: Floats) -> tuple[float, Corner, int]:
        """The pair's best corner, with its merit and whether it raises risk.

        The merit is the χ² of the difference of differences in its two-by-two table, in the grid `net` of main
        effects. The four corners of one table tie on that, so half of what the corner would gain alone is added.
        """
        parts = np.array(quarters(np.array([*grid, net[0]]), *(self.sides[axis] for axis in pair)))
        pull, information = parts[:, 0], np.maximum(parts[:, 1], 1e-9)
        effects = parts[:, 2] / information
        contrast = effects[0] - effects[1] - effects[2] + effects[3]
        alone = pull[0] / information[0] - pull[1:].sum(axis=0) / information[1:].sum(axis=0)
        merit = contrast**2 / (1 / information).sum(axis=0)
        merit += alone**2 / (1 / information[0] + 1 / information[1:].sum(axis=0)) / 2
        least = LEAST_SHARE * grid[1].sum()
        merit *= (contrast * alone > 0) & (information.min(axis=0) >= LEAST_INFORMATION) & (information[0] >= least)
        merit *= np.where(contrast > 0, self.allowed(pair, 1), self.allowed(pair, -1))
        first, second = np.unravel_index(merit.round(6).argmax(), merit.shape)
        return merit[first, second], Corner(pair, (int(first), int(second))), int(np.sign(contrast[first, second]))


def _amounts(loans: Loans, risk: Floats) -> tuple[Floats, Floats]:
    """Each loan's part of the log-likelihood's gradient, and of its information."""
    return loans.weights * (loans.bad - risk), loans.weights * risk * (1 - risk)


def _columns(held: Flags, free: Sequence[bool]) -> Floats:
    """Over a grid's cells: the corner, a constant, and each bin of the axes that are `free`."""
    ids = np.indices(held.shape).reshape(2, -1)
    dummies = (np.eye(size)[:, own] for size, own, is_free in zip(held.shape, ids, free, strict=True) if is_free)
    return np.vstack([held.ravel(), np.ones(held.size), *dummies])


def _solved(grid: Floats, columns: Floats) -> tuple[Floats, Floats]:
    """A Newton step for these columns, and its covariance. A light ridge keeps empty and repeated ones at rest."""
    pull, information = grid.reshape(2, -1)
    covariance: Any = np.linalg.inv((columns * information) @ columns.T + 0.5 * np.eye(len(columns)))
    return covariance @ (columns @ pull), covariance


def _effect(grid: Floats, held: Flags, free: Sequence[bool]) -> tuple[float, float]:
    steps, covariance = _solved(grid, _columns(held, free))
    return float(steps[0]), float(steps[0] / np.sqrt(covariance[0, 0]))


def _without_main_effects(grid: Floats) -> Floats:
    columns = _columns(np.zeros(grid.shape[1:], bool), (True, True))
    return np.array([grid[0] - grid[1] * (_solved(grid, columns)[0] @ columns).reshape(grid.shape[1:]), grid[1]])
