"""A variable's rows of the bins table, and its figures in the variables table."""

import numpy as np

from binloom.binning.fit.counts import BAD, GOOD, UNLABELLED, ZERO, BinCounts, Floats
from binloom.binning.fit.metrics import bin_iv, bin_ks, gini, iv, ks, mean_interval, shape, shares, signed, woe
from binloom.binning.fit.statistics import is_capped
from binloom.binning.fit.sums import ratio
from binloom.binning.options import Options
from binloom.binning.spec import Variable
from binloom.binning.tables import Columns


def bin_table(variable: Variable, counts: BinCounts, options: Options) -> Columns:
    """Every metric of every bin. obs, good and bad count rows; shares, rates and means come from the weights."""
    total, bins = counts.total(), variable.bins
    columns: dict[str, np.ndarray] = {
        "bin": np.arange(len(bins)),
        "kind": np.array([b.kind for b in bins], object),
        "label": np.array([b.label for b in bins], object),
        "lower": np.array([_end(b.lower, -np.inf) if b.kind == "range" else np.nan for b in bins]),
        "upper": np.array([_end(b.upper, np.inf) if b.kind == "range" else np.nan for b in bins]),
        **(_of_means(variable, total) if counts.layout.scale else _of_classes(variable, total, options)),
        "rows": total.rows[0].sum(axis=1),
        "share": shares(total.units[0].sum(axis=1)),
    }
    shown = (columns["bin"] < len(variable.ordered)) | (columns["rows"] > 0)
    return {"variable": variable.name} | {name: column[shown] for name, column in columns.items()}


def _of_means(variable: Variable, total: BinCounts) -> dict[str, np.ndarray]:
    moments, units = total.moments().at(0), total.units[0, :, :UNLABELLED].sum(axis=1)
    lower, upper = mean_interval(moments)
    return {
        "obs": total.rows[0, :, :UNLABELLED].sum(axis=1),
        "obs_share": shares(units),
        "mean": moments.mean,
        "mean_lower": lower,
        "mean_upper": upper,
        "deviation": np.sqrt(moments.variance),
        "zero_share": ratio(total.units[0, :, ZERO], units),
        "explained": moments.explained,
        "spec_mean": np.array([b.woe for b in variable.bins]),
        "weighted_obs": total.layout.weighting.totals(units),
    }


def _of_classes(variable: Variable, total: BinCounts, options: Options) -> dict[str, np.ndarray]:
    rows, effective = total.rows[0], total.effective[0]
    weighted = total.layout.weighting.totals(total.units[0])
    good, bad = effective[:, GOOD], effective[:, BAD]
    bins, ordered, columns = variable.bins, len(variable.ordered), dict[str, np.ndarray]()
    classes = {"obs": [GOOD, BAD], "good": [GOOD], "bad": [BAD]}
    for name, outcomes in classes.items():
        count, units = rows[:, outcomes].sum(axis=1), total.units[0][:, outcomes].sum(axis=1)
        columns |= {
            name: count,
            f"{name}_share": shares(units),
            f"cum_{name}": count.cumsum(),
            f"cum_{name}_share": ratio(units.cumsum(), units.sum()),
        }
    overall = ratio(bad.sum(), good.sum() + bad.sum())
    head_lift, head_odds = _end_figures(good[:ordered], bad[:ordered], overall)
    tail_lift, tail_odds = _end_figures(good[:ordered][::-1], bad[:ordered][::-1], overall)
    blank = np.full(len(bins) - ordered, np.nan)
    return columns | {
        "bad_rate": ratio(bad, good + bad),
        "lift": ratio(ratio(bad, good + bad), overall),
        "head_lift": np.append(head_lift, blank),
        "tail_lift": np.append(tail_lift[::-1], blank),
        "head_odds": np.append(head_odds, blank),
        "tail_odds": np.append(tail_odds[::-1], blank),
        "woe": np.array([b.woe for b in bins]),
        "observed_woe": signed(woe(good, bad, options.zero_count), options),
        "iv": bin_iv(good, bad, options.zero_count),
        "ks": bin_ks(good, bad),
        **{f"weighted_{name}": weighted[:, outcomes].sum(axis=1) for name, outcomes in classes.items()},
    }


def _end(edge: float | None, otherwise: float) -> float:
    return otherwise if edge is None else edge


def _end_figures(good: Floats, bad: Floats, overall_rate: Floats) -> tuple[Floats, Floats]:
    """The Lift of each bin with all before it, and their odds over the odds of the bins after it."""
    goods, bads = good.cumsum(), bad.cumsum()
    odds = ratio(ratio(bads, goods), ratio(bads[-1] - bads, goods[-1] - goods))
    return ratio(ratio(bads, goods + bads), overall_rate), odds


def summary(variable: Variable, counts: BinCounts, options: Options) -> Columns:
    """A variable's figures over all its bins. `missing_share` is NaN where missing values joined another bin."""
    total, ordered = counts.total(), len(variable.ordered)
    sums = total.sums(is_capped(options))[0]
    is_by_mean = variable.type == "categorical" and not (variable.ordinal or options.groups) and ordered > 1
    own_bin = variable.bins[variable.missing_bin].kind == "missing"
    if scale := counts.layout.scale:
        true, capped = (float(total.moments(capped).explained.sum()) for capped in (False, True))
        powers = {"explained": true, "capped_explained": capped if scale.caps and is_capped(options) else np.nan}
    else:
        good, bad = total.effective[0, :, GOOD], total.effective[0, :, BAD]
        riskiest = np.argsort(-ratio(bad, good + bad))
        powers = {
            "iv": float(iv(good, bad, options.zero_count)),
            "ks": float(ks(good[riskiest], bad[riskiest]) if variable.axes else ks(good, bad)),
            "gini": float(gini(good[riskiest], bad[riskiest])),
        }
    by_mean = "by mean" if scale else "by risk"
    return {
        **powers,
        "trend": "none" if variable.axes else by_mean if is_by_mean else shape(sums.mean[:ordered]),
        "bins": ordered + int(total.rows[0, ordered:].any(axis=1).sum()),
        "missing_share": float(shares(sums.weight)[variable.missing_bin]) if own_bin else np.nan,
    }
