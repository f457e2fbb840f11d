"""Metric tables are built per variable as plain columns, and become one DataFrame at the end."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

#: Equal-length columns by name. A scalar fills its column; scalars alone make one row.
Columns = Mapping[str, Any]


def stack(parts: Iterable[Columns]) -> pd.DataFrame:
    """One table from parts with the same column names. A DataFrame per part would cost more than the fit."""
    columns: dict[str, list[Any]] = {}
    for part in parts:
        lists = {k: v.tolist() if isinstance(v, np.ndarray | np.generic) else v for k, v in part.items()}
        length = next((len(v) for v in lists.values() if isinstance(v, list)), 1)
        for name, values in lists.items():
            columns.setdefault(name, []).extend(values if isinstance(values, list) else [values] * length)
    return pd.DataFrame(columns)
