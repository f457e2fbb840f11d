"""The query that `score` runs, for a warehouse: the same expressions, after a step that does the readers' job."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

import sqlglot

from binloom.binning.spec import Spec, Variable
from binloom.binning.spec.values import MISSING_WORDS, code_number
from binloom.errors import InputError
from binloom.sql import ident, literal
from binloom.sql.compile import among, number, select

DIALECTS = {"duckdb", "postgres", "sqlite", "spark", "mysql"}
ALIASES = {"postgresql": "postgres", "mariadb": "mysql", "pyspark": "spark"}


def export_sql(
    spec: Spec, version: int, id_column: str | None, missing: Sequence[str], table: str, dialect: str
) -> str:
    """One SELECT of the id, each WOE, and the points and rule flags if there are any."""
    dialect = ALIASES.get(dialect.lower(), dialect.lower())
    if dialect not in DIALECTS:
        raise InputError(f"There is no dialect {dialect!r}. Choose from {', '.join(sorted(DIALECTS))}.")
    if not all(parts := table.split(".")):
        raise InputError(f"{table!r} is not a table's name. Give one such as applications or risk.applications.")
    keep = [id_column] if id_column else []
    # Qualified names, because SQLite takes a bare quoted name that it cannot find for a string.
    inputs = [f"t.{ident(name)}" for name in keep]
    inputs += [f"{_cleaned(v, missing, dialect)} AS {ident(v.name)}" for v in spec.variables]
    outputs = ["woe", "rules", *(["points"] if spec.scorecard else [])]
    query = select(spec, version, outputs, keep, f"{'.'.join(map(ident, parts))} AS t", inputs)
    return f"-- binloom version {version}, spec hash {spec.hash}\n{_translated(query, dialect)}\n"


def _translated(query: str, dialect: str) -> str:
    tree = sqlglot.parse_one(query, read="duckdb")
    for kind in tree.find_all(sqlglot.exp.DataType):
        if kind.is_type("varbinary"):  # how DuckDB's BINARY is read, but MySQL casts only to BINARY
            kind.set("this", sqlglot.exp.DataType.Type.BINARY)
    text = tree.sql(dialect, pretty=True, max_text_width=160)
    # SQLGlot starts a line at each THEN. A bin reads better on one.
    starts = [token.start for token in sqlglot.tokenize(text, dialect) if token.token_type == sqlglot.TokenType.THEN]
    return " ".join(text[start:end].rstrip() for start, end in pairwise([0, *starts, len(text)]))


def _cleaned(variable: Variable, missing: Sequence[str], dialect: str) -> str:
    """The column as `score` would read it, whatever type the warehouse holds it in."""
    column = f"t.{ident(variable.name)}"
    text = f"TRIM(CAST({column} AS TEXT))"
    if dialect == "mysql":
        text = f"CAST({text} AS BINARY)"  # or 'a' would equal 'A', and 'e' would equal 'é'
    blanks = [spelling for word in (*MISSING_WORDS, "-nan", *missing) for spelling in (word, *_other_spellings(word))]
    if variable.type == "numeric":
        known = {code: number(code_number(code)) for code in variable.codes if isinstance(code, str)}
        branches = [([word], value) for word, value in known.items()]
        # Through text, a 32-bit 0.7 becomes the double 0.7. SQLite has no such floats, and prints too few digits.
        otherwise = f"CAST({column if dialect == 'sqlite' else f'CAST({column} AS TEXT)'} AS DOUBLE)"
    else:
        known = {level: literal(level) for level in variable.level_bins}
        branches = [([s for s in _other_spellings(level) if s not in known], value) for level, value in known.items()]
        otherwise = text
    branches.append(([word for word in blanks if word not in known], "NULL"))
    whens = " ".join(f"WHEN {among(text, words)} THEN {value}" for words, value in branches if words)
    return f"CASE {whens} ELSE {otherwise} END"


def _other_spellings(level: str) -> Iterable[str]:
    """What a level turns into when an engine casts a number or a boolean to text."""
    if level in ("True", "False"):
        return level.lower(), str(int(level == "True"))
    return (f"{level}.0", f"{level}.00") if re.fullmatch(r"-?\d+", level) else ()
