"""A continuous target's exports, each run as its users would, against `score` and the loaded version."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from books import book, publish, scored
from engines import DIALECTS, duckdb_engine, mysql_engine, postgres, postgres_engine, spark_engine, sqlite_engine  # noqa: F401
from scorers import python_engine  # noqa: F401

from binloom import load

pytestmark = [pytest.mark.usefixtures("here"), pytest.mark.filterwarnings("ignore::UserWarning")]

TARGETS = {
    "fraction": lambda level: (0.5 + level / 5).clip(0, 1),
    "large": lambda level: 1e9 + level,
    "skewed": lambda level: 100 * np.exp(level / 2),
    "tiny and negative": lambda level: -1e-7 * np.exp(level / 3),
}


def loans(kind):
    frame = book(2500).drop(columns=["bad", "loan", "month"])
    level = frame["debt"].fillna(1) + 2 * (frame["step"] >= 0) * (frame["home"] == "rent") + frame["late"].clip(0) - 1
    return frame.assign(n=frame.index, y=TARGETS[kind](level + np.random.default_rng(2).normal(size=len(frame))))


def published(kind, store, **more):
    settings = {"id": "n", "binning": {"special": [-9]}, "pairs": [["step", "home"]], "where": "late < 3"}
    settings |= {"derive": {"double_debt": "2 * debt"}, "target": {"column": "y", "type": "continuous"}}
    return publish(loans(kind), store, **settings, **more)


@pytest.fixture(scope="module", params=TARGETS)
def case(request, tmp_path_factory):
    """A version, rows with an unseen level among them, and what `score` gives for each output."""
    version = published(request.param, tmp_path_factory.mktemp("store"), scorecard={})
    assert version.spec.scorecard.link == ("logit" if request.param == "fraction" else "identity")
    rows = loans(request.param).drop(columns="y")
    rows.loc[::50, "home"] = "boat"
    outputs = {output: scored(rows, version, output=output) for output in ("mean", "prediction")}
    assert (outputs["prediction"]["prediction"].min() == 0) == (request.param == "skewed")
    return version, rows, outputs


def exported(cli, version, target, *flags):
    form = ["python"] if target == "python" else ["sql", "--dialect", target, "--table", "order"]
    ran = cli("export", "--store", version.path.parents[1], "--out", "export.txt", "--format", *form, *flags)
    assert ran.code == 0, ran.err
    return Path("export.txt").read_text(encoding="utf-8")


def assert_same(found, expected, version):
    """To the bit, but for a prediction that takes EXP, which each engine has its own of."""
    found = found.sort_values("n", ignore_index=True)
    assert list(found) == list(expected)
    for name in expected:
        has_exp = name == "prediction" and version.spec.scorecard.link == "logit"
        np.testing.assert_allclose(found[name].astype(float), expected[name], rtol=1e-13 * has_exp, err_msg=name)


@pytest.mark.parametrize("target", ["python", *DIALECTS])
def test_an_export_gives_what_score_does(request, cli, case, target):
    (version, rows, expected), engine = case, request.getfixturevalue(f"{target}_engine")
    for output in expected:
        found = engine(pa.Table.from_pandas(rows), exported(cli, version, target, "--output", output))
        assert_same(found, expected[output], version)


def test_the_loaded_version_gives_it_too(case):
    version, rows, expected = case
    binner = load(version.path.parents[1])
    assert_same(binner.transform(rows, "prediction"), expected["prediction"], version)
    pd.testing.assert_frame_equal(binner.transform(rows), expected["mean"].filter(regex="_mean$"), check_exact=True)


def accepted():
    """The acceptance rows' inputs, and their expected outputs."""
    rows = pq.read_table("rows.parquet")
    expected = rows.to_pandas().filter(regex="^n$|^expected_|^spec_version$")
    inputs = rows.drop_columns([*expected.columns.drop("n"), "acceptance_case", "spec_hash"])
    return inputs, expected.rename(columns=lambda name: name.removeprefix("expected_"))


@pytest.mark.parametrize("case", ["fraction"], indirect=True)
@pytest.mark.parametrize("target", ["python", "sqlite"])
def test_the_default_exports_pass_their_acceptance_rows(request, cli, case, target):
    text = exported(cli, case[0], target, "--acceptance", "rows.parquet")
    inputs, expected = accepted()
    assert ("prediction" in expected, "step_x_home_mean" in expected) == (True, target == "sqlite")
    assert_same(request.getfixturevalue(f"{target}_engine")(inputs, text), expected, case[0])


def test_without_a_model_the_python_file_gives_every_mean_and_the_rest_is_refused(cli, python_engine):  # noqa: F811
    version = published("large", "binloom-store")
    text = exported(cli, version, "python", "--acceptance", "rows.parquet")
    inputs, expected = accepted()
    assert_same(python_engine(inputs, text), expected, version)
    for name in ("debt", "double_debt", "step_x_home"):
        assert {*expected[f"{name}_mean"]} >= {b.woe for b in version.spec.variable(name).ordered}
    for flags, message in {
        ("pmml",): "PMML is not written for a continuous target",
        ("python", "--output", "prediction"): "Version 1 has no model",
        ("python", "--output", "label"): "needs --format sql",
    }.items():
        ran = cli("export", "--out", "refused", "--format", *flags)
        assert (ran.code, message in ran.err, Path("refused").exists()) == (2, True, False)
