"""From plain columns to DataFrames. pandas is imported late, so that `binloom --help` can list the tables at once."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from binloom.binning.tables.lookup import declared

if TYPE_CHECKING:
    import pandas as pd

#: Equal-length columns by name. A scalar fills its column; scalars alone make one row.
Columns = Mapping[str, Any]


def stack(parts: Iterable[Columns]) -> pd.DataFrame:
    """One table from parts with the same column names. A DataFrame per part would cost more than the fit."""
    import pandas as pd

    columns: dict[str, list[Any]] = {}
    for part in parts:
        lists = {name: values.tolist() if hasattr(values, "tolist") else values for name, values in part.items()}
        length = next((len(v) for v in lists.values() if isinstance(v, list)), 1)
        for name, values in lists.items():
            columns.setdefault(name, []).extend(values if isinstance(values, list) else [values] * length)
    return pd.DataFrame(columns)


def conform(table: str, frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with exactly its table's columns, order and types. One that it lacks is empty, or has its default."""
    columns = declared(table, frame).columns
    if undeclared := [name for name in frame if name not in columns]:
        raise KeyError(f"The {table} table does not declare {undeclared}. See binning/tables/catalog.py.")
    if [*frame] == [*columns] and frame.dtypes.tolist() == [column.dtype for column in columns.values()]:
        return frame
    import pandas as pd

    typed = {}
    for name, column in columns.items():
        values = frame[name] if name in frame else pd.Series(column.default, frame.index, object)
        if values.dtype != column.dtype:
            # By way of the nullable types, a gap or a fraction raises. A direct cast would make it a flag or a count.
            values = values.astype({"bool": "boolean", "int64": "Int64"}.get(column.dtype, column.dtype))
        typed[name] = values.array if values.dtype == column.dtype else values.astype(column.dtype).array
    return pd.DataFrame(typed, frame.index)
