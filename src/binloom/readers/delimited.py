"""CSV and its relatives. Python finds the layout in the first rows, and DuckDB reads the rest."""

import codecs
import csv
import gzip
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TextIO

from binloom.errors import InputError
from binloom.readers.footer import refuse_footer
from binloom.readers.header import HEAD_ROWS, Header, Row, find_header
from binloom.readers.part import Field, Part, exact_path, new_table, positions
from binloom.readers.quotes import parse_line, refuse_stray_quotes
from binloom.readers.request import Request
from binloom.settings.sources import ReadOptions
from binloom.sql import render

DELIMITERS = ",;\t|"
MAX_LINE_BYTES = 2_000_000
_CHUNK = 1 << 20
_TAIL_BYTES = 100_000


@dataclass(frozen=True)
class _Layout:
    delimiter: str
    header: Header
    rows: list[Row]  # the first ones, from the header on
    lines: int  # up to and including the header

    @property
    def merit(self) -> tuple[int, bool, float, int]:
        """The right delimiter finds the columns asked for, and makes the rows equally wide."""
        widths = [len(row) for row in self.rows if row]
        return self.header.hits, widths[0] > 1, widths.count(widths[0]) / len(widths), widths[0]


def delimited_part(path: Path, request: Request, options: ReadOptions, scratch: Path, rewrite: bool) -> Part:
    """A file's rows as text. DuckDB reads a plain file where it lies, and any other from a plain copy."""
    layout = _find_layout(path, request, options)
    plain = codecs.lookup(options.encoding).name == "utf-8" and layout.lines == 1 and not _is_gzip(path)
    readable = path if plain and not rewrite else _plain_copy(path, options.encoding, layout, scratch)
    names = positions(len(layout.header.cells))
    with readable.open("rb") as file, _open(readable, "utf-8") as lines:
        if any(b'"' in chunk for chunk in iter(lambda: file.read(_CHUNK), b"")):
            refuse_stray_quotes(str(path), lines, layout.delimiter, len(names))
    last_lines, padding = _tail(readable, layout.delimiter)
    _check_footer(path, last_lines, layout)
    if request.by_position and (empty_rows := sum(layout.delimiter in line for line in padding)):
        # A spreadsheet leaves empty rows at the end, but just one could as well be an applicant.
        if empty_rows == 1:
            raise InputError(f"{path}: the last row has only empty cells. Remove it, or write NA in one to score it.")
        if readable == path:
            return delimited_part(path, request, options, scratch, rewrite=True)
        os.truncate(readable, readable.stat().st_size - len("".join(padding).encode()))
    relation = render(
        "read/csv",
        path=exact_path(readable),
        delimiter=layout.delimiter,
        skip=layout.lines,
        names=names,
        keep_empty=request.by_position,
        max_line_bytes=MAX_LINE_BYTES,
    )
    fields = (Field(header, name, "text") for header, name in zip(layout.header.cells, names, strict=True))
    usual_point, size = layout.delimiter != ";", readable.stat().st_size
    return Part(
        str(path), relation, tuple(fields), untyped=True, usual_point=usual_point, is_in_files=True, text_bytes=size
    )


def explain(message: str) -> str:
    """DuckDB's complaint about a row in our words, without the row, which may be confidential."""
    line = re.search(r"CSV Error on Line: (\d+)", message)
    where = f"line {line[1]}" if line else "a line"
    if counts := re.search(r"Expected Number of Columns: (\d+) Found: (\d+)", message):
        excess = "more" if int(counts[2]) > int(counts[1]) else "fewer"
        return (
            f"{where} has {excess} fields than the header's {counts[1]}. Correct or remove that line, "
            "quote any cell that holds the delimiter, or set read.delimiter."
        )
    if "Maximum line size" in message:
        return f"{where} is longer than the limit of {MAX_LINE_BYTES:,} bytes. Check it for an open quote."
    return f'{where} has a quote that is not closed. Inside a quoted cell, write a quote as "".'


def _is_gzip(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


@contextmanager
def _open(path: Path, encoding: str) -> Iterator[TextIO]:
    try:
        with (gzip.open if _is_gzip(path) else open)(path, "rt", encoding=encoding) as text:
            yield text
    except UnicodeError:
        raise InputError(
            f"{path} is not {encoding} text. Name its encoding with --encoding or read.encoding, "
            "such as cp1252, gbk or utf-16."
        ) from None


def _find_layout(path: Path, request: Request, options: ReadOptions) -> _Layout:
    with _open(path, options.encoding) as text:
        head = list(islice(iter(lambda: text.readline(MAX_LINE_BYTES), ""), HEAD_ROWS))
    for number, line in enumerate(head, 1):
        if len(line) == MAX_LINE_BYTES:
            raise InputError(f"{path}: line {number} is longer than the limit of {MAX_LINE_BYTES:,} bytes.")
    if head and "\0" in head[0]:
        raise InputError(f"{path} is not {options.encoding} text. Check its ending, or give --encoding.")
    head[:1] = [line.removeprefix("\ufeff") for line in head[:1]]
    layouts = [_layout(head, delimiter, request) for delimiter in options.delimiter or DELIMITERS]
    if not any(layouts):
        raise InputError(f"{path} is empty. It needs a header and at least one row.")
    return max(filter(None, layouts), key=lambda layout: layout.merit)


def _layout(head: list[str], delimiter: str, request: Request) -> _Layout | None:
    reader = csv.reader(head, delimiter=delimiter, skipinitialspace=delimiter != " ")
    rows, ends = [], []
    with suppress(csv.Error):  # a cell too long for Python ends the sample; DuckDB judges it later
        for row in reader:
            rows.append(row)
            ends.append(reader.line_num)
    header = find_header(rows, request)
    return _Layout(delimiter, header, rows[header.row :], ends[header.row]) if header else None


def _tail(plain: Path, delimiter: str) -> tuple[list[str], list[str]]:
    """The last lines that are filled, and the empty lines and rows that follow them."""
    empty_row = re.compile(rf'(""|[\s\x1a{re.escape(delimiter)}])*+')
    size, length = plain.stat().st_size, _TAIL_BYTES
    with plain.open("rb") as file:
        while True:
            file.seek(max(0, size - length))
            # The first line is the header, or is cut. Judging the bytes is the parser's job.
            lines = [line.decode(errors="replace") for line in file.read().splitlines(keepends=True)[1:]]
            end = next((i for i in range(len(lines), 0, -1) if not empty_row.fullmatch(lines[i - 1])), 0)
            if end or length >= size:
                return lines[:end][-HEAD_ROWS:], lines[end:]
            length *= 8


def _check_footer(path: Path, last_lines: list[str], layout: _Layout) -> None:
    # An odd quote shows the end of a cell of several lines, which is not the start of a row.
    if last_lines and not last_lines[-1].count('"') % 2:
        *tail, last = (parse_line(line, layout.delimiter, skip_spaces=True) for line in last_lines)
        refuse_footer(str(path), [row for row in layout.rows[1:] if row != last] + tail, last)


def _plain_copy(path: Path, encoding: str, layout: _Layout, scratch: Path) -> Path:
    """The rows in UTF-8 with one kind of line end. Other lines are emptied, so that line numbers hold."""
    scratch.mkdir(parents=True, exist_ok=True)
    copy = scratch / f"{new_table()}.csv"
    copy.touch(mode=0o600)
    # A line of spaces and delimiters is blank, unless it has a cell for each column.
    delimiter = re.escape(layout.delimiter)
    row = rf" *({delimiter} *){{{len(layout.header.cells) - 1}}}$"
    blank = re.compile(rf"\n(?=[ \t\x1a{delimiter}]+$)(?!{row}).+", re.MULTILINE)
    with _open(path, encoding) as text, copy.open("w", encoding="utf-8", newline="") as out:
        out.writelines("\n" for _ in islice(text, layout.lines))
        while chunk := text.read(_CHUNK) + text.readline(MAX_LINE_BYTES):
            out.write(blank.sub("\n", "\n" + chunk)[1:])
    return copy
