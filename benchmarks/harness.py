"""Timing whole processes, and a Prefect server for them to report to."""

import compileall
import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from statistics import median

import httpx
import psutil

import binloom  # this turns Prefect's telemetry off

# As pip compiles what it installs, such as the rivals, whether or not PYTHONDONTWRITEBYTECODE is set.
for folder in (root := Path(binloom.__file__).parent), *filter(Path.is_dir, root.iterdir()):
    compileall.compile_dir(folder, quiet=1)

BINLOOM = Path(sys.executable).with_name("binloom")
RIVAL = (sys.executable, Path(__file__).with_name("rivals.py"))


@dataclass(frozen=True)
class Timing:
    seconds: float
    #: The most memory that the process and its children held at once.
    gigabytes: float


def machine() -> str:
    """The processor's name, from Linux, with the cores and memory."""
    name = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    cores, memory = len(os.sched_getaffinity(0)), psutil.virtual_memory().total
    return f"{name[1] if name else os.uname().machine}, {cores} cores, {memory / 1e9:.0f} GB"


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


def alternate(jobs: Mapping[str, Callable[[], Timing]], rounds: int) -> dict[str, Timing]:
    """Each job's median time and highest peak. The jobs take turns, so a busy spell does not fall on one alone."""
    runs = zip(*([job() for job in jobs.values()] for _ in range(rounds)), strict=True)
    return {
        name: Timing(median(t.seconds for t in timings), max(t.gigabytes for t in timings))
        for name, timings in zip(jobs, runs, strict=True)
    }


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
