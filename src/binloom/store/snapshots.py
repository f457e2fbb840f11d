"""Snapshot files, named <hash of the content>-<checksum of the bytes>.parquet.

The same rows may be written in another order, so only the first part tells that two versions can share a file.
The second part proves that a file is whole, and that it is ours to delete.
"""

from pathlib import Path

from binloom.store.files import checksum, commit, is_intact, journal


def snapshot_file(root: Path, content: str) -> Path:
    """The file with this content, an intact one for choice. Where there is none, a path that does not exist."""
    folder = root / "snapshots"
    found = sorted(folder.glob(f"{content}-{'[0-9a-f]' * 64}.parquet"))
    if len(found) > 1:
        found.sort(key=is_whole, reverse=True)
    return found[0] if found else folder / f"{content}-{'0' * 64}.parquet"


def is_whole(path: Path) -> bool:
    return is_intact(path, path.stem.rpartition("-")[2])


def keep_snapshot(root: Path, content: str, written: Path) -> None:
    """Move a file from a scratch folder into the store, unless it has that content. The caller holds the lock."""
    kept = snapshot_file(root, content)
    if not (kept.exists() and is_whole(kept)):
        name = f"{content}-{checksum(written)}.parquet"
        journal(written.parent, name)
        kept.parent.mkdir(mode=0o700, exist_ok=True)
        commit(written, kept.with_name(name))
