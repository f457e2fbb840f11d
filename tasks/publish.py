"""The tasks that put results, with their reports, into the store."""

from importlib.metadata import version as installed
from pathlib import Path

from binloom import __version__
from binloom.binning.engine import Built
from binloom.binning.spec import Spec
from binloom.report.page import rebin_report
from binloom.settings import Settings
from binloom.sql.conditions import scope_of
from binloom.store import Manifest, Store, Version
from binloom.store.files import write_tables
from binloom.store.manifest import ImportedCard, now
from binloom.store.repeats import existing, inputs_hash
from binloom.tasks.base import flow_context, log, step
from binloom.tasks.load import Loaded

LIBRARIES = ("prefect", "duckdb", "great-expectations", "numpy", "pandas", "scipy", "scikit-learn")


@step
def publish(
    built: Built,
    loaded: Loaded,
    settings: Settings,
    parent: Version | None,
    fresh: bool,
    scratch: Path,
    card: ImportedCard | None = None,
) -> tuple[Version, bool]:
    """The version, and whether it is new. It is not if a concurrent run has just published the same."""
    log.info("Publishing")
    store, inputs = Store(settings.store), inputs_hash(loaded.data, loaded.inputs, settings, card)
    staged = scratch / "version"
    staged.mkdir(exist_ok=True)
    (staged / "spec.json").write_text(complete_spec(built, loaded, settings).to_json(), encoding="utf-8")
    write_tables(staged, built.tables)
    with store.lock:
        if repeated := existing(store, inputs, parent, fresh):
            return repeated, False
        manifest = manifest_of(store.next_number(), built, loaded, settings, parent, card)
        (staged / "report.html").write_text(rebin_report(manifest, built.spec, built.tables), encoding="utf-8")
        return store.publish(staged, manifest, loaded.snapshot), True


def complete_spec(built: Built, loaded: Loaded, settings: Settings) -> Spec:
    """The engine's spec, with what its inputs' cells mean and which applicants it is for."""
    described = [i.model_copy(update={"constant": built.constants.get(i.name, i.constant)}) for i in loaded.inputs]
    unused = settings.derive.keys() - built.spec.derived_by_name.keys()
    described = [i for i in described if i.name not in unused]
    scope = scope_of(settings, [i.name for i in loaded.inputs if i.kind == "date"])
    return built.spec.with_inputs(described).changed(scope=scope)


def manifest_of(
    number: int,
    built: Built,
    loaded: Loaded,
    settings: Settings,
    parent: Version | None,
    card: ImportedCard | None = None,
) -> Manifest:
    run = context.flow_run if (context := flow_context()) else None
    return Manifest(
        version=number,
        spec_hash=built.spec.hash,
        created=now(),
        parent=parent.number if parent else None,
        inputs_hash=inputs_hash(loaded.data, loaded.inputs, settings, card),
        card=card,
        data=loaded.data,
        settings=settings,
        resolved=settings.resolved_options(),
        libraries={"binloom": __version__} | {name: installed(name) for name in LIBRARIES},
        prefect_run_id=str(run.id) if run else None,
    )
