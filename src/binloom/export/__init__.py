"""A version in other forms: SQL for a warehouse, and a workbook."""
