"""The apply task: gate new data, then score it as one streamed query."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from binloom.errors import InputError
from binloom.readers.opening import SourceOrFrame, opened
from binloom.readers.request import scoring_request
from binloom.settings import Scoring, Settings
from binloom.sql import compile
from binloom.sql.database import Database
from binloom.sql.scored import count_strange, write
from binloom.store import Version
from binloom.store.files import replacing
from binloom.tasks.base import log, step
from binloom.validation.unseen import check_unseen


@dataclass(frozen=True)
class Scored:
    path: Path
    version: int
    rows: int
    #: By variable, the rows with a level, code or missing value that training never saw. They got WOE 0.
    unseen: dict[str, int]
    #: By variable, the rows with a number far outside those of training. They fell in an end bin.
    far: dict[str, int]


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
        db, query, rows, unseen, far = scoring
        check_unseen(rows, unseen, far, version, settings.scoring)
        write(db, query, partial, out.suffix)
    return Scored(out, version.number, rows, unseen, far)


@contextmanager
def scoring_query(
    data: SourceOrFrame, version: Version, settings: Settings, scratch: Path
) -> Iterator[tuple[Database, str, int, dict[str, int], dict[str, int]]]:
    """The opened data, the query that scores it, its row count, and its unseen and far rows by variable."""
    wanted, id_column = outputs(version, settings.scoring), version.manifest.settings.id
    variables = compile.needed(version.spec, wanted)
    keep = list(dict.fromkeys(filter(None, [id_column, *settings.scoring.keep])))
    query = compile.select(version.spec, version.number, wanted, keep, "source")
    with opened(data, scoring_request(version, (v.name for v in variables), keep), settings, scratch) as (db, _):
        yield db, query, *count_strange(db, version.spec, variables)
