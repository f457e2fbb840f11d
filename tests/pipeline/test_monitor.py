import numpy as np
import pandas as pd
import pytest
from books import book, from_counts, monitored, publish
from scipy.stats import binomtest, chi2_contingency

from binloom.errors import GateError
from binloom.flows.monitor import monitor
from binloom.store import monitoring

pytestmark = pytest.mark.usefixtures("here")

ROLES = {"id": "loan", "period": "month"}


def with_cuts(rows, cuts):
    return publish(from_counts(rows, month="2026-01"), period="month", variables={"x": {"cuts": cuts}})


def test_a_tiny_month_has_a_finite_psi_and_no_alert():
    version = with_cuts([(1, 40, 10), (3, 25, 5), (7, 15, 5)], [2, 6])
    tables = monitored(pd.DataFrame({"x": [1, 1, 3], "month": "2026-02"}), version)
    assert tables["monitoring_bins"]["rows"].tolist() == [2, 1, 0]
    now, then = np.array([2, 1, 0.5]) / 3, np.array([0.5, 0.3, 0.2])
    row = tables["monitoring"].iloc[0]
    assert (row["psi"], row["status"]) == (pytest.approx(((now - then) * np.log(now / then)).sum()), "ok")
    assert tables["monitoring_bins"]["psi"].sum() == pytest.approx(row["psi"])


def test_a_month_inside_an_empty_training_bin_has_a_huge_psi():
    version = with_cuts([(1, 400, 100), (7, 400, 50)], [2, 6])
    row = monitored(pd.DataFrame({"x": [3] * 200, "month": "2026-02"}), version)["monitoring"].iloc[0]
    assert row["psi"] > 5
    assert row["status"] == "alert"


@pytest.mark.parametrize(("column", "value"), [("home", "boat"), ("step", np.nan)])
def test_a_new_level_or_a_null_surge_alerts(column, value):
    version, new = publish(book(), **ROLES), book(1000, seed=1, months=["2026-02"]).drop(columns="bad")
    new.loc[:299, column] = value
    statuses = monitored(new, version)["monitoring"].set_index("variable")["status"]
    assert statuses[statuses != "ok"].to_dict() == {column: "alert"}


def test_a_reversal_is_reported_with_its_significance():
    version = with_cuts([(1, 980, 20), (3, 950, 50)], [2])
    tables = monitored(from_counts([(1, 940, 60), (3, 970, 30)], month="2026-02"), version)
    two_sided = chi2_contingency([[940, 60], [970, 30]], correction=False).pvalue
    row, first_bin = tables["monitoring"].iloc[0], tables["monitoring_bins"].iloc[0]
    assert (row["reversals"], row["reversal_p"]) == (1, pytest.approx(two_sided / 2))
    assert (row["psi"], row["status"]) == (0, "alert")
    interval = binomtest(60, 1000).proportion_ci()
    assert (first_bin["bad_rate_lower"], first_bin["bad_rate_upper"]) == pytest.approx(tuple(interval))


def test_a_higher_overall_bad_rate_is_not_drift():
    version = with_cuts([(1, 9800, 200), (3, 9000, 1000)], [2])
    row = monitored(from_counts([(1, 9800, 600), (3, 9000, 3000)], month="2026-02"), version)["monitoring"].iloc[0]
    assert (row["woe_drift"], row["status"]) == (0, "ok")


def test_repeating_a_period_replaces_it():
    version = publish(book(), **ROLES)
    monitored(book(1000, 1, ["2026-02", "2026-03"]), version)
    monitored(book(200, 2, ["2026-03"]), version)
    history = monitoring.history(version)["monitoring"].query("variable == 'debt'")
    assert dict(zip(history["period"], history["rows"], strict=True)) == {"2026-02": 500, "2026-03": 200}


def test_young_loans_count_in_psi_but_not_in_bad_rates():
    version = publish(book(3000, months=["2025-10", "2025-11", "2025-12"]), maturity=1, **ROLES)
    for table in (
        version.table("periods"),
        monitored(book(1500, 1, ["2026-01", "2026-02"]), version)["monitoring"],
    ):
        *older, youngest = table.query("variable == 'debt'").itertuples()
        assert all(row.labelled == row.rows and row.iv > 0 for row in older)
        assert (youngest.labelled, np.isnan(youngest.bad_rate), youngest.psi > 0) == (0, True, True)


def test_monitoring_the_training_rows_gives_the_versions_own_period_tables():
    loans = book(4000, months=["2026-01", "2026-02"]).assign(w=lambda f: 1 + 2.5 * (f.bad == 0))
    version = publish(loans, weight="w", where="home <> 'other'", **ROLES)
    tables = monitored(loans, version)
    pd.testing.assert_frame_equal(tables["monitoring"], version.table("periods"))
    pd.testing.assert_frame_equal(tables["monitoring_bins"], version.table("period_bins"))


def test_data_with_no_period_column_is_filed_under_as_of():
    version = publish(book())
    assert set(monitored(book(seed=1), version, as_of="2026-05")["monitoring"]["period"]) == {"2026-05"}


@pytest.mark.parametrize("missing", ["own", "last"])
def test_risk_that_moves_inside_a_bin_alerts(missing):
    rows = [(1, 950, 50), (2, 850, 150), (3, 800, 200), (np.nan, 90, 10)]
    version = publish(from_counts(rows), variables={"x": {"cuts": [3], "missing": missing}})
    row = monitored(from_counts([(2, 950, 50), (1, 850, 150), *rows[2:]]), version)["monitoring"].iloc[0]
    assert (row["psi"], row["woe_drift"]) == (0, 0)
    assert (row["status"], row["reason"]) == ("alert", "risk moved inside its bins")


def test_a_months_status_does_not_depend_on_how_other_months_are_weighted():
    version = publish(book().assign(w=1), weight="w", **ROLES)
    shifted = book(2000, 1, ["2026-02"]).assign(w=1, debt=lambda f: f.debt + 1)
    alone = monitored(shifted, version)["monitoring"]
    beside = monitored(pd.concat([shifted, book(100, 2, ["2026-03"]).assign(w=100)]), version)["monitoring"]
    pd.testing.assert_frame_equal(beside[beside["period"] == "2026-02"].reset_index(drop=True), alone)
    assert set(beside.query("period == '2026-03'")["status"]) == {"ok"}


def test_a_month_that_weighs_nothing_has_no_figures():
    loans = book(6000, months=["2026-01", "2026-02"]).assign(w=lambda f: (f.month < "2026-02") * 1)
    tables = monitored(loans, publish(loans, weight="w", scorecard={}, **ROLES))
    assert tables["monitoring_score"][["psi", "gini"]].isna().to_numpy().tolist() == [[False, False], [True, True]]


def test_a_few_late_rows_do_not_replace_their_month():
    version = publish(book(), **ROLES)
    monitored(book(1000, 1, ["2026-02"]), version)
    monitored(pd.concat([book(2, 2, ["2026-02"]), book(500, 3, ["2026-03"])]), version)
    assert monitoring.history(version)["monitoring"]["rows"].unique().tolist() == [1000, 500]


def test_a_shift_that_has_passed_is_a_note_and_no_alert():
    publish(book(), **ROLES)
    loans = book(3000, 1, ["2026-02", "2026-03"])
    loans["debt"] += 2 * (loans["month"] == "2026-02")
    [passed] = (finding for finding in monitor.fn(loans).verdict.findings if finding.name == "debt")
    assert (passed.level, "in 2026-02" in passed.title) == ("note", True)


def test_a_mistyped_year_cannot_make_young_loans_mature():
    loans = book(months=["2026-01", "2026-02"])
    loans.loc[0, "month"] = "2099-01"
    with pytest.raises(GateError, match="1 rows are dated 2099-01"):
        publish(loans, maturity=1, **ROLES)
