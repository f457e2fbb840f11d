"""What the engine asks of a data set's rows. `binning.array_rows` answers from memory, and `sql.rows` from DuckDB."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from binloom.binning.fit.counts import BinCounts, Counts, Flags, Floats, Ints, Layout
from binloom.binning.spec import Rule, Spec, Variable


class Rejected(NamedTuple):
    """The condition that a rule rejects a row."""

    rule: Rule
    spec: Spec

    @property
    def parts(self) -> list[tuple[Rule, Variable]]:
        """Each of its conditions, with that one's variable."""
        return [(part, self.spec.variable(part.variable)) for part in self.rule.parts]


class Approved(NamedTuple):
    """The condition that a row's score is at a cut-off, or on its safer side."""

    spec: Spec
    cut_off: float

    @property
    def direction(self) -> int:
        assert self.spec.scorecard
        return self.spec.scorecard.direction


#: A text is a condition that the user wrote in SQL.
Condition = Rejected | Approved | str


@dataclass(frozen=True)
class Patterns:
    """Rows counted by their pattern, which is the set of conditions that they meet."""

    #: Whether a condition is met in a pattern, indexed [condition, pattern].
    met: Flags
    #: Its values are the patterns' numbers.
    counts: Counts

    def tally(self, groups: Ints | Flags, size: int) -> BinCounts:
        """Add up the rows by group, given each pattern's group in range(size)."""
        return self.counts.tally(groups[self.counts.values.astype(np.intp)], size)


class Scored(NamedTuple):
    """The labelled rows of a continuous target, one by one and in no order."""

    slices: Ints
    scores: Floats
    target: Floats
    #: The loans that each stands for, and their effective weight together.
    loans: Ints
    weights: Floats

    def only(self, slices: Flags) -> Scored:
        kept = np.flatnonzero(slices[self.slices])
        return Scored(*(column.take(kept) for column in self))  # type: ignore[arg-type]


class Rows(Protocol):
    """No answer depends on the order of the rows."""

    @property
    def layout(self) -> Layout: ...

    def counts(self, name: str) -> Counts:
        """The value counts of a column."""

    def bin_counts(self, variables: Sequence[Variable]) -> list[BinCounts]:
        """The counts on each variable's bins."""

    def joint_counts(self, axes: Sequence[Variable]) -> Counts:
        """The counts of the cells of two variables' bins, which are numbered row by row."""

    def scores(self, spec: Spec) -> Counts:
        """The value counts of the total score."""

    def scored(self, spec: Spec) -> Scored: ...

    def patterns(self, conditions: Sequence[Condition]) -> Patterns: ...

    def text(self, condition: Rejected) -> str:
        """A condition in the rows' own query language, for the rules table. Empty if they have none."""

    def amounts(self, name: str, conditions: Sequence[Rejected]) -> Floats:
        """A column's weighted sum, indexed [all rows and then each condition, labelled rows or bad rows]."""

    def sample(self, variables: Sequence[Variable], slices: Flags, stride: int) -> list[np.ndarray]:
        """For each labelled row of the flagged slices: its target, its loans, each one's weight units, its bin ids.

        A binary target is whether it is bad. Only every `stride`-th loan is given,
        counting in the order of (target, bin ids, units).
        """

    def numbers(self, names: Sequence[str]) -> Iterator[tuple[Flags, Floats]]:
        """The labelled rows in batches: whether each is bad, and these columns' values, indexed [column, row]."""
