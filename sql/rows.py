"""Rows in DuckDB, reduced to the counts that the engine asks for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from binloom.binning.fit.counts import (
    BAD,
    GOOD,
    OUTCOMES,
    UNLABELLED,
    BinCounts,
    Counts,
    Flags,
    Floats,
    Ints,
    Layout,
    locate_in,
)
from binloom.binning.rows import Approved, Condition, Patterns, Rejected, Scored
from binloom.binning.scoring import values_of
from binloom.binning.spec import Spec, Variable, columns_of
from binloom.errors import InputError
from binloom.sql import compile, ident, literal, render
from binloom.sql.conditions import parse_condition
from binloom.sql.database import Database
from binloom.sql.scan import batches

#: Past this many values among the first rows, GROUP BY costs more than it saves.
MANY_VALUES = 1500


@dataclass(frozen=True)
class SqlRows:
    """Serves `binning.rows.Rows` from a relation that has each row's cell and weight units, as keyed.sql makes them."""

    db: Database
    relation: str
    layout: Layout
    weighted: bool
    #: Whether a row may stand for several loans.
    counted: bool = False

    def near_unique(self, names: Sequence[str]) -> set[str]:
        """The columns to fetch ungrouped. This decides speed alone: no result depends on grouping."""
        variety = self._query("variety", names=names).fetchall()[0] if names else ()
        return {name for name, values in zip(names, variety, strict=True) if values > MANY_VALUES}

    def counts(self, name: str) -> Counts:
        return self._counts(name, ident(name))

    def write_counts(self, name: str, grouped: bool, path: Path) -> None:
        """Write a column's counts, or its rows as they are, to a Parquet file in order of value."""
        query = self._sql("counts", value=ident(name), grouped=grouped)
        self.db.execute(f"COPY ({query} ORDER BY value) TO {literal(path)} (FORMAT parquet, COMPRESSION uncompressed)")

    def bin_counts(self, variables: Sequence[Variable]) -> list[BinCounts]:
        """In one pass, SQL reads the cells and NumPy bins them. That is far faster than a GROUP BY for each."""
        totals: list[BinCounts] = []
        for rows, _, ids in self._located(variables):
            found = [rows.tally(own, len(variable.bins)) for variable, own in zip(variables, ids, strict=True)]
            totals = [a + b for a, b in zip(totals, found, strict=True)] if totals else found
        return totals

    def joint_counts(self, axes: Sequence[Variable]) -> Counts:
        down, across = _bin_ids(axes)
        return self._counts("cells", f"({down}) * {len(axes[1].bins)} + ({across})")

    def scores(self, spec: Spec) -> Counts:
        return self._counts("score", compile.score(spec))

    def scored(self, spec: Spec) -> Scored:
        table = self._query("scored_rows", score=compile.score(spec)).to_arrow_table()
        slices, scores, target, loans, units = (column.to_numpy() for column in table.columns)
        return Scored(slices, scores, target, loans, units * self.layout.weighting.effective)

    def patterns(self, conditions: Sequence[Condition]) -> Patterns:
        """Each row's pattern is counted as a text, with a 1 or a 0 for each condition."""
        try:
            counts = self._counts(
                "pattern", f"concat('#', {', '.join(compile.flag(self.text(c)) for c in conditions)})"
            )
        except (duckdb.BinderException, duckdb.CatalogException, duckdb.ConversionException) as error:
            if not any(isinstance(condition, str) for condition in conditions):
                raise
            raise InputError(f"rules.live: {str(error).splitlines()[0]}") from None
        return Patterns(np.array([[mark == "1" for mark in text[1:]] for text in counts.levels or ()], bool).T, counts)

    def text(self, condition: Condition) -> str:
        if isinstance(condition, Approved):
            sign = ">=" if condition.direction > 0 else "<="
            return f"{compile.score(condition.spec)} {sign} {compile.double(condition.cut_off)}"
        return parse_condition(condition)[0] if isinstance(condition, str) else compile.condition(*condition)

    def amounts(self, name: str, conditions: Sequence[Rejected]) -> Floats:
        sums = self._query("amounts", amount=name, conditions=["true", *map(self.text, conditions)]).fetchall()[0]
        return np.nan_to_num(np.array(sums, float))

    def sample(self, variables: Sequence[Variable], slices: Flags, stride: int) -> list[np.ndarray]:
        cells = [int(i) * OUTCOMES + outcome for i in np.flatnonzero(slices) for outcome in (GOOD, BAD)]
        if stride > 1:
            table = self._query("sample", bin_ids=_bin_ids(variables), cells=cells, stride=stride).to_arrow_table()
            return [column.to_numpy() for column in table.columns]
        parts = []
        for rows, target, ids in self._located(variables):
            loans = np.ones(len(rows.cells), np.intp) if rows.rows is None else rows.rows
            units = np.ones(len(loans)) if rows.units is None else rows.units / loans
            chosen = np.flatnonzero(np.isin(rows.cells, cells))
            whole = [
                rows.cells % OUTCOMES == BAD if target is None else target,
                loans,
                units,
                *(own.astype(np.uint16) if own.itemsize > 2 else own for own in ids),
            ]
            parts.append(whole if len(chosen) == len(loans) else [column.take(chosen) for column in whole])
        return [np.concatenate(column) for column in zip(*parts, strict=True)]

    def numbers(self, names: Sequence[str]) -> Iterator[tuple[Flags, Floats]]:
        for batch in batches(self.db, self._sql("columns", names=names)):
            outcomes = batch[0].to_numpy() % OUTCOMES
            values = np.array([column.to_numpy(False) for column in batch.columns[4:]])
            labelled = outcomes != UNLABELLED
            yield (outcomes == BAD, values) if labelled.all() else (outcomes[labelled] == BAD, values[:, labelled])

    def _located(self, variables: Sequence[Variable]) -> Iterator[tuple[Counts, Floats | None, list[Ints]]]:
        """Each batch of rows, with its continuous target and its bin ids on each variable."""
        names = columns_of(variables)
        for batch in batches(self.db, self._sql("columns", names=names)):
            given = zip(batch.columns, (True, self.counted, self.weighted, self.layout.scale), strict=False)
            cells, loans, units, target = (column.to_numpy(False) if has else None for column, has in given)
            values = dict(zip(names, map(values_of, batch.columns[4:]), strict=True))
            rows = ungrouped(self.layout, np.asarray(cells), loans, units, target)
            yield rows, target, [locate_in(variable, values) for variable in variables]

    def _query(self, template: str, **values: object) -> duckdb.DuckDBPyRelation:
        return self.db.sql(self._sql(template, **values))

    def _sql(self, template: str, **values: object) -> str:
        """Templates may use `loans` and `units`: SQL for the number of a row's loans, and for their weight units."""
        loans = "_binloom_rows" if self.counted else "1"
        units = f"({loans} * _binloom_units)" if self.weighted else f"{loans}::DOUBLE"
        shape = {
            "relation": self.relation,
            "weighted": self.weighted,
            "counted": self.counted,
            "scale": self.layout.scale,
        }
        outcomes = {"OUTCOMES": OUTCOMES, "BAD": BAD, "UNLABELLED": UNLABELLED}
        return render(template, loans=loans, units=units, **shape, **outcomes, **values)

    def _counts(self, name: str, expression: str) -> Counts:
        return counts_of(name, self._query("counts", value=expression, grouped=True).to_arrow_table(), self.layout)


def counts_of(name: str, table: pa.Table, layout: Layout) -> Counts:
    """From rows of counts.sql."""
    rows, units = (table[key].to_numpy() if key in table.column_names else None for key in ("n", "units"))
    terms = np.array([table[key].to_numpy() for key in table.column_names if key.startswith("term_")])
    counts = Counts(
        name, np.empty(0), table["cell"].to_numpy(), rows, units, None, layout, terms if layout.scale else None
    )
    return with_values(counts, name, table["value"])


def ungrouped(layout: Layout, cells: Ints, loans: Ints | None, units: Floats | None, target: Floats | None) -> Counts:
    """What rows, as keyed.sql makes them, bring to the counts of any of their columns."""
    terms = layout.scale.terms(target, units, loans) if layout.scale and target is not None else None
    units = units if loans is None or units is None else units * loans
    return Counts("", np.empty(0), cells, loans, units, None, layout, terms)


def with_values(counts: Counts, name: str, values: pa.Array) -> Counts:
    levels = None
    if pa.types.is_string(values.type) or pa.types.is_large_string(values.type):
        distinct = pc.unique(values).drop_null().sort()
        values, levels = pc.index_in(values, distinct), tuple(distinct.to_pylist())
    return replace(counts, name=name, values=values.cast(pa.float64()).to_numpy(), levels=levels)


def _bin_ids(variables: Sequence[Variable]) -> list[str]:
    return [compile.case(variable, range(len(variable.bins))) for variable in variables]
