"""A version as an Excel workbook: a summary, and then a sheet for each table."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import zip_longest
from pathlib import Path
from typing import Any

import pandas as pd
from xlsxwriter import Workbook
from xlsxwriter.worksheet import Worksheet

from binloom.binning.spec import Spec
from binloom.binning.tables import Column, describe
from binloom.report import decision, facts, findings
from binloom.report.views import LISTED, Tables, filled, narrowed, tables_today
from binloom.report.wording import wording
from binloom.store import Manifest, Store, Version

DATA_BARS = {"bad_rate": "#E9A39D", "lift": "#9DBBDD", "explained": "#9DBBDD"}
PSI_SHEETS = {"periods": "PSI in training", "monitoring": "PSI in monitoring"}
HEADER = {"bold": True, "font_color": "white", "bg_color": "#1D2F47"}
WRAPPED = {"text_wrap": True, "valign": "top"}
#: In characters and in points.
WIDEST, HIGHEST = 60, 409
#: The characters that a cell of that width can show, as a row's height is limited. A piece ends between two levels.
LONGEST = 1400
_PIECE = re.compile(
    rf"(?=.)(.{{1,{LONGEST}}}\Z|.{{1,{LONGEST}}}(?= \| )|.{{1,{LONGEST}}},(?= )|.{{1,{LONGEST}}})(?: \| )?", re.DOTALL
)
#: What a continued row says again. Counts and shares are not repeated, so that they still add up.
REPEATED = {"variable", "rule", "woe", "points", "against_average", "points_before", "points_after"}
REPEATED |= {"mean", "spec_mean", "effect", "effect_before", "effect_after"}


def write_workbook(path: Path, store: Store, version: Version) -> None:
    manifest, spec, words = version.manifest, version.spec, wording(version.spec)
    found = filled(manifest, spec, tables_today(store, version))
    # The bins follow the order of the variables, which is the strongest first.
    found["bins"] = found["variables"][["variable"]].merge(found["bins"])
    # Opened here so that a full disk is an OSError. In memory, no figures pass through a shared temp folder.
    with path.open("wb") as file, Workbook(file, {"in_memory": True}) as workbook:
        book = _Book(workbook)
        book.summary(manifest, spec, found)
        for name in (name for name in LISTED if name in found):
            table = narrowed(name, found[name]).dropna(axis="columns", how="all")
            book.table(words.tables[name].title, table, [words.column(column, name) for column in table])
            if name in PSI_SHEETS:
                book.psi(PSI_SHEETS[name], found[name])
        described = facts.data(manifest) | facts.target(manifest) | facts.method(manifest, spec, found)
        book.pairs("Lineage", facts.lineage(manifest) | described | facts.recipe(manifest))


class _Book:
    def __init__(self, workbook: Workbook) -> None:
        self.workbook = workbook
        # With the quote prefix, a text stays one even after its cell is edited.
        self.look = cache(lambda **look: workbook.add_format({"quote_prefix": "num_format" not in look} | look))

    def summary(self, manifest: Manifest, spec: Spec, tables: Tables) -> None:
        sheet = self._sheet("Summary", [facts.title(manifest), "", "", ""], [24, 44, 70, 50])
        row = 1
        for (name, column), value in facts.version_figures(manifest, tables).items():
            _write(sheet, row, 0, name, self.look())
            _write(sheet, row, 1, value, self.look(align="left", **_number_format(describe(column).suited_to(value))))
            row += 1
        for question, answer in decision.answers(manifest, spec, tables).items():
            row += 1
            self._line(sheet, row, [question, answer.headline, "\n".join(answer.lines)], WRAPPED)
        row += 1
        groups = {"What needs attention": findings.of_version(manifest, tables)}
        if "monitoring" in tables:
            groups["In monitoring"] = findings.of_monitoring(tables)
        for title, found in groups.items():
            lines: list[Sequence[str]] = [(f.level, f.title, f.advice, ", ".join(f.variables)) for f in found]
            self._line(sheet, row + 1, [title, "Finding", "Advice", "Variables"], HEADER)
            row += 2
            for line in lines or [("ok", "Nothing needs attention", "", "")]:
                self._line(sheet, row, line, WRAPPED)
                row += 1

    def table(self, title: str, table: pd.DataFrame, styles: Sequence[Column]) -> Worksheet:
        table = _continued(table)
        widths = [_width(look, table[column]) for column, look in zip(table, styles, strict=True)]
        sheet = self._sheet(title, [look.heading for look in styles], widths)
        sheet.autofilter(0, 0, len(table), len(styles) - 1)
        # A rule above each variable's first row sets its block apart.
        starts = (table.iloc[:, 0] != table.iloc[:, 0].shift()).tolist()
        for place, (column, look) in enumerate(zip(table, styles, strict=True)):
            style: dict[str, Any] = {"valign": "top", "text_wrap": widths[place] == WIDEST, "top_color": "#CDD5DF"}
            style |= {"align": "left", "indent": 1} if look.digits is None and place else {}
            looks = cache(lambda own, top, style=style: self.look(top=int(top), **_number_format(own), **style))
            for row, (value, start) in enumerate(zip(table[column].tolist(), starts, strict=True), 1):
                _write(sheet, row, place, value, looks(look.suited_to(value), start))
            if column in DATA_BARS:
                bar = {"type": "data_bar", "bar_color": DATA_BARS[column], "bar_solid": True}
                sheet.conditional_format(1, place, len(table), place, bar | {"min_type": "num", "min_value": 0})
        for row, texts in enumerate(table.iloc[:, [width == WIDEST for width in widths]].to_numpy(), 1):
            _fit_row(sheet, row, texts, [WIDEST] * len(texts))
        return sheet

    def psi(self, title: str, months: pd.DataFrame) -> None:
        wide = months[months["rows"] > 0].pivot(index="variable", columns="period", values="psi")
        styles = [describe("variable"), *(describe("psi")._replace(heading=month) for month in wide)]
        sheet = self.table(title, wide.reset_index(), styles)
        ends = {"min_type": "num", "min_value": 0, "max_type": "num", "max_value": 0.25}
        colours = {"type": "2_color_scale", "min_color": "#FFFFFF", "max_color": "#8FB0D6"}
        sheet.conditional_format(1, 1, *wide.shape, colours | ends)

    def pairs(self, title: str, pairs: Mapping[str, str]) -> None:
        sheet = self._sheet(title, ["Fact or setting", "Value"], [32, 110])
        table = _continued(pd.DataFrame(pairs.items(), columns=["variable", "value"]))
        for row, pair in enumerate(table.itertuples(index=False), 1):
            self._line(sheet, row, pair, WRAPPED)

    def _sheet(self, title: str, headings: Sequence[str], widths: Sequence[int]) -> Worksheet:
        sheet, self.widths = self.workbook.add_worksheet(title), widths
        for place, width in enumerate(widths):
            sheet.set_column(place, place, width)
        self._line(sheet, 0, headings, HEADER)
        sheet.freeze_panes(1, 1)
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)
        sheet.repeat_rows(0)
        return sheet

    def _line(self, sheet: Worksheet, row: int, texts: Sequence[str], look: Mapping[str, Any]) -> None:
        for place, text in enumerate(texts):
            _write(sheet, row, place, text, self.look(**look))
        _fit_row(sheet, row, texts, self.widths)


def _fit_row(sheet: Worksheet, row: int, texts: Iterable[Any], widths: Sequence[int]) -> None:
    """LibreOffice does not heighten a row for its wrapped text, so it is done here. A tenth is left for line ends."""
    lines = [
        sum(math.ceil(1.1 * _text_width(line) / width) for line in str(text).splitlines())
        for text, width in zip(texts, widths, strict=False)
    ]
    if max(lines, default=0) > 1:
        sheet.set_row(row, min(15 * max(lines), HIGHEST))


def _text_width(text: str) -> int:
    """In characters. Bytes stand in for width, as Chinese is double."""
    return min(len(text.encode()), 2 * len(text))


def _continued(table: pd.DataFrame) -> pd.DataFrame:
    """The table, with each text that is too long for a cell continued in rows of its own."""
    long = [name for name in table if table[name].dtype == "str" and table[name].str.len().max() > LONGEST]
    if not long:
        return table
    rows = []
    for row in table.to_dict("records"):
        repeated = {name: value for name, value in row.items() if name in REPEATED}
        pieces = zip_longest(*(_PIECE.findall(row[name]) if pd.notna(row[name]) else [] for name in long))
        texts = [dict(zip(long, piece, strict=True)) for piece in pieces] or [{}]
        rows += [row | texts[0], *(repeated | more for more in texts[1:])]
    return pd.DataFrame(rows)


def _write(sheet: Worksheet, row: int, column: int, value: Any, look: Any) -> None:
    """Each kind of value by its own call: XlsxWriter's `write` would make formulas and links of text."""
    if pd.isna(value) or value == "":
        sheet.write_blank(row, column, None, look)
    elif isinstance(value, bool):
        sheet.write_boolean(row, column, value, look)
    elif not isinstance(value, str) and math.isfinite(value):
        sheet.write_number(row, column, value, look)
    elif (text := str(value)).startswith("<r>"):
        # XlsxWriter would take this for its own markup. Given in pieces, it is escaped.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:], look)
    else:
        sheet.write_string(row, column, text, look)


def _number_format(look: Column) -> dict[str, str]:
    if look.digits is None:
        return {"num_format": '"yes";;"no"'} if look.type == "flag" else {}  # LibreOffice would show 1 and 0
    small = f'[<{look.floor}]"<{look.floor}";' if look.floor else ""
    return {"num_format": f"{small}#,##{0:.{look.digits}f}{'#' * look.extra_digits}{'%' * look.percent}"}


def _width(look: Column, values: pd.Series) -> int:
    """In characters, with room for the filter's button."""
    texts = values.dropna().unique() if look.digits is None else ["000,000.00"]
    if look.type == "amount":  # or a spreadsheet would show ### for a large one
        texts = [*texts, *(look.rounded(end) for end in (values.min(), values.max()))]
    longest = max((_text_width(str(text)) for text in texts), default=0)
    return min(max(longest + 3, len(look.heading) + 4), WIDEST)
