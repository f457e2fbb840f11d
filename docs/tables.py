"""Make docs/tables.md from the declarations in binning/tables."""

from collections.abc import Iterator
from pathlib import Path

from binloom.binning.tables import TABLES, describe

PAGE = Path(__file__).with_suffix(".md")
OPENING = """<!-- Made by `make tables` from binning/tables. Edit the declarations there, not this page. -->
# Tables

`binloom show TABLE` prints a table, and `binloom show TABLE --explain` its columns' meanings. A version has the tables
that its settings call for, and each always has all its columns, in this order. See also the [glossary](glossary.md).

Counts are of rows. With a `weight`, shares, rates and WOE come from the weights. A share is stored as a fraction and
shown as a percentage. "Shown" says whether a column is in the terminal (T), and in the reports or the workbook (R).
`--format csv`, `--format json` and `binloom query` give every column, and the first two round nothing.

| Table | A row per |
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
            column, shown = describe(key, name), "T" * (key in table.terminal) + "R" * (key in table.report)
            kind = f"number, {column.digits} places" if column.type == "number" else column.type
            meaning = column.meaning.replace("|", "\\|")
            yield f"| `{key}` | {column.heading} | {kind} | {shown} | {meaning} |"


def page() -> str:
    return "\n".join(lines()) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
