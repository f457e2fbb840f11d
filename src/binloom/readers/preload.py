"""Store text files in the database, at close to the speed of reading them with their types given.

The first rows suggest which columns are plain numbers, and those are converted as they are parsed. Every
cell is checked on the way. A column that breaks its pattern anywhere is loaded again as text, and decided
from all its rows.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from pathlib import Path

import pyarrow.compute as pc

from binloom.binning.spec.inputs import Mark
from binloom.binning.spec.meaning import Cells, kind_of, seen_marks
from binloom.binning.spec.numerals import Marks, Survey, matching
from binloom.readers.choose import Chosen, in_shares, stacked
from binloom.readers.columns import cells_of
from binloom.readers.part import Part, new_table
from binloom.settings.sources import ReadOptions
from binloom.sql import parquet, render
from binloom.sql.database import Database, filling_table
from binloom.sql.scan import batches, parquet_writer
from binloom.sql.shares import SHARE, Workers

_SAMPLE_CELLS = 30_000
_MIN_SAMPLE_ROWS = 30
#: One writer keeps up with no more.
PARSING_THREADS = 8


@dataclass(frozen=True)
class _Guess:
    mark: Mark | None  # None: whole numbers only
    may_be_code: bool  # a later 007 would make it text
    has_nan: bool  # looking out for the text NaN costs a tenth of the time, so it is done only if seen
    words: Mapping[str, float | None]


def preload(
    db: Database,
    parts: Sequence[Part],
    columns: Sequence[Chosen],
    options: ReadOptions,
    marks: Marks,
    workers: Workers | None,
    folder: Path | None,
) -> list[Chosen]:
    """Fill the table `source` or, in a `folder`, the files of the view `parsed`. Give the columns as stored."""
    first = next(position for position, part in enumerate(parts) if part.untyped)
    texts = [replace(c, storage="text", fields=(c.fields[first],), mixed=False) for c in columns if c.fields[first]]
    rows = max(_MIN_SAMPLE_ROWS, _SAMPLE_CELLS // len(columns))
    db.execute(render("read/first_rows", relation=stacked([parts[first]], texts), rows=rows))
    samples = cells_of(db, "first_rows", texts)
    surveys = [sample.survey(options.missing) for sample in samples]
    marks = seen_marks(marks, samples, surveys)
    found = ((s.name, _guess(s, survey, options, marks)) for s, survey in zip(samples, surveys, strict=True) if survey)
    guesses = {name: guess for name, guess in found if guess}
    while broken := _store(db, parts, columns, guesses, workers, folder):
        db.execute("DROP VIEW parsed" if folder else "DROP TABLE source")
        guesses = {name: guess for name, guess in guesses.items() if name not in broken}
    converted = {sample.name: replace(sample, stored="number") for sample in samples if sample.name in guesses}
    return [replace(c, storage="double", sample=converted[c.name]) if c.name in converted else c for c in columns]


def _guess(sample: Cells, seen: Survey, options: ReadOptions, marks: Marks) -> _Guess | None:
    mark = marks.of(seen, sample.expected)
    if mark is None and marks.usual_point and not sample.expected.was_whole and "," not in marks.proven.values():
        mark = "."
    # Units, thousands separators, or a mark that later rows may yet settle, need the patterns.
    is_plain = seen.characters <= {*"+-eEinftyINFTYaA", mark} and not seen.has_trailing_minus
    if kind_of(sample, seen)[0] != "number" or seen.words or not is_plain:
        return None
    may_be_code = sample.expected.kind is None and mark not in seen.characters
    has_nan = bool(matching(sample.texts, r"(?i:\s*nan\s*)").any())
    return _Guess(mark, may_be_code, has_nan, sample.number_words(options.missing))


def _store(
    db: Database,
    parts: Sequence[Part],
    columns: Sequence[Chosen],
    guesses: Mapping[str, _Guess],
    workers: Workers | None,
    folder: Path | None,
) -> set[str]:
    """Store the rows, and return the columns whose guess some cell proved wrong."""
    select = partial(render, "read/preload", columns=columns, guesses=guesses)
    if folder is None:
        with filling_table(db, len(columns)):
            db.execute(f"CREATE TABLE source AS {select(relation=stacked(parts, columns), more=[])}")
        found = db.execute(render("read/broken", names=guesses)).fetchall()[0] if guesses else ()
        return set(compress(guesses, found))
    folder.mkdir(parents=True, exist_ok=True)
    relations = in_shares(parts, columns) if workers else [stacked(parts, columns)]
    queries = [select(relation=relation, more=[SHARE] if workers else []) for relation in relations]
    paths = [folder / f"{new_table()}.parquet" for _ in queries]
    jobs = [partial(_write, query, path, [*guesses]) for query, path in zip(queries, paths, strict=True)]
    broken = workers.run(db, jobs, f"Parsing {len(parts):,} files") if workers else [jobs[0](db)]
    db.execute(f"CREATE VIEW parsed AS FROM {parquet(*paths)}")
    for path in paths if any(broken) else ():  # they are to be written again
        path.unlink()
    return set().union(*broken)


def _write(query: str, path: Path, guessed: Collection[str], db: Database) -> set[str]:
    broken = set[str]()
    with parquet_writer(path, compression="lz4", use_dictionary=False, write_statistics=False) as write:
        for batch in batches(db, query, most_threads=PARSING_THREADS):
            write(batch)
            broken |= {name for name in guessed if pc.any(pc.is_nan(batch[name])).as_py()}
    return broken
