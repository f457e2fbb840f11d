"""The load task: from the user's source to a profile, and a snapshot of the columns that the job uses."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from binloom.binning.counts import BAD, GOOD, UNLABELLED
from binloom.errors import InputError, suggest
from binloom.model import digest
from binloom.readers.part import Part
from binloom.readers.request import Column
from binloom.settings import Settings
from binloom.sql import render
from binloom.sql.database import row_group
from binloom.store import Version
from binloom.store.manifest import Data as StoredData
from binloom.tasks import rows
from binloom.tasks.base import log, step
from binloom.tasks.checks import Check, checks
from binloom.tasks.profile import breaches, profile, row_hashes
from binloom.tasks.source import Data, condition_columns, opened, rule_columns, training_request
from binloom.tasks.target import resolve_target
from binloom.validation.rows import SuiteInput, suite_input
from binloom.validation.suite import read_suite


@dataclass(frozen=True)
class Loaded:
    snapshot: Path
    data: StoredData
    checks: list[Check]
    suite: SuiteInput | None


@step
def load(data: Data, settings: Settings, parent: Version | None, scratch: Path) -> Loaded:
    log.info("Loading")
    assert settings.target
    expectations = read_suite(settings.checks.suite) if settings.checks.suite else []
    parts: list[Part] = []
    request = replace(training_request(settings, parent), on_read=parts.extend)
    with opened(data, request, settings, scratch) as (db, columns):
        census = rows.take_census(db, settings.where, settings.period, settings.target.column)
        target = resolve_target(settings.target, census.labels)
        last = rows.last_whole_month(settings.as_of) if settings.as_of else census.latest(settings.period)
        months = [month for month in census.months if 0 <= last - month < (settings.window or last + 1)]
        window = rows.open_window(db, census, settings.period, target, months, last - settings.maturity)
        weighting, unweighted = rows.weigh(db, settings.weight)
        layout = rows.training_layout(window, settings.holdout, weighting)
        table = profile(db, columns, settings)
        used = {*settings.roles.values(), *_found(rule_columns(settings), columns, "rules.live")}
        used |= {column.name for column in table.candidates} - table.dropped.keys()
        if layout.has_folds and not settings.id:
            unused = [column for column in columns if column.name not in used]
            rows.draw_fold(db, table.hashes - row_hashes(db, unused) if unused else table.hashes, settings.holdout)
        rows.key_rows(db, sorted(used), window, layout, settings.weight, settings)
        found = list(checks(settings, window, breaches(db, columns, settings), census.undated, unweighted))
        snapshot = scratch / "snapshot.parquet"
        db.execute(render("snapshot", path=snapshot, rows=row_group(len(used))))
        snapshot.chmod(0o600)
        suite = suite_input(expectations, db, data, parts, settings.read.decimal) if expectations else None
    labelled = [month for month, counts in zip(months, window.outcomes, strict=False) if counts[:UNLABELLED].any()]
    filtered = {name.casefold() for name in condition_columns(settings.where)}
    keys = [layout.model_dump(), target.model_dump(), labelled, settings.holdout]
    stored = StoredData(
        fingerprint=table.fingerprint,
        snapshot=digest([table.fingerprint, sorted(used), settings.roles, keys]),
        rows=window.outcomes.sum(),
        goods=window.outcomes[:, GOOD].sum(),
        bads=window.outcomes[:, BAD].sum(),
        window=(rows.month_name(months[0]), rows.month_name(months[-1])) if months else None,
        last_labelled=rows.month_name(labelled[-1]) if labelled else None,
        target=target,
        layout=layout,
        columns=table.candidates,
        filter_columns=tuple(column for column in columns if column.name.casefold() in filtered),
        dropped=table.dropped,
    )
    return Loaded(snapshot, stored, found, suite)


def _found(names: Sequence[str] | set[str], columns: Sequence[Column], setting: str) -> list[str]:
    """The names as the loaded columns spell them."""
    known = {column.name.casefold(): column.name for column in columns}
    for name in names:
        if name.casefold() not in known:
            raise InputError(f"{setting}: the data has no column {name!r}.{suggest(name, known.values())}")
    return [known[name.casefold()] for name in names]
