"""The spellings of dates and months, and which of them a column uses."""

import re
from collections.abc import Iterable, Mapping
from datetime import datetime

from binloom.binning.spec.values import MISSING_WORDS
from binloom.errors import InputError

_NAMES = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
MONTHS = _NAMES.split("|")
PARTS = rf"\d+|{_NAMES}"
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
SHAPES = _WORDED | _NUMERIC

#: A cell, in lower case, that is a date and could be nothing else.
DATE = rf"(?:{'|'.join(_WORDED)})(?:[t :,]+\d\d?:\d\d.*)?"


class AmbiguousDates(InputError):
    """Nothing in a column tells its days, months and years apart."""


def formats_of(
    name: str, days: Mapping[str, str], date_format: str | None, order: str | None
) -> tuple[dict[str, str], str | None]:
    """The format of each shape in a column, and the order of day, month and year in those that allow several.

    `days` has each distinct day with its parts. `order`, from training, settles what they leave open.
    """
    formats = {}
    for shape, candidates in SHAPES.items():
        found = {day: days[day] for day in filter(re.compile(shape).fullmatch, days)}
        if found and len(candidates) == 1:
            formats[shape] = candidates[0]
        elif found and not date_format:
            formats[shape] = _settle(name, found, candidates, order)
            order = _order(formats[shape])
    return formats, order


def missing_days(own: Iterable[str]) -> list[str]:
    """The cells, in lower case, that a derived variable takes for a missing date. `own` are the user's words."""
    return list(dict.fromkeys(word.lower() for word in (*MISSING_WORDS, *own)))


def _order(format_: str) -> str:
    return re.sub("[%-]", "", format_).lower()


def _settle(name: str, days: dict[str, str], candidates: tuple[str, ...], order: str | None) -> str:
    """The one format that reads every day that any of them reads."""
    readings = {format_: [_parse(parts, format_) for parts in days.values()] for format_ in candidates}
    readable = [any(dates) for dates in zip(*readings.values(), strict=True)]
    fitting = {format_: tuple(dates) for format_, dates in readings.items() if list(map(bool, dates)) == readable}
    as_trained = [format_ for format_ in fitting if _order(format_) == order]
    if as_trained or len(set(fitting.values())) == 1:
        return next(iter(as_trained or fitting))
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


def year_of(text: str) -> int:
    """The year of a time such as 2019, 201903, 20190331, FY2019 or 2019-Q1, or 0 if the text is none."""
    part = r"[-/ _]?(?:[qh][1-4]|m?(?:0[1-9]|1[0-2])(?:[0-3]\d)?)"
    found = re.fullmatch(rf"(?:[fc]?y|[qh][1-4])?[-/ _]?({_YEAR})(?:{part})?", text.lower())
    return int(found[1]) if found else 0
