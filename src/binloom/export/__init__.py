"""A version in other forms: SQL, a Python file and PMML with their acceptance rows, and a workbook."""
