"""What the readers' tests share."""

from dataclasses import dataclass
from pathlib import Path

from binloom.readers.read import read, read_errors
from binloom.readers.request import Request
from binloom.settings.sources import ReadOptions
from binloom.sql.database import connect


@dataclass(frozen=True)
class Table:
    values: dict[str, list]
    kinds: dict[str, str]
    notes: dict[str, str]

    def __getitem__(self, name: str) -> list:
        return self.values[name]


def load(source, scratch: Path, request: Request | None = None, password=None, **options) -> Table:
    """Read a source, and fetch its rows on the same connection, which alone sees a registered frame."""
    source = str(source) if isinstance(source, Path) else source
    with connect(scratch, threads=1) as db:
        meanings = read(db, source, request or Request(), ReadOptions(**options), scratch / "work", password)
        with read_errors():
            rows = db.sql("FROM source").to_arrow_table()
    columns = [meaning.column for meaning in meanings]
    assert rows.column_names == [column.name for column in columns]
    kinds, notes = {c.name: c.kind for c in columns}, {c.name: c.note for c in columns if c.note}
    return Table(rows.to_pydict(), kinds, notes)


def load_text(content: str | bytes, folder: Path, request: Request | None = None, **options) -> Table:
    path = folder / "loans.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return load(path, folder, request, **options)


def as_csv(columns: dict[str, list[str]], delimiter: str = ",") -> str:
    """Columns of cells, quoted, with the shorter ones filled up with their last cell."""
    height = max(map(len, columns.values()))
    rows = [
        columns,
        *zip(*(cells + cells[-1:] * (height - len(cells)) for cells in columns.values()), strict=True),
    ]
    return "".join(delimiter.join(f'"{cell}"' for cell in row) + "\n" for row in rows)
