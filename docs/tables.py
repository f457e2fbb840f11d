"""Make docs/tables.md from the declarations in binning/tables."""

from collections.abc import Iterator
from pathlib import Path

from binloom.binning.tables import CONTINUOUS, TABLES, Table, describe
from binloom.binning.tables.columns import COLUMNS

PAGE = Path(__file__).with_suffix(".md")
OPENING = """<!-- Made by `make tables` from binning/tables. Edit the declarations there, not this page. -->
# Tables

`binloom show TABLE` prints a table, and `binloom show TABLE --explain` its columns' meanings. A version has the tables
that its settings call for, and each always has all its columns, in this order. See also the [glossary](glossary.md),
and the columns [with a continuous target](#with-a-continuous-target).

Counts are of rows. With a `weight`, shares, rates and WOE come from the weights. A share is stored as a fraction and
shown as a percentage. "Shown" says whether a column is in the terminal (T), and in the reports or the workbook (R).
`--format csv`, `--format json` and `binloom query` give every column, and the first two round nothing.

| Table | A row per |
|---|---|"""
CONTINUOUS_OPENING = """
## With a continuous target

These tables keep their names and have other columns. An amount is in the target's unit, and is shown to 4 places, or
to 2 from 100 up. There are no tables of rules, cut-offs, grades, interactions or the swap set.

| Table | Columns |
|---|---|"""


def lines() -> Iterator[str]:
    yield OPENING
    yield from (f"| [`{name}`](#{name}) | {table.row} |" for name, table in TABLES.items())
    for name, table in TABLES.items():
        yield f"\n## {name}\n\n{table.title}: a row per {table.row}. {table.note}".rstrip() + "\n"
        first = next(other for other in TABLES if TABLES[other].columns == table.columns)
        if first != name:
            yield f"It has the columns of [`{first}`](#{first})."
            continue
        yield "| Column | Heading | Type | Shown | Meaning |\n|---|---|---|---|---|"
        for key in table.columns:
            shown = "T" * (key in table.terminal) + "R" * (key in table.report)
            heading, kind, meaning = _described(key, table)
            yield f"| `{key}` | {heading} | {kind} | {shown} | {meaning} |"
    yield from _continuous()


def _continuous() -> Iterator[str]:
    """Each table's columns, and then once each the meanings that its namesake does not give."""
    yield CONTINUOUS_OPENING
    meanings: dict[tuple[str, str, str, str], list[str]] = {}
    for name, table in CONTINUOUS.items():
        first = next(other for other in CONTINUOUS if CONTINUOUS[other].columns == table.columns)
        yield f"| `{name}` | {', '.join(f'`{key}`' for key in table.columns) if first == name else f'As `{first}`'} |"
        for key, column in table.columns.items():
            if first == name and column != TABLES[name].columns.get(key):
                meanings.setdefault((key, *_described(key, table)), []).append(name)
    yield "\n| Column | Heading | Type | Meaning |\n|---|---|---|---|"
    for (key, heading, kind, meaning), names in sorted(meanings.items()):
        is_special = CONTINUOUS[names[0]].columns[key] != COLUMNS[key] if key in COLUMNS else True
        where = f" in {', '.join(f'`{name}`' for name in names)}" * is_special
        yield f"| `{key}`{where} | {heading} | {kind} | {meaning} |"


def _described(key: str, table: Table) -> tuple[str, str, str]:
    column = describe(key, table)
    kind = f"number, {column.digits} places" if column.type == "number" else column.type
    return column.heading, kind, column.meaning.replace("|", "\\|")


def page() -> str:
    return "\n".join(lines()) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
