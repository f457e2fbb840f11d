"""The built wheel, outside the checkout, with Prefect's temporary server."""

import io
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import sysconfig
import time
import zipfile
from contextlib import closing
from functools import partial
from pathlib import Path

import pandas as pd
import psutil
import pytest
from books import assert_recounts, book
from postgres_server import free_port

from binloom.cli.demo_book import loan_book
from binloom.store import Store

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def binloom(tmp_path_factory):
    """The command, in a new environment that borrows this one's libraries but not its binloom."""
    folder = tmp_path_factory.mktemp("install")

    def no_links(parent, names):  # as in a checkout on Windows
        return [n for n in names if n.startswith(".") or n == "work" or Path(parent, n).is_symlink()]

    source = shutil.copytree(ROOT, folder / "source", ignore=no_links)
    subprocess.run(
        [sys.executable, "-m", "build", "--no-isolation", "-o", folder, source],
        check=True,
        capture_output=True,
    )
    wheel = next(folder.glob("*.whl"))
    names = zipfile.ZipFile(wheel).namelist()
    assert {name.split("/")[0].split("-")[0] for name in names} == {"binloom"}
    assert "binloom/prefect.yaml" in names
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / "env"], check=True)
    pip = [sys.executable, "-m", "pip", "--python", folder / "env/bin/python"]
    subprocess.run([*pip, "install", "--no-deps", "--no-index", "--quiet", wheel], check=True)
    (next(folder.glob("env/lib/*/site-packages")) / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    return folder / "env/bin/binloom"


def run(*command, **env):
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | env)


@pytest.mark.parametrize(
    "method", ["optimal", *(pytest.param(name, marks=pytest.mark.slow) for name in ("quantile_search", "head_tail"))]
)
def test_rebin_then_score(binloom, here, method):
    loans = loan_book(500)
    loans.to_csv("loans.csv", index=False)
    made = run(binloom, "rebin", "loans.csv", "--target", "bad", "--method", method)
    assert made.stderr == "Loading...\nValidating...\nBinning 11 variables...\nPublishing...\n"
    assert run(binloom, "score", "loans.csv", "--out", "woe.csv").returncode == 0
    bins = pd.read_csv(io.StringIO(run(binloom, "show", "bins", "--format", "csv").stdout))
    version = Store("binloom-store").version()
    assert_recounts(loans, loans["bad"], bins, version.spec, pd.read_csv("woe.csv"))
    with closing(sqlite3.connect(Path(os.environ["PREFECT_HOME"], "prefect.db"))) as history:
        recorded = "SELECT count(*) FROM task_run WHERE flow_run_id = ? AND name LIKE 'bin %' AND end_time NOT NULL"
        assert history.execute(recorded, [version.manifest.prefect_run_id]).fetchone() == (11,)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_no_temporary_server_is_left_behind(binloom, here, stop):
    book().to_csv("loans.csv", index=False)
    command = [binloom, "rebin", "loans.csv", "--target", "bad"]
    as_on_a_terminal = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job ignores SIGINT
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=as_on_a_terminal) as job:
        assert job.stderr.readline() == "Loading...\n"
        children = psutil.Process(job.pid).children()
        assert any("binloom.flows.runtime.temporary_server" in child.cmdline() for child in children)
        job.send_signal(stop)
        assert "Traceback" not in job.stderr.read()
    deadline = time.monotonic() + 10
    while any(child.is_running() and child.status() != psutil.STATUS_ZOMBIE for child in children):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_an_unreachable_server_gives_one_line(binloom, here):
    book().to_csv("loans.csv", index=False)
    ran = run(
        binloom,
        "rebin",
        "loans.csv",
        "--target",
        "bad",
        PREFECT_API_URL=f"http://127.0.0.1:{free_port()}/api",
    )
    assert (ran.returncode, len(ran.stderr.splitlines())) == (1, 1)
    assert "Cannot reach the Prefect server" in ran.stderr
