"""Conditions that users write in SQL: `where`, and live rules."""

from binloom.errors import InputError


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
