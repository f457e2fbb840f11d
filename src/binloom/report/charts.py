"""The charts of one variable. `Binner.plot` and the reports draw the same ones."""

import json
from collections.abc import Iterable
from typing import Any

import pandas as pd

from binloom.binning.spec import Variable
from binloom.report.vega_lite import (
    BLUE,
    KEY_TEXT,
    LEGEND,
    MONTH,
    PALE,
    RED,
    Chart,
    chart,
    keyed,
    layer,
    level,
    measure,
    tooltip,
)

#: The page gives long labels a `short` form that tells them apart.
_BY_BIN = [{"calculate": "datum.short || datum.label", "as": "name"}, keyed("bin", "name")]
_ORDERED = "datum.kind == 'range' || datum.kind == 'categories'"
_PAIR_TIPS = "label obs obs_share bad bad_rate woe"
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

    drawn, rows = (pair(), pair_cells([variable], table)) if variable.axes else (bins(), table)
    data = {"values": json.loads(rows.to_json(orient="records", double_precision=15))}
    return (alt.LayerChart if variable.axes else alt.VConcatChart).from_dict(
        drawn | {"data": data, "title": variable.name}
    )


def pair_cells(pairs: Iterable[Variable], bins: pd.DataFrame) -> pd.DataFrame:
    """What `pair` draws: a row for each cell of each rectangle, with that rectangle's row of the bins table."""
    cells = [
        {"variable": v.name, "bin": bin_id, "row": i, "down": down.label, "column": j, "across": across.label}
        for v in pairs
        for i, down in enumerate(v.axes[0].ordered)
        for j, (across, bin_id) in enumerate(zip(v.axes[1].ordered, v.grid[i], strict=False))
    ]
    return pd.DataFrame(cells).merge(bins.filter(["variable", "bin", *_PAIR_TIPS.split()]))


def pair() -> Chart:
    """Cells that share a rectangle share its bad rate, and so its colour."""
    axis = {"title": None, "labelExpr": KEY_TEXT, "labelLimit": 190}
    cell = {
        "x": {"field": "x", "type": "ordinal", "axis": axis | {"labelAngle": -30}},
        "y": {"field": "key", "type": "ordinal", "sort": "descending", "axis": axis},
        "tooltip": tooltip(_PAIR_TIPS, "bins"),
    }
    colour = {"field": "bad_rate", "type": "quantitative", "scale": {"range": ["#fdf3ee", "#e2786b"]}, "legend": None}
    text = {"text": {"field": "bad_rate", "type": "quantitative", "format": ".1%"}}
    return chart(
        transform=[keyed("column", "across") | {"as": "x"}, keyed("row", "down")],
        layer=[layer("rect", cell | {"color": colour}, stroke="white"), layer("text", cell | text, fontSize=11)],
        height=300,
    )


def bins() -> Chart:
    tips = {"tooltip": tooltip("label obs obs_share bad bad_rate lift woe iv", "bins")}
    bare = {"x": _BIN | {"axis": None}} | tips
    rate = bare | {"y": measure("bad_rate", orient="right", grid=False, titleColor=RED, labelColor=RED)}
    rate_text = {"text": {"field": "bad_rate", "type": "quantitative", "format": ".1%"}}
    rates = [
        layer("line", rate, _ORDERED, color=RED),
        layer("circle", rate, color=RED, size=55, opacity=1),
        layer("text", rate | rate_text, color=RED, dy=-11, fontSize=11),
    ]
    volume = layer("bar", bare | {"y": measure("obs_share", "Share of rows")}, color=PALE)
    woe = layer("bar", {"x": _BIN, "y": measure("woe", tickCount=3)} | tips, color=BLUE)
    return chart(
        transform=_BY_BIN,
        vconcat=[
            {"layer": [volume, {"layer": rates}], "resolve": {"scale": {"y": "independent"}}, "height": 190},
            woe | {"height": 75},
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


def rate_by_month() -> Chart:
    encoding = {
        "x": MONTH,
        "y": measure("bad_rate"),
        "color": _BIN_COLOUR,
        "opacity": {"condition": {"param": "picked", "value": 1}, "value": 0.12},
        "tooltip": tooltip("period label rows bad bad_rate bad_rate_lower bad_rate_upper"),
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
