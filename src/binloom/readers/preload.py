"""Store text files in the database, at close to the speed of reading them with their types given.

The first rows suggest which columns are plain numbers, and those are converted as they are parsed. Every
cell is checked on the way. A column that breaks its pattern anywhere is loaded again as text, and decided
from all its rows.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress

from binloom.readers.choose import Chosen, stacked
from binloom.readers.meaning import surveyed_kind
from binloom.readers.numbers import Marks, codes
from binloom.readers.part import Field, Mark, Part
from binloom.readers.request import Expected
from binloom.readers.survey import Survey, missing_words, survey
from binloom.settings.sources import ReadOptions
from binloom.sql import render
from binloom.sql.database import Database

_SAMPLE_CELLS = 30_000
_MIN_SAMPLE_ROWS = 30


@dataclass(frozen=True)
class _Guess:
    mark: Mark | None  # None: whole numbers only
    may_be_code: bool  # a later 007 would make it text
    has_nan: bool  # looking out for the text NaN costs a tenth of the time, so it is done only if seen
    codes: Mapping[str, float]


def preload(
    db: Database, parts: Sequence[Part], columns: Sequence[Chosen], options: ReadOptions, marks: Marks
) -> tuple[list[Chosen], Marks]:
    """Fill the table `source`. Return its columns as stored, and what was seen of the decimal mark."""
    first = next(position for position, part in enumerate(parts) if part.untyped)
    texts = {field: column for column in columns if (field := column.fields[first])}
    seen = _survey_first_rows(db, parts[first], texts, options)
    marks = marks.seeing(seen.values())
    guesses = {c.name: guess for field, c in texts.items() if (guess := _guess(c, seen[field.sql], marks))}
    while broken := _store(db, stacked(parts, columns), columns, guesses, options):
        db.execute("DROP TABLE source")
        guesses = {name: guess for name, guess in guesses.items() if name not in broken}
    return [replace(c, storage="double", converted=True) if c.name in guesses else c for c in columns], marks


def _survey_first_rows(
    db: Database, part: Part, chosen: Mapping[Field, Chosen], options: ReadOptions
) -> dict[str, Survey]:
    """Every column is looked at, so that the decimal mark does not depend on which ones were asked for."""
    rows = max(_MIN_SAMPLE_ROWS, _SAMPLE_CELLS // len(part.fields))
    db.execute(render("read/first_rows", relation=part.relation, rows=rows))
    columns = [Chosen(f.sql, chosen[f].want if f in chosen else Expected(), "text", (f,)) for f in part.fields]
    seen = survey(db, "first_rows", columns, options)
    db.execute("DROP TABLE first_rows")
    return seen


def _guess(column: Chosen, seen: Survey, marks: Marks) -> _Guess | None:
    kind, mark = column.want.kind or surveyed_kind(seen)[0], marks.of(seen)
    if kind != "number" or seen.words or not seen.plain:
        return None
    # Thousands separators, or a mark that later rows may yet settle.
    if mark != "." and (seen.with_point or seen.doubtful_point):
        return None
    if mark != "," and (seen.with_comma or seen.doubtful_comma):
        return None
    return _Guess(mark, column.want.kind is None and seen.whole, seen.has_nan, codes(column))


def _store(
    db: Database,
    relation: str,
    columns: Sequence[Chosen],
    guesses: Mapping[str, _Guess],
    options: ReadOptions,
) -> set[str]:
    """Store the rows, and return the columns whose guess some cell proved wrong."""
    missing = missing_words(options)
    db.execute(render("read/preload", relation=relation, columns=columns, guesses=guesses, missing=missing))
    if not guesses:
        return set()
    [broken] = db.execute(render("read/broken", names=guesses)).fetchall()
    return set(compress(guesses, broken))
