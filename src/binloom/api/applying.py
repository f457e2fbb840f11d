"""Applying a spec to a frame."""

import warnings
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import narwhals as nw
import numpy as np
import pyarrow as pa

from binloom.api import frames
from binloom.binning.fit.counts import Floats, Ints, locate
from binloom.binning.spec import Spec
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
        bins, unseen, far = {}, [], []
        for name, column in frames.read(
            frames.find(columns, names), {n: Expected.by_spec(spec, n) for n in names}, read
        ):
            variable = spec.variable(name)
            ids = bins[name] = locate(variable, column.values, column.levels)
            if count := sum(np.count_nonzero(ids == i) for i, b in enumerate(variable.bins) if not b.seen):
                unseen.append(f"{name} ({count:,})")
            if bounds := spec.input_by_name[name].bounds:
                outside = column.values[(column.values < bounds[0]) | (column.values > bounds[1])]
                if count := np.count_nonzero(~np.isin(outside, column.meaning.codes)):
                    far.append(f"{name} ({count:,})")
        if far:
            warnings.warn(
                f"Rows with numbers far outside those of training: {', '.join(far)}. {FAR_ADVICE}", stacklevel=4
            )
        if unseen:
            warnings.warn(f"Rows with values that training never saw get WOE 0: {', '.join(unseen)}", stacklevel=4)
        return cls(spec, read, columns, bins)

    @classmethod
    def on_card(cls, X: Any, spec: Spec, read: ReadOptions, who: str) -> Self:
        return cls.of(X, spec, [term.variable for term in spec.scorecard.terms] if spec.scorecard else [], read, who)

    @property
    def first(self) -> nw.Series[Any]:
        return next(iter(self.columns.values()))

    def frame(self, output: str) -> Any:
        """Each variable's `woe`, `bin` or `label`."""
        scored = {}
        for name, ids in self.bins.items():
            bins = self.spec.variable(name).bins
            values = [place if output == "bin" else getattr(b, output) for place, b in enumerate(bins)]
            scored[f"{name}_{output}"] = np.array(values, object if output == "label" else None).take(ids)
        return frames.like(self.first, scored)

    def scores(self) -> Floats:
        card = self.spec.scorecard
        assert card
        return (
            np.asarray(sum(np.take(term.points, self.bins[term.variable]) for term in card.terms) + card.base)
            / 10**card.decimals
        )

    def points(self, version: int | None = None, id_column: str | None = None) -> Any:
        """The columns of `score --output points`, by the same query."""
        from binloom.sql import compile, decisions  # DuckDB is slow to import, and most estimators never need it
        from binloom.sql.database import connect

        if self.spec.scorecard is None:
            raise InputError("These bins have no scorecard. Fit one with Scorecard(binning=binner), or --scorecard.")
        wanted, trained = (
            ["points", "reasons"],
            {fold(described.name): described.name for described in self.spec.inputs},
        )
        tested = (trained.get(fold(name), name) for name in decisions.tested_columns(self.spec, wanted))
        keep = self._present([id_column] if id_column else [])
        table = self._table(dict.fromkeys([*self.bins, *self._present([*tested]), *keep]))
        spec, wanted, notes = decisions.possible(self.spec, wanted, table.column_names)
        with connect() as db:
            db.register("source", table)
            scored = db.sql(compile.select(spec, version or 0, wanted, keep, "source")).to_arrow_table()
        if spec.scope and (outside := scored["out_of_scope"].to_numpy().sum()):
            notes.append(f"{outside:,} rows are outside the version's scope, which is: {' AND '.join(spec.scope)}")
        for note in notes:
            warnings.warn(note, stacklevel=4)
        return frames.like(self.first, scored if version else scored.drop_columns("spec_version"))

    def _present(self, names: Sequence[str]) -> list[str]:
        return [name for name in names if fold(name) in map(fold, self.columns)]

    def _table(self, names: Collection[str]) -> pa.Table:
        """The columns as the readers would leave them. Ids and dates stay as they are."""
        columns, described = frames.find(self.columns, [*names]), self.spec.input_by_name
        typed = [name for name in names if name in described and described[name].kind in ("number", "text")]
        read = dict(frames.read(columns, {name: Expected.by_spec(self.spec, name) for name in typed}, self.read))
        arrays = {name: read[name].to_arrow() if name in read else to_arrow(columns[name]) for name in names}
        return pa.table({n: a.dictionary_decode() if pa.types.is_dictionary(a.type) else a for n, a in arrays.items()})
