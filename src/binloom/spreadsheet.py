"""Keeping text from turning into a formula when a CSV file is opened in a spreadsheet.

Such text gets a leading apostrophe. The patterns are written for Python and DuckDB alike.
"""

import re

FORMULA = r"^( *[-+=@]|[\t\r])"
_NUMBER = r"[-+]?(\d+\.?\d*|\.\d+|inf)([eE][-+]?\d+)?"
#: These start as a formula does, but can do nothing, and programs that read the file need them as they are.
HARMLESS = rf" *(-+|{_NUMBER}((, | \| ){_NUMBER})*)"


def as_text(cell: object) -> object:
    is_formula = isinstance(cell, str) and re.match(FORMULA, cell) and not re.fullmatch(HARMLESS, cell)
    return f"'{cell}" if is_formula else cell
