"""The parts that the charts are made of: plain Vega-Lite, since Altair's objects are slow to build.

Every chart reads one data set, `rows`. Users' text is only ever a value in it, never a field or an expression.
"""

from typing import Any

from binloom.binning.tables import Table, describe

Chart = dict[str, Any]

INK, MUTED, PALE, BLUE, RED, AMBER = "#1f2937", "#5f6b7a", "#c9d6e6", "#33679e", "#b93a32", "#e0a030"

#: A key is a five-digit place and then a text, so that it sorts by place, and equal texts stay apart.
KEY_TEXT = "slice(datum.value, 5)"
#: As many columns of names as there is room for. charts.js gives that, since the plot's own width settles too late.
LEGEND: Chart = {"labelExpr": KEY_TEXT, "labelLimit": 125, "columns": {"expr": "max(1, floor(legendRoom / 135))"}}
MONTH: Chart = {
    "field": "period",
    "type": "ordinal",
    "axis": {"title": None, "labelAngle": 0, "labelOverlap": "greedy", "labelSeparation": 10},
}

_CONFIG = {
    "font": "-apple-system, 'Segoe UI', Roboto, Helvetica, Arial, sans-serif",
    "view": {"stroke": None, "continuousWidth": 600, "discreteWidth": 600, "continuousHeight": 210},
    "axis": {
        "labelColor": MUTED,
        "labelFontSize": 11,
        "titleColor": MUTED,
        "titleFontWeight": "normal",
        "titlePadding": 8,
        "gridColor": "#edf0f4",
        "domain": False,
        "ticks": False,
        "labelPadding": 6,
    },
    "axisQuantitative": {"tickCount": 5},
    "legend": {"orient": "bottom", "title": None, "labelColor": INK, "labelFontSize": 11, "offset": 10},
    "range": {"category": [BLUE, RED, AMBER, "#3d8f7a", "#7d5ba6", "#8a6d4b", "#d17ba5", MUTED]},
}


def chart(**parts: Any) -> Chart:
    return {"data": {"name": "rows"}, "config": _CONFIG, **parts}


def layer(mark: str, encoding: Chart, only: str | None = None, **look: Any) -> Chart:
    """A mark, for the rows that pass the expression `only`."""
    return {
        "mark": {"type": mark, **look},
        "encoding": encoding,
        **({"transform": [{"filter": only}]} if only else {}),
    }


def keyed(place: str, text: str) -> Chart:
    return {"calculate": f"pad(datum.{place}, 5, '0', 'left') + datum.{text}", "as": "key"}


def measure(field: str, title: str | None = None, **axis: Any) -> Chart:
    look = describe(field)
    form = {"format": ".1~%"} if look.percent else {}
    # The means of a continuous target may differ by little beside their size, which an axis from 0 would hide.
    scale = {"scale": {"zero": False, "padding": 14}} if look.type == "amount" else {}
    return {"field": field, "type": "quantitative", "axis": {"title": title or look.heading, **form, **axis}, **scale}


def figure(field: str) -> list[Chart]:
    """Transforms that give each row its `figure`: the field as a text that is short enough to stand on a mark.

    An amount has the places that tell the rows apart. A long one loses the digits that they all start with or, where
    they differ in those too, is given in millions.
    """
    if describe(field).percent:
        return [{"calculate": f"format(datum.{field}, '.1%')", "as": "figure"}]
    value, text = f"datum.{field}", "datum.whole_figure"
    steps = {
        "spread": "datum.highest - datum.lowest || abs(datum.highest) || 1",
        "form": "',.' + clamp(2 - floor(log(datum.spread * 2) / LN10), 0, 12) + 'f'",
        "whole_figure": f"format({value}, datum.form)",
        "telling": "length(format(datum.spread * 2, datum.form))",
        "tail": f"'…' + replace(slice({text}, -datum.telling), regexp(',', 'g'), '')",
        "millions": f"format({value} / 1e6, ',.' + (datum.spread < 1e6 ? 3 : datum.spread < 1e8 ? 2 : 0) + 'f') + 'm'",
        "figure": f"length({text}) <= 8 ? {text} : length({text}) > datum.telling + 3 ? datum.tail"
        f" : datum.spread < 1e5 ? {text} : datum.millions",
    }
    ends = [{"op": "min", "field": field, "as": "lowest"}, {"op": "max", "field": field, "as": "highest"}]
    return [{"joinaggregate": ends}, *({"calculate": step, "as": name} for name, step in steps.items())]


def level(value: float, channel: str = "y") -> Chart:
    """A dashed reference line."""
    line = layer("rule", {channel: {"datum": value, "type": "quantitative"}}, color=MUTED, strokeDash=[3, 3])
    return line | {"data": {"values": [{}]}}


def tooltip(fields: str, table: Table | str = "") -> list[Chart]:
    tips = []
    for field in fields.split():
        look = describe(field, table)
        number = {"type": "quantitative", "format": f",.{look.digits}{'%' if look.percent else 'f'}"}
        tips.append({"field": field, "title": look.heading} | ({"type": "nominal"} if look.digits is None else number))
    return tips
