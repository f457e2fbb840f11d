"""A version's monitoring history.

Each run writes the whole history to a new numbered folder and renames it into place, so its tables always agree.
"""

import shutil
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from binloom.store.files import commit, read_tables, write_tables
from binloom.store.version import Version

REMNANT_SHARE = 0.05


def folder(version: Version) -> Path:
    return version.path.parents[1] / "monitoring" / version.name


def current(version: Version) -> Path | None:
    return max(folder(version).glob("[0-9]*/"), default=None)


def history(version: Version) -> dict[str, pd.DataFrame]:
    latest = current(version)
    return read_tables(latest) if latest else {}


def remnants(version: Version, tables: Mapping[str, pd.DataFrame]) -> list[str]:
    """The periods of which a run holds only a few stragglers, beside others. They must not replace the whole."""
    stored = history(version).get("monitoring")
    new = tables["monitoring"].groupby("period")["rows"].first()
    if stored is None or len(new) == 1:
        return []
    return list(new.index[new < stored.groupby("period")["rows"].first().reindex(new.index) * REMNANT_SHARE])


def record(version: Version, tables: Mapping[str, pd.DataFrame], scratch: Path) -> dict[str, pd.DataFrame]:
    """Add the tables' periods to the history, replacing any that it holds. The caller holds the store's lock."""
    previous, periods = current(version), set(tables["monitoring"]["period"])
    merged = dict(tables)
    for name, old in history(version).items():
        both = pd.concat([old[~old["period"].isin(periods)], tables.get(name)])
        merged[name] = both.sort_values("period", kind="stable", ignore_index=True)
    staged = scratch / "monitoring"
    staged.mkdir()
    write_tables(staged, merged)
    folder(version).mkdir(parents=True, exist_ok=True)
    commit(staged, folder(version) / f"{int(previous.name) + 1 if previous else 1:06}")
    for stale in sorted(folder(version).glob("[0-9]*/"))[:-2]:  # a reader may still be in the previous one
        shutil.rmtree(stale)
    return merged
