"""Flows on Prefect's temporary server, in a process of their own."""

import os
import select
import socket
import subprocess
import sys

import pytest
from books import book
from proxies import proxied

NOTEBOOK = """
import asyncio
from binloom.flows.rebin import rebin

async def cell():
    print(rebin("loans.csv", "bad").version.number)

asyncio.run(cell())
"""


def python(*arguments, env):
    book(500).to_csv("loans.csv", index=False)
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, env=env, timeout=200)


def test_a_flow_in_a_running_event_loop_is_clean(here):
    ran = python("-c", NOTEBOOK, env=os.environ | {"PREFECT_LOGGING_LEVEL": "WARNING"})
    assert (ran.stdout, ran.stderr) == ("1\n", "")


def test_nothing_goes_to_a_proxy(here):
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        env = proxied(f"127.0.0.1:{proxy.getsockname()[1]}")
        ran = python("-m", "binloom", "rebin", "loans.csv", "--target", "bad", env=env)
        assert ran.returncode == 0, ran.stderr
        assert not select.select([proxy], [], [], 0)[0]


def test_a_server_that_wants_credentials_is_named_as_the_cause(here):
    env = os.environ | {"PREFECT_SERVER_API_AUTH_STRING": "ann:right", "PREFECT_API_AUTH_STRING": "ann:wrong"}
    ran = python("-m", "binloom", "rebin", "loans.csv", "--target", "bad", env=env)
    assert (ran.returncode, len(ran.stderr.splitlines())) == (2, 1)
    assert "wants credentials" in ran.stderr


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("pyproject.toml", '[tool.prefect]\napi.url = "http://127.0.0.1:1/api"', "True True"),
        (".env", "PREFECT_API_URL=http://127.0.0.1:1/api", "True True"),
        ("pyproject.toml", '[project]\ndependencies = ["prefect"]', "False False"),
    ],
)
def test_prefect_is_asked_for_its_server_only_where_a_file_may_name_one(tmp_path, name, content, expected):
    (tmp_path / name).write_text(content)
    code = "import sys, binloom.flows.runtime.temporary_server as s; print(s.has_server(), 'prefect' in sys.modules)"
    env = {key: value for key, value in os.environ.items() if not key.startswith("PREFECT_")}
    ran = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=env | {"PREFECT_HOME": str(tmp_path)})
    assert ran.decode().strip() == expected


def test_a_deferred_module_is_imported_when_it_is_used():
    code = (
        "import sys, binloom.imports; binloom.imports.only_if_used('scipy.stats'); from scipy import stats;"
        "print('scipy.special' in sys.modules, stats.norm.cdf(0), stats.norm.cdf(0))"
    )
    assert subprocess.check_output([sys.executable, "-c", code]).split() == [b"False", b"0.5", b"0.5"]
