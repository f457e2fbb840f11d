"""Small loan books with known risk, and the flows as plain functions."""

from contextlib import nullcontext, suppress

import numpy as np
import pandas as pd

from binloom.errors import GateError
from binloom.flows.monitor import monitor
from binloom.flows.rebin import rebin
from binloom.flows.score import score


def book(rows=3000, seed=0, months=("2026-01",), step_at=0.0):
    """Risk rises with `debt`, steps up where `step` passes `step_at`, and differs by `home`."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "loan": [f"{seed}-{i}" for i in range(rows)],
            "month": np.repeat(months, -(-rows // len(months)))[:rows],
            "debt": random.standard_normal(rows),
            "step": random.standard_normal(rows).round(1),
            "late": random.poisson(0.3, rows).astype(float),
            "home": random.choice(["own", "rent", "other"], rows),
        }
    )
    risk = -2.6 + 0.6 * frame.debt + 1.3 * (frame.step >= step_at) + 0.5 * frame.late + 0.5 * (frame.home == "rent")
    frame["bad"] = (random.random(rows) < 1 / (1 + np.exp(-risk))).astype(int)
    frame.loc[random.random(rows) < 0.1, "debt"] = np.nan
    frame.loc[random.random(rows) < 0.05, "late"] = -9
    return frame


def from_counts(rows, **constant):
    """A table from (x, goods, bads) triples."""
    parts = [pd.DataFrame({"x": x, "bad": [0] * goods + [1] * bads, **constant}) for x, goods, bads in rows]
    return pd.concat(parts, ignore_index=True)


def publish(data, store="binloom-store", fresh=False, **settings):
    return rebin.fn(data, store=str(store), fresh=fresh, settings={"target": "bad"} | settings).version


def scored(data, version, **scoring):
    store = version.path.parents[1]
    out = store / "scored" / "test.parquet"
    score.fn(data, str(out), version=version.number, store=str(store), settings={"scoring": scoring})
    return pd.read_parquet(out)


def monitored(data, version, **settings):
    """This run's tables, whether or not it alerted."""
    try:
        return monitor.fn(data, version=version.number, store=str(version.path.parents[1]), settings=settings).tables
    except GateError as alert:
        with suppress(AttributeError):
            return alert.result.tables
        raise


def rows_in(column, row, variable):
    """Which rows a line of the bins table holds, by plain pandas."""
    if row.kind == "missing":
        return column.isna()
    if row.kind == "special":
        return column == variable.bins[row.bin].code
    if row.kind == "categories":
        return column.isin(variable.bins[row.bin].levels)
    return (column >= row.lower) & (column < row.upper) & ~column.isin(list(variable.codes))


def assert_recounts(frame, is_bad, bins, spec, woes):
    """Every bin's counts equal a recount, and every scored value equals its bin's WOE."""
    for row in bins.itertuples():
        held = rows_in(frame[row.variable], row, spec.variable(row.variable)).to_numpy()
        assert (row.obs, row.bad) == (held.sum(), is_bad[held].sum()), row
        assert (woes[f"{row.variable}_woe"][held] == row.woe).all(), row
    assert (bins.groupby("variable")["obs"].sum() == len(frame)).all()


def without_prefect(monkeypatch):
    """Make each command run its flow as a plain function, so that no server is needed."""
    from binloom.flows.runtime import temporary_server
    from binloom.flows.runtime.flow import BinloomFlow
    from binloom.validation import expectations

    monkeypatch.setattr(expectations, "in_own_process", nullcontext)
    monkeypatch.setattr(temporary_server, "temporary_server", lambda: None)
    monkeypatch.setattr(BinloomFlow, "__call__", lambda flow, **parameters: flow.fn(**parameters))
