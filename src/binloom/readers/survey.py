"""What the cells of text columns look like, over all their rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from binloom.binning.spec.values import MISSING_WORDS, WHOLE_DECIMAL, level_text
from binloom.readers import dates
from binloom.readers.choose import Chosen
from binloom.settings.sources import ReadOptions
from binloom.sql import render
from binloom.sql.database import Database

#: What may pad a number or a missing word: spaces of three widths, tabs and line ends.
PADDING = " \u00a0\u202f\t\r\n"

_CELLS_A_QUERY = 2_000_000
_MAX_LEVELS = 1000  # enough to hold every two-letter code
_SPACE = "[ \u00a0\u202f]"
_CURRENCY = "[$€£¥₹]"


def _number_pattern(mark: str, separator: str) -> str:
    """Numbers with this decimal mark: 1e5, 1,234.5, 1 234.5, 1,23,456, -$5, (5), 5-, 5 €, 5%, inf."""
    thousands = rf"[1-9]\d{{0,2}}(?:(?:{separator}|{_SPACE}|['’])\d{{3}})+"
    lakhs = r"|[1-9]\d?(?:,\d\d)+,\d{3}" if separator == "," else ""
    digits = rf"(?:(?:\d+|{thousands}{lakhs})(?:{mark}\d*)?|{mark}\d+)"
    amount = rf"(?:{_CURRENCY}{_SPACE}*{digits}|{digits}(?:{_SPACE}*(?:%|{_CURRENCY}))?)"
    signed = rf"[-+−]?{amount}|\({amount}\)|{amount}-|{_CURRENCY}{_SPACE}*(?:[-−]{digits}|\({digits}\))"
    return rf"{signed}|[-+−]?{digits}[eE][-+]?\d+|[-+]?(?i:inf|infinity|nan)"


_PATTERNS = {
    "point": _number_pattern(r"\.", ","),
    "comma": _number_pattern(",", r"\."),
    "unit": f"%|{_CURRENCY}",
}


@dataclass(frozen=True)
class Survey:
    """One column. Missing cells and its declared words are left out. A `str | None` is an example, if any."""

    rows: int = 0
    tidy: bool = True  # every cell is spelled as its level, and none is a missing word
    levels: Sequence[str] = ()  # the first in alphabetical order
    has_na: bool = False
    has_nan: bool = False

    numbers: int = 0  # distinct
    with_point: str | None = None  # a number only if the decimal mark is a point: 1.5
    with_comma: str | None = None  # 1,5
    doubtful_point: str | None = None  # a number with either mark, but not the same one: 1.234
    doubtful_comma: str | None = None  # 1,234
    zero_led: str | None = None  # 007
    whole: bool = True  # no number has a point or a comma
    plain: bool = True  # no number has a unit, brackets or a space inside
    units: Sequence[str] = ()
    without_percent: str | None = None  # a positive number

    words: int = 0  # distinct cells that are not numbers
    commonest_words: Sequence[dict[str, Any]] = ()
    date_rows: int = 0

    def name_words(self) -> str:
        """The commonest words, each with its count of rows."""
        named = [
            f"{found['word'][:40]!r} ({-found['rank']:,} row{'s' * (found['rank'] < -1)})"
            for found in self.commonest_words
        ]
        others = self.words - len(named)
        return ", ".join(named) + (f" and {others:,} more" if others else "")


def missing_words(options: ReadOptions) -> list[str]:
    return [*MISSING_WORDS, *dict.fromkeys([*options.missing, *map(level_text, options.missing)])]


def survey(db: Database, relation: str, columns: Sequence[Chosen], options: ReadOptions) -> dict[str, Survey]:
    if not columns:
        return {}
    _count_cells(db, relation, [column.name for column in columns])
    query = render(
        "read/survey",
        columns=columns,
        missing=missing_words(options),
        patterns=_PATTERNS,
        dates=dates.TELLING_SHAPES,
        padding=PADDING,
        whole_decimal=WHOLE_DECIMAL,
        max_levels=_MAX_LEVELS,
    )
    result = db.execute(query)
    names = [name for name, *_ in result.description][1:]
    found = {
        position: Survey(**{name: fact for name, fact in zip(names, facts, strict=True) if fact is not None})
        for position, *facts in result.fetchall()
    }
    db.execute("DROP TABLE cell_counts")
    return {column.name: found.get(position, Survey()) for position, column in enumerate(columns)}


def _count_cells(db: Database, relation: str, names: Sequence[str]) -> None:
    """Fill the table `cell_counts`. Each column needs a hash table, so long ones go a few at a time."""
    [(rows,)] = db.execute(f"SELECT count(*) FROM {relation}").fetchall()
    step = min(64, max(8, _CELLS_A_QUERY // (rows + 1)))
    for start in range(0, len(names), step):
        db.execute(render("read/cell_counts", relation=relation, names=names[start : start + step], start=start))
