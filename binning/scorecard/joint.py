"""Points for each bin, fitted together, and drawn towards those of the regression on WOE.

A variable's log-odds are a multiple of its WOE, plus a departure for each bin. The departures have a normal prior,
whose precision, the shrinkage, is chosen by cross-validation. From bin to bin the points may only move as the WOE does.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag, cho_factor, cho_solve
from scipy.special import expit

from binloom.binning.fit.counts import Flags, Floats
from binloom.binning.fit.loans import Loans
from binloom.binning.fit.metrics import woe
from binloom.binning.spec import Variable

#: The strongest first. With the first, the points are all but those of the regression on WOE.
SHRINKAGES = (1e5, 1000.0, 300.0, 100.0, 30.0, 10.0, 3.0)
#: The prior variance of the multiple of the WOE, which tells where a variable has little evidence.
SPREAD = 0.3
FOLDS = 5
#: Neighbouring bins' departures have this correlation.
SMOOTHNESS = 0.8
#: The curvature of the likelihood is measured on at most so many loans of each fold. Its slope always takes all.
CURVATURE_ROWS = 12_000
ROUNDS, DECIMALS = 25, 6


class Joint(NamedTuple):
    intercept: float
    #: Each bin's part of the log-odds of bad, by variable.
    effects: list[Floats]
    shrinkage: float


def fit_jointly(
    loans: Loans, variables: Sequence[Variable], risks: Sequence[Floats], start: Floats, interactions: Collection[str]
) -> Joint:
    """`risks` has each variable's WOE, signed to rise with risk, and `start` is the regression on it."""
    problem = _Problem(loans, variables, risks, interactions)
    at = np.concatenate([start[:1], *(slope * risk for slope, risk in zip(start[1:], risks, strict=True))])
    risk = expit(problem.log_odds(at))
    folds = loans.folds(FOLDS)
    slopes, curvatures = (
        [problem.slope(risk, fold) for fold in folds],
        [problem.curvature(risk, fold) for fold in folds],
    )
    steps, slope, curvature = np.linalg.solve(problem.basis, at), reduce(np.add, slopes), reduce(np.add, curvatures)
    gains = np.zeros(len(SHRINKAGES))
    for risks_without, own_slope, own_curvature in zip(problem.risks_without(folds), slopes, curvatures, strict=True):
        rest, held = curvature - own_curvature, np.zeros(len(at), bool)
        for place, shrinkage in enumerate(SHRINKAGES):
            prior = problem.prior(risks_without, shrinkage)
            found, held = _bounded(rest + prior, slope - own_slope + rest @ steps, problem.is_step, held)
            gains[place] += (found - steps) @ (own_slope - own_curvature @ (found - steps) / 2)
    best = SHRINKAGES[gains.round(3).argmax()]
    prior = problem.prior(risks, best)
    is_exact = len(loans) <= FOLDS * CURVATURE_ROWS
    for _ in range(ROUNDS):
        found, held = _bounded(curvature + prior, slope + curvature @ steps, problem.is_step, held)
        move = (found - steps) / max(1, np.abs(problem.basis @ (found - steps)).max())  # far off, it would overshoot
        steps = steps + move
        if move @ curvature @ move < (1e-6 if is_exact else 0.5):
            break
        risk = expit(problem.log_odds(problem.basis @ steps))
        slope = problem.slope(risk, slice(None))
        curvature = problem.curvature(risk, slice(None)) if len(loans) <= CURVATURE_ROWS else curvature
    intercept, *effects = np.split(problem.basis @ steps.round(DECIMALS), problem.starts[:-1])
    return Joint(float(intercept[0]), effects, best)


@dataclass(frozen=True)
class _Problem:
    """The unknowns are the intercept and, for each bin, its step from the bin before or else its own effect."""

    loans: Loans
    variables: Sequence[Variable]
    risks: Sequence[Floats]
    #: The variables that are interactions. Each keeps its sign.
    interactions: Collection[str]

    @cached_property
    def starts(self) -> list[int]:
        return np.cumsum([1, *map(len, self.risks)]).tolist()

    @cached_property
    def _bases(self) -> list[Floats]:
        """For each variable, the matrix that turns its unknowns into its bins' effects."""
        bases = []
        for variable, risk in zip(self.variables, self.risks, strict=True):
            basis, size = np.eye(len(risk)), 0 if variable.axes else len(variable.ordered)
            # A step that shrinking has closed keeps the way that the bins' own WOE has.
            own = np.array([b.woe for b in variable.bins[:size]])
            own *= np.sign(own @ risk[:size]) or 1
            ways = np.sign(np.where(np.diff(risk[:size]), np.diff(risk[:size]), np.diff(own)))
            basis[:size, :size] = np.tri(size) * np.append(1, np.where(ways, ways, 1))[:size]
            if variable.name in self.interactions:
                basis[0, 0] = np.sign(risk[0])
            bases.append(basis)
        return bases

    @cached_property
    def basis(self) -> Floats:
        return np.asarray(block_diag(1.0, *self._bases))

    @cached_property
    def is_step(self) -> Flags:
        """Which unknowns may not be negative."""
        steps = ([0 < place < len(v.ordered) and not v.axes for place in range(len(v.bins))] for v in self.variables)
        is_step = np.concatenate([[False], *steps])
        is_step[self.starts[:-1]] = [variable.name in self.interactions for variable in self.variables]
        return is_step

    def log_odds(self, effects: Floats) -> Floats:
        intercept, *parts = np.split(effects, self.starts[:-1])
        return self.loans.totals(intercept[0], parts)

    def slope(self, risk: Floats, rows: slice) -> Floats:
        return self.basis.T @ self._by_bin(self.loans.weights[rows] * (self.loans.bad[rows] - risk[rows]), rows)

    def curvature(self, risk: Floats, rows: slice) -> Floats:
        loans, information = self.loans[rows], self.loans.weights[rows] * risk[rows] * (1 - risk[rows])
        sample, roots = loans[:CURVATURE_ROWS], np.sqrt(information[:CURVATURE_ROWS])
        matrix = np.zeros((len(sample), self.starts[-1]), np.float64 if len(sample) == len(loans) else np.float32)
        matrix[:, 0] = roots
        for start, ids in zip(self.starts, sample.bins, strict=False):
            matrix[np.arange(len(sample)), start + ids.astype(np.intp)] = roots
        found = (matrix.T @ matrix).astype(np.float64) * (information.sum() / max(roots @ roots, 1e-300))
        if len(sample) < len(loans):  # the sample may all but miss a small bin
            lacking = self._by_bin(information, rows) - found.diagonal()
            found += np.diag(np.where(lacking > found.diagonal() / 2, lacking, 0) + 1e-5 * found.diagonal())
        return self.basis.T @ found @ self.basis

    def risks_without(self, folds: Sequence[slice]) -> list[list[Floats]]:
        """The WOE as it would be without each fold, which would otherwise seem to bear it out."""
        weights, bad = self.loans.weights, self.loans.bad
        counts = np.array([[self._by_bin(weights[f] * side[f], f) for side in (bad, ~bad)] for f in folds])
        found = []
        for variable, risk, own in zip(
            self.variables, self.risks, np.split(counts, self.starts[:-1], 2)[1:], strict=True
        ):
            whole = own.sum(axis=0)
            shifts = woe(*(np.maximum(whole - own, 0).round(9).swapaxes(0, 1))) - woe(*whole)
            found.append(risk + shifts * self._is_free(variable, risk))
        return [list(own) for own in zip(*found, strict=True)]

    def prior(self, risks: Sequence[Floats], shrinkage: float) -> Floats:
        blocks = []
        for variable, basis, risk, whole in zip(self.variables, self._bases, risks, self.risks, strict=True):
            places, is_free = np.arange(len(risk)), self._is_free(variable, whole)
            in_order = (places < len(variable.ordered)) & (not variable.axes)
            alike = np.where(
                np.outer(in_order, in_order), SMOOTHNESS ** np.abs(places - places[:, None]), np.eye(len(risk))
            )
            covariance = alike * np.outer(is_free, is_free) / shrinkage + SPREAD * np.outer(risk, risk)
            blocks.append(basis.T @ np.linalg.inv(covariance + 1e-9 * np.eye(len(risk))) @ basis)
        return np.asarray(block_diag(1e-9, *blocks))

    @staticmethod
    def _is_free(variable: Variable, risk: Floats) -> Flags:
        """A bin that is neutral for want of evidence, or whose WOE the user set, has no departure."""
        is_ordered = np.arange(len(risk)) < len(variable.ordered)
        return ((risk != 0) | is_ordered) & ~np.array([b.fixed for b in variable.bins])

    def _by_bin(self, amounts: Floats, rows: slice) -> Floats:
        sums = (
            np.bincount(ids[rows], amounts, len(risk)) for ids, risk in zip(self.loans.bins, self.risks, strict=True)
        )
        return np.concatenate([[amounts.sum()], *sums])


def _bounded(matrix: Floats, target: Floats, is_bounded: Flags, held: Flags) -> tuple[Floats, Flags]:
    """The x that minimises x'Ax / 2 - b'x with its bounded items at least 0, and which of them are held there.

    By Júdice and Pires's block pivoting: all wrong guesses in `held` are changed at once while that helps, then singly.
    """
    fewest, patience = len(target) + 1, 0
    while True:
        x = np.zeros(len(target))
        x[~held] = cho_solve(cho_factor(matrix[np.ix_(~held, ~held)], check_finite=False), target[~held])
        wrong = np.flatnonzero(np.where(held, matrix @ x - target < -1e-5, is_bounded & (x < -1e-10)))
        if not len(wrong):
            return np.where(is_bounded, np.maximum(x, 0), x), held
        fewest, patience = (len(wrong), 3) if len(wrong) < fewest else (fewest, patience - 1)
        held = held ^ np.isin(np.arange(len(x)), wrong if patience > 0 else wrong[-1])
