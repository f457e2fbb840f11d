"""What a cell means: the rules that the readers, `Binner` and exported SQL must agree on."""

import re
import zlib
from collections.abc import Collection

#: Text that stands for a missing value, after trimming. In a text column a level of the spec wins over these.
MISSING_WORDS = ("", "NA", "N/A", "n/a", "NULL", "null", "NaN", "nan", "#N/A", "<NA>", ".", "?")

#: A whole number written as a decimal. The level "4.0" is the level "4", which is the first group.
WHOLE_DECIMAL = r"^(-?\d+)\.0+$"


def number_text(value: float) -> str:
    """The shortest text that reads back as exactly `value`: 4, 0.031, 1e+22, -inf."""
    return repr(float(value) + 0.0).removesuffix(".0")


def level_text(value: object) -> str:
    """The level that a cell names. 4, 4.0, "4.0" and " 4" are one level; "007" and "7" are two."""
    return re.sub(WHOLE_DECIMAL, r"\1", str(value).strip(" "))


def na_is_level(levels: Collection[str]) -> bool:
    """Whether `NA` is a real level, as it is among other two-letter codes (Namibia, North America)."""
    others = [level for level in levels if level not in MISSING_WORDS]
    codes = sum(bool(re.fullmatch("[A-Z]{2}", level)) for level in others)
    return "NA" in levels and codes > 0 and 2 * codes >= len(others)


def code_number(code: float | str) -> float:
    """The number that stands for a special code in a numeric column.

    A word, such as "refused", gets a number of its own far below any real value.
    """
    try:
        return float(code) + 0.0
    except ValueError:
        return -1e300 * (1 + zlib.crc32(str(code).encode()) / 2**32)
