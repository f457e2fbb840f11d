"""The user's own Great Expectations suite, read as plain JSON so that loading need not wait for the library."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from binloom.errors import InputError


@dataclass(frozen=True)
class Expectation:
    type: str
    kwargs: Mapping[str, Any]
    severity: str = "critical"
    #: The suite's values for arguments written as {"$PARAMETER": name}.
    parameters: Mapping[str, Any] = field(default_factory=dict)

    @property
    def columns(self) -> list[str]:
        """The columns that it is about. It has none if it is about the table."""
        keys = () if self.type.startswith("expect_table_") else ("column", "column_A", "column_B", "column_list")
        given = (self.kwargs.get(key) for key in keys)
        return list(_texts([names for names in given if not isinstance(names, Mapping)]))

    @cached_property
    def condition(self) -> str:
        """All text in the row condition, whether that is a string for either parser or an object."""
        return "\n".join(_texts(self.kwargs.get("row_condition")))

    @property
    def needs_only_names(self) -> bool:
        """Whether the names of the table's columns settle it, without any row."""
        return self.type.startswith(("expect_table_column", "expect_column_to_exist")) and not self.condition

    def may_read(self, column: str) -> bool:
        """Whether it may read a column's values. It errs towards yes, which only costs memory."""
        if self.needs_only_names:
            return False
        if not self.columns and not self.type.startswith("expect_table_row_count"):
            return True
        in_condition = column in self.condition and re.search(rf"(?<!\w){re.escape(column)}(?!\w)", self.condition)
        return bool(in_condition) or column.casefold() in self._arguments

    @cached_property
    def _arguments(self) -> set[str]:
        return {text.casefold() for text in _texts([self.kwargs, self.parameters])}


def read_suite(path: str) -> list[Expectation]:
    try:
        saved = json.loads(Path(path).read_bytes())
        listed, parameters = saved["expectations"], dict(saved.get("suite_parameters") or {})
        return [
            Expectation(str(item["type"]), dict(item["kwargs"]), item.get("severity") or "critical", parameters)
            for item in listed
        ]
    except OSError as error:
        raise InputError(f"checks.suite: cannot read {path}: {error.strerror}.") from None
    except ValueError, KeyError, TypeError:
        raise InputError(f"checks.suite: {path} is not a Great Expectations suite saved as JSON.") from None


def _texts(content: Any) -> Iterator[str]:
    """Every string among the values of nested JSON."""
    if isinstance(content, str):
        yield content
    elif isinstance(content, list | Mapping):
        for item in content.values() if isinstance(content, Mapping) else content:
            yield from _texts(item)
