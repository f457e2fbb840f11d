"""`binloom import`, against the scores that the cards' own libraries gave, and the life of an imported version."""

import hashlib
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import statsmodels.api as sm
from books import book, monitored, publish, scored
from engines import DIALECTS, duckdb_engine, mysql_engine, postgres, postgres_engine, spark_engine, sqlite_engine  # noqa: F401
from sklearn.metrics import roc_auc_score

from binloom import load
from binloom.errors import InputError
from binloom.export.sql import export_sql
from binloom.flows.import_card import import_card

pytestmark = pytest.mark.usefixtures("here")

CARDS = Path(__file__).parent / "cards"
LOANS = pd.read_csv(CARDS / "loans.csv")
SCORES = pd.read_csv(CARDS / "scores.csv")
SPECIAL = {"variables": {"late": {"special": [-9]}}}
CARD = """variable,bin,points
base,,500
debt,<= -0.7,20
debt,"(-0.7, 0]",10
debt,"(0, 0.7]",-2.5
debt,> 0.7,-20
debt,missing,0
step,< 0,20
step,>= 0,-17
late,-9,3
late,"(-inf, 1)",4
late,"[1, inf)",-12
home,own | other,5
home,rent,-9
"""


def imported(card, data=LOANS, as_is=False, **settings):
    if "\n" in str(card):
        Path("card.csv").write_text(card)
        card = "card.csv"
    return import_card.fn(str(card), data, "bad", settings=settings, as_is=as_is).version


def by_hand(rows):
    debt = pd.cut(rows.debt, [-np.inf, -0.7, 0, 0.7, np.inf], labels=[20, 10, -2.5, -20]).astype(float).fillna(0)
    late = np.select([rows.late == -9, rows.late < 1], [3, 4], -12)
    return 500 + debt + np.where(rows.step < 0, 20, -17) + late + np.where(rows.home.isin(["own", "other"]), 5, -9)


def negated(card):
    head, *lines = (line.rpartition(",") for line in card.splitlines())
    return "\n".join(["".join(head), *(f"{start},{-float(points)}" for start, _, points in lines)])


@pytest.mark.parametrize("card", SCORES["card"].unique())
def test_every_row_scores_as_the_card_s_library_scored_it(card):
    rows, version = SCORES[SCORES["card"] == card], imported(CARDS / card, **SPECIAL)
    assert version.manifest.card.style == card.split("_")[0]
    assert np.abs(scored(rows, version, output="points")["score"] - rows["score"].to_numpy()).max() < 1e-9


def test_bins_alone_keep_their_woe_and_counts():
    card, version = pd.read_csv(CARDS / "scorecardpy_bins.csv"), imported(CARDS / "scorecardpy_bins.csv")
    ours, theirs = (t.sort_values(["variable", "good", "bad"]) for t in (version.table("bins"), card))
    assert version.spec.scorecard is None
    assert np.allclose(ours[["good", "bad", "woe"]], theirs[["good", "bad", "woe"]] * [1, 1, -1], rtol=1e-14)
    cuts = pd.read_json(CARDS / "toad_apart_bins.json", typ="series", precise_float=True)["debt"][:-1]
    assert imported(CARDS / "toad_apart_bins.json").spec.variable("debt").cuts == tuple(cuts)


def test_rounded_edges_are_mended_by_the_counts_or_else_refused():
    card = CARDS / "optbinning_default.csv"
    version, printed = imported(card, **SPECIAL), pd.read_csv(card).query("Variable == 'debt' and Count > 0")
    assert version.table("bins").query("variable == 'debt'")["obs"].tolist() == printed["Count"].tolist()
    assert any("debt: rounded edges would move rows" in note for note in version.manifest.card.notes)
    with pytest.raises(InputError, match=r"debt: its edges were rounded to 2 decimals.*show_digits=8"):
        imported(card, LOANS[1:], **SPECIAL)
    overruled = imported(card, LOANS[1:], as_is=True, **SPECIAL)
    assert overruled.spec.variable("debt").cuts[0] == -1.33 and "--as-is: debt" in overruled.manifest.card.notes[-1]


def test_what_optbinning_does_not_print_is_asked_for(here):
    with pytest.raises(InputError, match="in late, optbinning does not print which special codes"):
        imported(CARDS / "optbinning_default.csv")
    with pytest.raises(InputError, match="Special in late suggest that it held rows"):
        imported(CARDS / "optbinning_scaled.csv")
    with pytest.raises(InputError, match=r"this bin of late counts .* Check its edges, its special codes"):
        imported(CARDS / "optbinning_default.csv", binning={"special": [-8]})
    table = pd.read_csv(CARDS / "optbinning_scaled.csv")
    least = table.groupby("Variable")["Points"].transform("min")
    text = table.assign(Points=table["Points"] - least).to_csv(index=False)
    with pytest.raises(InputError, match="intercept_based"):
        imported(text, **SPECIAL)
    version = imported(f"{text}base,,{least.groupby(table['Variable']).first().sum()}\n", **SPECIAL)
    rows = SCORES[SCORES["card"] == "optbinning_scaled.csv"]
    assert np.allclose(scored(rows, version, output="points")["score"], rows["score"], rtol=0, atol=1e-9)


@pytest.mark.parametrize(
    ("card", "data", "settings", "message"),
    [
        (CARD.replace("rent", "tenant"), book(), {}, "home: .* rows have a level .* The first is 'rent'"),
        (CARD.replace("debt,missing,0\n", ""), book(), {}, "debt: .* a missing value .* a bin `missing`"),
        (CARD, book().drop(columns="step"), {}, "no column 'step'"),
        (CARD, book(), {"exclude": "step"}, "step is a variable of the card"),
        (CARD, book().assign(bad=book(seed=1).bad), {}, "no better than chance"),
        (CARD, book(), {"scorecard": {"pdo": 20}}, "only part of a scale"),
        (
            CARD,
            book(),
            {"scorecard": {"base_score": 600, "base_odds": 50, "pdo": 20}},
            "scale in the settings predicts",
        ),
        (CARD, book(), {"scorecard": {"base_score": 500, "base_odds": 5, "pdo": 80}}, "scale in the settings predicts"),
        (negated(CARD), book(), {"scorecard": {"grades": {"A": 0.1, "B": 1}}}, "higher score is riskier"),
        (CARDS / "toad_apart.json", LOANS.assign(bad=1 - LOANS.bad), {}, "bads have the higher scores"),
        (CARDS / "scorecardpy_bins.csv", LOANS.assign(bad=1 - LOANS.bad), {}, "Check --bad"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) and "\n" not in value else "",
)
def test_a_card_that_the_data_contradicts_is_not_published(here, card, data, settings, message):
    with pytest.raises(InputError, match=message):
        imported(card, data, **settings)
    assert not list(here.glob("binloom-store/versions/*"))


def test_pd_is_a_regression_on_the_score_unless_a_scale_is_given():
    rows = book()
    score = by_hand(rows)
    ours = scored(rows, imported(CARD, rows), output="points")
    assert (ours["score"] == score).all() and {*ours["step_points"]} == {20, -17}
    assert np.allclose(ours["pd"], sm.Logit(rows.bad, sm.add_constant(score)).fit(disp=0).predict(), atol=1e-7)
    moved = scored(rows, imported(CARD, rows, scorecard={"bad_rate": 0.03}), output="points")
    assert (moved["score"] == score).all() and moved["pd"].mean() == pytest.approx(0.03)
    version = imported(CARD, rows, scorecard={"base_score": 500, "base_odds": 5, "pdo": 20})
    assert np.allclose(scored(rows, version, output="points")["pd"], 1 / (1 + 5 * 2 ** ((score - 500) / 20)))
    assert any("follows the scale in the settings" in note for note in version.manifest.card.notes)


def test_a_card_on_which_higher_is_riskier_is_the_mirror_of_the_other(here):
    rows, later = book(months=("2026-01", "2026-02")), book(6000, seed=1, months=("2026-03", "2026-04", "2026-05"))
    found = []
    for store, card in (("safer", CARD), ("riskier", negated(CARD))):
        version = imported(card, rows, period="month", store=store)
        challenger = publish(later, store, period="month", scorecard={})
        tables = {name: version.table(name) for name in ("performance", "cutoffs")}
        tables |= {name: challenger.table(name) for name in ("comparison", "swap")}
        tables["scored"] = scored(later, version, output="points")[["pd", "reason_1", "reason_2", "reason_3"]]
        tables["months"] = monitored(later, version)["monitoring_score"][["gini", "predicted"]]
        found.append(tables)
    found[1]["cutoffs"]["cut_off"] *= -1
    found[1]["comparison"].loc[0, "cut_off"] *= -1
    for name in found[0]:
        pd.testing.assert_frame_equal(found[0][name], found[1][name], rtol=1e-7)
    assert found[1]["performance"]["gini"][0] == pytest.approx(2 * roc_auc_score(rows.bad, -by_hand(rows)) - 1)
    gaps = scored(rows, version, output="points").filter(like="_points").pipe(lambda points: points - points.mean())
    first = scored(rows, version, output="points")["reason_1"].dropna().str.partition(":")[0]
    assert (first + "_points" == gaps.idxmax(axis=1)[first.index]).all()


@pytest.mark.parametrize("dialect", DIALECTS)
def test_right_closed_edges_and_long_points_hold_in_every_engine(request, dialect):
    # Each of these points fits 32 bits, and their sum does not.
    card = CARD.replace("base,,500\n", "").replace("-2.5", "-2.50000001")
    version = imported(card, book().round(1))
    rows = book(40).assign(debt=np.resize([-0.7, 0, -0.0, 0.7, 0.7001, 1e-30, np.nan, -0.6999], 40))
    expected = (by_hand(rows) - 500 - 1e-8 * ((rows.debt > 0) & (rows.debt <= 0.7))).to_numpy()
    sql, run = export_sql(version.spec, 1, "loan", "order", dialect), request.getfixturevalue(f"{dialect}_engine")
    for given in (rows, rows.astype({"debt": "float32"})):
        theirs = run(pa.Table.from_pandas(given), sql).set_index("loan").loc[rows.loan]
        for result in (theirs, scored(given, version, output="points")):
            assert np.allclose(result["score"], expected, rtol=0, atol=1e-12)
        assert np.allclose(load("binloom-store").transform(given)["debt_woe"], theirs["debt_woe"], rtol=1e-14)


def test_an_imported_version_lives_like_any_other(cli, here):
    rows = book(months=("2026-01", "2026-02")).round(1)
    rows.assign(junk=["x", *range(len(rows) - 1)]).to_csv("loans.csv", index=False)
    book(6000, seed=1, months=("2026-03", "2026-04", "2026-05")).round(1).to_csv("later.csv", index=False)
    (here / "card.csv").write_text(CARD)
    roles = ("--target", "bad", "--id", "loan", "--period", "month")
    first = cli("import", "card.csv", "loans.csv", *roles)
    assert first.code == 0 and "pd was calibrated on the data" in first.out and "1 is the champion" in first.out
    assert "already made version 1" in cli("import", "card.csv", "loans.csv", *roles).out
    assert hashlib.sha256(CARD.encode()).hexdigest() in cli("show", "manifest").out
    assert "it was imported" in cli("reproduce", 1).out
    assert cli("monitor", "later.csv").code == 0
    for form in ("sql", "xlsx", "json"):
        assert cli("export", "--format", form, "--out", f"out.{form}").code == 0
    assert "against the champion's" in cli("rebin", "later.csv", *roles, "--scorecard").out
    assert cli("diff", 1, 2).code == cli("reproduce", 2).code == cli("versions").code == 0
    decided = pd.read_parquet("binloom-store/versions/v0002/variables.parquet").set_index("variable")
    assert "settings_changed" not in {*decided["cause"]} and decided.at["step", "decision"] in ("keep", "refresh")
    performance = pd.read_parquet("binloom-store/versions/v0001/performance.parquet")
    assert performance["held_out"].isna().all() and not performance["basis"].str.contains("fitted").any()


def test_later_settings_recut_only_what_they_change():
    rows, manual = book(), {"step": {"cuts": [0.5]}}
    imported(CARD, rows, variables=manual)
    causes = publish(rows, variables=manual | SPECIAL["variables"]).table("variables").set_index("variable")["cause"]
    assert list(causes.index[causes == "settings_changed"]) == ["step"]


def test_samples_weights_and_constant_columns_are_counted():
    rows = book().assign(step=1.0, w=np.resize([1, 2.5], 3000), branch=np.resize(["a", "b", "c"], 3000))
    version = imported(CARD, rows, weight="w", where="branch != 'c'", samples={"b": "branch = 'b'"})
    assert version.table("performance").set_index("sample")["rows"].to_dict() == {"main": 1000, "b": 1000}
    step = version.table("bins").query("variable == 'step'")
    assert step["weighted_obs"].tolist() == [0, pytest.approx(rows.w[::3].sum())]


def test_binloom_s_own_points_table_comes_back_the_same(cli):
    rows = book()
    fitted = publish(rows, scorecard={}, exclude=["loan", "month"], **SPECIAL)
    version = imported(cli("show", "scorecard", "--format", "csv").out, rows)
    ours, again = (scored(rows, made, output="points") for made in (fitted, version))
    assert (ours["score"] == again["score"]).all() and np.allclose(ours["pd"], again["pd"], atol=1e-3)
    for old, new in zip(fitted.spec.scorecard.terms, version.spec.scorecard.terms, strict=True):
        assert new.coefficient == pytest.approx(old.coefficient, abs=0.01) and new.average == old.average
    assert version.spec.scorecard.intercept == pytest.approx(fitted.spec.scorecard.intercept, abs=0.01)


def test_labels_as_people_type_them_are_read_or_named(here):
    loans = book(3000).assign(rate=lambda f: (f.step + 5) / 50, income=lambda f: (f.step + 5) * 8000)
    card = 'variable,bin,points\nrate,< 10%,30\nrate,>= 10%,10\nincome,"<= 40,000",9\nincome,"> 40,000",1\n'
    (here / "typed.csv").write_text(card)
    spec = imported("typed.csv", loans).spec
    assert (spec.variable("rate").cuts, spec.variable("income").cuts) == ((0.1,), (np.nextafter(40_000, np.inf),))
    wrong = {"home,rentt,-9\nhome,else,0": "The data has 'rent'", "late,1-2,-9\nlate,else,0": "'1-2' is not a range"}
    for lines, message in wrong.items():
        (here / "typed.csv").write_text(card + lines)
        with pytest.raises(InputError, match=message):
            imported("typed.csv", loans)
