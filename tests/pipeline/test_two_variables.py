"""Pairs, interactions and two-condition rules through the monthly cycle."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from books import monitored, publish, scored
from scipy.special import expit

from binloom import Binner, Scorecard
from binloom.binning.spec.names import joined_name
from binloom.errors import InputError
from binloom.flows.reproduce import reproduce
from binloom.store.compare import compare

MONTHS = ["2026-01", "2026-02", "2026-03", "2026-04"]
SETTINGS = {
    "period": "month",
    "pairs": [["age", "used"]],
    "rules": {},
    "scorecard": {"fit": "joint", "interactions": 3},
}


def loans(seed, months=MONTHS, young=30, rows=16_000):
    """The young who use most of their limit are very risky. `x` and `home` matter only together."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "month": np.repeat(months, rows // len(months)),
            "age": random.integers(18, 78, rows),
            "used": random.integers(0, 100, rows) / 100,
            "x": random.standard_normal(rows),
            "home": random.choice(["own", "rent"], rows),
        }
    )
    risk = (
        -3
        + 3 * ((frame.age < young) & (frame.used >= 0.8))
        + 0.6 * np.sign(frame.x) * np.where(frame.home == "own", 1, -1)
    )
    return frame.assign(bad=(random.random(rows) < expit(risk)).astype(int))


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    return publish(loans(0), tmp_path_factory.mktemp("store"), **SETTINGS)


def test_the_flow_and_the_estimator_make_one_card_that_reproduces(first):
    frame = loans(0)
    card = Scorecard(pairs=SETTINGS["pairs"], **SETTINGS["scorecard"]).fit(
        frame.drop(columns="bad"), frame.bad, period="month"
    )
    assert card.spec_.scorecard == first.spec.scorecard
    assert {"age_x_used", "home_and_x"} <= {term.variable for term in first.spec.scorecard.terms}
    np.testing.assert_allclose(card.predict_proba(frame)[:, 1], scored(frame, first, output="points")["pd"], atol=1e-12)
    reproduce.fn(1, store=str(first.path.parents[1]))


def test_a_rule_with_two_conditions_is_confirmed_where_neither_half_is(first):
    [rule] = first.table("rules").query("status == 'confirmed'").itertuples()
    assert rule.words == "Reject when age is under 30 and used is 0.8 or more. A missing value passes."
    frame = loans(1)
    assert (scored(frame, first, rules=True)["reject"] == frame.eval("age < 30 and used >= 0.8")).all()


def test_no_second_condition_is_added_to_a_rule_that_needs_none(here):
    frame = loans(0)
    frame["bad"] = (np.random.default_rng(9).random(len(frame)) < np.where(frame.used >= 0.96, 0.5, 0.04)).astype(int)
    assert [rule.name for rule in publish(frame, period="month", rules={}).spec.rules] == ["used_high"]


def test_no_second_condition_serves_only_to_leave_out_missing_values(here):
    frame, random = loans(0), np.random.default_rng(9)
    frame["x"] = frame.x.mask(random.random(len(frame)) < 0.3)
    frame["bad"] = (random.random(len(frame)) < np.where((frame.used >= 0.95) & frame.x.notna(), 0.6, 0.04)).astype(int)
    assert [rule.name for rule in publish(frame, period="month", rules={}).spec.rules] == ["used_high"]


def test_no_interaction_rests_on_a_code_that_only_early_loans_have(here):
    def found(is_blank):
        frame = loans(0).assign(x=lambda rows: rows.x.mask(is_blank))
        risk = -2.5 + 1.5 * is_blank * np.where(frame.home == "own", 1, -1) + frame.x.fillna(0)
        frame["bad"] = (np.random.default_rng(9).random(len(frame)) < expit(risk)).astype(int)
        version = publish(frame, fresh=True, period="month", scorecard={"interactions": 2})
        return version.table("interactions")["line"].str.contains("x is missing").any()

    assert found(np.arange(16_000) % 10 == 0)
    assert not found(np.arange(16_000) < 1600)


def test_a_pair_is_monitored_kept_and_recut(first):
    later = loans(2, ["2026-05"], rows=4000)
    shifted = monitored(later.assign(used=np.maximum(later.used, 0.8)), first)
    psi = shifted["monitoring"].set_index("variable")["psi"]
    assert psi["age_x_used"] > 0.1 > psi["age"]
    assert "home_and_x" in {*shifted["monitoring_shift"]["variable"]}
    store = first.path.parents[1]
    same, moved = (publish(loans(seed, young=young), store, **SETTINGS) for seed, young in ((3, 30), (4, 45)))
    decisions = [
        version.table("variables").set_index("variable")["decision"]["age_x_used"] for version in (same, moved)
    ]
    assert decisions == ["keep", "recut"]
    assert same.spec.rules == first.spec.rules
    assert same.spec.scorecard.interactions == first.spec.scorecard.interactions
    change = compare(first, moved)["changes"].set_index("variable").loc["age_x_used"]
    assert change["change"] == "edges"
    assert "age < 45" in change["edges_after"]
    assert change["rows_moved"] > 0


def test_counted_rows_give_the_card_of_so_many_rows(here):
    frame = loans(0).assign(
        x=lambda rows: rows.x.round(), used=lambda rows: rows.used.round(1), age=lambda rows: rows.age // 10
    )
    counted = frame.value_counts().reset_index(name="n")
    assert publish(counted, "counted", count="n", **SETTINGS).spec.hash == publish(frame, **SETTINGS).spec.hash


@pytest.mark.parametrize("stem", ["months_since_the_last_missed_payment_on_", "最近十二个月内在其他机构申请贷款的次数"])
def test_long_names_are_shortened_to_fit_postgresql_and_stay_apart(stem):
    names = {joined_name(stem + first, "high", "and", stem + second, "low") for first, second in permutations("abc", 2)}
    assert len(names) == 6
    for name in names:
        assert len(f"reject_{name}".encode()) <= 63
        assert name.startswith(stem[:5])
        assert "_high_and_" in name


def test_saved_settings_hold_the_pairs(here):
    frame, path = loans(0, rows=4000), here / "binloom.yaml"
    X, own = frame.drop(columns=["bad", "month"]), {"age_x_used": {"max_bins": 2}}
    binner = Binner(pairs=[("age", "used")], variables=own).fit(X, frame.bad)
    binner.save_settings(path)
    assert Binner.from_settings(path).fit(X, frame.bad).spec_hash == binner.spec_hash
    path.write_text("pairs: [[x, home]]  # mine\n")
    for _ in range(2):
        binner.save_settings(path)
    assert Binner.from_settings(path).pairs == [["x", "home"], ["age", "used"]]
    assert "# mine" in path.read_text()
    path.write_text("pairs: [[used, age]]\n")
    with pytest.raises(InputError, match="Make them agree"):
        binner.save_settings(path)
