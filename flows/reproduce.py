"""The reproduce flow: rerun a version from its snapshot, settings and parent, and compare."""

import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from binloom.binning.spec import Spec
from binloom.errors import GateError, InputError
from binloom.flows.build import build
from binloom.flows.inputs import run_settings
from binloom.flows.runtime.flow import binloom_flow
from binloom.readers.opening import database
from binloom.store import Store, Version
from binloom.tasks.base import log
from binloom.tasks.build import recount


@binloom_flow
def reproduce(
    version: str | int = "champion", *, config: str | None = None, settings: Any = None, store: str | None = None
) -> Version:
    """Confirm a version's spec hash and metric tables. Any difference raises GateError, which names it.

    Another release may have cut differently, so a version that it made is recounted, as is an imported one.

    Args:
        version: A number, champion or latest.
        config: A settings file. Only its store, runner and memory_limit count.
        settings: Settings, or a dict of them, laid over the file's.
        store: The store's folder.
    """
    today = run_settings(config, settings, None, store=store)
    storage = Store(today.store)
    stored = storage.version(version)
    if altered := stored.altered_files():
        raise _failure(stored, [f"{path} is gone, or was altered after it was published" for path in altered])
    if not stored.has_snapshot:
        cause = "may be read only by its owner" if stored.is_snapshot_private else "was pruned"
        raise InputError(f"The snapshot of version {stored.number} {cause}, so it cannot be reproduced.")
    manifest = stored.manifest
    then = manifest.settings.model_copy(update={"runner": today.runner, "memory_limit": today.memory_limit})
    with storage.scratch(if_read_only=Path(tempfile.gettempdir())) as scratch:
        if manifest.can_refit:
            parent = storage.version(manifest.parent) if manifest.parent else None
            rerun = build(stored.snapshot, manifest.data, then, parent, scratch)
            # The checks were of the source, not of the snapshot.
            expected = {name: table for name, table in stored.tables().items() if name != "checks"}
            differences = [*_spec_differences(stored.spec, rerun.spec), *_table_differences(expected, rerun.tables)]
        else:
            log.info(f"Recounting version {stored.number}")
            with database(then, scratch) as db:
                rows = manifest.data.in_snapshot(stored.snapshot, then).rows(db)
                counted = recount(rows, stored.spec, then.options)
            expected = {name: stored.table(name)[table.columns] for name, table in counted.items()}
            differences = list(_table_differences(expected, counted))
    if differences:
        raise _failure(stored, differences)
    return stored


def _failure(version: Version, findings: list[str]) -> GateError:
    return GateError("\n  ".join([f"Version {version.number} does not reproduce:", *findings]))


def _spec_differences(stored: Spec, rerun: Spec) -> Iterator[str]:
    if rerun.hash != stored.hash:
        old, new = stored.by_name, rerun.by_name
        parts = [name for name in sorted(old.keys() | new.keys()) if old.get(name) != new.get(name)]
        parts += [
            key for key in ("derived", "rules", "rule_set", "scorecard") if getattr(stored, key) != getattr(rerun, key)
        ]
        yield f"the spec differs in: {', '.join(parts)}"


def _table_differences(stored: Mapping[str, pd.DataFrame], rerun: Mapping[str, pd.DataFrame]) -> Iterator[str]:
    for name, table in stored.items():
        again = rerun.get(name)
        if again is None or len(again) != len(table):
            yield f"the {name} table had {len(table):,} rows, and now has {0 if again is None else len(again):,}"
        elif columns := [key for key in table if key not in again or not _same(table[key], again[key])]:
            yield f"the {name} table differs in: {', '.join(columns)}"


def _same(old: pd.Series, new: pd.Series) -> bool:
    if old.dtype.kind == new.dtype.kind == "f":
        # Standard errors are sums over rows, whose last digits depend on the machine.
        return bool(np.allclose(old, new, rtol=1e-7, atol=1e-12, equal_nan=True))
    return old.isna().tolist() == new.isna().tolist() and old.dropna().tolist() == new.dropna().tolist()
