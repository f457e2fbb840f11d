"""Acceptance rows: made-up inputs on and beside every edge, with what `score` gives for them."""

import json
import math
import re
import tempfile
from collections.abc import Callable, Iterator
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
from binloom.binning.spec.inputs import NUMERAL, Input
from binloom.binning.spec.values import BOOLEANS, level_text
from binloom.errors import InputError
from binloom.export.card import Card, Column
from binloom.export.conditions import constants, spelled_out
from binloom.readers.opening import opened
from binloom.readers.request import scoring_request
from binloom.settings import Settings
from binloom.sql.scored import scored
from binloom.store import Version

ENDINGS = (".csv", ".json", ".parquet")
#: Rows whose cells are all drawn at random: how many are tried, and how many are kept besides each grade's extremes.
_TRIED, _KEPT = 2000, 50

#: How often the search for the turn of a condition narrows, a hundredfold each time after the first.
_NARROWINGS = 4

Row = dict[str, Any]


def acceptance_rows(card: Card, version: Version, settings: Settings) -> pa.Table:
    """One column at a time takes each of its cells. The others are those of an applicant who, if one can be found,
    passes the rules and is in scope, so that every rule's edge shows in `reject`.
    """
    cells = {name: list(dict.fromkeys(_cells(card, column))) for name, column in card.columns.items()}
    random = Random(0)
    mixed = [{name: random.choice(choices) for name, choices in cells.items()} for _ in range(_TRIED)]
    tried = _scored(card, version, settings, _table(card, mixed)).to_pandas()
    ordinary = mixed[tried.filter(["reject", "out_of_scope"]).sum(axis="columns").idxmin()]
    for name, value in _turning_points(card, ordinary, partial(_scored, card, version, settings)):
        cells[name].append(value)
    cases = [(f"{name}: {cell!r}", ordinary | {name: cell}) for name in cells for cell in cells[name]]
    places = list(range(_KEPT))
    if "points" in card.outputs:
        scores = tried["score"].groupby(tried["grade"] if card.grades else lambda _: 0)
        places += [*scores.idxmin(), *scores.idxmax()]
    cases += [("mixed", mixed[place]) for place in dict.fromkeys(places)]
    inputs = _table(card, [row for _, row in cases])
    outputs = _scored(card, version, settings, inputs).drop_columns("spec_version")
    about = {"acceptance_case": [case for case, _ in cases]}
    about |= {"spec_version": [card.version] * len(cases), "spec_hash": [card.spec.hash] * len(cases)}  # type: ignore[list-item]
    expected = {f"expected_{name}": outputs[name] for name in outputs.column_names}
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
    request = scoring_request(version, card.columns, filter(None, [card.id]), dict.fromkeys(card.tested, True))
    with tempfile.TemporaryDirectory() as scratch, opened(rows, request, settings, Path(scratch)) as (db, _):
        try:
            return pa.Table.from_batches(batch for batch, _ in scored(db, card.spec, card.version, card.outputs, []))
        except (duckdb.DataError, duckdb.BinderException) as error:
            found = f"A live rule or `where` fails on made-up cells: {str(error).splitlines()[0]}."
            raise InputError(f"{found} Export without --acceptance, and check it on a scored file.") from None


def _turning_points(card: Card, row: Row, score: Callable[[pa.Table], pa.Table]) -> list[tuple[str, float | str]]:
    """Cells just either side of where a condition turns, with the rest of the row held still.

    No constant marks the place in a condition such as `debt / income > 0.5`, so it is searched for.
    """
    numeric = [tested.name for tested in card.tested.values() if tested.kind == "number"]
    sizes = 10.0 ** np.arange(-6, 13)
    spans = [(name, np.concatenate([-sizes[::-1], sizes])) for name in numeric]

    def cell(name: str, value: float) -> float | str:
        return _written(float(value), card.columns[name].input) if card.columns[name].is_text else float(value)

    for _ in range(_NARROWINGS):
        if not spans:
            return []
        cases = [row | {name: cell(name, value)} for name, values in spans for value in values]
        flags = score(_table(card, cases)).to_pandas().filter(regex="^reject|^out_of_scope$").to_numpy()
        parts = np.split(flags, np.cumsum([len(values) for _, values in spans])[:-1])
        spans = [
            (name, np.linspace(values[place], values[place + 1], 101))
            for (name, values), part in zip(spans, parts, strict=True)
            for place in np.flatnonzero((part[1:] != part[:-1]).any(axis=1))
        ]
    # A step clear of the turn, where engines that round differently still agree.
    ends = [(name, end) for name, values in spans for end in (2 * values[0] - values[-1], 2 * values[-1] - values[0])]
    return [(name, cell(name, float(f"{end:.10g}"))) for name, end in ends]


def _cells(card: Card, column: Column) -> Iterator[float | str | None]:
    conditions = (spelled_out(sql, card.tested) for sql in (*card.live_rules.values(), *card.spec.scope))
    named = [text for sql in conditions for text in constants(sql, column.name)]
    if column.input.kind == "number":
        edges = [b.lower for b in column.bins] + [float(text) for text in named if NUMERAL.fullmatch(text)]
        edges += [edge for r in card.spec.rules if r.variable == column.name for edge in (r.at_least, r.below)]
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
