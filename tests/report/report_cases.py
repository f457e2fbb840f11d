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


def monitor_page(version):
    return monitoring.folder(version) / "report.html"
