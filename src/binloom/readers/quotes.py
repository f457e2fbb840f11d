"""Two stray quotes, as in `"6 inch` and `pipe 6"`, make valid CSV in which one cell holds every row between them."""

import csv
from collections.abc import Iterable, Iterator
from contextlib import suppress

from binloom.errors import InputError
from binloom.readers.header import Row


def refuse_stray_quotes(name: str, lines: Iterable[str], delimiter: str, width: int) -> None:
    """Raise if the lines of a quoted cell, read without its quotes, are rows of `width` cells."""
    for start, (first, *between, last) in _spans(lines, delimiter):
        (before, _, opening), (closing, _, after) = first.rpartition('"'), last.partition('"')
        rows = [line for line in (before + opening, *between, closing + after) if line.strip()]
        whole = [len(parse_line(row, delimiter)) == width for row in rows]
        # A short address can hold just the right number of commas, but it has spaces after them.
        is_prose = len(rows) < 4 and (width == 1 or f"{delimiter} " in opening + closing)
        if not is_prose and whole[0] and whole[-1] and sum(whole) > len(rows) / 2:
            raise InputError(
                f"{name}: line {start} opens a quote that closes only on line {start + len(between) + 1}, so "
                f'{len(rows):,} rows would be read as one. Write a cell such as "6 inch as """6 inch".'
            )


def _spans(lines: Iterable[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """The lines of each quoted cell that has several, and the number of the first."""
    start, spanned = 0, list[str]()
    for number, line in enumerate(lines, 1):
        odd = '"' in line and line.count('"') % 2
        if spanned:
            spanned.append(line)
            if odd:
                yield start, spanned
                spanned = []
            elif len(spanned) > 1_000_000:  # too long for a cell, which DuckDB reports
                return
        elif odd and "".join(parse_line(line, delimiter, skip_spaces=True)).endswith("\n"):
            start, spanned = number, [line]


def parse_line(line: str, delimiter: str, skip_spaces: bool = False) -> Row:
    with suppress(csv.Error):  # a cell too long for Python
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=skip_spaces))
    return []
