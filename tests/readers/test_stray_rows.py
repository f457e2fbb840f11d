"""Rows that are no loans, and loans that could be lost: footers, stray quotes and rows of empty cells."""

import csv
import gzip
import io

import pytest
import xlsxwriter
from reading import load, load_text

from binloom.errors import InputError
from binloom.readers.request import Request

LOANS = [["id", "home", "amount", "bad"], *([f"L{i}", "own", str(100 + i), str(i % 2)] for i in range(300))]
BY_POSITION = Request(by_position=True)


def as_text(rows) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def saved(rows, path):
    if path.suffix == ".xlsx":
        with xlsxwriter.Workbook(path) as book:
            sheet = book.add_worksheet()
            for position, row in enumerate(rows):
                sheet.write_row(position, 0, row)
    else:
        content = as_text(rows).encode()
        path.write_bytes(gzip.compress(content) if path.suffix == ".gz" else content)
    return path


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
@pytest.mark.parametrize(
    "footer",
    [
        ["Subtotal", "", "74850", "150"],
        ["Total (600 loans)", "", "74850", "150"],
        ["", "SUB-TOTAL:", "74850", ""],
        ["Portfolio total", "all", "74850", "150"],
        ["Average", "", "249.5", "0.5"],
        ["合计", "", "74850", "150"],
        ["(300 rows affected)", "", "", ""],
        ["Source: the loan book", "", "", ""],
    ],
    ids="".join,
)
def test_a_footer_is_refused(footer, ending, tmp_path):
    with pytest.raises(InputError, match="ends with a row of totals or a note"):
        load(saved([*LOANS, footer, [""] * 4], tmp_path / f"loans.{ending}"), tmp_path)


def test_a_footer_is_found_above_much_padding_and_below_its_like(tmp_path):
    subtotal = ["Subtotal", "", "5", "1"]
    with pytest.raises(InputError, match="labelled 'Subtotal'"):
        load_text(as_text([*LOANS[:9], subtotal, *LOANS[9:], subtotal]) + ",,,\r\n" * 50_000, tmp_path)


@pytest.mark.parametrize(
    "employer", ["Total Petroleum", "Total (UK) Ltd", "Average", "Summers", "3 loans", "Acme\nTotal"]
)
def test_a_last_loan_may_look_like_a_footer(employer, tmp_path):
    rows = [["employer", "amount", "bad"], ["Acme", "1", "0"], ["Bolt", "2", "1"], [employer, "", "0"]]
    assert load_text(as_text(rows), tmp_path)["employer"] == ["Acme", "Bolt", employer]


@pytest.mark.parametrize("column", [0, 1, 3])
@pytest.mark.parametrize(("first", "last"), [(5, 55), (5, 6), (240, 300)])
def test_stray_quotes_are_refused_with_their_lines(column, first, last, tmp_path):
    rows = [list(row) for row in LOANS]
    rows[first][column], rows[last][column] = '"6 inch', 'pipe 6"'
    text = "".join(",".join(row) + "\n" for row in rows)
    with pytest.raises(InputError, match=f"line {first + 1} opens a quote that closes only on line {last + 1}"):
        load_text(text, tmp_path)
    with pytest.raises(InputError, match=f"line {first + 3} opens"):
        load_text("Loan book\n\n" + text.replace(",", ";"), tmp_path)


@pytest.mark.parametrize(
    "note",
    [
        "Flat 2, High St\nLeeds, UK",
        "Called.\n\nNo answer, again, twice.\n" * 30 + "Closed.",
        '{\n"a": 1,\n"b": [1,2,3],\n"c": [4,5,6]\n}',
        '"6 inch\npipe 6"',
    ],
    ids=["address", "diary", "JSON", "quotes"],
)
def test_a_cell_of_several_lines_is_read(note, tmp_path):
    rows = [["a", "note", "b"], *([i, note, i] for i in range(3))]
    assert load_text(as_text(rows), tmp_path)["note"] == [note] * 3


@pytest.mark.parametrize("ending", ["csv", "csv.gz", "xlsx"])
@pytest.mark.parametrize("padding", [0, 3])
def test_a_row_of_empty_cells_keeps_its_place_when_rows_go_by_position(ending, padding, tmp_path):
    path = saved([["a", "b"], [1, 2], ["", ""], [3, 4], *[["", ""]] * padding], tmp_path / f"loans.{ending}")
    assert load(path, tmp_path, BY_POSITION).values == {"a": [1, None, 3], "b": [2, None, 4]}
    assert load(path, tmp_path).values == {"a": [1, 3], "b": [2, 4]}


def test_blank_lines_are_no_rows_and_one_empty_last_row_is_ambiguous(tmp_path):
    assert load_text("a,b\n1,2\n\n  \n,\n3,4\n\n", tmp_path, BY_POSITION)["a"] == [1, None, 3]
    with pytest.raises(InputError, match="the last row has only empty cells"):
        load_text("a,b\n1,2\n,\n", tmp_path, BY_POSITION)
