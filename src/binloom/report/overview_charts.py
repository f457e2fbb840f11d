"""The charts that span variables: the rules and the score."""

from binloom.report.vega_lite import (
    BLUE,
    LEGEND,
    MONTH,
    Chart,
    chart,
    keyed,
    layer,
    measure,
    tooltip,
)

_SAMPLE = {"field": "sample", "type": "nominal", "sort": None}
_BY_NAME = {"field": "key", "type": "nominal", "legend": LEGEND}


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
        "color": _BY_NAME,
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
            {"calculate": "datum.place < 6 ? datum.short : 'all others'", "as": "name"},
            keyed("place", "name"),
        ],
        **layer("bar", encoding),
    )


def hits_by_month() -> Chart:
    encoding = {
        "x": MONTH,
        "y": measure("hit_share", "Share of rows rejected"),
        "color": _BY_NAME,
        "tooltip": tooltip("rule period hits hit_share lift evidence"),
    }
    return chart(transform=[keyed("place", "short")], **layer("line", encoding, point=True))
