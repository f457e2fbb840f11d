"""The store's contents as tables."""

import pandas as pd

from binloom import __version__
from binloom.errors import Damaged
from binloom.store.manifest import Move
from binloom.store.store import Store
from binloom.store.version import Version

COLUMNS = ["version", "champion", "created", "parent", "window", "rows", "bads", "reproducible", "spec_hash"]


def versions(store: Store) -> pd.DataFrame:
    """A version whose manifest is damaged has only its number. Where the champion is lost, that column is empty."""
    try:
        champion = store.champion()
    except Damaged:
        champion = None
    rows = []
    for version in store.versions():
        row: list[object] = [version.number, champion and version == champion]
        if not version.damage:
            made, data = version.manifest, version.manifest.data
            row += [made.created, made.parent, " to ".join(data.window or ()), data.rows, data.bads]
            row += [_is_reproducible(version, store), made.spec_hash]
        rows.append(dict(zip(COLUMNS, row, strict=False)))
    types = dict.fromkeys(["parent", "rows", "bads"], "Int64") | dict.fromkeys(["champion", "reproducible"], "boolean")
    table = pd.DataFrame(rows, columns=COLUMNS).astype(types | {"spec_hash": "str"})
    is_continuous = table["rows"].notna().any() and table["bads"].isna().all()
    return table.drop(columns="bads") if is_continuous else table


def _is_reproducible(version: Version, store: Store) -> bool | None:
    """Whether all that `reproduce` needs is there, short of checking it. None where this user cannot tell."""
    made = version.manifest
    if version.is_snapshot_private:
        return None
    lacks_parent = made.release == __version__ and made.parent and store.version(made.parent).damage
    return version.has_snapshot and not lacks_parent and all((version.path / name).exists() for name in made.files)


def faults(store: Store) -> list[str]:
    """What `versions` could not tell, and why."""
    versions = store.versions()
    found = [str(version.damage) for version in versions if version.damage]
    gone = sorted({*store.issued()} - {version.number for version in versions})
    found += [f"The folder of version {number} is gone from {store.root}." for number in gone]
    try:
        store.history()
    except Damaged as damage:
        found.append(str(damage))
    return found


def promotions(store: Store) -> pd.DataFrame:
    return pd.DataFrame([move.model_dump() for move in store.history()], columns=list(Move.model_fields))


def acks(store: Store) -> pd.DataFrame:
    columns = ["name", "kind", "version", "period", "when", "who", "why"]
    return pd.DataFrame([ack.model_dump(mode="json") for ack in store.acks()], columns=columns).astype(
        {"version": "Int64"}
    )
