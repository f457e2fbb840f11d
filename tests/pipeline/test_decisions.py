"""What a scored row says beyond its points: its PD and grade, whether it is rejected, and whether it is in scope."""

import numpy as np
import pandas as pd
import pytest
from books import book, monitored, publish, scored

from binloom.errors import GateError, InputError

pytestmark = pytest.mark.usefixtures("here")

GRADES = {"A": 0.05, "B": 0.1, "O'C": 0.3, "D": 1}
ROLES = {"id": "loan", "period": "month"}


def test_bad_rate_sets_the_mean_pd_and_grades_follow_the_pd():
    loans = book(6000)
    plain = scored(loans, publish(loans, "plain", scorecard={}), output="points")
    version = publish(loans, scorecard={"bad_rate": 0.08, "grades": GRADES})
    out = scored(loans, version, output="points")
    assert out["pd"].mean() == pytest.approx(0.08, rel=1e-3)
    assert np.ptp(out["score"] - plain["score"]) < 0.05
    assert out["grade"].tolist() == pd.cut(out["pd"], [0, *GRADES.values()], labels=[*GRADES]).tolist()
    table, by_grade = version.table("grades").set_index("grade"), loans.bad.groupby(out["grade"])
    assert table["bads"].to_dict() == by_grade.sum().to_dict()
    assert table["share"].to_dict() == pytest.approx((by_grade.size() / len(loans)).to_dict())
    assert (out["score"].groupby(out["grade"]).min() >= table["cut_off"].fillna(0)[sorted(GRADES)]).all()


def test_a_grade_that_passes_its_highest_pd_is_an_alert():
    version = publish(book(12_000, months=["2026-01", "2026-02"]), scorecard={"grades": GRADES}, **ROLES)
    later = book(12_000, 1, ["2026-03"])
    assert "grades" not in {*monitored(later, version)["monitoring_findings"]["kind"]}
    later = book(12_000, 2, ["2026-04"])
    safest = scored(later, version, output="points")["grade"] == "A"
    later.loc[safest & (later.index % 12 == 0), "bad"] = 1
    tables = monitored(later, version)
    assert tables["monitoring_grades"]["bad_rate"][0] == pytest.approx(later.bad[safest].mean())
    found = tables["monitoring_findings"].set_index("name").loc["grades"]
    assert (found["level"], found["title"][:7]) == ("alert", "Grade A")


def by_term(rows=6000):
    return book(rows, months=["2026-01", "2026-02", "2026-03"]).assign(term=lambda f: np.where(f.index % 4, 36, 60))


@pytest.mark.parametrize("output", ["points", "woe"])
def test_rows_outside_the_cards_where_are_marked_and_count_towards_the_gate(output):
    loans = by_term().assign(vintage=2026)
    where = "(TERM = 36 AND month < '2026-03-01') AND bad IN ('0', '1') AND vintage <= 2026"
    version = publish(loans, where=where, scorecard={}, **ROLES)
    new = loans.drop(columns="bad").assign(month="2027-01", vintage=2027)
    with pytest.raises(GateError, match="1,500 of 6,000 rows are outside the scope of version 1, which is: TERM = 36"):
        scored(new, version, output=output)
    new.loc[1, "term"] = np.nan
    assert scored(new[:100], version, output=output)["out_of_scope"].tolist() == (new.term[:100] != 36).tolist()
    assert "out_of_scope" not in scored(new, version, output=output, scope=False)


def test_a_choice_between_products_stays_in_the_scope_whatever_its_dates():
    where = "(home = 'own' AND month >= '2026-02-01') OR home = 'rent'"
    version, loans = publish(by_term(), where=where, **ROLES), by_term(100)
    assert scored(loans, version)["out_of_scope"].tolist() == (loans.home == "other").tolist()


def test_a_scope_that_cannot_be_checked_is_said_to_be_so(caplog):
    version = publish(by_term(), where="term = 36", scorecard={})
    assert "out_of_scope" not in scored(by_term().drop(columns="term"), version, output="points")
    assert "The data has no term, so it is not checked that term = 36" in caplog.text


def test_reject_equals_the_waterfall_and_needs_the_live_rules_columns(caplog):
    loans, random = book(30_000), np.random.default_rng(1)
    for name in "abc":
        loans[name] = random.random(len(loans))
        loans["bad"] |= (loans[name] > 0.98) & (random.random(len(loans)) < 0.8)
    rules = {"budget": 0.05, "live": {"young": "age < 19", "boat": "home = 'other' AND debt > 2"}}
    loans["age"] = random.integers(18, 80, len(loans))
    version = publish(loans, rules=rules, scorecard={}, exclude=["age"])
    flags, steps = scored(loans, version, rules=True), version.table("waterfall")
    assert flags["reject"].sum() == steps["added_hits"].sum() < flags.filter(like="reject_").any(axis=1).sum()
    assert flags["reject"].tolist() == flags[[f"reject_{name}" for name in steps["rule"][1:]]].any(axis=1).tolist()
    assert scored(loans, version, output="points")["reject"].equals(flags["reject"])
    assert "reject" not in scored(loans.drop(columns="age"), version, output="points")
    assert "The data has no age, which the rules test" in caplog.text
    with pytest.raises(InputError, match="no column 'age'"):
        scored(loans.drop(columns="age"), version, rules=True)


def test_a_rare_special_code_is_a_rule_once_the_evidence_is_strong():
    loans = book(40_000).assign(bad=lambda frame: frame.bad * (frame.index % 3 == 0))
    loans.loc[:119, ["late", "bad"]] = np.column_stack([[98] * 120, np.arange(120) % 2])
    loans.loc[120:123, ["late", "bad"]] = [[96, 1], [96, 0]] * 2
    version = publish(loans, rules={}, variables={"late": {"special": [96, 98]}})
    assert [rule.name for rule in version.spec.rules if rule.code] == ["late_is_98"]


def test_give_me_some_credit_rejects_what_its_waterfall_says(public):
    loans = pd.read_csv(public / "cs-training.csv").rename(columns={"SeriousDlqin2yrs": "bad"})
    live = {"minor": "age < 23", "debt": "DebtRatio > 10000"}
    version = publish(
        loans, rules={"budget": 0.05, "live": live}, variables={"NumberOfTimes90DaysLate": {"special": [96, 98]}}
    )
    assert scored(loans, version, rules=True)["reject"].mean() == pytest.approx(
        1 - version.table("waterfall")["approval_rate"].iloc[-1]
    )
    assert "NumberOfTimes90DaysLate_is_98" in version.spec.rule_set
