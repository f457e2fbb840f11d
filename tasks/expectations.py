"""Running Great Expectations, whose import takes longer than the rest of a small job."""

import gc
import multiprocessing
import signal
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib import import_module
from multiprocessing.connection import Connection
from typing import TYPE_CHECKING, Any

from binloom.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

#: A `type` and its `kwargs`, as in a suite's JSON.
Expectation = Mapping[str, Any]

#: The line to a process that has the library loaded, if there is one.
_lines: list[Connection] = []


@dataclass(frozen=True)
class Outcome:
    type: str
    kwargs: dict[str, Any]
    success: bool
    result: dict[str, Any]


def warm_up() -> None:
    """Start the import, beside whatever comes next."""
    if not _lines:
        threading.Thread(target=import_module, args=["great_expectations"]).start()


def evaluate(
    frame: "pd.DataFrame", expectations: Sequence[Expectation], result_format: dict[str, Any]
) -> list[Outcome]:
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
    try:
        yield
    finally:
        _lines.pop().close()
        child.kill()  # it may still be importing, and unloading takes time too
        child.join()


def _serve(line: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.disable()  # importing makes a great many objects and no garbage
    sys.modules["pyspark"] = None  # type: ignore[assignment]  # where installed, its import can exit a spawned process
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
