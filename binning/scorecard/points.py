"""From a regression to points, and the tables that explain them."""

from collections.abc import Mapping

import numpy as np
from scipy.special import ndtr

from binloom.binning.policy import ScorecardPolicy
from binloom.binning.scorecard.regression import Regression
from binloom.binning.spec import Scorecard, Spec, Term, Variable
from binloom.binning.tables import Columns


def scale(model: Regression, variables: Mapping[str, Variable], policy: ScorecardPolicy) -> Scorecard:
    """Points that put `base_odds` at `base_score`, with the intercept shared evenly among the variables."""
    factor = policy.pdo / np.log(2)
    offset = policy.base_score - factor * np.log(policy.base_odds)
    intercept, *coefficients = model.coefficients.tolist()
    base = (offset - factor * intercept) / len(model.names)
    terms = []
    for name, coefficient in sorted(zip(model.names, coefficients, strict=True)):
        points = (base - factor * coefficient * b.woe for b in variables[name].bins)
        whole = tuple(round(p * 10**policy.decimals) for p in points)
        terms.append(Term(variable=name, coefficient=coefficient, points=whole))
    return Scorecard(intercept=intercept, terms=tuple(terms), offset=offset, factor=factor, decimals=policy.decimals)


def coefficient_table(model: Regression, spread: Mapping[str, float]) -> Columns:
    """`reliance` is each variable's share of the spread in the score: |coefficient| × the WOE's deviation."""
    errors = np.sqrt(model.covariance.diagonal())
    pull = np.abs(model.coefficients[1:]) * [spread[name] for name in model.names]
    table = {
        "variable": np.array(["(intercept)", *model.names], object),
        "coefficient": model.coefficients,
        "std_error": errors,
        "p_value": 2 * ndtr(-np.abs(model.coefficients / errors)),
        "reliance": np.append(np.nan, pull / pull.sum()),
    }
    order = np.append(0, 1 + np.argsort(-pull, kind="stable"))
    return {name: column[order] for name, column in table.items()}


def points_tables(spec: Spec, model: Regression) -> list[Columns]:
    """The scorecard as it is printed: a row per bin."""
    assert spec.scorecard
    errors = dict(zip(model.names, np.sqrt(model.covariance.diagonal()[1:]), strict=True))
    return [
        {
            "variable": term.variable,
            "bin": np.arange(len(term.points)),
            "label": [b.label for b in spec.variable(term.variable).bins],
            "woe": [b.woe for b in spec.variable(term.variable).bins],
            "coefficient": term.coefficient,
            "std_error": errors[term.variable],
            "points": np.array(term.points) / 10**spec.scorecard.decimals,
        }
        for term in spec.scorecard.terms
    ]
