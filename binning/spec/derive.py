"""The `derive` setting: from named SQL expressions to the `Derived` columns of a spec. Import it only where needed,
since SQLGlot is slow to load.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import sqlglot
from sqlglot import exp

from binloom.binning.spec.expected import Expected
from binloom.binning.spec.formula import tree_of
from binloom.binning.spec.inputs import NUMERAL, Input, fold
from binloom.binning.spec.model import Derived
from binloom.binning.spec.values import MISSING_WORDS
from binloom.errors import InputError, suggest

_MAX_CHARACTERS = 20_000


def inlined(derive: Mapping[str, str]) -> dict[str, str]:
    """Each expression as it was typed, on one line, with those of the derived variables that it names written out."""
    names: dict[str, str] = {}
    for name in derive:
        if not fold(name) or names.setdefault(fold(name), name) != name:
            raise InputError(f"derive: {name!r} is blank, or repeats another name. Give each variable its own.")
    done: dict[str, str] = {}

    def written_out(name: str, users: tuple[str, ...]) -> str:
        if name in users:
            raise InputError(f"derive.{name} reads itself. If a column has that name, give the variable another.")
        if name not in done:
            text, end, pieces = derive[name], None, []
            used = {c.this.meta.get("start"): names.get(fold(c.name)) for c in _parsed(name, text).find_all(exp.Column)}
            for token in sqlglot.tokenize(text, "duckdb"):
                other, gap = used.get(token.start), " " * (end not in (None, token.start))
                end = token.end + 1
                pieces.append(gap + (f"({written_out(other, (*users, name))})" if other else text[token.start : end]))
            done[name] = "".join(pieces).rstrip("; ")
            if len(done[name]) > _MAX_CHARACTERS:
                raise InputError(f"derive.{name} is too long for the exports. Make it in the source.")
        return done[name]

    return {name: written_out(name, ()) for name in derive}


def read_by(derive: Mapping[str, str]) -> tuple[list[str], list[str]]:
    """The columns that the expressions read, and those of them that they give to date functions."""
    expressions = inlined(derive).values()
    columns = {fold(name): name for sql in expressions for name in _columns_read(sql)}
    dates = {fold(name) for sql in expressions for name in _dates_read(sql)}
    return [*columns.values()], [name for folded, name in columns.items() if folded in dates]


def _columns_read(sql: str) -> list[str]:
    return list(dict.fromkeys(c.name for c in sqlglot.parse_one(sql, read="duckdb").find_all(exp.Column, bfs=False)))


def _dates_read(sql: str) -> list[str]:
    """The columns that are given to a date function. They are read as dates even if they look like numbers."""
    found: list[str] = []
    for node in sqlglot.parse_one(sql, read="duckdb").walk():
        is_cast = isinstance(node, exp.Cast) and node.to.is_type("date")
        if is_cast or isinstance(node, exp.DateDiff | exp.MonthsBetween | exp.Year | exp.Month | exp.Extract):
            found += (name for part in node.iter_expressions() for name in _passed_on(part))
    return found


def check_roles(derive: Mapping[str, str], roles: Mapping[str, str]) -> None:
    """Of the columns that are no variables, an expression may read only the period."""
    taken = {fold(column): role for role, column in roles.items()}
    for name, sql in inlined(derive).items():
        if fold(name) in taken:
            raise InputError(f"derive.{name} has the name of the {taken[fold(name)]} column. Give it another.")
        for column in _columns_read(sql):
            if (role := taken.get(fold(column), "period")) != "period":
                raise InputError(f"derive.{name} reads the {role}, {column!r}, which is no fact about an applicant.")


def defined(
    derive: Mapping[str, str], inputs: Iterable[Input], expected: Callable[[str], Expected]
) -> Iterator[Derived]:
    """Each expression on the columns that training read. `expected` is what the settings say of any name."""
    columns = {fold(described.name): described for described in inputs}
    for name, sql in inlined(derive).items():
        if fold(name) in columns:
            raise InputError(f"derive.{name}: the data already has a column of that name. Give the variable another.")
        for column in _columns_read(sql):
            if fold(column) not in columns:
                hint = suggest(column, [*(described.name for described in columns.values()), *derive])
                raise InputError(f"derive.{name}: the data has no column {column!r}.{hint}")
        read = {described.name: described for described in (columns[fold(column)] for column in _columns_read(sql))}
        derived = Derived(name=name, sql=sql, columns={n: _codes(read[n], expected(n)) for n in sorted(read)})
        if (kind := tree_of(derived, read).type) != (expected(name).kind or kind):
            advice = "For levels, give texts from a CASE." if kind == "number" else "It can only be categorical."
            raise InputError(f"derive.{name} gives a {kind}, but its settings are for the other type. {advice}")
        yield derived


def _codes(described: Input, expected: Expected) -> tuple[float | str, ...]:
    """Of a column of text, only those count that would otherwise be missing."""
    if described.kind == "number":
        return tuple(float(word) if NUMERAL.fullmatch(word) else word for word in sorted(expected.words))
    return tuple(sorted(expected.words & {*MISSING_WORDS, *described.missing})) if described.kind == "text" else ()


def _parsed(name: str, text: str) -> Any:
    try:
        statements = [*filter(None, sqlglot.parse(text, read="duckdb"))]
    except sqlglot.errors.SqlglotError, RecursionError:
        statements = []
    tree = statements[0] if len(statements) == 1 else None
    if tree is None or tree.find(exp.Query, exp.Window, exp.AggFunc, exp.Alias, exp.Star) or not tree.find(exp.Column):
        example = "such as: installment * 12 / annual_inc"
        raise InputError(f"derive.{name}: {text!r} is not one SQL expression over a row's own columns, {example}")
    return tree


def _passed_on(node: Any) -> Iterator[str]:
    """The columns whose own values an expression may give."""
    if isinstance(node, exp.Column):
        yield node.name
    elif isinstance(node, exp.Paren | exp.Coalesce | exp.Nullif | exp.Least | exp.Greatest | exp.Case | exp.If):
        tested = node.this if isinstance(node, exp.Case | exp.If) else None
        yield from (name for part in node.iter_expressions() if part is not tested for name in _passed_on(part))
