"""The load task: from the user's source to a profile, and a snapshot of the columns that the job uses."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from binloom.binning.fit.counts import UNLABELLED
from binloom.binning.spec.expected import Expected
from binloom.binning.spec.inputs import Column, Input
from binloom.binning.stability.months import month_name
from binloom.errors import InputError, suggest
from binloom.model import digest
from binloom.readers.opening import SourceOrFrame, duckdb_memory, opened
from binloom.readers.part import Part
from binloom.readers.request import card_request, training_request
from binloom.settings import Settings, Target
from binloom.sql import window as windows
from binloom.sql.conditions import condition_columns, rule_columns
from binloom.sql.loading import Loader
from binloom.sql.profile import breaches
from binloom.sql.shares import Workers
from binloom.sql.target import resolve_target
from binloom.store import Store, Version
from binloom.store.manifest import Sample, TrainingData
from binloom.tasks.base import each, log, step
from binloom.validation.checks import Check, checks
from binloom.validation.months import month_checks
from binloom.validation.rows import SuiteInput, suite_input
from binloom.validation.suite import read_suite


@dataclass(frozen=True)
class Loaded:
    snapshot: Path
    data: TrainingData
    inputs: list[Input]
    checks: list[Check]
    suite: SuiteInput | None


@step
def load(
    data: SourceOrFrame, settings: Settings, parent: Version | None, scratch: Path, given: Mapping[str, Expected] = {}
) -> Loaded:
    """With the `given` variables of an imported card, no others are read, and none of these is dropped."""
    log.info("Loading")
    snapshot = scratch / "snapshot.parquet"
    assert settings.target
    expectations = read_suite(settings.checks.suite) if settings.checks.suite else []
    parts: list[Part] = []
    workers = _workers(settings, scratch)
    request = replace(
        card_request(settings, given) if given else training_request(settings, parent),
        on_read=parts.extend,
        workers=workers,
    )
    with opened(data, request, settings, scratch) as (db, meanings):
        columns = [meaning.column for meaning in meanings]
        census = windows.take_census(db, settings.where, settings.period, settings.target, settings.count)
        target = resolve_target(settings.target, census.labels)
        last = windows.last_whole_month(settings.as_of) if settings.as_of else census.latest(settings.period)
        months = [month for month in census.months if 0 <= last - month < (settings.window or last + 1)]
        if not settings.as_of and last < max(census.months, default=0):
            log.warning(f"A few stray rows are dated after {month_name(last)}, and are left out.")
        window = windows.open_window(db, census, settings.period, target, months, last - settings.maturity)
        training, aside = windows.set_samples_aside(db, window, settings)
        weighed = {
            name: windows.measure(db, part, settings.weight, target.is_continuous)
            for name, part in {"": training, **aside}.items()
        }
        layouts = {name: measured for name, (measured, _) in weighed.items()}
        layout = layouts[""] = windows.training_layout(training, settings.holdout, layouts[""])
        if layout.scale and layout.scale.outliers:
            log.warning(f"{layout.scale.outlier_note(target.column)}.")
        needed = {*settings.roles.values(), *_found(rule_columns(settings), columns, "rules.live")}
        views = list(zip([training, *aside.values()], layouts.values(), strict=True))
        table, used = Loader(snapshot, columns, views, settings, needed, given).load(db, workers)
        labelled = [month for month, n in zip(training.months, training.outcomes, strict=False) if n[:UNLABELLED].any()]
        keys = [[part.model_dump() for part in layouts.values()], target.model_dump(), labelled, settings.holdout]
        young = last - settings.maturity if aside and settings.maturity else None
        unweighted = sum(rows for _, rows in weighed.values())
        found = list(checks(settings, window, training, breaches(db, columns, settings), census.undated, unweighted))
        found += month_checks(db, settings, window, last, table.figures, parent, Store(settings.store).acks())
        suite = suite_input(expectations, db, data, parts, settings.read.decimal) if expectations else None
    filtered = {name.casefold() for name in condition_columns(settings.where)}
    stored = TrainingData(
        fingerprint=table.fingerprint,
        snapshot=digest([table.fingerprint, sorted(used), settings.roles, keys, young]),
        **_sizes(training, target),
        window=(month_name(months[0]), month_name(months[-1])) if months else None,
        last_labelled=month_name(labelled[-1]) if labelled else None,
        target=target,
        layout=layout,
        columns=tuple(c.model_copy(update={"order": ()}) if c.name in table.dropped else c for c in table.candidates),
        filter_columns=tuple(column for column in columns if column.name.casefold() in filtered),
        dropped=table.dropped,
        samples={name: Sample(**_sizes(part, target), layout=layouts[name]) for name, part in aside.items()},
        derived=tuple(meaning.derived for meaning in meanings if meaning.derived),
    )
    places = {c.name: None if c.name in settings.derive else place for place, c in enumerate(table.candidates)}
    read = (meaning.input for meaning in meanings)
    inputs = [table.figures[i.name].describe(i, places[i.name]) if i.name in places else i for i in read]
    return Loaded(snapshot, stored, inputs, found, suite)


@step
def load_part(job: Callable[[], Any]) -> Any:
    return job()


def _workers(settings: Settings, scratch: Path) -> Workers | None:
    def call(jobs: Sequence[Callable[[], Any]], doing: str) -> list[Any]:
        return each(load_part, jobs, settings.runner, doing)

    return Workers(call, scratch, duckdb_memory(settings)) if settings.runner.dask else None


def _sizes(window: windows.Window, target: Target) -> dict[str, Any]:
    names = ("zeros", "non_zeros") if target.is_continuous else ("goods", "bads")
    return {"rows": window.outcomes.sum(), **dict(zip(names, window.outcomes.sum(axis=0), strict=False))}


def _found(names: Sequence[str] | set[str], columns: Sequence[Column], setting: str) -> list[str]:
    """The names as the loaded columns spell them."""
    known = {column.name.casefold(): column.name for column in columns}
    for name in names:
        if name.casefold() not in known:
            raise InputError(f"{setting}: the data has no column {name!r}.{suggest(name, known.values())}")
    return [known[name.casefold()] for name in names]
