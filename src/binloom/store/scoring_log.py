"""The scoring log: which version scored what, and when. It holds counts, and never a cell.

Each entry is a file of its own that is never changed or deleted, so scorers need no lock and cannot lose each other's.
"""

import os
import secrets
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd

from binloom.binning.scoring import Strange
from binloom.binning.spec import FORMAT
from binloom.binning.tables import conform
from binloom.model import Model
from binloom.settings.sources import DuckDBTable, PostgresQuery
from binloom.store.files import read_record, write_record
from binloom.store.manifest import now
from binloom.store.store import SCORING_LOG, Store, current_user
from binloom.store.version import Version

_NAMES = f"{'[0-9]' * 8}T{'[0-9]' * 12}-{'[0-9a-f]' * 16}.json"


class Entry(Model):
    """A row of the `scoring_log` table, whose declaration says what each field means."""

    format: int = FORMAT
    scored_at: str
    who: str
    version: int
    spec_hash: str
    data: str
    out: str
    output: str
    rows: int
    unseen_rows: int
    far_rows: int
    out_of_scope_rows: int


def record(version: Version, data: object, out: Path, output: str, counts: Strange, scratch: Path) -> None:
    entry = Entry(
        scored_at=now(),
        who=current_user(),
        version=version.number,
        spec_hash=version.spec.hash,
        data=_source(data),
        out=_path(out),
        output=output,
        rows=counts.rows,
        unseen_rows=counts.unseen_rows,
        far_rows=counts.far_rows,
        out_of_scope_rows=counts.out_of_scope,
    )
    name = f"{datetime.now(UTC):%Y%m%dT%H%M%S%f}-{secrets.token_hex(8)}.json"
    write_record(version.path.parents[1] / SCORING_LOG / name, entry, scratch)


def table(store: Store, version: int | None = None) -> pd.DataFrame:
    """Every entry, or those of one version. Other files in the folder are not ours, and are passed over."""
    remedy = "Restore it from a backup, or move it away to read the rest of the scoring log."
    entries = (read_record(path, Entry, remedy) for path in sorted((store.root / SCORING_LOG).glob(_NAMES)))
    rows = [entry.model_dump(exclude={"format"}) for entry in entries if entry and version in (None, entry.version)]
    return conform("scoring_log", pd.DataFrame(rows))


def _source(data: object) -> str:
    """A query is left out, since it may quote cells."""
    if isinstance(data, DuckDBTable):
        return f"{_path(data.duckdb)}, table {data.table}"
    if isinstance(data, PostgresQuery):
        return data.postgres
    return _path(data) if isinstance(data, str) else "a data frame"


def _path(name: str | Path) -> str:
    return os.fsencode(Path(name).absolute()).decode(errors="backslashreplace")
