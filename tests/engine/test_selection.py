"""The search for the best set of variables, against brute force and statsmodels."""

from itertools import combinations

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit

from binloom.binning.policy import ScorecardPolicy
from binloom.binning.reasons import Cause
from binloom.binning.scorecard.regression import Design
from binloom.binning.scorecard.selection import select


def correlated(seed, rows=3000, size=8):
    """Variables of five bins that share three factors, with values that are their WOE."""
    random = np.random.default_rng(seed)
    raw = random.standard_normal((rows, 3)) @ random.random((3, size)) + random.standard_normal((rows, size))
    bad = random.random(rows) < expit(raw @ (random.random(size) * 0.5 - 0.1) - 1.5)
    bins = [np.digitize(x, np.quantile(x, [0.2, 0.4, 0.6, 0.8])) for x in raw.T]
    values = [np.log(np.bincount(b, bad) / np.bincount(b, ~bad) * (~bad).sum() / bad.sum()) for b in bins]
    matrix = np.column_stack([np.ones(rows), *(v[b] for v, b in zip(values, bins, strict=True))])
    return Design(values, bins, bad, np.ones(rows)), matrix, [f"x{i}" for i in range(1, size + 1)]


def logit(design, matrix, places):
    return sm.Logit(design.target, matrix[:, [0, *places]]).fit(disp=0)


@pytest.mark.parametrize("seed", range(8))
def test_the_best_three_are_those_of_brute_force(seed):
    design, matrix, names = correlated(seed)
    fits = {places: logit(design, matrix, places) for places in combinations(range(1, 9), 3)}
    best = max((f for f in fits.values() if (f.tvalues[1:] > 1.96).all()), key=lambda fit: fit.llf)
    model, _ = select(design, names, [], ScorecardPolicy(max_variables=3))
    ours = logit(design, matrix, [int(name[1:]) for name in model.names])
    assert ours.llf == pytest.approx(best.llf)
    np.testing.assert_allclose(model.coefficients, ours.params, rtol=1e-6)
    np.testing.assert_allclose(model.errors, ours.bse, rtol=1e-6)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("cap", [3, 100])
def test_every_term_earns_its_place_and_every_reason_is_true(seed, cap):
    design, matrix, names = correlated(seed, size=12)
    model, reasons = select(design, names, [], ScorecardPolicy(max_variables=cap))
    chosen = [int(name[1:]) for name in model.names]
    assert (logit(design, matrix, chosen).tvalues[1:] > 1.9599).all()
    assert reasons.keys() == {*names} - {*model.names}
    for name, reason in reasons.items():
        z = logit(design, matrix, [*chosen, int(name[1:])]).tvalues[-1]
        holds = {
            Cause.ADDS_NOTHING: abs(z) < 2,
            Cause.WRONG_SIGN: z < -1.9,
            Cause.NO_ROOM: z > 1.9 and len(chosen) == cap,
        }
        assert holds[reason.cause], (name, reason, z)


def test_a_forced_variable_that_parts_the_classes_still_gives_a_fit():
    design, _, names = correlated(0, rows=300)
    leak = Design(
        [np.array([-3.0, 3.0]), *design.values], [design.target * 1, *design.bins], design.target, design.weights
    )
    model, _ = select(leak, ["leak", *names], [], ScorecardPolicy(include=("leak",)))
    assert model.names == ["leak"]
    assert 3 < model.coefficients[1] < 20
