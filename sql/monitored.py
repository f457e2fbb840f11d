"""Choosing the rows that `monitor` measures, and keying them by month."""

import logging
from collections.abc import Collection
from datetime import date

from binloom.binning.fit.counts import Layout
from binloom.binning.spec import Spec
from binloom.errors import InputError
from binloom.settings import Settings, Target
from binloom.sql import window as windows
from binloom.sql.database import Database
from binloom.sql.rows import SqlRows
from binloom.sql.target import listed, spellings

log = logging.getLogger("binloom")


def key_months(
    db: Database, present: set[str], spec: Spec, trained_on: Target, made: Settings, run: Settings, met: Collection[str]
) -> tuple[SqlRows, int, int]:
    """The rows with one slice per month, and how many rows have no date, and no usable weight.

    `made` is the version's settings, and `run` this run's. The target and the weight need not be `present`.
    Maturity counts back from as_of, or else from the latest month, among these rows and those `met` before.
    """
    target = trained_on if trained_on.column in present else None
    weight = made.weight if made.weight in present else None
    census = windows.take_census(db, made.where, made.period, target.column if target else None)
    earlier = (windows.month_of(date.fromisoformat(f"{month}-01")) for month in met)
    now = windows.last_whole_month(run.as_of) if run.as_of else max([census.latest(made.period), *earlier])
    span = run.window if run.as_of and run.window else now + 1
    months = [month for month in census.months if 0 <= now - month < span]
    maturity = run.maturity if "maturity" in run.model_fields_set else made.maturity
    window = windows.open_window(db, census, made.period, target, months, now - maturity)
    weighting, unweighted = windows.weigh(db, weight)
    if not window.outcomes.any() and not (made.period and census.undated):
        raise InputError(
            "There are no rows to monitor: none passes `where`, or none is in the window that ends at as_of."
        )
    if target:
        bad, good = (spellings(labels, census.labels) for labels in (target.bad, target.good))
        if not (bad and good) and len(census.labels) > len(bad) + len(good):
            log.warning(f"No row is {'good' if bad else 'bad'}: {target.column} holds {listed(census.labels)}.")
    if made.weight and not weight:
        log.warning(f"The data has no {made.weight} column, so each row counts once. Training rows were weighted.")
    periods = tuple(map(windows.month_name, months or [now if run.as_of else windows.month_of(date.today())]))
    layout = Layout(periods=periods, held_out=(False,) * len(periods), weighting=weighting)
    windows.key_rows(db, list(spec.by_name), window, layout, weight, made)
    return SqlRows(db, "keyed", layout, weight is not None), census.undated, unweighted
