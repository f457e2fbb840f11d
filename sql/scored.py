"""Scored rows: counting the values that training never saw, and writing the file."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from binloom import spreadsheet
from binloom.binning.spec import Spec, Variable
from binloom.binning.spec.values import code_number
from binloom.sql import compile, ident, literal, render
from binloom.sql.database import Database, read_ahead, row_group

ENDINGS = (".parquet", ".csv")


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
        for batch in read_ahead(batches):
            writer.write_batch(batch)


def is_scored_file(path: Path) -> bool:
    """Whether a Parquet file is as `write` leaves one. A copy that was edited in pandas has that library's metadata."""
    with suppress(pa.ArrowInvalid, OSError):
        schema = pq.read_schema(path)
        return schema.names[-1:] == ["spec_version"] and not schema.metadata
    return False


@dataclass(frozen=True)
class Strange:
    """Scored rows, and those of them that are unlike the training rows."""

    rows: int = 0
    #: By variable, the rows with a level, code or missing value that training never saw. They got WOE 0.
    unseen: dict[str, int] = field(default_factory=dict)
    #: By variable, the rows with a number far outside those of training. They fell in an end bin.
    far: dict[str, int] = field(default_factory=dict)
    #: The rows that the version's `where` would not have chosen.
    out_of_scope: int = 0
    #: The rows that are in `unseen`, and in `far`, for any variable.
    unseen_rows: int = 0
    far_rows: int = 0

    def __add__(self, other: "Strange") -> "Strange":
        def added(ours: Any, theirs: Any) -> Any:
            return dict(Counter(ours) + Counter(theirs)) if isinstance(ours, dict) else ours + theirs

        return Strange(*(added(getattr(self, f.name), getattr(other, f.name)) for f in fields(Strange)))


def count_strange(db: Database, spec: Spec, variables: list[Variable]) -> Strange:
    unseen = {
        v.name: compile.case(v, (int(not b.seen) for b in v.bins)) for v in variables if not all(b.seen for b in v.bins)
    }
    far = {}
    for variable in variables:
        if bounds := spec.input_by_name[variable.name].bounds:
            x, codes = ident(variable.name), [literal(code_number(code)) for code in variable.codes]
            spared = f" AND {x} NOT IN ({', '.join(codes)})" if codes else ""
            far[variable.name] = compile.flag(f"({x} < {literal(bounds[0])} OR {x} > {literal(bounds[1])}){spared}")
    outside = compile.out_of_scope(spec) if spec.scope else "0"
    groups = {"unseen": unseen.values(), "far": far.values()}
    rows, outside, *counts = db.sql(render("novel", outside=outside, groups=groups)).fetchall()[0]
    (unseen_rows, *by_unseen), (far_rows, *by_far) = counts[: len(unseen) + 1], counts[len(unseen) + 1 :]
    found = ({name: n for name, n in zip(*pair, strict=True) if n} for pair in [(unseen, by_unseen), (far, by_far)])
    return Strange(rows, next(found), next(found), outside, unseen_rows, far_rows)
