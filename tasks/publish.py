"""The tasks that put results, with their reports, into the store."""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import version as installed
from pathlib import Path

import pandas as pd
from prefect.runtime import flow_run

from binloom import __version__
from binloom.binning.spec import Spec
from binloom.errors import InputError
from binloom.model import digest
from binloom.report.page import is_report, monitor_report, rebin_report
from binloom.settings import Settings
from binloom.store import Manifest, Store, Version, monitoring
from binloom.store.files import is_intact, replacing, write_tables
from binloom.store.manifest import now
from binloom.tasks.base import log, step
from binloom.tasks.load import Loaded

LIBRARIES = ("prefect", "duckdb", "great-expectations", "numpy", "pandas", "scipy", "scikit-learn")


@dataclass(frozen=True)
class Built:
    spec: Spec
    tables: Mapping[str, pd.DataFrame]


def inputs_hash(loaded: Loaded, settings: Settings) -> str:
    """The same for the same rows in any file format, unless their cells would mean something else when scored."""
    meanings = sorted((i.name, i.missing, i.unit == "%") for i in loaded.inputs)
    return digest([loaded.data.fingerprint, loaded.data.last_labelled, meanings, settings.recipe(), __version__])


def existing(store: Store, inputs: str, parent: Version | None, fresh: bool) -> Version | None:
    """The version that these inputs already made: against this champion, or as this champion."""
    number = parent.number if parent else None
    if parent and parent.manifest.inputs_hash == inputs and _is_whole(parent):
        return parent
    champion = None if fresh else store.champion()
    for version in reversed(store.versions()):
        same_inputs = not version.damage and version.manifest.inputs_hash == inputs
        if same_inputs and (version.manifest.parent == number or version == champion) and _is_whole(version):
            return version
    return None


def _is_whole(version: Version) -> bool:
    """A lost snapshot does not count, since the run that asks is about to put it back."""
    return all(is_intact(version.path / name, value) for name, value in version.manifest.files.items())


@step
def publish(
    built: Built, loaded: Loaded, settings: Settings, parent: Version | None, fresh: bool, scratch: Path
) -> tuple[Version, bool]:
    """The version, and whether it is new. It is not if a concurrent run has just published the same."""
    log.info("Publishing")
    store, inputs = Store(settings.store), inputs_hash(loaded, settings)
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
    if report.exists() and not is_report(report):
        raise InputError(f"{report} was not written by binloom, and would be overwritten. Move it away.")
    described = {name: version.table(name) for name in ("variables", "bins")}
    with store.lock:
        history = monitoring.record(version, tables, scratch)
        with replacing(report, scratch) as partial:
            partial.write_text(monitor_report(version.manifest, described | history), encoding="utf-8")
    return report
