"""Derived variables: what they mean, in the flows, the estimators and every export."""

from datetime import date, datetime, timedelta
from random import Random

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from books import book, monitored, publish, scored
from engines import duckdb_engine, mysql_engine, postgres, postgres_engine, spark_engine, sqlite_engine  # noqa: F401
from scorers import pmml_engine, python_engine  # noqa: F401
from test_hand_over import TARGETS, acceptance, assert_same, run

import binloom
from binloom import Binner
from binloom.binning.spec import Bin, Derived, Scorecard, Spec, Term, Variable
from binloom.binning.spec.inputs import Input
from binloom.errors import InputError
from binloom.flows.draft import draft
from binloom.flows.reproduce import reproduce

pytestmark = [pytest.mark.usefixtures("here"), pytest.mark.filterwarnings("ignore::UserWarning")]

DERIVE = {
    "burden": "owed * 12 / Income",
    "history": "date_diff('month', opened, month)",
    "band": "CASE WHEN late = -9 THEN 'Unknown' WHEN burden > 3 AND home = 'rent' THEN 'Stretched' ELSE 'fine' END",
    "gap": "late - 9",
    "helper": "owed + 1",
}
SETTINGS = {
    "id": "n",
    "period": "month",
    "derive": DERIVE,
    "exclude": ["income", "helper"],
    "binning": {"special": [-9]},
    "read": {"missing": ["unknown"]},
    "scorecard": {"only": ["burden", "history", "band", "step"]},
    "rules": {"live": {"large": "helper > 900"}},
    "where": "coalesce(burden, 0) < 50",
}


def loans(rows=1500, seed=0, months=("2026-01", "2026-02")):
    frame, random = book(rows, seed, months), np.random.default_rng(seed)
    opened = pd.Timestamp("2020-01-01") - pd.to_timedelta(random.integers(0, 5000, rows) * (2 - frame.bad), "D")
    income = random.choice([0, -9, 900, 1500, 4000, np.nan], rows, p=[0.03, 0.03, 0.3, 0.3, 0.3, 0.04])
    frame = frame.assign(n=range(rows), owed=(300 * np.exp(frame.debt / 2)).round(2), income=income)
    return frame.assign(opened=opened.dt.strftime("%b-%Y").mask(frame.index % 40 == 0, "unknown")).drop(
        columns=["loan", "debt"]
    )


def by_pandas(frame):
    burden = frame.owed * 12 / frame.income.replace([0, -9], np.nan)
    opened, month = pd.to_datetime(frame.opened, format="%b-%Y", errors="coerce"), pd.to_datetime(frame.month)
    band = np.select([frame.late == -9, (burden > 3) & (frame.home == "rent")], ["Unknown", "Stretched"], "fine")
    history = (month.dt.year - opened.dt.year) * 12 + month.dt.month - opened.dt.month
    return pd.DataFrame({"burden": burden, "history": history, "band": band, "gap": frame.late.replace(-9, np.nan) - 9})


@pytest.fixture(scope="module")
def version(tmp_path_factory):
    folder = tmp_path_factory.mktemp("derive")
    loans().to_csv(folder / "loans.csv", index=False)
    return publish(str(folder / "loans.csv"), folder / "store", **SETTINGS)


def test_the_spec_holds_them_and_scoring_needs_only_the_raw_columns(version):
    spec, new = version.spec, loans(500, 1)
    assert spec.derived_by_name["band"].sql.count("(owed * 12 / Income) > 3") == 1
    assert spec.derived_by_name["burden"].columns == {"income": (-9,), "owed": (-9,)}
    assert ({"income", "helper"} & {*spec.by_name}, {*DERIVE} & {*spec.offered}) == (set(), set())
    assert (spec.variable("gap").codes, [*spec.variable("late").codes]) == ({}, [-9])
    found = scored(new.assign(burden="not this"), version, keep=["burden", "history", "band", "gap"])
    pd.testing.assert_frame_equal(found[["burden", "history", "band", "gap"]], by_pandas(new), check_dtype=False)
    assert "owed * 12 / Income" in (version.path / "report.html").read_text()
    assert reproduce.fn(store=str(version.path.parents[1])) == version
    with pytest.raises(InputError, match="no column 'income'"):
        scored(new.drop(columns="income").assign(burden=1), version)
    with pytest.raises(InputError, match=r"'opened' must hold dates.*'soon'"):
        scored(new.replace("unknown", "soon"), version)


@pytest.mark.parametrize("target", [*TARGETS, "load"])
def test_every_export_gives_what_score_does(request, version, target):
    new = loans(300, 2).assign(home=lambda frame: frame.home.mask(frame.n % 9 == 0, "RENT ").mask(frame.n == 1, "boat"))
    expected = scored(new, version, output="points")
    assert expected["reject"].any()
    if target == "load":
        found = binloom.load(version.path.parents[1]).transform(new, output="points").drop(columns="n")
    else:
        found = run(request, target, version.spec, pa.Table.from_pandas(new))
    assert_same(found, expected)


def test_acceptance_rows_reach_every_bin_of_a_derived_variable(request, cli, version):
    inputs, expected = acceptance(cli, version)
    for term in version.spec.scorecard.terms:
        bins = zip(version.spec.variable(term.variable).bins, term.points, strict=True)
        assert {*expected[f"{term.variable}_points"]} >= {points / 100 for b, points in bins if b.seen}
    for target in ("python", "sqlite"):
        assert_same(run(request, target, version.spec, inputs), expected)


def test_monitor_shows_an_absent_source_as_an_absent_variable(version):
    tables = monitored(loans(1500, 3, ["2026-03"]).drop(columns=["opened", "late"]), version)
    findings = tables["monitoring_findings"]
    assert {*findings["name"][findings["kind"] == "absent"]} >= {"history", "band"}
    assert tables["monitoring"].set_index("variable")["psi"]["burden"] < 0.05


def test_another_expression_is_recut_and_other_spacing_is_not(cli):
    frame, settings = loans(), {"id": "n", "exclude": ["income"], "scorecard": {"only": ["burden", "step"]}}
    publish(frame, derive={"burden": "owed / income", "twice": "2 * step", "old": "1 - late"}, **settings)
    changed = {"derive": {"burden": "12 * owed / income", "twice": "2*step -- as before"}}
    publish(frame, **settings | changed)
    variables = draft(frame, "bad", settings=settings | changed).tables["variables"].set_index("variable")
    assert variables["decision"][["burden", "twice"]].tolist() == ["recut", "keep"]
    assert "settings changed: derive" in variables["reason"]["burden"]
    assert "from  owed / income\n  to    12 * owed / income" in cli("diff", 1, 2).out


def test_the_estimators_give_the_flows_spec_and_keep_derive(tmp_path):
    frame, derive = loans().drop(columns="n"), {name: DERIVE[name] for name in ("burden", "history", "band")}
    keywords = {"derive": derive, "binning": {"special": [-9]}, "read": {"missing": ["unknown"]}}
    X, y = frame.drop(columns="bad"), frame.bad
    card = binloom.Scorecard(**keywords).fit(X, y, period="month")
    assert card.spec_hash == draft(frame, "bad", settings=keywords | {"scorecard": {}, "period": "month"}).spec.hash
    card.binner_.split("burden", 2.5)
    card.refit().save(tmp_path / "card.json")
    again = binloom.load(tmp_path / "card.json")
    assert again.derive == derive
    pd.testing.assert_frame_equal(again.points(X), card.points(X))
    card.save_settings(tmp_path / "binloom.yaml")
    binner = Binner.from_settings(tmp_path / "binloom.yaml").fit(X, y)
    assert binner.spec_.variable("burden") == card.spec_.variable("burden")
    assert [*binner.transform(X.to_numpy())] == [*binner.get_feature_names_out()]
    assert (binner.transform(X, output="label")["burden_label"] == "Missing").equals(by_pandas(X).burden.isna())


@pytest.mark.parametrize(
    ("derive", "says"),
    [
        ({"x": "ln(owed)"}, "last digit"),
        ({"x": "owed % 2"}, "cannot use owed % 2.*may use"),
        ({"x": "read_text(home)"}, "cannot use READ_TEXT"),
        ({"x": "owed - avg(owed)"}, "row's own columns"),
        ({"x": "lag(owed) OVER ()"}, "row's own columns"),
        ({"x": "owed + (SELECT 1 FROM 'other.csv')"}, "row's own columns"),
        ({"x": "owed; DROP TABLE source"}, "row's own columns"),
        ({"x": "owed +"}, "row's own columns"),
        ({"x": "y", "y": "x + 1"}, "reads itself"),
        ({"x": "y", "y": "BAD"}, "reads the target"),
        ({"x": "owes"}, "no column 'owes'.*owed"),
        ({"Owed": "income"}, "already has a column"),
        ({"x": "home * 2"}, "mixes a number with text.*home is text"),
        ({"x": "home > 'm'"}, "different orders"),
        ({"x": "month"}, "gives a date"),
        ({"x": "year(home)"}, "'home' must hold dates"),
        ({"x": "date_diff('week', month, month)"}, "cannot use"),
        ({"x": "month > '31/01/2020'"}, "as a date"),
        ({"x": " + ".join(["owed"] * 200)}, "too long"),
        ({"x": 5}, "give each name its SQL"),
    ],
)
def test_what_cannot_be_derived_is_named(derive, says):
    with pytest.raises(InputError, match=says):
        draft(loans(100), "bad", settings={"derive": derive})


def revealing(cases, inputs, codes):
    """A card whose points show each expression's value: its place, from 1, among the expected ones, or 0 if missing."""
    variables, terms, derived = [], [], []
    for place, (sql, expected) in enumerate(cases.items()):
        values, name = sorted({value for value in expected if value is not None}), f"v{place:02}"
        if is_text := isinstance(values[0], str):
            bins, points = [Bin(kind="categories", label="", woe=0, levels=[v]) for v in values], range(len(values))
        else:  # each value has a bin that holds nothing else
            edges = [None, *(edge for v in values for edge in (v, np.nextafter(v, np.inf) if v else 1e-200)), None]
            bins = [
                Bin(kind="range", label="", woe=0, lower=edges[i], upper=edges[i + 1]) for i in range(len(edges) - 1)
            ]
            points = [i // 2 if i % 2 else -2 for i in range(len(bins))]
        bins += [Bin(kind=kind, label="", woe=0) for kind in ("missing", "unseen")[: 1 + is_text]]
        variables.append(Variable(name=name, type="categorical" if is_text else "numeric", bins=bins))
        terms.append(Term(variable=name, coefficient=-1, points=[*(p + 1 for p in points), 0, -1][: len(bins)]))
        derived.append(Derived(name=name, sql=sql, columns={i.name: codes.get(i.name, ()) for i in inputs}))
    made = [Input(name=v.name, kind="number" if v.type == "numeric" else "text") for v in variables]
    card = Scorecard(intercept=0, terms=terms, offset=0, factor=200, decimals=0)
    return Spec(variables=variables, derived=derived, scorecard=card, inputs=[*inputs, *made])


def assert_gives(request, target, cases, table, inputs, codes=None):
    spec = revealing(cases, inputs, codes or {})
    table = table.append_column("n", pa.array(range(len(table))))
    if target == "binloom":
        found = Binner()._hold(spec, [], {}, [], None).transform(table, output="points").to_pandas()
    else:
        found = run(request, target, spec, table)
    for place, (sql, expected) in enumerate(cases.items()):
        values = [None, *sorted({value for value in expected if value is not None}), "another value"]
        assert [values[int(points)] for points in found[f"v{place:02}_points"]] == expected, sql


N = None
#: On the rows of the test below. -9 is a special code of `a`.
MEANINGS = {
    "a / b": [3.5, N, N, N, N, 2.5 / 3, 0, N],
    "coalesce(a / b, a, -1)": [3.5, 1, -1, -1, -1, 2.5 / 3, 0, -1],
    "a < 0": [0, 0, 1, N, 0, 1, 0, 0],
    "a + 0 < 0": [0, 0, N, N, N, 1, 0, N],
    "a IS NULL OR a IN (-9, 1)": [0, 1, 1, 1, 0, 0, 0, 0],
    "NOT a BETWEEN 0 AND b": [1, 1, 1, N, 1, 1, 1, N],
    "least(a, b, 1.5) + greatest(a, 0)": [8.5, 1, N, N, N, -3, -4, N],
    "floor(a) * 1e10 + ceil(a)": [7e10 + 7, 1e10 + 1, N, N, N, -3e10 - 2, 0, N],
    "floor(b * 1e10) / 7": [2e10 / 7, 0, 1e10 / 7, 1e10 / 7, 1e10 / 7, -3e10 / 7, -4e10 / 7, N],
    "round(a)": [7, 1, N, N, N, -3, 0, N],
    "round(b / 3, 2) + round(b * 10, -2)": [0.67, 0, 0.33, 0.33, 0.33, -1, -1.33, N],
    "b * 0": [0, 0, 0, 0, 0, 0, 0, N],
    "sqrt(b)": [2**0.5, 0, 1, 1, 1, N, N, N],
    "abs(-nullif(a, 7))": [N, 1, N, N, N, 2.5, 0, N],
    "(b > 0) / (2 + (b > 0))": [1 / 3, 0, 1 / 3, 1 / 3, 1 / 3, 0, 0, N],
    "CASE t WHEN 'it''s' THEN '<&>' WHEN 'x' THEN 'X' ELSE coalesce(t, 'x') END": ["X", "<&>", "x", "yes", "no"]
    + ["X"] * 3,
    "IF(t, b, NULL)": [N, N, N, 1, N, N, N, N],
}


@pytest.mark.parametrize("target", ["binloom", *TARGETS])
def test_operators_have_one_meaning(request, target):
    vast = 1.7e308 if target == "mysql" else np.inf
    a, b = [7, 1, -9, None, vast, -2.5, 0, vast], [2.0, 0, 1, 1, 1, -3, -4, None]
    table = pa.table({"a": a, "b": b, "t": ["x", "it's", None, "yes", "no", "x", "x", "x"]})
    inputs = [Input(name="a", kind="number"), Input(name="b", kind="number"), Input(name="t", kind="text")]
    assert_gives(request, target, MEANINGS, table, inputs, {"a": (-9,)})


@pytest.mark.parametrize("target", ["binloom", *TARGETS])
def test_dates_have_one_meaning(request, target):
    random = Random(0)
    days = [date(2000, 2, 29), date(2000, 3, 1), date(1999, 12, 31), date(1970, 1, 1), date(2024, 2, 29)]
    days += [date(2001, month, 13) + timedelta(365 * random.randrange(-30, 60)) for month in range(1, 13)]
    forms = ["%Y-%m-%d", "%Y/%m/%d", "%Y-%m-%dT10:30:00", "%m/%d/%Y", "%-m/%-d/%Y", "%Y%m%d", "%d-%b-%Y", "%d%b%Y"]
    forms += ["%Y-%m", "%Y%m", "%b-%Y", "%b-%y", "%m/%Y"]
    texts = [day.strftime(forms[place % len(forms)]) for place, day in enumerate(days)]
    read = [day if "d" in forms[place % len(forms)] else day.replace(day=1) for place, day in enumerate(days)]
    pairs = list(zip(read, ends := days[::-1], strict=True))
    cases = {
        "e - d": [(e - d).days for d, e in pairs],
        "datediff('day', DATE '1900-02-28', d)": [(d - date(1900, 2, 28)).days for d in read],
        "months_between(e, d)": [12 * (e.year - d.year) + e.month - d.month for d, e in pairs],
        "date_diff('year', d, e) * 100 + month(d)": [100 * (e.year - d.year) + d.month for d, e in pairs],
        "year(greatest(d, e)) + (d >= '2000-03-01')": [max(d, e).year + (d >= days[1]) for d, e in pairs],
    }
    typed = [datetime(e.year, e.month, e.day, 23) for e in ends] if target in ("duckdb", "postgres", "python") else ends
    typed = [*map(str, ends)] if target == "pmml" else typed
    table = pa.table({"d": [*texts, None, "N/A", "Unknown"], "e": [*typed, *typed[:2], None]})
    inputs = [Input(name="d", kind="date", date_order="mdy", missing=["unknown"]), Input(name="e", kind="date")]
    assert_gives(request, target, {sql: [*values, N, N, N] for sql, values in cases.items()}, table, inputs)


@pytest.mark.parametrize("target", TARGETS)
def test_an_export_stops_at_a_date_that_it_cannot_read(request, target):
    inputs = [Input(name="d", kind="date")]
    for cell in ["soon", "2023-02-29", "01/02/2020", "010203"]:
        with pytest.raises(Exception, match="must hold dates"):
            assert_gives(request, target, {"year(d)": [2020]}, pa.table({"d": [cell]}), inputs)


@pytest.mark.slow
@pytest.mark.parametrize("target", TARGETS)
def test_awkward_names_worded_codes_and_dates_of_other_kinds(request, cli, target):
    """The sources are not binned, so only `derived` knows their codes."""
    frame, name = loans(), 'it\'s <a> "b" {{ 收入 }}'
    days = pd.to_datetime(frame.opened, format="%b-%Y", errors="coerce") + pd.to_timedelta(frame.n % 28, "D")
    frame = frame.assign(opened=days.dt.strftime("%d/%m/%Y"), month=frame.month.str.replace("-", "").astype(int))
    frame["net pay"] = frame.pop("income").map("${:,.0f}".format, na_action="ignore").replace("$-9", "refused")
    derive = {name: 'owed / "net pay"', "told": "\"net pay\" <> 'refused'", "days": "CAST(month AS DATE) - opened"}
    derive |= {"both": "CASE WHEN late > 0 THEN 'a\\''b; --' ELSE home END", "age": "2026 - year(opened)"}
    settings = {"exclude": ["net pay", "home"], "variables": {"net pay": {"special": ["refused"]}}}
    settings["variables"] |= {"told": {"cuts": [0.5]}}
    version = publish(frame, id="n", derive=derive, scorecard={"only": [name, "told", "days", "both"]}, **settings)
    expected = scored(frame, version, output="points")
    assert expected["told_points"][frame["net pay"] == "refused"].nunique() == 1 < expected["told_points"].nunique()
    for rows, answers in [(pa.Table.from_pandas(frame), expected), acceptance(cli, version)]:
        assert_same(run(request, target, version.spec, rows), answers)


def test_a_source_that_is_loaded_in_shares_gives_the_same_spec(version):
    for month, rows in loans().groupby("month"):
        rows.to_csv(f"{month}.csv", index=False)
    found = draft("2026-*.csv", "bad", settings=SETTINGS | {"runner": {"dask": "unused"}})
    assert found.spec.hash == version.spec.hash
