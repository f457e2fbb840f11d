"""Excel workbooks. A cell has a type of its own there, so cells become text and are read as a CSV's are."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa
from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from binloom.binning.spec.inputs import Mark
from binloom.binning.spec.values import number_text
from binloom.errors import InputError, suggest
from binloom.readers.footer import refuse_footer
from binloom.readers.header import HEAD_ROWS, Header, find_header
from binloom.readers.part import Part, stored_part
from binloom.readers.request import Request
from binloom.settings.sources import ReadOptions
from binloom.sql.database import Database


def workbook_part(db: Database, path: Path, request: Request, options: ReadOptions) -> Part:
    with CalamineWorkbook.from_path(path) as book:
        sheet, header = _choose_sheet(book, path, request, options)
        cells = sheet.to_python(skip_empty_area=False)
    _fill_merged(cells, sheet, header.row + 1)
    mark = options.decimal or "."
    headers, *below = ([_text(cell, mark) for cell in row] for row in cells[header.row :])
    filled = [i for i, row in enumerate(below) if any(map(str.strip, row))]
    rows = below[: max(filled, default=-1) + 1] if request.by_position else [below[i] for i in filled]
    name = f"{path} (sheet {sheet.name!r})"
    if rows:
        refuse_footer(name, rows[:-1][:HEAD_ROWS] + rows[-HEAD_ROWS:-1], rows[-1])
    columns = [pa.array([row[i] or None for row in rows], pa.string()) for i in range(len(headers))]
    part = stored_part(db, name, pa.table(columns, names=headers))
    return replace(part, untyped=True)


def _choose_sheet(
    book: CalamineWorkbook, path: Path, request: Request, options: ReadOptions
) -> tuple[CalamineSheet, Header]:
    """The sheet that holds the most of the columns asked for. A tie is for the user to settle."""
    found = []
    for name in _sheet_names(book, path, options.sheet):
        sheet = book.get_sheet_by_name(name, load_merged_cells=path.suffix.lower() != ".ods")
        head = sheet.to_python(skip_empty_area=False, nrows=HEAD_ROWS)
        if header := find_header([[_text(cell, ".") for cell in row] for row in head], request):
            found.append((sheet, header))
    if not found:
        raise InputError(f"{path} is empty. It needs a header and at least one row.")
    most = max(header.hits for _, header in found)
    best = [(sheet, header) for sheet, header in found if header.hits == most]
    if len(best) > 1 and (most or not request.columns):
        names = ", ".join(repr(sheet.name) for sheet, _ in best)
        raise InputError(f"{path}: the data could be in any of the sheets {names}. Name one in read.sheet.")
    return max(best, key=lambda pair: pair[0].height)


def _sheet_names(book: CalamineWorkbook, path: Path, chosen: str | None) -> list[str]:
    if chosen is None:
        shown = (sheet for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible)
        return [sheet.name for sheet in shown if sheet.typ == SheetTypeEnum.WorkSheet]
    if names := [name for name in book.sheet_names if name.casefold() == chosen.casefold()]:
        return names
    hint = suggest(chosen, book.sheet_names) or f" Its sheets are {', '.join(map(repr, book.sheet_names))}."
    raise InputError(f"{path} has no sheet {chosen!r}.{hint}")


def _fill_merged(cells: list[list[Any]], sheet: CalamineSheet, first_row: int) -> None:
    """A cell merged down several rows shows its value for all of them, but stores it in the first alone."""
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        if top >= first_row and left < len(cells[0]):
            for row in cells[top + 1 : bottom + 1]:
                row[left] = cells[top][left]


def _text(cell: object, mark: Mark) -> str:
    if not isinstance(cell, float):
        return str(cell)
    text = number_text(cell)
    # A fourth decimal keeps the number 1.234 from being taken for a thousand and more.
    return (text + "0" if text[-4:-3] == "." and "e" not in text else text).replace(".", mark)
