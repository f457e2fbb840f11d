"""The description of an input column: what its cells mean. Training settles it, and everything else applies it."""

import re
import unicodedata
from typing import Literal

from binloom.model import Model

#: number: a double. text: a level. date: a day. id: as the source has it.
Kind = Literal["number", "text", "date", "id"]
Mark = Literal[".", ","]
#: Which spellings are one level. any_case and same_case overlook padding and how accents are encoded.
Spelling = Literal["any_case", "same_case", "as_typed"]

NUMERAL = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?", re.ASCII)
FAR_ADVICE = "Check their unit, and list any code for a missing value in read.missing."


def tidy(name: str) -> str:
    """A column's name, without padding or line breaks."""
    return " ".join(unicodedata.normalize("NFC", name).split())


def fold(name: str) -> str:
    """What two spellings of a column's name have in common."""
    return tidy(name).casefold()


class Column(Model):
    """A column as it was read. The note records a decision about it, and never quotes a cell."""

    name: str
    kind: Kind
    note: str = ""
    #: Its levels in order, if its type has one, as an ordered categorical of pandas does.
    order: tuple[str, ...] = ()


class Input(Model):
    """What one column's cells mean."""

    name: str
    kind: Kind
    #: Its place, from 0, among the columns that were offered for binning. An array's columns are matched by it.
    position: int | None = None
    #: Words and numbers that are missing, besides `values.MISSING_WORDS`. A level or a special code never is.
    missing: tuple[str, ...] = ()

    #: The decimal mark of numbers written as text, where training settled one.
    decimal: Mark | None = None
    #: "%", a currency sign, or "" for bare numbers. None where it was not recorded, and any unit passes.
    unit: str | None = ""
    #: With the unit %, a column of bare numbers up to this size holds fractions. A larger one is refused.
    max_fraction: float | None = None

    #: Whether training had only whole numbers. With no decimal mark settled, 16.400 is then not taken for 16.4.
    whole: bool = False
    #: Round numbers far outside those of training. What lies beyond them is scored, and counted.
    bounds: tuple[float, float] | None = None

    #: The user's format for its dates, and the order of day, month and year that its dates showed, such as "dmy".
    date_format: str | None = None
    date_order: str | None = None

    #: Its one value, as a level, if the rows with outcomes had no other. `monitor` says when it begins to vary.
    constant: str | None = None

    spelling: Spelling = "any_case"
    #: The other spellings that training met, each with its level.
    spellings: dict[str, str] = {}

    @property
    def missing_numbers(self) -> list[float]:
        """The numbers among `missing`, which are missing however they are written or stored."""
        return sorted({float(word) for word in self.missing if NUMERAL.fullmatch(word)})
