"""Pairs, interactions and rules of two conditions, made by hand and applied in every way that there is."""

from itertools import product

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from books import book, publish, scored
from engines import DIALECTS, duckdb_engine, mysql_engine, postgres, postgres_engine, spark_engine, sqlite_engine  # noqa: F401
from scorers import pmml_engine, python_engine  # noqa: F401
from test_hand_over import TARGETS, acceptance, assert_same, run

import binloom
from binloom.binning.spec import Bin, Rule, Term, Variable
from binloom.export.sql import export_sql
from binloom.readers.request import monitoring_request, training_request
from binloom.store import Version
from binloom.store.outputs import check_output

pytestmark = [pytest.mark.usefixtures("here"), pytest.mark.filterwarnings("ignore::UserWarning")]


def numeric(name, cuts, codes=()):
    edges = [None, *cuts, None]
    bins = [Bin(kind="range", label="", woe=0, lower=edges[i], upper=edges[i + 1]) for i in range(len(cuts) + 1)]
    bins += [Bin(kind="special", label="", woe=0, code=code) for code in codes]
    return Variable(name=name, type="numeric", bins=(*bins, Bin(kind="missing", label="", woe=0)))


def categorical(name, *groups):
    bins = [Bin(kind="categories", label="", woe=0, levels=group) for group in groups]
    others = (Bin(kind=kind, label="", woe=0) for kind in ("missing", "unseen"))
    return Variable(name=name, type="categorical", bins=(*bins, *others))


def pair(first, second):
    """A rectangle for each two ordered bins."""
    cells = list(product(range(len(first.ordered)), range(len(second.ordered))))
    kinds = [k for k in ("special", "missing", "unseen") if any(b.kind == k for b in (*first.bins, *second.bins))]

    def place(i, j):
        found = [kinds.index(b.kind) for b in (first.bins[i], second.bins[j]) if b.kind in kinds]
        return len(cells) + min(found) if found else cells.index((i, j))

    bins = [Bin(kind="rectangle", label=f"{first.name} <{i}> & '{j}'", woe=i - j / 3) for i, j in cells]
    bins += [Bin(kind=kind, label=kind, woe=len(kind)) for kind in kinds]
    grid = [[place(i, j) for j in range(len(second.bins))] for i in range(len(first.bins))]
    return Variable(name=f"{first.name} × {second.name}", type="pair", bins=bins, axes=(first, second), grid=grid)


def interaction(first, second):
    """Its rectangle is the first bin of each axis."""
    bins = [Bin(kind="rectangle", label="both", woe=0), Bin(kind="missing", label="not both", woe=0)]
    grid = [[int(i + j > 0) for j in range(len(second.bins))] for i in range(len(first.bins))]
    return Variable(name=f"{first.name} & {second.name}", type="pair", bins=bins, axes=(first, second), grid=grid)


@pytest.fixture(scope="module")
def paired(tmp_path_factory):
    """`home` and `late` are no terms, and only an axis lists the level Boat."""
    settings = {"derive": {"ratio": "debt / step"}, "variables": {"late": {"special": [-9]}}, "rules": {}}
    frame = book(2000).drop(columns=["loan", "month"]).reset_index(names="n")
    version = publish(frame, tmp_path_factory.mktemp("s"), id="n", scorecard={"only": ["step"]}, **settings)
    spec, homes = version.spec, categorical("home", ["own", "Boat"], ["rent", "other"])
    pairs = [pair(numeric("ratio", [-1, 0.5]), homes), pair(numeric("late", [1], [-9]), numeric("step", [0.3]))]
    both = interaction(categorical("home", ["rent"]), numeric("late", [2], [-9]))
    terms = [
        Term(variable=v.name, coefficient=-1, points=[701 * i - 900 * n for i in range(len(v.bins))], average=1000)
        for n, v in enumerate([*pairs, both])
    ]
    card = spec.scorecard.model_copy(update={"terms": (*spec.scorecard.terms, *terms), "interactions": (both,)})
    rules = [
        Rule(name="one", variable="ratio", at_least=1.25, also=Rule(name="", variable="home", levels=["rent"])),
        Rule(name="two", variable="late", below=0.5, also=Rule(name="", variable="debt", missing=True)),
    ]
    variables = sorted([*spec.variables, *pairs], key=lambda variable: variable.name)
    return version, spec.changed(variables=variables, scorecard=card, rules=rules, rule_set=["one", "two"])


@pytest.fixture
def version(paired, monkeypatch):
    monkeypatch.setattr(Version, "spec", paired[1])
    return Version(paired[0].path)


@pytest.fixture
def rows():
    cells = {"debt": [-2, 0, 0.15, 1, None], "step": [0, 0.3, -1, None], "late": [0, 1, 2, -9, None]}
    cells["home"] = ["own", " Rent", "BOAT", "tent", None]
    return pa.Table.from_pandas(pd.DataFrame(product(*cells.values()), columns=[*cells]).reset_index(names="n"))


@pytest.mark.parametrize("target", [*TARGETS, "load"])
def test_points_and_rules_are_those_of_score(request, version, rows, target):
    expected, frame = scored(rows, version, output="points", max_unseen_share=1), rows.to_pandas()
    high = (frame.debt / frame.step.replace(0, np.nan) >= 1.25) & (frame.home == " Rent")
    assert expected["reject"].tolist() == (high | ((frame.late == 0) & frame.debt.isna())).tolist()
    assert expected.filter(regex="[×&].*_points").nunique().tolist() == [8, 6, 2]
    if target == "load":
        found = binloom.load(version.path.parents[1]).transform(frame, output="points").drop(columns="n")
    else:
        found = run(request, target, version.spec, rows)
    assert_same(found, expected)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_woe_and_each_rule_in_sql(request, version, rows, dialect):
    found = request.getfixturevalue(f"{dialect}_engine")(rows, export_sql(version.spec, 1, "n", "order", dialect))
    expected = scored(rows, version, rules=True, max_unseen_share=1)
    assert {"ratio × home_woe", "reject_one"} <= {*expected}
    assert found.sort_values("n", ignore_index=True)[expected.columns].to_dict() == expected.to_dict()


def test_acceptance_rows_reach_every_rectangle_and_both_edges_of_a_rule(request, cli, version):
    inputs, expected = acceptance(cli, version)
    assert expected.filter(regex="[×&].*_points").nunique().tolist() == [8, 6, 2]
    cases = pd.read_parquet("rows.parquet").set_index("acceptance_case")["expected_reject"]
    assert cases[["two, late: 0.5", "two, late: 0.49999999999999994"]].tolist() == [0, 1]
    for target in ("python", "pmml", "postgres"):
        assert_same(run(request, target, version.spec, inputs), expected)


def test_only_columns_of_the_source_are_asked_for(version, rows):
    columns, settings = {"debt", "step", "late", "home"}, version.manifest.settings
    assert {*monitoring_request(version).filled} == columns
    assert {*training_request(settings, version).columns} == columns | {"n", "bad"}
    rows.to_pandas().to_csv("new.csv")
    with pytest.raises(ValueError, match="is an input, by its columns"):
        check_output(version.path.cwd() / "new.csv", [settings])
