"""The monitor flow: measure new data against a version, keep the history, and raise what someone must act on."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from prefect.context import FlowRunContext
from prefect.events import emit_event

from binloom.binning.stability.findings import Finding
from binloom.binning.stability.history import findings_table
from binloom.binning.stability.verdict import Verdict
from binloom.errors import GateError
from binloom.flows.inputs import input_data, run_settings
from binloom.flows.runtime.artifacts import attach
from binloom.flows.runtime.flow import binloom_flow
from binloom.store import Store, Version
from binloom.store.development import development
from binloom.tasks.monitor import measure, record

ALERT_EVENT = "binloom.stability.alert"
#: How many other alerts the error names after the worst.
NAMED = 8


@dataclass(frozen=True)
class Monitored:
    version: Version
    #: The tables of this run's months, and monitoring_findings.
    tables: dict[str, pd.DataFrame]
    report: Path
    #: On the version's whole history, as of this run.
    verdict: Verdict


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
    """Ask whether the data is whole, the model works and the population holds. An alert raises GateError.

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
    made = development(chosen, storage)
    with storage.scratch() as scratch:
        tables = measure(source, chosen, made, resolved, scratch)
        verdict, report = record(tables, chosen, made, resolved, scratch)
    findings = findings_table(verdict.period, verdict.findings)
    result = Monitored(chosen, tables | {"monitoring_findings": findings}, report, verdict)
    attach(
        "findings", findings[["level", "name", "title", "since"]], f"Findings on version {chosen.number}, worst first"
    )
    by_month = tables["monitoring"][["period", "variable", "status", "psi"]].sort_values(
        ["period", "psi"], ascending=False
    )
    attach("monitoring", by_month, f"Stability on the bins of version {chosen.number}")
    if verdict.alerts:
        _raise(verdict.alerts, result, resolved.product)
    return result


def _raise(alerts: list[Finding], result: Monitored, product: str) -> None:
    worst = alerts[0]
    if FlowRunContext.get():
        payload = {
            "product": product,
            "headline": worst.title,
            "advice": worst.advice,
            "alerts": [{"name": alert.name, "kind": alert.kind, "title": alert.title} for alert in alerts],
            "variables": list(dict.fromkeys(a.name for a in alerts if a.name in result.version.spec.by_name)),
            "periods": sorted({result.verdict.period, *(alert.since for alert in alerts)}),
            "report": str(result.report),
        }
        emit_event(ALERT_EVENT, {"prefect.resource.id": f"binloom.version.{result.version.name}"}, payload=payload)
    others = list(dict.fromkeys(alert.name for alert in alerts[1:] if alert.name != worst.name))
    more = f" and {len(others) - NAMED} more" if len(others) > NAMED else ""
    also = f" Also in alert: {', '.join(others[:NAMED])}{more}." if others else ""
    error = GateError(f"{worst.title}.{also} The results are stored.")
    error.result = result
    raise error
