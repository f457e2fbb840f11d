"""Timing whole processes, and a Prefect server for them to report to."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import httpx
import psutil

import binloom  # noqa: F401  (turns Prefect's telemetry off)

BINLOOM = Path(sys.executable).with_name("binloom")
RIVAL = (sys.executable, Path(__file__).with_name("rivals.py"))


@dataclass(frozen=True, order=True)
class Timing:
    seconds: float
    #: The most memory that the process and its children held at once.
    gigabytes: float


def timed(*command: object, **env: str) -> Timing:
    with tempfile.TemporaryFile() as output:
        os.sync()  # or one run would pay for flushing the last one's files
        start, peak = time.perf_counter(), 0
        process = psutil.Popen(list(map(str, command)), env=os.environ | env, stdout=output, stderr=output)
        while True:
            with suppress(psutil.Error):
                peak = max(peak, sum(p.memory_info().rss for p in [process, *process.children(recursive=True)]))
            with suppress(psutil.TimeoutExpired):
                code = process.wait(0.05 if time.perf_counter() - start < 2 else 0.2)
                break
        timing = Timing(time.perf_counter() - start, peak / 1e9)
        if code:
            output.seek(0)
            raise RuntimeError(f"{command} failed:\n{output.read().decode()}")
    return timing


@contextmanager
def prefect_server(home: Path) -> Iterator[dict[str, str]]:
    """A running server, and the environment that points a process at it."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    env = {"PREFECT_HOME": str(home), "PREFECT_API_URL": f"http://127.0.0.1:{port}/api"}
    command = [sys.executable, "-m", "prefect", "server", "start", "--port", str(port), "--no-ui"]
    with subprocess.Popen(command, env=os.environ | env, stdout=subprocess.DEVNULL, stderr=subprocess.STDOUT) as server:
        try:
            while server.poll() is None:
                with suppress(httpx.TransportError):
                    httpx.get(f"{env['PREFECT_API_URL']}/health", trust_env=False)
                    break
                time.sleep(0.5)
            yield env
        finally:
            server.terminate()


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for cells in chain([headings, ["---"] * len(headings)], rows):
        print(f"| {' | '.join(map(str, cells))} |", flush=True)
    print()
