"""The store's contents as tables."""

import pandas as pd

from binloom.store.manifest import Move
from binloom.store.store import Store

COLUMNS = ["version", "champion", "created", "parent", "window", "rows", "bads", "reproducible", "spec_hash"]


def versions(store: Store) -> pd.DataFrame:
    champion, rows = store.champion(), []
    for version in store.versions():
        made, data = version.manifest, version.manifest.data
        about = [
            version.number,
            version == champion,
            made.created,
            made.parent,
            " to ".join(data.window or ()),
        ]
        rows.append([*about, data.rows, data.bads, version.snapshot.exists(), made.spec_hash])
    return pd.DataFrame(rows, columns=COLUMNS).astype({"parent": "Int64", "spec_hash": str})


def promotions(store: Store) -> pd.DataFrame:
    return pd.DataFrame([move.model_dump() for move in store.history()], columns=list(Move.model_fields))
