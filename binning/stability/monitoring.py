"""New rows on a spec's frozen bins, rules and scorecard, compared month by month with the training rows."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping

import numpy as np
import pandas as pd

from binloom.binning.fit.baseline import Baseline
from binloom.binning.fit.counts import BinCounts
from binloom.binning.fit.metrics import ratio, shares
from binloom.binning.options import Options
from binloom.binning.policy import MonitoringPolicy
from binloom.binning.rows import Rejected, Rows
from binloom.binning.rules.mining import monthly_figures
from binloom.binning.scorecard.fitting import band_options
from binloom.binning.scorecard.performance import monthly_gini
from binloom.binning.spec import Scorecard, Spec
from binloom.binning.stability.drift import period_tables
from binloom.binning.tables import Columns, stack


def monitoring_tables(
    rows: Rows,
    spec: Spec,
    stored: Mapping[str, pd.DataFrame],
    options: Callable[[str], Options],
    policy: MonitoringPolicy,
) -> dict[str, pd.DataFrame]:
    """`stored` has the tables that were built with the spec. `options` says how each variable was binned."""
    tables: dict[str, list[Columns]] = defaultdict(list)

    def compare(baseline: Baseline, found: BinCounts, options: Options) -> Columns:
        by_period, by_bin = period_tables(baseline, found, options, policy)
        tables["monitoring"].append(by_period)
        tables["monitoring_bins"].append(by_bin)
        return by_period

    training = dict(iter(stored["baseline"].groupby("variable")))
    baselines = {variable.name: Baseline.from_table(variable, training[variable.name]) for variable in spec.variables}
    counts = dict(zip(baselines, rows.bin_counts([baseline.parts for baseline in baselines.values()]), strict=True))
    for name, baseline in baselines.items():
        compare(baseline, counts[name], options(name))
    if spec.rules:
        patterns = rows.patterns([Rejected(rule, spec.variable(rule.variable)) for rule in spec.rules])
        for rule, rejects in zip(spec.rules, patterns.met, strict=True):
            tables["monitoring_rules"] += monthly_figures(rule, patterns.tally(rejects, 2))
    if spec.scorecard and (bands := spec.scorecard.bands):
        scores = rows.scores(spec)
        named = bands.model_copy(update={"name": "(score)"}) if bands.name in spec.by_name else bands
        overall = compare(Baseline.from_table(named, stored["score_baseline"]), scores.on(bands), band_options(spec))
        shown = {key: overall[key] for key in ("period", "rows", "psi", "status", "bad_rate")}
        tables["monitoring_score"].append(shown | {"gini": monthly_gini(scores)})
        tables["monitoring_shift"] += _score_shift(spec.scorecard, baselines, counts)
    return {name: stack(parts) for name, parts in tables.items()}


def _score_shift(
    card: Scorecard, baselines: Mapping[str, Baseline], counts: Mapping[str, BinCounts]
) -> Iterator[Columns]:
    """How many points each variable has moved each month's mean score from training, and its share of all moves."""
    shifts = {}
    for term in card.terms:
        baseline = baselines[term.variable]
        monthly = baseline.on_bins(counts[term.variable].by_month())
        moved = shares(monthly.effective.sum(axis=2)) - shares(baseline.rows)
        shifts[term.variable] = moved @ term.points / 10**card.decimals
    movement, periods = np.abs(list(shifts.values())).sum(axis=0), list(monthly.layout.periods)
    for name, shift in shifts.items():
        yield {"variable": name, "period": periods, "shift": shift, "shift_share": ratio(np.abs(shift), movement)}
