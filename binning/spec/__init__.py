"""The spec, what a cell means, and applying both in NumPy."""

from binloom.binning.spec.model import (
    FORMAT,
    REASONS,
    Bin,
    Grade,
    Rule,
    Scorecard,
    Spec,
    Term,
    Variable,
    VariableType,
    WoeSign,
    stored_json,
)

__all__ = [
    "FORMAT",
    "REASONS",
    "Bin",
    "Grade",
    "Rule",
    "Scorecard",
    "Spec",
    "Term",
    "Variable",
    "VariableType",
    "WoeSign",
    "stored_json",
]
