"""The declaration of one table."""

from binloom.binning.tables.columns import COLUMNS


class Table:
    """`stored` lists keys of COLUMNS, and `terminal` and `report` list names, by default all. Each gives an order.

    The title also names a sheet, so it has at most 31 characters. The note is the table's caption in reports.
    """

    def __init__(self, title: str, row: str, stored: str, note: str = "", terminal: str = "*", report: str = "*"):
        self.title, self.row, self.note = title, row, note
        self.columns = {key.partition(":")[0]: COLUMNS[key] for key in stored.split()}
        self.terminal, self.report = (list(self.columns) if s == "*" else s.split() for s in (terminal, report))
