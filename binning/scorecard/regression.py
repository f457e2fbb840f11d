"""Logistic regression of the bad outcome on WOE values."""

import warnings
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from binloom.binning.fit.counts import Flags, Floats, Ints
from binloom.binning.spec import Variable

#: Rows per block, where the whole matrix need not be held or copied.
BLOCK = 16_384
#: Sums over rows differ in their last bits with the rows' order. Rounding keeps that out of the spec.
DECIMALS = 8


@dataclass(frozen=True)
class Sample:
    """Labelled rows, as each variable's bin ids."""

    variables: Mapping[str, Variable]
    bins: Mapping[str, Ints]
    bad: Flags
    weights: Floats

    def blocks(self, names: Sequence[str]) -> Iterator[tuple[slice, Floats]]:
        """The WOE matrix, a block of rows at a time."""
        woes = [np.array([b.woe for b in self.variables[name].bins]) for name in names]
        for start in range(0, len(self.bad), BLOCK):
            rows = slice(start, start + BLOCK)
            yield rows, np.array([woe.take(self.bins[n][rows]) for n, woe in zip(names, woes, strict=True)]).T

    def covariance(self, names: Sequence[str]) -> Floats:
        moments = np.asarray(sum(_moments(block, self.weights[rows]) for rows, block in self.blocks(names)))
        moments /= self.weights.sum()
        return moments[1:, 1:] - np.outer(moments[0, 1:], moments[0, 1:])


@dataclass(frozen=True)
class Regression:
    """`coefficients` and `covariance` start with the intercept."""

    names: list[str]
    coefficients: Floats
    covariance: Floats


def regress(sample: Sample, names: Sequence[str], covariance: Floats, sign: int, forced: Collection[str]) -> Regression:
    """Fit, leaving out each variable whose coefficient lacks `sign`, worst first, unless it is forced."""
    model = _fit(sample, list(names), _first_guess(sample, names, covariance, sign))
    while len((pruned := _without_wrong_signs(model, sign, forced)).names) < len(model.names):
        model = _fit(sample, pruned.names, pruned.coefficients)
    return model


def _first_guess(sample: Sample, names: Sequence[str], covariance: Floats, sign: int) -> Floats:
    """Starting coefficients, which save half the Newton steps: ±1 for each WOE, corrected for their covariance."""
    slopes = sign * np.linalg.lstsq(covariance, covariance.diagonal())[0].clip(-1, 1)
    return np.append(np.log(sample.weights[sample.bad].sum() / sample.weights[~sample.bad].sum()), slopes)


def _fit(sample: Sample, names: list[str], start: Floats) -> Regression:
    from sklearn.exceptions import ConvergenceWarning  # slow to import, and most runs fit no scorecard
    from sklearn.linear_model import LogisticRegression

    matrix = np.empty((len(sample.bad), len(names)))
    for rows, block in sample.blocks(names):
        matrix[rows] = block
    model = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-9, warm_start=True)
    model.intercept_, model.coef_ = start[:1], start[None, 1:]
    with warnings.catch_warnings():
        # Only a variable that parts the classes perfectly fails to converge, and its standard error shows it.
        warnings.simplefilter("ignore", ConvergenceWarning)
        model.fit(matrix, sample.bad, sample.weights)
    coefficients = np.append(model.intercept_, model.coef_).round(DECIMALS)
    risk = expit(matrix @ coefficients[1:] + coefficients[0])
    curvature = sample.weights * risk * (1 - risk)
    blocks = range(0, len(matrix), BLOCK)
    information = sum(_moments(matrix[i : i + BLOCK], curvature[i : i + BLOCK]) for i in blocks)
    return Regression(names, coefficients, np.linalg.pinv(np.asarray(information, np.float64), hermitian=True))


def _without_wrong_signs(model: Regression, sign: int, forced: Collection[str]) -> Regression:
    """Remove wrong-signed variables one by one, updating the rest from the covariance matrix with no refit."""
    while True:
        z = sign * model.coefficients[1:] / np.sqrt(model.covariance.diagonal()[1:])
        z[[name in forced for name in model.names]] = np.inf
        if z.min() > 0 or len(z) == 1:
            return model
        worst = int(z.argmin()) + 1
        pull = model.covariance[worst] / model.covariance[worst, worst]
        rest = np.arange(len(pull)) != worst
        model = Regression(
            model.names[: worst - 1] + model.names[worst:],
            (model.coefficients - pull * model.coefficients[worst])[rest],
            (model.covariance - np.outer(pull, model.covariance[worst]))[np.ix_(rest, rest)],
        )


def _moments(block: Floats, weights: Floats) -> Floats:
    """X'WX, with a first column of ones."""
    scaled, sums = block * np.sqrt(weights)[:, None], weights @ block
    return np.block([[weights.sum(), sums], [sums[:, None], scaled.T @ scaled]])
