"""Where a command may write the file that it was asked for."""

import glob
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import pyarrow.parquet as pq

from binloom.binning.spec.inputs import fold
from binloom.errors import InputError
from binloom.settings import Settings
from binloom.store.store import RECORDS, Store


def check_ours(path: Path, is_ours: Callable[[Path], bool]) -> None:
    """Refuse to write over someone else's file, where binloom chose the name."""
    if path.exists() and not is_ours(path):
        raise InputError(f"{path} was not written by binloom, and would be overwritten. Move it away.")


def check_output(output: Path, settings: Sequence[Settings], config: str | Path | None = None) -> None:
    """Refuse to write over a store's own records, or over any input: of this run, or of one that made a version."""
    store, real = Store(settings[0].store), output.resolve()
    roots = [store.root, *(folder for folder in real.parents if (folder / "store.lock").exists())]
    if any(real.is_relative_to((root / name).resolve()) for root in roots for name in RECORDS):
        raise InputError(f"{output} is among a store's own files. Name another file.")
    patterns = (each.data for each in settings if isinstance(each.data, str) and glob.has_magic(each.data))
    if not output.exists() and any(map(output.absolute().match, patterns)):
        raise InputError(f"{output} matches the pattern of the data, so the next run would read it. Name another file.")
    if not output.exists():
        return
    if not output.is_file():
        raise InputError(f"{output} is {'a folder' if output.is_dir() else 'not a plain file'}. Name a file to write.")
    past = (version.manifest.settings for version in store.versions() if not version.damage)
    names = {str(config or ""), *(name for each in (*settings, *past) for name in _input_names(each))}
    paths = (path for name in names for path in (name, *glob.glob(name, recursive=True)))  # noqa: PTH207
    if any(os.path.exists(path) and output.samefile(path) for path in paths):  # noqa: PTH110  (it never raises)
        raise InputError(f"{output} is an input, and would be overwritten. Name another file.")
    if (variables := _variables(store)) and variables <= _columns(output):
        raise InputError(f"{output} is an input, by its columns, and would be overwritten. Name another file.")
    if not os.access(output, os.W_OK):
        raise InputError(f"{output} is write-protected. Name another file.")


def _input_names(settings: Settings) -> Iterator[str]:
    for source in (settings.data, settings.scoring_data, settings.checks.suite):
        if isinstance(name := getattr(source, "duckdb", source), str):
            yield name


def _variables(store: Store) -> set[str]:
    with suppress(InputError):
        spec = store.version("champion").spec
        return {fold(name) for name in spec.sources(spec.binnings)}
    return set()


def _columns(path: Path) -> set[str]:
    """The names in a Parquet file, or on the first line of any other. None, if it was scored."""
    with suppress(OSError, ValueError), path.open("rb") as file:
        is_parquet = path.suffix.lower() == ".parquet"
        names = pq.read_schema(file).names if is_parquet else re.split('[",;\t|\ufeff]', file.readline(10**6).decode())
        return set() if "spec_version" in map(fold, names) else {*map(fold, names)}
    return set()
