"""The charts of one variable. `Binner.plot` and the reports draw the same ones."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd

from binloom.binning.fit.bins import levels_label
from binloom.binning.spec import Variable
from binloom.binning.spec.values import number_text
from binloom.report.vega_lite import (
    BLUE,
    INK,
    KEY_TEXT,
    LEGEND,
    MONTH,
    PALE,
    RED,
    Chart,
    chart,
    figure,
    keyed,
    layer,
    level,
    measure,
    tooltip,
)
from binloom.report.wording import OF_BINARY, OF_CONTINUOUS, Wording

#: With fewer outcomes than this, a bin's figure for a month, or its interval, would swamp its chart with noise.
FEW_OUTCOMES = 20
#: The page gives long labels a `short` form that tells them apart.
_BY_BIN = [{"calculate": "datum.short || datum.label", "as": "name"}, keyed("bin", "name")]
_ORDERED = "datum.kind == 'range' || datum.kind == 'categories'"
_FIRST_CELL = "datum.x == datum.left && datum.key == datum.low"
_PAIR_TIPS = {"bad_rate": "label obs obs_share bad bad_rate woe", "mean": OF_CONTINUOUS.brief_bins}
_LINES = rf"split(replace({KEY_TEXT}, regexp('(,|^Special) | [|] ', 'g'), '$1\n'), '\n')"
#: Labels break between edges or levels, and stop at three lines, so that they need no tilting.
_BIN = {
    "field": "key",
    "type": "ordinal",
    "axis": {
        "title": None,
        "labelAngle": 0,
        "labelExpr": f"length({_LINES}) > 3 ? [{_LINES}[0], {_LINES}[1], '…'] : {_LINES}",
        "labelLimit": {"expr": "max(42, width / length(domain('x')) - 4)"},
        "labelOverlap": "greedy",
    },
}
_BIN_COLOUR = {
    "field": "key",
    "type": "ordinal",
    "scale": {"scheme": {"name": "viridis", "extent": [0, 0.92]}},
    "legend": LEGEND | {"symbolOpacity": 1},
}


def bin_chart(table: pd.DataFrame, variable: Variable) -> Any:
    """An Altair chart of one variable's rows of the bins table."""
    import altair as alt  # slow, and the reports do without it

    words = OF_CONTINUOUS if OF_CONTINUOUS.actual in table else OF_BINARY
    drawn, rows = (pair(words), pair_cells([variable], table, words)) if variable.axes else (bins(words), table)
    data = {"values": json.loads(rows.to_json(orient="records", double_precision=15))}
    return (alt.LayerChart if variable.axes else alt.VConcatChart).from_dict(
        drawn | {"data": data, "title": variable.name}
    )


def pair_cells(pairs: Iterable[Variable], bins: pd.DataFrame, words: Wording) -> pd.DataFrame:
    """What `pair` draws: a row for each cell of each rectangle, with that rectangle's row of the bins table."""
    cells = pd.DataFrame(
        {"variable": v.name, "bin": v.grid[i][j], "row": i, "column": j, "down": down, "across": across}
        | {"down_name": v.axes[0].name, "across_name": v.axes[1].name}
        for v in pairs
        for i, down in enumerate(_axis_labels(v.axes[0]))
        for j, across in enumerate(_axis_labels(v.axes[1]))
    )
    return cells.merge(bins.filter(["variable", "bin", *_PAIR_TIPS[words.actual].split()]))


def _axis_labels(axis: Variable) -> Iterator[str]:
    """Without the variable's name, which is the axis's title."""
    for b in axis.ordered:
        lower, upper = (None if edge is None else number_text(edge) for edge in (b.lower, b.upper))
        ranged = (
            f"{lower} to {upper}" if lower and upper else f"≥ {lower}" if lower else f"< {upper}" if upper else "any"
        )
        yield levels_label(b.levels) if b.levels else ranged


def pair(words: Wording) -> Chart:
    """The cells lay out the axes, unseen. Each rectangle is drawn once, from its first cell to its last."""
    axis = {"title": None, "labelExpr": KEY_TEXT, "labelLimit": 130}
    cells = {
        "x": {"field": "x", "type": "ordinal", "axis": axis | {"labelAngle": -30}},
        "y": {"field": "key", "type": "ordinal", "sort": "descending", "axis": axis},
    }
    ends = {"left": ("min", "x"), "right": ("max", "x"), "low": ("min", "key"), "high": ("max", "key")}
    spans = [{"op": op, "field": field, "as": end} for end, (op, field) in ends.items()]
    whole = {"transform": [{"joinaggregate": spans, "groupby": ["bin"]}, {"filter": _FIRST_CELL}]}
    x, x2 = "scale('x', datum.left)", "scale('x', datum.right) + bandwidth('x')"
    y, y2 = "scale('y', datum.high)", "scale('y', datum.low) + bandwidth('y')"
    colour = {"field": words.actual, "type": "quantitative", "scale": {"range": ["#fdf3ee", "#e2786b"]}, "legend": None}
    tips = {"tooltip": tooltip(_PAIR_TIPS[words.actual], words.tables["bins"])}
    figures = {"text": {"value": {"expr": "['#' + (datum.bin + 1), datum.figure]"}}}

    def at(**places: str) -> Chart:
        return {name: {"value": {"expr": place}} for name, place in places.items()}

    def title(field: str, arrow: str, x: str, y: str, align: str) -> Chart:
        text = {"text": {"value": {"expr": f"datum.{field} + ' {arrow}'"}}}
        return layer("text", text | at(x=x, y=y), "!datum.row && !datum.column", align=align, color=INK, fontSize=12)

    return chart(
        transform=[keyed("column", "across") | {"as": "x"}, keyed("row", "down"), *figure(words.actual)],
        layer=[
            layer("rect", cells, opacity=0),
            layer("rect", at(x=x, x2=x2, y=y, y2=y2) | tips | {"color": colour}, stroke="white", strokeWidth=2) | whole,
            layer("text", at(x=f"({x} + {x2}) / 2", y=f"({y} + {y2}) / 2 - 6") | tips | figures, fontSize=11) | whole,
            title("down_name", "↑", "0", "-10", "left"),
            title("across_name", "→", "width", "height + 88", "right"),
        ],
        height=300,
    )


def bins(words: Wording) -> Chart:
    """Shares of rows behind the bad rates or the means. Beneath is each bin's WOE, or the variance that it explains."""
    tips = {"tooltip": tooltip(words.brief_bins, words.tables["bins"])}
    bare = {"x": _BIN | {"axis": None}} | tips
    actual = measure(words.actual, orient="right", grid=False, titleColor=RED, labelColor=RED)
    rate, rate_text = bare | {"y": actual}, {"text": {"field": "figure", "type": "nominal"}}
    rates = [
        layer("line", rate | {"detail": {"field": "run", "type": "nominal"}}, color=RED),
        layer("circle", rate, color=RED, size=55, opacity=1),
        layer("text", rate | rate_text, color=RED, dy=-11, fontSize=11),
    ]
    # The line joins the ordered bins. Each of the others is a run of its own, which draws nothing.
    derived = [{"calculate": f"{_ORDERED} ? -1 : datum.bin", "as": "run"}, *figure(words.actual)]
    beneath = measure("woe", tickCount=3)
    if words is OF_CONTINUOUS:
        interval = bare | {"y": actual | {"field": "from"}, "y2": {"field": "to"}}
        rates.insert(0, layer("rule", interval, color=RED, opacity=0.3, strokeWidth=3))
        derived += [
            {"calculate": f"datum.obs >= {FEW_OUTCOMES} ? datum.mean_{side} : datum.mean", "as": end}
            for end, side in {"from": "lower", "to": "upper"}.items()
        ]
        beneath = measure("explained", "Explained", tickCount=3, format=".3~%")
    volume = layer("bar", bare | {"y": measure("obs_share", "Share of rows")}, color=PALE)
    return chart(
        transform=[*_BY_BIN, *derived],
        vconcat=[
            {"layer": [volume, {"layer": rates}], "resolve": {"scale": {"y": "independent"}}, "height": 190},
            layer("bar", {"x": _BIN, "y": beneath} | tips, color=BLUE) | {"height": 75},
        ],
        spacing=14,
        resolve={"scale": {"x": "shared"}},
    )


def ends() -> Chart:
    encoding = {
        "x": _BIN,
        "y": measure("value", "Lift"),
        "color": {"field": "end", "type": "nominal"},
        "tooltip": tooltip("label cum_obs_share head_lift tail_lift", "bins"),
    }
    return chart(
        transform=[
            {"filter": _ORDERED},
            *_BY_BIN,
            {"fold": ["head_lift", "tail_lift"], "as": ["end", "value"]},
            {"calculate": "datum.end == 'head_lift' ? 'Head Lift' : 'Tail Lift'", "as": "end"},
        ],
        layer=[level(1), layer("line", encoding, point=True)],
    )


def rate_by_month(words: Wording) -> Chart:
    actual, counted = words.actual, "obs" if words is OF_CONTINUOUS else "bad"
    encoding = {
        "x": MONTH,
        "y": measure(actual),
        "color": _BIN_COLOUR,
        "opacity": {"condition": {"param": "picked", "value": 1}, "value": 0.12},
        "tooltip": tooltip(f"period label rows {counted} {actual} {actual}_lower {actual}_upper"),
    }
    picked = {"name": "picked", "select": {"type": "point", "fields": ["key"]}, "bind": "legend"}
    return chart(
        transform=_BY_BIN,
        layer=[
            layer("line", encoding, strokeWidth=1.5, invalid="break-paths-show-domains") | {"params": [picked]},
            layer("circle", encoding, size=20),
        ],
    )


def share_by_month() -> Chart:
    encoding = {
        "x": MONTH,
        "y": measure("share", "Share of rows") | {"scale": {"domain": [0, 1]}},
        "color": _BIN_COLOUR,
        "order": {"field": "key", "type": "ordinal"},
        "tooltip": tooltip("period label rows share reference_share psi"),
    }
    return chart(transform=_BY_BIN, **layer("bar", encoding, opacity=0.85))


def shift() -> Chart:
    """One month's rows beside the training rows."""
    samples = ["Training", "Latest month"]
    encoding = {
        "x": _BIN,
        "xOffset": {"field": "sample", "type": "nominal", "sort": samples},
        "y": measure("share", "Share of rows") | {"field": "value"},
        "color": {"field": "sample", "type": "nominal", "scale": {"domain": samples, "range": [PALE, BLUE]}},
        "tooltip": tooltip("period label rows share reference_share psi"),
    }
    return chart(
        transform=[
            *_BY_BIN,
            {"fold": ["reference_share", "share"], "as": ["sample", "value"]},
            {"calculate": f"{samples}[datum.sample == 'share' ? 1 : 0]", "as": "sample"},
        ],
        height=250,
        **layer("bar", encoding),
    )
