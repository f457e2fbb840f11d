"""From a regression to points, and the tables that explain them."""

from collections.abc import Mapping

import numpy as np
from scipy.special import expit

from binloom.binning.fit.counts import Floats
from binloom.binning.policy import ScorecardPolicy
from binloom.binning.scorecard.eligibility import Evidence
from binloom.binning.scorecard.model import Model
from binloom.binning.scorecard.regression import Regression
from binloom.binning.spec import Grade, Scorecard, Term
from binloom.binning.tables import Columns


def scale(model: Model, policy: ScorecardPolicy, shift: float = 0) -> Scorecard:
    """Points that put `base_odds` at `base_score`.

    The intercept, with `shift`, is shared evenly among the variables, so an interaction gives none outside its corner.
    """
    factor, unit = policy.pdo / np.log(2), 10**policy.decimals
    offset = policy.base_score - factor * np.log(policy.base_odds)
    whole, variables = offset - factor * (model.intercept + shift), len(model.effects) - len(model.interactions)
    terms = []
    for name, coefficient in sorted(
        zip(model.regression.names, model.regression.coefficients[1:].tolist(), strict=True)
    ):
        base = 0 if name in model.interactions else whole / variables
        points = np.rint((base - factor * model.effects[name]) * unit)
        average = round(float(points @ model.evidence[name].shares), 3)
        terms.append(Term(variable=name, coefficient=coefficient, points=tuple(map(int, points)), average=average))
    return Scorecard(
        intercept=model.intercept,
        shift=shift,
        terms=tuple(terms),
        base=0 if variables else round(whole * unit),
        interactions=tuple(model.evidence[name].variable for name in sorted(model.interactions)),
        shrinkage=model.shrinkage,
        offset=offset,
        factor=factor,
        decimals=policy.decimals,
        grades=tuple(Grade(name=name, max_pd=bound) for name, bound in policy.grades.items()),
    )


def shift_to(bad_rate: float, log_odds: Floats, rows: Floats) -> float:
    """What must be added to these log-odds of bad for the mean PD of their rows to be `bad_rate`."""
    from scipy.optimize import brentq  # slow to import, and few scorecards need it

    reach = np.abs(log_odds).max() + 50
    return round(brentq(lambda shift: rows @ expit(log_odds + shift) / rows.sum() - bad_rate, -reach, reach), 8)


def coefficient_table(model: Regression) -> Columns:
    """`reliance` is each variable's share of the spread in the score: |coefficient| × the WOE's deviation."""
    pull = np.abs(model.coefficients[1:]) * model.spreads
    table = {
        "variable": np.array(["(intercept)", *model.names], object),
        "coefficient": model.coefficients,
        "std_error": model.errors,
        "p_value": model.p_values,
        "reliance": np.append(np.nan, pull / pull.sum()),
        "vif": np.append(np.nan, model.inflation),
    }
    order = np.append(0, 1 + np.argsort(-pull, kind="stable"))
    return {name: column[order] for name, column in table.items()}


def points_tables(card: Scorecard, evidence: Mapping[str, Evidence], errors: Mapping[str, float]) -> list[Columns]:
    """The scorecard as it is printed: a row per bin."""
    return [
        {
            "variable": term.variable,
            "bin": np.arange(len(term.points)),
            "label": [b.label for b in evidence[term.variable].variable.bins],
            "woe": evidence[term.variable].woe,
            "coefficient": term.coefficient,
            "std_error": errors.get(term.variable, np.nan),
            "points": np.array(term.points) / 10**card.decimals,
            "against_average": (np.array(term.points) - term.reference) / 10**card.decimals,
            "share": evidence[term.variable].shares,
            "unshrunk_woe": [b.woe for b in evidence[term.variable].variable.bins],
        }
        for term in card.terms
    ]


def interaction_table(card: Scorecard, model: Model) -> list[Columns]:
    """A line for each, the greatest first."""
    points = {term.variable: term.points[0] / 10**card.decimals for term in card.terms}
    return [
        {
            "variable": variable.name,
            "line": f"{variable.bins[0].label}: {points[variable.name]:+.{min(card.decimals, 1)}f} points".replace(
                ": -", ": −"
            ),
            "points": points[variable.name],
            "share": model.evidence[variable.name].shares[0],
            "p_value": model.interactions[variable.name],
        }
        for variable in sorted(card.interactions, key=lambda variable: -abs(points[variable.name]))
    ]
