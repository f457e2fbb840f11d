"""The command that runs the schedule on this machine."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from importlib.resources import files
from pathlib import Path
from typing import Annotated

from typer import Option

from binloom.cli import flags as o
from binloom.cli.console import errors, say
from binloom.errors import InputError, Unreachable

POOL = "binloom"
PORT = 4200
START_SECONDS = 180
STOP_SECONDS = 20


def serve(
    port: Annotated[int | None, Option(min=1, max=65535, help=f"The server's port on 127.0.0.1, or {PORT}.")] = None,
) -> None:
    """Start a local Prefect server and a worker, and deploy ./prefect.yaml. It runs until Ctrl-C or SIGTERM.

    A product with a `name` joins a server that is already running, on that port or at PREFECT_API_URL.
    """
    from prefect.settings import get_current_settings, temporary_settings

    from binloom.flows.runtime.connection import address
    from binloom.flows.runtime.proxy import no_proxy_for

    if not o.DEFAULT_CONFIG.exists():
        raise InputError(f"Scheduled runs read ./{o.DEFAULT_CONFIG}, which is not here. Run `binloom init` first.")
    name = o.settings_of(None, None).name  # bad settings should fail now, not next month
    configured, port = get_current_settings().api.url if name and not port else None, port or PORT
    local = f"http://127.0.0.1:{port}/api"
    api = configured or local
    with socket.socket() as probe:
        joins = api != local or probe.connect_ex(("127.0.0.1", port)) == 0
    if joins and not name:
        advice = f"Give another with --port. Or, to share a Prefect server there, set `name` in {o.DEFAULT_CONFIG}."
        raise InputError(f"Port {port} is in use. {advice}")
    if not Path("prefect.yaml").exists():
        shutil.copyfile(str(files("binloom") / "prefect.yaml"), "prefect.yaml")
    os.environ.update(PREFECT_API_URL=api, PWD=str(Path.cwd()))
    os.environ.setdefault("PREFECT_LOGGING_EXTRA_LOGGERS", "binloom")
    # A script's background job ignores SIGINT, as its children would. Prefect's worker stops by sending itself one.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    with suppress(KeyboardInterrupt), no_proxy_for(api), temporary_settings({"api.url": api}), ExitStack() as running:
        _check_deployments(Path("prefect.yaml"), name)
        if joins and name:
            _check_room(name)
        log = running.enter_context(Path("prefect.log").open("a", encoding="utf-8"))

        def start(*arguments: str) -> subprocess.Popen[bytes]:
            process = subprocess.Popen([sys.executable, "-P", "-m", "prefect", *arguments], stdout=log, stderr=log)
            running.callback(_stop, process)
            return process

        errors.print("Starting a worker for the running server..." if joins else "Starting a server and a worker...")
        processes = [] if joins else [start("server", "start", "--host", "127.0.0.1", "--port", str(port))]
        for server in processes:
            _await("/hello", server, "server")
        own_runs = ["--work-queue", name] if name else []
        # The worker makes its own pool. `prefect work-pool create` would have the server call the internet.
        worker = start("worker", "start", "--pool", POOL, "--type", "process", "--install-policy", "never", *own_runs)
        _await(f"/work_pools/{POOL}", worker, "worker")
        if start("--no-prompt", "deploy", "--all").wait():
            raise InputError("Prefect could not deploy prefect.yaml. See prefect.log.")
        url = address().removesuffix("/api")
        say(f"Deployed prefect.yaml. Prefect is at {url}, and logs to prefect.log. Ctrl-C stops it.")
        while all(process.poll() is None for process in (*processes, worker)):
            time.sleep(1)
        raise Unreachable("Prefect's server or worker stopped. See prefect.log.")


def _check_room(name: str) -> None:
    """Prefect replaces a deployment of the same name without a word."""
    from binloom.flows.runtime.connection import address, fault_at
    from binloom.flows.runtime.product import folders_of

    if fault_at("/hello"):
        raise Unreachable(f"No Prefect server answers at {address()}. To start one here, give a free --port.")
    if others := folders_of(name) - {str(Path.cwd())}:
        advice = "Choose another `name`, or delete those deployments."
        raise InputError(f"The server already runs a product named {name} in {min(others)}. {advice}")


def _check_deployments(file: Path, name: str | None) -> None:
    """The server would refuse a password too, but Prefect would then copy it into the log."""
    import yaml

    from binloom.flows.runtime.schema import refuse_undeployable

    try:
        deployments = list(map(dict, yaml.safe_load(file.read_bytes())["deployments"]))
    except yaml.YAMLError, LookupError, TypeError, ValueError:
        raise InputError(f"{file} is not YAML with a list of deployments. Correct it, or delete it.") from None
    for deployment in deployments:
        refuse_undeployable(deployment)
    if name and "product.queue" not in str(deployments):
        raise InputError(f"{file} ignores the setting `name`. Move it away, and `serve` will write one that uses it.")


def _stop(process: subprocess.Popen[bytes]) -> None:
    process.terminate()
    with suppress(subprocess.TimeoutExpired):
        process.wait(STOP_SECONDS)
    process.kill()
    process.wait()


def _await(path: str, process: subprocess.Popen[bytes], name: str) -> None:
    from binloom.flows.runtime.connection import fault_at

    deadline = time.monotonic() + START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        if not fault_at(path):
            return
        time.sleep(0.2)
    raise Unreachable(f"Prefect's {name} did not start. See prefect.log.")
