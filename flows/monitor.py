"""The monitor flow: measure new data against a version, keep the history, and raise an alert."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from prefect.context import FlowRunContext
from prefect.events import emit_event

from binloom.errors import GateError, InputError
from binloom.flows.base import attach, binloom_flow, input_data, run_settings
from binloom.store import Store, Version, monitoring
from binloom.tasks.base import log
from binloom.tasks.monitor import measure
from binloom.tasks.publish import record

ALERT_EVENT = "binloom.stability.alert"


@dataclass(frozen=True)
class Monitored:
    version: Version
    #: The tables of this run's periods.
    tables: dict[str, pd.DataFrame]
    report: Path


@binloom_flow
def monitor(
    data: Any = None,
    *,
    version: str | int = "champion",
    config: str | None = None,
    settings: Any = None,
    store: str | None = None,
    as_of: str | None = None,
) -> Monitored:
    """Count new data on a version's frozen bins, by period. An alert raises GateError, after all is stored.

    Args:
        data: A file, a glob, a database source or a data frame. By default, the settings' data.
        version: A number, champion or latest.
        config: A settings file.
        settings: Settings, or a dict of them, laid over the file's.
        store: The store's folder.
        as_of: Use the months that had ended by this date. On a schedule it is the scheduled date.
    """
    resolved = run_settings(config, settings, data, store=store, as_of=as_of)
    source, storage = input_data(data, resolved.data), Store(resolved.store)
    chosen = storage.version(version)
    earlier = monitoring.history(chosen).get("monitoring")
    with storage.scratch() as scratch:
        tables = measure(source, chosen, resolved, scratch)
        if stragglers := monitoring.remnants(chosen, tables):
            log.warning(f"The data has only a few rows of {', '.join(stragglers)}, whose stored results stay.")
            tables = {name: table[~table["period"].isin(stragglers)] for name, table in tables.items()}
        if not len(tables["monitoring"]):
            raise InputError("Nothing was stored. To replace a period with far fewer rows, monitor it alone.")
        result = Monitored(chosen, tables, record(tables, chosen, storage, scratch))
    table = tables["monitoring"][["period", "variable", "status", "psi", "reason"]]
    worst_first = table.sort_values(["period", "psi"], ascending=False)
    attach("monitoring", worst_first, f"Stability on the bins of version {chosen.number}")
    alerts = worst_first[worst_first["status"] == "alert"]
    if resolved.as_of:
        alerts = alerts[(alerts["period"] == table["period"].max()) | _is_news(alerts, chosen, earlier)]
    if len(alerts):
        _alert(alerts, result)
    return result


def _is_news(alerts: pd.DataFrame, version: Version, earlier: pd.DataFrame | None) -> pd.Series:
    """A monthly run reads the whole book. It must not alert again on training months, or on what it has raised."""
    keys = ["variable", "period"]
    raised = (
        [] if earlier is None else list(earlier.query("status == 'alert'")[keys].itertuples(index=False, name=None))
    )
    trained_until = max(version.manifest.data.layout.months, default="")
    return (alerts["period"] > trained_until) & ~pd.MultiIndex.from_frame(alerts[keys]).isin(raised)


def _alert(alerts: pd.DataFrame, result: Monitored) -> None:
    names, periods = alerts["variable"].unique().tolist(), sorted(alerts["period"].unique().tolist())
    if FlowRunContext.get():
        resource = {"prefect.resource.id": f"binloom.version.{result.version.name}"}
        emit_event(
            ALERT_EVENT, resource, payload={"variables": names, "periods": periods, "report": str(result.report)}
        )
    more = f" and {len(names) - 8} more" if len(names) > 8 else ""
    when = periods[0] if len(periods) == 1 else f"{len(periods)} periods, the latest {periods[-1]}"
    error = GateError(f"Alert on {', '.join(names[:8])}{more} in {when}. The results are stored.")
    error.result = result
    raise error
