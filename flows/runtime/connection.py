"""The server that a flow reports to, and plain words for its faults."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx
from prefect import get_client
from prefect.context import FlowRunContext
from prefect.settings import get_current_settings, temporary_settings

from binloom.errors import InputError, Unreachable
from binloom.flows.runtime.history import await_history
from binloom.flows.runtime.proxy import no_proxy_for
from binloom.flows.runtime.temporary_server import temporary_server

ONE_TRY: Any = {"client.max_retries": 0, "client.server_version_check_enabled": False, "api.request_timeout": 10}


@contextmanager
def connected() -> Iterator[None]:
    """Report to the user's server, or else to a temporary one."""
    if (server := temporary_server()) is None:
        with _checked():
            yield
        return
    with temporary_settings({"api.url": server.api_url, "client.server_version_check_enabled": False}), _checked():
        try:
            yield
        except Exception:
            await_history()
            raise
        await_history()


def fault_at(path: Any) -> httpx.HTTPError | None:
    """Ask the server once, and give what went wrong, if anything. Asking again cannot cure a refused login."""
    try:
        with temporary_settings(ONE_TRY), get_client(sync_client=True) as client:
            client.request("GET", path)
    except httpx.HTTPError as error:
        if isinstance(error, httpx.HTTPStatusError) and error.response.status_code in (401, 403):
            raise InputError(
                f"The Prefect server at {address()} wants credentials, and got none that it accepts. "
                "Set PREFECT_API_AUTH_STRING, or for Prefect Cloud PREFECT_API_KEY."
            ) from None
        return error
    return None


@contextmanager
def _checked() -> Iterator[None]:
    with no_proxy_for(address()):
        if not FlowRunContext.get() and (fault := fault_at("/hello")):  # unlike /health, this needs a login
            advice = "Start it, or unset PREFECT_API_URL to use a temporary one."
            raise Unreachable(f"Cannot reach the Prefect server at {address()} ({type(fault).__name__}). {advice}")
        try:
            yield
        except httpx.HTTPError as error:
            cause = type(error).__name__
            raise Unreachable(f"The Prefect server at {address()} failed during the run ({cause}).") from None


def address() -> str:
    """The server's URL, without any login."""
    return str(httpx.URL(str(get_current_settings().api.url)).copy_with(userinfo=b""))
