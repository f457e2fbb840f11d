"""A user's suite gets the verdict that Great Expectations itself gives on the same pandas frame."""

import json
import logging
from datetime import datetime
from pathlib import Path

import duckdb
import great_expectations as gx
import numpy as np
import pandas as pd
import pytest
from books import book, publish
from great_expectations.expectations.row_conditions import Column

from binloom.errors import GateError, InputError
from binloom.settings import Settings
from binloom.tasks.load import load

E = gx.expectations
SECRET, SECRET_NUMBER = "Zebediah", 73519246

pytestmark = [pytest.mark.usefixtures("here"), pytest.mark.filterwarnings("ignore::DeprecationWarning")]


@pytest.fixture
def loans():
    frame = book(300, months=("2026-01", "2026-02", "2026-03"))
    row = np.arange(300)
    return frame.assign(
        grade=row % 5,
        opened=pd.Timestamp("2025-01-01") + pd.to_timedelta(row, "D"),
        secured=row % 3 == 0,
        name=[f"{SECRET} {i}" for i in row],
        income=SECRET_NUMBER,
        **{"Credit Limit": row * 10},
    )


def save(expectations, **more):
    gx.get_context(mode="ephemeral")
    suite = gx.ExpectationSuite(name="own", expectations=expectations, **more)
    Path("suite.json").write_text(json.dumps(suite.to_json_dict()))
    return {"checks": {"suite": "suite.json"}, "exclude": ["loan", "name", "grade"]}


def own_checks(version):
    checks = version.table("checks")
    return checks[checks["check"].str.startswith("expect_")]


def by_gx(frame, expectations):
    asset = gx.get_context(mode="ephemeral").data_sources.add_pandas("own").add_dataframe_asset("rows")
    batch = asset.add_batch_definition_whole_dataframe("all").get_batch({"dataframe": frame})
    return [batch.validate(expectation) for expectation in expectations]


def under(condition, parser=None, **more):
    return E.ExpectColumnValuesToBeBetween(
        column="step", max_value=0, row_condition=condition, condition_parser=parser, **more
    )


def test_a_condition_on_the_target_is_applied(loans):
    rows = ((loans["bad"] == 1) & (loans["step"] > 0)).sum()
    with pytest.raises(GateError, match=f"step: {rows} rows"):
        publish(loans, **save([under(Column("bad") == 1)]))


@pytest.mark.parametrize(
    ("expectation", "passed"),
    [
        (lambda: E.ExpectColumnValuesToBeInSet(column="bad", value_set=[0, 1]), True),
        (lambda: under(None, severity="info"), False),
        (lambda: under("grade>2", "pandas", mostly=0.1), True),
    ],
    ids=["target in set", "info", "pandas condition"],
)
def test_a_suite_with_no_critical_failure_publishes(loans, expectation, passed):
    assert own_checks(publish(loans, **save([expectation()])))["passed"].tolist() == [passed]


def many(names):
    listed = [
        under("grade>2", "pandas"),
        under("`Credit Limit` > 1500 and home == 'rent'", "pandas"),
        under("secured", "pandas"),
        under('col("grade") >= 3', "great_expectations"),
        under('col("debt").notnull()', "great_expectations"),
        under((Column("bad") == 1) & Column("home").is_in(["own", "rent"]) | Column("debt").is_null()),
        under(Column("late") > Column("grade")),
        under(Column("month") == "2026-03"),
        under(Column("absent") == 1),
        under(None, mostly=0.3),
        under(None, mostly=0.9),
        E.ExpectColumnValuesToBeInSet(column="bad", value_set=[0, 1]),
        E.ExpectColumnValuesToBeInSet(column="bad", value_set=["0", "1"]),
        E.ExpectColumnValuesToBeInSet(column="secured", value_set=[True]),
        E.ExpectColumnValuesToBeOfType(column="grade", type_="int64"),
        E.ExpectColumnValuesToBeOfType(column="opened", type_="datetime64"),
        E.ExpectColumnValuesToBeBetween(column="opened", max_value=datetime(2025, 8, 1, 12)),
        E.ExpectColumnValuesToMatchRegex(column="month", regex=r"^\d{4}-\d\d$"),
        E.ExpectColumnValuesToNotBeNull(column="debt"),
        E.ExpectColumnValuesToNotBeNull(column="DEBT"),
        E.ExpectColumnValuesToBeIncreasing(column="Credit Limit"),
        E.ExpectColumnValuesToBeUnique(column="loan"),
        E.ExpectColumnMeanToBeBetween(column="bad", min_value=0.01, max_value=0.5),
        E.ExpectColumnDistinctValuesToBeInSet(column="grade", value_set=[0, 1, 2]),
        E.ExpectColumnPairValuesAToBeGreaterThanB(column_A="grade", column_B="bad"),
        E.ExpectCompoundColumnsToBeUnique(column_list=["grade", "home"]),
        E.ExpectMulticolumnSumToEqual(column_list=["grade", "bad"], sum_total=1),
        E.ExpectColumnToExist(column="income", column_index=names.index("income")),
        E.ExpectColumnToExist(column="absent"),
        E.ExpectTableColumnsToMatchOrderedList(column_list=names),
        E.ExpectTableColumnsToMatchSet(column_set=names[1:]),
        E.ExpectTableColumnCountToEqual(value=len(names)),
        E.ExpectTableRowCountToBeBetween(min_value=100, max_value=199),
        E.ExpectTableRowCountToBeBetween(max_value=60, row_condition=Column("bad") == 1),
    ]
    return [expectation.copy(update={"severity": "warning"}) for expectation in listed]


def written(kind, loans):
    """A source, and the frame that its user would read from it."""
    if kind == "frame":
        frame = loans.astype({"home": "category", "late": "Int64"}).set_axis(loans.index[::-1] * 2)
        return frame, frame
    if kind == "csv":
        loans.to_csv("loans.csv")
        return "loans.csv", pd.read_csv("loans.csv")
    if kind == "german csv":
        Path("loans.csv").write_text("Kredite\n\n" + loans.to_csv(sep=";", decimal=",", index=False))
        return "loans.csv", pd.read_csv("loans.csv", sep=";", decimal=",", skiprows=2)
    if kind == "excel":
        loans.to_excel("loans.xlsx", index=False)
        return "loans.xlsx", pd.read_excel("loans.xlsx")
    if kind == "duckdb":
        with duckdb.connect("loans.duckdb") as db:
            db.from_df(loans).create("loans")
            return {"duckdb": "loans.duckdb", "table": "loans"}, db.table("loans").df()
    loans[:130].to_parquet("loans1.parquet")
    loans[130:].to_parquet("loans2.parquet")
    return "loans?.parquet", pd.concat(map(pd.read_parquet, ["loans1.parquet", "loans2.parquet"]), ignore_index=True)


def of_the_run(frame):
    return frame[(frame["month"] > "2026-01") & (frame["home"] != "other")]


RUN = {"period": "month", "window": 2, "where": "home <> 'other'"}


@pytest.mark.parametrize("kind", ["frame", "csv", "parquet"])
def test_verdicts_and_counts_are_those_of_great_expectations(loans, kind):
    source, frame = written(kind, loans)
    checks = own_checks(publish(source, **RUN, **save(many(list(frame.columns)))))
    results = by_gx(of_the_run(frame), many(list(frame.columns)))
    assert checks["passed"].tolist() == [result.success for result in results]
    counts = [found.result["unexpected_count"] if "element_count" in found.result else 0 for found in results]
    assert checks["bad_rows"].tolist() == counts
    assert 10 < checks["passed"].sum() < 20


def suite_rows(source, expectations, scratch):
    settings = Settings.model_validate({"target": "bad", **RUN, **save(expectations)})
    data = Settings.model_validate({"data": source}).data if isinstance(source, dict) else source
    return load(data, settings, None, scratch).suite.rows


@pytest.mark.parametrize("kind", ["frame", "csv", "german csv", "excel", "duckdb", "parquet"])
def test_the_suite_sees_the_frame_that_pandas_reads(loans, kind, here):
    source, frame = written(kind, loans)
    expectations = [E.ExpectColumnValuesToNotBeNull(column=name) for name in frame.columns]
    pd.testing.assert_frame_equal(suite_rows(source, expectations, here), of_the_run(frame))


@pytest.mark.parametrize("kind", ["frame", "csv", "parquet"])
def test_only_the_columns_needed_are_read(loans, kind, here):
    source, frame = written(kind, loans)
    expectations = [under("grade>2", "pandas"), E.ExpectTableColumnsToMatchSet(column_set=list(frame.columns))]
    assert list(suite_rows(source, expectations, here)) == ["step", "grade"]
    rows = len(of_the_run(frame))
    checks = own_checks(publish(source, **RUN, **save([E.ExpectTableRowCountToEqual(value=rows)])))
    assert checks["finding"].tolist() == [f"observed {rows}"]


def test_suite_parameters_are_resolved(loans):
    expectation = E.ExpectColumnValuesToBeBetween(column="grade", max_value={"$PARAMETER": "top - 1"})
    with pytest.raises(GateError, match="grade: 60 rows"):
        publish(loans, **save([expectation], suite_parameters={"top": 4}))


def test_what_cannot_be_evaluated_fails_with_its_cause(loans):
    causes = {
        "no column 'dept'. Did you mean 'debt'": E.ExpectColumnValuesToNotBeNull(column="dept"),
        "row_condition, the data has no column 'grad'. Did you mean 'grade'": under("grad > 2", "pandas"),
        "no column 'hom'": E.ExpectColumnPairValuesToBeEqual(column_A="debt", column_B="hom"),
        "no column 'lat'": E.ExpectColumnValuesToBeOfType(column="lat", type_="float64"),
        "no column 'stop'": E.ExpectColumnMeanToBeBetween(column="stop", max_value=1),
        "row_condition (SyntaxError": under("grade >", "pandas"),
        "row_condition (TypeError; step is float64, home is str)": under("home > 2", "pandas"),
        "name is str": E.ExpectColumnMeanToBeBetween(column="name", max_value=1),
        "$PARAMETER": E.ExpectColumnValuesToBeBetween(column="grade", max_value={"$PARAMETER": "top"}),
        "on a pandas frame": E.UnexpectedRowsExpectation(unexpected_rows_query="SELECT * FROM {batch}"),
    }
    with pytest.raises(GateError) as stop:
        publish(loans, **save([*causes.values(), E.ExpectColumnValuesToBeUnique(column="loan")]))
    for cause, line in zip(causes, str(stop.value).splitlines()[1:], strict=True):
        assert "could not be evaluated" in line
        assert cause in line


@pytest.mark.parametrize(
    ("expectation", "message"),
    [
        ({"type": "expect_magic", "kwargs": {}}, "expect_magic"),
        ({"type": "expect_column_to_exist", "kwargs": {"column": "debt"}, "severity": "high"}, "severity"),
        ({"type": "expect_column_to_exist"}, "not a Great Expectations suite"),
        (
            {
                "type": "expect_column_values_to_be_null",
                "kwargs": {"column": "debt", "row_condition": "grade>2", "condition_parser": "great_expectations"},
            },
            "grade>2",
        ),
    ],
)
def test_a_bad_suite_is_refused(loans, expectation, message):
    Path("suite.json").write_text(json.dumps({"expectations": [expectation]}))
    with pytest.raises(InputError, match=message):
        publish(loans, checks={"suite": "suite.json"})


def test_lesser_failures_are_shown_with_their_severity_and_without_cells(loans, cli, here, caplog, recwarn):
    caplog.set_level(logging.DEBUG)
    loans.assign(seen=f"10:00 {SECRET[:5].upper()}").to_parquet("loans.parquet")
    settings = save(
        [
            E.ExpectColumnMaxToBeBetween(column="income", max_value=1, severity="warning"),
            E.ExpectColumnMeanToBeBetween(column="income", max_value=1, severity="warning"),
            E.ExpectColumnMeanToBeBetween(column="name", max_value=1, severity="warning"),
            E.ExpectColumnDistinctValuesToBeInSet(column="name", value_set=["x"], severity="info"),
            E.ExpectColumnValuesToBeInSet(column="name", value_set=["x"], severity="info", result_format="COMPLETE"),
            E.ExpectColumnValuesToBeDateutilParseable(column="seen"),
        ]
    )
    Path("own.yaml").write_text(json.dumps(settings | {"exclude": ["loan", "name", "income", "seen"]}))
    ran = cli("rebin", "loans.parquet", "--target", "bad", "-c", "own.yaml")
    assert ran.code == 0
    assert (ran.err.count("severity warning failed"), ran.err.count("severity info failed")) == (3, 2)
    table = cli("show", "checks").out
    assert (table.count(" warning "), table.count(" info ")) == (3, 2)
    report = next(here.rglob("report.html")).read_text()
    assert "3 data checks of severity warning failed" in report
    assert "2 data checks of severity info failed" in report
    texts = [ran.out, ran.err, table, report, caplog.text, next(here.rglob("manifest.json")).read_text()]
    everything = " ".join([*texts, *(str(warning.message) for warning in recwarn)]).casefold()
    for cell in (SECRET[:5].casefold(), str(SECRET_NUMBER), f"{SECRET_NUMBER:,}"):
        assert cell not in everything
