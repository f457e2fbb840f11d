"""Scoring on a cluster: each worker scores its own part of the input, on shared storage."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow.parquet as pq

from binloom.binning.scoring import Strange
from binloom.errors import NoRows
from binloom.readers.opening import database
from binloom.settings import Settings
from binloom.sql.scored import join
from binloom.store import Version
from binloom.store.files import replacing
from binloom.tasks.apply import Scored, score_into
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
def score_part(job: Partition) -> Scored | None:
    """None for a file with no rows."""
    # A folder per attempt, since a part whose worker dies is run again elsewhere.
    folder, source = Path(tempfile.mkdtemp(dir=job.scratch)), job.path
    if job.row_groups:
        source = folder / job.path.name
        pq.write_table(pq.ParquetFile(job.path).read_row_groups(job.row_groups), source, compression="none")
    out = folder / "part.scored"
    try:
        strange = score_into(out, str(source), job.version, job.settings, folder)
    except NoRows:
        return None
    if job.row_groups:
        source.unlink()
    return Scored(**vars(strange), path=out, version=job.version.number, neutral=job.version.spec.neutral)


def fit_together(parts: Sequence[Scored]) -> bool:
    """Whether the id and the kept columns have one type in all. Otherwise joining them would round long numbers."""
    return len({pq.read_schema(part.path).to_string() for part in parts}) == 1


@step
def gather(parts: Sequence[Scored], version: Version, out: Path, settings: Settings, scratch: Path) -> Scored:
    """Gate the parts as a whole, and join them in order."""
    strange = sum(parts, Strange())
    check_unseen(strange, version, settings.scoring)
    with replacing(out, scratch) as partial, database(settings, scratch) as db:
        join(db, [part.path for part in parts], partial, out.suffix)
    return Scored(**vars(strange), path=out, version=version.number, neutral=version.spec.neutral)
