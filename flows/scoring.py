"""Scoring a source with a version. It is the body of the score flow, and needs no Prefect."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from binloom.binning.tables import stack
from binloom.errors import InputError
from binloom.flows.inputs import input_data, run_settings
from binloom.flows.runtime.artifacts import attach
from binloom.readers.opening import SourceOrFrame, unchanged
from binloom.readers.read import files
from binloom.settings import Settings
from binloom.settings.file import load_settings
from binloom.sql.scored import ENDINGS
from binloom.store import Store, Version, scoring_log
from binloom.store.outputs import check_output
from binloom.tasks.apply import Scored, apply
from binloom.tasks.base import each, log
from binloom.tasks.partitions import Partition, fit_together, gather, score_part

PART_ROWS = 500_000


def score(
    data: Any = None,
    out: str = "scored.parquet",
    *,
    version: str | int = "champion",
    output: str | None = None,
    config: str | None = None,
    settings: Any = None,
    store: str | None = None,
) -> Scored:
    """Write each row's WOE, bins, labels or points, in the input's order.

    Args:
        data: A file, a glob, a database source or a data frame. By default, the settings' scoring_data.
        out: The .parquet or .csv file to write.
        version: A number, champion or latest.
        output: woe, bin, label or points.
        config: A settings file.
        settings: Settings, or a dict of them, laid over the file's.
        store: The store's folder.
    """
    resolved = run_settings(config, settings, data, store=store, scoring={"output": output})
    source = input_data(data, resolved.scoring_data if data is None else resolved.data)
    storage, path = Store(resolved.store), Path(out).absolute()
    chosen = storage.version(version)
    if path.suffix.lower() not in ENDINGS:
        raise InputError(f"Cannot tell the format of {path.name}. End its name in {' or '.join(ENDINGS)}.")
    check_output(path, [resolved, load_settings(config, settings), load_settings(config)], config)
    with storage.scratch(if_read_only=path.parent) as scratch:
        return score_file(source, chosen, path, resolved, scratch)


def score_file(data: SourceOrFrame, version: Version, out: Path, settings: Settings, scratch: Path) -> Scored:
    paths = files(data) if settings.runner.dask and isinstance(data, str) else []
    parts = [Partition(path, groups, version, settings, scratch) for path in paths for groups in _row_groups(path)]
    done: list[Scored] = []
    if parts:
        with unchanged(data):
            done = [*filter(None, each(score_part, parts, settings.runner, f"Scoring {len(parts):,} parts"))]
    if fit_together(done):
        scored = gather(done, version, out, settings, scratch)
    else:
        if done:
            log.warning("The id or a kept column differs in type between files, so they are scored again together.")
        scored = apply(data, version, out, settings, scratch)
    try:
        scoring_log.record(version, data, out, settings.scoring.output, scored, scratch)
    except OSError as error:  # the scores are written, and whoever may only read a store may still use it
        log.warning(f"This run is not in the store's scoring log, which cannot be written: {error.strerror}.")
    if scored.unseen:
        table = stack([{"variable": [*scored.unseen], "rows": [*scored.unseen.values()]}])
        attach("unseen", table, f"Rows of {scored.rows:,} with values that version {version.number} never saw")
    return scored


def _row_groups(path: Path) -> Sequence[range | None]:
    """The parts that a file is scored in on a cluster. None is the whole file."""
    if path.suffix.lower() != ".parquet":
        return [None]
    try:
        metadata = pq.read_metadata(path)
    except pa.ArrowInvalid as error:
        raise InputError(f"{path} is damaged: {error}") from None
    if metadata.num_rows <= PART_ROWS:
        return [None]
    groups = range(metadata.num_row_groups)
    size = max(1, len(groups) * PART_ROWS // metadata.num_rows)
    return [groups[start : start + size] for start in groups[::size]]
