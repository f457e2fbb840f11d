"""Match a request with the headers of each part, and stack the parts."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import pyarrow as pa

from binloom.binning.spec.expected import Expected
from binloom.binning.spec.inputs import fold, tidy
from binloom.binning.spec.meaning import Cells
from binloom.errors import InputError, suggest
from binloom.readers.part import Field, Part, Storage
from binloom.readers.request import Request
from binloom.sql import render
from binloom.sql.shares import SHARE, divided

MAX_COLUMNS = 10_000

_Headers = dict[str, list[tuple[str, Field]]]  # by folded name: each column of that name, and its spelling


@dataclass(frozen=True)
class Chosen:
    """A column to read."""

    name: str
    expected: Expected
    storage: Storage
    fields: tuple[Field | None, ...]  # in each part; None where a part lacks an optional column
    mixed: bool = False  # whether the parts store it in different ways
    nameless: bool = False
    #: The first cells of a column of text that has been stored as DOUBLE, with no NaN or -0.0.
    sample: Cells | None = None

    @property
    def categories(self) -> pa.Array | None:
        return next((field.categories for field in self.fields if field and field.categories is not None), None)


def choose(parts: Sequence[Part], request: Request) -> list[Chosen]:
    """The columns to read, in the order in which the parts first hold them."""
    headers = [_headers(part) for part in parts]
    spelled: dict[str, str] = {}
    for found in headers:
        for key, [(name, _), *_] in found.items():
            spelled.setdefault(key, name)
    absent = [name for name in request.filled if fold(name) not in spelled]
    required = [name for name, expected in request.columns.items() if expected.required]
    required += [name for name in request.exclude if fold(name) not in map(fold, request.may_be_gone)]
    for name in (*required, *(absent if len(absent) == len(request.filled) else ())):
        if fold(name) not in spelled:
            raise InputError(f"{parts[0].name} has no column {name!r}.{_hint(name, list(spelled.values()))}")

    asked = {fold(name): name for name in request.columns}
    excluded = set(map(fold, request.exclude)) - set(asked)
    chosen = []
    for key, name in (spelled | {key: name for key, name in asked.items() if key in spelled}).items():
        expected = request.columns.get(name, request.others)
        if expected and key not in excluded:
            is_source = name.casefold() in request.derived_from
            expected = replace(
                expected, joins=not (is_source or name.casefold() in request.tested), all_dates=is_source
            )
            chosen.append(_across(parts, [found.get(key, []) for found in headers], name, expected, key in asked))
    if not chosen:
        raise InputError(f"{parts[0].name} has none of the columns to read.")
    return chosen + [Chosen(name, request.columns[name], "integer", (None,) * len(parts)) for name in absent]


def stacked(parts: Sequence[Part], columns: Sequence[Chosen]) -> str:
    """SQL for all rows, under the columns' final names."""
    return f"({render('read/union', parts=parts, columns=columns)})"


def in_shares(parts: Sequence[Part], columns: Sequence[Chosen]) -> list[str]:
    """SQL for the rows of each share, with its number."""
    shares = (stacked(parts[s], [replace(c, fields=c.fields[s]) for c in columns]) for s in divided(len(parts)))
    return [f"(SELECT *, {number} AS {SHARE} FROM {rows})" for number, rows in enumerate(shares)]


def _headers(part: Part) -> _Headers:
    if len(part.fields) > MAX_COLUMNS:
        raise InputError(
            f"{part.name} has {len(part.fields):,} columns, and the limit is {MAX_COLUMNS:,}. Export fewer."
        )
    headers: _Headers = defaultdict(list)
    for position, field in enumerate(part.fields, 1):
        name = tidy(field.header) or f"column{position}"
        headers[fold(name)].append((name, field))
    return headers


def _hint(name: str, known: list[str]) -> str:
    listed = ", ".join(repr(other[:40]) for other in known[:12]) + (", ..." if len(known) > 12 else "")
    return suggest(name, known) or f" Its columns are {listed}."


def _across(
    parts: Sequence[Part], found: list[list[tuple[str, Field]]], name: str, expected: Expected, asked: bool
) -> Chosen:
    """One column, from what each part holds under its name."""
    nameless = not asked and not any(field.header.strip() for matches in found for _, field in matches)
    for part, matches in zip(parts, found, strict=True):
        if len(matches) > 1:
            raise InputError(f"{part.name} has a duplicate column {name!r}. Rename one, or exclude it.")
        if not matches and expected.required and not nameless:
            advice = "Add it" if asked else "Add it, or exclude it"
            raise InputError(f"{part.name} has no column {name!r}, which other files have. {advice}.")
    fields = tuple(matches[0][1] if matches else None for matches in found)
    storages = {field.storage for field in fields if field}
    if len(storages) == 1 and (len(parts) == 1 or storages != {"decimal"}):
        return Chosen(name, expected, storages.pop(), fields, nameless=nameless)
    # Left to itself, DuckDB would widen a float32 0.7 to 0.699999988, and round a long id.
    numeric = storages <= {"integer", "double", "decimal"} and expected.kind in (None, "number")
    return Chosen(name, expected, "double" if numeric else "text", fields, mixed=True, nameless=nameless)
