"""What DuckDB must count to tell whether each month of the view `windowed` is whole."""

import math
from collections.abc import Mapping, Sequence

from binloom.binning.stability.months import month_name
from binloom.sql import render
from binloom.sql.database import Database
from binloom.sql.window import Window

#: With no id, a month is searched for repeated rows only if it has this many times the rows of the month before.
SWOLLEN = 1.5
#: Fewer different rows than this may each occur an even number of times by chance.
DIFFERENT_ROWS = 30
#: A month needs so many outcomes other than 0 to show their unit.
OUTCOMES = 10


def repeated_rows(
    db: Database, window: Window, id_column: str | None, columns: Sequence[str], before: int
) -> dict[int, int]:
    """By month, the rows that repeat an id. With no id, those of a month in which every row occurs twice or more.

    `before` is the number of rows in the month before the window, if that is known.
    """
    if id_column:
        return dict(db.sql(render("repeated_ids", id=id_column)).fetchall())
    found, rows = {}, window.outcomes.sum(axis=1).tolist()
    for month, count, earlier in zip(window.months or [0], rows, [before, *rows], strict=False):
        if count >= SWOLLEN * earlier > 0:
            times = dict(db.sql(render("repeated_rows", month=month, columns=columns)).fetchall())
            found[month] = count - count // math.gcd(*times) if sum(times.values()) >= DIFFERENT_ROWS else 0
    return found


def target_sizes(db: Database) -> dict[str, list[float]]:
    """By month, some quantiles of a continuous target's size."""
    return {month_name(month): size for month, size in db.sql(render("target_sizes", least=OUTCOMES)).fetchall()}


def empty_months(db: Database, names: Sequence[str], first: int) -> Mapping[str, list[tuple[str, int]]]:
    """For each column, the months from `first` on in which it has no value, with their rows."""
    counted = db.sql(render("filled_months", names=names, first=first)).fetchall() if names else []
    return {
        name: [(month_name(month), rows) for month, rows, *filled in counted if not filled[place]]
        for place, name in enumerate(names)
    }
