"""A private folder for each run, and sweeping up after runs that died.

A sweep removes only what it can prove a run made: a folder whose journal opens with that folder's own random name,
and the files that the journal lists.
"""

import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from binloom.store.files import JOURNAL, journal


@contextmanager
def run_folder(parent: Path, store_lock: FileLock) -> Iterator[Path]:
    """The folder is locked while the run lives, which tells a sweep to leave it."""
    folder = parent / secrets.token_hex(8)
    alive = FileLock(folder / "alive.lock")
    with store_lock:
        folder.mkdir(mode=0o700)
        journal(folder, _title(folder))
        alive.acquire()
    try:
        yield folder
    finally:
        with store_lock:
            alive.release()
            _remove(folder)


def sweep(parent: Path, discard_snapshot: Callable[[str], None]) -> None:
    """Remove what dead runs left behind. The caller holds the store's lock."""
    for folder in parent.glob("*/"):
        with suppress(Timeout, OSError):  # alive, another user's, or with no journal
            title, *entries = (folder / JOURNAL).read_text("utf-8", "surrogateescape").split("\n")
            if title == _title(folder):
                with FileLock(folder / "alive.lock", timeout=0):
                    for entry in entries:
                        if entry.endswith(".partial"):
                            Path(entry).unlink(missing_ok=True)
                        elif entry.endswith(".parquet"):
                            discard_snapshot(entry)
                _remove(folder)


def _title(folder: Path) -> str:
    return f"binloom run {folder.name}"


def _remove(folder: Path) -> None:
    """The journal goes last, so that a kill midway leaves a folder that the next sweep still knows."""
    for path in sorted(folder.glob("*"), key=lambda path: path.name == JOURNAL):
        shutil.rmtree(path, ignore_errors=True) if path.is_dir() else path.unlink(missing_ok=True)
    shutil.rmtree(folder, ignore_errors=True)
