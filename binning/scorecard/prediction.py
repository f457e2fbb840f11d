"""How well a continuous target is predicted, from each row's score and target."""

import numpy as np
from scipy.special import ndtr

from binloom.binning.fit.counts import Floats, Ints, locate
from binloom.binning.fit.metrics import critical_z, mean_interval, shares
from binloom.binning.fit.sums import Moments, ratio
from binloom.binning.fit.target_scale import TargetScale
from binloom.binning.rows import Scored
from binloom.binning.scorecard.scoring import predicted
from binloom.binning.spec import Scorecard, Variable
from binloom.binning.tables import Columns

Z = critical_z(0.05)


def figures(rows: Scored, card: Scorecard, scale: TargetScale) -> Columns:
    """Of rows that have some weight."""
    predictions, whole = predicted(card, rows.scores), np.zeros(len(rows.scores), np.intp)
    target, errors = (_moments(rows, values, whole, 1).at(0) for values in (rows.target, rows.target - predictions))
    rank = rank_correlation(rows)
    lower, upper = np.tanh(
        np.arctanh(np.clip(rank, -0.999999, 0.999999)) + Z * rank_error(0, target.rows) * np.array([-1, 1])
    )
    return {
        "rows": int(rows.loans.sum()),
        "r2": r2(rows, card),
        "capped_r2": r2(rows._replace(target=scale.capped(rows.target)), card) if scale.caps else np.nan,
        "rank_correlation": rank,
        "rank_lower": lower,
        "rank_upper": upper,
        "rmse": np.sqrt(errors.variance + errors.mean**2),
        "mean": target.mean,
        "predicted_mean": target.mean - errors.mean,
        "calibration_p": 2 * ndtr(-abs(ratio(errors.mean, errors.error))),
    }


def r2(rows: Scored, card: Scorecard) -> float:
    about_mean = rows.target - np.average(rows.target, weights=rows.weights)
    spread = rows.weights @ about_mean**2 if np.ptp(rows.target) else np.nan
    return float(1 - ratio(rows.weights @ (rows.target - predicted(card, rows.scores)) ** 2, spread))


def rank_correlation(rows: Scored) -> float:
    """Spearman's, with ties sharing their middle rank. NaN where either side has but one value."""
    weights, ranks = shares(rows.weights), []
    for values in (rows.scores, rows.target):
        places = np.unique(values, return_inverse=True)[1]
        each = np.bincount(places, weights)
        ranks.append((each.cumsum() - each / 2 - 0.5).take(places) * (np.count_nonzero(each) > 1))
    first, second = ranks
    return float(ratio(weights @ (first * second), np.sqrt((weights @ first**2) * (weights @ second**2))))


def rank_error(correlation: Floats | float, rows: Floats | float) -> Floats:
    """The standard error of a rank correlation on so many rows, by Fieller's rule."""
    error: Floats = (1 - correlation**2) * np.sqrt(1.06 / np.maximum(rows - 3, 1))
    return error


def calibration(rows: Scored, card: Scorecard) -> Columns:
    """The predicted and the actual mean in each band."""
    assert card.bands
    bands, labels = locate(card.bands, rows.scores), [b.label for b in card.bands.ordered]
    target, errors = (
        _moments(rows, values, bands, len(labels))
        for values in (rows.target, rows.target - predicted(card, rows.scores))
    )
    lower, upper = mean_interval(target)
    return {
        "band": labels,
        "share": shares(target.rows),
        "predicted_mean": target.mean - errors.mean,
        "mean": target.mean,
        "mean_lower": lower,
        "mean_upper": upper,
        "effective_obs": target.rows,
        "error_deviation": np.sqrt(errors.variance),
    }


def with_predictions_as_labels(bands: Variable, card: Scorecard) -> Variable:
    """Their edges stay on the score, which for a fraction is its log-odds."""
    if card.link != "logit":
        return bands
    edges = predicted(card, np.array(bands.cuts))
    digits = next((n for n in range(3, 9) if len({f"{edge:.{n}g}" for edge in edges}) == len(edges)), 9)
    ends = ["0", *(f"{edge:.{digits}g}" for edge in edges), "1"]
    ranges = (b.model_copy(update={"label": f"[{ends[i]}, {ends[i + 1]})"}) for i, b in enumerate(bands.ordered))
    return bands.with_bins([*ranges, *bands.bins[len(bands.ordered) :]])


def _moments(rows: Scored, values: Floats, groups: Ints, size: int) -> Moments:
    """In two passes, which keeps a small spread beside a large mean."""
    weight = np.bincount(groups, rows.weights, size).astype(np.float64)
    mean = values[0] + ratio(np.bincount(groups, rows.weights * (values - values[0]), size), weight)
    return Moments(weight, mean, ratio(np.bincount(groups, rows.weights * (values - mean[groups]) ** 2, size), weight))
