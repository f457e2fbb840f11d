"""Rows that nothing is fitted on, rows that stand for many loans, and levels that have an order."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from books import book, from_counts, monitored, publish, scored
from scipy.stats import bootstrap, ks_2samp
from sklearn.metrics import roc_auc_score

from binloom import Binner
from binloom.flows.reproduce import reproduce

pytestmark = pytest.mark.usefixtures("here")

MONTHS = ["2026-01", "2026-02", "2026-03", "2026-04"]
SAMPLES = {"oot": "month >= '2026-04-01'", "test": "part = 0"}


@pytest.mark.parametrize("roles", [{}, {"weight": "w", "id": "loan"}])
def test_a_version_is_that_of_the_rows_outside_its_samples_whatever_their_outcomes(roles):
    loans = book(8000, months=MONTHS).assign(part=lambda f: f.index % 5, w=lambda f: 1 + f.bad + f.index % 3)
    aside = (loans.month == "2026-04") | (loans.part == 0)
    loans.loc[aside & (loans.index % 7 == 0), "home"] = "boat"
    keys = {"period": "month", "scorecard": {"bad_rate": 0.1}, "rules": {}, "exclude": ["part"] + ["w"] * (not roles)}
    version = publish(loans, "a", samples=SAMPLES, **keys, **roles)
    flipped = publish(loans.assign(bad=loans.bad ^ aside), "b", samples=SAMPLES, **keys, **roles)
    assert version.spec.hash == flipped.spec.hash == publish(loans[~aside], "c", **keys, **roles).spec.hash
    table, out = (
        version.table("performance").set_index("sample"),
        scored(loans, version, output="points", max_unseen_share=1),
    )
    assert table["held_out"].to_dict() == {"training": False, "oot": True, "test": True}
    for name, rows in {"training": ~aside, "oot": loans.month == "2026-04", "test": loans.part == 0}.items():
        weights = loans.w[rows] if roles else None
        assert table["rows"][name] == rows.sum()
        assert table["gini"][name] == pytest.approx(
            2 * roc_auc_score(loans.bad[rows], out.pd[rows], sample_weight=weights) - 1
        )
        assert table["predicted"][name] == pytest.approx(np.average(out.pd[rows], weights=weights))
        for cut in version.table("cutoffs").query("sample == @name").itertuples():
            assert cut.approval_rate == pytest.approx(np.average(out.score[rows] >= cut.cut_off, weights=weights))
    assert flipped.table("performance")["gini"][1] == pytest.approx(-table["gini"]["oot"], abs=0.01 if roles else 1e-9)
    assert version.table("samples").set_index(["variable", "sample"])["psi"]["home", "oot"] > 0.25
    assert reproduce.fn(store="a") == version


def test_intervals_agree_with_a_bootstrap():
    loans = book(2500)
    version = publish(loans, scorecard={})
    score, row = scored(loans, version, output="points")["score"], version.table("performance").iloc[0]
    classes = score[loans.bad == 0], score[loans.bad == 1]
    measures = {
        "gini": lambda good, bad: np.sign(np.subtract.outer(good[:, None], bad)).mean(),
        "ks": lambda good, bad: ks_2samp(good, bad, method="asymp").statistic,
    }
    for name, measure in measures.items():
        error = bootstrap(
            classes, measure, n_resamples=200, method="percentile", vectorized=False, rng=0
        ).standard_error
        assert row[f"{name}_upper"] - row[f"{name}_lower"] == pytest.approx(2 * 1.96 * error, rel=0.2)


def assert_same_tables(ours, theirs):
    assert ours.keys() == theirs.keys()
    for name in ours.keys() - {"checks"}:
        pd.testing.assert_frame_equal(ours[name], theirs[name], obj=name, rtol=1e-6)


def test_32_counted_rows_are_the_16000_that_they_stand_for():
    rows = from_counts([(x, 1000 - 15 * x, 15 * x) for x in range(1, 17)])
    grouped = publish(rows.value_counts().reset_index(name="n"), "grouped", count="n", scorecard={})
    assert len(grouped.spec.variable("x").ordered) > 5
    assert_same_tables(grouped.tables(), publish(rows, scorecard={}).tables())


@pytest.mark.parametrize(
    "keys", [{"period": "month"}, {"weight": "w", "exclude": ["month"], "scorecard": {"max_rows": 4000}}]
)
def test_counted_rows_give_the_same_version_and_monitoring_as_single_ones(keys):
    rows = book(12_000, months=MONTHS).drop(columns="loan").round(0).assign(w=lambda frame: 1 + (frame.home == "own"))
    rows.loc[rows.late == 2, "bad"] = np.sign(rows.index[rows.late == 2] % 4)
    grouped = rows.value_counts(dropna=False).reset_index(name="n")
    grouped = pd.concat([grouped, grouped.head(1).assign(n=0, home="nobody")])
    keys = {"scorecard": {"grades": {"A": 0.1, "B": 1}}, "rules": {"amount": "step"}} | keys
    ours, theirs = publish(grouped, "grouped", count="n", **keys), publish(rows, **keys)
    assert ours.spec.hash == theirs.spec.hash
    assert_same_tables(ours.tables(), theirs.tables())
    assert_same_tables(monitored(grouped, ours), monitored(rows, theirs))


def test_a_billion_loans_in_four_rows_need_no_more_than_those_rows():
    frame = pd.DataFrame({"x": [0, 0, 1, 1], "bad": [0, 1, 0, 1], "n": [6e8, 1e7, 3.6e8, 3e7]})
    version = publish(frame, count="n", scorecard={})
    assert version.table("performance")["rows"][1] == pytest.approx(3e8, rel=1e-3)
    np.testing.assert_allclose(scored(frame, version, output="points")["pd"][::2], [1 / 61, 1 / 13], rtol=1e-3)


ORDER = ["low", "mid", "high", "top"]


@pytest.mark.parametrize("given", ["setting", "pandas", "polars", "parquet"])
def test_only_neighbouring_levels_join_and_their_trend_holds(given):
    frame = from_counts(zip(ORDER, (980, 800, 970, 700), (20, 200, 30, 300), strict=True))
    own = {"x": {"trend": "ascending"} | ({"order": ORDER} if given == "setting" else {})}
    if given == "polars":
        frame = pl.from_pandas(frame).cast({"x": pl.Enum(ORDER)})
    elif given != "setting":
        frame["x"] = pd.Categorical(frame["x"], [*ORDER, "unused"], ordered=True)
    if given == "parquet":
        frame.to_parquet("loans.parquet")
    version = publish("loans.parquet" if given == "parquet" else frame, variables=own)
    assert [b.levels[:1] if "top" in b.levels else b.levels for b in version.spec.variable("x").ordered] == [
        ("low",),
        ("mid", "high"),
        ("top",),
    ]
    assert version.table("variables")["trend"][0] == "ascending"
    assert Binner(variables=own).fit(frame[["x"]], frame["bad"]).spec_hash == version.spec.hash
    assert reproduce.fn() == version


def test_levels_with_no_order_claim_no_trend():
    assert (
        publish(book(), binning={"trend": "ascending"}).table("variables").set_index("variable")["trend"]["home"]
        == "by risk"
    )


def test_an_ordinal_variable_keeps_its_bins_and_its_trend_from_month_to_month():
    def month(*bads):
        return from_counts([(level, 1000 - n, n) for level, n in zip(ORDER, bads, strict=True)])

    own = {"x": {"order": ORDER, "trend": "ascending"}}
    first = publish(month(20, 80, 160, 300), variables=own)
    assert publish(month(21, 79, 163, 297), variables=own).spec.hash == first.spec.hash
    woes = [b.woe for b in publish(month(20, 250, 60, 300), variables=own).spec.variable("x").ordered]
    assert woes == sorted(woes, reverse=True)
