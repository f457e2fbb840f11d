"""What people read of a continuous target: the terminal, the pages, the workbook, the charts and the editor."""

import re
from contextlib import suppress
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
import vl_convert
from books import book, publish
from playwright.sync_api import expect
from report_cases import monitor_page, shown

from binloom import Binner
from binloom.binning.tables import CONTINUOUS
from binloom.errors import GateError
from binloom.flows.monitor import monitor
from binloom.report import decision, findings
from binloom.report.views import filled
from binloom.store import monitoring

#: The words of a binary target. The names of settings and columns, such as `min_bads`, are not among them.
BINARY_WORDS = re.compile(r"\b(woe|ivs?|gini|ks|lift|bads?|goods?|points?|pd|cut-off)\b", re.IGNORECASE)
MONTHS = [f"2026-{month:02}" for month in range(1, 9)]
ALL_TEXT = """root => {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT), texts = [];
  while (walker.nextNode()) texts.push(walker.currentNode.data);
  const described = [...root.querySelectorAll("[title], [aria-label]")];
  return [...texts, ...described.flatMap((node) => [node.title, node.getAttribute("aria-label")])].join("\\n");
}"""
SHOW_EDITOR = """async ([script, state]) => {
  const { default: widget } = await import(URL.createObjectURL(new Blob([script], { type: "text/javascript" })));
  window.sent = [];
  const model = { get: (name) => state[name], on: () => {}, send: (message) => window.sent.push(message) };
  document.body.replaceChildren();
  widget.render({ model, el: document.body });
}"""


def losses(rows=4000):
    """A fraction with masses at 0 and 1, which rises with `debt` and `step`, and more so from the sixth month."""
    loans, random = book(rows, months=MONTHS).drop(columns=["bad", "loan"]), np.random.default_rng(5)
    loss = 0.5 + 0.15 * loans["debt"].fillna(0) + 0.2 * (loans["step"] >= 0) + 0.1 * (loans["home"] == "rent")
    loss += 0.2 * (loans["month"] >= "2026-06") * (loans["step"] >= 0)
    return loans.assign(y=(loss + random.normal(0, 0.25, rows)).clip(0, 1))


def cycle(loans, store, **settings):
    settings |= {"target": {"column": "y", "type": "continuous"}, "period": "month"}
    first = publish(loans, store, as_of="2026-04", **settings)
    with suppress(GateError):
        monitor.fn(loans, store=str(store))
    return first, publish(loans, store, **settings)


@pytest.fixture(scope="module")
def modelled(tmp_path_factory):
    more = {"pairs": [["debt", "step"]], "variables": {"late": {"cuts": [0, 1]}}}
    return cycle(losses(), tmp_path_factory.mktemp("fraction"), scorecard={}, **more)


@pytest.fixture(scope="module")
def swamped(tmp_path_factory):
    """Negative amounts with one outlier, and no model."""
    loans = losses()
    loans["y"] = (-5000 * loans["y"]).mask(loans.index == 7, -1e9)
    return cycle(loans, tmp_path_factory.mktemp("amount"))


def binary_words(text):
    return [line for line in text.splitlines() if BINARY_WORDS.search(line)]


def test_a_draft_names_the_model_and_how_well_it_predicts(cli):
    loans = losses(2000)
    trained = loans["y"][loans["month"] < "2026-08"]
    loans.assign(y=loans["y"].mask(loans.index == 1999, 1e6)).to_parquet("loans.parquet")
    Path("binloom.yaml").write_text("period: month\nsamples: {last: month >= '2026-08-01'}", encoding="utf-8")
    out = cli("rebin", "loans.parquet", "--target", "y", "--continuous", "--scorecard", "--draft").out
    assert f"mean {trained.mean():.4f}, {(trained == 0).mean():.2%} zeros" in out
    assert "In the sample last, 1 row lies so far out" in out
    assert re.search(r"Model, by fractional logit: \d variables.\nSample +Rows +R² +R², outliers capped +Rank", out)
    assert not binary_words(out)


def test_every_table_is_shown_and_explained_in_its_own_terms(cli, modelled):
    store = ("--store", modelled[0].path.parents[1])
    tables = dict.fromkeys(monitoring.history(modelled[0]), 1) | dict.fromkeys(modelled[1].tables(), 2)
    del tables["checks"]  # whose bad rows are those that break a check
    assert {"bins", "comparison", "point_changes", "manual_changes", "monitoring_shift"} < tables.keys()
    for name, number in tables.items():
        for flags in ((), ("--explain",)):
            ran = cli("show", name, "--version", number, *flags, *store)
            assert (ran.code, binary_words(ran.out)) == (0, []), name
    out = cli("diff", 1, 2, *store).out
    assert ("differ in bins or means" in out, "Effect changes" in out, binary_words(out)) == (True, True, [])
    empty = cli("diff", 1, 1, "--table", "point_changes", "--format", "csv", *store).out
    assert empty.strip().split(",") == [*CONTINUOUS["point_changes"].columns]


def test_outliers_come_first(cli, swamped):
    version = swamped[0]
    first = findings.of_version(version.manifest, filled(version.manifest, version.spec, version.tables()))[0]
    assert (first.level, first.title) == ("alert", "In y, 1 row lies so far out as to swamp the rest")
    assert cli("show", "bins", "--store", version.path.parents[1]).out.startswith(first.title)
    assert first.title in monitor_page(version).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("r2", "headline"),
    [
        (0.302, "It predicts about as well as version 1"),
        (0.32, "It predicts better than version 1, though that could be chance"),
        (0.2, "It predicts worse than version 1"),
    ],
)
def test_models_are_compared_by_r2(modelled, r2, headline):
    version = modelled[1]
    tables = filled(version.manifest, version.spec, version.tables())
    tables["comparison"] = tables["comparison"].assign(rows=1000, r2=[0.3, r2], saw_rows=False)
    assert decision.answers(version.manifest, version.spec, tables)["Is it better?"].headline == headline


def test_the_pages_speak_of_means_on_screen_and_on_paper(visit, modelled):
    charts = set()
    for path in (modelled[1].report, monitor_page(modelled[0])):
        page = visit(path)
        for chart in page.locator("[data-chart]:visible").all():
            assert chart.locator(".role-mark path, .heat td").count()
            charts.add(chart.get_attribute("data-chart"))
        page.evaluate("dispatchEvent(new Event('beforeprint'))")
        assert not binary_words(page.locator("main").evaluate(ALL_TEXT))
    assert charts >= {"bins", "pair", "calibration", "mean_by_month", "ranking_by_month", "score_shift"}


def test_a_page_rounds_amounts_as_the_terminal_does(visit, swamped, cli):
    page = visit(swamped[1].report, "#variable=step")
    printed = cli("show", "bins", "--variable", "step", "--store", swamped[1].path.parents[1]).out
    assert not binary_words(page.locator("main").evaluate(ALL_TEXT))
    rows = shown(page, "bins")
    for row, mean in zip(rows, swamped[1].table("bins").query("variable == 'step'")["mean"], strict=True):
        assert row["Mean"] == f"{mean:,.2f}"
        assert re.search(f"{row['Mean']} +{row['Deviation']} +{row['Zeros']}", printed)


@pytest.mark.filterwarnings("ignore:.*extension is not supported")
def test_the_workbook_holds_the_stored_figures(cli, modelled):
    flags = ("--store", modelled[0].path.parents[1], "--version", 1)
    assert cli("export", "--format", "xlsx", "--out", "model.xlsx", *flags).code == 0
    sheets = {sheet.title: [*sheet.values] for sheet in openpyxl.load_workbook("model.xlsx")}
    assert not binary_words("\n".join([*sheets, *(str(row) for rows in sheets.values() for row in rows)]))
    model = pd.DataFrame(sheets["Model"][1:], columns=sheets["Model"][0])
    np.testing.assert_allclose(model["Effect"], modelled[0].table("scorecard")["effect"], rtol=1e-14)
    assert "Prediction by month" in sheets


@pytest.mark.parametrize(
    ("low", "high", "figures"),
    [
        (0.9, 0.93, {"0.9000", "0.9300"}),
        (-8000, -3000, {"−8,000", "−3,000"}),
        (1e9 + 20, 1e9 + 190, {"…020", "…190"}),
        (2e6, 9e6, {"2.00m", "9.00m"}),
    ],
)
def test_a_chart_tells_close_means_apart(low, high, figures):
    x = pd.DataFrame({"x": np.repeat([0, 1], 200)})
    y = np.where(x["x"], high, low) + np.resize([-0.1, 0.1], 400) * (high - low)
    chart = Binner(target="continuous").fit(x, y).plot("x")
    texts = set(re.findall(r">([^<>]+)</text>", vl_convert.vegalite_to_svg(chart.to_dict(validate=True))))
    assert figures | {"Mean"} <= texts
    ticks = [float(text.translate({8722: "-", 44: ""})) for text in texts if re.fullmatch(r"−?[\d,.]+", text)]
    assert len(ticks) > 2
    assert all(abs(tick - (low + high) / 2) <= high - low for tick in ticks)


def test_the_editor_shows_means_and_sets_one(browser):
    loans = losses()
    binner = Binner(target="continuous").fit(loans.drop(columns="y"), 1e9 + 100 * loans["y"], period="month")
    editor, page, faults = binner.editor(), browser.new_page(), []
    page.on("pageerror", lambda fault: faults.append(str(fault)))
    for name in ("home", "debt"):
        editor.handle("open", variable=name)
        page.evaluate(SHOW_EDITOR, [str(editor._esm), {"variables": editor.variables, "view": editor.view}])
        assert not binary_words(page.locator("body").evaluate(ALL_TEXT))
        expect(page.locator("tbody tr").first).to_contain_text(f"{binner.table(name)['mean'][0]:,.2f}")
    assert page.locator(".trend").count() == len(editor.view["bins"])
    assert "NaN" not in page.content()
    page.get_by_label("Mean of bin 0", exact=True).fill("1000000010")
    page.keyboard.press("Enter")
    editor.handle(**page.evaluate("sent")[0])
    page.close()
    assert binner.spec_.variable("debt").bins[0].woe == 1000000010
    assert not faults
