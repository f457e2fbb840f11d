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
START_SECONDS = 180
STOP_SECONDS = 20


def serve(
    port: Annotated[int, Option(min=1, max=65535, help="The server's port on 127.0.0.1.")] = 4200,
) -> None:
    """Start a local Prefect server and a worker, and deploy ./prefect.yaml. It runs until Ctrl-C or SIGTERM."""
    from binloom.flows.runtime.proxy import no_proxy_for

    if not o.DEFAULT_CONFIG.exists():
        raise InputError(f"Scheduled runs read ./{o.DEFAULT_CONFIG}, which is not here. Run `binloom init` first.")
    o.settings_of(None, None)  # bad settings should fail now, not next month
    with socket.socket() as probe:
        if probe.connect_ex(("127.0.0.1", port)) == 0:
            raise InputError(f"Port {port} is in use. Give another with --port.")
    if not Path("prefect.yaml").exists():
        shutil.copyfile(str(files("binloom") / "prefect.yaml"), "prefect.yaml")
    url = f"http://127.0.0.1:{port}"
    os.environ.update(PREFECT_API_URL=f"{url}/api", PWD=str(Path.cwd()))
    os.environ.setdefault("PREFECT_LOGGING_EXTRA_LOGGERS", "binloom")
    # A script's background job ignores SIGINT, as its children would. Prefect's worker stops by sending itself one.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    with suppress(KeyboardInterrupt), no_proxy_for(url), ExitStack() as running:
        _check_deployments(Path("prefect.yaml"))
        log = running.enter_context(Path("prefect.log").open("a", encoding="utf-8"))

        def start(*arguments: str) -> subprocess.Popen[bytes]:
            process = subprocess.Popen([sys.executable, "-P", "-m", "prefect", *arguments], stdout=log, stderr=log)
            running.callback(_stop, process)
            return process

        errors.print("Starting a Prefect server and a worker...")
        server = start("server", "start", "--host", "127.0.0.1", "--port", str(port))
        _await("/hello", server, "server")
        # The worker makes its own pool. `prefect work-pool create` would have the server call the internet.
        worker = start("worker", "start", "--pool", POOL, "--type", "process", "--install-policy", "never")
        _await(f"/work_pools/{POOL}", worker, "worker")
        if start("--no-prompt", "deploy", "--all").wait():
            raise InputError("Prefect could not deploy prefect.yaml. See prefect.log.")
        say(f"Deployed prefect.yaml. Prefect is at {url}, and logs to prefect.log. Ctrl-C stops it.")
        while server.poll() is None and worker.poll() is None:
            time.sleep(1)
        raise Unreachable("Prefect's server or worker stopped. See prefect.log.")


def _check_deployments(file: Path) -> None:
    """The server would refuse a password too, but Prefect would then copy it into the log."""
    import yaml

    from binloom.flows.runtime.schema import refuse_undeployable

    try:
        deployments = list(map(dict, yaml.safe_load(file.read_bytes())["deployments"]))
    except (yaml.YAMLError, LookupError, TypeError, ValueError):
        raise InputError(f"{file} is not YAML with a list of deployments. Correct it, or delete it.") from None
    for deployment in deployments:
        refuse_undeployable(deployment)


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
