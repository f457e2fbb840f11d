"""Snapshot files, named <hash of the content>-<checksum of the bytes>.parquet.

The same rows may be written in another order, so only the first part tells that two versions can share a file.
"""

from pathlib import Path

from binloom.store.files import checksum, commit


def snapshot_file(root: Path, content: str) -> Path:
    folder = root / "snapshots"
    return next(folder.glob(f"{content}-*.parquet"), folder / f"{content}.parquet")


def is_intact(path: Path) -> bool:
    return path.stem.endswith(f"-{checksum(path)}")


def keep_snapshot(root: Path, content: str, written: Path) -> None:
    """Move a new file into the store, unless an intact one has the same content. The caller holds the lock."""
    kept = snapshot_file(root, content)
    if not (kept.exists() and is_intact(kept)):
        kept.parent.mkdir(mode=0o700, exist_ok=True)
        kept.unlink(missing_ok=True)
        commit(written, kept.with_name(f"{content}-{checksum(written)}.parquet"))
