"""A version's monitoring history.

Each run writes the whole history to a new numbered folder, and then names that folder in history.json. So the
tables always agree with each other, and no other folder is ever taken for them.
"""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import pandas as pd

from binloom.binning.spec import FORMAT
from binloom.binning.tables import TABLES
from binloom.errors import Damaged
from binloom.model import Model
from binloom.store import migration
from binloom.store.files import Tables, checksum, commit, is_intact, read_record, write_record, write_tables
from binloom.store.version import Version

INDEX = "history.json"


class Generation(Model):
    """The history as one run left it."""

    number: int
    files: dict[str, str]  # SHA-256 by name

    @property
    def name(self) -> str:
        return f"{self.number:06}"


class Index(Model):
    format: int = FORMAT
    #: The current generation, and then the one before, which a reader may still be in.
    generations: tuple[Generation, ...]


def folder(version: Version) -> Path:
    return version.path.parents[1] / "monitoring" / version.name


def history(version: Version) -> Mapping[str, pd.DataFrame]:
    return migration.history(stored(version))


def stored(version: Version) -> Tables:
    current = (*_generations(version), Generation(number=0, files={}))[0]
    return Tables(folder(version) / current.name, current.files, _remedy(version))


def record(version: Version, tables: Mapping[str, pd.DataFrame], scratch: Path) -> None:
    """Store the version's whole history anew. The caller holds the store's lock."""
    earlier = _generations(version)
    staged = scratch / "monitoring"
    staged.mkdir()
    write_tables(staged, tables)
    new = _describe(staged, earlier[0].number + 1 if earlier else 1)
    while (folder(version) / new.name).exists():
        new = Generation(number=new.number + 1, files=new.files)
    folder(version).mkdir(parents=True, exist_ok=True)
    commit(staged, folder(version) / new.name)
    write_record(folder(version) / INDEX, Index(generations=(new, *earlier[:1])), scratch)
    for stale in earlier[1:]:
        _remove(folder(version) / stale.name, stale.files)


def is_report(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as page:
        return " · binloom</title>".encode() in page.read(1000)
    return False


def _generations(version: Version) -> tuple[Generation, ...]:
    """Without an index, the history is the highest-numbered folder of tables."""
    if index := read_record(folder(version) / INDEX, Index, _remedy(version)):
        return index.generations
    last = max(folder(version).glob(f"{'[0-9]' * 6}/monitoring*.parquet"), default=None)
    if last is None:
        if is_report(folder(version) / "report.html"):  # it outlived the history that it was made from
            raise Damaged.at(folder(version) / INDEX, _remedy(version))
        return ()
    found = _describe(last.parent, int(last.parent.name))
    for name in ("monitoring.parquet", *found.files):
        if not _is_parquet(last.with_name(name)):
            raise Damaged.at(last.with_name(name), _remedy(version))
    return (found,)


def _describe(tables: Path, number: int) -> Generation:
    paths = sorted(path for path in tables.glob("monitoring*.parquet") if path.stem in TABLES)
    return Generation(number=number, files={path.name: checksum(path) for path in paths})


def _is_parquet(path: Path) -> bool:
    import pyarrow.parquet as pq

    with suppress(OSError, ValueError):
        return "period" in pq.ParquetFile(path).read().column_names
    return False


def _remove(tables: Path, files: Mapping[str, str]) -> None:
    """Only the files that were written there, and the folder only if nothing else has been put in it."""
    for name, expected in files.items():
        if is_intact(tables / name, expected):
            (tables / name).unlink()
    with suppress(OSError):
        tables.rmdir()


def _remedy(version: Version) -> str:
    return f"Restore it from a backup, or move {folder(version)} away and monitor those months again."
