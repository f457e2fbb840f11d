"""A SQL expression over one row's columns as a small typed tree, for whatever must work it out with no SQL engine.

A value is missing (None) if anything that it is made of is, except in `coalesce` and `if`. A condition is only ever
true or false: NOT is pushed down to the comparisons, and one with a missing side is false. So it is true exactly where
SQL's three-valued logic gives TRUE.
"""

import operator
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Literal

import sqlglot
from sqlglot import exp

from binloom.binning.spec.inputs import Input
from binloom.errors import InputError

#: A bare NULL has the type None, which goes with any other.
Type = Literal["number", "text", "date", "condition"] | None
#: A number of this size is no quantity: it is infinite, or stands for a special code that is a word.
LARGEST_QUANTITY = 1e300

_ARITHMETIC: dict[type, str] = {exp.Add: "+", exp.Sub: "-", exp.Mul: "*", exp.Div: "/"}
_EXACT = {"+": operator.add, "-": operator.sub, "*": operator.mul}
#: Each comparison, and its opposite.
_COMPARISONS: dict[type, tuple[str, str]] = {
    exp.EQ: ("=", "<>"),
    exp.NEQ: ("<>", "="),
    exp.LT: ("<", ">="),
    exp.LTE: ("<=", ">"),
    exp.GT: (">", "<="),
    exp.GTE: (">=", "<"),
}


class Inexpressible(InputError):
    """Part of an expression is more than the tree, or a format, can hold. The message names that part."""


@dataclass(frozen=True)
class Node:
    """`op` is one of these, and takes `args`:

    - column and constant, which have a `value` instead: the column's name, or a float, a text or None;
    - + - * /, abs, coalesce, if (condition, then, else), and number, which reads a text as one;
    - = <> < <= > >=, in and "not in" (a value, then constants), missing, and, or, not;
    - in a derived variable only: floor, least, greatest, and three that may give a missing value: sqrt, nonzero, and
      quantity (a column, then its special codes).
    """

    op: str
    type: Type
    args: tuple[Node, ...] = ()
    value: Any = None

    def walk(self) -> Iterator[Node]:
        yield self
        for arg in self.args:
            yield from arg.walk()

    @property
    def columns(self) -> list[str]:
        return sorted({node.value for node in self.walk() if node.op == "column"})


def parse_value(sql: str, inputs: Mapping[str, Input]) -> Node:
    """An expression in DuckDB's SQL that gives a number or a text. The keys of `inputs` are in lower case."""
    return Parser(inputs).value(sqlglot.parse_one(sql, read="duckdb"))


def parse_test(sql: str, inputs: Mapping[str, Input]) -> Node:
    """Likewise, a condition."""
    return Parser(inputs).test(sqlglot.parse_one(sql, read="duckdb"))


@dataclass(frozen=True)
class Parser:
    """Reads the user's conditions. `formula` adds what a derived variable may use."""

    inputs: Mapping[str, Input]

    def test(self, tree: Any, negated: bool = False) -> Node:
        """True where the tree is TRUE or, if `negated`, where it is FALSE."""
        negated ^= bool(tree.args.get("negate"))
        both, either = ("or", "and") if negated else ("and", "or")
        match tree:
            case exp.Paren() | exp.Not():
                return self.test(tree.this, negated ^ isinstance(tree, exp.Not))
            case exp.And() | exp.Or():
                parts = (self.test(part, negated) for part in tree.flatten())
                return _condition(both if isinstance(tree, exp.And) else either, *parts)
            case exp.Is(expression=exp.Null() | exp.Boolean() as state):
                is_null = isinstance(state, exp.Null)
                held = _condition("missing", self.value(tree.this)) if is_null else self.test(tree.this, not state.this)
                return _condition("not", held) if negated else held
            case exp.EQ(expression=exp.Boolean()) | exp.NEQ(expression=exp.Boolean()):
                return self.test(tree.this, negated ^ (tree.expression.this != isinstance(tree, exp.EQ)))
            case exp.Between() if not tree.args.get("symmetric"):
                return self.test(exp.and_(tree.this >= tree.args["low"], tree.this <= tree.args["high"]), negated)
            case exp.In() if tree.expressions:
                values = self.alike(tree, tree.this, *tree.expressions)
                if all(item.op == "constant" and item.type for item in values[1:]):
                    return _condition("not in" if negated else "in", *values)
                return self.test(exp.or_(*map(tree.this.eq, tree.expressions)), negated)
            case _ if type(tree) in _COMPARISONS:
                return _condition(_COMPARISONS[type(tree)][negated], *self.alike(tree, tree.this, tree.expression))
        raise Inexpressible(tree.sql("duckdb"))

    def value(self, tree: Any) -> Node:
        match tree:
            case exp.Paren():
                return self.value(tree.this)
            case exp.Null():
                return Node("constant", None)
            case exp.Literal():
                return Node("constant", "text", value=tree.name) if tree.is_string else _number(tree.name)
            case exp.Column() if described := self.inputs.get(tree.name.casefold()):
                if described.kind == "number" or described.kind == "text":
                    return Node("column", described.kind, value=described.name)
            case exp.Neg():
                return self.value(exp.Literal.number(0) - tree.this)
            case exp.Abs():
                return Node("abs", "number", self.alike(tree, tree.this, kind="number"))
            case exp.Cast() if tree.to.is_type("double") and not isinstance(tree, exp.TryCast):
                inner = self.value(tree.this)
                return Node("number", "number", (inner,)) if inner.type == "text" else inner
            case exp.Coalesce():
                values = self.alike(tree, tree.this, *tree.expressions)
                return Node("coalesce", _type(values), values)
            case exp.Nullif():
                return self.value(exp.case().when(tree.this.eq(tree.expression), exp.null()).else_(tree.this))
            case exp.Case() if not tree.this:
                branches = tree.args["ifs"]
                *results, node = self.alike(tree, *(b.args["true"] for b in branches), tree.args.get("default"))
                for branch, result in reversed([*zip(branches, results, strict=True)]):
                    node = Node("if", _type((result, node)), (self.test(branch.this), result, node))
                return node
            case _ if op := _ARITHMETIC.get(type(tree)):
                sides = self.alike(tree, tree.this, tree.expression, kind="number")
                if op in _EXACT and all(side.op == "constant" and side.type for side in sides):
                    return _number(_EXACT[op](*(Decimal(repr(side.value)) for side in sides)))  # 0.1 * 3 is 0.3 in SQL
                return Node(op, "number", sides)
        raise Inexpressible(tree.sql("duckdb"))

    def alike(self, whole: Any, *parts: Any, kind: Type = None) -> tuple[Node, ...]:
        """Values that must all be numbers, or all be texts."""
        values = tuple(self.value(part or exp.null()) for part in parts)
        if len({kind, *(value.type for value in values)} - {None}) > 1:
            raise Inexpressible(f"{whole.sql('duckdb')}, which mixes text with numbers")
        return values


def _condition(op: str, *args: Node) -> Node:
    return Node(op, "condition", args)


def _number(value: str | Decimal) -> Node:
    return Node("constant", "number", value=float(value))


def _type(values: tuple[Node, ...]) -> Type:
    return next((value.type for value in values if value.type), None)
