"""Running the engine on a snapshot. `rebin` publishes the result, and `reproduce` compares it."""

from pathlib import Path

from binloom.binning import engine
from binloom.binning.policy import Policies
from binloom.readers.opening import DUCKDB_SHARE, database
from binloom.settings import Settings
from binloom.store import Version
from binloom.store.lineage import outcomes_until
from binloom.store.manifest import TrainingData
from binloom.tasks.base import threads
from binloom.tasks.build import TaskSteps

#: The most memory that binning one row of a near-unique variable takes.
BYTES_PER_ROW = 70


def build(path: Path, data: TrainingData, settings: Settings, parent: Version | None, scratch: Path) -> engine.Built:
    snapshot, champion = data.in_snapshot(path, settings), None
    if parent:
        old = parent.manifest
        champion = engine.Champion(parent.spec, old.options, old.redefined_by(data, settings), outcomes_until(parent))
    options = {column.name: settings.options(column.name).in_order(column.order) for column in data.variables}
    model_scores = tuple(name for name, own in settings.variables.items() if own.model_score)
    policies = Policies(
        settings.monitoring, settings.rebinning, settings.rules, settings.scorecard, model_scores, settings.exclude
    )
    room = max(1, int(settings.memory_limit * DUCKDB_SHARE / (BYTES_PER_ROW * data.rows)))
    runner = settings.runner.model_copy(update={"threads": min(room, threads(settings.runner))})
    with database(settings, scratch) as db:  # closed at once, to free its memory for the variables' tasks
        near_unique = snapshot.rows(db).near_unique([c.name for c in data.variables if c.kind == "number"])
    with database(settings, scratch) as db:
        steps = TaskSteps(snapshot, near_unique, runner)
        return engine.build(
            snapshot.rows(db), options, policies, champion, data.dropped, steps, snapshot.sample_rows(db)
        )
