"""Choosing a run's rows, and keying each by period, fold and outcome. `rebin` and `monitor` share this."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import pairwise

import duckdb
import numpy as np

from binloom.binning.fit import row_hash
from binloom.binning.fit.counts import BAD, GOOD, NON_ZERO, OUTCOMES, UNLABELLED, ZERO, Layout
from binloom.binning.fit.target_scale import target_scale
from binloom.binning.fit.weights import Weighting, by_weight, sizes, weighting
from binloom.binning.stability.months import month_name, without_strays
from binloom.errors import GateError, InputError
from binloom.settings import Settings, Target
from binloom.sql import render
from binloom.sql.conditions import parse_condition
from binloom.sql.database import Database
from binloom.sql.target import spellings

MAX_MONTHS = 1200

_CONDITION_ERRORS = duckdb.BinderException, duckdb.CatalogException, duckdb.ConversionException


def month_of(day: date) -> int:
    """Months are counted from January of year 0, so that they subtract."""
    return day.year * 12 + day.month - 1


def last_whole_month(as_of: date) -> int:
    """The last month that had ended by this day. A part of a month would make a late run differ."""
    return month_of(as_of + timedelta(days=1)) - 1


@dataclass(frozen=True)
class Census:
    """(month, target value, rows). Without a period column, the month is None."""

    counts: list[tuple[int | None, str | None, int]]

    @property
    def labels(self) -> Counter[str]:
        found: Counter[str] = Counter()
        for _, label, rows in self.counts:
            if label is not None:
                found[label] += rows
        return found

    @property
    def months(self) -> list[int]:
        return sorted({month for month, _, _ in self.counts if month is not None})

    def latest(self, period: str | None, met: Mapping[int, int] = {}) -> int:
        """The month that `window` and `maturity` count back from, which a few stray dates must not move.

        `met` has the rows of other months that are known.
        """
        for before, month in pairwise(self.months):
            if month > month_of(date.today()) and month - before > 12:
                rows = sum(rows for found, _, rows in self.counts if found is not None and found >= month)
                found = f"{period}: {rows:,} rows are dated {month_name(month)} or later, years after all the others."
                raise GateError(f"{found} Correct them, or give --as-of to leave them out.")
        volumes = Counter[int]()
        for dated, _, count in self.counts:
            volumes.update({} if dated is None else {dated: count})
        months = sorted(volumes := volumes | Counter(met))
        return months[without_strays([volumes[month] for month in months]) - 1] if months else 0

    @property
    def undated(self) -> int:
        return sum(rows for month, _, rows in self.counts if month is None)


@dataclass(frozen=True)
class Window:
    """The loans of a view, counted by outcome in each of its months."""

    months: list[int]
    outcomes: np.ndarray  # [month, outcome]; one row if there are no months
    view: str = "windowed"


def take_census(
    db: Database, where: str | None, period: str | None, target: Target | None, count: str | None = None
) -> Census:
    """Make the view `chosen`, of the rows that pass the filter, and count them."""
    try:
        db.execute(render("chosen", where=parse_condition(where)[0] if where else "true", count=count))
        if count and (wrong := db.execute(render("bad_counts", count=count)).fetchall()[0][0]):
            advice = "A count is a whole number, 0 or more. For fractions, use `weight`."
            raise InputError(f"count: {wrong:,} rows of {count} are missing, negative or not whole. {advice}")
        census = Census(db.sql(render("census", period=period, **_named(target))).fetchall())
    except _CONDITION_ERRORS as error:
        if not where:
            raise
        raise _unusable("where", error) from None
    if period and census.counts and not census.months:
        raise InputError(f"{period} has no date in any row. Fill it in, or name another column as the period.")
    if len(census.months) > MAX_MONTHS:
        raise InputError(f"{period} spans {len(census.months):,} months; the limit is {MAX_MONTHS:,}.")
    return census


def _named(target: Target | None) -> dict[str, object]:
    return {"target": target and target.column, "is_continuous": target and target.is_continuous}


def _unusable(key: str, error: duckdb.Error) -> InputError:
    types = "A binary target is text, the period is a date such as '2026-01-01', and an id from a text file is text."
    return InputError(f"{key}: {str(error).splitlines()[0].rstrip('.')}. {types}")


def open_window(
    db: Database,
    census: Census,
    period: str | None,
    target: Target,
    months: list[int],
    last_mature: int,
    has_target: bool = True,
) -> Window:
    """Make the view `windowed`, of the rows in these months. Unless the data `has_target`, none has an outcome."""
    classes = {NON_ZERO: ("true",), ZERO: ("false",)} if target.is_continuous else {BAD: target.bad, GOOD: target.good}
    outcomes = {outcome: spellings(labels, census.labels) for outcome, labels in classes.items()}
    first, last = (months[0], months[-1]) if months else (1, 0)
    trim = months != census.months or census.undated
    values = {"first": first, "last": last, "trim": trim, "last_mature": last_mature if period else 0}
    named = _named(target) | ({} if has_target else {"target": None})
    db.execute(render("windowed", period=period, outcomes=outcomes, UNLABELLED=UNLABELLED, **named, **values))
    places = {month: i for i, month in enumerate(months)} if period else {None: 0}
    by_label = {label: outcome for outcome, labels in outcomes.items() for label in labels}
    table = np.zeros((max(len(months), 1), OUTCOMES), np.int64)
    for month, label, rows in census.counts:
        if month in places:
            young = month is not None and month > last_mature
            table[places[month], UNLABELLED if young else by_label.get(label or "", UNLABELLED)] += rows  # type: ignore[index]
    return Window(months, table)


def set_samples_aside(db: Database, window: Window, settings: Settings) -> tuple[Window, dict[str, Window]]:
    """The rows to fit on, and those of each sample. Samples may overlap."""
    tests, samples = {}, {}
    for number, (name, condition) in enumerate(settings.samples.items(), 1):
        tests[name], columns = parse_condition(condition)
        if settings.roles["target"].casefold() in map(str.casefold, columns):
            raise InputError(f"samples.{name} reads the target. A sample that is chosen by outcome proves nothing.")
        try:
            samples[name] = _part(db, f"sample_{number}", tests[name])
        except _CONDITION_ERRORS as error:
            raise _unusable(f"samples.{name}", error) from None
        if not samples[name].outcomes.any():
            raise InputError(f"samples.{name}: no row of this run meets the condition {condition}")
    if not samples:
        return window, {}
    training = _part(db, "training", f"NOT coalesce({' OR '.join(tests.values())}, false)")
    if not training.outcomes.any():
        raise InputError("samples: they hold every row, so none is left to fit on.")
    return training, samples


def _part(db: Database, view: str, condition: str) -> Window:
    counts = db.execute(render("part", view=view, condition=condition)).fetchall()
    months = sorted({month for month, _, _ in counts if month})
    table = np.zeros((max(len(months), 1), OUTCOMES), np.int64)
    for month, outcome, loans in counts:
        table[months.index(month) if month else 0, outcome] = loans
    return Window(months, table, view)


def measure(db: Database, window: Window, weight: str | None, is_continuous: bool) -> tuple[Layout, int]:
    """How the window's weights and target are added up, and how many rows have no usable weight."""
    weighting, unweighted = weigh(db, window, weight, is_continuous)
    if not is_continuous:
        return Layout(weighting=weighting), unweighted
    table = db.sql(render("targets", weight=weight, relation=window.view)).to_arrow_table()
    target, loans, weights = (column.to_numpy() for column in table.columns)
    units = weighting.units(np.nan_to_num(weights, posinf=0))
    return Layout(weighting=weighting, scale=target_scale(target, units, loans)), unweighted


def weigh(db: Database, window: Window, weight: str | None, is_continuous: bool) -> tuple[Weighting, int]:
    if weight is None:
        return Weighting(), 0
    table = db.sql(render("weights", weight=weight, relation=window.view)).to_arrow_table()
    weights, months, outcomes, rows = (column.to_numpy() for column in table.columns)
    outcomes = outcomes * (outcomes != NON_ZERO) if is_continuous else outcomes
    usable = np.isfinite(weights) & (weights >= 0)
    if not weights[usable].any():
        return Weighting(), int(rows.sum())
    chosen, monthly = weighting(*by_weight(weights[usable], outcomes[usable], rows[usable])), {}
    for month in np.unique(months[months > 0]).tolist():
        own = np.flatnonzero(usable & (months == month))
        distinct, counts = by_weight(weights[own], outcomes[own], rows[own])
        monthly[month_name(month)] = sizes(chosen.units(distinct), counts)
    return chosen.model_copy(update={"months": monthly}), int(rows[~usable].sum())


def training_layout(window: Window, holdout: float, measured: Layout) -> Layout:
    periods = tuple(map(month_name, window.months)) or (None,)
    return measured.sliced(periods).holding_out(window.outcomes[:, :UNLABELLED].sum(axis=1), holdout)


def keyed(
    columns: Sequence[str], window: Window, layout: Layout, roles: Mapping[str, str], holdout: float, sample: int | None
) -> str:
    """A query for the window's rows, as `SqlRows` takes them. `sample` is a number to give them all."""
    keys = {"folds": layout.has_folds, "holdout": holdout, "months": window.months if layout.months else []}
    named = {"id": roles.get("id"), "weight": roles.get("weight"), "counted": "count" in roles, "sample": sample}
    constants = {"OUTCOMES": OUTCOMES, "DRAWS": row_hash.DRAWS, "is_continuous": bool(layout.scale)}
    return render(
        "keyed", columns=columns, relation=window.view, weighting=layout.weighting, **keys, **named, **constants
    )
