"""The exported SQL, in real engines, against `score`; and `score` against the table and `Binner`."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from books import publish, rows_in, scored
from engines import DIALECTS, duckdb_engine, mysql_engine, postgres, postgres_engine, spark_engine, sqlite_engine  # noqa: F401
from hypothesis import given, settings
from hypothesis import strategies as st

from binloom import Binner, load
from binloom.binning.spec import Spec
from binloom.export.sql import export_sql
from binloom.sql.compile import case, double
from binloom.sql.database import connect
from binloom.store import Store

pytestmark = pytest.mark.usefixtures("here")

LEVELS = [
    "order",
    "O'Neil",
    'a"b',
    "</script>",
    "=1+1",
    "[bold]",
    "../x",
    "违约",
    "a",
    "A",
    "é",
    "e",
    "b\\c",
    "x\n THEN",
]
CUTS = [-1e-7, 0, 0.1 + 0.2, 0.7, 1 / 3 + 1, 123456789.12345679, 1e22]


def assert_export_equals_score(request, dialect, version, table):
    pq.write_table(table, "new.parquet")
    ungated = {"max_unseen_share": 1}
    woes = scored("new.parquet", version, rules=True, **ungated)
    points = scored("new.parquet", version, output="points", **ungated)
    expected = pd.concat([woes, points.drop(columns=woes.columns, errors="ignore")], axis=1).filter(
        regex="^(?!reason_)"
    )
    sql = export_sql(version.spec, version.number, "n", "order", dialect)
    found = request.getfixturevalue(f"{dialect}_engine")(table, sql).sort_values("n", ignore_index=True)
    assert set(found) == set(expected)
    np.testing.assert_allclose(found.pop("pd"), expected.pop("pd"), rtol=1e-13)  # each engine has its own EXP
    pd.testing.assert_frame_equal(found[expected.columns], expected, check_exact=True, check_dtype=False)


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    random, rows = np.random.default_rng(0), 20_000
    frame = pd.DataFrame(
        {
            "n": range(rows),
            "select": random.choice([-5, *CUTS, -9, np.nan], rows),
            'a"b': random.choice([0.2, 0.3, 0.7, 0.9], rows, p=[0.4, 0.3, 0.28, 0.02]),
            "O'Neil 违约": random.choice([*LEVELS, None], rows),
            "code": random.choice([1, 2, 4], rows),
            "owner": random.random(rows) < 0.5,
            "words": random.choice(["1", "2.5", "refused", "N/A"], rows),
        }
    )
    risk = 0.02 + 0.5 * (frame['a"b'] == 0.9) + 0.02 * frame["code"] + 0.03 * frame["owner"]
    frame["bad"] = (random.random(rows) < risk + 0.05 * (frame["O'Neil 违约"] == "A")).astype(int)
    variables = {
        "select": {"cuts": CUTS, "special": [-9]},
        'a"b': {"cuts": [0.3, 0.7, 0.9]},
        "O'Neil 违约": {"groups": [[level] for level in LEVELS]},
        "code": {"type": "categorical"},
        "words": {"special": ["refused"], "cuts": [2]},
    }
    store = tmp_path_factory.mktemp("store")
    live = {
        "it's": """"O'Neil 违约" IN ('A', 'O''Neil') AND NOT "select" < 0.7""",
        "4": "code = '4' AND owner = 'True'",
    }
    card = {"include": ["select"], "grades": {"A'": 0.05, "乙": 0.1, "C": 1}}
    where = "coalesce(words, 2) <> 7 AND (code <> '7' OR owner IS NULL)"
    return publish(
        frame, store, id="n", variables=variables, rules={"live": live, "budget": 0.5}, scorecard=card, where=where
    )


def edge_rows(infinite=True):
    near = [value for cut in CUTS for value in (np.nextafter(cut, -np.inf), cut, np.nextafter(cut, np.inf))]
    columns = {
        "select": [*near, -9, None, np.nan, -0.0, *([np.inf, -np.inf] if infinite else [])],
        'a"b': [0.2, 0.3, 0.7, 0.9, None, np.nan],
        "O'Neil 违约": [*LEVELS, None, "never seen", "ORDER", " a ", "", "NULL"],
        "code": [1.0, 2.0, 4.0, 7.0, None],
        "owner": [True, False, None],
        "words": ["1", "2", " 2.5", "refused", "NA", "", None],
    }
    rows = max(map(len, columns.values()))
    table = pa.table({"n": range(rows)} | {name: (values * rows)[:rows] for name, values in columns.items()})
    return table.set_column(2, 'a"b', table['a"b'].cast(pa.float32()))


@pytest.mark.parametrize("dialect", DIALECTS)
def test_edges_nulls_codes_and_awkward_text(request, dialect, awkward):
    assert awkward.spec.rules
    assert_export_equals_score(request, dialect, awkward, edge_rows(infinite=dialect != "mysql"))


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize(("name", "target"), [("hmeq.csv", "BAD"), ("cs-training.csv", "SeriousDlqin2yrs")])
def test_public_data(request, dialect, public, name, target):
    frame = pd.read_csv(public / name, nrows=20_000).reset_index(names="n")
    version = publish(frame, id="n", target=target, rules={}, scorecard={})
    table = pa.Table.from_pandas(frame.astype({"n": "int64"})).replace_schema_metadata()
    assert_export_equals_score(request, dialect, version, table)


def test_the_table_score_and_binner_agree_on_every_edge(awkward):
    pq.write_table(edge_rows(), "new.parquet")
    frame, woes = pd.read_parquet("new.parquet"), scored("new.parquet", awkward, max_unseen_share=1)
    from_python = load(awkward.path.parents[1]).transform(frame)
    pd.testing.assert_frame_equal(from_python, woes[from_python.columns], check_exact=True)
    for row in awkward.table("bins").query("variable == 'select'").itertuples():
        held = rows_in(frame["select"], row, awkward.spec.variable("select"))
        assert set(woes["select_woe"][held]) == {row.woe}
    assert woes['a"b_woe'][:4].tolist() == [b.woe for b in awkward.spec.variable('a"b').bins[:4]]


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(st.lists(st.floats(-1e300, 1e300, exclude_min=True), min_size=1, max_size=6, unique_by=lambda x: x + 0.0))
def test_any_cuts_give_the_same_bins_in_the_table_in_sql_and_in_python(cuts):
    x = np.array([v for cut in cuts for v in (np.nextafter(cut, -np.inf), cut, np.nextafter(cut, np.inf))] * 3)
    frame = pd.DataFrame({"x": x})
    binner = Binner(variables={"x": {"cuts": sorted(cuts)}}).fit(frame, np.arange(len(x)) % 4 == 0)
    variable = Spec.model_validate_json(binner.spec_.to_json()).variable("x")
    from_table = np.full(len(x), np.nan)
    for row in binner.table().itertuples():
        held = rows_in(frame["x"], row, variable)
        from_table[held] = row.woe
        assert held.sum() == row.obs
    with connect() as db:
        db.register("edges", frame)
        from_sql = db.sql(f"SELECT {case(variable, (double(b.woe) for b in variable.bins))} FROM edges").fetchall()
    assert [woe for (woe,) in from_sql] == from_table.tolist() == binner.transform(frame)["x_woe"].tolist()


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_format_1_version_exports_as_its_release_scored(request, dialect):
    old = Path(__file__).parents[1] / "system" / "format_1"
    version, woes = Store(old / "store").version("champion"), pd.read_parquet(old / "woe.parquet").filter(like="_woe")
    table = pq.read_table(old / "applications.parquet", columns=list(version.spec.by_name))
    table = table.append_column("n", pa.array(range(len(table))))
    found = request.getfixturevalue(f"{dialect}_engine")(table, export_sql(version.spec, 1, "n", "order", dialect))
    pd.testing.assert_frame_equal(found.sort_values("n", ignore_index=True)[woes.columns], woes, check_exact=True)
