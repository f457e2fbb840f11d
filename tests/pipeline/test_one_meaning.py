"""A cell means one thing, whatever its dtype, wherever it is stored and whichever interface reads it.

Each column is drawn as meanings first and written as cells second, so the right bins are known without a reader.
"""

import datetime as dt
import unicodedata
from dataclasses import dataclass, field
from decimal import Decimal
from random import Random

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from books import publish, scored
from engines import (  # noqa: F401
    DECIMAL,
    DIALECTS,
    duckdb_engine,
    mysql_engine,
    postgres,
    postgres_engine,
    spark_engine,
    sqlite_engine,
)

from binloom import Binner, load
from binloom.binning.spec import Spec
from binloom.errors import InputError
from binloom.export.sql import export_sql

pytestmark = [pytest.mark.usefixtures("here"), pytest.mark.filterwarnings("ignore::UserWarning")]

ROWS = 600
READ = {"missing": [-999, "unknown"]}
BINNING = {"max_bins": 10, "min_share": 0.01, "trend": "none"}
TEXTS = [object, "str", "string[python]", "string[pyarrow]", "category", pd.ArrowDtype(pa.string())]
INTEGERS = [f"{sign}{bits}" for sign in ("int", "uint") for bits in (8, 16, 32, 64)]
arrow = pd.ArrowDtype


def padded(random, text):
    return (
        random.choice(["", "", " ", "\u00a0", "\ufeff"]) + text + random.choice(["", "", "  ", "\t", "\u200b", "\r\n"])
    )


def as_is(random, value):
    return value


def as_number(random, value):
    return random.choice([None, np.nan, -np.nan, -999]) if value is None else -0.0 if value == 0 else value


def as_decimal(random, value):
    return random.choice([None, Decimal("-999.0000")]) if value is None else round(Decimal(str(value)), 4)


def as_text(write):
    """`write` gives the ways to spell a value."""

    def cell(random, value):
        text = random.choice([None, "", "NA", "n/a", "Unknown", "-999"] if value is None else write(value))
        return text and padded(random, text)

    return cell


def amounts(value, unit=""):
    size = f"{unit}{abs(value):,.2f}"
    return [f"-{size}", f"({size})", f"{size}-", f"−{size}"] if value < 0 else [size, f"+{size}", f"{value:e}"]


def with_commas(value):
    return [text.translate(str.maketrans(",.", ".,")) for text in amounts(value)]


def spellings(level):
    usual = [level] * 12 + [level.upper(), level.lower()]
    return [unicodedata.normalize(form, text) for text in usual for form in ("NFC", "NFD")]


def as_mixed(random, value):
    return random.choice([as_number, as_decimal, as_text(amounts)])(random, value)


def as_words(*pair):
    return as_text(lambda value: [pair[not value]])


def as_duration(random, days):
    return None if days is None else dt.timedelta(days=days)


NUMBERS = [
    *(
        (dtype, as_number)
        for dtype in ["float64", "float32", "Float64", "Float32", "Sparse[float]", "category", object]
    ),
    *((arrow(type_), as_number) for type_ in [pa.float64(), pa.float32()]),
    *((dtype, as_decimal) for dtype in [object, arrow(DECIMAL), arrow(pa.decimal256(40, 4))]),
]
AMOUNTS = [-1234.5, -0.3, 0, 0.7, 1.12, 25000, None]


@dataclass
class Kind:
    """Some meanings, and each (dtype, writer) that can hold them. Training has one of the first `trained`."""

    meanings: list
    forms: list
    trained: int | None = None
    options: dict = field(default_factory=dict)


KINDS = {
    "amount": Kind(AMOUNTS, [*NUMBERS, *((dtype, as_text(amounts)) for dtype in TEXTS), (object, as_mixed)]),
    "comma": Kind(AMOUNTS, [*((dtype, as_text(with_commas)) for dtype in TEXTS[:2]), *NUMBERS[::3]], 2),
    "dollars": Kind(AMOUNTS, [("str", as_text(lambda value: amounts(value, "$"))), *NUMBERS[::5]], 1),
    "percent": Kind(
        [-0.011, 0, 0.07, 0.125, 0.29, None],
        [("str", as_text(lambda value: [f"{value:.1%}", f"{100 * value:.2f} %"])), *NUMBERS[::5]],
        1,
    ),
    "count": Kind(
        [0, 1, 2, 7, 100],
        [(dtype, as_is) for dtype in [*INTEGERS, "float16", "Sparse[int]", "category", arrow(pa.uint8())]],
    ),
    "nullable": Kind([0, 1, 2, 7, None], [(name.title().replace("Ui", "UI"), as_is) for name in INTEGERS]),
    "level": Kind(
        ["Café", "Ärzte Und Co", "Москва", "违约" * 30, "O'Neil, \\ Jr", None],
        [(dtype, as_text(spellings)) for dtype in [*TEXTS, arrow(pa.large_string())]],
    ),
    "code": Kind(
        [0, 4, 4.5, 40, 12500000, None],
        [*NUMBERS[::2], *NUMBERS[-3::2], ("str", as_text(lambda value: [f"{value:.2f}"]))],
        options={"type": "categorical"},
    ),
    "flag": Kind(
        [True, False, None],
        [
            *((dtype, as_is) for dtype in ["boolean", object, "category", arrow(pa.bool_())]),
            *(("str", as_words(*pair)) for pair in [("TRUE", "FALSE"), ("Yes", "No"), ("t", "f"), ("Y", "N")]),
            *((dtype, as_is) for dtype in ["Int8", "float64"]),
        ],
        8,
    ),
    "bool": Kind([True, False], [("bool", as_is), ("Sparse[bool]", as_is), ("int64", as_is)], 2),
    "duration": Kind(
        [-1, 0, 0.5, 30, 365.25, None],
        [(dtype, as_duration) for dtype in ["m8[s]", "m8[ms]", "m8[ns]", object, arrow(pa.duration("us"))]],
    ),
}
#: Columns that are dates, and so are dropped, or that are read as they print. Each takes a number from 1 to 4.
OTHERS = {
    "datetime": lambda k: pd.to_datetime(k, unit="D"),
    "zoned": lambda k: pd.to_datetime(k, unit="D", utc=True).tz_convert("Asia/Kolkata"),
    "date": lambda k: [dt.date(2020, 1, i) for i in k],
    "period": lambda k: pd.PeriodIndex.from_ordinals(k, freq="M"),
    "quarter": lambda k: pd.PeriodIndex.from_ordinals(k, freq="Q"),
    "interval": lambda k: pd.arrays.IntervalArray.from_arrays(k, k + 1),
    "cut": lambda k: pd.cut(k, [0, 1, 2, 4]),
    "time": lambda k: [dt.time(i, 30, 0, 500_000 * (i % 2)) for i in k],
    "bytes": lambda k: [[b"a", "é".encode(), b"\xff", b"b "][i - 1] for i in k],
    "list": lambda k: [["a"] * i for i in k],
    "dict": lambda k: [{"a": int(i)} for i in k],
    "complex": lambda k: k * 1j,
    "huge": lambda k: [10**20 * int(i) for i in k],
    "empty": lambda k: [None] * len(k),
}


def series(cells, dtype):
    if str(dtype).startswith("Sparse"):
        return pd.Series(cells, dtype=pd.api.types.pandas_dtype(dtype).subtype).astype(dtype)
    return pd.Series(cells, dtype=dtype)


@dataclass
class Drawn:
    train: pd.DataFrame
    new: pd.DataFrame  # the same meanings, row by row, in other dtypes and spellings
    meanings: dict
    bad: np.ndarray
    settings: dict


def draw(seed):
    random, train, new, meanings, options = Random(seed), {}, {}, {}, {}
    bad = np.arange(ROWS) % 3 == 0
    for name, kind in KINDS.items():
        rates = np.linspace(0.2, 0.8, len(kind.meanings))
        values = [random.choices(kind.meanings, rates if is_bad else 1 - rates)[0] for is_bad in bad]
        trained = kind.forms[: kind.trained]
        for place, form in enumerate(random.sample(kind.forms, len(kind.forms))):
            column = f"{name}_{place}"
            for frame, (dtype, write) in [(train, trained[place % len(trained)]), (new, form)]:
                frame[column] = series([write(random, value) for value in values], dtype)
            meanings[column], options[column] = values, kind.options
    steps = np.array([random.choices([1, 2, 3, 4], [1, 2, 3, 4] if is_bad else [4, 3, 2, 1])[0] for is_bad in bad])
    for name, write in OTHERS.items():
        train[name] = new[name] = pd.Series(write(steps))
        meanings[name] = steps.tolist()
    settings = {"read": READ, "variables": {name: own for name, own in options.items() if own}}
    return Drawn(pd.DataFrame(train), pd.DataFrame(new), meanings, bad, settings)


@dataclass
class Case:
    drawn: Drawn
    version: object
    binner: Binner
    woes: pd.DataFrame

    def check(self, found):
        assert [name for name in self.woes if not np.array_equal(found[name], self.woes[name])] == []


@pytest.fixture(scope="module", params=[0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 6))])
def case(request, tmp_path_factory):
    drawn = draw(request.param)
    version = publish(
        drawn.train.assign(bad=drawn.bad), tmp_path_factory.mktemp("s"), binning=BINNING, **drawn.settings
    )
    binner = Binner(**BINNING, **drawn.settings).fit(drawn.train, drawn.bad)
    return Case(drawn, version, binner, binner.transform(drawn.train))


def test_the_flow_and_binner_fit_the_same_spec(case):
    ours, theirs = case.version.spec, case.binner.spec_
    assert [name for name in case.drawn.train if ours.by_name.get(name) != theirs.by_name.get(name)] == []
    assert ours.hash == theirs.hash
    assert [ours.input_by_name[name] for name in ours.by_name] == [theirs.input_by_name[name] for name in ours.by_name]
    assert case.drawn.train.columns.difference(ours.by_name).tolist() == [
        "date",
        "datetime",
        "empty",
        "period",
        "zoned",
    ]


def test_each_bin_has_the_rows_of_its_meanings(case):
    for variable in case.version.spec.variables:
        meanings = pd.Series(case.drawn.meanings[variable.name], dtype=object)
        woes = case.woes[f"{variable.name}_woe"]
        assert woes.nunique() > 1
        assert woes.groupby(meanings.map(str)).nunique().max() == 1, variable.name
        assert woes[meanings.isna()].eq(variable.bins[variable.missing_bin].woe).all(), variable.name
        if variable.type == "numeric" and variable.name not in OTHERS:
            places = np.searchsorted(variable.cuts, meanings.dropna().astype(float), side="right")
            assert woes[meanings.notna()].tolist() == [variable.bins[place].woe for place in places], variable.name


def stored(column, plain):
    """A column for a file or, if `plain`, for a warehouse. Where that has no such type, it gets the printed cells."""
    column = column.sparse.to_dense() if isinstance(column.dtype, pd.SparseDtype) else column
    printed = pa.array(column.astype(object).map(str, na_action="ignore"), pa.string(), from_pandas=True)
    if column.name in ("list", "dict", "complex", "huge", "cut") or (plain and column.name in OTHERS):
        return printed
    try:
        array = pa.array(column)
    except pa.ArrowException, TypeError:
        return printed
    if not plain:
        return array
    array = array.dictionary_decode() if pa.types.is_dictionary(array.type) else array
    if pa.types.is_duration(array.type):
        return pa.array(array.to_pandas() / pd.Timedelta(days=1))
    wider = {"decimal": DECIMAL, "uint": pa.int64(), "int8": pa.int16(), "half": pa.float32()}
    return array.cast(next((type_ for start, type_ in wider.items() if str(array.type).startswith(start)), array.type))


def as_table(frame, plain=False):
    table = pa.table({"n": range(ROWS)} | {name: stored(column, plain) for name, column in frame.items()})
    texts = [cell.decode(errors="backslashreplace").replace("\\xff", "FF") for cell in frame["bytes"]]
    return table.drop_columns("bytes").append_column("bytes", pa.array(texts)) if plain else table


def as_polars(frame):
    plain = as_table(frame, plain=True)
    typed = as_table(frame).select([name for name in frame if name.startswith(("duration", "level", "count", "bytes"))])
    return pl.from_arrow(plain).with_columns(pl.from_arrow(typed))


@pytest.mark.parametrize("library", [lambda frame: frame, as_polars], ids=["pandas", "polars"])
def test_a_frame(case, library):
    frame = library(case.drawn.new)
    case.check(case.binner.transform(frame))
    case.check(load(case.version.path.parents[1]).transform(frame))
    case.check(scored(frame, case.version))


def test_parquet(case):
    pq.write_table(as_table(case.drawn.new), "new.parquet")
    case.check(scored("new.parquet", case.version))
    case.check(case.binner.transform(pq.read_table("new.parquet")))


def test_csv(case):
    """A duration is written as "30 days", which is no number."""
    case.drawn.new.to_csv("new.csv", index=False)
    with pytest.raises(InputError, match=r"'duration_\d' is numeric, but has '.*days"):
        scored("new.csv", case.version)
    plain = as_table(case.drawn.new, plain=True).to_pandas()
    case.drawn.new.assign(**plain.filter(regex="duration|bytes")).to_csv("new.csv", index=False)
    case.check(scored("new.csv", case.version))
    case.check(case.binner.transform(pd.read_csv("new.csv", dtype=str, keep_default_na=False)))


def test_a_duckdb_table(case):
    pq.write_table(as_table(case.drawn.new, plain=True), "new.parquet")
    intervals = ", ".join(f"to_seconds({name} * 86400) AS {name}" for name in case.drawn.new.filter(like="duration"))
    with duckdb.connect("new.duckdb") as db:
        db.execute(f"CREATE TABLE loans AS SELECT * REPLACE ({intervals}) FROM 'new.parquet'")
    case.check(scored({"duckdb": "new.duckdb", "table": "loans"}, case.version))


def test_a_postgres_table(case, postgres, monkeypatch):  # noqa: F811
    monkeypatch.setenv("PGPASSWORD", postgres.password)
    with postgres.connect() as db, db.cursor() as cursor:
        cursor.adbc_ingest("loans", as_table(case.drawn.new, plain=True), mode="replace")
    case.check(scored({"postgres": postgres.url, "query": "SELECT * FROM loans ORDER BY n"}, case.version))


@pytest.mark.parametrize("dialect", DIALECTS)
def test_exported_sql(case, request, dialect):
    run, table = request.getfixturevalue(f"{dialect}_engine"), as_table(case.drawn.new, plain=True)
    case.check(run(table, export_sql(case.version.spec, 1, "n", "order", dialect)).sort_values("n"))


def fitted(cells, read=None, **options):
    """A Binner of the variable x, in which each of the cells has its own risk."""
    rows = [(cell, int(i < 10 + 8 * place)) for place, cell in enumerate(cells) for i in range(150)]
    frame = pd.DataFrame(rows, columns=["x", "bad"])
    return Binner(**BINNING, read=read, variables={"x": options}).fit(frame[["x"]], frame["bad"])


def in_sql(request, dialect, spec, cells):
    """The WOE of each cell. The table also has columns with the names that the SQL uses for itself."""
    sql = export_sql(spec, 1, "n", "order", dialect)
    table = pa.table({"n": range(len(cells)), "x": cells} | dict.fromkeys(["cell", "digits"], ["7"] * len(cells)))
    return request.getfixturevalue(f"{dialect}_engine")(table, sql).sort_values("n")["x_woe"].tolist()


def in_python(binner, cells):
    return binner.transform(pa.table({"x": cells}))["x_woe"].to_pylist()


PLAIN, COMMA, PERCENT, DOLLARS = [1.5, 20, 3000], ["1,5", "20", "3.000"], ["5%", "12.5%", "20%"], ["$1", "$20", "$300"]
#: Training, the cells to score, what Python says (None: the whole column settles it), and what the SQL says.
REFUSED = [
    *(
        (PLAIN, [cell], "is numeric, but has", "must hold numbers")
        for cell in ["abc", "12abc", "1_0", "0x10", "٣", "1.2.3"]
    ),
    (PLAIN, [dt.date(2020, 1, 2)], "holds dates", "must hold numbers"),
    (PLAIN, ["1,234"], "decimal mark or a thousands", "no comma that could be"),
    (PLAIN, ["5%"], "now has the unit %", "no unit"),
    (COMMA, ["1,5", "2.5"], "one decimal mark", "the decimal mark"),
    (COMMA, ["2.5"], None, "the decimal mark"),
    (DOLLARS, ["€5"], "now has the unit €", r"the unit \$"),
    (PERCENT, ["12.5"], "had the unit %", "had the unit %"),
    (PERCENT, [12.5], "had the unit %", "had the unit %"),
    (PERCENT, ["$0.1"], r"now has the unit \$", "the unit %"),
]


@pytest.mark.parametrize("dialect", DIALECTS)
def test_what_cannot_be_read_is_refused_with_its_column_and_cause(request, dialect):
    for train, cells, python_says, sql_says in REFUSED:
        binner = fitted(train)
        if python_says:
            with pytest.raises(InputError, match=f"Column 'x'.*{python_says}"):
                in_python(binner, cells)
        with pytest.raises(Exception, match=rf"Column \W+x\W+ .*{sql_says}"):
            in_sql(request, dialect, binner.spec_, cells)


@pytest.mark.parametrize(("train", "cells", "says"), [refused[:3] for refused in REFUSED if refused[2]][5:])
def test_score_refuses_the_same(train, cells, says):
    version = publish(pd.DataFrame({"x": train * 100, "bad": [0, 1] * 150}), variables={"x": {"cuts": [0.1, 10]}})
    with pytest.raises(InputError, match=f"Column 'x'.*{says}"):
        scored(pa.table({"x": cells}), version)


@pytest.mark.parametrize(
    "dialect", ["sqlite", *(pytest.param(d, marks=pytest.mark.slow) for d in ("duckdb", "postgres", "spark", "mysql"))]
)
@pytest.mark.parametrize("train", [PLAIN, ["1.5", "20", "3,000"], COMMA, PERCENT, DOLLARS], ids=lambda cells: cells[-1])
def test_sql_reads_no_text_as_a_number_that_python_does_not(request, dialect, train):
    """Numbers with a piece added or taken away. Most are no longer numbers, and SQL must refuse those."""
    random, binner = Random(0), fitted(train, cuts=[-10, -0.1, 0, 0.1, 2, 100, 2000])
    assert in_sql(request, dialect, binner.spec_, train) == in_python(binner, train)
    for _ in range(6 if dialect == "spark" else 40):
        pieces = [*random.choice([*map(str, train), "-1,234.5", "(1.234,5)", "1 234", "1e3"])]
        place = random.randrange(len(pieces) + 1)
        pieces[place : place + random.randrange(2)] = random.choice(["", *"001,. -+()%$e'"])
        cells = ["".join(pieces)]
        try:
            found = in_sql(request, dialect, binner.spec_, cells)
        except Exception as error:
            assert "Column " in str(error), cells
        else:
            assert found == in_python(binner, cells), cells


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("match_case", [False, True])
def test_sql_joins_no_spellings_that_python_keeps_apart(request, dialect, match_case):
    levels = [
        "ab",
        "AB",
        "é",
        "É",
        "Na",
        "istanbul",
        "İzmir",
        "Maße",
        "Masse",
        "1.1",
        "1.10",
        "07.5",
        "007",
        "2020-01-02",
    ]
    binner = fitted(levels, {"missing": ["none", -1]}, groups=[[level] for level in levels], match_case=match_case)
    cells = [
        *levels,
        "Ab",
        "e",
        "e\u0301",
        "NA",
        "na",
        "İstanbul",
        "ISTANBUL",
        "İZMIR",
        "izmir",
        "MASSE",
        "MAßE",
        "1.100",
    ]
    cells += ["07.50", "7", "007.0", "2020-01-02 00:00:00", "2020-01-02t00:00:00", "NONE", "-1.00", "NAN", "1", "true"]
    assert dict(zip(cells, in_sql(request, dialect, binner.spec_, cells), strict=True)) == dict(
        zip(cells, in_python(binner, cells), strict=True)
    )


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_special_code_wins_over_missing_and_over_the_unit(request, dialect):
    binner = fitted([*PERCENT, "-999", "refused", "-1"], {"missing": [-999, -1]}, special=[-999, "refused"])
    for cells in (["5%", "-999", "-999.0", " refused", "-1", "-1.00", None], [0.05, -999, -1]):
        woes = in_sql(request, dialect, binner.spec_, cells)
        assert woes == in_python(binner, cells[:1]) + in_python(binner, cells[1:])
        assert len({*woes}) == 3 + isinstance(cells[0], str)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_levels_taken_as_typed_stay_so(request, dialect):
    spec = fitted(["True", "False", "Café", "4"], groups=[["True"], ["False"], ["Café"], ["4"]]).spec_
    spec = Spec(variables=spec.variables).with_inputs([spec.inputs[0].model_copy(update={"spelling": "as_typed"})])
    true, false, cafe, four = (
        spec.variables[0].bins[spec.variables[0].level_bins[k]].woe for k in ("True", "False", "Café", "4")
    )
    assert in_sql(request, dialect, spec, [" Café ", "CAFÉ", "Café\t", "4.00", "yes"]) == [cafe, 0, 0, four, 0]
    assert in_sql(request, dialect, spec, [True, False]) == [true, false]


def test_a_decimal_with_no_whole_digits_is_its_level(request):
    cells = pa.array([Decimal("0.00"), Decimal("0.50"), Decimal("-0.25")], pa.decimal128(2, 2))
    frame = pd.DataFrame({"x": cells.to_pylist() * 100, "bad": [0, 0, 1] * 70 + [0, 1, 0] * 20 + [1, 0, 0] * 10})
    version = publish(frame, binning=BINNING, variables={"x": {"type": "categorical"}})
    x = version.spec.variable("x")
    woes = [x.bins[x.level_bins[level]].woe for level in ("0", "0.5", "-0.25")]
    assert scored(pa.table({"x": cells}), version)["x_woe"].tolist() == woes
    assert in_sql(request, "duckdb", version.spec, cells) == woes


def test_postgres_types_of_its_own(postgres):  # noqa: F811
    binner = fitted(["0,5", "1,25", "3.000"])
    sql = export_sql(binner.spec_, 1, None, "typed", "postgres")
    postgres.execute("CREATE DOMAIN amount AS numeric(9, 3)")
    for type_, cell in [("amount", "1.25"), ("money", "1.25"), ("char(9)", "1,25")]:
        postgres.execute("DROP TABLE IF EXISTS typed")
        postgres.execute(f"CREATE TABLE typed AS SELECT '{cell}'::{type_} AS x")
        assert postgres.execute(sql) == [(*in_python(binner, [1.25]), 1)]
