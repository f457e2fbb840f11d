"""Writing files so that a kill or a full disk never leaves half of one, and reading them back against a checksum."""

import hashlib
import os
import secrets
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import pandas as pd

from binloom.binning.spec import stored_json
from binloom.binning.tables import conform
from binloom.errors import Damaged, InputError
from binloom.model import Model
from binloom.store import migration

#: The file in a run's scratch folder that lists what the run has begun to write elsewhere.
JOURNAL = "journal.txt"


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def is_intact(path: Path, expected: str) -> bool:
    return path.is_file() and checksum(path) == expected


def sync(path: Path) -> None:
    """Flush a file, or a folder's list of files, to disk. Windows cannot open a folder, and need not."""
    if os.name != "nt" or path.is_file():
        descriptor = os.open(path, os.O_RDWR if os.name == "nt" else os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def commit(staged: Path, final: Path) -> None:
    """Flush a finished file or folder, and give it its real name in one step."""
    for path in [*staged.glob("*"), staged]:
        sync(path)
    staged.replace(final)
    sync(final.parent)


def journal(scratch: Path, entry: str | Path) -> None:
    with (scratch / JOURNAL).open("a", encoding="utf-8", errors="surrogateescape") as entries:
        print(entry, file=entries)


@contextmanager
def replacing(final: Path, scratch: Path | None = None) -> Iterator[Path]:
    """A path to write to, which becomes `final` only if the block ends well.

    A file that is replaced keeps its permissions and its owner, and a link stays a link. With a `scratch` folder, a
    partial file that a kill leaves behind is swept along with that folder.
    """
    final = final.resolve()
    final.parent.mkdir(parents=True, exist_ok=True)
    partial = final.with_name(f".{secrets.token_hex(8)}.partial")
    if scratch:
        journal(scratch, partial)
    try:
        partial.touch(0o600 if final.exists() else 0o666)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(final)) from None
    try:
        yield partial
        if final.exists():
            _inherit_access(partial, final)
        commit(partial, final)
    finally:
        partial.unlink(missing_ok=True)


def _inherit_access(new: Path, old: Path) -> None:
    shutil.copystat(old, new)  # access control lists too
    os.utime(new)
    for user, group in ((-1, old.stat().st_gid), (old.stat().st_uid, -1)):
        with suppress(PermissionError, AttributeError):  # only root may give a file away, and Windows has no owners
            os.chown(new, user, group)


def write_record(path: Path, record: Model, scratch: Path) -> None:
    with replacing(path, scratch) as partial:
        partial.write_text(record.model_dump_json(indent=1) + "\n", encoding="utf-8")


def read_record[Record: Model](path: Path, kind: type[Record], remedy: str) -> Record | None:
    """One of the store's small JSON files, or None if there is no such file."""
    if not path.exists():
        return None
    content = stored_json(path, remedy)
    try:
        return kind.parse(content, str(path))
    except InputError:
        raise Damaged.at(path, remedy) from None


def write_tables(folder: Path, tables: Mapping[str, pd.DataFrame]) -> None:
    for name, table in tables.items():
        conform(name, table).to_parquet(folder / f"{name}.parquet", index=False)


class Tables(Mapping[str, pd.DataFrame]):
    """A folder's tables by name. Each is checked and read when it is first asked for, so damage stays local."""

    def __init__(self, folder: Path, checksums: Mapping[str, str], remedy: str) -> None:
        self._folder, self._checksums, self._remedy = folder, checksums, remedy
        self._read: dict[str, pd.DataFrame] = {}

    def __iter__(self) -> Iterator[str]:
        return (name.removesuffix(".parquet") for name in self._checksums if name.endswith(".parquet"))

    def __len__(self) -> int:
        return len(list(iter(self)))

    def __contains__(self, name: object) -> bool:
        return f"{name}.parquet" in self._checksums

    def __getitem__(self, name: str) -> pd.DataFrame:
        import pyarrow.parquet as pq  # pd.read_parquet would also import pyarrow.dataset, which slows `show`

        if name not in self._read:
            self._read[name] = migration.table(name, pq.ParquetFile(self.file(name)).read().to_pandas())
        return self._read[name]

    def file(self, name: str) -> Path:
        path = self._folder / f"{name}.parquet"
        if not is_intact(path, self._checksums[path.name]):
            raise Damaged.at(path, self._remedy)
        return path
