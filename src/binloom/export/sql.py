"""The query that `score` runs, for a warehouse: the same expressions, after a step that does the readers' job."""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from itertools import pairwise, product
from typing import Any

import numpy as np
import pyarrow as pa
import sqlglot

from binloom.binning.spec import Rule, Spec, Variable, columns_of, numerals
from binloom.binning.spec.expression import Node
from binloom.binning.spec.inputs import NUMERAL
from binloom.binning.spec.values import PADDING, padding
from binloom.errors import InputError
from binloom.export import dates
from binloom.export.card import Card, Column
from binloom.export.conditions import spelled_out
from binloom.export.spellings import Keys
from binloom.sql import derived, ident, render
from binloom.sql.compile import number, select
from binloom.sql.conditions import renamed

DIALECTS = {"duckdb", "postgres", "sqlite", "spark", "mysql"}
ALIASES = {"postgresql": "postgres", "mariadb": "mysql", "pyspark": "spark"}

#: Each reason uses the one before it once for every variable. These engines would copy the whole step into each use,
#: unless it ends like this.
_FENCES = {"postgres": "OFFSET 0", "sqlite": "LIMIT -1 OFFSET 0", "mysql": f"LIMIT {2**63 - 1} OFFSET 0"}
#: MySQL has no infinity, and the largest double falls in the same bin.
_INFINITIES = {
    sign + word: float(f"{sign}{sys.float_info.max}") for sign in ("", "-") for word in ("inf", "Inf", "Infinity")
}


def export_sql(
    spec: Spec, version: int, id_column: str | None, table: str, dialect: str, output: str | None = None
) -> str:
    """One SELECT of what `score` writes for this `output`. See `Card.output` for the default."""
    card = Card(spec, version, id_column, output)
    dialect = ALIASES.get(dialect.lower(), dialect.lower())
    if dialect not in DIALECTS:
        raise InputError(f"There is no dialect {dialect!r}. Choose from {', '.join(sorted(DIALECTS))}.")
    if not all(parts := table.split(".")):
        raise InputError(f"{table!r} is not a table's name. Give one such as applications or risk.applications.")

    def path(*names: str) -> str:
        return ".".join(sqlglot.exp.to_identifier(name, quoted=True).sql(dialect) for name in names)

    def quoted(*texts: str, between: str = ", ") -> str:
        return between.join(sqlglot.exp.Literal.string(text).sql(dialect) for text in texts)

    fill = partial(render, dialect=dialect, quoted=quoted, numeral=NUMERAL.pattern)

    def portable(condition: str) -> str:
        return renamed(condition if dialect == "duckdb" else spelled_out(condition, card.tested), aliases)

    fence = _FENCES.get(dialect, "") if "reasons" in card.outputs or card.derived else ""
    binned = [card.columns[name] for name in columns_of(card.variables) if name not in card.derived]
    sources = {name: card.columns[name] for name in spec.sources(card.derived)}
    texts = {name.casefold(): column.input for name, column in sources.items() if column.input.kind == "text"}
    tested = {folded: known for folded, known in (card.tested | texts).items() if known.name not in card.derived}
    aliases = {name: f"_binloom_c{place}" for place, name in enumerate(sorted(tested))}
    aliases |= {name.casefold(): name for name in card.derived}
    dated = {f"_binloom_d{i}": c.dates for i, c in enumerate(sources.values()) if c.input.kind == "date"}
    read = {c.name: c for c in (*binned, *(c for c in sources.values() if c.input.kind == "number"))}
    # Qualified names, because SQLite takes a bare quoted name that it cannot find for a string.
    columns = [f"{_read(column, f't.{path(name)}', fill)} AS {path(name)}" for name, column in read.items()]
    for folded, known in tested.items():
        sql = _as_tested(card.columns[known.name], f"t.{path(known.name)}", fill)
        columns.append(f"{sql} AS {path(aliases[folded])}")
    for alias, own in dated.items():
        columns.append(f"{fill('export/date_cell', x=f't.{path(own.input.name)}').strip()} AS {alias}")
    passed = id_column and f"t.{path(id_column)}"
    inputs = fill("export/inputs", id=passed, columns=columns, table=path(*parts), fence=fence)
    if card.derived:
        names = {name: ident(aliases[name.casefold()] if name.casefold() in texts else name) for name in sources}
        values = {name: _derived(one.tree, names, dialect) for name, one in card.derived.items()}
        layout = {"replacements": dates.REPLACEMENTS, "pivot": dates.PIVOT}
        inputs += fill("export/derived", dates=dated, values=values, path=path, fence=fence, **layout).strip()
    keys = {column.name: column.keys for column in binned if column.input.kind == "text"}
    live = {name: portable(text) for name, text in card.live_rules.items()}
    keyed = _by_keys(spec, keys).changed(live_rules=live, scope=tuple(map(portable, spec.scope)))
    query = select(
        keyed,
        version,
        card.outputs,
        [id_column] if id_column else [],
        "binloom_derived" if card.derived else "binloom_inputs",
    )
    rest = _translated(query, dialect, fence)
    rest = f",{rest.removeprefix('WITH')}" if "points" in card.outputs else f"\n{rest}"
    return f"-- binloom version {version}, spec hash {spec.hash}\n{inputs}{rest}\n"


def _read(column: Column, x: str, fill: Callable[..., str]) -> str:
    """The column `x` as a number, or as the key of its level."""
    if column.input.kind == "number":
        return fill("export/number", x=x, padding=PADDING, **_number_reading(column)).strip()
    return fill("export/level", x=x, padding=padding(column.input.spelling), keys=column.keys).strip()


def _as_tested(column: Column, x: str, fill: Callable[..., str]) -> str:
    """The column `x` as the user's own conditions see it in `score`: with its levels, and not their keys."""
    described, pad = column.input, padding(column.input.spelling)
    if described.kind == "number":
        return _read(column, x, fill)
    if described.kind != "text":
        return fill("export/date", x=x).strip() if described.kind == "date" else x
    keys, key = column.keys, _read(column, x, fill)
    levels = {key: level for level, listed in keys.by_level.items() if level for key in listed}
    typed = fill("export/level", x=x, padding=pad, keys=replace(keys, any_case=False, has_numbers=True)).strip()
    return fill("export/tested", key=key, levels={"true": "True", "false": "False"} | levels, typed=typed).strip()


def _derived(tree: Node, columns: Mapping[str, str], dialect: str) -> str:
    """A derived variable. Only DuckDB and Spark can come to NaN: the others give NULL, or stop at the overflow."""
    sql, exp = derived.portable(tree, columns), sqlglot.exp
    is_guarded = tree.type == "number" and dialect in ("duckdb", "spark")
    parsed = sqlglot.parse_one(f"NULLIF({sql}, 'NaN'::DOUBLE)" if is_guarded else sql, read="duckdb")
    for extreme in parsed.find_all(exp.Least, exp.Greatest) if dialect in ("sqlite", "mysql") else ():
        extreme.set("ignore_nulls", False)  # there are none
    for text in list(parsed.find_all(exp.Literal)) if dialect == "mysql" else ():
        if text.is_string and not isinstance(text.parent, exp.Cast):  # or it would take 'e' for 'E'
            text.replace(exp.cast(text, "binary"))
    return parsed.sql(dialect)


def _translated(query: str, dialect: str, fence: str) -> str:
    tree = sqlglot.parse_one(query, read="duckdb")
    for step in tree.find_all(sqlglot.exp.CTE) if fence else ():
        ending = sqlglot.parse_one(f"SELECT 1 {fence}", read=dialect).args
        step.this.args.update(limit=ending.get("limit"), offset=ending["offset"])
        for least in step.find_all(sqlglot.exp.Least):
            least.set("ignore_nulls", False)  # there are none, and SQLite's way to ignore them repeats every argument
    try:
        text = tree.sql(dialect, pretty=True, max_text_width=160, unsupported_level=sqlglot.ErrorLevel.RAISE)
    except sqlglot.UnsupportedError as error:
        raise InputError(f"A condition in rules.live or `where` cannot be written for {dialect}: {error}") from None
    # SQLGlot starts a line at each THEN. A bin reads better on one.
    starts = [token.start for token in sqlglot.tokenize(text, dialect) if token.token_type == sqlglot.TokenType.THEN]
    return " ".join(text[start:end].rstrip() for start, end in pairwise([0, *starts, len(text)]))


def _by_keys(spec: Spec, keys: Mapping[str, Keys]) -> Spec:
    """The spec, with the keys of each level and categorical special code in its place."""

    def keyed(item: Any, name: str, levels: Iterable[str]) -> Any:
        if name not in keys:
            return item
        named = [*levels] if item.code is None else [str(item.code)]
        return item.model_copy(update={"code": None, "levels": [k for n in named for k in keys[name].by_level[n]]})

    def variable(v: Variable) -> Variable:
        if v.axes:
            return v.model_copy(update={"axes": tuple(map(variable, v.axes))})
        return v.with_bins(keyed(b, v.name, b.levels) for b in v.bins)

    def rule(r: Rule) -> Any:
        return keyed(r, r.variable, r.levels).model_copy(update={"also": r.also and rule(r.also)})

    card = spec.scorecard
    card = card and card.model_copy(update={"interactions": tuple(map(variable, card.interactions))})
    return spec.changed(
        variables=tuple(map(variable, spec.variables)), rules=tuple(map(rule, spec.rules)), scorecard=card
    )


def _number_reading(column: Column) -> dict[str, Any]:
    """What `export/number.sql` needs to know."""
    name, described, codes = column.name, column.input, column.code_numbers
    mark, unit = described.decimal or ".", described.unit or ""
    words = defaultdict(list)
    for word, value in (column.words | _INFINITIES).items():
        if not value or value in codes or unit != "%":
            words["NULL" if value is None else number(value)].append(word)
    separators = numerals.SEPARATORS + ("," if mark == "." else ".")
    replacements, shapes = numerals.replacements(mark), _signs(unit)
    marks = f"the decimal mark {mark!r}" if described.decimal else "no comma that could be a decimal mark"
    return {
        "label": f"Column {name!r}",
        "form": f"{marks} and {f'the unit {unit}' if unit else 'no unit'}, but has",
        "mark": mark,
        "mark_is_open": not described.decimal,
        "point_is_open": described.whole and not described.decimal,
        "unit": unit,
        "words": words,
        "missing": [*map(number, column.missing_numbers)],
        "max_fraction": number(described.max_fraction or 0),
        "spared": [*map(number, [*codes, *described.missing_numbers])],
        "separators": separators,
        "digits_pattern": numerals.digits_pattern(mark, separators),
        "replacements": {old: new for old, new in replacements.items() if old in separators + mark},
        "exponent": replacements.get(unit),
        "shapes": shapes,
        "affixes": "".join(sorted({*"".join(shapes)} - {"9"})),
    }


def _signs(unit: str) -> dict[str, int]:
    """The ways to write 9 or minus 9 in this unit, such as ($9), each with its sign."""
    amounts = [f"{unit}-9", f"{unit}(9", *([] if unit == "%" else ["9"])]
    amounts += [shape for gap in ("", *numerals.SPACES) if unit for shape in (f"{unit}{gap}9", f"9{gap}{unit}")]
    texts = pa.array(sorted({*map("".join, product(["", *"+-−("], amounts, ["", *")-"]))}))
    shapes = numerals.Survey(texts, np.ones(len(texts), np.int64)).numbers.to_pylist()
    return {shape: -1 if {*shape} & {*"-−("} else 1 for shape in shapes}
