"""A derived variable's tree as SQL. The flows, the estimators and the SQL export all work it out from this."""

from collections.abc import Mapping

from binloom.binning.spec import Derived
from binloom.binning.spec.expression import LARGEST_QUANTITY, Node
from binloom.binning.spec.formula import tree_of
from binloom.binning.spec.inputs import Input
from binloom.binning.spec.values import number_text
from binloom.sql import ident, literal


def on_typed_columns(derived: Derived, inputs: Mapping[str, Input]) -> tuple[str, Input]:
    """DuckDB's SQL for it, on columns as the readers leave them, and the description of what that gives."""
    tree, columns = tree_of(derived, inputs), {}
    for name in derived.columns:
        x = ident(name)
        columns[name] = (
            f"(year({x}) * 10000 + month({x}) * 100 + day({x}))::DOUBLE" if inputs[name].kind == "date" else x
        )
    if tree.type == "text":
        return portable(tree, columns), Input(name=derived.name, kind="text")
    # Adding zero turns -0.0 into 0.
    return f"nullif({portable(tree, columns)} + 0e0, 'nan'::DOUBLE)", Input(name=derived.name, kind="number")


def portable(node: Node, columns: Mapping[str, str]) -> str:
    """SQL that SQLGlot can translate for any engine. `columns` has SQL for each column, with a date as yyyymmdd."""
    if node.op == "column":
        return columns[node.value]
    if node.op == "constant":
        return "NULL" if node.value is None else literal(node.value)
    if node.op == "if":
        branches = []
        while node.op == "if":
            branches.append(f"WHEN {portable(node.args[0], columns)} THEN {portable(node.args[1], columns)}")
            node = node.args[2]
        return f"CASE {' '.join(branches)}{f' ELSE {portable(node, columns)}' if node.type else ''} END"
    args = _arguments(node, columns)
    first, rest, listed = args[0], ", ".join(args[1:]), ", ".join(args)
    match node.op:
        case "quantity":
            is_no_code = f" AND {first} NOT IN ({rest})" if rest else ""
            return f"CASE WHEN ABS({first}) < {LARGEST_QUANTITY}{is_no_code} THEN {first} END"
        case "least" | "greatest":  # engines disagree on whether to pass over NULL
            known = (f"{sql} IS NOT NULL" for sql, arg in zip(args, node.args, strict=True) if not _is_plain(arg))
            return f"CASE WHEN {' AND '.join(known) or '1 = 1'} THEN {node.op.upper()}({listed}) END"
        case "in" | "not in":
            return f"({first} {node.op.upper()} ({rest}))"
        case "abs" | "coalesce":
            return f"{node.op.upper()}({listed})"
        case _ if node.op in _OF_ONE:
            return _OF_ONE[node.op].format(first)
    return f"({f' {node.op.upper()} '.join(args)})"


_OF_ONE = {
    "nonzero": "NULLIF({0}, 0)",
    "floor": "CAST(FLOOR({0}) AS DOUBLE)",
    "sqrt": "SQRT(CASE WHEN {0} >= 0 THEN {0} END)",
    "missing": "({0} IS NULL)",
    "not": "(NOT {0})",
}


def _arguments(node: Node, columns: Mapping[str, str]) -> list[str]:
    """Beside a double, a short number needs no cast. NULL needs one wherever nothing else gives it a type."""
    has_double = node.op != "coalesce" and any(arg.op != "constant" for arg in node.args)
    no_value = "NULL" if any(arg.type == "text" for arg in node.args) else "CAST(NULL AS DOUBLE)"
    return [
        number_text(arg.value) if has_double and _is_plain(arg) else portable(arg, columns) if arg.type else no_value
        for arg in node.args
    ]


def _is_plain(node: Node) -> bool:
    """Whether it is a number that is short enough to convert to a double exactly."""
    return node.op == "constant" and isinstance(node.value, float) and len(number_text(node.value)) <= 15
