import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from books import book, monitored, publish, scored
from sklearn.metrics import roc_auc_score

from binloom.errors import InputError

pytestmark = pytest.mark.usefixtures("here")

MONTHS = ["2026-01", "2026-02", "2026-03"]
ROLES = {"id": "loan", "period": "month"}


@pytest.mark.parametrize("woe_sign", ["good_over_bad", "bad_over_good"])
@pytest.mark.parametrize("weighted", [False, True])
def test_coefficients_and_errors_match_statsmodels(weighted, woe_sign):
    loans = book(6000).assign(w=lambda f: 1 + weighted * (f.index % 5))
    version = publish(loans, weight="w", scorecard={}, binning={"woe_sign": woe_sign})
    table = version.table("coefficients")
    matrix = sm.add_constant(scored(loans, version)[[f"{name}_woe" for name in table["variable"][1:]]])
    effective = loans.w * loans.w.sum() / (loans.w**2).sum()
    theirs = sm.GLM(loans.bad, matrix, sm.families.Binomial(), var_weights=effective).fit(tol=1e-12)
    assert len(table) == 5
    np.testing.assert_allclose(table["coefficient"], theirs.params, rtol=1e-6)
    np.testing.assert_allclose(table["std_error"], theirs.bse, rtol=1e-6)
    np.testing.assert_allclose(scored(loans, version, output="points")["pd"], theirs.predict(matrix), rtol=1e-3)


def test_points_add_up_and_reasons_rank_the_points_under_the_average():
    loans = book(6000)
    version = publish(loans, scorecard={"base_score": 500, "base_odds": 10, "pdo": 40})
    out = scored(loans, version, output="points")
    points = out.filter(like="_points").rename(columns=lambda name: name.removesuffix("_points"))
    np.testing.assert_allclose(points.sum(axis=1), out["score"], atol=1e-9)
    np.testing.assert_allclose((1 - out["pd"]) / out["pd"], 10 * 2 ** ((out["score"] - 500) / 40))
    lost, labels = points.mean() - points, scored(loans, version, output="label")
    for i in range(200):
        ranked = lost.iloc[i].sort_values(ascending=False, kind="stable").loc[lambda s: s > 0]
        expected = [f"{name}: {labels[f'{name}_label'][i]}" for name in ranked.index[:3]]
        assert out.filter(like="reason_").iloc[i].dropna().tolist() == expected
    assert {*out.filter(like="reason_").notna().sum(axis=1)} == {0, 1, 2, 3}
    gini = version.table("performance").set_index("sample")["gini"]["all rows"]
    assert gini == pytest.approx(2 * roc_auc_score(loans.bad, -out["score"]) - 1)
    for row in version.table("cutoffs").query("sample == 'all rows'").itertuples():
        approved = out["score"] >= row.cut_off
        assert (row.approval_rate, row.bad_rate) == pytest.approx((approved.mean(), loans.bad[approved].mean()))


def test_held_out_figures_are_those_of_a_fit_that_never_saw_the_rows():
    loans = book(9000, months=MONTHS)
    earlier, later = loans[loans.month < "2026-03"], loans[loans.month == "2026-03"]
    alone = scored(later, publish(earlier, "alone", scorecard={}, **ROLES), output="points")
    held_out = publish(loans, scorecard={}, **ROLES).table("performance").set_index("sample").loc["held out"]
    assert held_out["rows"] == 3000
    assert held_out["gini"] == pytest.approx(2 * roc_auc_score(later.bad, -alone["score"]) - 1)


def test_every_variables_fate_has_its_reason():
    loans, random = book(20_000, months=MONTHS), np.random.default_rng(9)
    part = random.standard_normal(len(loans))
    loans = loans.assign(
        twin=loans.step * 2,
        noise=random.integers(2, size=len(loans)),
        leak=loans.bad * (random.random(len(loans)) < 0.6) * part,
        shifted=np.where(loans.month == "2026-03", np.nan, loans.debt + part),
        contrary=loans.debt.fillna(0) - 0.25 * loans.bad + 0.8 * random.standard_normal(len(loans)),
        same=1,
    )
    version = publish(loans, scorecard={"exclude": ["late"], "include": ["home"]}, **ROLES)
    reasons = version.table("selection").set_index("variable")["reason"]
    expected = {
        "twin": "correlation 1.00 with step",
        "noise": "noise floor",
        "leak": "leakage",
        "same": "constant",
    }
    expected |= {"shifted": "unstable", "contrary": "wrong sign", "late": "excluded", "home": "included"}
    assert {name: words for name, words in expected.items() if words in reasons[name]} == expected
    assert [term.variable for term in version.spec.scorecard.terms] == ["debt", "home", "step"]


def test_a_refresh_starts_from_the_champions_variables_and_is_compared_on_later_rows():
    first = publish(book(9000, 1, MONTHS), scorecard={}, **ROLES)
    loans = book(9000, 2, ["2026-02", "2026-03", "2026-04"]).assign(a_twin=lambda f: f.step)
    second = publish(loans, scorecard={}, **ROLES)
    assert "with step" in second.table("selection").set_index("variable")["reason"]["a_twin"]
    later, champion = loans[loans.month == "2026-04"], second.table("comparison").iloc[0]
    old_scores = scored(later, first, output="points")["score"]
    assert not champion["saw_rows"]
    assert champion["gini"] == pytest.approx(2 * roc_auc_score(later.bad, -old_scores) - 1)
    swap = second.table("swap").set_index("group")["rows"]
    assert swap["swapped out"] + swap["approved by both"] == (old_scores >= champion["cut_off"]).sum()


def test_monitoring_traces_a_score_shift_to_its_variable():
    loans = book(9000)
    version = publish(loans, scorecard={}, **ROLES)
    later = book(5000, 1, ["2026-02"]).assign(debt=lambda f: f.debt + 1.5)
    tables = monitored(later, version)
    before, after = (scored(rows, version, output="points")["score"] for rows in (loans, later))
    shift, overall = tables["monitoring_shift"].set_index("variable"), tables["monitoring_score"].iloc[0]
    assert shift["shift"].sum() == pytest.approx(after.mean() - before.mean())
    assert shift["shift_share"]["debt"] > 0.9
    assert overall["psi"] > 0.25
    assert overall["gini"] == pytest.approx(2 * roc_auc_score(later.bad, -after) - 1)


def test_a_capped_sample_does_not_depend_on_row_order():
    loans, capped = book(9000), {"max_rows": 3000}
    one, two = publish(loans, "a", scorecard=capped), publish(loans.iloc[::-1], "b", scorecard=capped)
    assert one.spec.hash == two.spec.hash
    errors = pd.concat([v.table("coefficients")["std_error"] for v in (one, publish(loans, scorecard={}))], axis=1)
    assert (errors.iloc[0, 0] / errors.iloc[0, 1]) == pytest.approx(3**0.5, rel=0.1)


def test_unknown_names_and_absent_scorecards_are_refused():
    with pytest.raises(InputError, match="Did you mean 'debt'"):
        publish(book(), scorecard={"include": ["dept"]})
    with pytest.raises(InputError, match="--scorecard"):
        scored(book(), publish(book()), output="points")
