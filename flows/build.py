"""From a source to the engine's result. `rebin` publishes it, `draft` shows it, and `reproduce` compares it."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from binloom.binning import engine
from binloom.binning.policy import Policies
from binloom.errors import InputError
from binloom.flows.inputs import input_data, run_settings
from binloom.readers.opening import DUCKDB_SHARE, SourceOrFrame, database
from binloom.settings import Settings
from binloom.sql.conditions import condition_columns, rule_columns
from binloom.store import Store, Version
from binloom.store.lineage import outcomes_until, saw_later
from binloom.store.manifest import TrainingData
from binloom.tasks.base import log, threads
from binloom.tasks.build import TaskSteps
from binloom.tasks.load import Loaded, load
from binloom.tasks.validate import validate
from binloom.validation.expectations import warm_up

#: Up to so many rows, a query to group a column takes longer than working on it ungrouped.
FEW_ROWS = 60_000


def training_run(
    data: Any, target: Any, config: str | None, settings: Any, store: str | None, as_of: str | None
) -> tuple[SourceOrFrame, Settings]:
    """The data and the settings of a run that fits bins."""
    resolved = run_settings(config, settings, data, target=target, store=store, as_of=as_of)
    source = input_data(data, resolved.data)
    if resolved.target is None:
        raise InputError("No target was given. Name its column with --target, or set `target` in the settings file.")
    if resolved.period is None and (as_of or resolved.window or resolved.maturity):
        raise InputError("as_of, window and maturity choose rows by month. Name the date column with --period.")
    earlier = (version.manifest for version in reversed(Store(resolved.store).versions()) if not version.damage)
    if (last := next(earlier, None)) and last.data.target.type != resolved.target.type:
        found = (
            f"The store's versions have a {last.data.target.type} target, and this run a {resolved.target.type} one."
        )
        raise InputError(f"{found} Check `target`, or give this one its own --store.")
    return source, resolved


def validated(
    source: SourceOrFrame, settings: Settings, champion: Version | None, scratch: Path, is_gate: bool = True
) -> tuple[Loaded, Version | None, pd.DataFrame]:
    """The loaded rows, the champion if this run may build on it, and the checks table.

    Unless the checks are the gate of a version, Great Expectations is loaded only for a suite of the user's.
    """
    if is_gate or settings.checks.suite:
        warm_up()
    loaded = load(source, settings, champion, scratch)
    if champion and saw_later(champion, loaded.data, settings.as_of):
        log.warning(
            f"The champion, version {champion.number}, may have seen later loans than this run, whose outcomes end in "
            f"{loaded.data.last_labelled}. Nothing is kept from it or compared with it."
        )
        loaded, champion = load(source, settings, None, scratch), None  # it also said how to read the columns
    return loaded, champion, validate(loaded, is_gate)


def build(path: Path, data: TrainingData, settings: Settings, parent: Version | None, scratch: Path) -> engine.Built:
    snapshot, champion = data.in_snapshot(path, settings), None
    if parent:
        old = parent.manifest
        champion = engine.Champion(parent.spec, old.options, old.redefined_by(data, settings), outcomes_until(parent))
        champion = replace(champion, rederived=parent.spec.rederived(data.derived))
    options = {column.name: settings.options(column.name).in_order(column.order) for column in data.variables}
    model_scores = tuple(name for name, own in settings.variables.items() if own.model_score)
    policies = Policies(
        settings.monitoring,
        settings.rebinning,
        settings.rules,
        settings.scorecard,
        model_scores,
        settings.named_pairs,
        settings.exclude,
    )
    memory = int(settings.memory_limit * DUCKDB_SHARE)
    room = memory // (snapshot.bytes_per_entry * data.rows)
    runner = settings.runner.model_copy(update={"threads": min(max(room, 1), threads(settings.runner))})
    for name in settings.named_pairs.keys() & {column.name for column in data.columns}:
        raise InputError(f"pairs: the data already has a column {name!r}. Rename it, or exclude it.")
    options |= {name: settings.options(name) for name in settings.named_pairs}
    ungrouped = set(options)
    if data.rows > FEW_ROWS:
        with database(settings, scratch) as db:  # closed at once, to free its memory for the variables' tasks
            ungrouped = snapshot.rows(db).near_unique([c.name for c in data.variables if c.kind == "number"])
    with database(settings, scratch) as db:
        steps = TaskSteps(snapshot, ungrouped, runner, None if room else (memory, scratch))
        built = engine.build(
            snapshot.rows(db), options, policies, champion, data.dropped, steps, snapshot.sample_rows(db)
        )
    return with_derived(built, data, settings)


def with_derived(built: engine.Built, data: TrainingData, settings: Settings) -> engine.Built:
    """The engine takes a derived column for any other. Its spec needs the definitions of those that it uses."""
    tested = condition_columns(settings.where) | rule_columns(settings)
    return replace(built, spec=built.spec.with_derived(data.derived, tested))
