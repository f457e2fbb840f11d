"""Numbers that are written as text: their shapes, their decimal mark and their unit."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from binloom.binning.spec.expected import Expected
from binloom.binning.spec.inputs import Mark

Flags = NDArray[np.bool_]

CURRENCIES = "$€£¥₹"
SPACES = " \u00a0\u202f"
#: What may separate thousands under either decimal mark.
SEPARATORS = f"{SPACES}'’"
#: A minus sign may follow its number, as ledgers print it.
TRAILING_MINUS = r"^(.*)-$"


def digits_pattern(mark: Mark, separators: str) -> str:
    """A number without its sign, exponent and unit."""
    thousands = rf"[1-9]\d{{0,2}}(?:[{separators}]\d{{3}})+"
    lakhs = r"|[1-9]\d?(?:,\d\d)+,\d{3}" if "," in separators else ""
    return rf"(?:(?:\d+|{thousands}{lakhs})(?:[{mark}]\d*)?|[{mark}]\d+)"


def _number_pattern(mark: Mark, separator: str) -> str:
    """Numbers with this decimal mark: 1e5, 1,234.5, 1 234.5, 1,23,456, -$5, (5), 5-, 5 €, 5%, inf."""
    space, currency, digits = f"[{SPACES}]", f"[{CURRENCIES}]", digits_pattern(mark, SEPARATORS + separator)
    amount = rf"(?:{currency}{space}*{digits}|{digits}(?:{space}*(?:%|{currency}))?)"
    signed = rf"[-+−]?{amount}|\({amount}\)|{amount}-|{currency}{space}*(?:[-−]{digits}|\({digits}\))"
    return rf"{signed}|[-+−]?{digits}[eE][-+]?\d+|[-+]?(?i:inf|infinity|nan)"


PATTERNS: dict[Mark, str] = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}


def replacements(mark: Mark) -> dict[str, str]:
    """Made in this order, they turn any of those shapes into a plain number, but for a trailing minus.

    A percentage gets an exponent, which is exact where dividing by 100 would round twice.
    """
    separators = {",": ""} if mark == "." else {".": "", ",": "."}
    return separators | dict.fromkeys(f"{SEPARATORS}{CURRENCIES})", "") | {"(": "-", "−": "-", "%": "e-2"}


def matching(texts: pa.Array, pattern: str) -> Flags:
    """Which texts match the whole pattern. Arrow compiles it on every call, so Python is quicker for a few."""
    if len(texts) < 1000:
        fits = re.compile(pattern, re.ASCII).fullmatch
        return np.array([bool(fits(text)) for text in texts.to_pylist()], bool)
    return pc.match_substring_regex(texts, f"^(?:{pattern})$").to_numpy(zero_copy_only=False)


@dataclass(frozen=True)
class Survey:
    """What a column's distinct cells look like, without their padding. Missing cells and special codes are left out."""

    texts: pa.Array
    rows: NDArray[np.int64]

    @cached_property
    def fits(self) -> dict[Mark, Flags]:
        """Which cells are numbers under each decimal mark."""
        return {mark: matching(self.texts, pattern) for mark, pattern in PATTERNS.items()}

    @cached_property
    def is_number(self) -> Flags:
        return self.fits["."] | self.fits[","]

    @cached_property
    def numbers(self) -> pa.Array:
        return self.texts.filter(self.is_number)

    @property
    def words(self) -> int:
        return len(self.texts) - len(self.numbers)

    @cached_property
    def characters(self) -> set[str]:
        """Those that occur in the numbers, but for digits."""
        return set(
            (self.numbers.buffers()[2] or pa.py_buffer(b"")).to_pybytes().translate(None, b"0123456789").decode()
        )

    @property
    def units(self) -> list[str]:
        return sorted(self.characters & {"%", *CURRENCIES})

    @cached_property
    def has_trailing_minus(self) -> bool:
        return "-" in self.characters and pc.any(pc.ends_with(self.numbers, "-")).as_py()

    @cached_property
    def proofs(self) -> dict[Mark, str]:
        """For each decimal mark, a cell that is a number only under that mark, such as 1.5, if there is one."""
        found = {mark: self.texts.filter(fits & ~(self.fits["."] & self.fits[","])) for mark, fits in self.fits.items()}
        return {mark: pc.min(cells).as_py() for mark, cells in found.items() if len(cells)}

    @cached_property
    def doubts(self) -> dict[Mark, str]:
        """For each mark, a cell in which it may as well separate thousands, such as 1.234, if there is one."""
        either = self.texts.filter(self.fits["."] & self.fits[","])
        found = {mark: either.filter(pc.match_substring(either, mark)) for mark in self.fits if mark in self.characters}
        return {mark: pc.min(cells).as_py() for mark, cells in found.items() if len(cells)}

    def example(self, pattern: str) -> str | None:
        return pc.min(self.numbers.filter(matching(self.numbers, pattern))).as_py()

    def name_words(self) -> str:
        """The commonest cells that are not numbers, each with its count of rows."""
        words = pa.table({"word": self.texts, "rows": self.rows}).filter(~self.is_number)
        commonest = words.sort_by([("rows", "descending"), ("word", "ascending")])[:5].to_pylist()
        named = [f"{found['word'][:40]!r} ({found['rows']:,} row{'s' * (found['rows'] > 1)})" for found in commonest]
        return ", ".join(named) + (f" and {self.words - len(named):,} more" if self.words > len(named) else "")


@dataclass(frozen=True)
class Marks:
    """What a whole source says about its decimal mark, for the columns that do not tell by themselves."""

    given: Mark | None = None
    #: Whether 1.234 has a decimal point when nothing else tells. Where semicolons separate cells, it may not.
    usual_point: bool = True
    #: The mark of each numeric column that proves one, unless training had already found it there.
    proven: Mapping[str, Mark] = field(default_factory=dict)

    def seeing(self, name: str, survey: Survey, trained: Mark | None) -> Self:
        news = [mark for mark in survey.proofs if mark != trained and not survey.words]
        return replace(self, proven={**self.proven, name: news[0]}) if news else self

    def of(self, survey: Survey, expected: Expected) -> Mark | None:
        """A column's decimal mark, or None if nothing settles it."""
        others, trained = {*self.proven.values()}, expected.decimal
        if self.given:
            return self.given
        if survey.proofs:
            return next(iter(survey.proofs))
        if trained or others:
            marks = others | {trained} if trained else others
            # One column of 1,3 and 2,5 may be lists of codes, so it does not outweigh the usual point.
            is_weak = not trained and self.usual_point and [*self.proven.values()] == [","]
            return marks.pop() if len(marks) == 1 and not is_weak else None
        return "." if self.usual_point and not expected.was_whole and [*survey.doubts] == ["."] else None

    def fault(self, survey: Survey, mark: Mark | None) -> str:
        """Why a column's numbers do not each have just one meaning under that mark, or "" if they do."""
        if len(survey.proofs) > 1:
            return f"it has both {survey.proofs['.']!r} and {survey.proofs[',']!r}. Write it with one decimal mark."
        for other in survey.proofs.keys() - {mark}:
            return f"{survey.proofs[other]!r} is not a number when read.decimal is {mark!r}. Change one of them."
        if mark is None and survey.doubts:
            found = f"{min(survey.doubts.values())!r} may have a decimal mark or a thousands separator."
            return f"{found} Set read.decimal to '.' or ',', whichever marks decimals."
        if len(survey.units) > 1:
            return f"it mixes the units {' and '.join(survey.units)}. Write it in one unit."
        if "%" in survey.units and (bare := survey.example("[+0.,]*[1-9][^%]*")):
            advice = "Add the sign, or declare the value in read.missing or as a special code."
            return f"it has percentages, but {bare!r} has no % sign. {advice}"
        return ""
