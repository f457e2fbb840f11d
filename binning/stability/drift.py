"""How a variable's bins hold up from period to period: PSI, WOE drift and reversals."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from scipy.special import chdtrc, expit, ndtr, xlogy

from binloom.binning.fit.baseline import Baseline
from binloom.binning.fit.counts import BAD, GOOD, UNLABELLED, BinCounts, Floats, Ints
from binloom.binning.fit.metrics import gini, iv, ks, rate_interval, ratio, shares, signed, woe, z_score
from binloom.binning.options import Options
from binloom.binning.policy import MonitoringPolicy
from binloom.binning.rows import Rows
from binloom.binning.spec import Variable
from binloom.binning.tables import Columns

STATUSES = np.array(["ok", "watch", "alert"], object)


def psi_terms(counts: Floats, reference: Floats) -> Floats:
    """Each bin's part of the PSI. A bin that is empty on one side only counts there as half a row."""
    now = ratio(np.where((counts == 0) & (reference > 0), 0.5, counts), counts.sum(axis=-1, keepdims=True))
    then = np.where((reference == 0) & (counts > 0), 0.5, reference) / reference.sum()
    return np.where(now > 0, (now - then) * np.log(ratio(now, then)), 0.0)


def psi_p_value(counts: Floats, reference: Floats) -> Floats:
    """The chance of so large a shift between two samples of one population, by the likelihood-ratio test.

    PSI itself is no test statistic in a small month, where the half rows alone would make it look significant.
    """
    rows, pooled = counts.sum(axis=-1, keepdims=True), shares(counts + reference)
    deviance = _deviance(counts, rows * pooled) + _deviance(reference, reference.sum() * pooled)
    return _p_value(deviance, (pooled > 0).sum(axis=-1) - 1)


def woe_drift(good: Floats, bad: Floats, stored_woe: Floats, fitted_bads: float = np.inf) -> tuple[Floats, Floats]:
    """The size and p-value of the gap between the bins' odds and those that their WOE, `stored_woe`, predicts.

    A change in the overall bad rate is not drift, so the intercept is fitted anew. The size is about the mean
    squared shift in WOE, net of chance, which puts it on the scale of IV. WOE that was estimated from
    `fitted_bads` other rows has noise of its own, and the test allows for it.
    """
    rows, goods, bads = good + bad, good.sum(axis=-1), bad.sum(axis=-1)
    with np.errstate(divide="ignore", invalid="ignore"):
        intercept = np.log(bads / goods)
        for _ in range(8):
            rate = expit(intercept[..., None] - stored_woe)
            step = (bads - (rows * rate).sum(axis=-1)) / (rows * rate * (1 - rate)).sum(axis=-1)
            intercept = intercept + np.clip(step, -1, 1)
        rate = expit(intercept[..., None] - stored_woe)
        deviance = _deviance(bad, rows * rate) + _deviance(good, rows * (1 - rate))
        freedom, noise = (rows > 0).sum(axis=-1) - 1, 1 + bads / fitted_bads
        size = np.maximum(deviance - freedom * noise, 0) * (1 / goods + 1 / bads)
    return size, _p_value(deviance / noise, freedom)


def good_over_bad_woe(variable: Variable, options: Options) -> Floats:
    """The spec's WOE as ln(%good / %bad), whichever sign it is stored under."""
    return signed(np.array([b.woe for b in variable.bins]), options)


def expected_woe(variable: Variable, options: Options, good: Floats, bad: Floats) -> Floats:
    """The same, but a bin whose WOE the user set has that of these counts, since its gap from them is no drift."""
    return np.where([b.fixed for b in variable.bins], woe(good, bad), good_over_bad_woe(variable, options))


def period_tables(
    baseline: Baseline, counts: BinCounts, options: Options, policy: MonitoringPolicy
) -> tuple[Columns, Columns]:
    """A row per period, and a row per period and bin. `counts` are on the baseline's parts."""
    variable, reference, fitted_bads = baseline.variable, baseline.rows, baseline.counts[:, BAD].sum()
    in_parts = counts.by_month()
    monthly = baseline.on_bins(in_parts)
    rows, months = monthly.rows, np.array(monthly.layout.periods, object)
    (effective, volume), (fine, _) = monthly.effective_by_month(), in_parts.effective_by_month()
    good, bad = effective[..., GOOD], effective[..., BAD]
    with np.errstate(invalid="ignore"):
        terms = np.where(volume.any(axis=1, keepdims=True), psi_terms(volume, reference), np.nan)
    psi, psi_p = terms.sum(axis=1), psi_p_value(volume, reference)
    due = expected_woe(variable, options, *baseline.classes)
    drift, drift_p = woe_drift(good, bad, due, fitted_bads)
    part_woe = woe(baseline.counts[:, GOOD], baseline.counts[:, BAD])
    inner, inner_p = woe_drift(fine[..., GOOD], fine[..., BAD], part_woe, fitted_bads)
    reversal_p = _reversals(good, bad, due, len(variable.ordered))
    least_p = np.fmin.reduce(reversal_p, axis=1)
    psi_grade = _grade(psi, psi_p, policy.watch, policy.alert, policy.significance)
    drift_grade = _grade(drift, drift_p, policy.drift_watch, policy.drift_alert, policy.significance)
    inner_grade = _grade(inner, inner_p, policy.drift_watch, policy.drift_alert, policy.significance)
    is_reversed = least_p * max(len(variable.ordered) - 1, 1) < policy.significance
    both_classes = (good.sum(axis=1) > 0) & (bad.sum(axis=1) > 0)
    labels = np.array([b.label for b in variable.bins], object)
    movers = labels[terms.argmax(axis=1)]
    by_period = {
        "variable": variable.name,
        "period": months,
        "rows": rows.sum(axis=(1, 2)),
        "psi": psi,
        "status": STATUSES[np.max([psi_grade, drift_grade, inner_grade, is_reversed], axis=0)],
        "reason": list(map(_reason, psi_grade, movers, drift_grade, inner_grade, is_reversed)),
        "psi_p": psi_p,
        "psi_status": STATUSES[psi_grade],
        "labelled": rows[..., :UNLABELLED].sum(axis=(1, 2)),
        "bad_rate": ratio(bad.sum(axis=1), (good + bad).sum(axis=1)),
        "iv": np.where(both_classes, iv(good, bad, options.zero_count), np.nan),
        "ks": ks(good, bad),
        "woe_drift": np.where(both_classes, drift, np.nan),
        "woe_drift_p": np.where(both_classes, drift_p, np.nan),
        "inner_drift": np.where(both_classes, inner, np.nan),
        "inner_drift_p": np.where(both_classes, inner_p, np.nan),
        "reversals": np.isfinite(reversal_p).sum(axis=1),
        "reversal_p": least_p,
    }
    lower, upper = rate_interval(good, bad)
    observed = signed(woe(good, bad, options.zero_count), options)
    by_bin = {
        "period": months[:, None],
        "bin": np.arange(len(labels)),
        "label": labels,
        "rows": rows.sum(axis=2),
        "share": shares(volume),
        "reference_share": shares(reference),
        "psi": terms,
        "good": rows[..., GOOD],
        "bad": rows[..., BAD],
        "bad_rate": ratio(bad, good + bad),
        "bad_rate_lower": lower,
        "bad_rate_upper": upper,
        "woe": np.array([b.woe for b in variable.bins]),
        "observed_woe": np.where(both_classes[:, None] & (good + bad > 0), observed, np.nan),
        "reversal_p": reversal_p,
        "effective_rows": volume,
        "effective_good": good,
        "effective_bad": bad,
    }
    shown = (volume > 0) | (reference > 0) | (by_bin["bin"] < len(variable.ordered))
    cells = {name: np.broadcast_to(column, shown.shape)[shown] for name, column in by_bin.items()}
    return by_period, {"variable": variable.name} | cells


def sample_table(variables: Sequence[Variable], training: Rows, samples: Mapping[str, Rows]) -> Iterator[Columns]:
    """A row for each variable in the training rows and in each sample. Its Gini ranks by the training rows' risk."""
    counted = {name: rows.bin_counts(variables) for name, rows in {"training": training, **samples}.items()}
    for place, variable in enumerate(variables):
        trained = counted["training"][place].total().effective[0]
        riskiest = woe(trained[:, GOOD], trained[:, BAD]).argsort(kind="stable")
        for name, counts in counted.items():
            table = counts[place].total().effective[0]
            yield {
                "variable": variable.name,
                "sample": name,
                "rows": counts[place].rows.sum(),
                "psi": psi_terms(table.sum(axis=1), trained.sum(axis=1)).sum(),
                "iv": iv(table[:, GOOD], table[:, BAD]),
                "gini": gini(table[riskiest, GOOD], table[riskiest, BAD]),
            }


def _reversals(good: Floats, bad: Floats, stored_woe: Floats, ordered: int) -> Floats:
    """The one-sided p-value where a bin and the one before it rank against their WOE, and NaN elsewhere."""
    before, after = slice(0, ordered - 1), slice(1, ordered)
    rise = z_score(good[:, before], bad[:, before], good[:, after], bad[:, after])
    against = rise * np.sign(np.diff(stored_woe[:ordered]))
    p_values = np.full(good.shape, np.nan)
    p_values[:, after] = np.where(against > 0, ndtr(-against), np.nan)
    return p_values


def _grade(size: Floats, p_value: Floats, watch: float, alert: float, significance: float) -> Ints:
    """Each month's place in STATUSES. A shift that is not significant is ok, whatever its size."""
    return np.where(size >= alert, 2, size >= watch) * (p_value < significance)


def _reason(psi_grade: int, mover: str, drift_grade: int, inner_grade: int, is_reversed: bool) -> str:
    findings = {
        f"rows shifted, most in bin {mover}": psi_grade,
        "bad rates left their WOE": drift_grade,
        "risk moved inside its bins": inner_grade > drift_grade,
        "bin order reversed": is_reversed,
    }
    return "; ".join(finding for finding, found in findings.items() if found)


def _deviance(observed: Floats, expected: Floats) -> Floats:
    return 2 * (xlogy(observed, observed) - xlogy(observed, expected)).sum(axis=-1)


def _p_value(deviance: Floats, freedom: Ints) -> Floats:
    return np.where(freedom > 0, chdtrc(np.maximum(freedom, 1), np.maximum(deviance, 0)), 1.0)
