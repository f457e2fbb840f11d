"""The user's conditions, with what DuckDB does unasked written out, so that they mean the same outside it."""

from collections.abc import Iterator, Mapping
from typing import Any

import sqlglot
from sqlglot import exp

from binloom.binning.spec.inputs import NUMERAL, Input
from binloom.binning.spec.values import BOOLEANS

_TRUE = sorted({spell(true) for true, _ in BOOLEANS for spell in (str, str.title, str.upper)})
_ARITHMETIC = exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Neg, exp.Abs, exp.Paren


def spelled_out(condition: str, inputs: Mapping[str, Input]) -> str:
    """The keys of `inputs` are in lower case."""
    tree = exp.paren(sqlglot.parse_one(condition, read="duckdb"))
    for column in list(tree.find_all(exp.Column)):
        _convert(column, inputs[column.name.casefold()].kind)
    _guard_divisions(tree)
    return tree.this.sql("duckdb", comments=False)


def constants(condition: str, name: str) -> Iterator[str]:
    """The numbers and texts that a condition sets beside this column."""
    for column in sqlglot.parse_one(condition, read="duckdb").find_all(exp.Column):
        if column.name.casefold() == name.casefold() and (test := column.find_ancestor(exp.Predicate)):
            yield from ("-" * isinstance(item.parent, exp.Neg) + item.name for item in test.find_all(exp.Literal))


def _convert(column: exp.Column, kind: str) -> None:
    """DuckDB converts a text to compare it with a number, and either to use it as true or false."""
    whole: Any = column
    while isinstance(whole.parent, exp.Paren):
        whole = whole.parent
    user = whole.parent
    others = [part for part in user.iter_expressions() if part is not whole] if isinstance(user, exp.Predicate) else []
    booleans = [part for part in others if isinstance(part, exp.Boolean)]
    is_flag = user is None or isinstance(user, exp.Connector | exp.Not) or (booleans and isinstance(user, exp.Is))
    is_flag = is_flag or (isinstance(user, exp.If) and whole is user.this and not user.parent.this)  # type: ignore[union-attr]
    if kind == "text" and (is_flag or booleans):
        column.replace(exp.paren(column.isin(*_TRUE)))
    elif kind == "text" and any(part.is_number for part in others):
        column.replace(exp.cast(column, "double"))
    elif kind == "number" and is_flag:
        column.replace(exp.paren(column.neq(0)))
    elif kind == "number":
        for part in others:
            if isinstance(part, exp.Boolean) or (part.is_string and NUMERAL.fullmatch(part.name)):
                part.replace(exp.Literal.number(part.name if part.is_string else int(part.this)))


def _guard_divisions(tree: Any) -> None:
    """In DuckDB 1 / 0 is infinite, and 0 / 0 is over every number whatever is then done to it. Elsewhere they are NULL
    or an error, so vast numbers stand in for them.
    """
    divisions = [(division, division.right) for division in tree.find_all(exp.Div) if division.right.find(exp.Column)]
    for division, divisor in reversed(divisions):
        division.set("expression", exp.case().when(divisor.eq(0), "1e-100").else_(divisor))
        whole = division
        while isinstance(whole.parent, _ARITHMETIC):
            whole = whole.parent
        vast = exp.case().when(exp.and_(division.left.eq(0), divisor.eq(0)), "1e300").else_("0")
        total = whole.replace(exp.Add(expression=vast))
        total.set("this", whole)
