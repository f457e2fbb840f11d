"""The engine's steps as tasks: one for each variable, one for the rules and one for the scorecard."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from binloom.binning import binned, engine, imported
from binloom.binning.rows import Rows
from binloom.settings import Runner
from binloom.sql.snapshot import Snapshot
from binloom.tasks.base import each, step

recount = step(engine.recount)
build_imported = step(imported.build_imported)


@dataclass(frozen=True)
class ColumnJob:
    """A variable's job, and where any worker can count its column."""

    variable: binned.Job
    snapshot: Snapshot
    grouped: bool
    #: The bytes that it may take and a folder to spill to, if its rows might take more.
    limit: tuple[int, Path] | None


@partial(step, task_run_name="bin {job.variable.name}")
def bin_variable(job: ColumnJob) -> binned.Binned:
    if job.limit is None:
        return binned.bin_variable(job.variable, job.snapshot.count_column(job.variable.name, job.grouped))
    with job.snapshot.counted_on_disk(job.variable.name, job.grouped, *job.limit) as counts:
        return binned.bin_variable(job.variable, counts)


@dataclass(frozen=True)
class TaskSteps(engine.Steps):
    snapshot: Snapshot
    #: The columns to fetch ungrouped.
    ungrouped: set[str]
    runner: Runner
    limit: tuple[int, Path] | None

    bin_pair = staticmethod(step(engine.Steps.bin_pair))
    choose_rules = staticmethod(step(engine.Steps.choose_rules))
    fit_scorecard = staticmethod(step(engine.Steps.fit_scorecard))

    def bin_variables(self, rows: Rows, jobs: Sequence[binned.Job]) -> list[binned.Binned]:
        placed = [ColumnJob(job, self.snapshot, job.name not in self.ungrouped, self.limit) for job in jobs]
        return each(bin_variable, placed, self.runner, f"Binning {len(jobs):,} variable{'s' * (len(jobs) > 1)}")
