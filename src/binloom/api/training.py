"""The rows that an estimator was fitted on. They stay in memory for edits, and are never saved or pickled."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self
from weakref import WeakSet

from binloom.api import frames
from binloom.binning.array_rows import ArrayRows
from binloom.binning.fit.counts import Counts
from binloom.binning.fit.fine_counts import FineCounts
from binloom.binning.fit.screen import drop_reason
from binloom.binning.options import Options, resolve
from binloom.binning.reasons import Reason
from binloom.binning.spec.inputs import Input, tidy
from binloom.errors import InputError, suggest
from binloom.settings.sources import ReadOptions


@dataclass(frozen=True)
class Training:
    #: The columns as they were given. Holding a pandas column makes pandas copy it before the user changes it.
    given: frames.Columns
    values: Mapping[str, frames.Values]
    target: frames.Outcomes
    inputs: list[Input]
    #: The columns that are not worth binning.
    screened_out: Mapping[str, Reason]

    @classmethod
    def read(
        cls, X: Any, y: Any, weights: Any, period: Any, common: Options, own: Mapping[str, Options], read: ReadOptions
    ) -> Self:
        given = frames.named_columns(frames.as_frame(X))
        variables = dict(zip(_variable_names(given), given.values(), strict=True))
        if isinstance(period, str):
            column = frames.find(variables, [period])[period]
            variables, period = {n: c for n, c in variables.items() if c is not column}, column.to_numpy()
        for name in own.keys() - variables.keys():
            raise InputError(f"`variables` names {name!r}, which is not a column.{suggest(name, variables)}")
        target = frames.target(y, weights, period, next(iter(given.values())))
        expected = {name: resolve(common, own.get(name), name).expected() for name in variables}
        values = dict(frames.read(variables, expected, read))
        inputs = [column.profile.describe(column.meaning.input, place) for place, column in enumerate(values.values())]
        reasons = {name: drop_reason(c.profile, name in own, lambda n: values[n].values) for name, c in values.items()}
        return cls(given, values, target, inputs, {name: reason for name, reason in reasons.items() if reason})

    def options(self, common: Options, own: Mapping[str, Options]) -> dict[str, Options]:
        """Those of each column that is to be binned."""
        usable = {name: column for name, column in self.values.items() if name not in self.screened_out}
        return {name: resolve(common, own.get(name), name).in_order(c.meaning.order) for name, c in usable.items()}

    def rows(self) -> ArrayRows:
        columns = {name: (own.values, own.levels) for name, own in self.values.items() if name not in self.screened_out}
        return ArrayRows(columns, self.target.cells, self.target.units, self.target.layout)

    def counts(self, name: str) -> Counts:
        return self.target.counts(name, self.values[name].values, self.values[name].levels)


def _variable_names(headers: Iterable[str]) -> list[str]:
    """As the flows name them, unless two would then have one name."""
    given = list(headers)
    names = [tidy(header) or f"column{place}" for place, header in enumerate(given, 1)]
    return names if len({*names}) == len(names) else given


@dataclass
class Kept:
    """What a fitted estimator knows of its rows. A copy of the estimator shares it, and a pickle has none."""

    counts: Callable[[str], Counts] | None = None
    #: The order that a variable's levels had in the data itself.
    order: Callable[[str], tuple[str, ...]] = lambda _name: ()
    training: Training | None = None
    #: The open editors, which are redrawn after each edit.
    editors: WeakSet[Any] = field(default_factory=WeakSet)
    #: The variables that have been written to each settings file.
    saved: dict[Path, set[str]] = field(default_factory=dict)
    _fine: dict[str, FineCounts] = field(default_factory=dict)

    @classmethod
    def of(cls, training: Training) -> Self:
        return cls(training.counts, lambda name: training.values[name].meaning.order, training)

    def fine(self, name: str) -> FineCounts:
        if self.counts is None:
            raise InputError(
                "A saved Binner has no training rows to edit by. Call fit(X, y) again: its edits are kept."
            )
        if name not in self._fine:
            self._fine[name] = FineCounts(self.counts(name))
        return self._fine[name]

    def __deepcopy__(self, _memo: object) -> Self:
        return self

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Kept, ()
