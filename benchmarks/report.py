"""Time both reports, weigh them, and time how soon a browser can use them.

Run as `python benchmarks/report.py [VARIABLES]`, with chromium on PATH. The targets at 500 variables and 36
months are a build under 3 s, a file under 10 MB, and the list and the first chart on screen within 2 s.
"""

import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import pandas as pd
from playwright.sync_api import Browser, sync_playwright
from synthetic import dataset

from binloom.errors import GateError
from binloom.flows.monitor import monitor
from binloom.flows.rebin import rebin
from binloom.report.page import monitor_report, rebin_report
from binloom.store import monitoring

MONTHS = pd.period_range("2023-01", periods=36, freq="M").astype(str)
ROWS = 36_000  # a report's size depends on variables, bins and months, and not on rows
BINNING = {
    "method": "equal_frequency",
    "max_bins": 10,
}  # the default would give noise two bins, and flatter it
REPEATS = 3


def seconds(build: Callable[[], str]) -> float:
    start = time.perf_counter()
    build()
    return time.perf_counter() - start


def opening(browser: Browser, report: Path) -> tuple[float, float]:
    """The seconds until the first chart is drawn, and until everything is."""
    with browser.new_page(viewport={"width": 1360, "height": 900}) as page:
        start = time.perf_counter()
        page.goto(report.as_uri(), wait_until="commit")
        page.wait_for_selector(".browser .role-mark path", state="attached")
        usable = time.perf_counter() - start
        page.wait_for_selector("body[data-drawn]")
        return usable, time.perf_counter() - start


def main(variables: int = 500) -> None:
    chromium = shutil.which("chromium") or sys.exit("Install Chromium, so that `chromium` is on PATH.")
    data = pd.read_parquet(dataset(ROWS, variables)).assign(month=MONTHS.repeat(ROWS // len(MONTHS)))
    with tempfile.TemporaryDirectory() as store, sync_playwright() as playwright:
        settings = {"id": "id", "period": "month", "binning": BINNING, "rules": {}, "scorecard": {}}
        version = rebin.fn(data, "bad", store=store, settings=settings).version
        with suppress(GateError):
            monitor.fn(data, store=store)
        own, browser = version.tables(), playwright.chromium.launch(executable_path=chromium)
        print(f"{variables} variables, {len(MONTHS)} months, {len(own['bins']):,} bins; medians of {REPEATS}")
        for build, tables, report in (
            (rebin_report, own, version.report),
            (monitor_report, {**own, **monitoring.history(version)}, monitoring.folder(version) / "report.html"),
        ):
            built = statistics.median(
                seconds(partial(build, version.manifest, version.spec, tables)) for _ in range(REPEATS)
            )
            usable, drawn = map(
                statistics.median, zip(*(opening(browser, report) for _ in range(REPEATS)), strict=True)
            )
            print(
                f"{build.__name__:15} built in {built:.2f} s, {report.stat().st_size / 1e6:.1f} MB, "
                f"usable in {usable:.2f} s, all drawn in {drawn:.2f} s"
            )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
