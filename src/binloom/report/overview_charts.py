"""The charts that span variables: the rules and the score."""

from binloom.report.vega_lite import (
    BLUE,
    LEGEND,
    MONTH,
    RED,
    Chart,
    chart,
    keyed,
    layer,
    measure,
    tooltip,
)
from binloom.report.wording import OF_CONTINUOUS, Wording

_SAMPLE = {"field": "sample", "type": "nominal", "sort": None}
_BY_NAME = {"field": "key", "type": "nominal", "legend": LEGEND}


def calibration(words: Wording) -> Chart:
    actual, predicted = words.actual, words.predicted
    point = {
        "x": measure(predicted, f"Predicted {words.actual_name}", labelOverlap="greedy", labelSeparation=8),
        "color": _SAMPLE,
        "tooltip": tooltip(f"sample band share {predicted} {actual} {actual}_lower {actual}_upper"),
    }
    title = f"Observed {words.actual_name}"
    interval = {"y": measure(f"{actual}_lower", title), "y2": {"field": f"{actual}_upper"}}
    return chart(
        layer=[
            layer(
                "line",
                {"x": point["x"], "y": measure(predicted, title)},
                color="#aab4c0",
                strokeDash=[3, 3],
            ),
            layer("rule", point | interval),
            layer("circle", point | {"y": measure(actual, title)}, size=45, opacity=1),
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


def ranking_by_month(words: Wording) -> Chart:
    fields = " ".join(dict.fromkeys(["period rows", words.ranking, words.fit, words.actual, "psi"]))
    encoding = {"x": MONTH, "y": measure(words.ranking), "tooltip": tooltip(fields)}
    return chart(**layer("line", encoding, color=BLUE, point={"color": BLUE}))


def mean_by_month() -> Chart:
    """A continuous target's mean beside the predicted one."""
    encoding = {
        "x": MONTH,
        "y": measure("mean") | {"field": "value"},
        "color": {"field": "which", "type": "nominal", "scale": {"range": [RED, BLUE]}},
        "tooltip": tooltip("period labelled mean predicted_mean"),
    }
    return chart(
        transform=[
            {"fold": ["mean", "predicted_mean"], "as": ["which", "value"]},
            {"calculate": "datum.which == 'mean' ? 'Actual' : 'Predicted'", "as": "which"},
        ],
        **layer("line", encoding, point=True),
    )


def score_shift(words: Wording) -> Chart:
    """The five variables that ever moved the score most have a colour each, and the others share one."""
    shift = "effect_shift" if words is OF_CONTINUOUS else "shift"
    encoding = {
        "x": MONTH,
        "y": measure(shift, f"{words.contributions.capitalize()} against training") | {"scale": {"zero": True}},
        "color": _BY_NAME,
        "tooltip": tooltip(f"period variable {shift} shift_share"),
    }
    return chart(
        transform=[
            {"calculate": f"abs(datum.{shift})", "as": "size"},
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
