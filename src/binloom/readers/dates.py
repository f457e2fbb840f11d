"""The spellings of dates and months, and which of them a column uses."""

import re
from datetime import datetime

import duckdb

from binloom.binning.spec.values import MISSING_WORDS
from binloom.errors import InputError
from binloom.readers.choose import Chosen
from binloom.sql import render
from binloom.sql.database import Database

_NAMES = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_PARTS = rf"\d+|{_NAMES}"
_YEAR, _N, _S = r"(?:19|20)\d\d", r"\d\d?", "[-/. ]"
_DAY, _GAP = rf"{_N}(?:st|nd|rd|th)?", "[-/., ]*"
_MONTH = rf"(?:{_NAMES})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?"
_WEEKDAY = "(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"

#: Each shape of a day in lower case, and the formats that its parts may be in, once joined by hyphens.
_WORDED: dict[str, tuple[str, ...]] = {
    rf"{_YEAR}[-/. 年]{_N}[-/. 月]{_N}日?": ("%Y-%m-%d",),
    rf"{_YEAR}[-/ _m年]{_N}月?": ("%Y-%m",),
    rf"{_N}[-/ ]{_YEAR}": ("%m-%Y",),
    rf"{_N}{_S} ?{_N}{_S} ?{_YEAR}": ("%d-%m-%Y", "%m-%d-%Y"),
    rf"{_N}[-/]{_N}[-/]\d\d|\d\d\.\d\d\.\d\d": ("%d-%m-%y", "%m-%d-%y", "%y-%m-%d"),
    rf"{_MONTH}{_GAP}{_YEAR}": ("%b-%Y",),
    rf"{_MONTH}{_GAP}\d\d": ("%b-%y",),
    rf"{_YEAR}{_GAP}{_MONTH}": ("%Y-%b",),
    rf"{_YEAR}{_GAP}{_MONTH}{_GAP}{_N}": ("%Y-%b-%d",),
    rf"{_WEEKDAY}{_DAY}{_GAP}{_MONTH}{_GAP}{_YEAR}": ("%d-%b-%Y",),
    rf"{_DAY}{_GAP}{_MONTH}{_GAP}\d\d": ("%d-%b-%y",),
    rf"{_WEEKDAY}{_MONTH}{_GAP}{_DAY}[-/., ]+{_YEAR}": ("%b-%d-%Y",),
    rf"{_N}{_GAP}{_MONTH}": (),  # 25-Apr is April 2025, or a day in an unknown year
}
#: These are numbers too, so they are dates only in a column that is asked for as one.
_NUMERIC: dict[str, tuple[str, ...]] = {
    rf"{_YEAR}\d{{4}}": ("%Y%m%d",),
    rf"{_YEAR}[01]\d": ("%Y%m",),
    _YEAR: ("%Y",),
    rf"{_YEAR}\.\d\d": ("%Y-%m",),
    rf"\d\d\.{_YEAR}": ("%m-%Y",),
    r"[3-6]\d{4}(?:\.\d+)?": ("serial",),  # Excel's count of days, from 1982 to 2091
}
_SHAPES = _WORDED | _NUMERIC

TELLING_SHAPES = "|".join(_WORDED)


class AmbiguousDates(InputError):
    """Nothing in a column tells its days, months and years apart."""


def date_sql(db: Database, relation: str, column: Chosen, date_format: str | None) -> str:
    """SQL for a column of text or numbers as dates, with NULL for what is no date."""
    query = render("read/days", relation=relation, column=column, shapes="|".join(_SHAPES), parts=_PARTS)
    days = dict(db.execute(query).fetchall())
    formats = {}
    for shape, candidates in _SHAPES.items():
        found = {day: days[day] for day in filter(re.compile(shape).fullmatch, days)}
        if found and len(candidates) == 1:
            formats[shape] = candidates[0]
        elif found and not date_format:
            formats[shape] = _settle(column.name, found, candidates)
    value = render("read/date", column=column, formats=formats, date_format=date_format, parts=_PARTS)
    try:
        dated = db.execute(f"SELECT 1 FROM {relation} WHERE {value} IS NOT NULL LIMIT 1").fetchall()
    except duckdb.InvalidInputException:
        raise InputError(f"read.date_format: {date_format!r} is not a format such as %d/%m/%Y.") from None
    if column.want.kind and not dated:
        first = render("read/first_cell", relation=relation, column=column, missing=MISSING_WORDS)
        for (cell,) in db.execute(first).fetchall():
            raise InputError(f"Column {column.name!r} must hold dates, but none is one. {_remedy(cell, date_format)}")
    return value


def _remedy(cell: str, date_format: str | None) -> str:
    if re.fullmatch(r"(\d{5}|[12]\d{9})([.,]\d+)?", cell):
        return f"If {cell} counts days or seconds from 1960, as SAS does, set read.date_format to sas."
    if date_format:
        return f"{cell[:40]!r} does not fit read.date_format, {date_format!r}. Correct that, or name another column."
    return f"Set read.date_format to the form of {cell[:40]!r}, in codes such as '%d/%m/%Y', or name another column."


def _settle(name: str, days: dict[str, str], candidates: tuple[str, ...]) -> str:
    """The one format that reads every day that any of them reads."""
    readings = {format_: [_parse(parts, format_) for parts in days.values()] for format_ in candidates}
    readable = [any(dates) for dates in zip(*readings.values(), strict=True)]
    fitting = {format_: tuple(dates) for format_, dates in readings.items() if list(map(bool, dates)) == readable}
    if len(set(fitting.values())) == 1:
        return next(iter(fitting))
    example = next(iter(days))
    separator = re.sub(r"\w", "", example)[:1]
    choices = " or ".join(repr(format_.replace("-", separator)) for format_ in fitting or candidates or ["%y-%b"])
    if not candidates:
        cause = f"in {example.title()!r} the number may be a day or a year"
    elif fitting:
        cause = f"nothing tells the day from the month in dates such as {example!r}"
    else:
        cause = "some dates have the day first, and others the month"
    raise AmbiguousDates(f"Column {name!r}: {cause}. Set read.date_format, for example to {choices}.")


def _parse(parts: str, format_: str) -> datetime | None:
    try:
        return datetime.strptime(parts, format_)
    except ValueError:
        return None
