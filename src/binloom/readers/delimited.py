"""CSV and its relatives. Python finds the layout in the first rows, and DuckDB reads the rest."""

import codecs
import csv
import gzip
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TextIO

from binloom.errors import InputError
from binloom.readers.header import HEAD_ROWS, Header, Row, find_header, refuse_totals
from binloom.readers.options import ReadOptions
from binloom.readers.part import Field, Part, exact_path, new_table, positions
from binloom.readers.request import Request
from binloom.sql import render

DELIMITERS = ",;\t|"
MAX_LINE_BYTES = 2_000_000
_CHUNK = 1 << 20
_TAIL_BYTES = 100_000
_BLANK_LINE = re.compile(r"\n[ \t\x1a]+(?=\n|\Z)")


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
    readable = path if plain and not rewrite else _plain_copy(path, options.encoding, layout.lines, scratch)
    refuse_totals(str(path), layout.rows, _last_row(readable, layout.delimiter))
    names = positions(len(layout.header.cells))
    relation = render(
        "read/csv",
        path=exact_path(readable),
        delimiter=layout.delimiter,
        skip=layout.lines,
        names=names,
        max_line_bytes=MAX_LINE_BYTES,
    )
    fields = (Field(header, name, "text") for header, name in zip(layout.header.cells, names, strict=True))
    return Part(str(path), relation, tuple(fields), untyped=True, usual_point=layout.delimiter != ";")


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


def _last_row(plain: Path, delimiter: str) -> Row:
    with plain.open("rb") as file:
        file.seek(max(0, plain.stat().st_size - _TAIL_BYTES))
        tail = file.read().rstrip(f"{delimiter} \r\n".encode())
    # The tail may begin inside a character. Judging the bytes is the parser's job.
    lines = [line.decode(errors="replace") for line in tail.splitlines()[-1:]]
    return next(csv.reader(lines, delimiter=delimiter), [])


def _plain_copy(path: Path, encoding: str, header_lines: int, scratch: Path) -> Path:
    """The rows in UTF-8 with one kind of line end. Other lines are emptied, so that line numbers hold."""
    scratch.mkdir(parents=True, exist_ok=True)
    copy = scratch / f"{new_table()}.csv"
    copy.touch(mode=0o600)
    with _open(path, encoding) as text, copy.open("w", encoding="utf-8", newline="") as out:
        out.writelines("\n" for _ in islice(text, header_lines))
        while chunk := text.read(_CHUNK) + text.readline(MAX_LINE_BYTES):
            out.write(_BLANK_LINE.sub("\n", "\n" + chunk)[1:])
    return copy
