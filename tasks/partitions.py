"""Scoring on a cluster: each worker scores its own part of the input, on shared storage."""

import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow.parquet as pq

from binloom.readers.opening import database
from binloom.settings import Settings
from binloom.sql import parquet
from binloom.sql.scored import write
from binloom.store import Version
from binloom.store.files import replacing
from binloom.tasks.apply import Scored, scoring_query
from binloom.tasks.base import step
from binloom.validation.unseen import check_unseen


@dataclass(frozen=True)
class Partition:
    path: Path
    #: Of a large Parquet file. None means the whole file.
    row_groups: range | None
    version: Version
    settings: Settings
    scratch: Path


@step
def score_part(job: Partition) -> Scored:
    # A folder per attempt, since a part whose worker dies is run again elsewhere.
    folder, source = Path(tempfile.mkdtemp(dir=job.scratch)), job.path
    if job.row_groups:
        source = folder / job.path.name
        pq.write_table(pq.ParquetFile(job.path).read_row_groups(job.row_groups), source, compression="none")
    out = folder / "part.scored"
    with scoring_query(str(source), job.version, job.settings, folder) as (db, query, rows, unseen, far):
        write(db, query, out, ".parquet")
    if job.row_groups:
        source.unlink()
    return Scored(out, job.version.number, rows, unseen, far)


@step
def gather(parts: Sequence[Scored], version: Version, out: Path, settings: Settings, scratch: Path) -> Scored:
    """Gate the parts as a whole, and join them in order."""
    rows, unseen = sum(part.rows for part in parts), dict(sum((Counter(part.unseen) for part in parts), Counter()))
    far = dict(sum((Counter(part.far) for part in parts), Counter()))
    check_unseen(rows, unseen, far, version, settings.scoring)
    with replacing(out, scratch) as partial, database(settings, scratch) as db:
        write(db, f"FROM {parquet(*(part.path for part in parts))}", partial, out.suffix)
    return Scored(out, version.number, rows, unseen, far)
