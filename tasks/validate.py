"""The validate task: the built-in checks and the user's own suite, of which only a critical failure stops a run."""

from dataclasses import asdict

import pandas as pd

from binloom.errors import GateError
from binloom.tasks.base import log, step
from binloom.tasks.load import Loaded
from binloom.validation.expectations import release
from binloom.validation.table import profile_checks, suite_checks


@step
def validate(loaded: Loaded, is_gate: bool = True) -> pd.DataFrame:
    """The checks table, if every critical check passes."""
    log.info("Validating")
    table = profile_checks(pd.DataFrame(map(asdict, loaded.checks)), is_gate)
    if loaded.suite:
        table = pd.concat([table, suite_checks(loaded.suite)], ignore_index=True)
    release()
    stops = []
    for row in table[~table["passed"]].itertuples():
        if row.severity == "critical":
            stops.append(f"  {row.column}: {row.finding} ({row.check})")
        else:
            log.warning(f"A check of severity {row.severity} failed. {row.column}: {row.finding} ({row.check})")
    if stops:
        raise GateError("\n".join(["The data failed validation, so nothing was published.", *stops]))
    return table
