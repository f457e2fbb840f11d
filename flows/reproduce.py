"""The reproduce flow: rerun a version from its snapshot, settings and parent, and compare."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from binloom import __version__
from binloom.errors import GateError, InputError
from binloom.flows.base import binloom_flow, run_settings
from binloom.flows.build import build
from binloom.store import Store, Version
from binloom.tasks.publish import Built


@binloom_flow
def reproduce(
    version: str | int = "champion", *, config: str | None = None, settings: Any = None, store: str | None = None
) -> Version:
    """Confirm a version's spec hash and metric tables. Any difference raises GateError, which names it.

    Args:
        version: A number, champion or latest.
        config: A settings file. Only its store, runner and memory_limit count.
        settings: Settings, or a dict of them, laid over the file's.
        store: The store's folder.
    """
    today = run_settings(config, settings, None, store=store)
    shelf = Store(today.store)
    stored = shelf.version(version)
    if altered := stored.altered_files():
        raise _failure(stored, [f"{path} is gone, or was altered after it was published" for path in altered])
    if not stored.snapshot.exists():
        raise InputError(f"The snapshot of version {stored.number} was pruned, so it cannot be reproduced.")
    manifest = stored.manifest
    parent = shelf.version(manifest.parent) if manifest.parent else None
    then = manifest.settings.model_copy(update={"runner": today.runner, "memory_limit": today.memory_limit})
    with shelf.scratch() as scratch:
        differences = list(_differences(stored, build(stored.snapshot, manifest.data, then, parent, scratch)))
    if differences and (made_by := manifest.libraries["binloom"]) != __version__:
        differences.append(f"it was made by binloom {made_by}, and this is {__version__}")
    if differences:
        raise _failure(stored, differences)
    return stored


def _failure(version: Version, findings: list[str]) -> GateError:
    return GateError("\n  ".join([f"Version {version.number} does not reproduce:", *findings]))


def _differences(stored: Version, rerun: Built) -> Iterator[str]:
    if rerun.spec.hash != stored.manifest.spec_hash:
        old, new = stored.spec.by_name, rerun.spec.by_name
        parts = [name for name in sorted(old.keys() | new.keys()) if old.get(name) != new.get(name)]
        parts += [key for key in ("rules", "scorecard") if getattr(stored.spec, key) != getattr(rerun.spec, key)]
        yield f"the spec differs in: {', '.join(parts)}"
    for name, table in stored.tables().items():
        again = rerun.tables.get(name)
        if name == "checks":  # these were of the source, not of the snapshot
            continue
        if again is None or len(again) != len(table):
            yield f"the {name} table had {len(table):,} rows, and now has {0 if again is None else len(again):,}"
        elif columns := [key for key in table if key not in again or not _same(table[key], again[key])]:
            yield f"the {name} table differs in: {', '.join(columns)}"


def _same(old: pd.Series, new: pd.Series) -> bool:
    if old.dtype.kind == new.dtype.kind == "f":
        # Standard errors are sums over rows, whose last digits depend on the machine.
        return bool(np.allclose(old, new, rtol=1e-7, atol=1e-12, equal_nan=True))
    return old.isna().tolist() == new.isna().tolist() and old.dropna().tolist() == new.dropna().tolist()
