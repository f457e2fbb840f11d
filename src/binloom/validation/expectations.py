"""Running Great Expectations, whose import takes longer than the rest of a small job."""

import gc
import logging
import multiprocessing
import signal
import threading
import traceback
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib import import_module
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import TYPE_CHECKING, Any

from binloom.errors import InputError
from binloom.imports import only_if_used, without
from binloom.validation.suite import Expectation

if TYPE_CHECKING:
    import pandas as pd

#: The line to a process that has the library loaded, if there is one, and that process.
_lines: list[Connection] = []
_processes: list[BaseProcess] = []


@dataclass(frozen=True)
class Outcome:
    """The verdict on one expectation. `result` and `error` can hold cells, so neither may be shown or stored."""

    success: bool
    severity: str
    result: dict[str, Any]
    #: The traceback, if it could not be evaluated.
    error: str


def warm_up() -> None:
    """Start the import, beside whatever comes next."""
    if not _lines:
        threading.Thread(target=import_module, args=["great_expectations"]).start()


def evaluate(frame: pd.DataFrame, expectations: Sequence[Expectation], result_format: dict[str, Any]) -> list[Outcome]:
    """An outcome for each expectation, in their order."""
    if not expectations:
        return []
    if not _lines:
        return _evaluate(frame, expectations, result_format)
    _lines[-1].send((frame, expectations, result_format))
    if isinstance(reply := _lines[-1].recv(), Exception):
        raise reply
    return list(reply)


@contextmanager
def in_own_process() -> Iterator[None]:
    """Within this block the import has a core of its own.

    Only the command line uses it, because a spawned process would run a user's script a second time.
    """
    ours, theirs = multiprocessing.Pipe()
    child = multiprocessing.get_context("spawn").Process(target=_serve, args=[theirs])
    child.start()
    theirs.close()
    _lines.append(ours)
    _processes.append(child)
    try:
        yield
    finally:
        release()


def release() -> None:
    """End the library's own process, if there is one, and so free its memory."""
    while _lines:
        _lines.pop().close()
        (child := _processes.pop()).kill()  # it may still be importing, and unloading takes time too
        child.join()


def _serve(line: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.disable()  # importing makes a great many objects and no garbage
    # It imports these if they are installed, for sources and displays that are not used here. That takes seconds.
    without("pyspark", "sqlalchemy", "IPython", "ipywidgets", "anywidget", "polars")
    only_if_used("altair", "scipy.stats")
    import_module("great_expectations")
    # Its progress bars would make a semaphore, whose leak Python reports when this process is killed.
    import_module("tqdm").tqdm.set_lock(threading.RLock())
    with suppress(EOFError, OSError):  # the parent has ended
        while True:
            request = line.recv()
            try:
                line.send(_evaluate(*request))
            except Exception as error:
                line.send(error)


def _evaluate(frame: pd.DataFrame, expectations: Sequence[Expectation], result_format: dict[str, Any]) -> list[Outcome]:
    import great_expectations as gx
    from great_expectations.data_context.types import base

    config = base.DataContextConfig(
        store_backend_defaults=base.InMemoryStoreBackendDefaults(init_temp_docs_sites=False),
        progress_bars=base.ProgressBarsConfig(globally=False),
    )
    with _silenced():
        asset = gx.get_context(config, mode="ephemeral").data_sources.add_pandas("binloom").add_dataframe_asset("rows")
        batch = asset.add_batch_definition_whole_dataframe("all").get_batch({"dataframe": frame})
        return _validate(batch, expectations, result_format)


def _validate(batch: Any, expectations: Sequence[Expectation], result_format: dict[str, Any]) -> list[Outcome]:
    from great_expectations import ExpectationSuite

    built = [_build(expectation, position) for position, expectation in enumerate(expectations)]
    parameters = {name: value for expectation in expectations for name, value in expectation.parameters.items()}
    try:
        suite = ExpectationSuite(name="binloom", expectations=built)
        results = batch.validate(suite, result_format=result_format, expectation_parameters=parameters).results
    except Exception:  # some faults of one expectation end the whole validation, so each is then run alone
        if len(expectations) == 1:
            return [Outcome(False, built[0].severity.value, {}, traceback.format_exc())]
        results = None
    if results is None:  # outside the handler, so that no traceback inherits another's fault
        return [_validate(batch, [expectation], result_format)[0] for expectation in expectations]
    results.sort(key=lambda found: found.expectation_config.meta["position"])
    return [
        Outcome(bool(found.success), expectation.severity.value, found.result, _traceback(found.exception_info))
        for expectation, found in zip(built, results, strict=True)
    ]


def _build(expectation: Expectation, position: int) -> Any:
    from great_expectations.expectations.expectation_configuration import ExpectationConfiguration

    given: dict[str, Any] = {"severity": expectation.severity, "meta": {"position": position}}
    try:
        return ExpectationConfiguration(expectation.type, dict(expectation.kwargs), **given).to_domain_obj()
    except Exception as error:  # its parsers raise errors of many kinds, all about the suite's own text
        raise InputError(f"checks.suite: {expectation.type} is not valid: {' '.join(str(error).split())}") from None


def _traceback(exception_info: dict[str, Any]) -> str:
    """A result has one record of an exception, or one for each metric that raised."""
    records = [exception_info] if "raised_exception" in exception_info else exception_info.values()
    return "\n".join(str(record["exception_traceback"]) for record in records if record["raised_exception"])


@contextmanager
def _silenced() -> Iterator[None]:
    """What the library logs, and what the parsers under it warn of, can quote cells."""
    log = logging.getLogger("great_expectations")
    before = log.handlers, log.propagate
    log.handlers, log.propagate = [logging.NullHandler()], False
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        log.handlers, log.propagate = before
