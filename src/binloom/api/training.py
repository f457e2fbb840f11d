"""The rows that an estimator was fitted on. They stay in memory for edits, and are never saved or pickled."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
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
from binloom.binning.spec import Derived, Spec
from binloom.binning.spec.expected import Expected
from binloom.binning.spec.inputs import Input, fold, tidy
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
        cls,
        X: Any,
        y: Any,
        weights: Any,
        period: Any,
        common: Options,
        own: Mapping[str, Options],
        read: ReadOptions,
        derive: Mapping[str, str],
        is_continuous: bool,
    ) -> Self:
        given = frames.named_columns(frames.as_frame(X))
        variables = named = dict(zip(_variable_names(given), given.values(), strict=True))
        if isinstance(period, str):
            column = frames.find(variables, [period])[period]
            variables, period = {n: c for n, c in variables.items() if c is not column}, column.to_numpy()
        for name in own.keys() - variables.keys() - derive.keys():
            raise InputError(f"`variables` names {name!r}, which is not a column.{suggest(name, variables)}")
        target = frames.target(y, weights, period, next(iter(given.values())), is_continuous)
        expected = {n: resolve(common, own.get(n), n, n in derive).expected() for n in (*variables, *derive)}
        values, others = (
            _read_deriving(named, expected, read, derive)
            if derive
            else (dict(frames.read(variables, expected, read)), [])
        )
        places = {name: place for place, name in enumerate(variables)}
        inputs = [*(c.profile.describe(c.meaning.input, places.get(name)) for name, c in values.items()), *others]
        reasons = {name: drop_reason(c.profile, name in own, lambda n: values[n].values) for name, c in values.items()}
        return cls(given, values, target, inputs, {name: reason for name, reason in reasons.items() if reason})

    def options(self, common: Options, own: Mapping[str, Options]) -> dict[str, Options]:
        """Those of each column that is to be binned."""
        usable = {name: column for name, column in self.values.items() if name not in self.screened_out}
        return {
            name: resolve(common, own.get(name), name, bool(c.meaning.derived)).in_order(c.meaning.order)
            for name, c in usable.items()
        }

    @property
    def derived(self) -> list[Derived]:
        return [column.meaning.derived for column in self.values.values() if column.meaning.derived]

    def completed(self, spec: Spec) -> Spec:
        """The spec, with the derived columns that it bins, and with what its inputs' cells mean."""
        spec = spec.with_derived(self.derived)
        unused = {derived.name for derived in self.derived} - spec.derived_by_name.keys()
        return spec.with_inputs(described for described in self.inputs if described.name not in unused)

    def rows(self) -> ArrayRows:
        columns = {name: (own.values, own.levels) for name, own in self.values.items() if name not in self.screened_out}
        return ArrayRows(columns, **vars(self.target))

    def counts(self, name: str) -> Counts:
        return self.target.counts(name, self.values[name].values, self.values[name].levels)


def _read_deriving(
    columns: frames.Columns, expected: Mapping[str, Expected], read: ReadOptions, derive: Mapping[str, str]
) -> tuple[dict[str, frames.Values], list[Input]]:
    """The values of all that are `expected`, derived or not, and a description of the period if `derive` reads it."""
    from binloom.api.deriving import derived_values, typed_dates
    from binloom.binning.spec.derive import defined, read_by

    sources, given_dates = ({*map(fold, names)} for names in read_by(derive))
    known = {}
    for name in columns:
        is_date = fold(name) in given_dates or name not in expected
        known[name] = Expected("date") if is_date else replace(expected[name], joins=fold(name) not in sources)
    values = dict(frames.read(columns, known, read))
    dated = (name for name, column in values.items() if column.meaning.input.kind == "date" and fold(name) in sources)
    dates = typed_dates(columns, {name: known[name] for name in dated}, read)
    for name, (_, described) in dates.items():
        values[name] = replace(values[name], meaning=replace(values[name].meaning, input=described))
    derived = list(defined(derive, (c.meaning.input for c in values.values()), {**known, **expected}.__getitem__))
    values |= dict(derived_values(derived, values, dates))
    period = [described for name, (_, described) in dates.items() if name not in expected]
    return {name: values[name] for name in expected}, period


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
