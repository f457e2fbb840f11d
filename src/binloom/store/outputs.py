"""Where a command may write the file that it was asked for."""

import glob
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from binloom.errors import InputError
from binloom.settings import Settings
from binloom.store.store import RECORDS, Store


def check_output(output: Path, settings: Sequence[Settings], config: str | Path | None = None) -> None:
    """Refuse to write over a store's own records, or over any input: of this run, or of one that made a version."""
    store, real = Store(settings[0].store), output.resolve()
    in_records = any(real.is_relative_to((store.root / name).resolve()) for name in RECORDS)
    if in_records or real.with_name("manifest.sha256").exists():
        raise InputError(f"{output} is among a store's own files. Name another file.")
    if not output.exists():
        return
    if not output.is_file():
        raise InputError(f"{output} is {'a folder' if output.is_dir() else 'not a plain file'}. Name a file to write.")
    past = (version.manifest.settings for version in store.versions() if not version.damage)
    names = {str(config or ""), *(name for each in (*settings, *past) for name in _input_names(each))}
    paths = (path for name in names for path in (name, *glob.glob(name, recursive=True)))  # noqa: PTH207
    if any(os.path.exists(path) and output.samefile(path) for path in paths):  # noqa: PTH110  (it never raises)
        raise InputError(f"{output} is an input, and would be overwritten. Name another file.")
    if not os.access(output, os.W_OK):
        raise InputError(f"{output} is write-protected. Name another file.")


def _input_names(settings: Settings) -> Iterator[str]:
    for source in (settings.data, settings.scoring_data, settings.checks.suite):
        if isinstance(name := getattr(source, "duckdb", source), str):
            yield name
