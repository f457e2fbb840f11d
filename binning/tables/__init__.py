"""Every table, declared once. Storage, the terminal, the reports, the workbook and docs/tables.md all read this."""

from binloom.binning.tables.catalog import TABLES, describe
from binloom.binning.tables.frames import Columns, conform, stack
from binloom.binning.tables.types import Column

__all__ = ["TABLES", "Column", "Columns", "conform", "describe", "stack"]
