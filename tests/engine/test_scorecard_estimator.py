"""`Scorecard`, and points in Python, against the flows."""

from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from books import book, publish, scored
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import check_estimator

from binloom import Binner, Scorecard, load
from binloom.errors import InputError
from binloom.flows.rebin import rebin

pytestmark = pytest.mark.usefixtures("here")

KEYS = {"max_variables": 3, "bad_rate": 0.1, "grades": {"A": 0.05, "B": 1}}
MONTHS = ["2026-01", "2026-02", "2026-03"]


def split(frame):
    return frame.drop(columns=["bad", "loan", "month"]), frame["bad"]


def test_it_is_the_flows_scorecard_with_weights_and_months():
    loans = book(6000, months=MONTHS).assign(w=lambda frame: 1 + frame.index % 3)
    version = publish(loans, weight="w", period="month", exclude=["loan"], scorecard=KEYS, binning={"special": [-9]})
    X = loans.drop(columns=["bad", "loan", "w"])
    card, theirs = (
        Scorecard(**KEYS, binning={"special": [-9]}).fit(X, loans.bad, loans.w, "month"),
        scored(loans, version, output="points"),
    )
    assert card.spec_hash == version.spec.hash
    np.testing.assert_allclose(card.predict_proba(X)[:, 1], theirs["pd"], rtol=1e-12)
    assert card.scores(X).tolist() == theirs["score"].tolist()
    pd.testing.assert_frame_equal(card.points(X), theirs.drop(columns="spec_version"))
    assert card.reasons(pl.from_pandas(X)).columns == ["reason_1", "reason_2", "reason_3"]
    for name in ("scorecard", "selection", "performance", "grades", "cutoffs"):
        pd.testing.assert_frame_equal(card.table(name), version.table(name))


@pytest.mark.parametrize("name", ["Give Me Some Credit", "Taiwan", "HELOC", "HMEQ", "German", "Lending Club"])
def test_it_gives_the_flows_pd_on_each_real_set(public, monkeypatch, name):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    X, y = __import__("public_data").load(name, public)
    theirs = scored(X, publish(X.assign(bad=y), scorecard={}), output="points")["pd"]
    np.testing.assert_allclose(Scorecard().fit(X, y).predict_proba(X)[:, 1], theirs, rtol=1e-12)


def test_a_version_gives_the_columns_of_score_in_python():
    loans = book(6000).assign(term=lambda frame: 36 + 24 * (frame.index % 50 == 0), opened=pd.Timestamp("2020-01-01"))
    rules = {"live": {"boat": "home = 'other' AND debt > 2", "new": "opened > '2025-01-01'"}}
    version = publish(loans, id="loan", where="term = 36", rules=rules, scorecard=KEYS)
    with pytest.warns(match="120 rows are outside"):
        ours = load("binloom-store").transform(loans, output="points")
    pd.testing.assert_frame_equal(ours, scored(loans, version, output="points"))
    assert {"loan", "reject", "out_of_scope", "grade", "spec_version"} <= {*ours}


def test_it_is_saved_loaded_and_refitted_on_edited_bins(here):
    X, y = split(book(6000))
    card = Scorecard(**KEYS).fit(X, y)
    before = card.scores(X)
    card.binner_.split("debt", at=0.123).set_woe("debt", "missing", 0)
    assert (card.scores(X) == before).all()
    assert card.refit().spec_.variable("debt") == card.binner_.spec_.variable("debt")
    assert Scorecard(**KEYS, binning=card.binner_).fit(X, y).spec_hash == card.spec_hash
    card.save("card.json")
    loaded = load("card.json")
    pd.testing.assert_frame_equal(loaded.points(X), card.points(X))
    for name in card.tables_:
        pd.testing.assert_frame_equal(loaded.table(name), card.table(name))
    assert loaded.fit(X, y).spec_hash == card.spec_hash
    card.save_settings()
    assert rebin.fn(X.assign(bad=y), "bad", config="binloom.yaml").version.spec.hash == card.spec_hash


def test_a_fitted_binners_bins_are_kept_on_other_rows_and_refitted_in_cross_validation():
    binner = Binner().fit(*split(book(6000)))
    X, y = split(book(4000, seed=1))
    assert Scorecard(binning=binner).fit(X, y).spec_.variables == binner.spec_.variables
    assert cross_val_score(Scorecard(binning=binner), X, y, scoring="roc_auc", cv=3).min() > 0.68


def test_points_need_to_know_which_label_is_bad():
    X, y = split(book())
    words, numbers = y.map({0: "good", 1: "bad"}), Scorecard().fit(X, y)
    unsaid = Scorecard().fit(X, words)
    np.testing.assert_allclose(unsaid.predict_proba(X)[:, 0], numbers.predict_proba(X)[:, 1])
    with pytest.raises(InputError, match="Say which label of y is bad"):
        unsaid.scores(X)
    assert (Scorecard(bad="bad").fit(X, words).scores(X) == numbers.scores(X)).all()


def test_with_no_variable_it_says_so_and_gives_the_bad_rate():
    X, y = pd.DataFrame({"x": np.arange(400) % 5}), np.arange(400) < 100
    with pytest.warns(match="No variable qualifies"):
        card = Scorecard().fit(X, y)
    np.testing.assert_allclose(card.predict_proba(X)[:, 1], 0.25)
    with pytest.raises(InputError, match="x: IV"):
        card.table()


@pytest.mark.parametrize("what", ["points", "roc", "calibration", "cutoffs", "debt"])
def test_each_plot_draws_marks(what):
    import vl_convert

    assert (
        vl_convert.vegalite_to_svg(Scorecard().fit(*split(book())).plot(what).to_json()).count('role="graphics-symbol"')
        > 5
    )


@pytest.mark.filterwarnings("ignore")
def test_it_passes_every_check_that_applies():
    cannot_apply = {"check_fit1d": "One variable may be given as an array of one dimension."}
    results = check_estimator(Scorecard(), expected_failed_checks=cannot_apply, on_fail=None)
    assert {r["check_name"]: str(r["exception"])[:300] for r in results if r["status"] == "failed"} == {}
    assert {r["check_name"] for r in results if r["status"] == "xfail"} == {*cannot_apply}
