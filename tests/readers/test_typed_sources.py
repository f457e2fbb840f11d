"""What a source's own types mean: pandas' dtypes and index in Parquet, time zones, and SAS's conventions."""

import struct
from datetime import date, time, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from reading import load, load_text

from binloom.binning.spec.expected import Expected
from binloom.binning.spec.values import code_number
from binloom.errors import InputError
from binloom.readers.request import Request

WAITS = pd.to_timedelta([36, None, -6], unit="h")
TIMES = pd.to_datetime(["2026-02-01 00:15", None, "2026-01-31 23:45"])
DAYS = [date(2026, 2, 1), None, date(2026, 1, 31)]
PERIOD = Request({"month": Expected("date")})

#: Columns that DuckDB reads where they lie, and then those that make it read a copy.
IN_PLACE = {
    **{dtype: np.array([1, 0, 7], dtype) for dtype in ("int8", "uint64", "float32", "bool")},
    **{dtype: pd.array([1, None, 0], dtype) for dtype in ("Int16", "UInt8", "Float64", "boolean", "int64[pyarrow]")},
    **{dtype: pd.Series(["a", None, "5%"], dtype=dtype) for dtype in ("str", "string", "object", "category")},
    **{f"wait {unit}": WAITS.as_unit(unit) for unit in ("s", "ms", "us", "ns")},
    **{f"time {unit}": TIMES.as_unit(unit) for unit in ("s", "ns")},
    "zoned": TIMES.tz_localize("+05:30").as_unit("ns"),
    "arrow wait": pd.array(WAITS, pd.ArrowDtype(pa.duration("ms"))),
    "object wait": pd.Series([timedelta(hours=36), None, timedelta(0)], dtype=object),
    "coded numbers": pd.Categorical([1.5, None, 2]),
    "coded waits": pd.Categorical(WAITS),
    "coded zoned": pd.Categorical(TIMES.tz_localize("+05:30")),
    "days": DAYS,
    "clock": [time(9, 30), None, time(0)],
    "exact": [Decimal("0.70"), None, Decimal(4)],
    "bytes": [b"a", None, b"\xff"],
    "lists": [[1], None, [2, 3]],
    "nothing": [None] * 3,
}
COPIED = {
    "half": np.array([0.7, np.nan, 2], "float16"),
    "monthly": TIMES.to_period("M"),
    "daily": TIMES.to_period("D"),
    "band": pd.arrays.IntervalArray.from_tuples([(0, 1), None, (1, 2.5)]),
}


@pytest.mark.parametrize("added", [None, *COPIED])
def test_a_frame_reads_the_same_through_parquet(added, tmp_path):
    frame = pd.DataFrame(IN_PLACE | ({added: COPIED[added]} if added else {}))
    frame.to_parquet(tmp_path / "loans.parquet")
    table = load(tmp_path / "loans.parquet", tmp_path)
    assert table == load(frame, tmp_path)
    assert table["wait s"] == table["wait ns"] == table["coded waits"] == [1.5, None, -0.25]
    assert table["zoned"] == table["coded zoned"] == DAYS


@pytest.mark.parametrize("dtype", ["float64", "float16"])
@pytest.mark.parametrize(
    "index",
    [
        pd.Index([0, 2, 7]),
        pd.Index(["a", "b", "c"], name="loan"),
        pd.RangeIndex(10, 4, -2, name="loan"),
        pd.MultiIndex.from_arrays([[5, 1, 9], [1, 1, 2]], names=["loan", None]),
        pd.Index([5, 1, 9], name="x"),
    ],
    ids=["filtered", "named", "range", "levels", "named as a column"],
)
def test_an_index_in_parquet_is_read_only_by_name(index, dtype, tmp_path):
    frame, path = pd.DataFrame({"x": [1, 2, 3]}, index, dtype=dtype), tmp_path / "loans.parquet"
    frame.to_parquet(path, row_group_size=2)
    assert load(path, tmp_path).values == {"x": [1, 2, 3]}
    if "loan" in index.names:
        expected = {"loan": list(index.get_level_values("loan")), "x": [1, 2, 3]}
        assert load(path, tmp_path, Request({"loan": Expected("id")})).values == expected


@pytest.mark.parametrize("zone", ["+05:30", "-03:30", "+05:45", "-00:30", "Asia/Kolkata", "Etc/GMT+5", "UTC"])
def test_an_instant_falls_on_its_day_in_its_own_zone(zone, tmp_path):
    frame = pd.DataFrame({"month": TIMES.tz_localize(zone), "x": 1})
    frame.to_parquet(tmp_path / "loans.parquet")
    frame.to_csv(tmp_path / "loans.csv")
    frame.astype("string").to_excel(tmp_path / "loans.xlsx")
    for source in (frame, *tmp_path.glob("loans.*")):
        assert load(source, tmp_path, PERIOD)["month"] == DAYS, source


def test_an_unknown_zone_is_not_guessed(tmp_path):
    pq.write_table(pa.table({"month": pa.array([0], pa.timestamp("s", "BST"))}), tmp_path / "loans.parquet")
    with pytest.raises(InputError, match="unknown time zone 'BST'"):
        load(tmp_path / "loans.parquet", tmp_path)


@pytest.mark.parametrize("per_day", [1, 86_400])
def test_sas_day_numbers_need_the_format_that_the_message_names(per_day, tmp_path):
    text = f"month\n{(date(2018, 2, 1) - date(1960, 1, 1)).days * per_day}\n.\n"
    with pytest.raises(InputError, match=r"as SAS does, set read\.date_format to sas"):
        load_text(text, tmp_path, PERIOD)
    assert load_text(text, tmp_path, PERIOD, date_format="sas")["month"] == [date(2018, 2, 1), None]


@pytest.mark.parametrize("tags", [(0xBE, 0xA5), (0xFD, 0xE4)], ids=["by letter", "by number"])
def test_sas_special_missing_values_can_be_special_codes(tags, public, tmp_path):
    content, path = (public / "hmeq.sas7bdat").read_bytes(), tmp_path / "loans.sas7bdat"
    for amount, tag in zip((25_860, 70_053), tags, strict=True):  # the first two of MORTDUE become .A and .Z
        content = content.replace(struct.pack("<d", amount), bytes([0, 0, 0, 0, 0, tag, 0xFF, 0xFF]))
    path.write_bytes(content)

    def first_rows(kind, *codes):
        return load(path, tmp_path, Request({"mortdue": Expected(kind, words=frozenset(codes))}, None))["mortdue"][:4]

    assert first_rows(None) == [None, None, 13_500, None]
    assert first_rows(None, ".A") == [code_number(".A"), None, 13_500, None]
    assert first_rows("text", ".A", ".Z") == [".A", ".Z", "13500", None]
