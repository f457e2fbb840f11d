"""Printing. Results go to standard output, progress to standard error, and users' text is never markup."""

import logging
import math
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.console import Console

from binloom.binning.tables import Column, describe, lookup
from binloom.binning.tables.types import NUMBER_4
from binloom.cli.flags import Format
from binloom.spreadsheet import as_text

if TYPE_CHECKING:
    import pandas as pd

results = Console(markup=False, highlight=False, emoji=False)
errors = Console(markup=False, highlight=False, emoji=False, stderr=True)

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Control characters in users' text must not steer the terminal."""
    return _CONTROL.sub("\ufffd", text)


def say(text: str = "", style: str | None = None) -> None:
    results.print(printable(text), style=style, soft_wrap=True)


def warn(text: str) -> None:
    errors.print(printable(f"Warning: {text}"), style="yellow", soft_wrap=True)


def shown_path(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def cell(column: Column, value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):  # a query may give any name to a fraction, even a count's
        return (column if column.digits or (column.digits == 0 and value.is_integer()) else NUMBER_4).rounded(value)
    return f"{value:,}" if isinstance(value, int) else printable(str(value))


def print_table(table: pd.DataFrame, declared: str = "") -> None:
    """Under the headings of the `declared` table. Without one, as for a query, columns keep their names."""
    from rich.cells import cell_len

    columns = [describe(name, declared and lookup.declared(declared, table)) for name in table]
    names = [column.heading for column in columns] if declared else [printable(name) for name in table]
    numeric = [dtype.kind in "iuf" for dtype in table.dtypes]
    values = table.astype(object).where(table.notna(), None).itertuples(index=False, name=None)
    rows = [list(map(cell, columns, row, strict=True)) for row in values]
    widths = [max(map(cell_len, column)) for column in zip(names, *rows, strict=True)]
    for i, row in enumerate([names, *rows]):
        gaps = (" " * (width - cell_len(text)) for width, text in zip(widths, row, strict=True))
        line = "  ".join(
            gap + text if right else text + gap for text, gap, right in zip(row, gaps, numeric, strict=True)
        )
        if i:
            print(line.rstrip())
        else:
            say(line.rstrip(), "bold")


def print_as(table: pd.DataFrame, form: Format, declared: str = "") -> None:
    """The whole table for programs, or for people the `declared` table's terminal columns that hold something."""
    if form == Format.csv:
        texts = {name: table[name].map(as_text) for name in table if table[name].dtype.kind == "O"}
        table.assign(**texts).rename(columns=as_text).to_csv(sys.stdout, index=False, lineterminator="\n")
    elif form == Format.json:
        import json

        finite = table.astype(object).replace({math.inf: "inf", -math.inf: "-inf"}).where(table.notna(), None)
        print(json.dumps(finite.to_dict("records"), indent=1, ensure_ascii=False, default=str))
    else:
        brief = table.filter(lookup.declared(declared, table).terminal) if declared else table
        print_table(brief.dropna(axis="columns", how="all") if declared and len(table) else brief, declared)


@contextmanager
def progress() -> Iterator[None]:
    """Show what the tasks log: one live line on a terminal, and a line per step elsewhere."""
    from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = (
        SpinnerColumn(),
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TimeElapsedColumn(),
    )
    live = Progress(*columns, console=errors, transient=True, disable=not errors.is_terminal, refresh_per_second=4)
    line = live.add_task("Starting Prefect", total=None)

    class Handler(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            text, done = printable(record.getMessage()), getattr(record, "done", 0)
            if record.levelno > logging.INFO:
                warn(text)
            elif errors.is_terminal:
                live.update(line, description=text, completed=done)
                live.tasks[0].total = getattr(record, "total", None)
            elif not done:
                errors.print(f"{text}...")

    log, handler = logging.getLogger("binloom"), Handler()
    log.setLevel(logging.INFO)
    log.propagate = False
    log.addHandler(handler)
    try:
        with live:
            yield
    finally:
        log.removeHandler(handler)
