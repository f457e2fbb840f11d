"""Applying a spec to a frame."""

import warnings
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import narwhals as nw
import numpy as np
import pyarrow as pa

from binloom.api import frames
from binloom.binning import scoring
from binloom.binning.fit.counts import Floats, Ints
from binloom.binning.spec import Spec, columns_of
from binloom.binning.spec.expected import Expected
from binloom.binning.spec.inputs import FAR_ADVICE, fold
from binloom.errors import InputError
from binloom.readers.frames import to_arrow
from binloom.settings.sources import ReadOptions


@dataclass(frozen=True)
class Located:
    """A frame's rows, with the bin that each is in on some of a spec's variables."""

    spec: Spec
    read: ReadOptions
    columns: frames.Columns
    bins: Mapping[str, Ints]

    @classmethod
    def of(cls, X: Any, spec: Spec, names: Sequence[str], read: ReadOptions, who: str) -> Self:
        """Warns of values that are unlike those of training."""
        sources = {*spec.sources(spec.binnings)}
        used = [name for name in spec.offered if name in sources]
        columns = frames.named_columns(frames.as_frame(X, {len(used): used, len(spec.offered): spec.offered}, who))
        variables = [spec.variable(name) for name in names]
        cells = _values(columns, spec, columns_of(variables), read)
        rows = len(next(iter(columns.values())))
        bins, strange = scoring.locate_rows(spec, variables, rows, ((name, (c.values, c.levels)) for name, c in cells))
        far, unseen = (
            ", ".join(f"{name} ({n:,})" for name, n in found.items()) for found in (strange.far, strange.unseen)
        )
        if far:
            warnings.warn(f"Rows with numbers far outside those of training: {far}. {FAR_ADVICE}", stacklevel=4)
        if unseen:
            warnings.warn(f"Rows with values that training never saw get {spec.neutral}: {unseen}", stacklevel=4)
        return cls(spec, read, columns, bins)

    @classmethod
    def on_card(cls, X: Any, spec: Spec, read: ReadOptions, who: str) -> Self:
        return cls.of(X, spec, [term.variable for term in spec.scorecard.terms] if spec.scorecard else [], read, who)

    @property
    def first(self) -> nw.Series[Any]:
        return next(iter(self.columns.values()))

    def frame(self, output: str) -> Any:
        """Each variable's `woe`, `bin` or `label`."""
        return frames.like(self.first, dict(scoring.columns(self.spec, self.bins, [output])))

    def scores(self) -> Floats:
        return scoring.scores(self.spec, self.bins)

    def points(self, version: int | None = None, id_column: str | None = None) -> Any:
        """The columns of `score --output points`."""
        if self.spec.scorecard is None and self.spec.is_continuous:
            raise InputError("These bins have no model. Rebin with --scorecard, or put a regressor after the Binner.")
        if self.spec.scorecard is None:
            raise InputError("These bins have no scorecard. Fit one with Scorecard(binning=binner), or --scorecard.")
        kept = {name: to_arrow(column) for name, column in frames.find(self.columns, self._present(id_column)).items()}
        made = dict(scoring.columns(self.spec, self.bins, ["points", "reasons"]))
        made |= self._decisions() if self.spec.scope or self.spec.rule_set is not None else {}
        return frames.like(
            self.first, kept | made | ({"spec_version": np.full(len(self.first), version, np.int32)} if version else {})
        )

    def _decisions(self) -> dict[str, Any]:
        """`reject` and `out_of_scope`, whose conditions are SQL."""
        from binloom.sql import compile, decisions  # DuckDB is slow to import, and most estimators never need it
        from binloom.sql.database import connect

        trained = {fold(described.name): described.name for described in self.spec.inputs}
        tested = (trained.get(fold(name), name) for name in decisions.tested_columns(self.spec, ["points"]))
        table = self._table(
            dict.fromkeys([self.spec.variable(next(iter(self.bins))).singles[0].name, *self._present(*tested)])
        )
        spec, wanted, notes = decisions.possible(self.spec, ["points"], table.column_names)
        with connect() as db:
            found = {
                name: db.from_arrow(table).project(sql).to_arrow_table()[0]
                for name, sql in compile.decisions(spec, wanted)
            }
        if outside := np.count_nonzero(np.asarray(found.get("out_of_scope", 0))):
            notes.append(f"{outside:,} rows are outside the version's scope, which is: {' AND '.join(spec.scope)}")
        for note in notes:
            warnings.warn(note, stacklevel=5)
        return found

    def _present(self, *names: str | None) -> list[str]:
        """Those that the frame has, or has the columns to derive."""
        given = {*map(fold, self.columns)}
        return [name for name in names if name and given.issuperset(map(fold, self.spec.sources([name])))]

    def _table(self, names: Collection[str]) -> pa.Table:
        """The columns as the readers would leave them. Ids and dates stay as they are."""
        described = self.spec.input_by_name
        typed = [name for name in names if name in described and described[name].kind in ("number", "text")]
        read = dict(_values(self.columns, self.spec, typed, self.read))
        columns = frames.find(self.columns, [name for name in names if name not in read])
        arrays = {name: read[name].to_arrow() if name in read else to_arrow(columns[name]) for name in names}
        return pa.table({n: a.dictionary_decode() if pa.types.is_dictionary(a.type) else a for n, a in arrays.items()})


def _values(
    given: frames.Columns, spec: Spec, names: Sequence[str], read: ReadOptions
) -> Iterator[tuple[str, frames.Values]]:
    """These columns of numbers or levels, derived or not, as the spec reads them."""
    derived = [spec.derived_by_name[name] for name in names if name in spec.derived_by_name]
    columns, wanted, needed = frames.find(given, spec.sources(names)), {*names}, spec.sources(d.name for d in derived)
    expected = {name: Expected.by_spec(spec, name) for name in columns}
    dates, held = {name: expected.pop(name) for name in needed if expected[name].kind == "date"}, {}
    for name, values in frames.read(columns, expected, read):
        if name in needed:
            held[name] = values
        if name in wanted:
            yield name, values
    if derived:
        from binloom.api.deriving import derived_values, typed_dates

        yield from derived_values(derived, held, typed_dates(columns, dates, read))
