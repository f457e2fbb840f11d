"""Conditions that users write in SQL: `where`, `samples` and live rules."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from binloom.binning.spec.dates import year_of
from binloom.errors import InputError
from binloom.settings import Settings

#: Beside a name like these, 2010 is a year. Beside another, it may be an amount.
_TIME_NAME = re.compile(
    r"(?i)y(ea)?r|fy|mo?n?th|yymm|ym$|d(a?te|t$)|day|q(ua)?r?te?r|period|vintage|cohort|time|年|月|日"
)


def parse_condition(text: str) -> tuple[str, set[str]]:
    """The condition, bracketed, and the columns it names. Anything more than one expression is refused."""
    import sqlglot  # slow to import, and most runs have no condition

    try:
        statements = sqlglot.parse(text, read="duckdb")
    except sqlglot.errors.SqlglotError:
        statements = []
    tree = statements[0] if len(statements) == 1 else None
    if not isinstance(tree, sqlglot.exp.Condition) or tree.find(sqlglot.exp.Query):
        raise InputError(f"{text!r} is not a SQL condition on a row, such as: product = 'card' AND age >= 21")
    if re.search(
        r"(?i)random|uuid|rand\b",
        " ".join(f.name if f.key == "anonymous" else f.key for f in tree.find_all(sqlglot.exp.Func)),
    ):
        raise InputError(f"{text!r} would choose other rows each time. Draw them by a column, as in: hash(id) % 10 < 3")
    return f"({tree.sql('duckdb', comments=False)})", {column.name for column in tree.find_all(sqlglot.exp.Column)}


def renamed(condition: str, names: Mapping[str, str]) -> str:
    """The condition on other columns. The keys of `names` are in lower case."""
    import sqlglot

    tree = sqlglot.parse_one(condition, read="duckdb")
    for column in tree.find_all(sqlglot.exp.Column):
        column.set("this", sqlglot.exp.to_identifier(names[column.name.casefold()], quoted=True))
    return tree.sql("duckdb", comments=False)


def condition_columns(condition: str | None) -> set[str]:
    return parse_condition(condition)[1] if condition else set()


def choosing_columns(settings: Settings) -> set[str]:
    """The columns that `where` and `samples` name."""
    return condition_columns(settings.where).union(*map(condition_columns, settings.samples.values()))


def scope_of(settings: Settings, dates: Collection[str]) -> tuple[str, ...]:
    """The parts of `where` that say which applicants a version is for, given the names of the columns of dates.

    The others choose a span of time, or loans by their outcome, and no new applicant could meet them.
    """
    if not settings.where:
        return ()
    import sqlglot

    aside, exp = {name.casefold() for name in (*settings.roles.values(), *dates)}, sqlglot.exp

    def parts(node: Any) -> list[str]:
        """Conditions that all hold wherever the node does."""
        if isinstance(node := node.unnest(), exp.And):
            return [*parts(node.left), *parts(node.right)]
        if isinstance(node, exp.Or):
            left, right = (" AND ".join(parts(side)) for side in (node.left, node.right))
            return [f"({left} OR {right})"] if left and right else []
        text, columns = parse_condition(node.sql("duckdb"))
        literals = [literal.name.replace("-", "") for literal in node.find_all(exp.Literal)]
        is_time = literals and all(map(year_of, literals)) and any(map(_TIME_NAME.search, columns))
        is_draw = re.search(r"(?i)\b(hash|md5\w*)\(", text)
        return (
            [text[1:-1]]
            if columns and not (is_time or is_draw) and aside.isdisjoint(map(str.casefold, columns))
            else []
        )

    return tuple(parts(sqlglot.parse_one(settings.where, read="duckdb")))


def rule_columns(settings: Settings) -> set[str]:
    """The columns that rule mining reads besides the variables."""
    if not settings.rules:
        return set()
    amount = [settings.rules.amount] if settings.rules.amount else []
    for name, condition in settings.rules.live.items():
        if settings.roles.get("target", "").casefold() in map(str.casefold, condition_columns(condition)):
            raise InputError(f"rules.live.{name} reads the target, which no applicant has yet.")
    return set(amount).union(*map(condition_columns, settings.rules.live.values()))
