"""The types of column: how each is stored, and how it is rounded for people."""

from typing import NamedTuple


class Column(NamedTuple):
    type: str
    dtype: str
    #: Decimal places, or None for what is not a number.
    digits: int | None = None
    #: Further places, shown only where they are not zero.
    extra_digits: int = 0
    percent: bool = False
    #: Anything smaller is shown as "<floor".
    floor: float | None = None
    meaning: str = ""
    heading: str = ""
    #: What fills the column in a table that lacks it.
    default: str | None = None

    def __call__(self, meaning: str, heading: str = "", default: str | None = None) -> Column:
        """A column of this type. With no heading, it is headed by its name."""
        return self._replace(meaning=meaning, heading=heading, default=default)

    def suited_to(self, value: float) -> Column:
        """With the places that this value is shown to. report/assets/tables.js states the same rule."""
        return self._replace(digits=2) if self.type == "amount" and abs(value) >= 100 else self

    def rounded(self, value: float) -> str:
        if self.floor and value < self.floor:
            return f"<{self.floor}"
        text = f"{value:z,.{(self.suited_to(value).digits or 0) + self.extra_digits}{'%' if self.percent else 'f'}}"
        kept = len(text) - self.extra_digits
        return text[:kept] + text[kept:].rstrip("0")


TEXT = Column("text", "str")
FLAG, FLAG_OR_EMPTY = Column("flag", "bool"), Column("flag", "boolean")
COUNT, COUNT_OR_EMPTY = Column("count", "int64", 0), Column("count", "Int64", 0)
NUMBER_2, NUMBER_3, NUMBER_4 = (Column("number", "float64", digits) for digits in (2, 3, 4))
#: A count of rows, which weights can make a fraction.
WEIGHTED = Column("number", "float64", 0)
SHARE = Column("share", "float64", 2, percent=True)
P_VALUE = Column("p-value", "float64", 4, floor=0.0001)
#: Shown to their last decimal, so that they add up to the score.
POINTS = Column("points", "float64", 2, extra_digits=2)
#: In the unit of a continuous target. From 100 up, it is shown to two places.
AMOUNT = Column("amount", "float64", 4)
