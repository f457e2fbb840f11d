import math
from datetime import date

import pandas as pd
import pytest
from reading import as_csv, load, load_text

from binloom.binning.spec.expected import Expected
from binloom.binning.spec.values import MISSING_WORDS, code_number, level_text
from binloom.errors import InputError
from binloom.readers.request import Request

NUMBERS = {
    "1,234,567.5": 1234567.5,
    "1.234.567,5": 1234567.5,
    "1 234,5": 1234.5,
    "1\u00a0234": 1234,
    "1'234.5": 1234.5,
    "12,34,567": 1234567,
    "10.65%": 0.1065,
    "7,1 %": 0.071,
    "-$1,200.50": -1200.5,
    "$-5": -5,
    "5,5 €": 5.5,
    "(12.5)": -12.5,
    "12.5-": -12.5,
    "−3": -3,
    "+4": 4,
    "5.00E+05": 500000,
    "1,5e-3": 0.0015,
    ".5": 0.5,
    "0012.50": 12.5,
    "-inf": -math.inf,
}


def test_numbers_however_they_are_dressed(tmp_path):
    table = load_text(as_csv({f"x{i}": [text, "NA"] for i, text in enumerate(NUMBERS)}), tmp_path)
    assert dict(zip(NUMBERS, table.values.values(), strict=True)) == {t: [n, None] for t, n in NUMBERS.items()}


def test_a_late_cell_decides_its_column(tmp_path):
    late = {"decimal": "1.6", "code": "007", "band": "18_25", "percent": "0%", "nan": "NaN", "zero": "-0.0"}
    table = load_text(",".join(late) + "\n" + "0,0,0,0,0,0\n" * 100_000 + ",".join(late.values()), tmp_path)
    assert [repr(cells[-1]) for cells in table.values.values()] == [
        "1.6",
        "'007'",
        "'18_25'",
        "0.0",
        "None",
        "0.0",
    ]
    assert "leading zeros" in table.notes["code"]
    assert "words beside its numbers" in table.notes["band"]


@pytest.mark.parametrize(
    ("cells", "delimiter", "fault"),
    [
        (["1,234", "12"], ",", "Set read.decimal"),
        (["1.234", "12"], ";", "Set read.decimal"),
        (["1.5", "1,5"], ",", "both '1.5' and '1,5'"),
        (["5%", "12"], ",", "'12' has no % sign"),
        (["$5", "5 €"], ",", "mixes the units"),
    ],
)
def test_ambiguous_numbers_are_refused(cells, delimiter, fault, tmp_path):
    with pytest.raises(InputError, match=f"Column 'x'.*{fault}"):
        load_text(as_csv({"x": cells, "y": ["1"]}, delimiter), tmp_path)


def test_the_setting_or_another_column_settles_the_decimal_mark(tmp_path):
    doubtful, only_x = as_csv({"x": ["1,234"], "y": ["1.234"]}), Request({"x": Expected("number")}, others=None)
    assert load_text(doubtful, tmp_path, decimal=".").values == {"x": [1234], "y": [1.234]}
    assert load_text(doubtful, tmp_path, decimal=",").values == {"x": [1.234], "y": [1234]}
    assert load_text("x;y\n1.234;0,5\n", tmp_path, Request({"x": Expected()}))["x"] == [1234]
    assert load_text("x\ty\tz\n1.234\t0,5\t0,5\n", tmp_path, Request({"x": Expected()}))["x"] == [1234]
    assert load_text("x\tunread\tz\n1.234\t0,5\t0,5\n", tmp_path, only_x)["x"] == [1.234]
    with pytest.raises(InputError, match=r"'0\.5' is not a number when read\.decimal is ','"):
        load_text("x\n0.5\n", tmp_path, decimal=",")


def test_stray_words_are_named_and_can_be_declared(tmp_path):
    text = as_csv({"x": [*map(str, range(50)), "refused", "refused", "-", "-999.0"]})
    with pytest.raises(InputError, match=r"'x'.*'refused' \(2 rows\), '-' \(1 row\).*read\.missing.*special"):
        load_text(text, tmp_path)
    table = load_text(text, tmp_path, Request(others=Expected(words=frozenset({"refused"}))), missing=["-", -999])
    assert table["x"][-5:] == [49, code_number("refused"), code_number("refused"), None, None]


def test_the_request_decides_the_kind(tmp_path):
    request = Request({"a": Expected("number", words=frozenset({"NA"})), "b": Expected("text")})
    table = load_text("a,b\n007,4.0\nNA,4.5\n", tmp_path, request)
    assert table.values == {"a": [7, code_number("NA")], "b": ["4", "4.5"]}
    with pytest.raises(InputError, match=r"'a' is numeric, but has 'x' \(1 row\)"):
        load_text("a,b\nx,1\n", tmp_path, request)


def test_levels_stay_as_typed(tmp_path):
    columns = {
        "flag": ["F", "T"],
        "answer": ["yes", "no"],
        "children": ["1", "3+"],
        "zip": ["01234", "98765"],
    }
    assert load_text(as_csv(columns), tmp_path).values == columns


def test_levels_are_spelled_as_the_binning_code_spells_them(tmp_path):
    cells = {"text": [" 4.00", "007", "a b "], "float": [4.0, 1e22, 1e-5], "flag": [True, False, True]}
    table = load(pd.DataFrame(cells), tmp_path, Request(others=Expected("text")))
    assert table.values == {name: [level_text(cell) for cell in column] for name, column in cells.items()}


def test_the_usual_spellings_of_missing(tmp_path):
    words = [f" {word}" for word in MISSING_WORDS]
    table = load_text(as_csv({"n": ["1", *words], "t": ["own", *words], "none": ["", *words], "k": ["1"]}), tmp_path)
    assert [set(table[name][1:]) for name in ("n", "t", "none")] == [{None}] * 3
    assert table.kinds == {"n": "number", "t": "text", "none": "number", "k": "number"}


def test_na_is_a_level_among_codes_until_a_spec_decides(tmp_path):
    text = as_csv({"country": ["ZA", "NA", "NULL"], "home": ["own", "NA", "rent"]})
    trained = load_text(text, tmp_path)
    assert trained.values == {"country": ["ZA", "NA", None], "home": ["own", None, "rent"]}
    assert list(trained.notes) == ["country"]
    spec = {
        "country": Expected("text", scoring=True),
        "home": Expected("text", words=frozenset({"NA"}), scoring=True),
    }
    assert load_text(text, tmp_path, Request(spec)).values == {
        "country": ["ZA", None, None],
        "home": ["own", "NA", "rent"],
    }


def test_many_text_columns_keep_their_own_kinds(tmp_path):
    frame = pd.DataFrame({f"v{i}": ["a" if i % 3 else "1,5", None] for i in range(150)})
    frame = frame.rename(columns={"v1": "cell", "v2": "position", "v4": "n", "v5": "c0"})
    assert [cells[0] for cells in load(frame, tmp_path).values.values()] == [1.5, "a", "a"] * 50


def test_long_ids_survive(tmp_path):
    ids = ["9007199254740993001", "1.0", "007"]
    assert load_text(as_csv({"id": ids}), tmp_path, Request({"id": Expected("id")}))["id"] == ids


DATES = Request(others=Expected("date"))
FIRST_OF_FEBRUARY = [
    *("2018-02-01", "2018/2/1", "2018.02.01", "20180201", "2018年2月1日", "43132"),
    *("2018-02", "2018/2", "201802", "201802.0", "2018M02", "02/2018", "2018-Feb"),
    *("Feb-2018", "February 2018", "Feb-18", "1-Feb-18", "1st February 2018", "Thu, Feb 1, 2018"),
    *("2018-02-01T23:30:00-05:00", "2018/2/1 9:05 PM", "01FEB2018:00:00:00"),
]


def test_the_usual_spellings_of_dates(tmp_path):
    cells = [*FIRST_OF_FEBRUARY, "2018-13-01", "soon", "12"]
    found = load_text(as_csv({"d": cells}), tmp_path, DATES)["d"]
    expected = dict.fromkeys(cells) | dict.fromkeys(FIRST_OF_FEBRUARY, date(2018, 2, 1))
    assert dict(zip(cells, found, strict=True)) == expected


def test_numbers_are_dates_only_when_asked_for(tmp_path):
    frame = pd.DataFrame({"int": [201802, 201810], "float": [201802.0, 201810.0], "text": ["2018/2/1", "2018/10/1"]})
    assert list(load(frame, tmp_path, DATES).values.values()) == [[date(2018, 2, 1), date(2018, 10, 1)]] * 3
    assert load(frame, tmp_path).kinds == {"int": "number", "float": "number", "text": "date"}


def test_one_day_past_the_twelfth_settles_the_order(tmp_path):
    table = load_text("eu,us\n01/02/2026,01/02/2026\n13/02/2026,02/13/2026\n", tmp_path, DATES)
    assert [table["eu"][0], table["us"][0]] == [date(2026, 2, 1), date(2026, 1, 2)]


@pytest.mark.parametrize(
    "cells",
    [["01/02/2026", "01/03/2026"], ["13/02/2026", "02/13/2026"], ["25/01/24", "26/01/24"], ["25-Apr"]],
)
def test_ambiguous_dates_ask_for_the_format(cells, tmp_path):
    with pytest.raises(InputError, match=r"Column 'd'.*read\.date_format"):
        load_text(as_csv({"d": cells}), tmp_path, DATES)


def test_ambiguous_dates_that_nobody_asked_for_do_not_stop_the_run(tmp_path):
    table = load_text("d,x\n01/02/2026,1\n", tmp_path)
    assert table.kinds["d"] == "date"
    assert "ambiguous" in table.notes["d"]


def test_the_date_format_settles_it_and_leaves_other_spellings_alone(tmp_path):
    text = "d\n01/02/2026\n01/03/2026 10:30\n2026-04-01\n01/05/26\n"
    found = load_text(text, tmp_path, DATES, date_format="%d/%m/%Y")["d"]
    assert found == [date(2026, 2, 1), date(2026, 3, 1), date(2026, 4, 1), None]
    with pytest.raises(InputError, match=r"read\.date_format"):
        load_text(text, tmp_path, DATES, date_format="%Y %Q")
