"""The monitor task: count new data on a version's frozen bins, period by period."""

from pathlib import Path

import pandas as pd

from binloom.binning.stability.monitoring import monitoring_tables
from binloom.errors import GateError
from binloom.readers.opening import SourceOrFrame, opened
from binloom.readers.request import monitoring_request
from binloom.settings import Settings
from binloom.sql.monitored import key_months
from binloom.store import Version, monitoring
from binloom.tasks.base import log, step
from binloom.validation.checks import key_checks


@step
def measure(data: SourceOrFrame, version: Version, settings: Settings, scratch: Path) -> dict[str, pd.DataFrame]:
    """The monitoring tables of the periods in `data`."""
    log.info(f"Counting on the bins of version {version.number}")
    spec, made, trained = version.spec, version.manifest.settings, version.manifest.data
    with opened(data, monitoring_request(version), settings, scratch) as (db, meanings):
        known = {*monitoring.history(version).get("monitoring", {"period": []})["period"], *trained.layout.months}
        rows, undated, unweighted = key_months(
            db, {m.input.name for m in meanings}, spec, trained.target, made, settings, known
        )
        for check in key_checks(made.period, undated, made.weight, unweighted):
            if check.value > check.most:
                raise GateError(f"{check.column}: {check.finding}. Nothing was stored.")
        return monitoring_tables(rows, spec, version.tables(), version.manifest.options, settings.monitoring)
