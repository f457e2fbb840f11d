"""How a value is spelled: missing words, levels and special codes. The command line imports this, so it is light."""

import re
import unicodedata
import zlib
from collections.abc import Collection, Hashable, Iterable
from decimal import Decimal

from binloom.binning.spec.inputs import NUMERAL, Spelling

#: Text that stands for a missing value, once its padding is off. A level of the spec wins over these.
MISSING_WORDS = ("", "NA", "N/A", "n/a", "NULL", "null", "NaN", "nan", "#N/A", "<NA>", ".", "?")
#: What may pad a cell: spaces of every width, tabs, line ends, and the marks that cannot be seen.
PADDING = " \t\r\n\0\u00a0\u2007\u2009\u200b\u202f\u3000\ufeff"
#: The ways to write true and false, in lower case.
BOOLEANS = (("true", "false"), ("t", "f"), ("yes", "no"), ("y", "n"), ("1", "0"))
#: The most levels that one variable may have.
MAX_LEVELS = 1_000_000

_WHOLE_DECIMAL = re.compile(r"^(-?[0-9]+)\.0+$")
_MIDNIGHT = re.compile(r"(?<=^\d{4}-\d\d-\d\d)[ T]00:00:00(\.0+)?$")
_ZERO_LED = re.compile(r"[-+]?0\d")


def number_text(value: float) -> str:
    """The shortest text that reads back as exactly `value`: 4, 0.031, 1e+22, -inf."""
    return repr(float(value) + 0.0).removesuffix(".0")


def padding(spelling: Spelling) -> str:
    return " " if spelling == "as_typed" else PADDING


def level_text(value: object, spelling: Spelling = "any_case") -> str:
    """A cell as a level. 4, 4.0, "4.0" and " 4" are one level; "007" and "7" are two."""
    text = str(value).strip(padding(spelling))
    if spelling != "as_typed":
        text = unicodedata.normalize("NFC", text)
    return _WHOLE_DECIMAL.sub(r"\1", text) if text.endswith("0") else text


class Levels:
    """Some known levels, and which of them a cell names. A spelling that could name two of them names neither.

    `ordinary` has all of a variable's levels but its special codes. If they are true and false, any boolean names one.
    """

    def __init__(self, known: Iterable[str], spelling: Spelling, ordinary: Iterable[str] = ()) -> None:
        self._known, self._spelling = frozenset(known), spelling
        self._by_key: dict[Hashable, str | None] = {}
        for level in self._known:
            key = self._key(level)
            self._by_key[key] = None if key in self._by_key else level
        self._booleans = boolean_words(ordinary) if spelling != "as_typed" else {}

    def find(self, level: str) -> str | None:
        """The known level that `level`, as `level_text` spells it, stands for."""
        if level in self._known or not self._known:
            return level if self._known else None
        return self._by_key.get(self._key(level)) or self._booleans.get(level.casefold())

    def _key(self, level: str) -> Hashable:
        """What a level has in common with itself as another program stores it: 4.5 and 4.50, a day and its midnight."""
        if NUMERAL.fullmatch(level) and not _ZERO_LED.match(level):
            return Decimal(level)
        day = _MIDNIGHT.sub("", level)
        return day.casefold() if self._spelling == "any_case" else day


def boolean_words(levels: Iterable[str]) -> dict[str, str]:
    """The level that each way to write a boolean stands for, if the levels are such a pair or hold true or false."""
    words = {level.casefold(): level for level in sorted(levels)}
    pair = next((pair for pair in BOOLEANS if words.keys() == {*pair}), BOOLEANS[0])
    return {other[side]: words[pair[side]] for other in BOOLEANS for side in (0, 1) if pair[side] in words}


def na_is_level(levels: Collection[str]) -> bool:
    """Whether `NA` is a real level, as it is among other two-letter codes (Namibia, North America)."""
    if "NA" not in levels:
        return False
    others = [level for level in levels if level not in MISSING_WORDS]
    codes = sum(bool(re.fullmatch("[A-Z]{2}", level)) for level in others)
    return codes > 0 and 2 * codes >= len(others)


def code_number(code: float | str) -> float:
    """The number that stands for a special code in a numeric column.

    A word, such as "refused", gets a number of its own far below any real value.
    """
    try:
        return float(code) + 0.0
    except ValueError:
        return -1e300 * (1 + zlib.crc32(str(code).encode()) / 2**32)
