"""The spec, what a cell means, and applying both in NumPy."""

from binloom.binning.spec.model import (
    FORMAT,
    REASONS,
    Bin,
    Derived,
    Grade,
    Rule,
    Scorecard,
    Spec,
    TargetType,
    Term,
    Variable,
    VariableType,
    WoeSign,
    columns_of,
    stored_json,
)

__all__ = [
    "FORMAT",
    "REASONS",
    "Bin",
    "Derived",
    "Grade",
    "Rule",
    "Scorecard",
    "Spec",
    "TargetType",
    "Term",
    "Variable",
    "VariableType",
    "WoeSign",
    "columns_of",
    "stored_json",
]
