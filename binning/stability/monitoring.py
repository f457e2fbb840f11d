"""New rows on a spec's frozen bins, rules and scorecard, counted month by month."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from binloom.binning.fit.baseline import Baseline
from binloom.binning.fit.counts import BAD, GOOD, UNLABELLED, BinCounts, Counts
from binloom.binning.fit.metrics import gini_error, ratio, shares
from binloom.binning.options import Options
from binloom.binning.policy import MonitoringPolicy
from binloom.binning.rows import Condition, Rejected, Rows
from binloom.binning.rules.mining import monthly_figures
from binloom.binning.scorecard import performance
from binloom.binning.scorecard.assessment import band_options
from binloom.binning.spec import Scorecard
from binloom.binning.stability.development import Development
from binloom.binning.stability.drift import period_tables
from binloom.binning.tables import Columns, conform, stack


def monitoring_tables(
    rows: Rows,
    made: Development,
    options: Callable[[str], Options],
    policy: MonitoringPolicy,
    repeats: Mapping[str, int],
    due_until: str,
    constants: Mapping[str, str],
) -> dict[str, pd.DataFrame]:
    """`options` says how each variable was binned, and `repeats` how many rows of a month repeat another.

    Months up to `due_until` should have outcomes. `constants` has the one level of each column that had no other.
    """
    tables: dict[str, list[Columns]] = defaultdict(list)
    spec, periods = made.spec, rows.layout.months

    def compare(baseline: Baseline, found: BinCounts, options: Options) -> Columns:
        by_period, by_bin = period_tables(baseline, found, options, policy)
        tables["monitoring"].append(by_period)
        tables["monitoring_bins"].append(by_bin)
        return by_period

    in_parts, counts = rows.bin_counts([baseline.parts for baseline in made.baselines.values()]), {}
    for (name, baseline), found in zip(made.baselines.items(), in_parts, strict=True):
        compare(baseline, found, options(name))
        counts[name] = baseline.on_bins(found.by_month())
    first = next(iter(counts.values()))
    totals, (goods, bads) = first.rows.sum(axis=1), first.effective_by_month()[0][..., [GOOD, BAD]].sum(axis=1).T
    expected = (goods + bads) * made.bad_rate
    conditions: dict[str, Condition] = {rule.name: Rejected(rule, spec) for rule in spec.rules}
    conditions |= spec.live_rules
    if conditions:
        patterns = rows.patterns(list(conditions.values()))
        for name, rejects in zip(conditions, patterns.met, strict=True):
            tables["monitoring_rules"] += monthly_figures(name, patterns.tally(rejects, 2))
    if spec.scorecard and (bands := spec.scorecard.bands):
        scores = rows.scores(spec)
        named = bands.model_copy(update={"name": "(score)"}) if bands.name in spec.by_name else bands
        overall = compare(
            Baseline.from_table(named, made.tables["score_baseline"]), scores.on(bands), band_options(spec)
        )
        gini, expected = np.full(len(periods), np.nan), np.zeros(len(periods))
        for month, ranked in enumerate(performance.monthly_rankings(scores, spec.scorecard.direction)):
            if spec.scorecard.grades:
                tables["monitoring_grades"].append(
                    _grades(periods[month], ranked, spec.scorecard, (goods + bads)[month])
                )
            if ranked.rows:
                by_band = dict(performance.calibration(ranked, spec.scorecard))
                loans = by_band["share"] * (goods + bads)[month]
                found_bads, due = (np.nan_to_num(loans * by_band[rate]) for rate in ("bad_rate", "predicted"))
                counted = {"goods": loans - found_bads, "bads": found_bads, "expected_bads": due}
                tables["monitoring_calibration"].append({"period": periods[month], **by_band, **counted})
                gini[month], expected[month] = ranked.power["gini"], due.sum()
        shown = {key: overall[key] for key in ("period", "rows", "psi", "psi_p", "status", "bad_rate")}
        judged = {"gini": gini, "gini_error": gini_error(gini, goods, bads), "predicted": ratio(expected, goods + bads)}
        tables["monitoring_score"].append(shown | judged)
        if corners := spec.scorecard.interactions:
            counts |= {v.name: found.by_month() for v, found in zip(corners, rows.bin_counts(corners), strict=True)}
        tables["monitoring_shift"] += _score_shift(made, counts)
    all_rows = totals.sum(axis=1)
    tables["monitoring_months"].append(
        {
            "period": periods,
            "rows": all_rows,
            "offered": all_rows,
            "repeats": [repeats.get(period, 0) for period in periods],
            "due": [period <= due_until for period in periods],
            "labelled": totals[:, :UNLABELLED].sum(axis=1),
            "offered_labelled": totals[:, :UNLABELLED].sum(axis=1),
            "goods": goods,
            "bads": bads,
            "expected_bads": expected,
        }
    )
    tables["monitoring_constants"] += (_other_share(rows.counts(name), level) for name, level in constants.items())
    return {name: conform(name, stack(parts)) for name, parts in tables.items() if parts}


def _grades(period: str, ranked: performance.Ranking, card: Scorecard, loans: float) -> Columns:
    """`loans` is the effective number of the month's rows with an outcome, by the month's own weights."""
    scale = loans / (ranked.good + ranked.bad).sum() if ranked.rows else 1
    return {
        "period": period,
        **performance.grades(replace(ranked, good=ranked.good * scale, bad=ranked.bad * scale), card),
    }


def _score_shift(made: Development, counts: Mapping[str, BinCounts]) -> Iterator[Columns]:
    """How many points each variable has moved each month's mean score from training, and its share of all moves."""
    shifts = {
        name: (shares(counts[name].effective.sum(axis=2)) - made.shares[name]) @ points
        for name, points in made.points.items()
    }
    movement = np.abs(list(shifts.values())).sum(axis=0)
    for name, shift in shifts.items():
        periods = list(counts[name].layout.periods)
        yield {"variable": name, "period": periods, "shift": shift, "shift_share": ratio(np.abs(shift), movement)}


def _other_share(counts: Counts, level: str) -> Columns:
    codes = {text: code for code, text in enumerate(counts.levels or ())}
    value = float(level) if counts.levels is None else codes.get(level, -1)
    monthly = counts.tally(counts.values == value, 2).by_month()
    return {
        "variable": counts.name,
        "period": monthly.layout.months,
        "other_share": shares(monthly.units.sum(axis=2))[:, 0],
    }
