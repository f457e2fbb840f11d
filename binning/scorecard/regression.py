"""The likelihood of a regression of the target on the values of its bins."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit, ndtr

from binloom.binning.fit.counts import Flags, Floats, Ints

#: Rows per block. The whole matrix is never held.
BLOCK = 4096


class Quadratic(NamedTuple):
    """The log-likelihood at some coefficients, with its gradient and its information matrix there."""

    at: Floats
    value: float
    gradient: Floats
    information: Floats


@dataclass(frozen=True)
class Design:
    """Labelled rows. Column 0 is the intercept's, and each other holds the value of the row's bin in one variable."""

    values: Sequence[Floats]
    bins: Sequence[Ints]
    #: Whether each row is bad, or a fraction, or with `is_linear` any number.
    target: Flags | Floats
    weights: Floats
    #: Least squares, and not a logit.
    is_linear: bool = False

    @property
    def null_intercept(self) -> float:
        mean = np.average(self.target, weights=self.weights)
        return float(mean if self.is_linear else logit(mean))

    def likelihood(self, coefficients: Floats) -> Quadratic:
        size = len(coefficients)
        value, gradient, information = 0.0, np.zeros(size), np.zeros((size, size))
        for start in range(0, len(self.target), BLOCK):
            rows = slice(start, start + BLOCK)
            target, weights = self.target[rows], self.weights[rows]
            block = np.empty((size, len(target)))
            block[0] = 1
            for column, values, bins in zip(block[1:], self.values, self.bins, strict=True):
                values.take(bins[rows], out=column, mode="clip")  # any other mode copies
            total = coefficients @ block
            expected = total if self.is_linear else expit(total)
            value += float(weights @ (target * total - (total**2 / 2 if self.is_linear else np.logaddexp(0, total))))
            gradient += block @ (weights * (target - expected))
            block *= np.sqrt(weights if self.is_linear else weights * expected * (1 - expected))
            information += block @ block.T
        return Quadratic(coefficients, value, gradient, information)


@dataclass(frozen=True)
class Regression:
    """`coefficients` and `errors` start with the intercept's."""

    names: list[str]
    coefficients: Floats
    errors: Floats
    #: Of each variable's values: its standard deviation, and its variance inflation factor.
    spreads: Floats
    inflation: Floats

    @property
    def p_values(self) -> Floats:
        return 2 * ndtr(-np.abs(self.coefficients / self.errors))


def shift_to(mean: float, log_odds: Floats, rows: Floats) -> float:
    """What must be added to these log-odds for the mean PD, or fraction, of their rows to be `mean`."""
    from scipy.optimize import brentq  # slow to import, and few scorecards need it

    reach = np.abs(log_odds).max() + 50
    return round(brentq(lambda shift: rows @ expit(log_odds + shift) / rows.sum() - mean, -reach, reach), 8)
