"""The tasks that put results, with their reports, into the store."""

from collections.abc import Mapping
from importlib.metadata import version as installed
from pathlib import Path

import pandas as pd
from prefect.runtime import flow_run

from binloom import __version__
from binloom.binning.engine import Built
from binloom.errors import InputError
from binloom.report.page import monitor_report, rebin_report
from binloom.settings import Settings
from binloom.store import Manifest, Store, Version, monitoring
from binloom.store.files import replacing, write_tables
from binloom.store.manifest import now
from binloom.store.repeats import existing, inputs_hash
from binloom.tasks.base import log, step
from binloom.tasks.load import Loaded

LIBRARIES = ("prefect", "duckdb", "great-expectations", "numpy", "pandas", "scipy", "scikit-learn")


@step
def publish(
    built: Built, loaded: Loaded, settings: Settings, parent: Version | None, fresh: bool, scratch: Path
) -> tuple[Version, bool]:
    """The version, and whether it is new. It is not if a concurrent run has just published the same."""
    log.info("Publishing")
    store, inputs = Store(settings.store), inputs_hash(loaded.data, loaded.inputs, settings)
    staged = scratch / "version"
    staged.mkdir(exist_ok=True)
    (staged / "spec.json").write_text(built.spec.with_inputs(loaded.inputs).to_json(), encoding="utf-8")
    write_tables(staged, built.tables)
    with store.lock:
        if repeated := existing(store, inputs, parent, fresh):
            return repeated, False
        manifest = Manifest(
            version=store.next_number(),
            spec_hash=built.spec.hash,
            created=now(),
            parent=parent.number if parent else None,
            inputs_hash=inputs,
            data=loaded.data,
            settings=settings,
            resolved=settings.resolved_options(),
            libraries={"binloom": __version__} | {name: installed(name) for name in LIBRARIES},
            prefect_run_id=flow_run.get_id(),
        )
        (staged / "report.html").write_text(rebin_report(manifest, built.tables), encoding="utf-8")
        return store.publish(staged, manifest, loaded.snapshot), True


@step
def record(tables: Mapping[str, pd.DataFrame], version: Version, store: Store, scratch: Path) -> Path:
    """Add a monitoring run to the version's history, and give the path of the report on all of it."""
    log.info("Storing")
    report = monitoring.folder(version) / "report.html"
    if report.exists() and not monitoring.is_report(report):
        raise InputError(f"{report} was not written by binloom, and would be overwritten. Move it away.")
    described = {name: version.table(name) for name in ("variables", "bins")}
    with store.lock:
        history = monitoring.record(version, tables, scratch)
        with replacing(report, scratch) as partial:
            partial.write_text(monitor_report(version.manifest, described | history), encoding="utf-8")
    return report
