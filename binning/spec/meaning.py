"""What each column's cells mean. This is decided here alone, for files, databases and frames.

A reader gives a column's distinct cells, and gets back a `Meaning`: a few cells to look up and characters to replace.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from binloom.binning.spec import dates, numerals
from binloom.binning.spec.expected import Expected
from binloom.binning.spec.inputs import Column, Input, Kind
from binloom.binning.spec.model import Derived
from binloom.binning.spec.numerals import Marks, Survey, matching
from binloom.binning.spec.values import (
    MAX_LEVELS,
    MISSING_WORDS,
    PADDING,
    Levels,
    code_number,
    level_text,
    na_is_level,
    number_text,
    padding,
)
from binloom.errors import InputError

Floats = NDArray[np.float64]
Stored = Literal["number", "boolean", "date", "text"]

#: A column with words in it is text if it has up to this many distinct numbers, as in 0, 1, 2, 3+.
MAX_NUMBERED_LEVELS = 10
_DATE_SHARE = 0.9
_FAULTS_SHOWN = 10
_BOOLEAN_NUMBERS = {
    spell(word): float(word == "true") for word in ("true", "false") for spell in (str, str.title, str.upper)
}


@dataclass(frozen=True)
class Cells:
    """A column, as far as its meaning depends on it."""

    name: str
    expected: Expected
    stored: Stored
    #: Its distinct cells as text, and the rows of each. A reader adds them where `needs_texts` says so.
    texts: pa.Array | None = None
    rows: NDArray[np.int64] = field(default_factory=lambda: np.empty(0, np.int64))
    #: All its possible cells in order, if its type has one.
    categories: pa.Array | None = None

    @property
    def needs_texts(self) -> bool:
        kinds = (
            (None, "number", "text")
            if self.stored == "text"
            else (None, "text")
            if self.stored == "boolean"
            else ("text",)
        )
        return self.expected.kind in kinds

    def survey(self, missing: Sequence[str]) -> Survey | None:
        if self.texts is None or self.expected.kind == "text":
            return None
        trimmed = pc.utf8_trim(self.texts, PADDING)
        is_open = pc.invert(pc.is_in(trimmed, pa.array(self.number_words(missing), trimmed.type)))
        return Survey(trimmed.filter(is_open), self.rows[is_open.to_numpy(zero_copy_only=False)])

    def number_words(self, missing: Sequence[str]) -> dict[str, float | None]:
        """The words that a numeric column may hold, each with its number."""
        own = self.expected.missing(missing)
        absent = [*MISSING_WORDS, *(spell(word) for word in own for spell in (str, str.lower, str.title, str.upper))]
        booleans = _BOOLEAN_NUMBERS if self.expected.kind == "number" else {}
        return {**booleans, **dict.fromkeys(absent), **{word: code_number(word) for word in self.expected.words}}


@dataclass(frozen=True)
class Meaning:
    """How to read one column. A cell loses its padding, and is looked up. Failing that, a level is itself, and a
    number is what `replacements` leave of it.
    """

    input: Input
    note: str = ""
    padding: str = ""
    #: None stands for missing.
    lookup: Mapping[str, Any] = field(default_factory=dict)
    replacements: Mapping[str, str] = field(default_factory=dict)
    has_trailing_minus: bool = False
    #: The numbers of its special codes.
    codes: tuple[float, ...] = ()
    #: Whether it has bare numbers where training had percentages. The reader must then call `check_fractions`.
    may_lack_percent: bool = False
    order: tuple[str, ...] = ()
    #: Its definition, if it is worked out and not read.
    derived: Derived | None = None

    @property
    def column(self) -> Column:
        return Column(name=self.input.name, kind=self.input.kind, note=self.note, order=self.order)

    @property
    def missing_numbers(self) -> list[float]:
        return [number for number in self.input.missing_numbers if number not in self.codes]

    def levels(self, texts: pa.Array) -> list[str | None]:
        return [self.lookup.get(text, text) for text in pc.utf8_trim(texts, self.padding).to_pylist()]

    def numbers(self, texts: pa.Array) -> Floats:
        """NaN stands for missing. `read/number.sql` takes the same steps in DuckDB."""
        plain = pc.utf8_trim(texts, self.padding)
        found = pc.index_in(plain, pa.array(self.lookup, plain.type))
        plain = pc.if_else(found.is_null(), plain, None)
        for old, new in self.replacements.items():
            plain = pc.replace_substring(plain, old, new)
        if self.has_trailing_minus:
            plain = pc.replace_substring_regex(plain, numerals.TRAILING_MINUS, r"-\1")
        known = pa.array(self.lookup.values(), pa.float64()).take(found)
        return pc.coalesce(known, plain.cast(pa.float64())).to_numpy(zero_copy_only=False) + 0.0

    def check_fractions(self, largest: float | None) -> None:
        """`largest` is the greatest size of the column's numbers, special codes apart."""
        if largest and largest > (self.input.max_fraction or 0):
            found = f"Column {self.input.name!r} had the unit % in training, and now holds {number_text(largest)!r}."
            raise InputError(f"{found} Write 5% with its sign, or as 0.05. If its unit has changed, fit it afresh.")


def interpret(columns: Sequence[Cells], missing: Sequence[str], marks: Marks) -> list[Meaning]:
    """`missing` has the user's own missing words. One error names every column that cannot be read."""
    surveys = [column.survey(missing) for column in columns]
    marks = seen_marks(marks, columns, surveys)
    meanings, faults = [], []
    for column, survey in zip(columns, surveys, strict=True):
        kind, note = kind_of(column, survey)
        described = Input(name=column.name, kind=kind, missing=column.expected.missing(missing))
        try:
            if kind == "number":
                meaning = _number(column, described, survey, marks)
            else:
                as_it_is = Meaning(described, padding=" ", lookup=dict.fromkeys([*MISSING_WORDS, *described.missing]))
                meaning = _levels(column, described) if kind == "text" else as_it_is
            if kind == "text" and column.categories is not None:
                meaning = replace(meaning, order=_order(meaning, column.categories))
            meanings.append(replace(meaning, note="; ".join(filter(None, [note, meaning.note]))))
        except InputError as fault:
            faults.append(str(fault))
    if len(faults) > _FAULTS_SHOWN:
        faults[_FAULTS_SHOWN:] = [f"{len(faults) - _FAULTS_SHOWN:,} more columns have faults."]
    if faults:
        raise InputError("\n".join(faults))
    return meanings


def _order(meaning: Meaning, categories: pa.Array) -> tuple[str, ...]:
    levels = (level and level_text(level) for level in meaning.levels(categories.cast(pa.large_string())))
    return tuple(dict.fromkeys(level for level in levels if level))


def seen_marks(marks: Marks, columns: Sequence[Cells], surveys: Sequence[Survey | None]) -> Marks:
    for column, survey in zip(columns, surveys, strict=True):
        marks = marks.seeing(column.name, survey, column.expected.decimal) if survey else marks
    return marks


def kind_of(column: Cells, survey: Survey | None) -> tuple[Kind, str]:
    """What a column holds, and a note where that is not plain to see."""
    if column.expected.kind or column.stored != "text" or survey is None:
        return column.expected.kind or ("text" if column.stored == "boolean" else column.stored), ""
    numbers = len(survey.numbers)
    if survey.words:
        is_date = matching(pc.utf8_lower(survey.texts), dates.DATE) & ~survey.is_number
        if survey.rows[is_date].sum() >= _DATE_SHARE * survey.rows.sum():
            return "date", ""
    if not survey.characters & {".", ","} and survey.example(r"0\d+"):
        # A code such as a postcode only now and then starts with a zero. An amount is padded to a generous width.
        if numbers <= MAX_NUMBERED_LEVELS or matching(survey.numbers, r"-?0\d{5,}").mean() < 0.9 or survey.words:
            return "text", "codes with leading zeros are text"
        return "number", "it is padded with zeros, and read as numbers; if they are codes, set type: categorical"
    # A few words among many numbers are strays, and the column is refused as a number with text in it.
    if not survey.words or (numbers > MAX_NUMBERED_LEVELS and survey.words <= max(5, numbers / 10)):
        return "number", ""
    return "text", "text, because it has words beside its numbers" if numbers else ""


def _number(column: Cells, described: Input, survey: Survey | None, marks: Marks) -> Meaning:
    name, expected = column.name, column.expected
    if column.stored == "date":
        raise InputError(f"Column {name!r} must hold numbers, but holds dates. Check the export.")
    meaning = Meaning(described, codes=tuple(map(code_number, sorted(expected.words))))
    mark, unit = marks.given or expected.decimal, ""
    if survey:
        if survey.words:
            as_text = "" if expected.kind else ", give the variable `type: categorical`, or exclude it"
            raise InputError(
                f"Column {name!r} is numeric, but has {survey.name_words()}. List such words in read.missing, "
                f"declare them as `special` codes of the variable{as_text}."
            )
        mark, unit = marks.of(survey, expected), "".join(survey.units)
        if fault := marks.fault(survey, mark):
            raise InputError(f"Column {name!r}: {fault}")
        needed = {old: new for old, new in numerals.replacements(mark or ".").items() if old in survey.characters}
        steps: dict[str, Any] = {"replacements": needed, "has_trailing_minus": survey.has_trailing_minus}
        trimmed, pad = _unpadded(column.texts, PADDING)
        words = column.number_words(described.missing)
        met = trimmed.filter(pc.is_in(trimmed, pa.array(words, trimmed.type))).to_pylist()
        meaning = replace(meaning, padding=pad, lookup={word: words[word] for word in met}, **steps)
    trained = expected.trained if expected.trained and expected.trained.kind == "number" else None
    if trained and trained.unit is not None and unit not in ("", trained.unit) and (trained.unit or unit == "%"):
        before = f"the unit {trained.unit}" if trained.unit else "bare numbers"
        advice = "Write it as in training. If its unit has changed, fit it afresh."
        raise InputError(f"Column {name!r} had {before} in training, and now has the unit {unit}. {advice}")
    facts: dict[str, Any] = {"decimal": mark, "unit": unit}
    if unit == "%" and survey:
        facts["max_fraction"] = _max_fraction(meaning.numbers(survey.texts))
    elif trained and not unit:
        facts |= {"unit": trained.unit, "max_fraction": trained.max_fraction}
    return replace(
        meaning,
        input=described.model_copy(update=facts),
        note="5% is read as 0.05" if unit == "%" else "",
        may_lack_percent=facts["unit"] == "%" and not unit,
    )


def _unpadded(texts: pa.Array, characters: str) -> tuple[pa.Array, str]:
    """The texts without their padding, and the fewest characters that take it off, since each costs time in SQL."""
    trimmed = pc.utf8_trim(texts, characters)
    return trimmed, next(pad for pad in ("", " ", characters) if pc.utf8_trim(texts, pad).equals(trimmed))


def _max_fraction(fractions: Floats) -> float:
    """A size that few such fractions would pass, and that most would if they were a hundred times as large."""
    sizes = np.abs(fractions[np.isfinite(fractions) & (fractions != 0)])
    return float(f"{min(2 * sizes.max(), 20 * np.median(sizes)):.2g}") if len(sizes) else 0.0


def _levels(column: Cells, described: Input) -> Meaning:
    expected, spelling = column.expected, column.expected.spelling
    trimmed, pad = _unpadded(column.texts, padding(spelling))
    meaning = Meaning(described, padding=pad)
    if len(trimmed) > MAX_LEVELS and not expected.scoring:  # it will be dropped or refused
        return replace(meaning, lookup=dict.fromkeys([*MISSING_WORDS, *described.missing]))
    cells = trimmed.to_pylist()
    typed = [level_text(cell, spelling) for cell in cells]
    rows: dict[str, int] = dict.fromkeys(typed, 0)
    for level, count in zip(typed, column.rows.tolist(), strict=True):
        rows[level] += count
    keeps_na = not expected.scoring and "NA" not in described.missing and na_is_level(rows)
    levels = _spelled(rows, expected, described, expected.words | ({"NA"} if keeps_na else set()))
    lookup = {cell: levels[level] for cell, level in zip(cells, typed, strict=True) if cell != levels[level]}
    spellings = {cell: level for cell, level in lookup.items() if level and cell.rstrip("0") != f"{level}."}
    found = list(filter(None, levels.values()))
    notes = {
        "NA is a level, like the other two-letter codes": keeps_na,
        "spellings of one level are joined": len({*found}) < len(found)
        or (len({*typed}) < len({*cells}) and spellings),
    }
    return replace(
        meaning,
        input=described.model_copy(update={"spelling": spelling, "spellings": spellings}),
        note="; ".join(note for note, holds in notes.items() if holds),
        lookup=lookup,
    )


def _spelled(
    rows: Mapping[str, int], expected: Expected, described: Input, kept: frozenset[str]
) -> dict[str, str | None]:
    """The level that each spelling names, or None for missing. `rows` counts them, and `kept` are never missing."""
    spelling = expected.spelling
    known = Levels(kept | expected.levels, spelling, expected.levels if expected.trained else ())
    absent = Levels((level_text(word, spelling) for word in described.missing), spelling)
    joins = spelling == "any_case" and expected.joins and not expected.scoring
    commonest = {"true": "True", "false": "False"}
    levels: dict[str, str | None] = {}
    for text in sorted(sorted(rows), key=rows.__getitem__, reverse=True) if joins else rows:
        level = known.find(text)
        if text not in kept and (text in MISSING_WORDS or (level not in kept and absent.find(text) is not None)):
            levels[text] = None
        elif level is None:
            levels[text] = commonest.setdefault(text.casefold(), text) if joins else text
        else:
            levels[text] = level
    return levels
