"""Where the table lies in a text file or a sheet: below any titles."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median_low

from binloom.binning.spec.inputs import fold
from binloom.readers.request import Request

#: The header must be among this many rows. Twice as many are looked at, to compare it with the rows below.
MAX_HEADER_ROW = 100
HEAD_ROWS = 2 * MAX_HEADER_ROW

Row = list[str]


@dataclass(frozen=True)
class Header:
    row: int
    cells: tuple[str, ...]
    hits: int  # how many of the columns that were asked for it holds


def find_header(rows: Sequence[Row], request: Request) -> Header | None:
    """The first row that holds the most of the columns asked for and is no mere title, if any is filled."""
    asked = {fold(name) for name in (*request.columns, *request.exclude)}
    filled = [[i for i, cell in enumerate(row) if cell.strip()] for row in rows]
    candidates = [i for i in range(min(len(rows), MAX_HEADER_ROW)) if filled[i]]
    if not candidates:
        return None
    hits = {i: len(asked.intersection(map(fold, rows[i]))) for i in candidates}
    best = max(candidates, key=lambda i: (hits[i], _spans_table(filled[i], filled[i + 1 :])))
    # Spreadsheets pad rows with empty cells, which are not columns.
    width = min(len(rows[best]), max(cells[-1] for cells in filled[best:] if cells) + 1)
    return Header(best, tuple(rows[best][:width]), hits[best])


def _spans_table(filled: list[int], below: list[list[int]]) -> bool:
    """Whether a row reaches as far right as the rows below it, and is over half as full."""
    below = [cells for cells in below if cells] or [filled]
    reach, fullness = median_low(cells[-1] for cells in below), median_low(map(len, below))
    return filled[-1] >= reach and 2 * (len(filled) + (filled[0] == 1)) > fullness
