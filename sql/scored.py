"""Scoring the relation `source` in one pass, and writing the file."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from binloom import spreadsheet
from binloom.binning import scoring
from binloom.binning.scoring import Strange
from binloom.binning.spec import Spec, columns_of
from binloom.sql import compile, ident, parquet, render
from binloom.sql.database import Database
from binloom.sql.scan import batches, parquet_writer

ENDINGS = (".parquet", ".csv")
#: Lenders' own files often have columns of these names, so one that is kept is renamed and not refused.
_COMMON = ("grade", "reject", "out_of_scope")


def scored(
    db: Database, spec: Spec, version: int, outputs: Collection[str], keep: Sequence[str]
) -> Iterator[tuple[pa.RecordBatch, Strange]]:
    """The columns of `compile.select`, in batches. SQL reads cells and tests conditions, and NumPy does the rest."""
    variables, decisions = compile.needed(spec, outputs), compile.decisions(spec, outputs)
    names = columns_of(variables)
    selected = [*map(ident, [*names, *keep]), *(sql for _, sql in decisions)]
    for batch in batches(db, f"SELECT {', '.join(f'{sql} AS c{i}' for i, sql in enumerate(selected))} FROM source"):
        arrays = iter(batch.columns)
        bins, strange = scoring.locate_rows(
            spec, variables, len(batch), ((n, scoring.values_of(next(arrays))) for n in names)
        )
        kept = [(name, next(arrays)) for name in keep]
        made = [*scoring.columns(spec, bins, outputs), *((name, next(arrays)) for name, _ in decisions)]
        made.append(("spec_version", np.full(len(batch), version, np.int32)))
        taken = {name for name, _ in made if name in _COMMON}
        final = [*((f"input_{name}" if name.casefold() in taken else name, array) for name, array in kept), *made]
        compile.refuse_repeats([name for name, _ in final])
        outside = int(np.count_nonzero(np.asarray(dict(made).get("out_of_scope", 0))))
        yield pa.record_batch(dict(final)), replace(strange, out_of_scope=outside)


def write_parquet(rows: Iterator[tuple[pa.RecordBatch, Strange]], path: Path) -> Strange:
    total = Strange()
    with parquet_writer(path, store_schema=True, write_statistics=False, write_batch_size=8192) as write:
        for batch, strange in rows:
            write(batch)
            total += strange
    return total


def join(db: Database, parts: Sequence[Path], path: Path, ending: str) -> None:
    """Write scored Parquet files as one file, of the kind that `ending` says."""
    rows = db.sql(query := f"FROM {parquet(*parts)}")
    if ending.lower() == ".parquet":
        write_parquet(((batch, Strange()) for batch in batches(db, query)), path)
        return
    headings = {name: spreadsheet.as_text(name) for name in rows.columns}
    texts = {name for name, kind in zip(rows.columns, rows.types, strict=True) if kind.id == "varchar"}
    patterns = {"formula": spreadsheet.FORMULA, "harmless": spreadsheet.HARMLESS}
    db.execute(render("csv_output", query=query, path=path, headings=headings, texts=texts, **patterns))


def is_scored_file(path: Path) -> bool:
    """Whether a Parquet file is as binloom leaves one. A copy that was edited in pandas has that library's metadata."""
    with suppress(pa.ArrowInvalid, OSError):
        schema = pq.read_schema(path)
        return schema.names[-1:] == ["spec_version"] and not schema.metadata
    return False
