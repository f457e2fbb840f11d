"""An estimator as a JSON file: its settings, its spec and its tables."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from binloom.binning.spec import FORMAT, Spec
from binloom.store import migration
from binloom.store.files import replacing


def save(path: str | Path, spec: Spec, tables: Mapping[str, pd.DataFrame], **facts: Any) -> None:
    encoded = {name: _encoded(table) for name, table in tables.items()}
    content = {"format": FORMAT, **facts, "spec": json.loads(spec.to_json()), "tables": encoded}
    text = json.dumps(content, indent=1, ensure_ascii=False, allow_nan=False)
    with replacing(Path(path)) as partial:
        partial.write_text(text + "\n", encoding="utf-8")


def _encoded(table: pd.DataFrame) -> dict[str, Any]:
    """A table as strict JSON, which has no NaN or infinity: a column of floats is one line of text."""
    return {
        name: " ".join(map(repr, column.tolist()))
        if column.dtype.kind == "f"
        else column.astype(object).where(column.notna(), None).tolist()
        for name, column in table.items()
    }


def decoded(name: str, table: dict[str, Any]) -> pd.DataFrame:
    columns = {
        key: [*map(float, values.split())] if isinstance(values, str) else values for key, values in table.items()
    }
    return migration.table(name, pd.DataFrame(columns))
