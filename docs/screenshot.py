"""Make docs/report.png: the first screen of the demo's report. It needs chromium on PATH."""

import shutil
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from binloom.cli.demo_book import DRIFT_FROM, MONTHS, write_demo
from binloom.flows.rebin import rebin

IMAGE = Path(__file__).with_name("report.png")
WIDTH, MARGIN = 1280, 10


def main() -> None:
    chromium = shutil.which("chromium") or sys.exit("Install Chromium, so that `chromium` is on PATH.")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        demo = {"config": str(write_demo(Path(folder))), "store": f"{folder}/store"}
        rebin.fn(**demo, as_of=str(MONTHS[DRIFT_FROM - 1]))
        report = rebin.fn(**demo).version.report
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.set_viewport_size({"width": WIDTH, "height": 900})
        page.goto(report.as_uri())
        page.wait_for_selector("body[data-drawn]")
        bottom = page.locator("#changes figure").first.evaluate("element => element.getBoundingClientRect().bottom")
        clip = {"x": 0, "y": 0, "width": WIDTH, "height": bottom + MARGIN}
        page.screenshot(path=IMAGE, clip=clip, full_page=True)
    print(f"Wrote {IMAGE} ({IMAGE.stat().st_size // 1000} KB)")


if __name__ == "__main__":
    main()
