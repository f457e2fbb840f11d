"""The user's own Great Expectations suite, read as plain JSON so that loading need not wait for the library."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from binloom.errors import InputError

COLUMN_KEYS = ("column", "column_A", "column_B", "column_list")


def read_suite(path: str | None) -> list[dict[str, Any]]:
    """The suite's expectations, each with a `type` and `kwargs`."""
    if path is None:
        return []
    try:
        listed = json.loads(Path(path).read_bytes())["expectations"]
        return [{"type": item["type"], "kwargs": dict(item["kwargs"])} for item in listed]
    except OSError as error:
        raise InputError(f"checks.suite: cannot read {path}: {error.strerror}.") from None
    except (ValueError, KeyError, TypeError):
        raise InputError(f"checks.suite: {path} is not a Great Expectations suite saved as JSON.") from None


def named_columns(content: Any) -> Iterator[str]:
    """Every column that expectations name, in their arguments or their row conditions."""
    if isinstance(content, list):
        for item in content:
            yield from named_columns(item)
    elif isinstance(content, dict):
        for key, value in content.items():
            if key not in COLUMN_KEYS:
                yield from named_columns(value)
            elif isinstance(value, dict):
                yield str(value.get("name"))
            else:
                yield from map(str, value if isinstance(value, list) else [value])
