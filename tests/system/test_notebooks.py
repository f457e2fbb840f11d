"""The editor in real JupyterLab, driven by a real browser, and the tutorial from start to end."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from playwright.sync_api import expect
from postgres_server import free_port

from binloom.settings.file import load_settings

LONG = "<b>a level</b> that goes on and on, 一直写下去的很长很长的类别名称, and then some more"
#: Whenever the widget redraws, the kernel writes what its Binner then holds.
SETUP = f"""
import json, pathlib, numpy as np, pandas as pd
from books import book
from binloom import Binner

loans = book(6000, months=[f"2026-0{{month}}" for month in range(1, 7)]).drop(columns="loan")
loans["home"] = loans["home"].replace("other", {LONG!r})
noise = np.random.default_rng(1).integers(3, size=(len(loans), 496))
noise = pd.DataFrame(noise, columns=[f"bureau_attribute_with_a_rather_long_name_{{i}}" for i in range(496)])
binner = Binner(variables={{"debt": {{"cuts": [-1, 0, 1]}}}})
binner.fit(loans.drop(columns="bad").join(noise), loans.bad, period="month")
editor = binner.editor()

def record(_):
    debt, home = binner.spec_.variable("debt"), binner.spec_.variable("home")
    state = {{"cuts": debt.cuts, "missing": debt.bins[-1].woe, "groups": sorted(b.levels for b in home.ordered)}}
    pathlib.Path("state.json").write_text(json.dumps(state))

editor.observe(record, "view")
editor
"""


@pytest.fixture
def notebook_paths(here, monkeypatch):
    """Kernels and their commands use this Python, and Jupyter keeps its own files in the test's folder."""
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]))
    for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR", "PREFECT_HOME"):
        monkeypatch.setenv(name, str(here / f".{name.lower()}"))


@pytest.fixture
def lab(here, notebook_paths):
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    nbformat.write(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(SETUP)], metadata=kernel), "bins.ipynb")
    port = free_port()
    offline = ["--LabApp.news_url=None", "--LabApp.extension_manager=readonly"]
    offline += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    local = ["--no-browser", "--allow-root", "--ip=127.0.0.1", f"--port={port}", "--IdentityProvider.token=test"]
    with subprocess.Popen(["jupyter-lab", *local, *offline], stderr=subprocess.PIPE, text=True) as server:
        next(line for line in server.stderr if "is running at" in line)
        yield f"http://127.0.0.1:{port}"
        server.terminate()
        server.communicate()


def seen_by_python(check):
    for _ in range(200):
        text = Path("state.json").read_text() if Path("state.json").exists() else ""
        if text and check(state := json.loads(text)):
            return state
        time.sleep(0.05)
    pytest.fail(f"Python holds {text}")


def test_edits_by_mouse_and_keyboard_reach_python_and_the_settings_file(lab, browser):
    page, requests = browser.new_page(viewport={"width": 1500, "height": 1500}), []
    page.set_default_timeout(90_000)
    page.on("request", lambda request: requests.append(request.url))
    page.goto(f"{lab}/lab/tree/bins.ipynb?token=test")
    page.get_by_text("Python 3 (ipykernel) | Idle").wait_for()
    page.locator(".jp-Cell .cm-content").first.click()
    page.keyboard.press("Control+Enter")
    editor = page.locator(".binloom-editor")
    editor.wait_for()
    page.set_default_timeout(20_000)
    expect.set_options(timeout=20_000)
    status, cuts = editor.get_by_role("status"), editor.get_by_role("slider")
    expect(editor.get_by_role("option")).to_have_count(500)
    editor.get_by_label("Find a variable").fill("deb")
    editor.get_by_role("option").click()
    expect(cuts).to_have_count(3)
    editor.get_by_label("Find a variable").fill("")

    editor.get_by_label("Note for the next change").fill("round number")
    cuts.nth(1).locator(".tag").hover()
    box = cuts.nth(1).bounding_box()
    page.mouse.down()
    page.mouse.move(box["x"] + 120, box["y"] + 80, steps=4)
    page.mouse.up()
    dragged = seen_by_python(lambda state: 0 < state["cuts"][1] < 1)["cuts"][1]
    expect(status).to_have_text(f"debt: moved 0 to {dragged}.")
    expect(editor.locator(".iv")).to_contain_text("→")

    editor.get_by_label("Select bin 0").check()
    editor.get_by_label("Select bin 1").check()
    editor.get_by_role("button", name="Merge").click()
    seen_by_python(lambda state: state["cuts"] == [dragged, 1])
    expect(cuts).to_have_count(2)

    cuts.nth(1).focus()
    page.keyboard.press("ArrowRight")
    seen_by_python(lambda state: state["cuts"][1] > 1)
    expect(status).to_contain_text("moved 1 to")
    page.keyboard.press("Delete")
    seen_by_python(lambda state: state["cuts"] == [dragged])
    editor.get_by_role("button", name="Undo").click()
    expect(cuts).to_have_count(2)
    editor.get_by_role("button", name="Undo").click()
    seen_by_python(lambda state: state["cuts"] == [dragged, 1])
    expect(status).to_contain_text("Undid: moved 1")

    for label, text in {"WOE of bin 3": "0", "Add a cut at": "3.2"}.items():
        before = status.inner_text()
        editor.get_by_label(label).fill(text)
        page.keyboard.press("Enter")
        expect(status).not_to_have_text(before)
    seen_by_python(lambda state: (state["missing"], state["cuts"][-1]) == (0, 3.2))
    expect(editor.locator("p.flag")).to_contain_text("breaks min_share")
    editor.screenshot(path="numeric.png")
    editor.get_by_label("Add a cut at").fill("soon")
    page.keyboard.press("Enter")
    expect(status).to_have_text("debt: 'soon' is not a finite number.")

    editor.get_by_role("option", name="home").click()
    level = editor.locator(".level", has_text="<b>a level</b>")
    level.drag_to(editor.locator(".group", has_text="rent"))
    seen_by_python(lambda state: state["groups"] == [[LONG, "rent"], ["own"]])
    expect(status).to_contain_text("home: moved")
    editor.screenshot(path="levels.png")

    editor.get_by_role("button", name="Save").click()
    expect(status).to_have_text("Saved to binloom.yaml.")
    saved = load_settings("binloom.yaml").variables
    assert (saved["debt"].cuts, saved["debt"].woe) == ((dragged, 1, 3.2), {"missing": 0})
    assert saved["debt"].note == (f"moved 0 to {dragged}: round number",)
    assert saved["home"].groups == (("own",), ("rent", LONG))
    assert [url for url in requests if not url.removeprefix("blob:").startswith((lab, "data:"))] == []


def test_the_tutorial_runs_to_a_scheduled_version_that_is_the_edited_scorecard(here, notebook_paths):
    tutorial = nbformat.read(Path(__file__).parents[2] / "docs" / "tutorial.ipynb", as_version=4)
    NotebookClient(tutorial, timeout=200).execute()
    manifest = json.loads((here / "binloom-store" / "versions" / "v0001" / "manifest.json").read_text())
    assert manifest["prefect_run_id"]
    assert 25 in manifest["settings"]["variables"]["age"]["cuts"]
    assert (here / "binloom-store" / "draft.html").exists()
