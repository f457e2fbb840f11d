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

from binloom.cli import options as o
from binloom.cli.console import errors, say
from binloom.errors import InputError, Unreachable

POOL = "binloom"
START_SECONDS = 180


def serve(
    port: Annotated[int, Option(min=1, max=65535, help="The server's port on 127.0.0.1.")] = 4200,
) -> None:
    """Start a local Prefect server and a worker, and deploy ./prefect.yaml. It runs until Ctrl-C."""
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
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ExitStack() as running:
        log = running.enter_context(Path("prefect.log").open("a", encoding="utf-8"))

        def start(*arguments: str) -> subprocess.Popen[bytes]:
            process = subprocess.Popen([sys.executable, "-P", "-m", "prefect", *arguments], stdout=log, stderr=log)
            running.callback(process.wait)
            running.callback(process.terminate)
            return process

        errors.print("Starting a Prefect server and a worker...")
        server = start("server", "start", "--host", "127.0.0.1", "--port", str(port))
        _await(f"{url}/api/health", server, "server")
        # The worker makes its own pool. `prefect work-pool create` would have the server call the internet.
        worker = start("worker", "start", "--pool", POOL, "--type", "process", "--install-policy", "never")
        _await(f"{url}/api/work_pools/{POOL}", worker, "worker")
        if start("--no-prompt", "deploy", "--all").wait():
            raise InputError("Prefect could not deploy prefect.yaml. See prefect.log.")
        say(f"Deployed prefect.yaml. Prefect is at {url}, and logs to prefect.log. Ctrl-C stops it.")
        while server.poll() is None and worker.poll() is None:
            time.sleep(1)
        raise Unreachable("Prefect's server or worker stopped. See prefect.log.")


def _await(url: str, process: subprocess.Popen[bytes], name: str) -> None:
    import httpx

    deadline = time.monotonic() + START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            if httpx.get(url, trust_env=False).is_success:
                return
        time.sleep(0.2)
    raise Unreachable(f"Prefect's {name} did not start. See prefect.log.")
