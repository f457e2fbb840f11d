"""Conditions that users write in SQL: `where`, and live rules."""

from binloom.errors import InputError
from binloom.settings import Settings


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
    return f"({tree.sql('duckdb', comments=False)})", {column.name for column in tree.find_all(sqlglot.exp.Column)}


def condition_columns(condition: str | None) -> set[str]:
    return parse_condition(condition)[1] if condition else set()


def rule_columns(settings: Settings) -> set[str]:
    """The columns that rule mining reads besides the variables."""
    if not settings.rules:
        return set()
    amount = [settings.rules.amount] if settings.rules.amount else []
    return set(amount).union(*map(condition_columns, settings.rules.live.values()))
