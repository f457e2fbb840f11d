"""The score flow: apply a stored version to new data."""

from pathlib import Path
from typing import Any

import pandas as pd

from binloom.errors import InputError
from binloom.flows.base import attach, binloom_flow, input_data, run_settings
from binloom.readers.opening import SourceOrFrame, unchanged
from binloom.readers.read import files
from binloom.settings import Settings
from binloom.settings.file import load_settings
from binloom.store import Store, Version
from binloom.store.outputs import check_output
from binloom.tasks.apply import ENDINGS, Scored, apply
from binloom.tasks.base import each
from binloom.tasks.partitions import gather, partition, score_part


@binloom_flow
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
    parts = partition(files(data), version, settings, scratch) if settings.runner.dask and isinstance(data, str) else []
    if parts:
        with unchanged(data):
            done = each(score_part, parts, settings.runner, f"Scoring {len(parts):,} parts")
        scored = gather(done, version, out, settings, scratch)
    else:
        scored = apply(data, version, out, settings, scratch)
    if scored.unseen:
        table = pd.DataFrame(scored.unseen.items(), columns=["variable", "rows"])
        attach("unseen", table, f"Rows of {scored.rows:,} with values that version {version.number} never saw")
    return scored
