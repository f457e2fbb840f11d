"""The dates that an export can read for a derived variable. With no parser in common, each finds them by layout.

A cell is put in lower case and loses its time of day. Its separators become hyphens, and a month's name becomes # and
its number. Where its digits then stand tells its layout, and so its yyyymmdd.
"""

import re
from dataclasses import dataclass
from itertools import product

from binloom.binning.spec.dates import MONTHS, missing_days
from binloom.binning.spec.inputs import Input
from binloom.errors import InputError

#: What follows a day of ten characters, and is dropped.
TIME = r"^(.{10})[ t].*:..+"
REPLACEMENTS = {"/": "-", ".": "-", " ": "-"} | {name: f"#{number:02}" for number, name in enumerate(MONTHS, 1)}
#: A day that the calendar has, as yyyymmdd.
VALID = (
    r"(?!0000)(?:\d{4}(?:(?:0[1-9]|1[0-2])(?:0[1-9]|1\d|2[0-8])|(?:0[13-9]|1[0-2])(?:29|30)|(?:0[13578]|1[02])31)"
    r"|(?:\d\d(?:0[48]|[2468][048]|[13579][26])|(?:[02468][048]|[13579][26])00)0229)"
)
#: Years of two digits from this one on are in the 1900s, as in the readers.
PIVOT = "69"

_ISO = "yyyy-mm-dd"
_USUAL = (
    *("yyyy-m-d", "yyyy-m-dd", "yyyy-mm-d", "yyyy-mm", "mm-yyyy"),
    *("yyyymmdd", "yyyymm", "yyyymmdd-0", "yyyymm-0"),  # a float ends in .0
    *("#mm-yyyy", "#mm-yy", "dd-#mm-yyyy", "d-#mm-yyyy", "dd#mmyyyy"),
)
#: The values of read.date_format under which those layouts mean what they seem to.
_USUAL_FORMAT = r"(%Y[-/.]?%m([-/.]?%d)?|(%d[-/. ]%m|%m[-/. ]%d|%m|%d[-/. ]?%b)[-/. ]?%Y|%b[-/. ]%[Yy])([ T]%[HI].*)?"


@dataclass(frozen=True)
class Layout:
    text: str

    @property
    def shape(self) -> str:
        """With a 9 for each digit."""
        return re.sub("[ymd0]", "9", self.text)

    @property
    def is_any_year(self) -> bool:
        """Other layouts have years from 1900 to 2099, as in the readers."""
        return self.text == _ISO

    def place(self, part: str) -> tuple[int, int]:
        """Where its y, m or d starts, from 1, and its number of digits."""
        return self.text.find(part) + 1, self.text.count(part)

    def filler(self, part: str) -> str:
        """What goes before a month or day to make two digits of it. With no day, it is the first."""
        return {0: "01", 1: "0"}.get(self.text.count(part), "")

    def rewrites(self, group: str) -> list[tuple[str, str]]:
        """Regular expressions, each with its replacement by yyyymmdd. `group` formats a reference to a group."""
        order = [*dict.fromkeys(re.findall("[ymd]", self.text))]
        found = "".join(
            self.filler(part) + (group.format(order.index(part) + 1) if part in order else "") for part in "ymd"
        )
        years = {"": r"\d{4}" if self.is_any_year else r"(?:19|20)\d\d"}
        if self.text.count("y") == 2:
            years = {"19": r"69|[7-9]\d", "20": r"[0-5]\d|6[0-8]"}
        pattern = re.sub("m+|d+", lambda digits: "(" + r"\d" * len(digits[0]) + ")", self.text)
        return [(f"({year})".join(re.split("y+", pattern)), century + found) for century, year in years.items()]


@dataclass(frozen=True)
class Dates:
    """How to read one column."""

    input: Input

    @property
    def missing(self) -> list[str]:
        words = missing_days(self.input.missing)
        return [*words, *(f"{word}.0" for word in words if re.fullmatch(r"-?\d+", word))]

    @property
    def layouts(self) -> list[Layout]:
        given, order = self.input.date_format, self.input.date_order
        if given and re.match(r"%Y.%-?d", given):
            found = (
                f"Column {self.input.name!r} has its dates as {given}, which an export would take for year-month-day."
            )
            raise InputError(f"{found} Convert the column in the source, and rebin.")
        if given and not re.fullmatch(_USUAL_FORMAT, given):
            return [Layout(_ISO)]
        order = "".join(re.findall("%([dmy])", given.lower())) if given else order
        first, second = (order[0], order[1]) if order in ("dmy", "mdy") else ("", "")
        year_last = [f"{first * i}-{second * j}-yyyy" for i, j in product((2, 1), repeat=2) if first]
        return [*map(Layout, (_ISO, *_USUAL, *year_last))]

    def rewrites(self, group: str) -> list[tuple[str, str]]:
        return [rewrite for layout in self.layouts for rewrite in layout.rewrites(group)]

    @property
    def fault(self) -> str:
        """The start of the message for any other cell."""
        return f"Column {self.input.name!r} must hold dates such as 2020-01-31, but has"
