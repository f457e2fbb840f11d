"""The apply task: score new data in one pass, and keep the file only if it passes the gate."""

from dataclasses import dataclass
from pathlib import Path

from binloom.binning.scoring import Strange
from binloom.binning.spec import columns_of
from binloom.errors import InputError
from binloom.readers.opening import SourceOrFrame, database, opened
from binloom.readers.request import scoring_request
from binloom.settings import Scoring, Settings
from binloom.sql import compile, decisions
from binloom.sql.scored import join, scored, write_parquet
from binloom.store import Version
from binloom.store.files import replacing
from binloom.tasks.base import log, step
from binloom.validation.unseen import check_unseen


@dataclass(frozen=True, kw_only=True)
class Scored(Strange):
    path: Path
    version: int
    #: What its unseen values were given, in words.
    neutral: str


def outputs(version: Version, scoring: Scoring) -> list[str]:
    output, is_continuous = version.spec.output(scoring.output), version.spec.is_continuous
    if output == "points" and not version.spec.scorecard:
        lacking = "model" if is_continuous else "scorecard"
        raise InputError(f"Version {version.number} has no {lacking}. Rebin with --scorecard, and promote it.")
    if scoring.rules and is_continuous:
        raise InputError(f"--rules needs goods and bads, but version {version.number} has a continuous target.")
    if scoring.rules and not version.manifest.settings.rules:
        raise InputError(f"Version {version.number} has no rules. Rebin with --rules, and promote it.")
    extras = {"reasons": output == "points", "rules": scoring.rules}
    return [output, *(name for name, wanted in extras.items() if wanted)]


@step
def apply(data: SourceOrFrame, version: Version, out: Path, settings: Settings, scratch: Path) -> Scored:
    log.info(f"Scoring with version {version.number}")
    with replacing(out, scratch) as partial:
        written = partial if out.suffix.lower() == ".parquet" else scratch / "scored.part"
        strange = score_into(written, data, version, settings, scratch)
        check_unseen(strange, version, settings.scoring)
        if written != partial:
            with database(settings, scratch) as db:
                join(db, [written], partial, out.suffix)
    return Scored(**vars(strange), path=out, version=version.number, neutral=version.spec.neutral)


def score_into(path: Path, data: SourceOrFrame, version: Version, settings: Settings, scratch: Path) -> Strange:
    """Write the scored rows as Parquet, and count them."""
    wanted, id_column = outputs(version, settings.scoring), version.manifest.settings.id
    spec = version.spec if settings.scoring.scope else version.spec.changed(scope=())
    variables = compile.needed(spec, wanted)
    keep = list(dict.fromkeys(filter(None, [id_column, *settings.scoring.keep])))
    request = scoring_request(version, columns_of(variables), keep, decisions.tested_columns(spec, wanted))
    with opened(data, request, settings, scratch) as (db, meanings):
        spec, wanted, notes = decisions.possible(spec, wanted, [meaning.input.name for meaning in meanings])
        for note in notes:
            log.warning(note)
        return write_parquet(scored(db, spec, version.number, wanted, keep), path)
