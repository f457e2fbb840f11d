import pytest
from playwright.sync_api import expect
from report_cases import BIN_HEADINGS, ODD_LEVELS, ODD_NAMES, choose, listed, monitor_page


def bars(page, chart):
    return page.locator(f"[data-chart={chart}] .mark-rect.role-mark").first.locator("path")


def assert_every_chart_is_drawn(page):
    for chart in page.locator("[data-chart]:visible").all():
        assert chart.locator(".role-mark path, .heat td").count(), chart.get_attribute("data-chart")


def test_the_list_searches_and_sorts(visit, demo):
    variables = demo[1].table("variables")
    page = visit(demo[1].report)
    assert listed(page) == list(variables["variable"])
    page.locator("#list").get_by_role("button", name="Gini").click()
    assert listed(page) == list(variables.sort_values("gini", ascending=False)["variable"])
    page.locator("#list").get_by_role("button", name="Gini").click()
    assert listed(page) == list(variables.sort_values("gini")["variable"])  # the dropped one stays last
    page.get_by_label("Search variables").fill("INCO")
    assert listed(page) == ["income"]
    page.get_by_label("Search variables").fill("no such thing")
    expect(page.locator("#list output")).to_have_text("Nothing matches.")


def test_a_variable_shows_its_stored_figures(visit, demo):
    bins = demo[1].table("bins").query("variable == 'age'")
    page = visit(demo[1].report)
    assert_every_chart_is_drawn(page)
    choose(page, "age")
    table = page.locator("[data-rows=bins][data-columns]")
    expect(table.locator("td:first-child")).to_have_text(list(bins["label"]))
    assert table.locator("th").all_text_contents() == BIN_HEADINGS
    first = bins.iloc[0]
    figures = [f"{first.obs:,}", f"{first.obs_share:.2%}", f"{first.bad:,}", f"{first.bad_rate:.2%}"]
    assert table.locator("td").all_text_contents()[1:5] == figures
    expect(bars(page, "bins")).to_have_count(len(bins))
    bars(page, "bins").first.hover(position={"x": 2, "y": 2})
    expect(page.locator("#vg-tooltip-element")).to_contain_text(f"{first.bad_rate:.2%}")
    expect(page.locator("[data-rows=search] tbody tr")).to_have_count(len(demo[1].table("search")))
    choose(page, "product")
    expect(page.locator("#variable-facts")).to_contain_text("constant")
    expect(page.locator(".per-variable [data-rows]:visible")).to_have_count(0)


def test_the_page_rounds_as_the_terminal_does(visit, demo, cli):
    page = visit(demo[1].report)
    for name in ("coefficients", "cutoffs", "swap", "scorecard_changes", "rule_changes", "point_changes"):
        printed = cli("show", name, "--store", demo[1].path.parents[1]).out
        cells = page.locator(f"[data-rows={name}][data-columns] :is(th, td)").all_text_contents()
        assert " ".join(cells).split() == printed.split()


def test_monitoring_leads_with_the_drift(visit, demo):
    page = visit(monitor_page(demo[0]))
    expect(page.locator(".findings li").first).to_contain_text("credit_searches has shifted in 2026-06")
    assert listed(page)[0] == "credit_searches"
    assert_every_chart_is_drawn(page)
    assert page.locator(".heat td.number").count() == 18 * len(listed(page))
    page.get_by_label("Search variables").fill("housing")
    choose(page, "housing")
    page.locator(".heat").get_by_role("link", name="utilisation").click()
    expect(page.locator("#variable-name")).to_have_text("utilisation")
    page.locator(".findings .name").first.click()
    expect(page.locator("#variable-name")).to_have_text("credit_searches")


@pytest.mark.parametrize("kind", ["rebin", "monitor"])
def test_odd_names_and_levels_stay_text(visit, odd, kind):
    page = visit(odd.report if kind == "rebin" else monitor_page(odd))
    assert set(listed(page)) >= set(ODD_NAMES)
    assert set(page.locator(".heat .name").all_text_contents()) >= set(ODD_NAMES)
    assert_every_chart_is_drawn(page)
    choose(page, ODD_NAMES[3])
    choose(page, "level")
    cells = page.locator("[data-rows=bins][data-columns] td:first-child")
    expect(cells).to_have_count(len(ODD_LEVELS))
    assert set(cells.all_text_contents()) == set(ODD_LEVELS)
    expect(bars(page, "bins")).to_have_count(len(ODD_LEVELS))
    place = cells.all_text_contents().index(ODD_NAMES[3])
    bars(page, "bins").nth(place).hover(position={"x": 2, "y": 2})
    expect(page.locator("#vg-tooltip-element")).to_contain_text(ODD_NAMES[3])
    assert not page.locator("#injected").count()
    expect(page.locator("footer")).to_contain_text("weighted by weight")


def test_what_a_version_lacks_is_left_out(visit, plain):
    page = visit(plain.report)
    assert not {"Changes", "Scorecard", "Performance", "Stability"} & {*page.locator("nav a").all_text_contents()}
    expect(page.locator("[data-rows=bins][data-columns]")).to_contain_text("∞")
    page = visit(monitor_page(plain))
    expect(page.locator(".findings")).to_contain_text("Nothing needs action")
    expect(page.locator("[data-chart=share_by_month]")).to_be_hidden()  # one month is no trend
