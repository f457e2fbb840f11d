"""Decide what each column is, and write the SQL that reads it as that."""

from collections.abc import Sequence
from dataclasses import dataclass

from binloom.binning.spec.inputs import Column, Kind
from binloom.binning.spec.values import WHOLE_DECIMAL, na_is_level
from binloom.errors import InputError
from binloom.readers.choose import Chosen
from binloom.readers.dates import AmbiguousDates, date_sql
from binloom.readers.numbers import Marks, checked_mark, number_sql
from binloom.readers.survey import Survey, missing_words, survey
from binloom.settings.sources import ReadOptions
from binloom.sql import ident, render
from binloom.sql.database import Database

#: A column with words in it is text if it has up to this many distinct numbers, as in 0, 1, 2, 3+.
MAX_NUMBERED_LEVELS = 10
_DATE_SHARE = 0.9
_FAULTS_SHOWN = 10


@dataclass(frozen=True)
class Reading:
    column: Column
    sql: str


def readings(
    db: Database, relation: str, columns: Sequence[Chosen], options: ReadOptions, marks: Marks
) -> list[Reading]:
    """How to read each column of `relation`. One error names every column that cannot be read."""
    texts = [column for column in columns if column.storage == "text" and column.want.kind not in ("id", "date")]
    surveys = survey(db, relation, texts, options)
    reader = _Reader(db, relation, options, marks.seeing(surveys.values()))
    found, faults = [], []
    for column in columns:
        try:
            found.append(reader.read(column, surveys.get(column.name)))
        except InputError as fault:
            faults.append(str(fault))
    if len(faults) > _FAULTS_SHOWN:
        faults[_FAULTS_SHOWN:] = [f"{len(faults) - _FAULTS_SHOWN:,} more columns have faults."]
    if faults:
        raise InputError("\n".join(faults))
    return found


def surveyed_kind(seen: Survey) -> tuple[Kind, str]:
    """What a column of text holds, and a note where that is not plain to see."""
    if seen.date_rows and seen.date_rows >= _DATE_SHARE * seen.rows:
        return "date", ""
    if seen.zero_led and seen.whole:
        return "text", "codes with leading zeros are text"
    # A few words among many numbers are strays, and the column is refused as a number with text in it.
    if not seen.words or (seen.numbers > MAX_NUMBERED_LEVELS and seen.words <= max(5, seen.numbers / 10)):
        return "number", ""
    return "text", "text, because it has words beside its numbers" if seen.numbers else ""


@dataclass(frozen=True)
class _Reader:
    db: Database
    relation: str
    options: ReadOptions
    marks: Marks

    def read(self, column: Chosen, seen: Survey | None) -> Reading:
        kind, note = _kind(column, seen)
        convert = {"number": self._number, "text": self._text, "date": self._date, "id": self._id}[kind]
        sql, remark = convert(column, seen)
        return Reading(Column(name=column.name, kind=kind, note="; ".join(filter(None, [note, remark]))), sql)

    def _number(self, column: Chosen, seen: Survey | None) -> tuple[str, str]:
        if column.storage == "date":
            raise InputError(f"Column {column.name!r} must hold numbers, but holds dates. Check the export.")
        if seen is None:
            return number_sql(column, self.options), ""
        if seen.words:
            as_text = "" if column.want.kind else ", give the variable `type: categorical`, or exclude it"
            raise InputError(
                f"Column {column.name!r} is numeric, but has {seen.name_words()}. List such words in "
                f"read.missing, declare them as `special` codes of the variable{as_text}."
            )
        mark = checked_mark(column.name, seen, self.marks)
        note = "5% is read as 0.05" if "%" in seen.units else ""
        return number_sql(column, self.options, mark, seen.units), note

    def _text(self, column: Chosen, seen: Survey | None) -> tuple[str, str]:
        want = column.want
        if seen and seen.tidy:
            return ident(column.name), ""
        open_to_na = seen and seen.has_na and not want.scoring and "NA" not in self.options.missing
        if seen and open_to_na and na_is_level([*seen.levels, "NA"]):
            return self._spelled(column, want.words | {"NA"}), "NA is a level, like the other two-letter codes"
        return self._spelled(column, want.words), ""

    def _date(self, column: Chosen, seen: Survey | None) -> tuple[str, str]:
        if column.storage == "date":
            return f"{ident(column.name)}::DATE", ""
        try:
            return date_sql(self.db, self.relation, column, self.options.date_format), ""
        except AmbiguousDates:
            if column.want.kind:
                raise
            # Nobody asked for these dates, so they are no reason to stop.
            return "NULL::DATE", "its dates are ambiguous and were not read; read.date_format settles them"

    def _id(self, column: Chosen, seen: Survey | None) -> tuple[str, str]:
        if column.storage == "text":
            return self._spelled(column, column.want.words), ""
        return render("read/id", column=column), ""

    def _spelled(self, column: Chosen, levels: frozenset[str]) -> str:
        missing = [word for word in missing_words(self.options) if word not in levels]
        return render("read/text", column=column, missing=missing, whole_decimal=WHOLE_DECIMAL)


def _kind(column: Chosen, seen: Survey | None) -> tuple[Kind, str]:
    if column.want.kind:
        return column.want.kind, ""
    if seen:
        return surveyed_kind(seen)
    return "date" if column.storage == "date" else "text" if column.storage == "boolean" else "number", ""
