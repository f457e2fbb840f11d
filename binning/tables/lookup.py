"""Finding the declaration of a table or a column."""

from collections.abc import Iterable

from binloom.binning.tables.catalog import TABLES
from binloom.binning.tables.columns import COLUMNS
from binloom.binning.tables.continuous import CONTINUOUS
from binloom.binning.tables.table import Table
from binloom.binning.tables.types import TEXT, Column


def declared(table: str, columns: Iterable[object] = ()) -> Table:
    """The declaration of the table that has these columns. They tell whether its target is continuous."""
    usual, other = TABLES[table], CONTINUOUS.get(table)
    return other if other and (other.columns.keys() - usual.columns.keys()).intersection(columns) else usual


def describe(name: str, table: Table | str = "") -> Column:
    """A column of this table, or else the name's usual sense, or else plain text. It always has a heading."""
    own = table.columns if isinstance(table, Table) else declared(table, [name]).columns if table else {}
    column = own.get(name) or COLUMNS.get(name, TEXT)
    return column._replace(heading=column.heading or name.replace("_", " ").capitalize())
