"""The monitor's tasks: count new data on a version's frozen bins, and then judge and store its history."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from binloom.binning.stability import history as histories
from binloom.binning.stability.development import Development
from binloom.binning.stability.monitoring import monitoring_tables
from binloom.binning.stability.months import month_name, span
from binloom.binning.stability.verdict import Verdict, judge
from binloom.errors import GateError
from binloom.readers.opening import SourceOrFrame, opened
from binloom.readers.request import monitoring_request
from binloom.report.page import store_monitoring
from binloom.settings import Settings
from binloom.sql.monitored import key_months
from binloom.sql.window import last_whole_month
from binloom.store import Store, Version, monitoring
from binloom.tasks.base import log, step
from binloom.validation.checks import key_checks


@step
def measure(
    data: SourceOrFrame, version: Version, made: Development, settings: Settings, scratch: Path
) -> dict[str, pd.DataFrame]:
    """The monitoring tables of the months in `data`."""
    log.info(f"Counting on the bins of version {version.number}")
    manifest, roles = version.manifest, version.manifest.settings
    with opened(data, monitoring_request(version), settings, scratch) as (db, meanings):
        present = [meaning.input.name for meaning in meanings]
        stored = monitoring.history(version).get("monitoring_months", {"period": [], "rows": []})
        met = dict(made.months["rows"]) | dict(zip(stored["period"], stored["rows"], strict=True))
        keyed = key_months(db, present, manifest.data.target, roles, settings, met)
        for check in key_checks(roles.period, keyed.undated, roles.weight, keyed.unweighted):
            if check.value > check.most:
                raise GateError(f"{check.column}: {check.finding}. Nothing was stored.")
        constants = {i.name: i.constant for i in version.spec.inputs if i.constant is not None and i.name in present}
        facts = keyed.repeats, keyed.due_until, constants
        return monitoring_tables(keyed.rows, made, manifest.options, settings.monitoring, *facts)


@step
def record(
    tables: Mapping[str, pd.DataFrame], version: Version, made: Development, settings: Settings, scratch: Path
) -> tuple[Verdict, Path]:
    """Add a run to the version's history. Give the verdict on all of it, and the path of its report."""
    log.info("Judging")
    store, as_of = Store(settings.store), month_name(last_whole_month(settings.as_of)) if settings.as_of else None
    with store.lock:
        acks = store.acks()
        history, kept = histories.merged(
            monitoring.history(version), tables, settings.monitoring, {a.name for a in acks}
        )
        if kept:
            log.warning(f"The stored results of {span(kept)} have more rows or outcomes than this data, so they stay.")
        maturity = settings.maturity_after(version.manifest.settings) if len(made.months) else 0
        verdict = judge(made, history, settings.monitoring, acks, as_of, maturity)
        history = histories.with_findings(history, verdict.period, verdict.findings)
        report = store_monitoring(version, history, scratch)
    return verdict, report
