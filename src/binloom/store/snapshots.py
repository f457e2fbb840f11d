"""Snapshot files, named <hash of the content>-<checksum of the bytes>.parquet.

The same rows may be written in another order, so only the first part tells that two versions can share a file.
The second part proves that a file is whole, and that it is ours to delete.
A cluster writes its snapshot as a folder of that name, with a file for each share of the source.
"""

from contextlib import suppress
from pathlib import Path

from binloom.model import digest
from binloom.sql.snapshot import parts_of
from binloom.store.files import checksum, commit, journal


def snapshot_file(root: Path, content: str) -> Path:
    """The file with this content, an intact one for choice. Where there is none, a path that does not exist."""
    folder = root / "snapshots"
    found = sorted(folder.glob(f"{content}-{'[0-9a-f]' * 64}.parquet"))
    if len(found) > 1:
        found.sort(key=is_whole, reverse=True)
    return found[0] if found else folder / f"{content}-{'0' * 64}.parquet"


def is_whole(path: Path) -> bool:
    return path.exists() and _checksum(path) == path.stem.rpartition("-")[2]


def size(path: Path) -> int:
    return sum(part.stat().st_size for part in parts_of(path))


def remove(path: Path) -> None:
    for part in parts_of(path):
        part.unlink(missing_ok=True)
    with suppress(OSError):  # it was a file, or someone has put one of their own in it
        path.rmdir()


def _checksum(path: Path) -> str:
    return digest([checksum(part) for part in parts_of(path)]) if path.is_dir() else checksum(path)


def keep_snapshot(root: Path, content: str, written: Path) -> None:
    """Move a file from a scratch folder into the store, unless it has that content. The caller holds the lock."""
    kept = snapshot_file(root, content)
    if not (kept.exists() and is_whole(kept)):
        name = f"{content}-{_checksum(written)}.parquet"
        journal(written.parent, name)
        kept.parent.mkdir(mode=0o700, exist_ok=True)
        if kept.with_name(name).is_dir():  # a damaged one, which a rename would not replace
            remove(kept.with_name(name))
        commit(written, kept.with_name(name))
