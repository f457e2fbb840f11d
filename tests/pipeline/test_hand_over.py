"""The Python file, PMML and the SQL of points, each run as its users would, against `score`."""

import csv
import json
import runpy
from decimal import Decimal
from pathlib import Path
from random import Random

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from books import book, publish, scored
from engines import DIALECTS, duckdb_engine, mysql_engine, postgres, postgres_engine, spark_engine, sqlite_engine  # noqa: F401
from scorers import pmml_engine, python_engine  # noqa: F401
from test_export import awkward, edge_rows  # noqa: F401
from test_one_meaning import COMMA, DOLLARS, PERCENT, PLAIN, fitted

from binloom.binning.spec import Bin, Scorecard, Spec, Term, Variable
from binloom.binning.spec.expression import Node, parse_value
from binloom.binning.spec.inputs import Input
from binloom.errors import InputError
from binloom.export.card import Card
from binloom.export.sql import export_sql
from binloom.export.targets import export_pmml, export_python
from binloom.store import Store

pytestmark = [pytest.mark.usefixtures("here"), pytest.mark.filterwarnings("ignore::UserWarning")]

TARGETS = ["python", "pmml", *DIALECTS]
FORMAT_1 = Path(__file__).parents[1] / "system" / "format_1"


def run(request, target, spec, table, version=1):
    """What an export gives for the rows, in their order. The table has an id, `n`."""
    card, engine = Card(spec, version, "n", "points"), request.getfixturevalue(f"{target}_engine")
    if target in ("python", "pmml"):
        found = engine(table, (export_python if target == "python" else export_pmml)(card))
        return found.drop(columns="n", errors="ignore").rename(columns={"scorecard_grade": "grade"})
    needed = table.select(["n", *card.columns])
    found = engine(needed, export_sql(spec, version, "n", "order", target, "points"))
    return found.sort_values("n", ignore_index=True).drop(columns="n")


def assert_same(found, expected):
    expected = expected.drop(columns="n", errors="ignore")
    assert list(found) == list(expected)
    np.testing.assert_allclose(found["pd"], expected["pd"], rtol=1e-13)  # each has its own EXP
    for name in expected.columns.drop("pd"):
        assert found[name].astype(object).fillna("-").tolist() == expected[name].astype(object).fillna("-").tolist(), (
            name
        )


def assert_equals_score(request, target, version, table):
    expected = scored(table, version, output="points", max_unseen_share=1)
    assert_same(run(request, target, version.spec, table, version.number), expected)


def acceptance(cli, version):
    """The acceptance rows' inputs, and their expected outputs."""
    flags = ["--store", version.path.parents[1], "--output", "points", "--acceptance", "rows.parquet"]
    ran = cli("export", "--format", "sql", "--out", "points.sql", *flags)
    assert ran.code == 0, ran.err
    rows = pq.read_table("rows.parquet")
    expected = rows.to_pandas().filter(regex="^expected_|^spec_version$")
    inputs = rows.drop_columns([*expected, "acceptance_case", "spec_hash"])
    inputs = inputs if "n" in inputs.column_names else inputs.append_column("n", pa.array(range(len(rows))))
    return inputs, expected.rename(columns=lambda name: name.removeprefix("expected_"))


@pytest.mark.parametrize("target", TARGETS)
def test_edges_and_awkward_text(request, target, awkward):  # noqa: F811
    table = edge_rows(infinite=target != "mysql")
    if target in ("python", "pmml"):  # they are sent doubles
        table = table.set_column(2, 'a"b', table['a"b'].cast(pa.string()).cast(pa.float64()))
    assert_equals_score(request, target, awkward, table)


NAME = 'line\nbreak """ \\ <&> {{ 收入 }}'
HOMES = ["own\r\nhouse", 'say "hi"', "ends\\", "]]> &amp;", "自有", "a\tb", "{{ 1 }}"]


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    """Numbers as people write them, and an input that is named as an output is."""
    loans, random = book(8000), np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "n": range(len(loans)),
            "rate": (loans.debt / 20 + 0.02).map("{:.1%}".format, na_action="ignore"),
            "fee": loans.step.map(lambda value: f"${1000 * value:,.2f}"),
            "size": (loans.bad + random.normal(0, 3, len(loans))).map(lambda value: f"{value:.2f}".replace(".", ",")),
            "late": loans.late.mask(loans.index % 50 == 0, -999),
            NAME: np.take(HOMES, (random.integers(0, 4, len(loans)) + 3 * (loans.home == "rent"))),
            "grade": random.choice(["A", "B"], len(loans)),
            "channel": random.choice(["web", "shop"], len(loans)),
            "bad": loans.bad,
        }
    )
    settings = {
        "read": {"missing": [-999, "unknown"]},
        "variables": {"late": {"special": [-9]}, "grade": {"groups": [["A"], ["B"]]}},
        "scorecard": {"include": ["grade"], "grades": {"A": 0.05, "B": 0.2, "C": 1}, "decimals": 0},
        "rules": {"live": {"dear": "rate > 0.125", "shop": "channel = 'shop' AND late >= 2"}, "budget": 0.5},
    }
    return publish(frame, tmp_path_factory.mktemp("s"), id="n", exclude=["channel"], where="fee > -2500", **settings)


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("name", ["awkward", "written"])
def test_acceptance_rows(request, cli, target, name):
    version = request.getfixturevalue(name)
    inputs, expected = acceptance(cli, version)
    assert_same(run(request, target, version.spec, inputs), expected)


def test_acceptance_rows_reach_every_bin_rule_and_grade_and_are_what_score_gives(cli, written):
    inputs, expected = acceptance(cli, written)
    assert_same(scored(inputs, written, output="points", max_unseen_share=1).drop(columns="n"), expected)
    for term in written.spec.scorecard.terms:
        assert {*expected[f"{term.variable}_points"]} == {*term.points}
    assert {*expected["grade"]} == {*"ABC"}
    cases = pd.read_parquet("rows.parquet").set_index("acceptance_case")
    assert cases["expected_reject"][["rate: '12.5%'", "rate: '12.500000000000003%'"]].tolist() == [0, 1]
    assert cases["expected_out_of_scope"][["fee: '($2500.0)'", "fee: '($2499.9999999999995)'"]].tolist() == [1, 0]


def test_acceptance_rows_stand_either_side_of_a_ratio_rule(cli, tmp_path):
    loans = book(4000)
    frame = loans.assign(n=range(len(loans)), owed=loans.debt.abs() + 1, income=loans.step.abs() + 3)
    version = publish(
        frame, tmp_path / "s", id="n", scorecard={}, rules={"live": {"stretched": "owed / income > 0.37"}}
    )
    inputs, expected = acceptance(cli, version)
    inputs = inputs.to_pandas()
    near = (inputs.owed / inputs.income / 0.37 - 1).abs() < 1e-4
    assert {*expected["reject"][near]} == {0, 1}
    assert not inputs.income.between(0, 1e-50, inclusive="neither").any()


@pytest.mark.parametrize("ending", ["csv", "json"])
def test_the_python_file_passes_its_own_acceptance_file(cli, written, ending):
    flags = ["--store", written.path.parents[1], "--out", "card.py", "--acceptance", f"rows.{ending}"]
    assert [cli("export", "--format", "python", *flags).code for _ in "12"] == [0, 0]
    score = runpy.run_path("card.py")["score"]
    with Path(f"rows.{ending}").open(encoding="utf-8", newline="") as file:
        rows = json.load(file) if ending == "json" else list(csv.DictReader(file))
    assert len(rows) > 100
    assert {row["spec_hash"] for row in rows} == {written.spec.hash}
    for row in rows:
        found = score(row)
        assert (found["score"], found["reason_1"] or "") == (
            float(row["expected_score"]),
            row["expected_reason_1"] or "",
        )


REAL_SETS = {
    "cs-training.csv": "SeriousDlqin2yrs",
    "UCI_Credit_Card.csv": "default.payment.next.month",
    "heloc_dataset_v1.csv": {"column": "RiskPerformance", "bad": ["Bad"]},
    "hmeq.csv": "BAD",
    "germancredit.csv": {"column": "creditability", "bad": ["bad"]},
    "lendingclub_2007_2011.csv": {"column": "loan_status", "bad": ["Charged Off"], "good": ["Fully Paid"]},
}


@pytest.fixture(scope="module", params=REAL_SETS)
def real(request, public, tmp_path_factory):
    frame = pd.read_csv(public / request.param, low_memory=False).reset_index(names="n")
    frame = frame.filter(regex="^(?!Unnamed|total_pymnt|total_rec_|recoveries|collection_|last_|next_|.*settlement_)")
    settings = {"rules": {}, "scorecard": {"grades": {"A": 0.03, "B": 0.15, "C": 0.4, "D": 1}}}
    settings["binning"] = {"special": [-9, -8, -7]} if "heloc" in request.param else {}
    version = publish(frame, tmp_path_factory.mktemp("s"), id="n", target=REAL_SETS[request.param], **settings)
    table = pa.Table.from_pandas(frame[["n", *Card(version.spec, 1, "n", "points").columns]])
    return version, table, scored(table, version, output="points")


@pytest.mark.slow
@pytest.mark.parametrize("target", TARGETS)
def test_every_row_of_a_real_set_and_its_acceptance_rows(request, cli, real, target):
    version, table, expected = real
    for rows, answers in [(table, expected), acceptance(cli, version)]:
        assert_same(run(request, target, version.spec, rows), answers)


def by_hand(points, averages, decimals=2):
    """A card whose variables are each cut at 1, 2 and so on. The last of a variable's points is for missing."""
    variables, terms = [], []
    for place, (own, average) in enumerate(zip(points, averages, strict=True)):
        edges = [None, *range(1, len(own) - 1), None]
        bins = [Bin(kind="range", label=str(i), woe=0, lower=edges[i], upper=edges[i + 1]) for i in range(len(own) - 1)]
        variables.append(
            Variable(name=f"x{place}", type="numeric", bins=(*bins, Bin(kind="missing", label="?", woe=0)))
        )
        terms.append(Term(variable=f"x{place}", coefficient=-1, points=own, average=average))
    card = Scorecard(intercept=0, terms=terms, offset=3, factor=28, decimals=decimals)
    return Spec(variables=variables, scorecard=card, inputs=[Input(name=v.name, kind="number") for v in variables])


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(("size", "sign"), [(1, 1), (60, 1), (7, -1)])
def test_reasons_on_cards_that_are_full_of_ties(request, target, size, sign):
    """With the sign -1, a higher score is riskier."""
    random = Random(size)
    points = [[random.randint(-4, 4) + 10 * (i % 3) for _ in range(6)] for i in range(size)]
    tenths = [random.choice([0, 1, 4, 5, 6]) + 100 * (i % 3) for i in range(size)]
    spec, rows, expected = by_hand(points, [tenth / 10 for tenth in tenths]), [], []
    spec = spec.changed(scorecard=spec.scorecard.model_copy(update={"base": 12345, "factor": sign * 28.0}))
    for n in range(200):
        bins = [random.randrange(6) if random.random() < n / 200 else own.index(max(own)) for own in points]
        rows.append({"n": n} | {f"x{i}": None if b == 5 else b + 0.5 for i, b in enumerate(bins)})
        gaps = sorted((sign * (10 * points[i][b] - tenths[i]), i, "01234?"[b]) for i, b in enumerate(bins))
        reasons = [f"x{i}: {label}" for gap, i, label in gaps if gap <= -5]
        total = 12345 + sum(own[b] for own, b in zip(points, bins, strict=True))
        expected.append([total / 100, *[*reasons, *"---"][:3]])
    found = run(request, target, spec, pa.Table.from_pylist(rows))
    assert found.filter(regex="^score|^reason").astype(object).fillna("-").to_numpy().tolist() == expected


@pytest.mark.parametrize("target", TARGETS)
def test_a_card_with_one_bin_and_no_reasons(request, target):
    found = run(request, target, by_hand([[7, 7]], [7.0], 0), pa.table({"n": [0, 1], "x0": [-5.0, None]}))
    assert (found["score"].tolist(), found["reason_1"].isna().all()) == ([7, 7], True)


@pytest.mark.parametrize("target", TARGETS)
def test_a_format_1_version_gives_what_its_release_scored(request, target):
    version, expected = Store(FORMAT_1 / "store").version("champion"), pd.read_parquet(FORMAT_1 / "points.parquet")
    table = pq.read_table(FORMAT_1 / "applications.parquet", columns=list(version.spec.by_name))
    found = run(request, target, version.spec, table.append_column("n", pa.array(range(len(table)))), version.number)
    assert_same(found, expected.drop(columns=[version.manifest.settings.id, "reject_late_high"]))


CONDITIONS = [
    "a < 1 OR NOT b >= 2",
    "NOT (a BETWEEN -1 AND b AND t <> 'x')",
    "a NOT IN (1, 2) AND t NOT IN ('x', 'it''s')",
    "a IN (b, NULL) OR NOT a IN (2, NULL)",
    "a IS NULL OR (t IS NOT NULL AND (b > 0) IS NOT TRUE)",
    "coalesce(a, b, 2) * -2 + abs(b) - 1 <= -3",
    "a / b > 0.5",
    "1 - a / (b - a) * 100 < 0",
    "a / nullif(b, 0) >= 1",
    "a >= 0.5 * 4 - 1 AND A <> '2'",
    "CASE WHEN t = 'x' THEN a WHEN b > 1 THEN 5 END > 1",
    "NOT flag OR (flag = true AND a)",
    "code IN (1, 2) AND flag <> false",
]


def with_rule(condition):
    spec = by_hand([[1, 2, 3]], [2.0])
    kinds = {"a": "number", "b": "number", "t": "text", "flag": "text", "code": "text", "day": "date"}
    inputs = [*spec.inputs, *(Input(name=name, kind=kind) for name, kind in kinds.items())]
    return spec.changed(inputs=inputs, live_rules={"rule": condition}, rule_set=(), scope=(condition,))


@pytest.mark.parametrize("target", TARGETS)
def test_conditions_hold_where_they_do_in_duckdb(request, duckdb_engine, target):  # noqa: F811
    numbers, random = [-1.0, 0.0, 1.0, 2.0, None], Random(0)
    texts = {"t": ["x", "X", "it's", None], "flag": ["True", "no", "Y", None], "code": ["1", "02", "3", None]}
    rows = [{"a": a, "b": b} | {k: random.choice(v) for k, v in texts.items()} for a in numbers * 4 for b in numbers]
    table = pa.Table.from_pylist([row | {"n": n, "x0": 1.0} for n, row in enumerate(rows)])
    for condition in CONDITIONS:
        holds = duckdb_engine(table, f'SELECT CASE WHEN {condition} THEN 1 ELSE 0 END AS y FROM "order"')["y"]
        found = run(request, target, with_rule(condition), table)
        assert 0 < holds.mean() < 1
        assert found["reject"].tolist() == holds.tolist() == (1 - found["out_of_scope"]).tolist(), condition


@pytest.mark.parametrize("export", [export_python, export_pmml])
@pytest.mark.parametrize("condition", ["t LIKE 'x%'", "day > '2020-01-01'", "LN(a) > 1", "t || 'x' = 'xx'", "t = a"])
def test_a_condition_that_cannot_be_expressed_is_named(export, condition):
    with pytest.raises(InputError, match="cannot express") as stop:
        export(Card(with_rule(f"b > 1 AND {condition}"), 1, None, "points"))
    assert f"b > 1 AND {condition}. It stops at " in str(stop.value)


@pytest.mark.parametrize(("condition", "says"), [("t > 'm'", "order of texts"), ("t = 'a\x01'", "XML has no")])
def test_what_only_pmml_cannot_hold(condition, says):
    card = Card(with_rule(condition), 1, None, "points")
    assert scorer(card.spec)({"x0": 1, "t": "a\x01" if "=" in condition else "z"})["reject"] == 1
    with pytest.raises(InputError, match=says):
        export_pmml(card)


def test_an_expression_is_a_tree_whose_constants_multiply_as_decimals():
    tree = parse_value("Debt / (0.1 * 3)", {"debt": Input(name="debt", kind="number")})
    sides = Node("column", "number", value="debt"), Node("constant", "number", value=0.3)
    assert tree == Node("/", "number", sides)


def scorer(spec):
    Path("card.py").write_text(export_python(Card(spec, 1, None, "points")), encoding="utf-8")
    return runpy.run_path("card.py")["score"]


def with_points(spec):
    """Each bin's points are its id."""
    terms = [Term(variable=v.name, coefficient=-1, points=range(len(v.bins)), average=0) for v in spec.variables]
    return spec.changed(scorecard=Scorecard(intercept=0, terms=terms, offset=0, factor=20, decimals=0))


def outcome(function, *arguments):
    try:
        return function(*arguments)
    except (InputError, ValueError) as error:
        assert "Column 'x'" in str(error)
        return "refused"


def damaged_numbers(train, count):
    """Numbers with a piece added or taken away."""
    random, cells = (
        Random(0),
        ["1.234", "1,234", "true", "inf", "NAN", "Unknown", " -999.0", "-1", "refused", "", "5%-"],
    )
    for _ in range(count):
        pieces = [*random.choice([*map(str, train), "-1,234.5", "(1.234,5)", "1 234", "1e3", "0.05", "1,23,456"])]
        place = random.randrange(len(pieces) + 1)
        pieces[place : place + random.randrange(2)] = random.choice(["", *"001,. -+−()%$€e'"])
        cells.append("".join(pieces))
    return cells


def numeric(train):
    cuts = [0.06, 0.125, 0.2] if train is PERCENT else [2, 20, 100, 300]
    binner = fitted(train, {"missing": [-999, "unknown"]}, cuts=cuts, special=[-1, "refused"])
    return binner, lambda cell: binner.transform(pa.table({"x": [cell]}), output="bin")["x_bin"][0].as_py()


@pytest.mark.parametrize("train", [PLAIN, [1, 20, 3000], COMMA, PERCENT, DOLLARS], ids=lambda cells: str(cells[0]))
def test_the_python_file_reads_and_refuses_the_numbers_that_binloom_does(train):
    binner, expected = numeric(train)
    score, typed = scorer(with_points(binner.spec_)), [0, 12.5, -999, True, np.float32(0.1), Decimal("0.10"), np.nan]
    for cell in [*damaged_numbers(train, 150), *typed]:
        assert outcome(lambda cell: score({"x": cell})["score"], cell) == outcome(expected, cell), cell


@pytest.mark.parametrize("train", [COMMA, PERCENT, DOLLARS], ids=lambda cells: cells[0])
def test_pmml_reads_no_text_as_a_number_that_binloom_does_not(pmml_engine, train):  # noqa: F811
    binner, expected = numeric(train)
    cells = [*train, *damaged_numbers(train, 100)]
    found = pmml_engine(pa.table({"x": cells}), export_pmml(Card(with_points(binner.spec_), 1, None, "points")), True)
    assert len(train) + 10 < found["score"].count() < len(cells)
    assert found["errors"].str.contains("Column 'x' must hold numbers").sum() > 20
    for cell, points in zip(cells, found["score"], strict=True):
        assert points == outcome(expected, cell) or (pd.isna(points) and cell not in train), cell


@pytest.mark.parametrize("target", ["python", "pmml"])
@pytest.mark.parametrize("match_case", [False, True])
def test_spellings_of_levels(request, target, match_case):
    levels = ["ab", "AB", "é", "Na", "İzmir", "Maße", "1.1", "1.10", "4", "40", "007", "2020-01-02"]
    binner = fitted(levels, {"missing": ["none", -1]}, groups=[[level] for level in levels], match_case=match_case)
    cells = [*levels, "Ab", "e", "e\u0301", "É\t", "NA", "na", "İZMIR", "MASSE", "1.100", "4.00", "40.0", "7", "007.0"]
    cells += ["2020-01-02 00:00:00", "NONE", "-1.00", "", "\u00a0", "true", None]
    table = pa.table({"n": range(len(cells)), "x": cells})
    expected = binner.transform(table.select(["x"]), output="bin")["x_bin"].to_pylist()
    assert run(request, target, with_points(binner.spec_), table)["score"].tolist() == expected


def test_the_python_file_and_absent_columns():
    score = scorer(with_rule("a > 1"))
    assert score({" X0": 5, "A": 2, "other": object()}) == score({"x0": 5, "a": 2})
    with pytest.raises(ValueError, match="no column 'x0'"):
        score({"a": 2})
    with pytest.warns(UserWarning, match="no 'a' to test a > 1"):
        assert not {"reject", "out_of_scope"} & {*score({"x0": 5})}


def test_the_command_names_the_version_and_refuses_clearly(cli):
    publish(book(), "plain")
    version = publish(book(), scorecard={}, rules={"live": {"odd": "home LIKE 'o%'"}})
    Path("kept").write_text("mine")
    for flags, says in [
        (["python", "--store", "plain"], "has no scorecard"),
        (["pmml", "--store", "plain"], "has no scorecard"),
        (["sql", "--store", "plain", "--output", "points"], "has no scorecard"),
        (["python"], "home LIKE 'o%'"),
        (["pmml", "--output", "woe"], "needs --format sql"),
        (["sql", "--acceptance", "rows.txt"], "ends in .csv"),
    ]:
        ran = cli("export", "--out", "kept", "--format", *flags)
        assert (ran.code, says in ran.err, Path("kept").read_text()) == (2, True, "mine"), ran.err
    card = Card(version.spec.changed(live_rules={}), 7, None, "points")
    for text in (export_python(card), export_pmml(card), export_sql(card.spec, 7, None, "t", "duckdb", "points")):
        assert f"version 7, spec hash {card.spec.hash}" in text[:300]


@pytest.mark.parametrize("output", [None, "woe", "bin", "label"])
def test_the_other_outputs_have_acceptance_rows_too(cli, sqlite_engine, output):  # noqa: F811
    publish(book(), id="loan", rules={"live": {"odd": "home LIKE 'ot%'"}})
    flags = ["--dialect", "sqlite", "--table", "order", *(["--output", output] if output else [])]
    assert cli("export", "--format", "sql", "--out", "x.sql", "--acceptance", "rows.parquet", *flags).code == 0
    rows = pq.read_table("rows.parquet")
    found = sqlite_engine(rows, Path("x.sql").read_text()).drop(columns=["loan", "spec_version"])
    assert found.add_prefix("expected_").to_dict() == rows.to_pandas().filter(like="expected_").to_dict()
    assert (f"debt_{output or 'woe'}" in found, "reject" in found) == (True, not output)


@pytest.mark.parametrize("trained", [["1", "20", "3000"], PLAIN, COMMA], ids=["whole", "point", "comma"])
def test_the_python_file_settles_a_decimal_mark_from_the_row_as_score_does(trained):
    frame = pd.DataFrame({"x": trained * 100, "y": [1, 2] * 150, "bad": [0, 0, 1, 1, 0] * 60})
    version = publish(frame, variables={"x": {"cuts": [10]}, "y": {"cuts": [2]}})
    score = scorer(with_points(version.spec))
    for row in ({"x": x, "y": y} for x in ("1.234", "1,234") for y in ("1", "1.5", "1,5")):
        expected = outcome(lambda row: scored(pd.DataFrame([row]), version, output="bin")["x_bin"][0], row)
        assert outcome(lambda row: score(row)["x_points"], row) == expected, row
