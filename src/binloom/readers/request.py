"""What a caller asks of a source, and what it gets back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from binloom.binning.spec.inputs import Kind
from binloom.readers.part import Part


@dataclass(frozen=True)
class Expected:
    """A column that the caller knows by name. It is found in any letter case, and keeps this name."""

    kind: Kind | None = None  # None: decide from all rows
    required: bool = True
    #: Words with a meaning: special codes in a number column, levels that are not missing in a text column.
    words: frozenset[str] = frozenset()
    #: Whether a spec has settled the column. If so, `NA` is a level only when it is in `words`.
    scoring: bool = False


@dataclass(frozen=True)
class Request:
    columns: Mapping[str, Expected] = field(default_factory=dict)
    #: How to read every other column, or None to leave them out.
    others: Expected | None = Expected()
    #: Columns that must exist, in any letter case, and are left out unread.
    exclude: tuple[str, ...] = ()
    #: Whether results are matched to the input by position. A row of empty cells then counts, and is no padding.
    by_position: bool = False
    #: Is given the parts that were read, for a caller that also needs the cells as the source has them.
    on_read: Callable[[Sequence[Part]], None] = lambda _parts: None
