"""The checks table: a row for each check, with its verdict in words that hold no cell of the data."""

import builtins
import math
import re

import pandas as pd

from binloom.errors import suggest
from binloom.validation.expectations import Outcome, evaluate
from binloom.validation.rows import SuiteInput
from binloom.validation.suite import Expectation

COLUMNS = ["check", "column", "passed", "severity", "bad_rows", "finding"]

_AT_LEAST = "expect_column_pair_values_a_to_be_greater_than_b"
_PROFILE_SUITE = [
    Expectation(_AT_LEAST, {"column_A": "value", "column_B": "least", "or_equal": True}),
    Expectation(_AT_LEAST, {"column_A": "most", "column_B": "value", "or_equal": True}),
    # A missing figure, or no figures at all, would pass the two above.
    Expectation("expect_column_values_to_not_be_null", {"column": "value"}),
    Expectation("expect_table_row_count_to_be_between", {"min_value": 1}),
]


def profile_checks(figures: pd.DataFrame, is_gate: bool) -> pd.DataFrame:
    """Hold each `value` between its `least` and `most`. These stand in for the rows: as exact, and far faster."""
    passed = _verdicts(figures) if is_gate else figures["value"].between(figures["least"], figures["most"])
    bad_rows = figures["value"].where(figures["most"] < math.inf, 0)
    return figures.assign(passed=passed, severity="critical", bad_rows=bad_rows)[COLUMNS]


def _verdicts(figures: pd.DataFrame) -> pd.Series:
    table = figures.reset_index(names="row")
    outcomes = evaluate(table, _PROFILE_SUITE, {"result_format": "COMPLETE", "unexpected_index_column_names": ["row"]})
    failed = {item["row"] for outcome in outcomes for item in outcome.result.get("unexpected_index_list") or ()}
    if not failed and not all(outcome.success for outcome in outcomes):
        raise RuntimeError(f"Great Expectations could not check the profile: {outcomes}")
    return ~table["row"].isin(failed)


def suite_checks(suite: SuiteInput) -> pd.DataFrame:
    """Great Expectations' verdict on each expectation, in the suite's order."""
    outcomes = {}
    for only_names, frame in ((True, pd.DataFrame(columns=suite.names)), (False, suite.rows)):
        group = [expectation for expectation in suite.expectations if expectation.needs_only_names == only_names]
        outcomes[only_names] = iter(evaluate(frame, group, {"result_format": "BASIC"}))
    rows = [_row(each, next(outcomes[each.needs_only_names]), suite) for each in suite.expectations]
    return pd.DataFrame(rows, columns=COLUMNS).astype({"passed": bool, "bad_rows": int})


def _row(expectation: Expectation, outcome: Outcome, suite: SuiteInput) -> tuple[str, str, bool, str, int, str]:
    result, bad_rows = outcome.result, 0
    if outcome.error:
        finding = f"could not be evaluated: {_cause(expectation, outcome.error, suite)}"
    elif "element_count" in result and result.get("unexpected_count") is not None:
        bad_rows = int(result["unexpected_count"])
        finding = f"{bad_rows:,} rows are unexpected"
    elif re.search("_(count|proportion)_", expectation.type) and isinstance(result.get("observed_value"), int | float):
        finding = f"observed {round(result['observed_value'], 6):,}"  # a minimum, a mean or a set could be cells
    elif outcome.success:
        finding = "as expected"
    else:
        finding = (expectation.needs_only_names and _absent(expectation.columns, suite)) or "not as expected"
    if expectation.condition and not outcome.error:
        finding += " under its row_condition"
    columns = ", ".join(expectation.columns) or "(table)"
    return expectation.type, columns, outcome.success, outcome.severity, bad_rows, finding


def _absent(columns: list[str], suite: SuiteInput) -> str:
    """A sentence about the first of these columns that the source lacks, if there is one."""
    known = list(map(str, suite.names))
    return next(
        (f"the data has no column {name!r}.{suggest(name, known)}" for name in columns if name not in known), ""
    )


def _cause(expectation: Expectation, error: str, suite: SuiteInput) -> str:
    """Why an expectation raised. The error's own text can quote cells, so it is only searched."""
    folded = {str(name).casefold() for name in suite.names}  # most expectations find a column in any letter case
    if absent := _absent([name for name in expectation.columns if name.casefold() not in folded], suite):
        return absent
    if "SuiteParameterError" in error:
        return "a $PARAMETER has no usable value. Give it one in the suite's suite_parameters."
    if "MetricProviderError" in error:
        return "Great Expectations cannot run it on a pandas frame. Replace it."
    kind = next(
        (name for name in re.findall(r"^(\w+Error)\b", error, re.MULTILINE) if hasattr(builtins, name)), "error"
    )
    types = {name: str(dtype) for name, dtype in suite.rows.dtypes.items() if expectation.may_read(str(name))}
    held = ", ".join(f"{name} is {dtype}" for name, dtype in list(types.items())[:5])
    if "_apply_row_condition_filter" not in error:
        return f"it does not suit the values ({kind}; {held}). Check its arguments against these types."
    if "UndefinedVariableError" in error:
        undefined = re.findall(r"name '(?:BACKTICK_QUOTED_STRING_)?(.+)' is not defined", error)
        named = _absent([name for name in undefined if name in expectation.condition], suite)
        return f"in its row_condition, {named or 'a name is not a column of the data.'}"
    return f"pandas cannot apply its row_condition ({kind}; {held}). Check its syntax and types."
