"""Texts that HTML, Vega, Jinja or a spreadsheet might take for code, or cut short. And ways to read a page."""

from playwright.sync_api import expect

from binloom.store import monitoring

ODD_NAMES = [
    "order",
    "O'Neil",
    'a"b',
    "</script><b id=injected>",
    "=1+1",
    "[bold]",
    "../x",
    "月收入",
    "constructor",
    "<!--<script>",
    "{{ 7*7 }}",
]
ODD_LEVELS = [*ODD_NAMES[:9], "__proto__", "<r>&</r>", "{=A1}"]
LONG_NAMES = [f"number_of_accounts_opened_at_other_lenders_in_the_last_{months}_months" for months in (12, 24)]
LONG_LEVELS = [f"中华人民共和国广东省深圳市南山区高新技术产业园区个体工商户经营贷款{end}类" for end in "甲乙丙"]
#: Too many for one cell of a workbook.
BRANCHES = [f"branch {number:03} of the northern and eastern retail network division" for number in range(600)]
#: The bin table as analysts know it.
BIN_HEADINGS = [
    *("Bin", "#Obs", "%Obs", "#Bad", "%Bad_Rate", "Lift", "WOE", "IV(bin)", "KS", "Head Lift", "Tail Lift", "Odds1"),
    *("Odds2", "#Cum_Obs", "%Cum_Obs", "#Good", "%Good", "#Cum_Good", "%Cum_Good", "%Bad", "#Cum_Bad", "%Cum_Bad"),
    "Observed WOE",
]


def monitor_page(version):
    return monitoring.folder(version) / "report.html"


def listed(page):
    return page.locator("#list tbody tr:visible .name").all_text_contents()


def choose(page, name):
    page.locator("#list").get_by_title(name, exact=True).click()
    expect(page.locator("#variable-name")).to_have_text(name)


def shown(page, table):
    """The rows of a table on the screen, as texts by heading."""
    block = page.locator(f"[data-rows={table}][data-columns] .host").last
    headings, *rows = block.evaluate(
        "host => [...host.querySelectorAll('tr')].map(row => [...row.cells].map(cell => cell.textContent))"
    )
    return [dict(zip(headings, row, strict=True)) for row in rows]
