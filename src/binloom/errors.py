"""The errors a user can act on. Anything else is a bug and keeps its traceback."""

import errno
import os
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Self


class BinloomError(Exception):
    """Says what is wrong, where, and what to do next."""

    exit_code = 1
    #: What the run had achieved, and stored, before it was stopped.
    result: Any = None
    #: Inside a Prefect run an error's message hides the cells that it quotes. This is then the whole error.
    unmasked: Exception | None = None

    def __reduce__(self) -> Any:
        """Prefect pickles a failed flow's error into its result storage, where only a masked message may go."""
        return (type(self), self.args) if self.unmasked else super().__reduce__()


class InputError(BinloomError, ValueError):
    """Bad usage, settings or input."""

    exit_code = 2


class Damaged(InputError):
    """A stored file is gone, or is not as it was written."""

    path: Path

    @classmethod
    def at(cls, path: Path, remedy: str) -> Self:
        damage = cls(f"{path} is {'damaged or was altered' if path.exists() else 'missing'}. {remedy}")
        damage.path = path
        return damage


class NoRows(InputError):
    """A source has column names and nothing else."""


class GateError(BinloomError):
    """A data or stability gate failed."""

    exit_code = 3


class Unreachable(BinloomError):
    """A server did not answer. The fault may pass, so tasks retry it."""


def is_full_disk(error: object) -> bool:
    """By its words, since DuckDB passes on the system's message but not its number."""
    return os.strerror(errno.ENOSPC) in str(error)


def is_interruption(error: object) -> bool:
    """Whether it is how DuckDB answers Ctrl-C."""
    return isinstance(error, RuntimeError) and str(error) == "Query interrupted"


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence naming the nearest known name, or nothing when none is near."""
    by_folded = {other.casefold(): other for other in known}
    near = get_close_matches(name.casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[near[0]]!r}?" if near else ""
