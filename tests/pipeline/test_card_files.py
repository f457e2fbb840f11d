"""A card's file, in the forms that people save it, and with the faults that they make."""

import io
import json
import math
import pickle
from pathlib import Path

import pandas as pd
import pytest

from binloom.cards.card import read_card
from binloom.errors import InputError
from binloom.settings import Settings

CARDS = Path(__file__).parent / "cards"
PLAIN = """variable,bin,points
base,,480
age,< 25,-12
age,"[25, 40]",3.5
age,> 40,21
age,-9,0
age,missing,-5
home,own | mortgage,14
home,rent or missing,-6
home,else,-7
"""


def read(path, known=(), encoding="utf-8", **settings):
    card = read_card(Path(path), Settings(**settings), encoding)
    laid = {name: lines.lay_out(frozenset(known)) for name, lines in card.variables.items()}
    points = {name: [line and line.points for line in found.lines] for name, found in laid.items()}
    return card.style, card.base, {name: found.variable for name, found in laid.items()}, points


def written(here, text, name="card.csv"):
    (here / name).write_bytes(text.encode())
    return here / name


def test_a_plain_card_is_read_as_documented(here):
    assert PLAIN.replace("else,-7", "else,-6") in (Path(__file__).parents[2] / "docs" / "import.md").read_text()
    style, base, variables, points = read(written(here, PLAIN))
    assert (style, base, points) == ("plain", 480, {"age": [-12, 3.5, 21, 0, -5], "home": [14, -6, -7]})
    assert variables["age"].cuts == (25, math.nextafter(40, 50)) and variables["age"].codes == {-9: 3}
    assert [b.label for b in variables["age"].ordered] == ["< 25", "[25, 40]", "> 40"]
    assert variables["home"].level_bins == {"mortgage": 0, "own": 0, "rent": 1} and variables["home"].missing_bin == 1


SAVES = {
    "index.csv": lambda t, p: t.to_csv(p),
    "european.csv": lambda t, p: t.to_csv(p, sep=";", decimal=",", index=False, encoding="utf-8-sig"),
    "tabs.txt": lambda t, p: t.to_csv(p, sep="\t", lineterminator="\r\n"),
    "titled.csv": lambda t, p: p.write_text("Our card\n\n" + t.to_csv(index=False) + ",,\nTotal,,9\nSigned off\n"),
    "low.xlsx": lambda t, p: t.to_excel(p, startrow=3, startcol=2),
    "merged.xlsx": lambda t, p: t.set_index(list(t.columns[:2])).to_excel(p),
    "lines.json": lambda t, p: t.to_json(p, orient="records", lines=True),
    "lists.json": lambda t, p: p.write_text(json.dumps(t.to_dict("list"))),
    **{
        f"{orient}.json": lambda t, p, orient=orient: t.to_json(p, orient=orient)
        for orient in ("records", "columns", "index", "split", "table")
    },
}


@pytest.mark.parametrize("name", SAVES)
def test_every_way_to_save_a_card_gives_the_same_card(here, name):
    for text in (PLAIN, (CARDS / "scorecardpy_base.csv").read_text()):
        SAVES[name](pd.read_csv(io.StringIO(text))[["variable", "bin", "points"]], here / name)
        assert read(here / name) == read(written(here, text))


@pytest.mark.parametrize(
    ("printed", "levels"),
    [
        ("['a b' \"it's\"\n 'c, d']", {"a b", "it's", "c, d"}),
        ("[np.str_('a'), np.str_('b\\\\c')]", {"a", "b\\c"}),
        ("<StringArray>\n['it's', '[x]']\nLength: 2, dtype: str", {"it's", "[x]"}),
        ("['a', 'b']\nCategories (3, object): ['a', 'b', 'c']", {"a", "b"}),
        ("['... < 0 DM' '违约']", {"... < 0 DM", "违约"}),
        ("[1. 2.5 3.]", {"1", "2.5", "3"}),
        ("[1, 2]", {"1", "2"}),
        ("[np.int64(1), np.True_]", {"1", "True"}),
    ],
)
def test_optbinning_s_levels_are_read_however_their_array_was_printed(here, printed, levels):
    pd.DataFrame({"Variable": "x", "Bin": [printed, "Special", "Missing"], "Points": 1}).to_csv(here / "card.csv")
    assert read(here / "card.csv")[2]["x"].level_bins.keys() == levels


def test_the_data_settles_which_of_toad_s_commas_part_levels(here):
    card = written(here, json.dumps({"x": {"1,000,a, b,c": 1, "d, e,nan": 2, "else": 3}}), "card.json")
    variable = read(card, known=["1,000", "a", "b", "c"])[2]["x"]
    assert [b.levels for b in variable.ordered] == [("1,000", "a", "b", "c"), ("d, e",)] and variable.missing_bin == 1


def test_levels_that_look_like_ranges_stay_levels(here):
    card = written(here, "variable,bin\nx,< 1 year\nx,> 10\nx,2 years\nx,other\ny,< 5\ny,> 9\n")
    variables = read(card, variables={"Y": {"type": "categorical"}})[2]
    assert [len(variables[name].level_bins) for name in "xY"] == [4, 2]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[25, 40]", "[26, 40]", r"line 4: in age, the bins < 25 and \[26, 40\] leave a gap"),
        ("[25, 40]", "(25, 40]", "in age, .* leave a gap"),
        ("> 40", ">= 40", "in age, .* overlap"),
        ("< 25", '"[18, 25)"', "in age, there is a gap below"),
        ("age,> 40,21\n", "", "in age, there is a gap above"),
        ('"[25, 40]"', "25-40", "in age, '25-40' is not a range"),
        ('"[25, 40]"', "[25, 40]", "line 4 has more cells than the header"),
        ("rent or", "own or", "in home, 'own' is in two bins"),
        ("age,-9,0", "age,missing,0", "in age, missing is in two bins"),
        ("age,-9,0", "age,-9,", "line 6: age has a bin with no points"),
        (",,480", ",,", "line 2: base has a bin with no points"),
        ("age,-9,0", "age,,0", "line 6: the bin of age is blank"),
        (",21", ',"1,234"', "could be thousands or decimals"),
        (",21", ",=1+1", "'=1\\+1' under points is not a number"),
        ("bin,points", "band,points", "holds no card"),
        ("home,else", "base,", "a second constant"),
    ],
)
def test_a_faulty_card_is_refused_by_line_and_variable(here, old, new, message):
    with pytest.raises(InputError, match=message):
        read(written(here, PLAIN.replace(old, new)))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("card.csv", pickle.dumps({"a": 1}), "is a pickle"),
        ("card.csv", PLAIN.replace("own", "é").encode("cp1252"), "--card-encoding"),
        ("card.csv", b"", "holds no card"),
        ("card.xlsx", b"text", "not a workbook"),
        ("card.json", b"{'a': {'[-inf ~ inf)': 1}}", "not JSON"),
        ("card.json", b"[1, 2]", "holds no card"),
        ("card.json", b'{"a": null}', "holds no card"),
        ("card.csv", b"Variable,Bin,Points\nx,['a' ... 'z'],1\nx,Special,1\nx,Missing,1", "cut short"),
    ],
)
def test_a_file_that_is_no_card_is_refused(here, name, content, message):
    (here / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        read(here / name)
