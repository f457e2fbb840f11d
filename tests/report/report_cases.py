"""Texts that HTML, Vega, Jinja or a spreadsheet might take for code."""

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
#: The bin table as analysts know it.
BIN_HEADINGS = [
    *("Bin", "#Obs", "%Obs", "#Bad", "%Bad_Rate", "Lift", "WOE", "IV(bin)", "KS", "Head Lift", "Tail Lift", "Odds1"),
    *("Odds2", "#Cum_Obs", "%Cum_Obs", "#Good", "%Good", "#Cum_Good", "%Cum_Good", "%Bad", "#Cum_Bad", "%Cum_Bad"),
    "Observed WOE",
]


def monitor_page(version):
    return monitoring.folder(version) / "report.html"
