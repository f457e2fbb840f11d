"""From a regression to points, and the tables that explain them."""

import math
from collections.abc import Mapping

import numpy as np

from binloom.binning.fit.target_scale import TargetScale
from binloom.binning.policy import ScorecardPolicy
from binloom.binning.scorecard.eligibility import Evidence
from binloom.binning.scorecard.model import Model
from binloom.binning.scorecard.regression import Regression
from binloom.binning.spec import Grade, Scorecard, Term
from binloom.binning.tables import Columns
from binloom.errors import InputError


def scale(model: Model, policy: ScorecardPolicy, shift: float = 0) -> Scorecard:
    """Points that put `base_odds` at `base_score`.

    The intercept, with `shift`, is shared evenly among the variables, so an interaction gives none outside its corner.
    """
    if model.scale:
        return _in_effects(model, model.scale)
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


def _in_effects(model: Model, target: TargetScale) -> Scorecard:
    """A continuous target's effects are held as points too, to a millionth of its spread, so that they add exactly."""
    largest = abs(model.intercept) + sum(np.abs(effects).max() for effects in model.effects.values())
    if largest >= 2**52:
        raise InputError("The target is over 4e15, too large for a model. Give it in a larger unit.")
    fine = 6 - (0 if target.is_fraction else math.floor(math.log10(target.unit)))
    decimals = max(0, min(fine, 15, math.floor(math.log10(2**52 / largest))))
    slopes, terms = dict(zip(model.regression.names, model.regression.coefficients[1:].tolist(), strict=True)), []
    for name, effects in sorted(model.effects.items()):
        points = tuple(map(int, np.rint(effects * 10**decimals)))
        terms.append(Term(variable=name, coefficient=slopes[name], points=points, average=0))
    return Scorecard(
        intercept=model.intercept,
        terms=tuple(terms),
        base=round(model.intercept * 10**decimals),
        offset=0,
        factor=-1,
        decimals=decimals,
        link="logit" if target.is_fraction else "identity",
        floored=target.is_never_negative and not target.is_fraction,
    )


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
    tables = []
    for term in card.terms:
        known, points = evidence[term.variable], np.array(term.points)
        own = {
            "woe": known.woe,
            "points": points / 10**card.decimals,
            "against_average": (points - term.reference) / 10**card.decimals,
            "unshrunk_woe": [b.woe for b in known.variable.bins],
        }
        shared = {
            "variable": term.variable,
            "bin": np.arange(len(points)),
            "label": [b.label for b in known.variable.bins],
            "coefficient": term.coefficient,
            "std_error": errors.get(term.variable, np.nan),
            "share": known.shares,
        }
        tables.append(shared | ({"mean": own["woe"], "effect": own["points"]} if card.link else own))
    return [*tables]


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
