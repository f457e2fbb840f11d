"""The monitor task: count new data on a version's frozen bins, period by period."""

from collections import defaultdict
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd

from binloom.binning.fit.counts import BinCounts, Layout
from binloom.binning.options import Options
from binloom.binning.rules.mining import follow
from binloom.binning.scorecard import performance
from binloom.binning.stability.baseline import Baseline
from binloom.binning.stability.drift import period_tables
from binloom.binning.tables import Columns, stack
from binloom.errors import GateError, InputError
from binloom.readers.opening import SourceOrFrame, opened
from binloom.readers.request import monitoring_request
from binloom.settings import Settings
from binloom.sql import compile
from binloom.sql import window as windows
from binloom.sql.counts import bin_counts, value_counts
from binloom.sql.database import Database
from binloom.sql.target import listed, spellings
from binloom.store import Version, monitoring
from binloom.tasks.base import log, step
from binloom.tasks.scorecard import band_options
from binloom.validation.checks import key_checks


@step
def measure(data: SourceOrFrame, version: Version, settings: Settings, scratch: Path) -> dict[str, pd.DataFrame]:
    """The monitoring tables of the periods in `data`."""
    log.info(f"Counting on the bins of version {version.number}")
    spec = version.spec
    stored = dict(iter(version.table("baseline").groupby("variable")))
    baselines = [Baseline.from_table(variable, stored[variable.name]) for variable in spec.variables]
    with opened(data, monitoring_request(version), settings, scratch) as (db, meanings):
        layout, weighted = _key(db, {meaning.input.name for meaning in meanings}, version, settings)
        counts = bin_counts(db, [baseline.parts for baseline in baselines], layout, weighted)
        tests = [compile.flag(compile.condition(rule, spec.variable(rule.variable))) for rule in spec.rules]
        flags = [value_counts(db, "keyed", "hit", test, layout, weighted) for test in tests]
        scores = value_counts(db, "keyed", "score", compile.score(spec), layout, weighted) if spec.scorecard else None
    tables: dict[str, list[Columns]] = defaultdict(list)

    def compare(baseline: Baseline, found: BinCounts, options: Options) -> Columns:
        by_period, by_bin = period_tables(baseline, found, options, settings.monitoring)
        tables["monitoring"].append(by_period)
        tables["monitoring_bins"].append(by_bin)
        return by_period

    followed = {baseline.variable.name: (baseline, found) for baseline, found in zip(baselines, counts, strict=True)}
    for name, (baseline, found) in followed.items():
        compare(baseline, found, version.manifest.options(name))
    for rule, hit in zip(spec.rules, flags, strict=True):
        tables["monitoring_rules"] += follow(rule, hit.tally(hit.values.astype(np.intp), 2))
    if scores and spec.scorecard and (bands := spec.scorecard.bands):
        named = bands.model_copy(update={"name": "(score)"}) if bands.name in spec.by_name else bands
        overall = compare(
            Baseline.from_table(named, version.table("score_baseline")), scores.on(bands), band_options(spec)
        )
        shown = {key: overall[key] for key in ("period", "rows", "psi", "status", "bad_rate")}
        tables["monitoring_score"].append(shown | {"gini": performance.monthly_gini(scores)})
        tables["monitoring_shift"] += performance.score_shift(spec.scorecard, followed)
    return {name: stack(parts) for name, parts in tables.items()}


def _key(db: Database, present: set[str], version: Version, settings: Settings) -> tuple[Layout, bool]:
    """Make the view `keyed`, with one slice per period. The target and the weight may be absent."""
    made, data = version.manifest.settings, version.manifest.data
    target = data.target if data.target.column in present else None
    weight = made.weight if made.weight in present else None
    census = windows.take_census(db, made.where, made.period, target.column if target else None)
    now = _now(census, version, settings)
    span = settings.window if settings.as_of and settings.window else now + 1
    months = [month for month in census.months if 0 <= now - month < span]
    maturity = settings.maturity if "maturity" in settings.model_fields_set else made.maturity
    window = windows.open_window(db, census, made.period, target, months, now - maturity)
    weighting, unweighted = windows.weigh(db, weight)
    for check in key_checks(made.period, census.undated, weight, unweighted):
        if check.value > check.most:
            raise GateError(f"{check.column}: {check.finding}. Nothing was stored.")
    if not window.outcomes.any():
        raise InputError(
            "There are no rows to monitor: none passes `where`, or none is in the window that ends at as_of."
        )
    if target:
        bad, good = (spellings(labels, census.labels) for labels in (target.bad, target.good))
        if not (bad and good) and len(census.labels) > len(bad) + len(good):
            log.warning(f"No row is {'good' if bad else 'bad'}: {target.column} holds {listed(census.labels)}.")
    if made.weight and not weight:
        log.warning(f"The data has no {made.weight} column, so each row counts once. Training rows were weighted.")
    undated = windows.last_whole_month(settings.as_of) if settings.as_of else windows.month_of(date.today())
    periods = tuple(map(windows.month_name, months or [undated]))
    layout = Layout(periods=periods, held_out=(False,) * len(periods), weighting=weighting)
    windows.key_rows(db, list(version.spec.by_name), window, layout, weight, made)
    return layout, weight is not None


def _now(census: windows.Census, version: Version, settings: Settings) -> int:
    """The month that maturity counts back from: as_of, or else the latest that this version has met."""
    if settings.as_of:
        return windows.last_whole_month(settings.as_of)
    earlier = monitoring.history(version).get("monitoring", {"period": []})["period"]
    known = {*earlier, *version.manifest.data.layout.months}
    return max(
        [
            census.latest(version.manifest.settings.period),
            *(windows.month_of(date.fromisoformat(f"{month}-01")) for month in known),
        ]
    )
