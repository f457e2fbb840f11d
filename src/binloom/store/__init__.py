"""The store: immutable versions, the champion's history, snapshots and monitoring results, as plain files."""

from binloom.store.manifest import Manifest
from binloom.store.store import Store
from binloom.store.version import Version

__all__ = ["Manifest", "Store", "Version"]
