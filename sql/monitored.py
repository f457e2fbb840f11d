"""Choosing the rows that `monitor` measures, and keying them by month."""

import logging
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import date

from binloom.binning.stability.months import month_name, month_number
from binloom.errors import InputError
from binloom.settings import Settings, Target
from binloom.sql import window as windows
from binloom.sql.database import Database
from binloom.sql.months import repeated_rows
from binloom.sql.rows import SqlRows
from binloom.sql.target import listed, spellings

log = logging.getLogger("binloom")


@dataclass(frozen=True)
class Keyed:
    #: With one slice per month.
    rows: SqlRows
    #: The rows that have no date, and those with no usable weight.
    undated: int
    unweighted: int
    #: By month, the rows that repeat another.
    repeats: dict[str, int]
    #: The last month that should have outcomes, or "" if none need have.
    due_until: str


def key_months(
    db: Database, present: Collection[str], trained_on: Target, made: Settings, run: Settings, met: Mapping[str, int]
) -> Keyed:
    """`made` is the version's settings, and `run` this run's. The id, target and weight need not be `present`.

    Maturity counts back from as_of, or else from the last real month among these rows and those `met` before.
    """
    target = trained_on if trained_on.column in present else None
    roles = {role: name for role, name in made.roles.items() if name in present}
    weight, id_column = roles.get("weight"), roles.get("id")
    census = windows.take_census(db, made.where, made.period, target, roles.get("count"))
    earlier = {month_number(period): rows for period, rows in met.items()}
    now = windows.last_whole_month(run.as_of) if run.as_of else census.latest(made.period, earlier)
    span = run.window or now + 1
    months = [month for month in census.months if not run.as_of or 0 <= now - month < span]
    maturity = run.maturity_after(made)
    window = windows.open_window(db, census, made.period, trained_on, months, now - maturity, bool(target))
    measured, unweighted = windows.measure(db, window, weight, trained_on.is_continuous)
    if not window.outcomes.any() and not (made.period and census.undated):
        raise InputError(
            "There are no rows to monitor: none passes `where`, or none is in the window that ends at as_of."
        )
    if measured.scale and (outliers := measured.scale.outliers):
        log.warning(
            f"In {trained_on.column}, {outliers:,} of these rows lie so far out as to swamp the rest. Check them."
        )
    if target and not target.is_continuous:
        bad, good = (spellings(labels, census.labels) for labels in (target.bad, target.good))
        if not (bad and good) and len(census.labels) > len(bad) + len(good):
            log.warning(f"No row is {'good' if bad else 'bad'}: {target.column} holds {listed(census.labels)}.")
    for absent in {made.weight, made.count} - {None, *present}:
        log.warning(f"The data has no {absent} column, so each row counts once. Training rows were weighted.")
    numbers = months or [now if run.as_of else windows.month_of(date.today())]
    layout = measured.sliced(tuple(map(month_name, numbers)))
    columns = [name for name in present if name != id_column]
    db.execute(f"CREATE VIEW keyed AS {windows.keyed(columns, window, layout, roles, made.holdout, None)}")
    repeats = repeated_rows(db, window, id_column, columns, earlier.get(numbers[0] - 1, 0))
    return Keyed(
        SqlRows(db, "keyed", layout, weight is not None, "count" in roles),
        census.undated,
        unweighted,
        {month_name(number): repeats.get(month, 0) for number, month in zip(numbers, months or [0], strict=True)},
        month_name(now - maturity) if target and maturity and made.period else "",
    )
