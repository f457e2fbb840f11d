"""The apply task: gate new data, then score it as one streamed query."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from binloom import spreadsheet
from binloom.binning.spec import Variable
from binloom.errors import GateError, InputError
from binloom.readers.opening import SourceOrFrame, opened
from binloom.readers.request import scoring_request
from binloom.settings import Scoring, Settings
from binloom.sql import compile, render
from binloom.sql.database import Database, row_group
from binloom.store import Version
from binloom.store.files import replacing
from binloom.tasks.base import log, step

ENDINGS = (".parquet", ".csv")


@dataclass(frozen=True)
class Scored:
    path: Path
    version: int
    rows: int
    #: By variable, the rows with a level, code or missing value that training never saw. They got WOE 0.
    unseen: dict[str, int]


def outputs(version: Version, scoring: Scoring) -> list[str]:
    if scoring.output == "points" and not version.spec.scorecard:
        raise InputError(f"Version {version.number} has no scorecard. Rebin with --scorecard, and promote it.")
    if scoring.rules and not version.manifest.settings.rules:
        raise InputError(f"Version {version.number} has no rules. Rebin with --rules, and promote it.")
    extras = {"reasons": scoring.output == "points", "rules": scoring.rules}
    return [scoring.output, *(name for name, wanted in extras.items() if wanted)]


@step
def apply(data: SourceOrFrame, version: Version, out: Path, settings: Settings, scratch: Path) -> Scored:
    log.info(f"Scoring with version {version.number}")
    with replacing(out, scratch) as partial, scoring_query(data, version, settings, scratch) as scoring:
        db, query, rows, unseen = scoring
        gate(rows, unseen, version, settings.scoring)
        write(db, query, partial, out.suffix)
    return Scored(out, version.number, rows, unseen)


@contextmanager
def scoring_query(
    data: SourceOrFrame, version: Version, settings: Settings, scratch: Path
) -> Iterator[tuple[Database, str, int, dict[str, int]]]:
    """The opened data, the query that scores it, its row count, and its unseen rows by variable."""
    wanted, id_column = outputs(version, settings.scoring), version.manifest.settings.id
    variables = compile.needed(version.spec, wanted)
    keep = list(dict.fromkeys(filter(None, [id_column, *settings.scoring.keep])))
    query = compile.select(version.spec, version.number, wanted, keep, "source")
    with opened(data, scoring_request(version, (v.name for v in variables), keep), settings, scratch) as (db, _):
        yield db, query, *_count_unseen(db, variables)


def write(db: Database, query: str, path: Path, ending: str) -> None:
    rows = db.sql(query)
    if ending.lower() == ".csv":
        headings = {name: spreadsheet.as_text(name) for name in rows.columns}
        texts = {name for name, kind in zip(rows.columns, rows.types, strict=True) if kind.id == "varchar"}
        patterns = {"formula": spreadsheet.FORMULA, "harmless": spreadsheet.HARMLESS}
        db.execute(render("csv_output", query=query, path=path, headings=headings, texts=texts, **patterns))
        return
    # To keep the order, DuckDB's own Parquet writer would buffer whole row groups of the input, which is slower.
    batches = rows.to_arrow_reader(row_group(len(rows.columns)))
    with pq.ParquetWriter(path, batches.schema) as writer:
        for batch in batches:
            writer.write_batch(batch)


def is_scored_file(path: Path) -> bool:
    """Whether a Parquet file is as `write` leaves one. A copy that was edited in pandas has that library's metadata."""
    with suppress(pa.ArrowInvalid, OSError):
        schema = pq.read_schema(path)
        return schema.names[-1:] == ["spec_version"] and not schema.metadata
    return False


def _count_unseen(db: Database, variables: list[Variable]) -> tuple[int, dict[str, int]]:
    exposed = [variable for variable in variables if not all(b.seen for b in variable.bins)]
    cases = [compile.case(variable, (int(not b.seen) for b in variable.bins)) for variable in exposed]
    rows, *counts = db.sql(render("novel", cases=cases)).fetchall()[0]
    return rows, {variable.name: count for variable, count in zip(exposed, counts, strict=True) if count}


def gate(rows: int, unseen: dict[str, int], version: Version, scoring: Scoring) -> None:
    lines = [
        f"  {name}: {count:,} of {rows:,} rows ({count / rows:.1%})"
        for name, count in unseen.items()
        if count > scoring.max_unseen_rows and count / rows > scoring.max_unseen_share
    ]
    if lines:
        found = f"Too many rows have a level or a missing value that version {version.number} never saw."
        advice = "Nothing was scored. Check the extract, rebin, or raise scoring.max_unseen_share."
        raise GateError("\n".join([found, *lines, advice]))
