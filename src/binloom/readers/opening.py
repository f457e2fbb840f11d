"""Opening a source: which columns to ask the reader for, and in which database."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from binloom.binning.options import Options
from binloom.binning.spec import Variable
from binloom.binning.spec.inputs import Column, Kind
from binloom.binning.spec.values import level_text
from binloom.errors import InputError
from binloom.readers.read import files, read, read_errors
from binloom.readers.request import Expected, Request
from binloom.settings import Settings
from binloom.settings.sources import PostgresQuery, Source
from binloom.sql.conditions import parse_condition
from binloom.sql.database import Database, connect
from binloom.store import Version

SourceOrFrame: TypeAlias = Source | pd.DataFrame

ROLE_KINDS: dict[str, Kind] = {"target": "text", "id": "id", "period": "date", "weight": "number"}
TYPE_KINDS: dict[str | None, Kind] = {"numeric": "number", "categorical": "text"}
#: DuckDB's part of the memory limit. The rest is for Python, its libraries and the counts in hand.
DUCKDB_SHARE = 0.6


def database(settings: Settings, scratch: Path) -> Database:
    return connect(scratch, f"{int(settings.memory_limit * DUCKDB_SHARE)}B", settings.runner.threads)


@contextmanager
def opened(
    data: SourceOrFrame, request: Request, settings: Settings, scratch: Path
) -> Iterator[tuple[Database, tuple[Column, ...]]]:
    """A database of this run's own, in which `source` holds the typed rows."""
    with unchanged(data), database(settings, scratch) as db, read_errors():
        columns = read(db, data, request, settings.read, scratch, _password(data))
        if reserved := [column.name for column in columns if column.name.lower().startswith("_binloom_")]:
            raise InputError(f"Column names that start with _binloom_ are reserved. Rename {reserved[0]!r}.")
        yield db, columns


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


def training_request(settings: Settings, champion: Version | None = None) -> Request:
    """Every column but the excluded ones, unless something other than binning needs them."""
    wants = {name: _variable_want(settings.options(name)) for name in settings.variables}
    wants |= {name: Expected(ROLE_KINDS[role]) for role, name in settings.roles.items()}
    if settings.rules and settings.rules.amount:
        wants.setdefault(settings.rules.amount, Expected("number"))
    needed = {name.casefold() for name in (*condition_columns(settings.where), *rule_columns(settings))}
    wants = with_columns(wants, [name for name in settings.exclude if name.casefold() in needed], Expected())
    named = {name.casefold() for name in (*wants, *settings.exclude)}
    if champion:
        known = (variable for variable in champion.spec.variables if variable.name.casefold() not in named)
        wants |= {variable.name: _as_before(variable, champion, settings) for variable in known}
    unread = tuple(name for name in settings.exclude if name.casefold() not in map(str.casefold, wants))
    return Request(wants, _variable_want(settings.options("")), unread)


def scoring_wants(variables: Iterable[Variable]) -> dict[str, Expected]:
    """The spec, not the new data, decides each column's type and which words have a meaning."""
    wants = {}
    for v in variables:
        words = v.level_bins if v.type == "categorical" else map(level_text, v.codes)
        wants[v.name] = Expected(TYPE_KINDS[v.type], words=frozenset(words), scoring=True)
    return wants


def with_columns(wants: Mapping[str, Expected], names: Iterable[str], want: Expected) -> dict[str, Expected]:
    """Add the names that are not wanted already, in any letter case."""
    taken = {name.casefold() for name in wants}
    return dict(wants) | {name: want for name in names if name.casefold() not in taken}


def condition_columns(condition: str | None) -> set[str]:
    return parse_condition(condition)[1] if condition else set()


def rule_columns(settings: Settings) -> set[str]:
    """The columns that rule mining reads besides the variables."""
    if not settings.rules:
        return set()
    amount = [settings.rules.amount] if settings.rules.amount else []
    return set(amount).union(*map(condition_columns, settings.rules.live.values()))


def _as_before(variable: Variable, champion: Version, settings: Settings) -> Expected:
    """A champion's variable keeps its spelling. Levels such as 1, 2 and X stay levels in a month with no X."""
    want, was_told = (
        _variable_want(settings.options(variable.name)),
        champion.manifest.settings.options(variable.name).type,
    )
    is_coded = variable.type == "categorical" and not was_told and any(map(str.isdecimal, variable.level_bins))
    return Expected(want.kind or ("text" if is_coded else None), required=False, words=want.words)


def _variable_want(options: Options) -> Expected:
    words = [level_text(code) for code in options.special or ()]
    words += [level for group in options.groups or () for level in group]
    return Expected(TYPE_KINDS.get(options.type), words=frozenset(words))


def _password(data: SourceOrFrame) -> str | None:
    if not isinstance(data, PostgresQuery) or data.password_secret is None:
        return None
    from prefect.blocks.system import Secret  # `init` runs no flow, and needs Prefect for this alone

    try:
        # Where an event loop is running, as in Jupyter, Prefect would otherwise return a coroutine.
        return str(Secret.load(data.password_secret, _sync=True).get())  # type: ignore[union-attr, call-arg]
    except ValueError:
        raise InputError(f"password_secret: Prefect has no Secret block named {data.password_secret!r}.") from None
