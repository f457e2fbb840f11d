"""The recount task: count a version's snapshot on its stored bins and scores, fitting nothing."""

from pathlib import Path

import pandas as pd

from binloom.binning.fit.metrics import bin_table
from binloom.binning.tables import stack
from binloom.readers.opening import database
from binloom.settings import Settings
from binloom.sql import compile
from binloom.sql.snapshot import Snapshot
from binloom.store import Version
from binloom.tasks.base import log, step
from binloom.tasks.scorecard import band_options

COUNTED = ["variable", "bin", "rows", "good", "bad", "weighted_good", "weighted_bad", "woe", "observed_woe", "iv"]


@step
def recount(version: Version, settings: Settings, scratch: Path) -> dict[str, pd.DataFrame]:
    """The columns of the bins and score_bands tables that follow from the spec and the rows alone."""
    log.info(f"Recounting version {version.number}, which binloom {version.manifest.release} made")
    spec, snapshot = version.spec, Snapshot(version.snapshot, version.manifest.data.layout, settings.weight is not None)
    parts = {
        "bins": [
            bin_table(v, snapshot.count_column(v.name).on(v), version.manifest.options(v.name)) for v in spec.variables
        ]
    }
    if spec.scorecard and (bands := spec.scorecard.bands):
        with database(settings, scratch) as db:
            scores = snapshot.count(db, "score", compile.score(spec))
        parts["score_bands"] = [bin_table(bands, scores.on(bands), band_options(spec))]
    return {name: stack(listed)[COUNTED] for name, listed in parts.items()}
