"""Writing files so that a kill or a full disk never leaves half of one."""

import hashlib
import os
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from binloom.errors import InputError

#: A scratch folder's list of the partial files that its run has started elsewhere.
PARTIALS = "partials.txt"


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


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


@contextmanager
def replacing(final: Path, scratch: Path | None = None) -> Iterator[Path]:
    """A path to write to, which becomes `final` only if the block ends well.

    With a `scratch` folder, a partial file that a kill leaves behind is swept along with that folder.
    """
    final.parent.mkdir(parents=True, exist_ok=True)
    partial = final.absolute().with_name(f".{secrets.token_hex(6)}.partial")
    if scratch:
        with (scratch / PARTIALS).open("a", encoding="utf-8") as listing:
            print(partial, file=listing)
    try:
        yield partial
        commit(partial, final)
    finally:
        partial.unlink(missing_ok=True)


def write_tables(folder: Path, tables: Mapping[str, pd.DataFrame]) -> None:
    for name, table in tables.items():
        table.to_parquet(folder / f"{name}.parquet", index=False)


def read_tables(folder: Path) -> dict[str, pd.DataFrame]:
    return {path.stem: read_table(path) for path in sorted(folder.glob("*.parquet"))}


def read_table(path: Path) -> pd.DataFrame:
    import pyarrow.parquet as pq  # pd.read_parquet would also import pyarrow.dataset, which slows `show`

    try:
        return pq.ParquetFile(path).read().to_pandas()
    except (OSError, ValueError) as error:
        raise InputError(f"{path} is damaged: {error}") from None
