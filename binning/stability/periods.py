"""How a variable's bins hold up from period to period, and in each sample: PSI, drift and reversals."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from binloom.binning.fit.baseline import Baseline
from binloom.binning.fit.counts import BAD, GOOD, UNLABELLED, ZERO, BinCounts, Floats, Ints
from binloom.binning.fit.metrics import gini, iv, ks, mean_interval, rate_interval, shares, signed, woe, z_score
from binloom.binning.fit.statistics import Continuous
from binloom.binning.fit.sums import ratio
from binloom.binning.options import Options
from binloom.binning.policy import MonitoringPolicy
from binloom.binning.rows import Rows
from binloom.binning.spec import Variable
from binloom.binning.stability.drift import expected_woe, psi_p_value, psi_terms, woe_drift
from binloom.binning.stability.mean_drift import mean_drift, noise_of
from binloom.binning.tables import Columns

STATUSES = np.array(["ok", "watch", "alert"], object)


class Outcomes(NamedTuple):
    """What a variable's outcomes say in each month. Each drift is a size on the scale of IV, and a p-value."""

    drift: tuple[Floats, Floats]
    inner: tuple[Floats, Floats]
    #: The z score of each ordered bin's rise from the one before, and the rise that training had.
    rises: Floats
    due_rises: Floats
    by_period: Columns
    by_bin: Columns
    drift_words: str


def period_tables(
    baseline: Baseline, counts: BinCounts, options: Options, policy: MonitoringPolicy
) -> tuple[Columns, Columns]:
    """A row per period, and a row per period and bin. `counts` are on the baseline's parts."""
    variable, reference, in_parts = baseline.variable, baseline.rows, counts.by_month()
    monthly, ordered = baseline.on_bins(in_parts), len(variable.ordered)
    rows, months, volume = monthly.rows, np.array(monthly.layout.periods, object), monthly.effective_by_month()[1]
    with np.errstate(invalid="ignore"):
        terms = np.where(volume.any(axis=1, keepdims=True), psi_terms(volume, reference), np.nan)
    psi, psi_p = terms.sum(axis=1), psi_p_value(volume, reference)
    found = (
        _of_means(baseline, monthly, in_parts)
        if baseline.part_moments
        else _of_classes(baseline, monthly, in_parts, options)
    )
    against, reversal_p = -found.rises * np.sign(found.due_rises), np.full(volume.shape, np.nan)
    reversal_p[:, 1:ordered] = np.where(against > 0, ndtr(-against), np.nan)
    least_p = np.fmin.reduce(reversal_p, axis=1)
    psi_grade = _grade(psi, psi_p, policy.watch, policy.alert, policy.significance)
    drift_grade, inner_grade = (
        _grade(*drift, policy.drift_watch, policy.drift_alert, policy.significance)
        for drift in (found.drift, found.inner)
    )
    is_reversed = least_p * max(ordered - 1, 1) < policy.significance
    labels = np.array([b.label for b in variable.bins], object)
    movers = labels[terms.argmax(axis=1)]
    by_period = {
        "variable": variable.name,
        "period": months,
        "rows": rows.sum(axis=(1, 2)),
        "psi": psi,
        "status": STATUSES[np.max([psi_grade, drift_grade, inner_grade, is_reversed], axis=0)],
        "reason": list(
            map(
                partial(_reason, found.drift_words),
                psi_grade,
                movers,
                drift_grade,
                inner_grade,
                is_reversed,
                strict=True,
            )
        ),
        "psi_p": psi_p,
        "psi_status": STATUSES[psi_grade],
        "labelled": rows[..., :UNLABELLED].sum(axis=(1, 2)),
        "reversals": np.isfinite(reversal_p).sum(axis=1),
        "reversal_p": least_p,
        **found.by_period,
    }
    by_bin = {
        "period": months[:, None],
        "bin": np.arange(len(labels)),
        "label": labels,
        "rows": rows.sum(axis=2),
        "share": shares(volume),
        "reference_share": shares(reference),
        "psi": terms,
        "reversal_p": reversal_p,
        "effective_rows": volume,
        **found.by_bin,
    }
    shown = (volume > 0) | (reference > 0) | (by_bin["bin"] < ordered)
    cells = {name: np.broadcast_to(column, shown.shape)[shown] for name, column in by_bin.items()}
    return by_period, {"variable": variable.name} | cells


def _of_classes(baseline: Baseline, monthly: BinCounts, in_parts: BinCounts, options: Options) -> Outcomes:
    variable, fitted_bads = baseline.variable, baseline.counts[:, BAD].sum()
    (effective, _), (fine, _) = monthly.effective_by_month(), in_parts.effective_by_month()
    good, bad = effective[..., GOOD], effective[..., BAD]
    due = expected_woe(variable, options, *baseline.classes)
    drift = woe_drift(good, bad, due, fitted_bads)
    part_woe = woe(baseline.counts[:, GOOD], baseline.counts[:, BAD])
    inner = woe_drift(fine[..., GOOD], fine[..., BAD], part_woe, fitted_bads)
    both_classes = (good.sum(axis=1) > 0) & (bad.sum(axis=1) > 0)
    figures = dict(zip(("woe_drift", "woe_drift_p", "inner_drift", "inner_drift_p"), (*drift, *inner), strict=True))
    figures["iv"] = iv(good, bad, options.zero_count)
    by_period = {name: np.where(both_classes, figure, np.nan) for name, figure in figures.items()}
    by_period |= {"bad_rate": ratio(bad.sum(axis=1), (good + bad).sum(axis=1)), "ks": ks(good, bad)}
    lower, upper = rate_interval(good, bad)
    observed = signed(woe(good, bad, options.zero_count), options)
    by_bin = {
        "good": monthly.rows[..., GOOD],
        "bad": monthly.rows[..., BAD],
        "bad_rate": ratio(bad, good + bad),
        "bad_rate_lower": lower,
        "bad_rate_upper": upper,
        "woe": np.array([b.woe for b in variable.bins]),
        "observed_woe": np.where(both_classes[:, None] & (good + bad > 0), observed, np.nan),
        "effective_good": good,
        "effective_bad": bad,
    }
    before, after = slice(0, len(variable.ordered) - 1), slice(1, len(variable.ordered))
    rises = z_score(good[:, before], bad[:, before], good[:, after], bad[:, after])
    return Outcomes(drift, inner, rises, due[before] - due[after], by_period, by_bin, "bad rates left their WOE")


def _of_means(baseline: Baseline, monthly: BinCounts, in_parts: BinCounts) -> Outcomes:
    assert baseline.part_moments
    variable, trained, found = baseline.variable, baseline.moments, monthly.moments_by_month()
    (drift, drift_p), (inner, inner_p) = (
        mean_drift(now, then.mean, noise_of(now, then), trained.whole.variance.item(), is_levelled=True)
        for now, then in ((found, trained), (in_parts.moments_by_month(), baseline.part_moments))
    )
    figures = {"mean_drift": drift, "mean_drift_p": drift_p, "inner_drift": inner, "inner_drift_p": inner_p}
    figures |= {"mean": found.whole.mean[:, 0], "explained": found.explained.sum(axis=1)}
    by_period = {name: np.where(found.rows.any(axis=1), figure, np.nan) for name, figure in figures.items()}
    lower, upper = mean_interval(found)
    by_bin = {
        "obs": monthly.rows[..., :UNLABELLED].sum(axis=2),
        "mean": found.mean,
        "mean_lower": lower,
        "mean_upper": upper,
        "deviation": np.sqrt(found.variance),
        "zero_share": ratio(monthly.units[..., ZERO], monthly.sums().weight),
        "spec_mean": np.array([b.woe for b in variable.bins]),
        "effective_obs": found.rows,
    }
    size = len(variable.ordered)
    noise = noise_of(found, trained)[:, :size]
    rises = np.nan_to_num(ratio(np.diff(found.mean[:, :size]), np.sqrt(noise[:, :-1] + noise[:, 1:])))
    scaled = ((drift / Continuous.per_iv, drift_p), (inner / Continuous.per_iv, inner_p))
    return Outcomes(*scaled, rises, np.diff(trained.mean[:size]), by_period, by_bin, "means moved against each other")


def sample_table(variables: Sequence[Variable], training: Rows, samples: Mapping[str, Rows]) -> Iterator[Columns]:
    """A row for each variable in the training rows and in each sample. Its Gini ranks by the training rows' risk."""
    counted = {name: rows.bin_counts(variables) for name, rows in {"training": training, **samples}.items()}
    for place, variable in enumerate(variables):
        trained = counted["training"][place].total().effective[0]
        riskiest = woe(trained[:, GOOD], trained[:, BAD]).argsort(kind="stable")
        for name, counts in counted.items():
            total = counts[place].total()
            table = total.effective[0]
            if training.layout.scale:
                powers: Columns = {"explained": total.moments(capped=True).explained.sum()}
            else:
                good, bad = table[:, GOOD], table[:, BAD]
                powers = {"iv": iv(good, bad), "gini": gini(good[riskiest], bad[riskiest])}
            psi = psi_terms(table.sum(axis=1), trained.sum(axis=1)).sum()
            yield {"variable": variable.name, "sample": name, "rows": total.rows.sum(), "psi": psi, **powers}


def _grade(size: Floats, p_value: Floats, watch: float, alert: float, significance: float) -> Ints:
    """Each month's place in STATUSES. A shift that is not significant is ok, whatever its size."""
    return np.where(size >= alert, 2, size >= watch) * (p_value < significance)


def _reason(drift_words: str, psi_grade: int, mover: str, drift_grade: int, inner_grade: int, is_reversed: bool) -> str:
    findings = {
        f"rows shifted, most in bin {mover}": psi_grade,
        drift_words: drift_grade,
        "risk moved inside its bins": inner_grade > drift_grade,
        "bin order reversed": is_reversed,
    }
    return "; ".join(finding for finding, found in findings.items() if found)
