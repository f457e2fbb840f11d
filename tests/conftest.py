import gc
import os
import shutil
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

import binloom  # noqa: F401  (turns telemetry off before any test imports Prefect)
from binloom.imports import without

without()
# With Prefect and Great Expectations loaded, each full collection walks millions of objects.
gc.set_threshold(100_000)

DATA = Path(__file__).parents[2] / "shared" / "data"

# No test may touch the developer's own Prefect server or history.
_prefect_home = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
os.environ["PREFECT_HOME"] = _prefect_home.name
os.environ.pop("PREFECT_API_URL", None)


@pytest.fixture(scope="session")
def public():
    """The folder of public data sets, which is not part of the repository."""
    if not DATA.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    return DATA


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty working folder, where the default store goes."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@dataclass
class Ran:
    code: int
    out: str
    err: str


@pytest.fixture
def cli(here, monkeypatch, capsys):
    """Run a command in this process."""
    from books import without_prefect

    from binloom.cli import main

    without_prefect(monkeypatch)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["binloom", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return Ran(stop.value.code, *capsys.readouterr())

    return run


@pytest.fixture(scope="module")
def browser():
    """Not for the session: Playwright keeps an event loop running, which later flows would trip over."""
    from playwright.sync_api import sync_playwright

    path = shutil.which("chromium")
    if not path:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)
