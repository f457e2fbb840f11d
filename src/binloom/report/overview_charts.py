"""The charts that span variables: stability, rules and the score."""

from binloom.report.vega_lite import (
    BLUE,
    INK,
    KEY_TEXT,
    MONTH,
    Chart,
    chart,
    keyed,
    layer,
    measure,
    tooltip,
)

_SAMPLE = {"field": "sample", "type": "nominal"}


def heat_map() -> Chart:
    """Blue is PSI's size alone. Amber and red are statuses, which also need significance."""
    cell = {
        "x": MONTH | {"axis": MONTH["axis"] | {"orient": "top"}},
        "y": {
            "field": "key",
            "type": "ordinal",
            "axis": {"title": None, "labelExpr": KEY_TEXT, "labelLimit": 170},
        },
        "tooltip": tooltip("variable period status rows psi woe_drift reason"),
    }
    fill = {
        "condition": [
            {"test": "datum.status == 'alert'", "value": "#ee9d95"},
            {"test": "datum.status == 'watch'", "value": "#f7d98f"},
        ],
        "field": "psi",
        "type": "quantitative",
        "scale": {"domain": [0, 0.25], "range": ["#f1f5fa", "#8fb0d6"], "clamp": True, "interpolate": "rgb"},
        "legend": None,
    }
    # Where cells are too narrow for a figure, a sign keeps the status readable without colour.
    figure = (
        "width / length(domain('x')) > 36 ? format(datum.psi, '.2f')"
        " : datum.status == 'alert' ? '!' : datum.status == 'watch' ? '?' : ''"
    )
    return chart(
        transform=[{"filter": "datum.rows > 0"}, keyed("place", "variable")],
        layer=[
            layer("rect", cell | {"color": fill}, stroke="white", cursor="pointer"),
            layer("text", cell, color=INK, text={"expr": figure}, fontSize=10, cursor="pointer"),
        ],
    )


def calibration() -> Chart:
    point = {
        "x": measure("predicted", "Predicted bad rate"),
        "color": _SAMPLE,
        "tooltip": tooltip("sample band share predicted bad_rate bad_rate_lower bad_rate_upper"),
    }
    title = "Observed bad rate"
    interval = {"y": measure("bad_rate_lower", title), "y2": {"field": "bad_rate_upper"}}
    return chart(
        layer=[
            layer(
                "line",
                {"x": point["x"], "y": measure("predicted", title)},
                color="#aab4c0",
                strokeDash=[3, 3],
            ),
            layer("rule", point | interval),
            layer("circle", point | {"y": measure("bad_rate", title)}, size=45, opacity=1),
        ]
    )


def cut_offs() -> Chart:
    encoding = {
        "x": measure("approval_rate"),
        "y": measure("bad_rate", "Bad rate of the approved"),
        "color": _SAMPLE,
        "tooltip": tooltip("sample cut_off approval_rate bad_rate bads_rejected"),
    }
    return chart(**layer("line", encoding, point=True))


def gini_by_month() -> Chart:
    encoding = {"x": MONTH, "y": measure("gini"), "tooltip": tooltip("period rows gini bad_rate psi")}
    return chart(**layer("line", encoding, color=BLUE, point={"color": BLUE}))


def score_shift() -> Chart:
    """The five variables that ever moved the score most have a colour each, and the others share one."""
    encoding = {
        "x": MONTH,
        "y": measure("shift", "Points against training"),
        "color": {"field": "key", "type": "nominal", "legend": {"labelExpr": KEY_TEXT, "columns": 3}},
        "tooltip": tooltip("period variable shift shift_share"),
    }
    return chart(
        transform=[
            {"calculate": "abs(datum.shift)", "as": "size"},
            {"joinaggregate": [{"op": "max", "field": "size", "as": "most"}], "groupby": ["variable"]},
            {
                "window": [{"op": "dense_rank", "as": "rank"}],
                "sort": [{"field": "most", "order": "descending"}],
            },
            {"calculate": "min(datum.rank, 6)", "as": "place"},
            {"calculate": "datum.place < 6 ? datum.variable : 'all others'", "as": "name"},
            keyed("place", "name"),
        ],
        **layer("bar", encoding),
    )


def hits_by_month() -> Chart:
    encoding = {
        "x": MONTH,
        "y": measure("hit_share", "Share of rows rejected"),
        "color": {"field": "rule", "type": "nominal", "legend": {"columns": 3}},
        "tooltip": tooltip("rule period hits hit_share lift evidence"),
    }
    return chart(**layer("line", encoding, point=True))
