"""What every flow shares: a server to report to, parameters that hold no data, and summaries for Prefect's UI."""

import json
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, ParamSpec, TypeVar

import httpx
import pandas as pd
from prefect import Flow, get_client
from prefect.artifacts import create_table_artifact
from prefect.client.schemas.filters import FlowRunFilter, TaskRunFilter
from prefect.context import FlowRunContext
from prefect.events.worker import EventsWorker
from prefect.logging.handlers import APILogWorker
from prefect.runtime import deployment, flow_run
from prefect.settings import get_current_settings, temporary_settings

from binloom.errors import InputError, Unreachable
from binloom.flows.server import temporary_server
from binloom.readers.options import Source
from binloom.readers.read import files
from binloom.settings import Settings
from binloom.settings_file import load_settings
from binloom.tasks.base import started
from binloom.tasks.source import Data

P = ParamSpec("P")
R = TypeVar("R")

#: Prefect refuses parameters over 512 KiB.
MAX_SHOWN_BYTES = 100_000
ARTIFACT_ROWS = 100
#: How long a temporary server may go without recording a task run before it is given up on.
PATIENCE_SECONDS = 3


class BinloomFlow(Flow[P, R]):
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if "settings" in kwargs:
            load_settings(kwargs.get("config"), kwargs["settings"])  # refuse a password before Prefect sees it
        with _server():
            return super().__call__(*args, **kwargs)

    def serialize_parameters(self, parameters: dict[str, Any]) -> dict[str, Any]:
        """What the server is told of the parameters. Prefect would send it every cell of a DataFrame."""
        return super().serialize_parameters({key: _shown(value) for key, value in parameters.items()})


def binloom_flow(function: Callable[P, R]) -> Flow[P, R]:
    """The settings model validates the parameters, with better messages than Prefect's."""
    name = f"binloom-{function.__name__}"
    return BinloomFlow(function, name=name, validate_parameters=False, persist_result=False)


def run_settings(config: str | None, settings: Any, data: Any, **flags: Any) -> Settings:
    """The settings of one run. A deployment's run is as of its scheduled date, however late it starts."""
    if isinstance(data, pd.DataFrame):  # the settings' own source is not this run's
        resolved = load_settings(config, settings, flags).model_copy(update={"data": None})
    else:
        resolved = load_settings(config, settings, flags | {"data": data})
    if resolved.as_of is None and FlowRunContext.get() and deployment.get_id():
        return resolved.model_copy(update={"as_of": flow_run.get_scheduled_start_time().date()})
    return resolved


def input_data(data: Any, source: Source | None) -> Data:
    if isinstance(data, pd.DataFrame):
        return data
    if source is None:
        raise InputError("No data was given. Name a file, or set `data` in the settings file.")
    files(source)
    return source


def attach(key: str, table: pd.DataFrame, description: str) -> None:
    """Show the top of a table with the run in Prefect's UI."""
    if FlowRunContext.get():
        rows = json.loads(table.head(ARTIFACT_ROWS).to_json(orient="records", double_precision=4))
        create_table_artifact(rows, key=f"binloom-{key}", description=description)


def _shown(value: Any) -> Any:
    if isinstance(value, Settings):
        value = value.model_dump(mode="json", exclude_unset=True)
    if isinstance(value, pd.DataFrame) or (isinstance(value, Mapping) and len(str(value)) > MAX_SHOWN_BYTES):
        return f"<{type(value).__name__}>"
    return value


@contextmanager
def _server() -> Iterator[None]:
    if (server := temporary_server()) is None:
        with _reachable():
            yield
        return
    with temporary_settings({"api.url": server.api_url, "client.server_version_check_enabled": False}):
        try:
            yield
        except Exception:
            _await_history()
            raise
        _await_history()


@contextmanager
def _reachable() -> Iterator[None]:
    url = httpx.URL(str(get_current_settings().api.url)).copy_with(userinfo=b"")
    advice = "Start it, or unset PREFECT_API_URL to use a temporary one."
    quick: Any = {
        "client.max_retries": 0,
        "client.server_version_check_enabled": False,
        "api.request_timeout": 10,
    }
    with temporary_settings(quick), get_client(sync_client=True) as client:
        if not FlowRunContext.get() and (error := client.api_healthcheck()):
            raise Unreachable(f"Cannot reach the Prefect server at {url} ({type(error).__name__}). {advice}")
    try:
        yield
    except httpx.HTTPError as error:
        raise Unreachable(f"The Prefect server at {url} failed during the run ({type(error).__name__}).") from None


def _await_history() -> None:
    """Task runs reach the server as events, which it records a little later."""
    EventsWorker.drain_all(timeout=30)
    APILogWorker.drain_all(timeout=30)
    runs = FlowRunFilter.model_validate({"id": {"any_": list(started)}})
    final = TaskRunFilter.model_validate({"state": {"type": {"any_": ["COMPLETED", "FAILED", "CRASHED"]}}})
    query = {"flow_runs": runs.model_dump(mode="json"), "task_runs": final.model_dump(mode="json")}
    recorded, since = 0, time.monotonic()
    with get_client(sync_client=True) as client:
        while recorded < started.total() and time.monotonic() - since < PATIENCE_SECONDS:
            time.sleep(0.05)
            if (count := client.request("POST", "/task_runs/count", json=query).json()) > recorded:
                recorded, since = count, time.monotonic()
    started.clear()
