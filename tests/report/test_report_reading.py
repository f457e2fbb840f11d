"""What a validator does with a report, in a browser, at a desktop's width and a phone's."""

import re
import shutil
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from books import book, publish, scored
from playwright.sync_api import expect
from python_calamine import CalamineWorkbook
from report_cases import BRANCHES, LONG_LEVELS, LONG_NAMES, ODD_NAMES, choose, listed, monitor_page, shown

from binloom.report.page import model_document, rebin_report
from binloom.store import Store, monitoring

FORMAT_1 = Path(__file__).parents[1] / "system" / "format_1" / "store"


@pytest.fixture(params=[1360, 390], ids=["desktop", "phone"])
def read(request, visit):
    return lambda path, address="": visit(path, address, request.param)


def share(text):
    return pytest.approx(float(text.removesuffix("%")) / 100, abs=0.0000501)


def test_each_cut_off_approves_the_share_that_it_says(read, awkward, awkward_loans):
    old, new = (scored(awkward_loans, version, output="points")["score"] for version in awkward)
    page, month = read(awkward[1].report), awkward_loans["month"]
    samples = {"training": new[month >= "2025-03"], "early": new[month < "2025-03"]}
    cut_offs = shown(page, "cutoffs")
    assert {row["Sample"] for row in cut_offs} == samples.keys()
    for row in cut_offs:
        assert (samples[row["Sample"]] >= float(row["Cut-off"])).mean() == share(row["Approval rate"])
    for best, middle, _ in zip(*[iter(shown(page, "grades"))] * 3, strict=True):
        scores = samples[best["Sample"]]
        assert (scores >= float(best["Lowest score"])).mean() == share(best["Share"])
        between = scores.between(float(middle["Lowest score"]), float(best["Lowest score"]), "left")
        assert between.mean() == share(middle["Share"])
    verdicts = []
    for row, scores in zip(shown(page, "comparison"), (old, new), strict=True):
        verdicts.append(scores[month.between(*row["Rows of"].split(" to "))] >= float(row["Cut-off"]))
        assert verdicts[-1].mean() == share(row["Approval rate"])
    swap = {row["Group"]: row["Rows"] for row in shown(page, "swap")}
    assert int(swap["swapped in"]) == (~verdicts[0] & verdicts[1]).sum()
    assert int(swap["swapped out"]) == (verdicts[0] & ~verdicts[1]).sum()


def test_changes_name_what_came_and_went_and_why(read, awkward):
    page = read(awkward[1].report)
    expect(page.locator("section").first).to_contain_text("out of the scorecard: lost (excluded in the settings)")
    expect(page.locator(".answer").last).to_contain_text("against")
    card = {row["Variable"]: (row["Change"], row["Reason"]) for row in shown(page, "scorecard_changes")}
    assert card["lost"] == ("removed", "excluded in the settings")
    assert card["grade"] == ("edges", "settings changed: groups")
    rules = {row["Rule"]: row["Change"] for row in shown(page, "rule_changes")}
    [double] = [rule.name for rule in awkward[1].spec.rules if rule.also]
    assert rules == {double: "added", "low": "removed", "high": "added", "late_high": "same"}
    assert {row["Rule"]: row["Kind"] for row in shown(page, "waterfall")}["late_high"] == "kept"
    grade = next(row for row in shown(page, "changes") if row["Variable"] == "grade")
    assert (grade["Edges before"], grade["Edges after"]) == ("{A, B}, {C, D}", "{A, B, C}, {D}")


def test_the_address_opens_what_was_in_view(read, odd):
    page = read(odd.report, "#variable=gone")
    name = page.locator("#variable-name")
    expect(name).to_contain_text("no such variable")
    choose(page, ODD_NAMES[3])
    read(odd.report, "#" + urlsplit(page.url).fragment)
    expect(name).to_have_text(ODD_NAMES[3])
    expect(name).to_be_in_viewport()
    page.locator(".heat").get_by_role("link", name="=1+1").click()
    expect(name).to_have_text("=1+1")
    page.go_back()
    expect(name).to_have_text(ODD_NAMES[3])


def test_a_search_or_a_finding_lists_all_that_it_counts(read, awkward):
    page, variables = read(awkward[1].report), awkward[1].table("variables")
    page.get_by_label("Search variables").fill("noise")
    assert listed(page) == list(variables["variable"][variables["noise"].isin([True])])
    expect(page.locator("#list tr", has_text="alert noise")).to_be_visible()
    page.get_by_role("link", name="30 variables dropped").click()
    expect(page.locator("#list tbody tr:visible .why")).to_have_text(["constant"] * 30)
    assert len(listed(page)) == 30
    expect(page.locator("#list")).to_be_in_viewport()


def test_long_texts_leave_room_for_figures_and_are_told_apart(read, awkward):
    page = read(awkward[1].report, "#variable=行业")
    width = page.viewport_size["width"]
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    for table in ("#list", "[data-rows=bins][data-columns]", "[data-rows=scorecard]", "[data-rows=coefficients]"):
        figure = page.locator(f"{table} td.number").first.bounding_box()
        assert figure["x"] + figure["width"] < width - 12, table
    assert [row["Bin"] for row in shown(page, "bins")] == LONG_LEVELS
    for labels in ("[data-chart=bins] .role-axis-label", "[data-chart=rate_by_month] .role-legend-label"):
        assert re.findall("[甲乙丙]", "".join(page.locator(f"{labels} text").all_text_contents())) == [*"甲乙丙"]
    choose(page, "branch")
    expect(page.locator("[data-chart=bins] .role-axis-label text", has_text="2. online")).to_have_count(1)
    expect(page.locator("[data-chart=bins] .role-axis-label text", has_text="1. branch")).to_have_count(1)
    page.get_by_role("button", name="Show all 33 variables").click()
    for place in ("#list", ".heat", "[data-rows=coefficients]"):
        for name in LONG_NAMES:
            box = page.locator(f"{place} td > div", has_text=name)
            assert box.evaluate("box => box.scrollWidth <= box.clientWidth && box.scrollHeight <= box.clientHeight")


def paper(page):
    """Prints the page, and gives it as it was then, at the width of A4 less its margins."""
    page.evaluate("addEventListener('afterprint', () => window.drawn = document.querySelectorAll('.paper svg').length)")
    assert page.pdf(format="A4").startswith(b"%PDF")
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 680, "height": 1000})
    expect(page.locator("details:not([open])")).to_have_count(0)
    assert page.evaluate("drawn") == page.locator("[data-chart]:not([data-chart=heat_map]):visible").count() > 0
    faults = page.evaluate(
        """[...document.querySelectorAll('main *')].filter(part => {
            const style = getComputedStyle(part), box = part.getBoundingClientRect();
            const isCut = style.overflow != 'visible' && part.scrollHeight > part.clientHeight + 1;
            return box.width && (box.right > 681 || isCut || parseFloat(style.fontSize) < 10.6);
        }).map(part => part.outerHTML.slice(0, 100))"""
    )
    assert faults == []
    return page


def test_it_prints_whole_whatever_is_searched_or_folded(read, awkward):
    page, version = read(awkward[1].report, "#flag=dropped"), awkward[1]
    page.get_by_label("Search Scorecard").fill("grade")
    text = paper(page).locator("main").inner_text()
    assert page.locator("#contents li > a").all_text_contents() == page.locator("h2").all_text_contents()
    assert [name for name in [*version.table("variables")["variable"], *BRANCHES] if name not in text] == []
    sheets = {sheet.locator("h3").first.text_content(): sheet for sheet in page.locator("article").all()}
    assert sheets.keys() == {term.variable for term in version.spec.scorecard.terms}
    for name, sheet in sheets.items():
        assert sheet.locator("tbody tr:visible").count() == (version.table("bins")["variable"] == name).sum()
    for name in ("scorecard", "point_changes", "cutoffs", "calibration", "score_bands", "samples"):
        assert page.locator(f"[data-rows={name}] tbody tr:visible").count() == len(version.table(name))
    assert page.locator(".heat td.number:visible").count() == len(version.table("periods"))


def test_the_monitoring_report_prints_whole(visit, demo):
    page = paper(visit(monitor_page(demo[0])))
    assert page.locator("article > h3").first.text_content() == "credit_searches"
    assert page.locator(".heat td.number:visible").count() == len(monitoring.history(demo[0])["monitoring"])


def test_the_sealed_report_cannot_go_stale_and_the_document_has_the_approvals(read, cli, here):
    publish(book(seed=1))
    second = publish(book(seed=2), rebinning={"auto_promote": True})
    sealed = read(second.report).locator("main").inner_text()
    assert not re.search("promote[^:]|is the champion", sealed)

    def document(version):
        assert cli("export", "--format", "html", "--version", version, "--out", "model.html").code == 0
        return read(here / "model.html").locator("#approvals")

    expect(document(2)).to_contain_text(re.compile("Version 2 is the champion.*auto_promote", re.DOTALL))
    cli("promote", 1, "--why", "<b>rolled back</b>", "--who", "the committee")
    cli("ack", "2026-01", "--why", "a short month")
    approvals = document(2)
    for words in ("Version 2 is no longer the champion", "<b>rolled back</b>", "the committee", "a short month"):
        expect(approvals).to_contain_text(words)


def test_manual_changes_are_listed(visit, demo):
    assert [row["Variable"] for row in shown(visit(demo[1].report), "manual_changes")] == ["amount"]


def test_the_document_of_a_monitored_champion_has_its_alerts(visit, demo, tmp_path):
    (tmp_path / "model.html").write_text(model_document(Store(demo[0].path.parents[1]), demo[0]), encoding="utf-8")
    page = visit(tmp_path / "model.html")
    expect(page.locator("#action")).to_contain_text("credit_searches has shifted in 2026-06")
    assert shown(page, "monitoring_score")[0]["Month"] == "2026-06"


def test_a_draft_and_an_imported_scorecard_claim_nothing_that_they_lack(visit, demo, tmp_path):
    version, lacking = demo[0], ("coefficients", "selection")
    tables = {name: table for name, table in version.tables().items() if name not in lacking}
    draft = rebin_report(version.manifest.model_copy(update={"version": 0}), version.spec, tables)
    (tmp_path / "draft.html").write_text(draft, encoding="utf-8")
    page = paper(visit(tmp_path / "draft.html"))
    expect(page.locator("h1")).to_have_text("Draft")
    assert not re.search("binloom (promote|reproduce|export)|[Vv]ersion 0|regression", page.inner_text("main"))
    expect(page.locator("#manual-changes")).to_contain_text("There are none")
    expect(page.locator("#left-out")).to_contain_text("region")
    assert page.locator("article").count() == len(version.spec.scorecard.terms)


def test_format_1_gives_a_document_without_the_cut_offs_of_its_refit(visit, cli, here):
    store = Store(shutil.copytree(FORMAT_1, "binloom-store"))
    for form in ("xlsx", "html"):
        assert cli("export", "--format", form, "--out", f"model.{form}").code == 0
    page = visit(here / "model.html")
    assert set(store.version(2).table("cutoffs")["sample"]) == {"all rows", "held out"}
    assert {row["Sample"] for row in shown(page, "cutoffs")} == {"all rows"}
    with CalamineWorkbook.from_path("model.xlsx") as workbook:
        assert "Swap set" not in workbook.sheet_names
    assert "Cut-off" not in shown(page, "comparison")[0]
    assert {row["Variable"] for row in shown(page, "scorecard_changes")} >= {
        term.variable for term in store.version(1).spec.scorecard.terms
    }
    assert not re.search(r"\b(nan|NaN|undefined|null)\b", paper(page).inner_text("main"))
    shutil.rmtree(store.version(1).path)
    assert cli("export", "--format", "html", "--out", "model.html").code == 0
    expect(visit(here / "model.html").locator("#action")).to_contain_text("are not known")
