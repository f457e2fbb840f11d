import csv
import gzip
import io
import random
from datetime import date

import pytest
from reading import load, load_text

from binloom.binning.spec.expected import Expected
from binloom.errors import InputError
from binloom.readers.request import Request

ASKED = Request({"id": Expected("id"), "bad": Expected("text")})
CLEAN = "id,income,home,bad\n007,1200.5,own,0\n008,,café,1\n"
EXPECTED = {"id": ["007", "008"], "income": [1200.5, None], "home": ["own", "café"], "bad": ["0", "1"]}

FORMS = {
    "clean": CLEAN,
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "BOM before a quote": '\ufeff"id"' + CLEAN[2:],
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 1),
    "no last line end": CLEAN.rstrip(),
    "blank rows": CLEAN.replace("\n", "\n\n,,,\n , , , \n"),
    "lines of spaces": CLEAN.replace("\n", "\n  \n") + "\x1a",
    "titles": 'Loans, "final\nversion"\n\nTarget,bad\nsep=,\n' + CLEAN,
    "a row of codes above the header": "X1,X2,X3,Y\n" + CLEAN,
    "padding and letter case": CLEAN.replace(",", " , ").replace("bad", "BAD"),
    "margins": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "a delimiter after the header alone": CLEAN.replace("bad", "bad,"),
}


@pytest.mark.parametrize("form", FORMS)
def test_forms_of_one_file_read_alike(form, tmp_path):
    assert load_text(FORMS[form], tmp_path, ASKED).values == EXPECTED


def test_titles_are_passed_over_when_no_column_is_asked_for(tmp_path):
    table = load_text("Loan book,,\nRun,today,\n,a,b\n1,2,3\n4,5,6\n", tmp_path)
    assert table.values == {"column1": [1, 4], "a": [2, 5], "b": [3, 6]}


def test_a_line_break_in_the_header_loses_no_rows(tmp_path):
    assert load_text('"net\nincome",b\r\n1,2\r\n', tmp_path).values == {"net income": [1], "b": [2]}


def test_a_blank_line_in_a_single_column_is_a_missing_value(tmp_path):
    assert load_text("x\n1\n\n3\n", tmp_path)["x"] == [1, None, 3]


def test_a_row_that_starts_with_a_hash_is_kept(tmp_path):
    assert load_text("a,b\n#N/A,1\n2,3\n", tmp_path).values == {"a": [None, 2], "b": [1, 3]}


def test_gzip_is_read_and_a_cut_one_is_refused(tmp_path):
    path = tmp_path / "loans.tsv.gz"
    path.write_bytes(gzip.compress(FORMS["tabs"].encode()))
    assert load(path, tmp_path, ASKED).values == EXPECTED
    path.write_bytes(gzip.compress(b"a,b\n" + b"".join(b"%d,1\n" % i for i in range(50_000)))[:-500])
    with pytest.raises(InputError, match=r"loans\.tsv\.gz is damaged"):
        load(path, tmp_path)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings_are_named_never_guessed(encoding, tmp_path):
    assert load_text(CLEAN.encode(encoding), tmp_path, ASKED, encoding=encoding).values == EXPECTED
    with pytest.raises(InputError, match="--encoding"):
        load_text(CLEAN.encode(encoding), tmp_path, ASKED)


REFUSED = {
    "a,b\n1,2\n3,4,5\n6,7\n": r"loans\.csv: line 3 has more fields than the header's 2",
    "Title\n\na,b\n1,2\n3\n6,7\n": "line 5 has fewer fields",
    'a,b\n1,"x\n2,y\n': "line 2 has a quote that is not closed",
    "a,a\n1,2\n": "duplicate column 'a'",
    "a,b\nx,2\ny,3\nTotal,5\n\n": "ends with a row of totals",
    "a,b\n": "no rows",
    "": "is empty",
    "\n \n": "is empty",
    "a,b\n" + "1,2\n" * 20_000 + "\udcff,3\n": "--encoding",
    "a,b\n1," + "x" * 2_000_000: "line 2 is longer than the limit",
    ",".join(map("c{}".format, range(10_001))) + "\n": "the limit is 10,000",
}


@pytest.mark.parametrize("content", REFUSED, ids=REFUSED.values())
def test_faults_are_named(content, tmp_path):
    with pytest.raises(InputError, match=REFUSED[content]):
        load_text(content.encode(errors="surrogateescape"), tmp_path)


def test_total_may_be_a_level(tmp_path):
    assert load_text("loss,b\nTotal,2\nPart,3\nTotal,5\n", tmp_path)["loss"] == ["Total", "Part", "Total"]


@pytest.mark.parametrize("request_", [Request({"incme": Expected()}), Request(exclude=("incme",))])
def test_an_absent_column_suggests_the_nearest(request_, tmp_path):
    with pytest.raises(InputError, match=r"has no column 'incme'\. Did you mean 'income'\?"):
        load_text(CLEAN, tmp_path, request_)


def test_only_the_requested_columns_are_read(tmp_path):
    only = Request({"Income": Expected("number"), "weight": Expected(required=False)}, others=None)
    assert load_text(CLEAN, tmp_path, only).values == {"Income": [1200.5, None]}
    assert load_text("a,a,b\n1,2,3\n", tmp_path, Request(exclude=("A",))).values == {"b": [3]}


@pytest.mark.parametrize("seed", range(8))
def test_generated_tables_come_back_as_they_were_written(seed, tmp_path):
    rng = random.Random(seed)
    delimiter = ",;\t|"[seed % 4]
    mark = rng.choice(".,")
    draw = {
        "float": lambda: rng.gauss(0, 1) * 10 ** rng.randint(-20, 20),
        "count": lambda: float(rng.randint(-9, 10**6)),
        "text": lambda: "x" + "".join(rng.choices("ab,;|\t\n\"'é违 #\\", k=rng.randint(0, 6))) + "y",
        "date": lambda: date.fromordinal(rng.randint(720_000, 740_000)),
    }
    height = rng.randint(20, 400)
    table = {"row": [float(i) for i in range(height)]}
    for i, kind in enumerate(rng.choices(list(draw), k=8)):
        table[f"{kind} '{i}\""] = [draw[kind]() if rng.random() > 0.1 else None for _ in range(height)]

    def spell(value):
        if value is None:
            return rng.choice(["", "NA", "NULL", "NaN", "#N/A", ".", "?"])
        return repr(value).replace(".", mark) if isinstance(value, float) else str(value)

    text = io.StringIO()
    quoting, ending = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]), rng.choice(["\n", "\r\n"])
    writer = csv.writer(text, delimiter=delimiter, quoting=quoting, lineterminator=ending)
    writer.writerows([table, *(map(spell, row) for row in zip(*table.values(), strict=True))])
    assert load_text(text.getvalue(), tmp_path).values == table
