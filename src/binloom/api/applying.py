"""Applying a spec to a frame."""

import warnings
from collections.abc import Collection, Mapping, Sequence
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
        used = [name for name in spec.offered if name in spec.by_name]
        columns = frames.named_columns(frames.as_frame(X, {len(used): used, len(spec.offered): spec.offered}, who))
        variables = [spec.variable(name) for name in names]
        names = columns_of(variables)
        cells = frames.read(frames.find(columns, names), {name: Expected.by_spec(spec, name) for name in names}, read)
        rows = len(next(iter(columns.values())))
        bins, strange = scoring.locate_rows(spec, variables, rows, ((name, (c.values, c.levels)) for name, c in cells))
        far, unseen = (
            ", ".join(f"{name} ({n:,})" for name, n in found.items()) for found in (strange.far, strange.unseen)
        )
        if far:
            warnings.warn(f"Rows with numbers far outside those of training: {far}. {FAR_ADVICE}", stacklevel=4)
        if unseen:
            warnings.warn(f"Rows with values that training never saw get WOE 0: {unseen}", stacklevel=4)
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
        return [name for name in names if name and fold(name) in map(fold, self.columns)]

    def _table(self, names: Collection[str]) -> pa.Table:
        """The columns as the readers would leave them. Ids and dates stay as they are."""
        columns, described = frames.find(self.columns, [*names]), self.spec.input_by_name
        typed = [name for name in names if name in described and described[name].kind in ("number", "text")]
        read = dict(frames.read(columns, {name: Expected.by_spec(self.spec, name) for name in typed}, self.read))
        arrays = {name: read[name].to_arrow() if name in read else to_arrow(columns[name]) for name in names}
        return pa.table({n: a.dictionary_decode() if pa.types.is_dictionary(a.type) else a for n, a in arrays.items()})
