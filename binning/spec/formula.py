"""A derived variable's expression as a tree of a few steps that every engine takes alike, to the last bit.

Every number is a double. A date is the number yyyymmdd, and each date function is arithmetic on that, so engines
differ only in how they read a date.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from itertools import islice
from math import isfinite
from typing import Any

import sqlglot
from sqlglot import exp

from binloom.binning.spec.expression import Inexpressible, Node, Parser
from binloom.binning.spec.inputs import Input
from binloom.binning.spec.model import Derived
from binloom.binning.spec.values import BOOLEANS, code_number
from binloom.errors import InputError

ALLOWED = (
    "+ - * /, abs, sqrt, floor, ceil, round, least, greatest, coalesce, nullif, CASE, comparisons, IN, BETWEEN, "
    "IS NULL, AND, OR, NOT, date_diff of 'day', 'month' or 'year', months_between, year, month and DATE '2020-01-31'"
)
#: Python, SQLite and PMML evaluators each limit how long and how deep an expression may be.
MAX_STEPS, MAX_DEPTH = 5000, 80

_NULL = Node("constant", None)
_TESTS = exp.Predicate, exp.Connector, exp.Not
_INEXACT = exp.Ln, exp.Log, exp.Exp, exp.Pow
_ORDERS, _EQUALITIES = ("<", "<=", ">", ">="), ("eq", "neq", "in")
_KINDS = {"number": "a number", "text": "text", "date": "a date", "id": "the id"}


def tree_of(derived: Derived, inputs: Mapping[str, Input]) -> Node:
    """The tree, whose type is number or text. `inputs` describes the columns by name."""
    parser = _FormulaParser({name.casefold(): inputs[name] for name in derived.columns}, derived.columns)
    try:
        tree = parser.value(sqlglot.parse_one(derived.sql, read="duckdb"))
        is_long = any(islice(tree.walk(), MAX_STEPS, None)) or _depth(tree) > MAX_DEPTH
    except RecursionError:
        is_long = True
    except Inexpressible as part:
        kinds = ", ".join(f"{name} is {_KINDS[inputs[name].kind]}" for name in derived.columns)
        advice = f"Here {kinds}. An expression may use {ALLOWED}."
        raise InputError(f"derive.{derived.name} cannot use {part}. {advice}") from None
    if is_long:
        raise InputError(f"derive.{derived.name} is too long for the exports. Use IN lists, or make it in the source.")
    if tree.type not in ("number", "text"):
        found = "a date. Take its year or month, or a date_diff" if tree.type else "only NULL"
        raise InputError(f"derive.{derived.name} must give a number or a text, but gives {found}.")
    return tree


@dataclass(frozen=True)
class _FormulaParser(Parser):
    codes: Mapping[str, tuple[float | str, ...]]

    def test(self, tree: Any, negated: bool = False) -> Node:
        if not isinstance(tree, (*_TESTS, exp.Paren)):
            return self._flag(tree, negated)
        node = super().test(tree, negated)
        if node.op in _ORDERS and any(arg.type == "text" for arg in node.args):
            raise Inexpressible(f"{_shown(tree)}, since engines put texts in different orders")
        return _seeing_codes(node)

    def value(self, tree: Any) -> Node:
        match tree:
            case exp.Column() if not tree.table and (described := self.inputs.get(tree.name.casefold())):
                return self._column(described)
            case _ if isinstance(tree, _TESTS):
                return _if(self.test(tree), _constant(1), _if(self.test(tree, negated=True), _constant(0), _NULL))
            case exp.Boolean():
                return _constant(tree.this)
            case exp.If():
                return self.value(exp.Case(ifs=[tree], default=tree.args.get("false")))
            case exp.Case() if tree.this:
                ifs = [exp.If(this=tree.this.eq(branch.this), true=branch.args["true"]) for branch in tree.args["ifs"]]
                return self.value(exp.Case(ifs=ifs, default=tree.args.get("default")))
            case exp.Least() | exp.Greatest():
                values = self.alike(tree, tree.this, *tree.expressions)
                if (kind := next((value.type for value in values if value.type), None)) != "text":
                    return Node(tree.key, kind, values) if values[1:] else values[0]
            case exp.Cast() if tree.to.is_type("date"):
                return self._date(tree, tree.this)
            case exp.Cast() if tree.to.is_type("double"):
                return self.alike(tree, tree.this, kind="number")[0]
            case _ if isinstance(tree, _INEXACT):
                raise Inexpressible(
                    f"{_shown(tree)}, since engines differ in its last digit. Bins follow the order of values, so a "
                    "logarithm, exponential or power of the whole would not change them. For a square, write x * x"
                )
            case _:
                node = self._of_dates(tree) or self._of_numbers(tree) or super().value(tree)
                if node.op != "constant" or node.type != "number" or isfinite(node.value):
                    return node
        raise Inexpressible(_shown(tree))

    def alike(self, whole: Any, *parts: Any, kind: Any = None) -> tuple[Node, ...]:
        """A text beside a date is one, and beside a numeric column it may be one of its special codes."""
        values = [self.value(part or exp.null()) for part in parts]
        words = {code for value in values if value.op == "quantity" for code in self.codes[value.args[0].value]}
        are_dates = kind == "date" or any(value.type == "date" for value in values)
        for place, value in enumerate(values):
            if value.op == "constant" and value.type == "text" and are_dates:
                values[place] = _date_constant(value.value)
            elif value.op == "constant" and value.type == "text" and value.value in words and whole.key in _EQUALITIES:
                values[place] = _constant(code_number(value.value))
        if len(kinds := {str(k) for k in (kind, *(value.type for value in values)) if k}) > 1:
            raise Inexpressible(f"{_shown(whole)}, which mixes {' with '.join(_KINDS[k] for k in sorted(kinds))}")
        return tuple(values)

    def _column(self, described: Input) -> Node:
        if described.kind == "id":
            raise Inexpressible(described.name)
        column = Node("column", described.kind, value=described.name)
        if described.kind != "number":
            return column
        codes = (_constant(code) for code in self.codes[described.name] if not isinstance(code, str))
        return _step("quantity", column, *codes)

    def _flag(self, tree: Any, negated: bool) -> Node:
        """A value as a condition: a number that is not 0, or a word such as true or yes."""
        value = self.value(tree)
        if value.type == "date":
            raise Inexpressible(f"{_shown(tree)} as a condition")
        if value.type != "text":
            return _seeing_codes(Node("=" if negated else "<>", "condition", (value, _constant(0))))
        words = sorted({spell(pair[negated]) for pair in BOOLEANS for spell in (str, str.title, str.upper)})
        return Node("in", "condition", (value, *(Node("constant", "text", value=word) for word in words)))

    def _of_numbers(self, tree: Any) -> Node | None:
        if isinstance(tree, exp.Div):
            top, bottom = self.alike(tree, tree.this, tree.expression, kind="number")
            return _step("/", top, bottom if bottom.op == "constant" and bottom.value else _step("nonzero", bottom))
        if not isinstance(tree, exp.Sqrt | exp.Floor | exp.Ceil | exp.Round):
            return None
        (x,), digits = self.alike(tree, tree.this, kind="number"), tree.args.get("decimals")
        if isinstance(tree, exp.Round):
            places = self.value(digits) if digits else _constant(0)
            if places.op != "constant" or places.value not in range(-15, 16):
                raise Inexpressible(f"{_shown(tree)}, whose digits must be a whole number from -15 to 15")
            return _rounded(x, int(places.value))
        if digits or tree.args.get("to"):
            raise Inexpressible(_shown(tree))
        return _step("-", 0, _step("floor", _step("-", 0, x))) if isinstance(tree, exp.Ceil) else _step(tree.key, x)

    def _of_dates(self, tree: Any) -> Node | None:
        match tree:
            case exp.Year() | exp.Month() | exp.Extract():
                part, of = (tree.name.lower(), tree.expression) if tree.key == "extract" else (tree.key, tree.this)
                day = self._date(tree, of)
                month = _step("-", _whole(day, 100), _step("*", _years(day), 100))
                return {"year": _years(day), "month": month}.get(part)
            case exp.DateDiff() | exp.MonthsBetween():
                unit = tree.text("unit").lower().removesuffix("s") if tree.key == "datediff" else "month"
                if count := {"day": _days, "month": _months, "year": _years}.get(unit):
                    return _step("-", *(count(self._date(tree, side)) for side in (tree.this, tree.expression)))
            case exp.Sub():
                sides = self.alike(tree, tree.this, tree.expression)
                if any(side.type == "date" for side in sides):
                    return _step("-", *map(_days, sides))
                if any(side.type == "text" for side in sides):
                    raise Inexpressible(f"{_shown(tree)}, which subtracts text")
                return _step("-", *sides)
        return None

    def _date(self, whole: Any, part: Any) -> Node:
        return self.alike(whole, part, kind="date")[0]


def _shown(tree: Any) -> str:
    return "months_between" if isinstance(tree, exp.MonthsBetween) else tree.sql("duckdb")


def _depth(node: Node) -> int:
    return 1 + max(map(_depth, node.args), default=0)


def _seeing_codes(test: Node) -> Node:
    """A column that is compared as it stands has its special codes."""
    if test.op == "not":
        return replace(test, args=(_seeing_codes(test.args[0]),))
    return replace(test, args=tuple(arg.args[0] if arg.op == "quantity" else arg for arg in test.args))


def _constant(value: float) -> Node:
    return Node("constant", "number", value=float(value))


def _date_constant(text: str) -> Node:
    with suppress(ValueError):
        day = date.fromisoformat(text)
        return Node("constant", "date", value=day.year * 1e4 + day.month * 100 + day.day)
    raise Inexpressible(f"{text!r} as a date, which is written as '2020-01-31'")


def _step(op: str, *args: Node | float) -> Node:
    nodes = tuple(arg if isinstance(arg, Node) else _constant(arg) for arg in args)
    if op == "-" and all(node.op == "constant" and node.type for node in nodes):  # such as -9
        return _constant(nodes[0].value - nodes[1].value)
    return Node(op, "number", nodes)


def _if(test: Node, then: Node, otherwise: Node) -> Node:
    return Node("if", "number", (test, then, otherwise))


def _whole(x: Node, divisor: float) -> Node:
    return _step("floor", _step("/", x, divisor))


def _rounded(x: Node, digits: int) -> Node:
    """Halves go away from zero."""
    (up, down), scale = ("*", "/") if digits > 0 else ("/", "*"), 10 ** abs(digits)
    size = _step("abs", _step(up, x, scale) if digits else x)
    sign = _if(Node("<", "condition", (x, _constant(0))), _constant(-1), _constant(1))
    whole = _step("*", sign, _step("floor", _step("+", size, 0.5)))
    return _step(down, whole, scale) if digits else whole


def _years(day: Node) -> Node:
    return _whole(day, 10_000)


def _months(day: Node) -> Node:
    """12 times the year, plus the month."""
    return _step("-", _whole(day, 100), _step("*", _years(day), 88))


def _days(day: Node) -> Node:
    """Days since a fixed day. Years are taken to start in March, so that a leap day is the last of its year."""
    year, month = _years(_step("-", day, 300)), _step("-", _months(day), 3)
    leap_days = _step("+", _step("-", _whole(year, 4), _whole(year, 100)), _whole(year, 400))
    # Twelve months of 30 7/12 days would make a year of 367.
    before = _step("-", _whole(_step("+", _step("*", month, 367), 7), 12), _step("*", year, 2))
    return _step("+", _step("+", before, leap_days), _step("-", day, _step("*", _whole(day, 100), 100)))
