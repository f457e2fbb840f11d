"""The validate task: Great Expectations over the profile, and the user's own suite over the columns it names."""

import math
from dataclasses import asdict

import pandas as pd

from binloom.errors import GateError
from binloom.settings import Settings
from binloom.tasks.base import log, step
from binloom.tasks.expectations import Expectation, Outcome, evaluate
from binloom.tasks.load import Loaded
from binloom.tasks.suite import named_columns, read_suite

COLUMNS = ["check", "column", "passed", "bad_rows", "finding"]

_AT_LEAST = "expect_column_pair_values_a_to_be_greater_than_b"
PROFILE_SUITE: list[Expectation] = [
    {"type": _AT_LEAST, "kwargs": {"column_A": "value", "column_B": "least", "or_equal": True}},
    {"type": _AT_LEAST, "kwargs": {"column_A": "most", "column_B": "value", "or_equal": True}},
    # A missing figure, or no figures at all, would pass the two above.
    {"type": "expect_column_values_to_not_be_null", "kwargs": {"column": "value"}},
    {"type": "expect_table_row_count_to_be_between", "kwargs": {"min_value": 1}},
]


@step
def validate(loaded: Loaded, settings: Settings) -> pd.DataFrame:
    """The checks table, if every check passes."""
    log.info("Validating")
    table = _profile_checks(loaded)
    if loaded.suite_rows is not None:
        outcomes = evaluate(loaded.suite_rows, read_suite(settings.checks.suite), {"result_format": "BASIC"})
        table = pd.DataFrame([*table.itertuples(index=False), *map(_suite_check, outcomes)], columns=COLUMNS)
    failed = table[~table["passed"]]
    if len(failed):
        lines = (f"  {row.column}: {row.finding} ({row.check})" for row in failed.itertuples())
        raise GateError("\n".join(["The data failed validation, so nothing was published.", *lines]))
    return table


def _profile_checks(loaded: Loaded) -> pd.DataFrame:
    """A row per check stands in for the data's rows: as exact, and far faster."""
    table = pd.DataFrame(map(asdict, loaded.checks)).reset_index(names="row")
    outcomes = evaluate(table, PROFILE_SUITE, {"result_format": "COMPLETE", "unexpected_index_column_names": ["row"]})
    failed = {item["row"] for outcome in outcomes for item in outcome.result.get("unexpected_index_list") or ()}
    if not failed and not all(outcome.success for outcome in outcomes):
        raise RuntimeError(f"Great Expectations could not check the profile: {outcomes}")
    table["passed"] = ~table["row"].isin(failed)
    table["bad_rows"] = table["value"].where(table["most"] < math.inf, 0)
    return table[COLUMNS]


def _suite_check(outcome: Outcome) -> tuple[str, str, bool, int, str]:
    bad_rows, observed = outcome.result.get("unexpected_count"), outcome.result.get("observed_value")
    if bad_rows is not None:
        finding = f"{bad_rows:,} rows are unexpected"
    elif isinstance(observed, int | float):  # anything else could be cells, which no report may hold
        finding = f"observed {observed:,}"
    else:
        finding = (
            "as expected" if outcome.success else "not as expected" if outcome.result else "could not be evaluated"
        )
    return (
        outcome.type,
        ", ".join(named_columns(outcome.kwargs)) or "(table)",
        outcome.success,
        bad_rows or 0,
        finding,
    )
