"""Each formula, once. The array functions take counts per bin along the last axis."""

from itertools import groupby
from statistics import NormalDist

import numpy as np
from scipy.special import betaincinv, rel_entr

from binloom.binning.fit.counts import BAD, GOOD, BinCounts, Floats, Ints
from binloom.binning.options import Options, ZeroCount
from binloom.binning.spec import Variable
from binloom.binning.tables import Columns

#: All goods and all bads, for counts that are not the whole of a variable's bins.
Totals = tuple[Floats | float, Floats | float]

#: Bad rates, or IVs, this close are equal.
TOLERANCE = 1e-12


def ratio(part: Floats | Ints | float, whole: Floats | Ints | float) -> Floats:
    """part / whole, which is NaN for 0 / 0."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.divide(part, whole)


def shares(counts: Floats | Ints) -> Floats:
    return ratio(counts, counts.sum(axis=-1, keepdims=True))


def woe(good: Floats, bad: Floats, zero_count: ZeroCount | None = "smooth", totals: Totals | None = None) -> Floats:
    """ln(%good / %bad) of effective counts: always finite, and 0 for an empty bin."""
    return _woe_gap(good, bad, zero_count, totals)[0]


def bin_iv(good: Floats, bad: Floats, zero_count: ZeroCount | None = "smooth", totals: Totals | None = None) -> Floats:
    """(%good - %bad) × WOE. It is NaN where a class is absent from all the bins."""
    weight, gap = _woe_gap(good, bad, zero_count, totals)
    return weight * gap


def iv(good: Floats, bad: Floats, zero_count: ZeroCount | None = "smooth") -> Floats:
    return bin_iv(good, bad, zero_count).sum(axis=-1)


def _woe_gap(good: Floats, bad: Floats, zero_count: ZeroCount | None, totals: Totals | None) -> tuple[Floats, Floats]:
    """The two factors of a bin's IV: its WOE, and %good - %bad."""
    goods, bads = totals or (good.sum(axis=-1, keepdims=True), bad.sum(axis=-1, keepdims=True))
    if zero_count == "add_one":
        good, bad = good + ((good == 0) & (bad > 0)), bad + ((bad == 0) & (good > 0))
    with np.errstate(divide="ignore", invalid="ignore"):
        good_share, bad_share = good / goods, bad / bads
        odds = np.where(good == 0, 1 / (1 + bad_share * goods), good_share / bad_share)
        weight = np.log(np.where(bad == 0, 1 + good_share * bads, odds))
    return np.where(np.isfinite(weight), weight, 0.0), good_share - bad_share


def signed(weights: Floats, options: Options) -> Floats:
    """WOE under the chosen sign convention, with no -0.0."""
    return (-weights if options.woe_sign == "bad_over_good" else weights) + 0.0


def bin_ks(good: Floats, bad: Floats) -> Floats:
    return np.abs(shares(good).cumsum(axis=-1) - shares(bad).cumsum(axis=-1))


def ks(good: Floats, bad: Floats) -> Floats:
    """The widest gap between the two cumulative shares, with the bins in the order given."""
    return bin_ks(good, bad).max(axis=-1)


def gini(good: Floats, bad: Floats) -> Floats:
    """2·AUC - 1, with the bins in the order given and the riskiest first."""
    goods = shares(good)
    return (shares(bad) * (1 - 2 * goods.cumsum(axis=-1) + goods)).sum(axis=-1)


def gini_error(gini: Floats | float, goods: Floats | float, bads: Floats | float) -> Floats:
    """The standard error of a Gini on so many goods and bads: Hanley and McNeil's, with its two terms averaged."""
    area = (np.abs(gini) + 1) / 2
    spread = (area / (2 - area) + 2 * area**2 / (1 + area)) / 2 - area**2
    return 2 * np.sqrt(ratio(area * (1 - area) + np.maximum(goods + bads - 2, 0) * spread, goods * bads))


def z_score(good: Floats, bad: Floats, next_good: Floats, next_bad: Floats) -> Floats:
    """The pooled two-proportion test of a rise in bad rate from one bin to the next. Its square is χ²."""
    rows, next_rows = good + bad, next_good + next_bad
    spread = rows * next_rows * (good + next_good) * (bad + next_bad)
    scale = np.divide(rows + next_rows, spread, out=np.zeros_like(spread), where=spread > 0)
    return (good * next_bad - bad * next_good) * np.sqrt(scale)


def rate_interval(good: Floats, bad: Floats, tail: float = 0.025) -> tuple[Floats, Floats]:
    """The Clopper-Pearson bounds of a bad rate, with `tail` outside each. NaN where there are no rows."""
    lower = np.where(bad > 0, betaincinv(bad, good + 1, tail), 0.0)
    upper = np.where(good > 0, betaincinv(bad + 1, good, 1 - tail), 1.0)
    return np.where(good + bad > 0, lower, np.nan), np.where(good + bad > 0, upper, np.nan)


def surprise(hits: Floats, rows: Floats, rate: Floats | float) -> Floats:
    """Chernoff's bound: among so many rows, a count this far from the rate has a chance under exp(-surprise)."""
    return rel_entr(hits, rows * rate) + rel_entr(rows - hits, rows * (1 - rate))


def critical_z(p_value: float) -> float:
    """The z score whose two-sided p-value this is."""
    return -NormalDist().inv_cdf(p_value / 2)


def shape(good: Floats, bad: Floats) -> str:
    """How the bad rate runs over ordered bins: flat, ascending, descending, peak, valley or none."""
    steps = np.diff(ratio(bad, good + bad)[good + bad > 0])
    runs = "".join(run for run, _ in groupby("/" if s > 0 else "\\" for s in steps if abs(s) > TOLERANCE))
    return {"": "flat", "/": "ascending", "\\": "descending", "/\\": "peak", "\\/": "valley"}.get(runs, "none")


def bin_table(variable: Variable, counts: BinCounts, options: Options) -> Columns:
    """Every metric of every bin. obs, good and bad count rows; shares and rates come from the weights."""
    total = counts.total()
    rows, effective = total.rows[0], total.effective[0]
    weighted = counts.layout.weighting.totals(total.units[0])
    good, bad = effective[:, GOOD], effective[:, BAD]
    bins, ordered = variable.bins, len(variable.ordered)
    columns: dict[str, np.ndarray] = {
        "bin": np.arange(len(bins)),
        "kind": np.array([b.kind for b in bins], object),
        "label": np.array([b.label for b in bins], object),
        "lower": np.array([_end(b.lower, -np.inf) if b.kind == "range" else np.nan for b in bins]),
        "upper": np.array([_end(b.upper, np.inf) if b.kind == "range" else np.nan for b in bins]),
    }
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
    columns |= {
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
        "rows": rows.sum(axis=1),
        "share": shares(total.units[0].sum(axis=1)),
    }
    shown = (columns["bin"] < ordered) | (columns["rows"] > 0)
    return {"variable": variable.name} | {name: column[shown] for name, column in columns.items()}


def _end(edge: float | None, otherwise: float) -> float:
    return otherwise if edge is None else edge


def _end_figures(good: Floats, bad: Floats, overall_rate: Floats) -> tuple[Floats, Floats]:
    """The Lift of each bin with all before it, and their odds over the odds of the bins after it."""
    goods, bads = good.cumsum(), bad.cumsum()
    odds = ratio(ratio(bads, goods), ratio(bads[-1] - bads, goods[-1] - goods))
    return ratio(ratio(bads, goods + bads), overall_rate), odds


def summary(variable: Variable, counts: BinCounts, options: Options) -> Columns:
    """A variable's figures over all its bins. `missing_share` is NaN where missing values joined another bin."""
    total = counts.total()
    good, bad = total.effective[0, :, GOOD], total.effective[0, :, BAD]
    ordered = len(variable.ordered)
    riskiest = np.argsort(-ratio(bad, good + bad))
    is_by_risk = variable.type == "categorical" and not (variable.ordinal or options.groups) and ordered > 1
    own_bin = variable.bins[variable.missing_bin].kind == "missing"
    return {
        "iv": float(iv(good, bad, options.zero_count)),
        "ks": float(ks(good[riskiest], bad[riskiest]) if variable.axes else ks(good, bad)),
        "gini": float(gini(good[riskiest], bad[riskiest])),
        "trend": "none" if variable.axes else "by risk" if is_by_risk else shape(good[:ordered], bad[:ordered]),
        "bins": ordered + int(total.rows[0, ordered:].any(axis=1).sum()),
        "missing_share": float(shares(good + bad)[variable.missing_bin]) if own_bin else np.nan,
    }
