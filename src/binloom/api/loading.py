"""A fitted estimator, from a file or from a version in a store."""

from pathlib import Path
from typing import Any

from binloom.api import saving
from binloom.api.binner import Binner, parameters
from binloom.api.scorecard import Scorecard
from binloom.api.training import Kept
from binloom.binning.fit.counts import Counts
from binloom.binning.spec import Spec, stored_json
from binloom.binning.tables import conform
from binloom.errors import InputError
from binloom.settings.sources import ReadOptions
from binloom.store import Store, Version, migration

_REMEDY = "Give a file that `save` wrote, or a store's folder."


def load(path: str | Path, version: str | int = "champion") -> Any:
    """The Binner or Scorecard that `save` wrote to a file, or a version in a store as a Binner."""
    if not Path(path).is_file():
        return _of_version(Store(path).version(version))
    content = stored_json(Path(path), _REMEDY)
    if not {"settings", "columns", "spec", "tables"} <= content.keys():
        raise InputError(f"{path} was not written by Binner.save or Scorecard.save. {_REMEDY}")
    spec = Spec.parse(migration.saved_binner(content)["spec"], str(path))
    tables = {name: saving.decoded(name, table) for name, table in content["tables"].items()}
    if "scorecard" not in content:
        return Binner(**content["settings"])._hold_tables(spec, content["columns"], tables, Kept())
    own = content["settings"]
    sections = {key: own.pop(key, None) for key in ("variables", "read", "derive", "pairs")}
    card = Scorecard(**sections, binning=own or None, **content["scorecard"])
    tables = {name: conform(name, table) for name, table in tables.items()}
    return card._hold(spec, content["columns"], tables, Kept(), content["classes"])


def _of_version(stored: Version) -> Binner:
    made, spec = stored.manifest, stored.spec

    def counts(name: str) -> Counts:
        if not stored.has_snapshot:
            raise InputError(f"Edits need the snapshot of version {stored.number}, which is pruned or private.")
        return made.data.in_snapshot(stored.snapshot, made.settings).count_column(name)

    then = made.settings
    read = ReadOptions(missing=then.read.missing)
    binner = Binner(**parameters(then.binning, then.variables, read, then.derive, then.pairs, then.is_continuous))
    binner._version = stored.number, made.settings.id
    return binner._hold_tables(spec, spec.offered, stored.tables(), Kept(counts, made.data.order))
