"""The likelihood of a logistic regression of the bad outcome on WOE values."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit, ndtr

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
    bad: Flags
    weights: Floats

    def likelihood(self, coefficients: Floats) -> Quadratic:
        size = len(coefficients)
        value, gradient, information = 0.0, np.zeros(size), np.zeros((size, size))
        for start in range(0, len(self.bad), BLOCK):
            rows = slice(start, start + BLOCK)
            bad, weights = self.bad[rows], self.weights[rows]
            block = np.empty((size, len(bad)))
            block[0] = 1
            for column, values, bins in zip(block[1:], self.values, self.bins, strict=True):
                values.take(bins[rows], out=column, mode="clip")  # any other mode copies
            log_odds = coefficients @ block
            risk = expit(log_odds)
            value -= float(weights @ np.logaddexp(0, np.where(bad, -log_odds, log_odds)))
            gradient += block @ (weights * (bad - risk))
            block *= np.sqrt(weights * risk * (1 - risk))
            information += block @ block.T
        return Quadratic(coefficients, value, gradient, information)


@dataclass(frozen=True)
class Regression:
    """`coefficients` and `errors` start with the intercept's."""

    names: list[str]
    coefficients: Floats
    errors: Floats
    #: Of each variable's WOE: its standard deviation, and its variance inflation factor.
    spreads: Floats
    inflation: Floats

    @property
    def p_values(self) -> Floats:
        return 2 * ndtr(-np.abs(self.coefficients / self.errors))
