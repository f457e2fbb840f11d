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

from binloom.binning.spec import Spec, Variable, numerals
from binloom.binning.spec.expected import Expected
from binloom.binning.spec.inputs import NUMERAL, Input
from binloom.binning.spec.meaning import Cells
from binloom.binning.spec.values import PADDING, code_number, padding
from binloom.errors import InputError
from binloom.export.spellings import Keys, keys_of
from binloom.sql import render
from binloom.sql.compile import number, select
from binloom.sql.conditions import condition_columns, renamed

DIALECTS = {"duckdb", "postgres", "sqlite", "spark", "mysql"}
ALIASES = {"postgresql": "postgres", "mariadb": "mysql", "pyspark": "spark"}

#: MySQL has no infinity, and the largest double falls in the same bin.
_INFINITIES = {
    sign + word: float(f"{sign}{sys.float_info.max}") for sign in ("", "-") for word in ("inf", "Inf", "Infinity")
}


def export_sql(spec: Spec, version: int, id_column: str | None, table: str, dialect: str) -> str:
    """One SELECT of the id, each WOE, and the points and rule flags if there are any."""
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
    keys = {v.name: keys_of(spec, v.name) for v in spec.variables if v.type == "categorical"}
    columns = []
    for name in spec.by_name:
        # Qualified names, because SQLite takes a bare quoted name that it cannot find for a string.
        x, pad = f"t.{path(name)}", padding(spec.input_by_name[name].spelling)
        if name in keys:
            sql = fill("export/level", x=x, padding=pad, keys=keys[name])
        else:
            sql = fill("export/number", x=x, padding=PADDING, **_number_reading(spec, name))
        columns.append(f"{sql.strip()} AS {path(name)}")
    spec = spec.changed(live_rules={}) if spec.rule_set is None else spec
    tested = {name.casefold() for text in (*spec.live_rules.values(), *spec.scope) for name in condition_columns(text)}
    aliases = {name: f"_binloom_c{place}" for place, name in enumerate(sorted(tested))}
    for described in (described for described in spec.inputs if described.name.casefold() in tested):
        x, alias = f"t.{path(described.name)}", aliases[described.name.casefold()]
        columns.append(f"{_as_tested(spec, described, x, fill)} AS {path(alias)}")
    inputs = fill("export/inputs", id=id_column and f"t.{path(id_column)}", columns=columns, table=path(*parts))
    extras = {"rules": True, "reject": spec.rule_set is not None, "points": spec.scorecard, "scope": spec.scope}
    outputs = ["woe", *(name for name, has in extras.items() if has)]
    live = {name: renamed(text, aliases) for name, text in spec.live_rules.items()}
    portable = _by_keys(spec, keys).changed(live_rules=live, scope=tuple(renamed(text, aliases) for text in spec.scope))
    query = select(portable, version, outputs, [id_column] if id_column else [], "binloom_inputs", True)
    rest = _translated(query, dialect)
    rest = f",{rest.removeprefix('WITH')}" if spec.scorecard else f"\n{rest}"
    return f"-- binloom version {version}, spec hash {spec.hash}\n{inputs}{rest}\n"


def _as_tested(spec: Spec, described: Input, x: str, fill: Callable[..., str]) -> str:
    """The column `x` as the user's own conditions see it in `score`: with its levels, and not their keys."""
    name, pad = described.name, padding(described.spelling)
    if described.kind == "number":
        return fill("export/number", x=x, padding=PADDING, **_number_reading(spec, name)).strip()
    if described.kind != "text":
        return fill("export/date", x=x).strip() if described.kind == "date" else x
    keys = keys_of(spec, name)
    levels = {key: level for level, listed in keys.by_level.items() if level for key in listed}
    key = fill("export/level", x=x, padding=pad, keys=keys).strip()
    typed = fill("export/level", x=x, padding=pad, keys=replace(keys, any_case=False, has_numbers=True)).strip()
    return fill("export/tested", key=key, levels={"true": "True", "false": "False"} | levels, typed=typed).strip()


def _translated(query: str, dialect: str) -> str:
    try:
        tree = sqlglot.parse_one(query, read="duckdb")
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

    variables = (
        Variable(name=v.name, type=v.type, bins=tuple(keyed(b, v.name, b.levels) for b in v.bins))
        for v in spec.variables
    )
    rules = tuple(keyed(rule, rule.variable, rule.levels) for rule in spec.rules)
    return spec.changed(variables=tuple(variables), rules=rules)


def _number_reading(spec: Spec, name: str) -> dict[str, Any]:
    """What `export/number.sql` needs to know."""
    described, codes = (
        spec.input_by_name[name],
        [*map(code_number, spec.by_name[name].codes if name in spec.by_name else ())],
    )
    mark, unit = described.decimal or ".", described.unit or ""
    words = defaultdict(list)
    for word, value in (Cells(name, Expected.by_spec(spec, name), "text").number_words(()) | _INFINITIES).items():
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
        "missing": [number(value) for value in described.missing_numbers if value not in codes],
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
