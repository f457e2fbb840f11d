"""The tasks that put results, with their reports, into the store."""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import version as installed
from pathlib import Path

import pandas as pd
from prefect.runtime import flow_run

from binloom import __version__
from binloom.binning.spec import Spec
from binloom.model import digest
from binloom.report.page import monitor_report, rebin_report
from binloom.settings import Settings
from binloom.store import Manifest, Store, Version, monitoring
from binloom.store.files import replacing, write_tables
from binloom.store.manifest import Data, now
from binloom.tasks.base import log, step
from binloom.tasks.load import Loaded

LIBRARIES = ("prefect", "duckdb", "great-expectations", "numpy", "pandas", "scipy", "scikit-learn")


@dataclass(frozen=True)
class Built:
    spec: Spec
    tables: Mapping[str, pd.DataFrame]


def inputs_hash(data: Data, settings: Settings) -> str:
    return digest([data.fingerprint, data.last_labelled, settings.recipe(), __version__])


def existing(store: Store, inputs: str, parent: Version | None, fresh: bool) -> Version | None:
    """The version that these inputs already made: against this champion, or as this champion."""
    number = parent.number if parent else None
    if parent and parent.manifest.inputs_hash == inputs:
        return parent
    champion = None if fresh else store.champion()
    for version in reversed(store.versions()):
        made = version.manifest
        if made.inputs_hash == inputs and (made.parent == number or version == champion):
            return version
    return None


@step
def publish(
    built: Built, loaded: Loaded, settings: Settings, parent: Version | None, fresh: bool, scratch: Path
) -> tuple[Version, bool]:
    """The version, and whether it is new. It is not if a concurrent run has just published the same."""
    log.info("Publishing")
    store, inputs = Store(settings.store), inputs_hash(loaded.data, settings)
    staged = scratch / "version"
    staged.mkdir(exist_ok=True)
    (staged / "spec.json").write_text(built.spec.to_json(), encoding="utf-8")
    write_tables(staged, built.tables)
    with store.lock:
        if twin := existing(store, inputs, parent, fresh):
            return twin, False
        manifest = Manifest(
            version=max((version.number for version in store.versions()), default=0) + 1,
            spec_hash=built.spec.hash,
            created=now(),
            parent=parent.number if parent else None,
            inputs_hash=inputs,
            data=loaded.data,
            settings=settings,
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
    with store.lock:
        history = monitoring.record(version, tables, scratch)
        with replacing(report, scratch) as partial:
            partial.write_text(monitor_report(version.manifest, version.tables() | history), encoding="utf-8")
    return report
