"""Every table, declared once. Storage, the terminal, the reports, the workbook and docs/tables.md all read this."""

from binloom.binning.tables.catalog import TABLES
from binloom.binning.tables.continuous import CONTINUOUS
from binloom.binning.tables.frames import Columns, conform, stack
from binloom.binning.tables.lookup import declared, describe
from binloom.binning.tables.table import Table
from binloom.binning.tables.types import Column

__all__ = ["CONTINUOUS", "TABLES", "Column", "Columns", "Table", "conform", "declared", "describe", "stack"]
