"""What makes `monitor` exit 3 and `rebin` stop, and what does not. The book has about 6% bad, and a maturity of 6."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from books import publish
from sklearn.metrics import roc_auc_score

from binloom.binning.fit.metrics import gini_error
from binloom.errors import GateError
from binloom.flows.monitor import monitor
from binloom.flows.rebin import rebin
from binloom.flows.score import score
from binloom.store import Store, monitoring

pytestmark = pytest.mark.usefixtures("here")

SETTINGS = {"id": "loan", "period": "month", "maturity": 6}


def loans(first, last, rows=3000, power=1.0, odds=1.0, shift=0.0):
    """`power` scales the link between the variables and risk, `odds` the bad odds, and `shift` moves `debt`."""
    parts = []
    for month in pd.period_range(first, last, freq="M"):
        random = np.random.default_rng(month.ordinal)
        debt, age, noise = random.standard_normal((3, rows))
        late = random.choice([0, 1, 3], rows, p=[0.88, 0.1, 0.02])
        risk = -3.2 + np.log(odds) + power * (0.8 * (debt + shift) - 0.5 * age + 0.7 * late)
        columns = {"debt": debt + shift, "age": age, "late": late, "noise": noise, "term": 36}
        keys = {"loan": month.ordinal * 10**5 + np.arange(rows), "month": str(month)}
        parts.append(pd.DataFrame(keys | columns | {"bad": (random.random(rows) < 1 / (1 + np.exp(-risk))) * 1.0}))
    return pd.concat(parts, ignore_index=True)


@pytest.fixture(scope="module")
def stores(tmp_path_factory):
    folder, rules = tmp_path_factory.mktemp("champions"), {"live": {"young": "age < -2"}}
    publish(loans("2019-10", "2020-12"), folder / "card", scorecard={}, rules=rules, **SETTINGS)
    publish(loans("2019-10", "2020-12"), folder / "plain", **SETTINGS)
    return folder


@pytest.fixture
def champion(stores, request):
    """As of 2020-12, so its outcomes end with 2020-06."""
    return Store(shutil.copytree(stores / getattr(request, "param", "card"), "binloom-store")).version()


either = pytest.mark.parametrize("champion", ["card", "plain"], indirect=True)


def run(data, as_of=None):
    try:
        result = monitor.fn(data, as_of=as_of)
    except GateError as alert:
        assert str(alert).startswith(alert.result.verdict.alerts[0].title)
        return alert.result
    assert not result.verdict.alerts
    return result


def found(data, as_of=None, level="alert"):
    return [(f.kind.value, f.name) for f in run(data, as_of).verdict.findings if f.level == level]


def stop(data, as_of=None, **settings):
    with pytest.raises(GateError) as stopped:
        rebin.fn(data, "bad", as_of=as_of, settings=SETTINGS | settings)
    return str(stopped.value)


def changed(frame, month, **values):
    frame = frame.copy()
    for name, value in values.items():
        frame[name] = frame[name].mask(frame["month"] >= month, value)
    return frame


@either
def test_a_quiet_book_raises_nothing_month_after_month(champion):
    book = loans("2020-01", "2021-06")
    assert [found(book, month) for month in ("2020-12", "2021-01", "2021-03", "2021-06")] == [[]] * 4


def test_inverted_risk_leads_the_report_and_lasts(champion):
    book = pd.concat([loans("2020-01", "2020-06"), loans("2020-07", "2021-01", power=-1)])
    for _ in range(2):
        result = run(book, "2021-01")
        assert result.verdict.alerts[0].kind == "gini"
    page = result.report.read_text()
    assert "Gini is -0." in page[page.index('class="findings"') :].split("</li>")[0]


@pytest.mark.parametrize("champion", ["plain"], indirect=True)
def test_with_no_scorecard_the_variables_that_carry_signal_alert(champion):
    names = {name for _, name in found(loans("2020-07", "2021-01", power=-1), "2021-01")}
    assert {"debt", "age"} <= names and "noise" not in names


@either
def test_a_bad_rate_that_quadruples_or_vanishes_alerts(champion):
    assert found(loans("2020-07", "2021-01", odds=5), "2021-01")[0] == ("bad_rate", "bad_rate")
    book = changed(loans("2020-01", "2021-01"), "2020-07", bad=0)
    assert found(book, "2021-01") == [("no_bads", "2020-07")]
    assert "no bads among the 3,000 loans of 2020-07" in stop(book, "2021-01")


def test_one_score_band_that_goes_wrong_alerts(champion):
    book = loans("2020-07", "2021-03")
    score.fn(book, "points.parquet", output="points")
    best = pd.read_parquet("points.parquet")["score"] >= champion.spec.scorecard.bands.cuts[-1]
    book.loc[best & (book.index % 25 == 0), "bad"] = 1
    assert found(book)[0] == ("score_bands", "score_bands")


def test_a_score_that_was_too_sure_of_itself_in_development_raises_no_alert():
    book = pd.concat([loans("2019-10", "2020-06", 200), loans("2020-07", "2021-03")], ignore_index=True)
    book = book.join(pd.DataFrame(np.random.default_rng(0).random((len(book), 60))).add_prefix("x"))
    fitted, held_out = publish(book, as_of="2020-12", scorecard={}, **SETTINGS).table("performance")["gini"]
    assert fitted > held_out + 0.1
    assert ("score_bands", "score_bands") not in found(book)


def test_a_dead_outcome_feed_is_a_fault_and_data_with_no_target_is_not(champion):
    book = changed(loans("2020-01", "2021-02"), "2020-07", bad=np.nan)
    assert found(book.drop(columns="bad"), "2021-02") == []
    assert found(book, "2021-02") == found(book.drop(columns="bad"), "2021-02") == [("no_outcomes", "2020-07")]
    assert "outcomes of 2020-07 to 2020-08 are lacking" in stop(book, "2021-02")
    assert found(loans("2020-01", "2021-02"), "2021-02") == []


def test_a_wholly_dead_feed_alerts_and_clears_no_other_alert(champion):
    book = pd.concat([loans("2020-01", "2020-06"), loans("2020-07", "2021-01", power=-1)])
    run(book, "2021-01")
    assert found(book.assign(bad=np.nan), "2021-01")[:2] == [("no_outcomes", "2020-01"), ("gini", "gini")]


def test_mature_months_that_never_get_their_outcomes_are_named(champion):
    for month in ("2021-01", "2021-02"):
        watched = [f.title for f in run(loans(month, month)).verdict.findings if f.kind == "outcomes_behind"]
    assert watched == ["The loans of 2020-07 to 2020-08 are mature, but their outcomes have not been monitored"]


def test_an_old_month_whose_outcomes_turn_round_alerts_once(champion):
    book = loans("2020-07", "2021-05")
    assert found(book, "2021-03") == []
    book["bad"] = book["bad"].where(book["month"] != "2020-07", 1 - book["bad"])
    assert found(book, "2021-04") == found(book, "2021-04") == [("gini", "gini"), ("bad_rate", "bad_rate")]
    assert ("gini", "gini") not in found(book, "2021-05")


def test_a_monitored_month_that_a_later_extract_leaps_over_is_a_fault(champion):
    book = loans("2020-01", "2021-02")
    run(book, "2021-01")
    assert found(book[book["month"].isin(["2020-08", "2021-02"])], "2021-02") == []
    assert found(book[book["month"] != "2020-08"], "2021-02") == [("cut_off", "2020-08")]
    assert found(book, "2021-02") == []


def test_the_young_loans_of_a_stale_extract_are_not_judged(champion):
    book = pd.concat([loans("2020-01", "2020-07"), loans("2020-08", "2021-01", odds=0.3)])
    assert found(book, "2021-02") == [("stale", "stale")]


@either
def test_swapped_goods_and_bads_are_never_promoted(champion):
    book = loans("2020-01", "2021-06").assign(bad=lambda f: 1 - f["bad"])
    settings = champion.manifest.settings.model_dump(include={"scorecard", "rules"}) | SETTINGS
    result = rebin.fn(book, "bad", settings=settings | {"rebinning": {"auto_promote": True}})
    assert (result.champion, "outcomes_turned" in [reason.cause for reason in result.held_back]) == (champion, True)


def test_a_challenger_waits_until_an_alert_on_the_score_is_accepted(champion, cli):
    book = pd.concat([loans("2019-10", "2020-06"), loans("2020-07", "2021-06", odds=2)])
    settings = SETTINGS | {"scorecard": {}, "rebinning": {"auto_promote": True}}
    assert ("bad_rate", "bad_rate") in found(book)
    assert "open_alerts" in [reason.cause for reason in rebin.fn(book, "bad", settings=settings).held_back]
    cli("ack", "bad_rate", "--why", "a recession")
    assert "open_alerts" not in [reason.cause for reason in rebin.fn(book, "bad", settings=settings).held_back]


def test_stale_data_stops_both_and_names_the_months(champion):
    book = loans("2020-01", "2021-02")
    assert "lacks 2021-03 to 2021-08" in run(book, "2021-08").verdict.alerts[0].title
    assert "lacks 2021-03 to 2021-08" in stop(book, "2021-08")


@pytest.mark.parametrize(
    ("kind", "spoil"),
    [
        ("cut_off", lambda month: month.head(60)),
        ("doubled", lambda month: pd.concat([month, month])),
        ("missing_months", lambda month: month.head(0)),
    ],
)
@pytest.mark.parametrize("has_id", [True, False])
def test_a_spoiled_month_is_a_data_fault_until_it_is_mended(champion, kind, spoil, has_id):
    book = loans("2020-01", "2021-03").drop(columns=[] if has_id else ["loan"])
    spoiled = pd.concat([book[book["month"] != "2021-02"], spoil(book[book["month"] == "2021-02"])])
    assert found(spoiled, "2021-03") == found(loans("2021-04", "2021-04"), "2021-04") == [(kind, "2021-02")]
    assert ("2021-02" if kind != "doubled" or not has_id else "repeat an id") in stop(
        spoiled, id="loan" if has_id else None
    )
    assert found(book) == []


def test_a_cut_off_extract_alerts_and_leaves_the_whole_month_stored(champion):
    book = loans("2020-11", "2021-02")
    run(book)
    assert found(book.head(9060)) == [("cut_off", "2021-02")]
    assert monitoring.history(champion)["monitoring"]["rows"].min() == 3000


def test_stray_rows_do_not_become_the_headline_or_make_loans_mature(champion):
    book = pd.concat(
        [loans("2020-07", "2020-12"), loans("2021-01", "2021-01", shift=1), loans("2021-02", "2021-02", 3)]
    )
    result = run(book)
    assert (result.verdict.period, "debt" in {alert.name for alert in result.verdict.alerts}) == ("2021-01", True)
    assert "Rows in 2021-01" in result.report.read_text()
    assert result.tables["monitoring_months"].query("labelled > 0")["period"].tolist() == ["2020-07"]
    assert publish(book, **SETTINGS).manifest.data.window == ("2020-07", "2021-01")


def test_a_backfill_or_a_run_without_outcomes_erases_nothing(champion):
    book = loans("2020-01", "2021-06")
    run(book, "2021-06")
    before = {name: table for name, table in monitoring.history(champion).items() if name != "monitoring_findings"}
    assert run(book, "2021-01").verdict.period == "2021-01"
    assert "Rows in 2021-06" in run(book.drop(columns="bad"), "2021-06").report.read_text()
    for name, table in before.items():
        pd.testing.assert_frame_equal(monitoring.history(champion)[name], table)


def test_a_slow_slide_shows_against_the_population_that_cut_the_edges(champion):
    book = loans("2019-10", "2020-12")
    for step, month in enumerate(pd.period_range("2021-01", "2022-04", freq="M").astype(str), 1):
        book = pd.concat([book, loans(month, month, shift=0.045 * step)])
        if step % 5 == 0:
            Store("binloom-store").promote(publish(book, window=8, rebinning={"min_gain": 1}, **SETTINGS), "monthly")
    [alert] = run(book.tail(3000)).verdict.alerts
    assert (alert.name, alert.reference, "against version 1" in alert.title) == ("debt", 1, True)


def test_a_column_that_was_constant_and_now_varies_is_a_finding(champion):
    book = loans("2021-01", "2021-01").assign(term=lambda f: np.where(f.index % 100 < 42, 60, 36))
    [finding] = (finding for finding in run(book).verdict.findings if finding.name == "term")
    assert finding.level == "watch"
    assert finding.title == "term was constant in training, and differs in 42% of 2021-01"


def test_a_number_that_varied_only_among_young_loans_is_a_finding_too():
    book = loans("2020-01", "2021-01", 500)
    book.loc[(book["month"] > "2020-09") & (book.index % 100 < 42), "term"] = 60
    publish(book, as_of="2020-12", **SETTINGS)
    assert "term was constant in training, and differs in 42% of 2021-01" in [
        f.title for f in run(book).verdict.findings
    ]


def test_an_absent_variable_alerts_with_the_rest_measured_and_stops_a_rebin(champion):
    loans("2020-01", "2020-12").to_parquet("a.parquet")
    loans("2021-01", "2021-01").drop(columns="debt").to_parquet("b.parquet")
    for data in ("b.parquet", "*.parquet"):
        assert found(data) == [("absent", "debt")]
    assert run("b.parquet").tables["monitoring"].set_index("variable")["psi"]["age"] < 0.1
    assert "debt is absent or empty in 2021-01" in stop("*.parquet")
    without = loans("2020-01", "2021-01").drop(columns="debt")
    assert "debt is absent" in stop(without)
    assert "debt" not in publish(without, exclude=["debt"], **SETTINGS).spec.by_name


@either
def test_only_what_is_used_can_raise_an_alert(champion):
    book = loans("2021-01", "2021-01")
    moved = book.assign(noise=np.where(book.index % 2, np.nan, book["noise"]))
    assert (found(moved), found(moved, level="watch")[-1]) == ([], ("shift", "noise"))
    assert ("shift", "debt") in found(loans("2021-02", "2021-02", shift=1))


def test_a_live_rule_is_followed_by_its_hits_and_its_lift(champion):
    assert ("rule_hits", "young") in found(loans("2021-01", "2021-01").assign(age=lambda f: f["age"] * 1.6))
    book = loans("2020-07", "2021-06")
    book.loc[book["late"] == 3, "bad"] = (book.loc[book["late"] == 3].index % 20 == 0) * 1.0
    assert ("rule_lift", "late_high") in found(book, "2021-06")


def test_an_alert_lasts_until_it_is_accepted_and_comes_back_if_it_worsens(champion, cli):
    def month(name, shift):
        loans(name, name, shift=shift).to_csv("month.csv", index=False)
        return cli("monitor", "month.csv")

    first = month("2021-01", 0.6)
    assert (first.code, "binloom ack debt --why" in first.out, month("2021-02", 0.45).code) == (3, True, 3)
    assert "Did you mean 'debt'" in cli("ack", "dept", "--why", "x").err
    for alert in run("month.csv").verdict.alerts:
        assert cli("ack", alert.name, "--why", "a new broker", "--who", "risk").code == 0
    assert "a new broker" in (monitoring.folder(champion) / "report.html").read_text()
    assert json.loads(cli("query", "FROM acks", "--format", "json").out)[0]["who"] == "risk"
    assert [month("2021-03", 0.5).code, month("2021-04", 1.2).code, month("2021-05", 0).code] == [0, 3, 0]
    assert month("2021-06", 0.6).code == 3  # it was cured, so this is a new alert


def test_a_month_that_is_accepted_lets_a_rebin_go_on(cli):
    book = loans("2020-01", "2020-12").query("month != '2020-05'")
    assert "binloom ack 2020-05" in stop(book)
    assert cli("ack", "2020-05", "--why", "lending was paused").code == 0
    assert publish(book, **SETTINGS).number == 1


def test_actual_and_expected_bads_agree_with_the_scored_rows(champion):
    book = loans("2020-07", "2020-07")
    tables = run(book, "2021-01").tables
    score.fn(book, "points.parquet", output="points")
    points, month = pd.read_parquet("points.parquet"), tables["monitoring_months"].iloc[0]
    assert (month["bads"], month["expected_bads"]) == pytest.approx((book["bad"].sum(), points["pd"].sum()))
    bands = pd.cut(points["score"], [-np.inf, *champion.spec.scorecard.bands.cuts, np.inf], right=False)
    assert tables["monitoring_calibration"]["expected_bads"].tolist() == pytest.approx(
        points["pd"].groupby(bands).sum().tolist()
    )
    assert tables["monitoring_score"]["gini"][0] == pytest.approx(2 * roc_auc_score(book["bad"], points["pd"]) - 1)


def test_the_error_of_a_gini_is_its_spread_over_samples():
    random, bad = np.random.default_rng(0), np.arange(2000) < 120
    ginis = [2 * roc_auc_score(bad, random.standard_normal(2000) + bad) - 1 for _ in range(400)]
    assert gini_error(np.mean(ginis), 1880, 120) == pytest.approx(np.std(ginis), rel=0.12)
