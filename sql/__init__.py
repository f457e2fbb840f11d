"""The .sql files beside this module, and the code that fills them in. Users' text enters SQL only here."""

import glob
from collections.abc import Collection
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined


def ident(name: str) -> str:
    """A quoted identifier."""
    return '"' + name.replace('"', '""') + '"'


def literal(value: str | float | Path) -> str:
    """A quoted string, or a number that DuckDB reads as exactly this double (a bare 0.7 is a DECIMAL)."""
    if isinstance(value, str | Path):
        quoted = "'" + str(value).replace("'", "''") + "'"
        return "(" + quoted.replace("\0", "' || chr(0) || '") + ")" if "\0" in quoted else quoted
    return f"'{float(value)!r}'::DOUBLE"


def place_in(text: str, known: Collection[str]) -> str:
    """SQL for the place, from 1, of a text among the known ones, or NULL. A search beats a hash for a few."""
    listed = ", ".join(map(literal, known))
    if len(known) <= 40 or "chr(0)" in listed:
        return f"list_position([{listed}], {text})"
    return f"enum_code(TRY_CAST({text} AS ENUM({listed})))::BIGINT + 1"


def parquet(*paths: Path) -> str:
    """Parquet files of our own as a relation, whatever their folders are called."""
    listed = ", ".join(literal(glob.escape(str(path))) for path in paths)
    return f"read_parquet([{listed}], hive_partitioning = false, union_by_name = {len(paths) > 1})"


def render(template: str, /, **values: Any) -> str:
    """Fill in `<template>.sql`, which quotes names with `|ident` and values with `|literal`."""
    return _templates().get_template(f"{template}.sql").render(values)


@cache
def _templates() -> Environment:
    loader = FileSystemLoader(Path(__file__).parent)
    templates = Environment(
        loader=loader, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True, auto_reload=False
    )
    templates.filters.update(ident=ident, literal=literal)
    return templates
