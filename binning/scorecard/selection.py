"""The best set of variables: added, dropped and swapped by what each brings to the regression.

Each round takes one pass over the rows, for a quadratic that stands in for the likelihood. On that, any set can be
tried in microseconds. The round ends with a Newton step for the best set, so the quadratic is exact when they stop.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count

import numpy as np
from scipy.special import chdtrc, chdtri

from binloom.binning.fit.counts import Flags, Floats
from binloom.binning.policy import ScorecardPolicy
from binloom.binning.reasons import Cause, Reason
from binloom.binning.scorecard.regression import Design, Quadratic, Regression
from binloom.errors import InputError

#: After the first number of rounds, variables can only leave. Only a forced leak, with no finite estimate, needs all.
OPEN_ROUNDS, ROUNDS = 10, 30
#: A newcomer must add this much more χ² than the champion's variable whose place it takes.
INCUMBENT_MARGIN = 10
#: Sums over rows differ in their last bits with the rows' order. Rounding keeps that out of the spec.
DECIMALS = 8

#: Places among the design's columns. The first is always 0, the intercept's.
Terms = list[int]


def select(
    design: Design,
    names: Sequence[str],
    incumbents: Collection[str],
    policy: ScorecardPolicy,
    extra: Collection[str] = (),
) -> tuple[Regression | None, dict[str, Reason]]:
    """The regression, unless no variable qualifies, and what speaks against each other or forced variable.

    The design's values rise with risk, so a coefficient has the right sign if it is positive. Ties go to earlier names.
    The `extra` names do not count towards max_variables.
    """
    search = _first_guess(design, ["", *names], incumbents, extra, policy)
    terms = search.best([0, *np.flatnonzero(search.forced | search.incumbent).tolist()], is_open=True)
    coefficients = search.solve(terms)[0]
    coefficients[1:] = coefficients[1:].clip(-1, 1)
    search = replace(search, quadratic=design.likelihood(search.padded(terms, coefficients)))
    for round_ in count():
        found = search.best(terms, is_open=round_ < OPEN_ROUNDS)
        step = search.padded(found, search.solve(found)[0]) - search.quadratic.at
        if found == terms and (np.abs(step).max() < 1e-7 or round_ >= ROUNDS):
            break
        terms, search = found, replace(search, quadratic=_advance(design, search.quadratic, step))
    reasons = {name: search.why_not(terms, place) for place, name in enumerate(names, 1) if place not in terms}
    for place in np.flatnonzero(search.forced).tolist():
        if fault := search.fault([term for term in terms if term != place], place):
            reasons[search.names[place]] = fault
    coefficients, covariance = search.solve(terms)
    spreads, chosen = search.spreads[terms[1:]], [search.names[place] for place in terms[1:]]
    errors = covariance.diagonal() ** 0.5
    model = Regression(chosen, coefficients.round(DECIMALS), errors, spreads, search.inflation(terms))
    return model if chosen else None, reasons


def _first_guess(
    design: Design, names: list[str], incumbents: Collection[str], extra: Collection[str], policy: ScorecardPolicy
) -> _Search:
    """A quadratic by which each variable, alone, has the coefficient 1, as any WOE has."""
    start = np.zeros(len(names))
    start[0] = design.null_intercept
    null = design.likelihood(start)
    moments = null.information / null.information[0, 0]
    covariance = moments - np.outer(moments[0], moments[0])
    spreads = np.sqrt(np.maximum(covariance.diagonal(), 1e-18))
    forced, incumbent, is_extra = (
        np.array([n in listed for n in names]) for listed in (policy.forced, incumbents, extra)
    )
    guess = null._replace(gradient=covariance.diagonal() * null.information[0, 0])
    search = _Search(
        names, forced, incumbent, spreads, covariance / np.outer(spreads, spreads), policy, guess, is_extra
    )
    fixed = [0, *np.flatnonzero(forced).tolist()]
    for place, inflation in zip(fixed[1:], search.inflation(fixed), strict=True):
        if inflation > 1e8 or spreads[place] < 1e-7:
            key = "only" if policy.only else "include"
            raise InputError(f"scorecard.{key}: on its bins, {names[place]} is constant, or repeats other variables.")
    return search


def _advance(design: Design, now: Quadratic, step: Floats) -> Quadratic:
    """Take the step, or as much of it as does about what the quadratic promises."""
    while True:
        promised, then = float(step @ (now.gradient - now.information @ step / 2)), design.likelihood(now.at + step)
        if then.value - now.value >= min(2 * promised, 0) - 1e-9 * abs(now.value):
            return then
        step = step / 2


def _inverse(matrix: Floats) -> Floats:
    """With a tiny ridge, so that an exact repeat has a huge variance where the bare matrix would be singular."""
    return np.asarray(np.linalg.inv(matrix + np.diag(1e-12 * matrix.diagonal() + 1e-12)), np.float64)


@dataclass(frozen=True)
class _Search:
    """Every array has an item for each column of the design."""

    names: list[str]
    forced: Flags
    incumbent: Flags
    spreads: Floats
    correlation: Floats
    policy: ScorecardPolicy
    quadratic: Quadratic
    is_extra: Flags

    def _size(self, terms: Terms) -> int:
        """The variables among these terms."""
        return int(np.count_nonzero(~self.is_extra[terms[1:]]))

    @cached_property
    def _bar(self) -> float:
        """The χ² at which a term is significant."""
        return float(chdtri(1, self.policy.max_p_value))

    @cached_property
    def _target(self) -> Floats:
        return self.quadratic.gradient + self.quadratic.information @ self.quadratic.at

    @cached_property
    def _too_alike(self) -> Flags:
        return np.abs(self.correlation).round(9) > self.policy.max_correlation

    def padded(self, terms: Terms, coefficients: Floats) -> Floats:
        return np.bincount(terms, coefficients, len(self.names)).astype(np.float64)

    def solve(self, terms: Terms) -> tuple[Floats, Floats]:
        """The coefficients of these terms, and their covariance."""
        information = self.quadratic.information[np.ix_(terms, terms)]
        covariance, at = _inverse(information), self.quadratic.at[terms]
        return at + covariance @ (self._target[terms] - information @ at), covariance

    def inflation(self, terms: Terms) -> Floats:
        """Each variable's VIF."""
        return _inverse(self.correlation[np.ix_(terms[1:], terms[1:])]).diagonal()

    def best(self, terms: Terms, is_open: bool) -> Terms:
        """From these terms, a set that keeps every limit and that no one addition or swap improves."""
        terms, refused = self._pruned(terms), set[int]()
        while is_open:
            merit = self._merit(terms)
            for tried in self._moves(terms, refused):
                if self._merit(pruned := self._pruned(tried)) > merit + 1e-3:
                    terms = pruned
                    break
                refused.add(tried[-1])
            else:
                break
        return terms

    def _merit(self, terms: Terms) -> float:
        """Twice the log-likelihood, less the bar for each term."""
        fit = self.solve(terms)[0] @ self._target[terms]
        return float(fit - self._bar * len(terms) + INCUMBENT_MARGIN * self.incumbent[terms].sum())

    def _pruned(self, terms: Terms) -> Terms:
        """Drop, one at a time, the weakest of the terms that break a limit."""
        while (free := ~self.forced[terms[1:]]).any():
            coefficients, covariance = self.solve(terms)
            strength = (coefficients * np.abs(coefficients) / covariance.diagonal())[1:]
            alike = self._too_alike[np.ix_(terms[1:], terms[1:])] & ~np.eye(len(free), dtype=bool)
            inflated = (self.inflation(terms) > self.policy.max_vif) & free
            broken = free & ((strength <= self._bar) | alike.any(axis=1) | inflated)
            if not broken.any() and self._size(terms) <= self.policy.max_variables:
                break
            places = np.flatnonzero(broken if broken.any() else free & ~self.is_extra[terms[1:]])[::-1]
            weakest = terms[1 + places[strength[places].round(3).argmin()]]
            terms = [place for place in terms if place != weakest]
        return terms

    def _gains(self, terms: Terms) -> tuple[Floats, Floats]:
        """The signed χ² that each column would add, indexed [term that leaves, column], and what each term's leaving
        costs. In the intercept's row nothing leaves.
        """
        coefficients, covariance = self.solve(terms)
        shared = self.quadratic.information[terms]
        through = covariance @ shared
        pull = self._target - coefficients @ shared
        own = self.quadratic.information.diagonal()
        novelty = own - (shared * through).sum(axis=0)
        freed = np.append(0, 1 / covariance.diagonal()[1:])
        pull = pull + through * (coefficients * freed)[:, None]
        novelty = np.maximum(novelty + through**2 * freed[:, None], 1e-8 * own + 1e-12)
        return pull * np.abs(pull) / novelty, coefficients**2 * freed

    def _moves(self, terms: Terms, refused: set[int]) -> Iterator[Terms]:
        """The sets with one more term or one swapped, which ends the list. The most promising come first."""
        gains, losses = self._gains(terms)
        alike = self._too_alike[terms]
        allowed = (gains > self._bar) & (alike.sum(axis=0) == alike)
        allowed[:, terms] = allowed[self.forced[terms]] = False
        allowed[0] &= self.is_extra | (self._size(terms) < self.policy.max_variables)
        losses = np.append(self._bar, losses[1:]) + INCUMBENT_MARGIN * self.incumbent[terms]
        net = (gains + INCUMBENT_MARGIN * self.incumbent - losses[:, None]).round(3)
        rows, columns = np.nonzero(allowed & (net > 0))
        for move in np.argsort(-net[rows, columns], kind="stable"):
            if columns[move] not in refused:
                leaving = terms[rows[move]] or None
                yield [*(place for place in terms if place != leaving), int(columns[move])]

    def fault(self, terms: Terms, place: int) -> Reason | None:
        """The limit that this column would break as a further term, if any."""
        policy, more = self.policy, [*terms, place]
        likeness = np.abs(self.correlation[place, terms])
        if self._too_alike[place, terms].any():
            return Cause.CORRELATED.reason(likeness.max(), self.names[terms[likeness.argmax()]])
        if (inflation := self.inflation(more)[np.append(~self.forced[terms[1:]], True)].max()) > policy.max_vif:
            return Cause.HIGH_VIF.reason(min(inflation, 1e6), policy.max_vif)
        coefficients, covariance = self.solve(more)
        strength = coefficients[-1] ** 2 / covariance[-1, -1]
        if strength <= self._bar:
            return Cause.ADDS_NOTHING.reason(chdtrc(1, strength), policy.max_p_value)
        return Cause.WRONG_SIGN.reason() if coefficients[-1] < 0 else None

    def why_not(self, terms: Terms, place: int) -> Reason:
        if fault := self.fault(terms, place):
            return fault
        if self._size(terms) >= self.policy.max_variables:
            return Cause.NO_ROOM.reason(self.policy.max_variables)
        left = self._pruned([*terms, place])
        displaced = [self.names[term] for term in terms if term not in left]
        return (
            Cause.DISPLACES.reason(", ".join(displaced))
            if displaced
            else Cause.UNSETTLED.reason(self.policy.max_p_value)
        )
