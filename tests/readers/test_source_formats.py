import math
import random
import subprocess
import sys
from datetime import date, datetime
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from reading import load

from binloom.binning.spec.expected import Expected
from binloom.errors import InputError, Unreachable
from binloom.readers.read import files, read, read_errors
from binloom.readers.request import Request
from binloom.settings.sources import DuckDBTable, ReadOptions
from binloom.sql.database import connect


def parquet(path, **columns):
    pq.write_table(pa.table(columns), path)
    return path


def test_parquet_types(tmp_path):
    midnight = pd.to_datetime(["2026-02-01", None])
    path = parquet(
        tmp_path / "loans [1]*.parquet",
        id=[2**62 + 1, 2],
        single=pa.array([0.7, math.nan], pa.float32()),
        exact=[Decimal("0.3"), None],
        edge=[-0.0, math.inf],
        digits=["1.5", "NA"],
        flag=[True, False],
        berlin=midnight.tz_localize("Europe/Berlin"),
        offset=midnight.tz_localize("+09:00"),
        nested=[[1, 2], None],
        binary=[b"own", b"\xff"],
        nothing=[None, None],
    )
    parquet(tmp_path / "loans 1.parquet", decoy=[1])
    table = load(path, tmp_path, Request({"id": Expected("id")}))
    assert table.values == {
        "id": [2**62 + 1, 2],
        "single": [0.7, None],
        "exact": [0.3, None],
        "edge": [0, math.inf],
        "digits": [1.5, None],
        "flag": ["True", "False"],
        "berlin": [date(2026, 2, 1), None],
        "offset": [date(2026, 2, 1), None],
        "nested": ["[1, 2]", None],
        "binary": ["own", "FF"],
        "nothing": [None, None],
    }
    assert math.copysign(1, table["edge"][0]) == 1
    assert table.kinds["nothing"] == "number"


def test_parquet_is_not_copied(tmp_path):
    db = connect(tmp_path)
    read(db, str(parquet(tmp_path / "a.parquet", x=[1.5], t=["a"])), Request(), ReadOptions(), tmp_path)
    assert db.execute("FROM duckdb_tables()").fetchall() == []


def test_monthly_files_may_differ_in_order_type_and_format(tmp_path):
    parquet(tmp_path / "m2.parquet", X=pa.array([0.7], pa.float32()), id=[2**62 + 1], grade=[4.0])
    parquet(tmp_path / "m1.parquet", id=[1.0], grade=["A"], x=[3])
    request = Request({"id": Expected("id"), "bad": Expected("text", required=False)})
    expected = {"id": ["1", str(2**62 + 1)], "grade": ["A", "4"], "x": [3, 0.7]}
    assert load(tmp_path / "m*", tmp_path, request).values == expected
    (tmp_path / "m3.csv").write_text("x;bad;grade;id\n2.5;1;B;9\n")
    table = load(tmp_path / "m*", tmp_path, request)
    assert (table["x"], table["bad"]) == ([3, 0.7, 2.5], [None, None, "1"])
    parquet(tmp_path / "m4.parquet", id=[5], x=[1])
    with pytest.raises(InputError, match=r"m4\.parquet has no column 'grade'"):
        load(tmp_path / "m*", tmp_path, request)


def test_frames(tmp_path):
    frame = pd.DataFrame(
        {
            0: pd.array([1, None], "Int64"),
            "mixed": [1.5, "NA"],
            "level": pd.Categorical(["b", None]),
            "coded": pd.Categorical([1.5, 2]),
            "half": np.array([0.5, np.nan], "float16"),
            "month": pd.period_range("2026-01", periods=2, freq="M"),
            "wait": pd.to_timedelta([36, None], unit="h"),
        },
        index=pd.Index([7, 8], name="loan"),
    )
    assert load(frame, tmp_path, Request({"loan": Expected("id")})).values == {
        "loan": [7, 8],
        "0": [1, None],
        "mixed": [1.5, None],
        "level": ["b", None],
        "coded": [1.5, 2],
        "half": [0.5, None],
        "month": [date(2026, 1, 1), date(2026, 2, 1)],
        "wait": [1.5, None],
    }


def test_a_duckdb_table_is_copied_and_its_file_released(tmp_path):
    path = tmp_path / "risk.duckdb"
    with duckdb.connect(path) as db:
        db.execute("CREATE SCHEMA mart; CREATE TABLE mart.loans AS SELECT 0.7::FLOAT AS x, 'a'::ENUM('a') AS e")
    assert load(DuckDBTable(duckdb=str(path), table="Mart.Loans"), tmp_path).values == {
        "x": [0.7],
        "e": ["a"],
    }
    with pytest.raises(InputError, match=r"no table 'loans'\. Did you mean 'mart\.loans'"):
        load(DuckDBTable(duckdb=str(path), table="loans"), tmp_path)
    path.write_text("not a database" * 1000)
    with pytest.raises(InputError, match="cannot be opened as a DuckDB file"):
        load(DuckDBTable(duckdb=str(path), table="loans"), tmp_path)


def test_a_duckdb_file_that_another_program_holds_is_worth_a_retry(tmp_path):
    path = str(tmp_path / "risk.duckdb")
    hold = "import duckdb, sys; db = duckdb.connect(sys.argv[1]); print(flush=True); sys.stdin.read()"
    with subprocess.Popen([sys.executable, "-c", hold, path], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        with pytest.raises(Unreachable, match="open in another program"):
            load(DuckDBTable(duckdb=path, table="loans"), tmp_path)


def test_workbooks(tmp_path):
    path, request = tmp_path / "loans.xlsx", Request({"id": Expected("id"), "month": Expected("date")})
    rows = [
        ["ID", "month", "rate", "typed", "zip", "branch"],
        [1, datetime(2026, 2, 1), 1.234, "2,5", "007", None],
        ["A2", "2026-03", "n/a", "3", 120, None],
    ]
    with xlsxwriter.Workbook(path, {"default_date_format": "mm/dd/yy"}) as book:
        book.add_worksheet("Notes").write(0, 0, "Prepared for the committee")
        for name in ("Loans", "Hidden"):
            sheet = book.add_worksheet(name)
            sheet.write(0, 0, "Loan book")
            for position, row in enumerate(rows, 2):
                sheet.write_row(position, 1, row)
            sheet.merge_range(3, 6, 4, 6, "North")
        sheet.hide()
    assert load(path, tmp_path, request).values == {
        "id": ["1", "A2"],
        "month": [date(2026, 2, 1), date(2026, 3, 1)],
        "rate": [1.234, None],
        "typed": [2.5, 3],
        "zip": ["007", "120"],
        "branch": ["North", "North"],
    }


def test_like_sheets_must_be_chosen_between(tmp_path):
    path, request = tmp_path / "loans.xlsx", Request({"x": Expected()})
    with xlsxwriter.Workbook(path) as book:
        for month, name in enumerate(("Jan", "Feb"), 1):
            book.add_worksheet(name).write_column(0, 0, ["x", month])
    with pytest.raises(InputError, match=r"'Jan', 'Feb'.*read\.sheet"):
        load(path, tmp_path, request)
    assert load(path, tmp_path, request, sheet="feb")["x"] == [2]
    with pytest.raises(InputError, match="no sheet 'March'"):
        load(path, tmp_path, request, sheet="March")


@pytest.mark.parametrize("ending", ["parquet", "xlsx", "xls", "sas7bdat", "csv", "csv.gz", "docx"])
@pytest.mark.parametrize("content", [b"", b"\0" + random.Random(0).randbytes(5000)], ids=["empty", "noise"])
def test_a_file_that_is_not_what_it_says_is_refused_by_name(ending, content, tmp_path):
    path = tmp_path / f"loans.{ending}"
    path.write_bytes(content)
    with pytest.raises(InputError, match=rf"loans\.{ending}"):
        load(path, tmp_path)


def test_damage_inside_a_parquet_file_is_an_input_error(tmp_path):
    path = parquet(tmp_path / "loans.parquet", x=np.arange(5000.0))
    content = path.read_bytes()
    path.write_bytes(content[:4] + b"\xff" * 500 + content[504:])
    with pytest.raises(InputError, match="damaged"):
        load(path, tmp_path)


@pytest.mark.parametrize(
    "error",
    [
        duckdb.IOException('IO Error: Could not write file "out.parquet": No space left on device'),
        duckdb.OutOfMemoryException("Out of Memory Error: could not allocate a dictionary"),
        duckdb.BinderException("Binder Error: no function read_parquet(INTEGER)"),
    ],
)
def test_other_faults_are_not_blamed_on_the_input(error):
    with pytest.raises(type(error)), read_errors():
        raise error


def test_files(tmp_path):
    for name in ("b.csv", "a.csv", "[ab].csv", "~$a.csv"):
        (tmp_path / name).touch()
    assert [path.name for path in files(f"{tmp_path}/*.csv")] == ["[ab].csv", "a.csv", "b.csv"]
    assert files(f"{tmp_path}/[ab].csv") == [tmp_path / "[ab].csv"]
    faults = {
        str(tmp_path): "is a folder",
        f"{tmp_path}/a.cvs": "Did you mean 'a.csv'",
        "s3://b/a.csv": "not a file",
    }
    for name, fault in faults.items():
        with pytest.raises(InputError, match=fault):
            files(name)
