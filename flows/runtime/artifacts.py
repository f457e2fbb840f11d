"""Summary tables for Prefect's UI."""

import json

import pandas as pd

from binloom.tasks.base import flow_context

ROWS = 100
#: The text columns that never hold a cell. Others may: `reason` and `leakage` can name a bin by its levels.
SAFE_TEXT = {"variable", "period", "status", "decision", "cause", "level", "name", "title", "since"}


def attach(key: str, table: pd.DataFrame, description: str) -> None:
    """Show the top of a table with the run in Prefect's UI: its numbers, and the text that is known to be safe."""
    if flow_context():
        from prefect.artifacts import create_table_artifact

        shown = [name for name, dtype in table.dtypes.items() if dtype.kind in "biuf" or name in SAFE_TEXT]
        rows = json.loads(table[shown].head(ROWS).to_json(orient="records", double_precision=4))
        create_table_artifact(rows, key=f"binloom-{key}", description=description)
