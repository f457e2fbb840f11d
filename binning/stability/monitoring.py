"""New rows on a spec's frozen bins, rules and scorecard, counted month by month."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from binloom.binning.fit.baseline import Baseline
from binloom.binning.fit.counts import BAD, GOOD, NON_ZERO, UNLABELLED, ZERO, BinCounts, Counts, Floats
from binloom.binning.fit.metrics import gini_error, shares
from binloom.binning.fit.sums import ratio
from binloom.binning.options import Options
from binloom.binning.policy import MonitoringPolicy
from binloom.binning.rows import Condition, Rejected, Rows
from binloom.binning.rules.mining import monthly_figures
from binloom.binning.scorecard import performance, prediction
from binloom.binning.scorecard.assessment import band_options
from binloom.binning.spec import Scorecard, Spec
from binloom.binning.stability.development import Development
from binloom.binning.stability.periods import period_tables
from binloom.binning.tables import Columns, conform, stack

Parts = dict[str, list[Columns]]
Figures = dict[str, Floats]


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
    tables: Parts = defaultdict(list)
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
    totals, classes = first.rows.sum(axis=1), first.effective_by_month()[0][..., [GOOD, BAD]].sum(axis=1).T
    expected = classes.sum(axis=0) * made.bad_rate
    outcomes: dict[str, Floats] = {"goods": classes[GOOD], "bads": classes[BAD], "expected_bads": expected}
    if spec.is_continuous:
        whole = first.moments_by_month().whole.at((..., 0))
        outcomes = {"zeros": classes[ZERO], "non_zeros": classes[NON_ZERO], "expected_non_zeros": expected}
        outcomes |= {"mean": whole.mean, "predicted_mean": made.target.mean, "error_deviation": np.sqrt(whole.variance)}
    conditions: dict[str, Condition] = {rule.name: Rejected(rule, spec) for rule in spec.rules}
    conditions |= spec.live_rules
    if conditions:
        patterns = rows.patterns(list(conditions.values()))
        for name, rejects in zip(conditions, patterns.met, strict=True):
            tables["monitoring_rules"] += monthly_figures(name, patterns.tally(rejects, 2))
    if spec.scorecard and (bands := spec.scorecard.bands):
        scores = rows.scores(spec)
        overall = compare(made.bands, scores.on(bands), band_options(spec))
        if spec.is_continuous:
            judged, foretold = _predictions(rows, spec, classes.sum(axis=0), tables)
        else:
            judged, foretold = _scores(scores, spec.scorecard, classes, tables)
        shown = ("period", "rows", "psi", "psi_p", "status", "mean" if spec.is_continuous else "bad_rate")
        tables["monitoring_score"].append({key: overall[key] for key in shown} | judged)
        outcomes |= foretold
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
            **outcomes,
        }
    )
    tables["monitoring_constants"] += (_other_share(rows.counts(name), level) for name, level in constants.items())
    return {name: conform(name, stack(parts)) for name, parts in tables.items() if parts}


def _scores(scores: Counts, card: Scorecard, classes: Floats, tables: Parts) -> tuple[Figures, Figures]:
    """Add the tables by band and by grade. Give the columns of monitoring_score, and of monitoring_months."""
    periods, loans = scores.layout.months, classes.sum(axis=0)
    gini, expected = np.full(len(periods), np.nan), np.zeros(len(periods))
    for month, ranked in enumerate(performance.monthly_rankings(scores, card.direction)):
        if card.grades:
            tables["monitoring_grades"].append(_grades(periods[month], ranked, card, loans[month]))
        if ranked.rows:
            by_band = dict(performance.calibration(ranked, card))
            in_band = by_band["share"] * loans[month]
            found_bads, due = (np.nan_to_num(in_band * by_band[rate]) for rate in ("bad_rate", "predicted"))
            counted = {"goods": in_band - found_bads, "bads": found_bads, "expected_bads": due}
            tables["monitoring_calibration"].append({"period": periods[month], **by_band, **counted})
            gini[month], expected[month] = ranked.power["gini"], due.sum()
    judged = {"gini": gini, "gini_error": gini_error(gini, *classes), "predicted": ratio(expected, loans)}
    return judged, {"expected_bads": expected}


def _predictions(rows: Rows, spec: Spec, loans: Floats, tables: Parts) -> tuple[Figures, Figures]:
    """The same for a continuous target. `loans` are each month's effective rows with an outcome."""
    card, scale, periods, scored = spec.scorecard, rows.layout.scale, rows.layout.months, rows.scored(spec)
    assert card and scale
    found = {
        name: np.full(len(periods), np.nan) for name in ("mean", "predicted_mean", "rmse", "r2", "rank_correlation")
    }
    for month in np.flatnonzero(loans):
        own = scored.only(np.arange(len(periods)) == month)
        own = own._replace(weights=shares(own.weights) * loans[month])
        tables["monitoring_calibration"].append({"period": periods[month], **prediction.calibration(own, card)})
        figures = prediction.figures(own, card, scale)
        for name, column in found.items():
            column[month] = figures[name]
    deviation = np.sqrt(np.maximum(found.pop("rmse") ** 2 - (found.pop("mean") - found["predicted_mean"]) ** 2, 0))
    return found, {"predicted_mean": found["predicted_mean"], "error_deviation": deviation}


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
    column = "effect_shift" if made.spec.is_continuous else "shift"
    movement = np.abs(list(shifts.values())).sum(axis=0)
    for name, shift in shifts.items():
        periods = list(counts[name].layout.periods)
        yield {"variable": name, "period": periods, column: shift, "shift_share": ratio(np.abs(shift), movement)}


def _other_share(counts: Counts, level: str) -> Columns:
    codes = {text: code for code, text in enumerate(counts.levels or ())}
    value = float(level) if counts.levels is None else codes.get(level, -1)
    monthly = counts.tally(counts.values == value, 2).by_month()
    return {
        "variable": counts.name,
        "period": monthly.layout.months,
        "other_share": shares(monthly.units.sum(axis=2))[:, 0],
    }
