"""The run's rows as pandas would read them from the source, and not as binloom types them for binning."""

import csv
import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import narwhals as nw
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq
from narwhals.typing import IntoFrame

from binloom.errors import InputError
from binloom.readers.part import Part
from binloom.readers.read import files
from binloom.settings.sources import Source
from binloom.sql import render
from binloom.sql.database import Database
from binloom.validation.suite import Expectation

#: The names of all columns of a file or table, and all its rows in the columns that are needed.
_Piece = tuple[list[str], pd.DataFrame]
_IsNeeded = Callable[[str], bool]


@dataclass(frozen=True)
class SuiteInput:
    expectations: list[Expectation]
    #: Every column of the source, in its order.
    names: list[str]
    #: The run's rows, in the columns that the expectations may read.
    rows: pd.DataFrame = field(repr=False)


def suite_input(
    expectations: list[Expectation],
    db: Database,
    source: Source | IntoFrame,
    parts: Sequence[Part],
    decimal: str | None,
) -> SuiteInput:
    """`parts` were read into `source` in `db`, where the view `windowed` has the run's rows. Call this last on `db`."""

    def is_needed(name: str) -> bool:
        return any(expectation.may_read(str(name)) for expectation in expectations)

    paths = files(source)
    endings = {path.suffix.lower() for path in paths}
    if not isinstance(source, Source):
        frame = source if isinstance(source, pd.DataFrame) else nw.from_native(source).lazy().collect().to_pandas()
        pieces = [(list(frame.columns), frame.loc[:, [is_needed(name) for name in frame.columns]])]
    elif endings and endings <= {".parquet", ".pq"}:
        pieces = [_parquet(path, is_needed) for path in paths]
    else:
        is_workbook = any(ending.startswith((".xls", ".ods")) for ending in endings)
        pieces = [_cells(db, part, is_needed, decimal, is_workbook) for part in parts]
    whole = pd.concat([rows for _, rows in pieces], ignore_index=len(pieces) > 1)
    if [(len(whole),)] != db.sql("SELECT count(*) FROM source").fetchall():
        raise InputError("The data changed while it was being read. Run again once it is complete.")
    first, *others = (names for names, _ in pieces)
    names = first + list(dict.fromkeys(name for names in others for name in names if name not in first))
    return SuiteInput(expectations, names, whole.iloc[db.execute(render("positions")).fetchnumpy()["position"]])


def _parquet(path: Path, is_needed: _IsNeeded) -> _Piece:
    try:
        with path.open("rb") as file:
            stored = pq.ParquetFile(file)
            names = list(stored.schema_arrow.empty_table().to_pandas().columns)  # without a stored index
            needed = [str(name) for name in names if is_needed(name)]
            return names, pd.read_parquet(file, columns=needed or [str(names[0])])
    except (OSError, ValueError, pa.ArrowException) as error:
        raise InputError(
            f"checks.suite: pandas cannot read {path} ({type(error).__name__}). Export it again."
        ) from None


def _cells(db: Database, part: Part, is_needed: _IsNeeded, decimal: str | None, is_workbook: bool) -> _Piece:
    """From the reader's own cells, so that its rows line up: it has skipped titles, and a query is not run twice."""
    header = io.StringIO()
    csv.writer(header, quoting=csv.QUOTE_ALL).writerow(column.header for column in part.fields)
    names = list(pd.read_csv(io.StringIO(header.getvalue())).columns)  # pandas names the blank and the repeated
    fields = dict(zip(names, part.fields, strict=True))
    needed = list(filter(is_needed, names)) or names[:1]
    cells = db.sql(render("suite_cells", fields=[fields[name] for name in needed], relation=part.relation))
    if not part.untyped:
        return names, cells.df().set_axis(needed, axis="columns")
    columns = (_typed(text, decimal, part.usual_point, is_workbook) for text in cells.to_arrow_table().columns)
    return names, pd.DataFrame(dict(zip(needed, columns, strict=True)))


def _typed(text: pa.ChunkedArray, decimal: str | None, usual_point: bool, is_workbook: bool) -> pd.Series:
    """A column of text with the type that `read_csv` gives it. Only in a workbook does pandas find dates."""
    if is_workbook and pc.all(pc.match_substring_regex(text, r"^\d{4}-\d\d-\d\d( [\d:.]+)?$")).as_py():
        return pd.to_datetime(text.to_pandas(), format="ISO8601", errors="coerce")
    has_comma = not usual_point and pc.any(pc.match_substring(text, ",")).as_py()
    lines = io.BytesIO()
    pyarrow.csv.write_csv(pa.table({"cell": text}), lines)
    lines.seek(0)
    mark = decimal or ("," if has_comma else ".")
    return pd.read_csv(lines, sep=";", decimal=mark, skip_blank_lines=False, low_memory=False)["cell"]
