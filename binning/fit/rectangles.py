"""The best division of a grid into rectangles, among those that straight cuts can make, each across what is left."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from binloom.binning.fit.counts import Floats, Ints
from binloom.binning.fit.metrics import TOLERANCE


class Rectangle(NamedTuple):
    """The cells [top:bottom, left:right] of a grid."""

    top: int
    bottom: int
    left: int
    right: int


def every_rectangle(rows: int, columns: int) -> Ints:
    """Their four sides, indexed [side, rectangle]. The last is the whole grid."""
    return _plan(rows, columns)[0]


def sums(cells: Floats) -> Floats:
    """The total of the cells in each of `every_rectangle`."""
    top, bottom, left, right = every_rectangle(*cells.shape)
    running = np.pad(cells.cumsum(axis=0).cumsum(axis=1), [(1, 0), (1, 0)])
    return (running[bottom, right] - running[top, right]) - (running[bottom, left] - running[top, left])


def best_division(worth: Floats, shape: tuple[int, int], least: int, most: int) -> list[Rectangle] | None:
    """So many rectangles, with the highest total `worth`, which is -inf for one that is barred. None if there are none.

    By dynamic programming: the best k parts of a rectangle are the best parts of the two sides of its best cut.
    """
    sides, steps = _plan(*shape)
    best = np.full((min(most, shape[0] * shape[1]), len(worth)), -np.inf)  # [parts - 1, rectangle]
    best[0] = worth
    for wholes, first, second in steps.values():
        one, other = best[:-1, first], best[:-1, second]
        for cuts in range(1, len(best)):
            best[cuts, wholes] = (one[:cuts] + other[cuts - 1 :: -1]).max(axis=(0, 2))
    totals = best[least - 1 :, -1]
    if totals.max(initial=-np.inf) == -np.inf:
        return None

    def parts(whole: int, cuts: int) -> list[Rectangle]:
        found = Rectangle(*sides[:, whole].tolist())
        if not cuts:
            return [found]
        wholes, *halves = steps[found.bottom - found.top + found.right - found.left]
        first, second = (half[whole - wholes.start] for half in halves)
        tried = best[:cuts, first] + best[cuts - 1 :: -1, second]
        in_first, cut = divmod(int(tried.argmax()), len(first))
        return parts(first[cut], in_first) + parts(second[cut], cuts - 1 - in_first)

    return sorted(parts(len(worth) - 1, least - 1 + int((totals >= totals.max() - TOLERANCE).argmax())))


@lru_cache(maxsize=16)
def _plan(rows: int, columns: int) -> tuple[Ints, dict[int, tuple[slice, Ints, Ints]]]:
    """Every rectangle, smallest first. And by height plus width, those that can be cut, with both sides of each cut."""
    (top, bottom), (left, right) = (np.triu_indices(size + 1, 1) for size in (rows, columns))
    sides = np.array([top.repeat(len(left)), bottom.repeat(len(left)), *np.tile([left, right], len(top))])
    sizes = sides[1] - sides[0] + sides[3] - sides[2]
    sides, sizes = sides[:, sizes.argsort(kind="stable")], np.sort(sizes)
    places = np.zeros((rows + 1, rows + 1, columns + 1, columns + 1), np.intp)
    places[*sides] = np.arange(len(sizes))
    steps = {}
    for size in range(3, rows + columns + 1):
        wholes = slice(*sizes.searchsorted([size, size + 1]).tolist())
        top, bottom, left, right = sides[:, wholes, None]
        row = top + np.arange(1, size - 1)  # a cut that is past the bottom stands for one between columns
        is_across, column = row < bottom, left + row - bottom + 1
        first = places[top, np.where(is_across, row, bottom), left, np.where(is_across, right, column)]
        second = places[np.where(is_across, row, top), bottom, np.where(is_across, left, column), right]
        steps[size] = wholes, first, second
    return sides, steps
