import numpy as np
import pandas as pd
import pytest
from scipy.optimize import lsq_linear
from scipy.special import expit
from sklearn.base import clone
from sklearn.metrics import log_loss

from binloom import Scorecard
from binloom.binning.scorecard import joint


def loans(seed, rows=8000, planted=0.0):
    """`c` and `d` are correlated, so that WOE, which sees each alone, gives their bins the wrong shape."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.standard_normal((rows, 5)), columns=list("abcde"))
    X["d"] += 1.2 * X.c
    risk = -2.2 + 0.9 * np.minimum(X.c, 0) + 0.8 * np.maximum(X.d, 0) + planted * np.sign(X.a) * np.sign(X.b)
    return X, (random.random(rows) < expit(risk)).astype(int)


@pytest.mark.parametrize("seed", range(5))
def test_the_bounded_solver_agrees_with_scipy(seed):
    random = np.random.default_rng(seed)
    A, b, is_bounded = random.standard_normal((30, 12)), random.standard_normal(30), random.random(12) < 0.7
    expected = lsq_linear(A, b, (np.where(is_bounded, 0, -np.inf), np.inf), "bvls").x
    found, _ = joint._bounded(A.T @ A, A.T @ b, is_bounded, is_bounded & (random.random(12) < 0.5))
    np.testing.assert_allclose(found, expected, atol=1e-8)


@pytest.mark.parametrize("curvature_rows", [12_000, 1000])
def test_joint_points_keep_each_trend_and_predict_better(monkeypatch, curvature_rows):
    monkeypatch.setattr(joint, "CURVATURE_ROWS", curvature_rows)
    (X, y), later = loans(0, 20_000), loans(1, 40_000)
    card = Scorecard(fit="joint").fit(X, y)
    plain = Scorecard(binning={"max_bins": 20, "penalty": 0.02}).fit(X, y)
    assert log_loss(later[1], card.predict_proba(later[0])) < log_loss(later[1], plain.predict_proba(later[0])) - 0.0002
    assert card.predict_proba(X)[:, 1].mean() == pytest.approx(y.mean(), abs=1e-3)
    for _, lines in card.table().query("share > 0").groupby("variable"):
        assert (np.diff(lines["points"]) * np.diff(lines["unshrunk_woe"]) >= 0).all()


def test_the_stronger_card_does_not_depend_on_the_order_of_rows_or_columns():
    X, y = loans(0, planted=0.5)
    card = Scorecard(fit="joint", interactions=3)
    assert card.fit(X, y).spec_hash == clone(card).fit(X.iloc[::-1, ::-1], y[::-1]).spec_hash


@pytest.mark.parametrize("fit", ["woe", "joint"])
def test_an_interaction_of_two_idle_variables_is_found_and_reads_true(fit):
    X, y = loans(0, planted=0.5)
    card = Scorecard(fit=fit, interactions=2).fit(X, y)
    lines, scored = card.table("interactions"), card.points(X)
    assert {*lines["variable"]} == {"a_and_b", "a_and_b_2"}
    for line in lines.itertuples():
        condition = line.line.split(": ")[0]
        inside = X.eval(condition.replace("≥", ">="))
        assert (scored[f"{line.variable}_points"] == np.where(inside, line.points, 0)).all()
        assert line.share == pytest.approx(inside.mean())
        reason, due = (condition, inside) if line.points < 0 else (f"not ({condition})", ~inside)
        given = (scored.filter(like="reason_") == reason).any(axis=1)
        assert given.any()
        assert not (given & ~due).any()
    np.testing.assert_allclose(scored.filter(like="_points").sum(axis=1), scored["score"])


def late_payers(seed, rows=20_000):
    """Risk rises with `late` and with `debt`, but less than both would add up to: where both are high it even falls."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame({"late": random.integers(0, 4, rows), "debt": random.integers(0, 8, rows)})
    late, debt = X.late >= 2, X.debt >= 6
    return X, random.random(rows) < expit(-3.5 + 2 * late + 2 * debt - 2.4 * (late & debt))


@pytest.mark.parametrize("fit", ["woe", "joint"])
def test_no_interaction_undoes_a_trend_or_blames_a_clean_record(fit):
    card = Scorecard(fit=fit, interactions=5, binning={"trend": "ascending"}).fit(*late_payers(0))
    assert len(card.table("interactions"))
    everyone = card.points(pd.DataFrame(np.indices((4, 8)).reshape(2, -1).T, columns=["late", "debt"]))
    scores = everyone["score"].to_numpy().reshape(4, 8)
    assert max(np.diff(scores, axis=0).max(), np.diff(scores, axis=1).max()) <= 1e-9
    assert everyone.filter(like="reason_").iloc[0].isna().all()


def test_a_pair_that_undoes_a_trend_gets_a_caution():
    card = Scorecard(pairs=[["late", "debt"]]).fit(*late_payers(0))
    assert card.table("cautions")["caution"].str.contains("gain .* as debt reaches 6, against its trend").any()
    assert card.table("selection").set_index("variable")["reason"]["late"].startswith("the card uses it in late_x_debt")


def test_an_interaction_can_be_the_whole_card():
    X, _ = loans(0)
    y = np.random.default_rng(5).random(len(X)) < np.where(X.a * X.b > 0, 0.3, 0.1)
    card = Scorecard(interactions=2).fit(X[["a", "b"]], y)
    risk = card.predict_proba(X)[:, 1]
    assert [risk[X.a * X.b > 0].mean(), risk[X.a * X.b < 0].mean()] == pytest.approx([0.3, 0.1], abs=0.02)


def test_additive_risk_seldom_gets_an_interaction():
    """Four tries at 0.5% each allow 2%. It takes this many runs for 5% to lie clear of that."""
    assert (
        sum(bool(Scorecard(interactions=5).fit(*loans(seed)).spec_.scorecard.interactions) for seed in range(100)) <= 5
    )


def test_an_excluded_variable_is_in_no_interaction_and_no_pair():
    card = Scorecard(interactions=3, exclude=["a"], pairs=[["a", "b"]]).fit(*loans(0, planted=0.5))
    assert not card.table()["variable"].str.startswith("a").any()
