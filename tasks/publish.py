"""The tasks that put results, with their reports, into the store."""

from importlib.metadata import version as installed
from pathlib import Path

from prefect.runtime import flow_run

from binloom import __version__
from binloom.binning.engine import Built
from binloom.report.page import rebin_report
from binloom.settings import Settings
from binloom.sql.conditions import scope_of
from binloom.store import Manifest, Store, Version
from binloom.store.files import write_tables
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
    described = [i.model_copy(update={"constant": built.constants.get(i.name, i.constant)}) for i in loaded.inputs]
    scope = scope_of(settings, [i.name for i in loaded.inputs if i.kind == "date"])
    (staged / "spec.json").write_text(
        built.spec.with_inputs(described).changed(scope=scope).to_json(), encoding="utf-8"
    )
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
        (staged / "report.html").write_text(rebin_report(manifest, built.spec, built.tables), encoding="utf-8")
        return store.publish(staged, manifest, loaded.snapshot), True
