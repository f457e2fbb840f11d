"""The validate task: Great Expectations over the profile, and the user's own suite over the columns it names."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import pandas as pd

from binloom.errors import GateError, InputError
from binloom.settings import Settings
from binloom.tasks.base import log, step
from binloom.tasks.load import Loaded
from binloom.tasks.suite import named_columns, read_suite


@step
def validate(loaded: Loaded, settings: Settings) -> pd.DataFrame:
    """The checks table, if every check passes."""
    log.info("Validating")
    table = _profile_checks(loaded)
    if loaded.suite_rows is not None:
        table = pd.concat([table, _suite_checks(loaded.suite_rows, settings)], ignore_index=True)
    failed = table[~table["passed"]]
    if len(failed):
        lines = (f"  {row.column}: {row.finding} ({row.check})" for row in failed.itertuples())
        raise GateError("\n".join(["The data failed validation, so nothing was published.", *lines]))
    return table


def _profile_checks(loaded: Loaded) -> pd.DataFrame:
    """A row per check stands in for the data's rows: exact, and a hundred times faster."""
    import great_expectations.expectations as expect

    table = pd.DataFrame(map(asdict, loaded.checks)).reset_index(names="row")
    at_least = expect.ExpectColumnPairValuesAToBeGreaterThanB
    results = _run(
        table,
        [
            at_least(column_A="value", column_B="least", or_equal=True),
            at_least(column_A="most", column_B="value", or_equal=True),
            # A missing figure, or no figures at all, would pass the two above.
            expect.ExpectColumnValuesToNotBeNull(column="value"),
            expect.ExpectTableRowCountToBeBetween(min_value=1),
        ],
        {"result_format": "COMPLETE", "unexpected_index_column_names": ["row"]},
    )
    failed = {item["row"] for result in results for item in result.result.get("unexpected_index_list") or ()}
    if not failed and not all(result.success for result in results):
        raise RuntimeError(f"Great Expectations could not check the profile: {results}")
    table["passed"] = ~table["row"].isin(failed)
    table["bad_rows"] = table["value"].where(table["most"] < float("inf"), 0)
    return table[["check", "column", "passed", "bad_rows", "finding"]]


def _suite_checks(rows: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    from great_expectations.exceptions import GreatExpectationsError
    from great_expectations.expectations.expectation_configuration import ExpectationConfiguration

    try:
        suite = [
            ExpectationConfiguration(**item).to_domain_obj() for item in read_suite(settings.checks.suite)
        ]
    except (GreatExpectationsError, ValueError, TypeError) as error:
        raise InputError(f"checks.suite: {' '.join(str(error).split())}") from None
    checks = []
    for result in _run(rows, suite, {"result_format": "BASIC"}):
        bad_rows, config = result.result.get("unexpected_count"), result.expectation_config
        if bad_rows is not None:
            finding = f"{bad_rows:,} rows are unexpected"
        elif "observed_value" in result.result:
            finding = f"observed {str(result.result['observed_value'])[:200]}"
        else:
            finding = "as expected" if result.success else "it could not be evaluated on this column"
        column = ", ".join(named_columns(dict(config.kwargs))) or "(table)"
        checks.append((config.type, column, bool(result.success), bad_rows or 0, finding))
    table = pd.DataFrame(checks, columns=["check", "column", "passed", "bad_rows", "finding"])
    return table.astype({"passed": bool, "bad_rows": int})


def _run(frame: pd.DataFrame, expectations: Sequence[Any], result_format: dict[str, Any]) -> list[Any]:
    import great_expectations as gx
    from great_expectations.data_context.types.base import (
        DataContextConfig,
        InMemoryStoreBackendDefaults,
        ProgressBarsConfig,
    )

    config = DataContextConfig(
        store_backend_defaults=InMemoryStoreBackendDefaults(init_temp_docs_sites=False),
        progress_bars=ProgressBarsConfig(globally=False),
    )
    context = gx.get_context(config, mode="ephemeral")
    asset = context.data_sources.add_pandas("binloom").add_dataframe_asset("rows")
    batch = asset.add_batch_definition_whole_dataframe("all").get_batch({"dataframe": frame})
    suite = gx.ExpectationSuite(name="binloom", expectations=expectations)
    return list(batch.validate(suite, result_format=result_format).results)
