"""What some rows say of their target: exactly, as `Sums`, and in the target's own terms, as `Moments`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


def ratio(part: Any, whole: Any) -> Floats:
    """part / whole, which is NaN for 0 / 0."""
    with np.errstate(divide="ignore", invalid="ignore"):
        quotient: Floats = np.divide(part, whole)
    return quotient


@dataclass(frozen=True)
class Sums:
    """The weight of labelled rows, the sum of their target, and the sum of its squares. Each is an array of one shape.

    A binary target is 1 for bad, so its total is the bads, and it needs no squares. A continuous one is summed as
    its distance on a `TargetScale`.
    """

    weight: Any
    total: Any
    squares: Any = None

    def arrays(self) -> Iterator[Any]:
        return (array for array in (self.weight, self.total, self.squares) if array is not None)

    def map(self, function: Callable[..., Any], *others: Self) -> Self:
        return type(self)(*map(function, self.arrays(), *(other.arrays() for other in others), strict=True))

    def __getitem__(self, key: Any) -> Self:
        return self.map(lambda array: array[key])

    def __add__(self, other: Self) -> Self:
        return self.map(np.add, other)

    def __sub__(self, other: Self) -> Self:
        return self.map(np.subtract, other)

    def __mul__(self, factor: Any) -> Self:
        return self.map(lambda array: array * factor)

    def sum(self, axis: int = -1) -> Self:
        return self.map(lambda array: array.sum(axis=axis))

    @property
    def mean(self) -> Floats:
        """The bad rate, or the mean distance. NaN where there are no rows."""
        return ratio(self.total, self.weight)

    @property
    def spread(self) -> Floats:
        """The sum of squares about the mean."""
        squares = self.total if self.squares is None else self.squares
        spread: Floats = np.fmax(squares - self.total * self.mean, 0)
        return spread

    @property
    def classes(self) -> tuple[Floats, Floats]:
        """The goods and the bads of a binary target."""
        return self.weight - self.total, self.total


class Moments(NamedTuple):
    """Effective labelled rows, and the mean and variance of their continuous target, which are NaN with no rows."""

    rows: Floats
    mean: Floats
    variance: Floats

    def added(self, add: Callable[[Floats], Floats]) -> Moments:
        """Those of the groups that `add` adds up."""
        held = self.rows > 0
        centre = self.mean[held][self.rows[held].argmax()] if held.any() else 0.0
        distance, variance = np.where(held, self.mean - centre, 0), np.where(held, self.variance, 0)
        rows = add(self.rows)
        mean, square = (ratio(add(self.rows * term), rows) for term in (distance, variance + distance**2))
        return Moments(rows, centre + mean, np.maximum(square - mean**2, 0))

    @property
    def whole(self) -> Moments:
        """Over the last axis, which is kept."""
        return self.added(lambda term: term.sum(axis=-1, keepdims=True))

    @property
    def explained(self) -> Floats:
        """Each one's part of the variance over the last axis that lies between the means."""
        whole = self.whole
        between = np.where(self.rows > 0, self.rows * (self.mean - whole.mean) ** 2, 0)
        return ratio(between, whole.rows * whole.variance)

    @property
    def error(self) -> Floats:
        """The standard error of the mean. NaN with no more than one row."""
        return np.sqrt(ratio(self.variance, np.where(self.rows > 1, self.rows - 1, np.nan)))

    def at(self, key: Any) -> Moments:
        return Moments(*(figure[key] for figure in self))
