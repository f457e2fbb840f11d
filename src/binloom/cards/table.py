"""A card's file as lines, one for each bin: from CSV, a workbook or JSON."""

import csv
import io
import json
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from binloom.binning.spec.inputs import NUMERAL, fold, tidy
from binloom.binning.spec.values import PADDING, number_text
from binloom.errors import InputError

#: The headings that each column may have, best first.
HEADINGS = {
    "variable": ("variable", "characteristic", "feature", "name"),
    "label": ("label", "bin", "attribute", "value"),
    "points": ("points", "score"),
    "woe": ("woe",),
    "good": ("non-event", "good"),
    "bad": ("event", "bad"),
}
#: What a card may call its constant.
BASE_NAMES = {"basepoints", "base points", "base_points", "base", "base score", "intercept", "(intercept)", "constant"}
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
MAX_BYTES = 50 * 2**20

_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+")

#: Text, or the list of levels that JSON can hold.
Cell = str | tuple[str, ...]
#: Rows of cells, each with the words that tell a user where it is.
Grid = list[tuple[str, Sequence[Cell]]]


@dataclass(frozen=True)
class Line:
    """One bin as the card has it."""

    where: str
    variable: str
    label: Cell
    points: float | None = None
    woe: float | None = None
    good: float | None = None
    bad: float | None = None

    @property
    def is_constant(self) -> bool:
        return fold(self.variable) in BASE_NAMES and str(self.label).lower() in ("", "na", "nan", "-")


@dataclass(frozen=True)
class Table:
    headings: frozenset[str]
    lines: list[Line]


def read_table(path: Path, encoding: str) -> Table:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over 50 MiB, which is no card. The card comes first, and then the data.")
    content = path.read_bytes()
    if path.suffix.lower() in (".pkl", ".pickle", ".joblib") or content.startswith(b"\x80"):
        advice = "Load it where it was made, and save its table as CSV: see docs/import.md."
        raise InputError(f"{path} is a pickle, which could run any code, so binloom does not read it. {advice}")
    if path.suffix.lower() in WORKBOOKS:
        tables = [table for grid in _sheets(path) if (table := _table(grid))]
        tables = [table for table in tables if table.headings & {*HEADINGS["points"]}] or tables
    elif (text := _decoded(path, content, encoding)).lstrip()[:1] in ("{", "["):
        tables = list(filter(None, [_table(_json_grid(path, text))]))
    else:
        grids = (_csv_grid(path, text, delimiter) for delimiter in ",;\t|")
        tables = next(([table] for grid in grids if (table := _table(grid))), [])
    if not any(table.lines for table in tables):
        needs = "It needs the columns `variable` and `bin`, and a row for each bin: see docs/import.md."
        raise InputError(f"{path} holds no card. {needs} The card comes first, and then the data.")
    return Table(tables[0].headings, [line for table in tables for line in table.lines])


def _decoded(path: Path, content: bytes, encoding: str) -> str:
    try:
        return content.decode(encoding).removeprefix("\ufeff")
    except UnicodeError, LookupError:
        advice = "Name its encoding with --card-encoding, such as cp1252, gbk or utf-16."
        raise InputError(f"{path} is not {encoding} text. {advice}") from None


def _csv_grid(path: Path, text: str, delimiter: str) -> Grid:
    reader = csv.reader(io.StringIO(text.rstrip("\x1a"), newline=None), delimiter=delimiter, skipinitialspace=True)
    try:
        return [(f"{path.name}, line {reader.line_num}", row) for row in reader]
    except csv.Error:
        raise InputError(f"{path}, line {reader.line_num}: a cell is too long. Check for an open quote.") from None


def _sheets(path: Path) -> list[Grid]:
    try:
        with CalamineWorkbook.from_path(path) as book:
            names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
            sheets = {
                name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
                for name in names
            }
    except CalamineError:
        raise InputError(f"{path} is damaged, locked, or not a workbook. Save it again, or as CSV.") from None
    return [
        [(f"{path.name}, sheet {name}, row {number}", [*map(_cell, row)]) for number, row in enumerate(rows, 1)]
        for name, rows in sheets.items()
    ]


def _json_grid(path: Path, text: str) -> Grid:
    try:
        is_lines = re.match(r"\s*\{.*\}\s*\n\{", text)
        content = [*map(json.loads, filter(str.strip, text.split("\n")))] if is_lines else json.loads(text)
        records = list(_records(content))
        headings = list(dict.fromkeys(key for record in records for key in record))
        rows: list[Sequence[Cell]] = [headings, *([_cell(record.get(key)) for key in headings] for record in records)]
    except json.JSONDecodeError as error:
        raise InputError(
            f"{path}, line {error.lineno}: this is not JSON. Write it with json.dump or to_json."
        ) from None
    except AttributeError, KeyError, TypeError, ValueError, RecursionError:
        return []
    return [(f"{path.name}, bin {number}", row) for number, row in enumerate(rows)]


def _records(content: Any) -> Iterator[dict[str, Any]]:
    """The rows of a frame in any of pandas' layouts, of a dict of such frames, or of toad's card or Combiner."""
    if isinstance(content, list):
        yield from content
    elif "data" in content and content.keys() & {"columns", "schema"}:
        yield from (
            row if "schema" in content else dict(zip(content["columns"], row, strict=True)) for row in content["data"]
        )
    elif _places(list(content)):
        columns = (column.values() if isinstance(column, dict) else column for column in content.values())
        rows = (dict(zip(content, row, strict=True)) for row in zip(*columns, strict=True))
        yield from rows
    else:
        for name, part in content.items():
            if isinstance(part, list) and not any(isinstance(item, dict) for item in part):
                yield from ({"name": name, "value": label} for label in _combined(part))
            elif isinstance(part, dict) and all(isinstance(item, int | float) for item in part.values()):
                yield from ({"name": name, "value": label, "score": points} for label, points in part.items())
            elif isinstance(part, dict) and _places(list(part)) and not isinstance([*part.values()][-1], dict | list):
                yield part
            else:
                yield from _records(part)


def _combined(rule: list[Any]) -> list[Any]:
    """The labels that toad would print for a Combiner's rule. A last cut of NaN gives missing values a bin."""
    if any(isinstance(item, str | list) for item in rule):
        return rule
    cuts = [cut for cut in rule if cut is not None and not math.isnan(cut)]
    ranges = [f"[{lower} ~ {upper})" for lower, upper in zip(["-inf", *cuts], [*cuts, "inf"], strict=True)]
    return ranges + ["nan"] * (len(cuts) < len(rule))


def _cell(value: Any) -> Cell:
    if isinstance(value, list):
        return tuple("nan" if item is None else str(item) for item in value)
    if isinstance(value, float):
        return "" if math.isnan(value) else number_text(value)
    return "" if value is None else str(value)


def _places(row: Sequence[Cell]) -> dict[str, int]:
    """Where each column is, if this row is a card's header."""
    found = {fold(str(cell)): place for place, cell in enumerate(row)}
    named = {key: [found[name] for name in names if name in found] for key, names in HEADINGS.items()}
    return {key: places[0] for key, places in named.items() if places} if named["variable"] and named["label"] else {}


def _table(grid: Grid) -> Table | None:
    """Rows above the header are titles. A variable's name holds for the rows below it that leave it blank."""
    start = next((number for number, (_, row) in enumerate(grid) if _places(row)), None)
    if start is None:
        return None
    header, lines, variable = grid[start][1], [], ""
    places, headings = _places(header), [fold(str(cell)) for cell in header]
    width = max(place for place, heading in enumerate(headings, 1) if heading)
    for place in places.values():
        if headings.count(headings[place]) > 1 and place != places["variable"]:
            raise InputError(f"{grid[start][0]}: two columns are headed {header[place]!r}. Remove one.")
    for where, raw in grid[start + 1 :]:
        row = [
            cell.strip(PADDING) if isinstance(cell, str) else cell for _, cell in zip_longest(header, raw, fillvalue="")
        ]
        cells = {key: row[place] for key, place in places.items()}
        name, label = tidy(str(cells.pop("variable"))), cells.pop("label")
        is_total = not label and any(str(cell).casefold() in ("total", "totals") for cell in row)
        if is_total or _places(row):
            continue
        if any(row[width:]) and label:
            raise InputError(
                f"{where} has more cells than the header. Put quotes around a bin that holds the delimiter."
            )
        variable = name or variable
        if label or any(cells.values()) or fold(name) in BASE_NAMES:
            if not variable:
                raise InputError(f"{where} names no variable. Fill in that cell.")
            lines.append(Line(where, variable, label, **{key: _number(where, key, str(c)) for key, c in cells.items()}))
    return Table(frozenset(headings), lines)


def _number(where: str, column: str, cell: str) -> float | None:
    """Only points and WOE must be readable. Counts serve to check the card, where it has them."""
    text = cell.replace("−", "-")
    if column in ("good", "bad"):
        return float(text) if NUMERAL.fullmatch(text) else None
    if _GROUPED.fullmatch(text):
        raise InputError(
            f"{where}: {cell!r} could be thousands or decimals. Write it with a decimal point, or no mark."
        )
    if text and not (NUMERAL.fullmatch(text := text.replace(",", ".")) and math.isfinite(float(text))):
        raise InputError(f"{where}: {cell!r} under {column} is not a number. Write it plainly, as in -12.5.")
    return float(text) if text else None
