"""What a caller asks of a source, and what it gets back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from binloom.model import Model
from binloom.readers.part import Part

#: number: DOUBLE. text: VARCHAR, as `binning.values.level_text` spells it. date: DATE, and NULL where it
#: cannot be read. id: as the source has it. Missing values are NULL in all four.
Kind = Literal["number", "text", "date", "id"]


@dataclass(frozen=True)
class Want:
    """A column that the caller knows by name. It is found in any letter case, and keeps this name."""

    kind: Kind | None = None  # None: decide from all rows
    required: bool = True
    #: Words with a meaning: special codes in a number column, levels that are not missing in a text column.
    words: frozenset[str] = frozenset()
    #: Whether a spec has settled the column. If so, `NA` is a level only when it is in `words`.
    scoring: bool = False


@dataclass(frozen=True)
class Request:
    columns: Mapping[str, Want] = field(default_factory=dict)
    #: How to read every other column, or None to leave them out.
    others: Want | None = Want()
    #: Columns that must exist, in any letter case, and are left out unread.
    exclude: tuple[str, ...] = ()
    #: Whether results are matched to the input by position. A row of empty cells then counts, and is no padding.
    by_position: bool = False
    #: Is given the parts that were read, for a caller that also needs the cells as the source has them.
    on_read: Callable[[Sequence[Part]], None] = lambda _parts: None


class Column(Model):
    """A column as it was read. The note records a decision about it, such as that `NA` is a level."""

    name: str
    kind: Kind
    note: str = ""
