"""Running Great Expectations, whose import takes longer than the rest of a small job."""

import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any

from binloom.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

#: A `type` and its `kwargs`, as in a suite's JSON.
Expectation = Mapping[str, Any]

_executors: list[Executor] = [ThreadPoolExecutor(1)]


@dataclass(frozen=True)
class Outcome:
    type: str
    kwargs: dict[str, Any]
    success: bool
    result: dict[str, Any]


def warm_up() -> None:
    """Start the import, beside whatever comes next."""
    _executors[-1].submit(_import)


def evaluate(
    frame: "pd.DataFrame", expectations: Sequence[Expectation], result_format: dict[str, Any]
) -> list[Outcome]:
    return _executors[-1].submit(_evaluate, frame, expectations, result_format).result()


@contextmanager
def in_own_process() -> Iterator[None]:
    """Within this block the import has a core of its own.

    Only the command line uses it, because a spawned process would run a user's script a second time.
    """
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _start_child) as pool:
        _executors.append(pool)
        try:
            warm_up()
            yield
        finally:
            _executors.pop()
            for child in multiprocessing.active_children():
                child.kill()  # it may still be importing, and unloading takes time too


def _start_child() -> None:
    def end_with_parent() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        os._exit(0)

    gc.disable()  # importing makes a great many objects and no garbage
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()


def _import() -> None:
    import_module("great_expectations")


def _evaluate(
    frame: "pd.DataFrame", expectations: Sequence[Expectation], result_format: dict[str, Any]
) -> list[Outcome]:
    import great_expectations as gx
    from great_expectations.data_context.types import base
    from great_expectations.expectations.expectation_configuration import ExpectationConfiguration

    try:
        listed = [ExpectationConfiguration(**item).to_domain_obj() for item in expectations]
    except (gx.exceptions.GreatExpectationsError, ValueError, TypeError) as error:
        raise InputError(f"checks.suite: {' '.join(str(error).split())}") from None
    config = base.DataContextConfig(
        store_backend_defaults=base.InMemoryStoreBackendDefaults(init_temp_docs_sites=False),
        progress_bars=base.ProgressBarsConfig(globally=False),
    )
    asset = gx.get_context(config, mode="ephemeral").data_sources.add_pandas("binloom").add_dataframe_asset("rows")
    batch = asset.add_batch_definition_whole_dataframe("all").get_batch({"dataframe": frame})
    suite = gx.ExpectationSuite(name="binloom", expectations=listed)
    plain: Any = batch.validate(suite, result_format=result_format).to_json_dict()
    return [
        Outcome(
            r["expectation_config"]["type"],
            r["expectation_config"]["kwargs"],
            bool(r["success"]),
            r["result"],
        )
        for r in plain["results"]
    ]
