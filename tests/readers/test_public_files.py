from datetime import date

import pandas as pd
import pytest
from reading import load

from binloom.binning.spec.expected import Expected
from binloom.errors import InputError
from binloom.readers.read import read
from binloom.readers.request import Request
from binloom.settings.sources import ReadOptions
from binloom.sql.database import connect

#: Each file's target, a LIKE pattern for its values, and how many rows there are and match.
FILES = {
    "cs-training.csv": ("SeriousDlqin2yrs", "1", 150_000, 10_026),
    "lendingclub_2007_2011.csv": ("loan_status", "%Charged Off", 42_535, 6_431),
    "heloc_dataset_v1.csv": ("RiskPerformance", "Bad", 10_459, 5_459),
    "germancredit.csv": ("creditability", "bad", 1_000, 300),
    "bankloan_zh.xls": ("违约", "1", 700, 183),
    "breast_cancer.csv": ("target", "1", 569, 357),
    "taiwan_cr_line_endings.csv": ("default payment next month", "_", 3_000, 3_000),
    "taiwan_two_headers.csv": ("default payment next month", "_", 3_000, 3_000),
}


@pytest.mark.parametrize("name", FILES)
def test_a_public_file_loads_whole(name, public, tmp_path):
    target, pattern, *counts = FILES[name]
    db = connect(tmp_path)
    read(db, str(public / name), Request({target: Expected("text")}), ReadOptions(), tmp_path)
    query = f"""SELECT count(*), count_if("{target}" LIKE '{pattern}') FROM source"""
    assert db.execute(query).fetchall() == [tuple(counts)]


def test_sas_and_csv_copies_agree(public, tmp_path):
    sas, csv = load(public / "hmeq.sas7bdat", tmp_path), load(public / "hmeq.csv", tmp_path)
    assert sas.kinds == csv.kinds
    # The CSV copy was rounded to 11 digits.
    pd.testing.assert_frame_equal(pd.DataFrame(sas.values), pd.DataFrame(csv.values), rtol=1e-9)


def test_workbook_and_csv_copies_agree(public, tmp_path):
    book, csv = load(public / "taiwan.xlsx", tmp_path), load(public / "UCI_Credit_Card.csv", tmp_path)
    assert list(book.values.values()) == list(csv.values.values())
    assert len(csv["ID"]) == 30_000


def test_gbk_with_months_that_need_a_format(public, tmp_path):
    path, request = public / "applications_gbk.csv", Request({"CREATE_TIME": Expected("date")})
    with pytest.raises(InputError, match=r"read\.date_format.*%y-%b"):
        load(path, tmp_path, request, encoding="gbk")
    table = load(path, tmp_path, request, encoding="gbk", date_format="%y-%b")
    assert table["CREATE_TIME"][:2] == [date(2025, 4, 1), date(2025, 2, 1)]
    assert sum(table["ISBAD"]) == 153
