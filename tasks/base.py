"""The task type that every step uses, and running one task per variable. Prefect is imported only in a flow run."""

import logging
import os
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, partial, wraps
from typing import TYPE_CHECKING, Any
from uuid import UUID

import duckdb

from binloom.errors import InputError, Unreachable, is_full_disk, is_interruption
from binloom.privacy import mask_quoted, masked_message
from binloom.settings import Runner

if TYPE_CHECKING:
    from prefect.context import FlowRunContext
    from prefect.task_runners import TaskRunner


log = logging.getLogger("binloom")

RETRY_DELAYS = [1.0, 5.0]

#: How many task runs each flow run has started, so that a temporary server can be kept until it has them all.
started: Counter[UUID] = Counter()


class TaskFailed(Exception):
    """What Prefect sees of a task's error: a masked message. It carries the error back to the flow, from Dask too."""

    error: Exception


def flow_context() -> FlowRunContext | None:
    """That of the present flow run. There can be none unless something has imported Prefect, which takes a second."""
    context = getattr(sys.modules.get("prefect.context"), "FlowRunContext", None)
    return context.get() if context else None


def _mask_log(record: logging.LogRecord) -> bool:
    """Warnings may quote cells too. They are masked where they go to Prefect, or to a worker's output."""
    # prefect.runtime would ask the server this, with a new client for every line.
    run = context.flow_run if (context := flow_context()) else None
    is_deployed = (run and run.deployment_id) or "PREFECT__FLOW_RUN_ID" in os.environ
    settings = getattr(sys.modules.get("prefect.settings"), "get_current_settings", None)
    if is_deployed or (settings and log.name in (settings().logging.extra_loggers or ())):
        record.msg, record.args = mask_quoted(record.getMessage()), ()
    return True


log.addFilter(_mask_log)


def may_pass(error: object) -> bool:
    """Whether a fault is worth retrying. Bad data and bugs are not."""
    return isinstance(error, Unreachable | ConnectionError | TimeoutError | duckdb.IOException) and not is_full_disk(
        error
    )


def step[**P, R](function: Callable[P, R], **options: Any) -> Callable[P, R]:
    """A Prefect task inside a flow run, and a plain function outside one, where it needs no server."""

    @wraps(function)
    def masking(*args: Any, **kwargs: Any) -> R:
        try:
            return function(*args, **kwargs)
        except Exception as error:
            if is_interruption(error):
                raise KeyboardInterrupt from None
            failure = TaskFailed(masked_message(error))
            vars(error)["masked"] = str(failure)  # its cause and frames will not come back from Dask
            failure.error = error
        raise failure  # out here, so that the whole error is not its context

    @cache
    def as_task() -> Any:
        from prefect import Task
        from prefect.cache_policies import NO_CACHE

        return Task(
            masking,
            cache_policy=NO_CACHE,
            persist_result=False,
            retries=len(RETRY_DELAYS),
            retry_delay_seconds=RETRY_DELAYS,
            retry_condition_fn=lambda _task, _run, state: may_pass(getattr(state.data, "error", state.data)),
            **options,
        )

    @wraps(function)
    def run(*args: Any, **kwargs: Any) -> R:
        if not _in_flow(tasks=1):
            return function(*args, **kwargs)
        return _result(partial(as_task(), *map(_quote, args), **{key: _quote(value) for key, value in kwargs.items()}))

    run.task = as_task  # type: ignore[attr-defined]
    return run


def _quote(argument: Any) -> Any:
    """Stop Prefect from searching an argument for futures, which is slow on a large spec."""
    from prefect.utilities.annotations import quote

    return quote(argument)


def _result[R](task_call: Callable[[], R]) -> R:
    """A task's result, or the error that its function raised."""
    try:
        return task_call()
    except TaskFailed as failure:
        error = failure.error
    raise error


def _in_flow(tasks: int) -> bool:
    context = flow_context()
    if context and context.flow_run:
        started[context.flow_run.id] += tasks
    return context is not None


def threads(runner: Runner) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return runner.threads or cores or 1


def each[J, R](function: Callable[[J], R], jobs: Sequence[J], runner: Runner, doing: str) -> list[R]:
    """Run a step on every job concurrently, here or on a Dask cluster, and give the results in order."""
    if not _in_flow(tasks=len(jobs)):
        log.info(doing)
        plain = ThreadPoolExecutor(threads(runner))
        try:
            return list(plain.map(function, jobs))
        finally:
            plain.shutdown(cancel_futures=True)
    results: list[R] = []
    with _task_runner(runner) as pool:
        # Dask would turn a quoted job into a bare tuple.
        parameters = ({"job": job if runner.dask else _quote(job)} for job in jobs)
        futures = [pool.submit(function.task(), given) for given in parameters]  # type: ignore[attr-defined]
        for future in futures:
            log.info(doing, extra={"done": len(results), "total": len(jobs)})
            results.append(_result(future.result))
    return results


@contextmanager
def _task_runner(runner: Runner) -> Iterator[TaskRunner[Any]]:
    from prefect.task_runners import ThreadPoolTaskRunner

    if runner.dask is None:
        with ThreadPoolTaskRunner[Any](max_workers=threads(runner)) as pool:
            try:
                yield pool
            except BaseException:
                pool.cancel_all()
                raise
        return
    try:
        from distributed import Client
        from prefect_dask import DaskTaskRunner
    except ImportError:
        raise InputError('runner.dask needs the dask extra: pip install ".[dask]"') from None
    try:
        Client(runner.dask, timeout=10, set_as_default=False).close()
    except OSError, ValueError:
        raise Unreachable(f"Cannot reach the Dask scheduler at {runner.dask}.") from None
    context = flow_context()
    assert context
    # Prefect would send the flow's parameters, a whole DataFrame among them, along with every task.
    with context.model_copy(update={"parameters": {}}), DaskTaskRunner(address=runner.dask) as cluster:
        yield cluster
