"""Acceptance rows: made-up inputs on and beside every edge, with what `score` gives for them."""

import json
import math
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date
from decimal import Decimal
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from binloom import spreadsheet
from binloom.binning.fit.counts import locate
from binloom.binning.scoring import values_of
from binloom.binning.spec import Rule
from binloom.binning.spec.inputs import NUMERAL, Input
from binloom.binning.spec.values import BOOLEANS, level_text
from binloom.errors import InputError
from binloom.export.card import Card, Column
from binloom.export.conditions import constants, spelled_out
from binloom.readers.opening import opened
from binloom.readers.request import scoring_request
from binloom.settings import Settings
from binloom.sql import compile, ident
from binloom.sql.database import Database
from binloom.sql.scored import scored
from binloom.store import Version

ENDINGS = (".csv", ".json", ".parquet")
#: Rows whose cells are all drawn at random: how many are tried, and how many are kept besides each grade's extremes.
_TRIED, _KEPT = 2000, 50

#: How often the search for the turn of a condition narrows, a hundredfold each time after the first.
_NARROWINGS = 4
#: The most turns that are followed in one column. The month of a date turns again every year.
_MOST_TURNS = 60
#: What a derived variable's columns hold, besides their own edges.
_AMOUNTS = (-1.0, 0.0, 1.0, 12.0, 500.0, 50_000.0)
_DAYS = ("1999-12-31", "2000-02-29", "2012-03-01", "2020-01-01")

Row = dict[str, Any]


def acceptance_rows(card: Card, version: Version, settings: Settings) -> pa.Table:
    """One column at a time takes each of its cells. The others are those of an applicant who, if one can be found,
    passes the rules and is in scope, so that every rule's edge shows in `reject`.
    """
    cells = {name: list(dict.fromkeys(_cells(card, column))) for name, column in card.columns.items()}
    random = Random(0)
    mixed = [{name: random.choice(choices) for name, choices in cells.items()} for _ in range(_TRIED)]
    tried = _scored(card, version, settings, _table(card, mixed)).to_pandas()
    probe = partial(_probed, card, version, settings)
    found = probe(_table(card, mixed))
    faults = tried.filter(["reject", "out_of_scope"]).sum(axis="columns") + _oddities(card, mixed, found)
    ordinary = mixed[faults.idxmin()]
    for name, value in _turning_points(card, ordinary, probe):
        cells[name].append(value)
    cases = [(f"{name}: {cell!r}", ordinary | {name: cell}) for name in cells for cell in cells[name]]
    for rule in _double_rules(card):  # an edge of one condition shows only while the other holds
        names = card.spec.sources(part.variable for part in rule.parts)
        for place in np.flatnonzero(found[f"reject_{rule.name}"])[:1]:
            hit = ordinary | {name: mixed[place][name] for name in names}
            cases += [(f"{rule.name}, {name}: {cell!r}", hit | {name: cell}) for name in names for cell in cells[name]]
    places = list(range(_KEPT))
    for variable in card.variables:  # no one column takes these through all their bins
        if variable.axes or variable.name in card.derived:
            outputs = tried.filter([f"{variable.name}_{card.ending(output)}" for output in card.outputs])
            places += [*outputs.drop_duplicates().index] if len(outputs.columns) else []
    if "points" in card.outputs:
        total = "prediction" if card.spec.is_continuous else "score"
        scores = tried[total].groupby(tried["grade"] if card.grades else lambda _: 0)
        places += [*scores.idxmin(), *scores.idxmax()]
    cases += [("mixed", mixed[place]) for place in dict.fromkeys(places)]
    inputs = _table(card, [row for _, row in cases])
    answers = _scored(card, version, settings, inputs).drop_columns("spec_version")
    about = {"acceptance_case": [case for case, _ in cases]}
    about |= {"spec_version": [card.version] * len(cases), "spec_hash": [card.spec.hash] * len(cases)}  # type: ignore[list-item]
    expected = {f"expected_{name}": answers[name] for name in answers.column_names}
    for name in {*inputs.column_names} & {*about, *expected}:
        raise InputError(f"Acceptance rows would have two columns named {name!r}. Rename the one in the input.")
    return pa.table({name: inputs[name] for name in inputs.column_names} | expected | about)


def write_rows(rows: pa.Table, path: Path, ending: str) -> None:
    if ending == ".parquet":
        pq.write_table(rows, path)
    elif ending == ".json":
        lines = (json.dumps(row, ensure_ascii=False) for row in rows.to_pylist())
        path.write_text("[\n" + ",\n".join(lines) + "\n]\n", encoding="utf-8")
    else:
        frame: pd.DataFrame = rows.to_pandas()
        for text in (*frame, *frame.select_dtypes("str").stack().dropna().unique()):
            if spreadsheet.as_text(text) != text:  # an apostrophe before it would change the answer
                raise InputError(f"A spreadsheet would run {text!r} as a formula. Write the rows as .json or .parquet.")
        frame.to_csv(path, index=False, float_format=lambda value: _digits(Decimal(repr(float(value)))))


def _table(card: Card, rows: list[Row]) -> pa.Table:
    columns = {
        name: pa.array([row[name] for row in rows], pa.string() if column.is_text else pa.float64())
        for name, column in card.columns.items()
    }
    return pa.table(columns | ({card.id: range(1, len(rows) + 1)} if card.id else {}))


def _scored(card: Card, version: Version, settings: Settings, rows: pa.Table) -> pa.Table:
    """As `score` does it, but with no gate."""
    with _source(card, version, settings, rows) as db:
        return pa.Table.from_batches(batch for batch, _ in scored(db, card.spec, card.version, card.outputs, []))


def _probed(card: Card, version: Version, settings: Settings, rows: pa.Table) -> pd.DataFrame:
    """What can turn as a cell changes: each decision, each rule of two conditions, and each derived variable's bins."""
    tests = dict(compile.decisions(card.spec, card.outputs))
    tests |= {f"reject_{rule.name}": compile.flag(compile.condition(rule, card.spec)) for rule in _double_rules(card)}
    selected = [*tests.values(), *map(ident, card.derived), "0"]
    with _source(card, version, settings, rows) as db:
        arrays = iter(db.sql(f"SELECT {', '.join(selected)} FROM source").to_arrow_table().columns)
    found = {name: next(arrays).to_numpy() for name in tests}
    for name in card.derived:
        values, levels = values_of(next(arrays).combine_chunks())
        found[f"missing {name}"] = np.isnan(values)
        for place, binning in enumerate(card.spec.binnings.get(name, ())):
            found[f"bin {place} {name}"] = locate(binning, values, levels)
    return pd.DataFrame(found, index=range(len(rows)))


def _double_rules(card: Card) -> list[Rule]:
    decisive = card.spec.rule_set or () if "reject" in card.outputs else ()
    return [rule for rule in card.spec.rules if rule.also and ("rules" in card.outputs or rule.name in decisive)]


def _oddities(card: Card, rows: list[Row], probed: pd.DataFrame) -> pd.Series:
    """How unfit each row is to take derived variables through their bins: some are missing, or made of a zero."""
    names = card.spec.sources(card.derived)
    zeros = [sum(isinstance(row[name], float) and abs(row[name]) < 1e-6 for name in names) for row in rows]
    return probed.filter(regex="^missing ").sum(axis="columns") + zeros


@contextmanager
def _source(card: Card, version: Version, settings: Settings, rows: pa.Table) -> Iterator[Database]:
    request = scoring_request(version, card.used, filter(None, [card.id]), dict.fromkeys(card.tested, True))
    with tempfile.TemporaryDirectory() as scratch, opened(rows, request, settings, Path(scratch)) as (db, _):
        try:
            yield db
        except (duckdb.DataError, duckdb.BinderException) as error:
            found = f"A live rule or `where` fails on made-up cells: {str(error).splitlines()[0]}."
            raise InputError(f"{found} Export without --acceptance, and check it on a scored file.") from None


def _turning_points(card: Card, row: Row, probe: Callable[[pa.Table], pd.DataFrame]) -> list[tuple[str, float | str]]:
    """Cells just either side of where a condition turns or a derived variable changes bin, in this row.

    No constant marks the place in a condition such as `debt / income > 0.5`, so it is searched for.
    """
    tested = [described.name for described in card.tested.values() if described.kind == "number"]
    kinds = {name: card.columns[name].input.kind for name in card.spec.sources([*tested, *card.derived])}
    sizes, days = 10.0 ** np.arange(-6, 13), np.arange(date(1930, 1, 1).toordinal(), date(2070, 1, 1).toordinal(), 500)
    grids = {"number": np.concatenate([-sizes[::-1], sizes]), "date": days}
    spans: list[tuple[str, np.ndarray]] = [(name, grids[kind]) for name, kind in kinds.items() if kind in grids]

    def cell(name: str, value: float) -> float | str:
        if kinds[name] == "date":
            return date.fromordinal(int(value)).isoformat()
        return _written(float(value), card.columns[name].input) if card.columns[name].is_text else float(value)

    for _ in range(_NARROWINGS):
        if not spans:
            return []
        cases = [row | {name: cell(name, value)} for name, values in spans for value in values]
        flags = probe(_table(card, cases)).to_numpy(float)
        parts = np.split(flags, np.cumsum([len(values) for _, values in spans])[:-1])
        spans = [
            (name, np.linspace(values[place], values[place + 1], 101))
            for (name, values), part in zip(spans, parts, strict=True)
            for place in np.flatnonzero((part[1:] != part[:-1]).any(axis=1))
        ]
        spans = [span for name in kinds for span in [span for span in spans if span[0] == name][-_MOST_TURNS:]]
    # A step clear of the turn, where engines that round differently still agree.
    ends = [(name, end) for name, values in spans for end in (2 * values[0] - values[-1], 2 * values[-1] - values[0])]
    return [(name, cell(name, float(f"{end:.10g}"))) for name, end in ends]


def _cells(card: Card, column: Column) -> Iterator[float | str | None]:
    conditions = (spelled_out(sql, card.tested) for sql in (*card.live_rules.values(), *card.spec.scope))
    named = [text for sql in conditions for text in constants(sql, column.name)]
    trees = [derived.tree for derived in card.derived.values() if column.name in derived.tree.columns]
    compared = [node.args for tree in trees for node in tree.walk() if node.type == "condition"]
    beside_it = (
        arg for args in compared if any(a.op == "column" and a.value == column.name for a in args) for arg in args
    )
    named += [level_text(a.value) for a in beside_it if a.op == "constant" and a.type == column.input.kind]
    if column.input.kind == "number":
        yield from (_written(value, column.input) if column.is_text else value for value in _AMOUNTS if trees)
        edges = [b.lower for b in column.bins] + [float(text) for text in named if NUMERAL.fullmatch(text)]
        parts = (part for rule in card.spec.rules for part in rule.parts if part.variable == column.name)
        edges += [edge for part in parts for edge in (part.at_least, part.below)]
        for edge in sorted(
            {edge for edge in edges if edge is not None and (edge == 0 or 1e-99 < abs(edge) < 1e99)} or {0.0}
        ):
            beside = [math.nextafter(edge, end) if edge else math.copysign(1e-9, end) for end in (-math.inf, math.inf)]
            yield from (_written(value, column.input) if column.is_text else value for value in (edge, *beside))
        special = [*column.codes, *column.missing_numbers]
        yield from map(level_text, [*special, "N/A"]) if column.is_text else map(float, special)
    elif column.input.kind == "text":
        levels = [*column.levels, *map(str, column.codes), *named]
        yield from (*levels, *(f" {level.swapcase()} " for level in levels[:1]), "N/A", *column.input.missing)
        # A condition may convert such levels to numbers or booleans, and would fail on a word.
        are_codes = all(NUMERAL.fullmatch(level) or any(level.lower() in pair for pair in BOOLEANS) for level in levels)
        yield "0" if named and are_codes else "never seen"
    else:
        yield from _DAYS if trees else ()
        yield from ("2020-01-01", *(text for text in named if re.fullmatch(r"\d{4}-\d\d-\d\d", text)))
    yield None


def _written(value: float, described: Input) -> str:
    """A number as this column's text, such as 12,5% or ($5). With a minus sign it would look like a formula."""
    unit = described.unit or ""
    digits = _digits(Decimal(repr(abs(value))).scaleb(2 * (unit == "%"))).replace(".", described.decimal or ".")
    size = digits + unit if unit == "%" else unit + digits
    return f"({size})" if value < 0 else size


def _digits(value: Decimal) -> str:
    """Never with three decimals, which could be taken for thousands."""
    return re.sub(r"(\.\d{3})$", r"\g<1>0", f"{value:f}")
