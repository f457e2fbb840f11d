"""Waiting for a temporary server to record a run, before it is stopped."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context

from prefect import get_client
from prefect.events.worker import EventsWorker
from prefect.logging.handlers import APILogWorker

from binloom.tasks.base import started

#: How long the server may go without recording a task run before it is given up on.
PATIENCE_SECONDS = 3


def await_history() -> None:
    """Task runs reach the server as events, which it records a little later."""
    # Where an event loop is running, as in Jupyter, Prefect would return coroutines and wait for nothing.
    with ThreadPoolExecutor(1) as no_loop:
        no_loop.submit(copy_context().run, _wait).result()


def _wait() -> None:
    EventsWorker.drain_all(timeout=30)
    APILogWorker.drain_all(timeout=30)
    query = {
        "flow_runs": {"id": {"any_": list(map(str, started))}},
        "task_runs": {"state": {"type": {"any_": ["COMPLETED", "FAILED", "CRASHED"]}}},
    }
    recorded, since = 0, time.monotonic()
    with get_client(sync_client=True) as client:
        while recorded < started.total() and time.monotonic() - since < PATIENCE_SECONDS:
            time.sleep(0.05)
            if (count := client.request("POST", "/task_runs/count", json=query).json()) > recorded:
                recorded, since = count, time.monotonic()
    started.clear()
