"""Opening a source: a database for the run, with the rows in it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from narwhals.typing import IntoFrame

from binloom.binning.spec.meaning import Meaning
from binloom.errors import InputError
from binloom.readers.read import files, read, read_errors
from binloom.readers.request import Request
from binloom.settings import Settings
from binloom.settings.sources import PostgresQuery, Source
from binloom.sql.database import Database, connect

type SourceOrFrame = Source | IntoFrame

#: DuckDB's part of the memory limit. The rest is for Python, its libraries and the counts in hand.
DUCKDB_SHARE = 0.6


def duckdb_memory(settings: Settings) -> str:
    return f"{int(settings.memory_limit * DUCKDB_SHARE)}B"


def database(settings: Settings, scratch: Path) -> Database:
    return connect(scratch, duckdb_memory(settings), settings.runner.threads)


@contextmanager
def opened(
    data: SourceOrFrame, request: Request, settings: Settings, scratch: Path
) -> Iterator[tuple[Database, list[Meaning]]]:
    """A database of this run's own, in which `source` holds the typed rows."""
    with unchanged(data), database(settings, scratch) as db, read_errors():
        meanings = read(db, data, request, settings.read, scratch, _password(data))
        if reserved := [m.input.name for m in meanings if m.input.name.lower().startswith("_binloom_")]:
            raise InputError(f"Column names that start with _binloom_ are reserved. Rename {reserved[0]!r}.")
        yield db, meanings


@contextmanager
def unchanged(data: SourceOrFrame) -> Iterator[None]:
    """A file is scanned several times. If it was replaced meanwhile, neither a result nor an error can be trusted."""
    before = {path: _file_state(path) for path in (files(data) if isinstance(data, str) else ())}
    try:
        yield
    finally:
        for path, state in before.items():
            if _file_state(path) != state:
                raise InputError(f"{path} changed while it was being read, so nothing was written. Run again.")


def _file_state(path: Path) -> tuple[int, ...] | None:
    with suppress(OSError):
        found = path.stat()
        return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns
    return None


def _password(data: SourceOrFrame) -> str | None:
    if not isinstance(data, PostgresQuery) or data.password_secret is None:
        return None
    from prefect.blocks.system import Secret  # `init` runs no flow, and needs Prefect for this alone

    try:
        # Where an event loop is running, as in Jupyter, Prefect would otherwise return a coroutine.
        return str(Secret.load(data.password_secret, _sync=True).get())  # type: ignore[union-attr, call-arg]
    except ValueError:
        raise InputError(f"password_secret: Prefect has no Secret block named {data.password_secret!r}.") from None
