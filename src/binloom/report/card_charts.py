"""The charts of a `Scorecard` in a notebook."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from binloom.report import overview_charts
from binloom.report.vega_lite import BLUE, RED, Chart, chart, layer, measure, tooltip
from binloom.report.wording import OF_BINARY

CHARTS = ("points", "roc", "calibration", "cutoffs")


def draw(name: str, tables: Mapping[str, pd.DataFrame]) -> Any:
    """An Altair chart. All but the points are of the rows that the scorecard was fitted on."""
    import altair as alt  # slow, and the reports do without it

    if name == "points":
        spec, table = _points(), tables["scorecard"].query("share > 0")
    elif name == "roc":
        bands = tables["score_bands"].query("kind == 'range'")
        spec, table = (
            _roc(),
            pd.DataFrame({key: np.append(0, bands[key]) for key in ("cum_good_share", "cum_bad_share")}),
        )
    else:
        spec, table = (
            overview_charts.calibration(OF_BINARY) if name == "calibration" else overview_charts.cut_offs(),
            tables[name],
        )
    data = {"values": json.loads(table.to_json(orient="records", double_precision=15))}
    return alt.Chart.from_dict(spec | {"data": data, "width": 520})


def _points() -> Chart:
    encoding = {
        "y": {"field": "variable", "type": "nominal", "title": None, "sort": {"op": "min", "field": "against_average"}},
        "x": {"field": "against_average", "type": "quantitative", "title": "Points against the average applicant"},
        "size": {"field": "share", "type": "quantitative", "legend": {"title": "Share of rows", "format": "%"}},
        "color": {"condition": {"test": "datum.against_average < 0", "value": RED}, "value": BLUE},
        "tooltip": tooltip("variable label share points against_average", "scorecard"),
    }
    return chart(layer=[layer("circle", encoding, opacity=0.75)])


def _roc() -> Chart:
    goods = {"x": measure("cum_good_share", "Goods rejected")}
    curve = layer("line", goods | {"y": measure("cum_bad_share", "Bads rejected")}, color=BLUE, point=True)
    chance = layer("line", goods | {"y": measure("cum_good_share", "Bads rejected")}, color="grey", strokeDash=[4, 4])
    return chart(layer=[chance, curve], height=320)
