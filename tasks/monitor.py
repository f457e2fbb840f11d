"""The monitor task: count new data on a version's frozen bins, period by period."""

from collections import defaultdict
from collections.abc import Mapping
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd

from binloom.binning import performance
from binloom.binning.counts import BinCounts, Floats, Layout
from binloom.binning.rules import follow
from binloom.binning.spec import Variable
from binloom.binning.stability import period_tables
from binloom.binning.tables import Columns, stack
from binloom.errors import GateError, InputError
from binloom.readers.request import Request, Want
from binloom.settings import Settings
from binloom.sql import compile
from binloom.sql.counts import bin_counts, value_counts
from binloom.sql.database import Database
from binloom.store import Version, monitoring
from binloom.tasks import rows
from binloom.tasks.base import log, step
from binloom.tasks.checks import key_checks
from binloom.tasks.scorecard import band_options
from binloom.tasks.source import ROLE_KINDS, Data, condition_columns, opened, scoring_wants, with_columns
from binloom.tasks.target import listed, spellings


@step
def measure(data: Data, version: Version, settings: Settings, scratch: Path) -> dict[str, pd.DataFrame]:
    """The monitoring tables of the periods in `data`."""
    log.info(f"Counting on the bins of version {version.number}")
    spec, made = version.spec, version.manifest.settings
    wants = scoring_wants(spec.variables)
    wants |= {name: Want(ROLE_KINDS[role], role == "period") for role, name in made.roles.items() if role != "id"}
    wants = with_columns(wants, condition_columns(made.where), Want())
    with opened(data, Request(wants, others=None), version.reading(settings), scratch) as (db, columns):
        layout, weighted = _key(db, {column.name for column in columns}, version, settings)
        counts = dict(zip(spec.by_name, bin_counts(db, spec.variables, layout, weighted), strict=True))
        tests = [compile.flag(compile.condition(rule, spec.variable(rule.variable))) for rule in spec.rules]
        flags = [value_counts(db, "keyed", "hit", test, layout, weighted) for test in tests]
        scores = value_counts(db, "keyed", "score", compile.score(spec), layout, weighted) if spec.scorecard else None
    tables: dict[str, list[Columns]] = defaultdict(list)
    reference = _reference(version, "bins", spec.by_name)

    def follow_variable(variable: Variable, found: BinCounts, training: Floats, is_score: bool = False) -> None:
        options = band_options(spec) if is_score else made.options(variable.name)
        by_period, by_bin = period_tables(
            variable, found, training, version.manifest.data.bads, options, settings.monitoring
        )
        tables["monitoring"].append(by_period)
        tables["monitoring_bins"].append(by_bin)

    for variable in spec.variables:
        follow_variable(variable, counts[variable.name], reference[variable.name])
    for rule, hit in zip(spec.rules, flags, strict=True):
        tables["monitoring_rules"] += follow(rule, hit.tally(hit.values.astype(np.intp), 2))
    if scores and spec.scorecard and (bands := spec.scorecard.bands):
        training = _reference(version, "score_bands", {bands.name: bands})[bands.name]
        named = bands.model_copy(update={"name": "(score)"}) if bands.name in spec.by_name else bands
        follow_variable(named, scores.on(bands), training, is_score=True)
        overall = {key: tables["monitoring"][-1][key] for key in ("period", "rows", "psi", "status", "bad_rate")}
        tables["monitoring_score"].append(overall | {"gini": performance.monthly_gini(scores)})
        tables["monitoring_shift"] += performance.score_shift(spec.scorecard, counts, reference)
    return {name: stack(parts) for name, parts in tables.items()}


def _key(db: Database, present: set[str], version: Version, settings: Settings) -> tuple[Layout, bool]:
    """Make the view `keyed`, with one slice per period. The target and the weight may be absent."""
    made, data = version.manifest.settings, version.manifest.data
    target = data.target if data.target.column in present else None
    weight = made.weight if made.weight in present else None
    census = rows.take_census(db, made.where, made.period, target.column if target else None)
    months = [m for m in census.months if not settings.as_of or m <= rows.last_whole_month(settings.as_of)]
    maturity = settings.maturity if "maturity" in settings.model_fields_set else made.maturity
    window = rows.open_window(db, census, made.period, target, months, _now(census, version, settings) - maturity)
    weighting, _, unweighted = rows.weigh(db, weight, window)
    for check in key_checks(made.period, census.undated, weight, unweighted):
        if check.value > check.most:
            raise GateError(f"{check.column}: {check.finding}. Nothing was stored.")
    if not window.outcomes.any():
        raise InputError("There are no rows to monitor: none passes `where`, or none is in a month ended by as_of.")
    if target and census.labels and not spellings((*target.bad, *target.good), census.labels):
        log.warning(f"No row is good or bad: {target.column} holds {listed(census.labels)}.")
    undated = rows.last_whole_month(settings.as_of) if settings.as_of else rows.month_of(date.today())
    periods = tuple(map(rows.month_name, months or [undated]))
    layout = Layout(periods=periods, held_out=(False,) * len(periods), weighting=weighting)
    rows.key_rows(db, list(version.spec.by_name), window, layout, weight, made)
    return layout, weight is not None


def _now(census: rows.Census, version: Version, settings: Settings) -> int:
    """The month that maturity counts back from: as_of, or else the latest that this version has met."""
    if settings.as_of:
        return rows.last_whole_month(settings.as_of)
    earlier = monitoring.history(version).get("monitoring", {"period": []})["period"]
    known = {*earlier, *version.manifest.data.layout.months}
    return max([0, *census.months, *(rows.month_of(date.fromisoformat(f"{month}-01")) for month in known)])


def _reference(version: Version, table: str, variables: Mapping[str, Variable]) -> dict[str, Floats]:
    """The effective training rows in each bin."""
    reference = {name: np.zeros(len(variable.bins)) for name, variable in variables.items()}
    for name, bin_id, share in version.table(table)[["variable", "bin", "share"]].itertuples(index=False):
        reference[name][bin_id] = share * version.manifest.data.effective_rows
    return reference
