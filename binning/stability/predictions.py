"""Does a continuous target's model still rank and predict? Its rank correlation, and its mean overall and by band."""

import numpy as np
from scipy.special import ndtr

from binloom.binning.fit.counts import Floats
from binloom.binning.fit.sums import Moments
from binloom.binning.fit.target_scale import OUTLIER_DISTANCE
from binloom.binning.scorecard.performance import strictest
from binloom.binning.scorecard.prediction import rank_error
from binloom.binning.stability.evidence import Course, pools
from binloom.binning.stability.findings import REFIT, Finding, Kind, Level, all_is_well
from binloom.binning.stability.mean_drift import noise_of
from binloom.binning.stability.review import Review
from binloom.binning.tables.types import AMOUNT

#: A band may miss its prediction by this many times as much as all rows may.
BAND_SLACK = 2


def score_findings(review: Review) -> tuple[list[Finding], list[Finding]]:
    """Those on the prediction as a whole, and those on its bands."""
    return ([*_rank(review), *_mean(review)], _bands(review)) if (review.mature & review.scored).any() else ([], [])


def _rank(review: Review) -> list[Finding]:
    if "monitoring_score" not in review.history:
        return []
    chosen, limit = review.mature & review.scored, review.policy.gini_drop
    then, its_rows = strictest(review.made.tables["performance"])[["rank_correlation", "rows"]]
    [monthly] = review.columns(review.history["monitoring_score"], chosen, "rank_correlation")
    rows = review.columns(review.history["monitoring_months"], chosen, "zeros", "non_zeros").sum(axis=0) * ~np.isnan(
        monthly
    )
    pooled = pools(rows, review.policy.min_bads)
    now, error = (
        pooled @ np.nan_to_num(monthly * rows) / (pooled @ rows),
        rank_error(np.minimum(then, 0.9), pooled @ rows),
    )
    p_value = ndtr((now - then) / np.hypot(error, rank_error(then, its_rows)))
    course = Course(review.months[chosen], (then - now) / max(then, 0.05), p_value, limit / 2, limit, pooled)

    def words(month: int, when: str) -> str:
        found = f"{now[0, month]:.3f} ± {1.96 * error[0, month]:.3f}"
        return f"The prediction's rank correlation is {found} in {when}, against {then:.3f} in development"

    found = review.finding(course, Kind.RANK_CORRELATION, "rank_correlation", words, REFIT)
    return found or ([] if np.isnan(now[0, -1]) else all_is_well("rank_correlation", course.title(words, -1)))


def _misses(
    review: Review, monthly: Floats, least: float, trained: Moments, known: Floats | float = 0
) -> tuple[Floats, ...]:
    """From rows, means, predicted means and the errors' deviations, each [month, group].

    It gives the pools and then, [pool, month, group], the mean, the predicted mean, and the miss's size and p-value.
    Only the part of a miss that goes beyond the one `known` from training counts.
    """
    rows, means, predicted, deviation = monthly
    pooled = pools(rows.sum(axis=1), least)
    errors, due = (
        Moments(rows, mean, deviation**2).added(pooled.__matmul__) for mean in (means - predicted, predicted)
    )
    spread = np.sqrt(review.made.target.variance)
    excused = errors.mean.clip(np.minimum(known, 0), np.maximum(known, 0))
    miss = np.abs(errors.mean - excused)
    size = miss / np.clip(np.abs(due.mean + excused), spread / 10, spread)
    return pooled, due.mean + errors.mean, due.mean, size, 2 * ndtr(-miss / np.sqrt(noise_of(errors, trained)))


def _mean(review: Review) -> list[Finding]:
    chosen, made, limit = review.mature & review.scored, review.made, review.policy.mean_gap
    zeros, others, *figures = review.columns(
        review.history["monitoring_months"], chosen, "zeros", "non_zeros", "mean", "predicted_mean", "error_deviation"
    )[..., None]
    trained = made.target.at(np.newaxis)
    if made.spec.scorecard:  # only what its bands leave is noise
        bands = made.bands.moments
        trained = trained._replace(variance=trained.variance * (1 - bands.explained.sum()))
    pooled, *misses = _misses(review, np.array([zeros + others, *figures]), review.policy.min_bads, trained)
    means, predicted, size, p_value = (figure[..., 0] for figure in misses)
    course = Course(review.months[chosen], size, p_value, limit / 2, limit, pooled)

    def words(month: int, when: str) -> str:
        actual, due = (AMOUNT.rounded(figure[0, month]) for figure in (means, predicted))
        source = "that was predicted" if made.spec.scorecard else "of training"
        return f"The mean is {actual} in {when}, against the {due} {source}"

    advice = (
        "Check the outcome feed, its unit and its definition. If it is real, review provisions and prices, and rebin."
    )
    found, title = review.finding(course, Kind.MEAN, "mean", words, advice), course.title(words, -1)
    # A huge value widens the mean's error as much as it moves the mean, so no test would ever speak of it.
    is_swamped = figures[-1][pooled[0, -1] > 0].max() > OUTLIER_DISTANCE * np.sqrt(made.target.variance)
    if is_swamped and size[0, -1] >= limit and all(finding.level is Level.NOTE for finding in found):
        advice = "A few outcomes lie so far out that the mean cannot be judged. Check the largest and the smallest."
        return [*found, Finding(Level.WATCH, Kind.MEAN, "mean", title, advice, review.months[chosen][-1])]
    return found or all_is_well("mean", title)


def _bands(review: Review) -> list[Finding]:
    """The band that is furthest from its prediction, among those for which there is evidence."""
    table = review.history.get("monitoring_calibration")
    if table is None or not (chosen := review.mature & review.scored & np.isin(review.months, table["period"])).any():
        return []
    labels, rows = table["band"].unique(), table[table["period"].isin(review.months[chosen])]
    monthly = (
        rows[["effective_obs", "mean", "predicted_mean", "error_deviation"]].to_numpy().T.reshape(4, -1, len(labels))
    )
    trained, limit = review.made.bands.moments.at(slice(len(labels))), BAND_SLACK * review.policy.mean_gap
    # A sum of effects misses the end bands of a skewed amount from the start. That is no news when new loans show it.
    known = np.nan_to_num(trained.mean - review.made.tables["calibration"]["predicted_mean"].to_numpy()[: len(labels)])
    pooled, means, predicted, sizes, p_values = _misses(review, monthly, 3 * review.policy.min_bads, trained, known)
    p_values = np.nan_to_num(p_values * len(labels), nan=1)
    sizes = np.where(p_values < 0.05, sizes, 0)
    worst = sizes.argmax(axis=2, keepdims=True)
    p_value, size = (np.take_along_axis(figure, worst, 2)[..., 0] for figure in (p_values, sizes))
    course = Course(review.months[chosen], size, p_value, limit / 2, limit, pooled)

    def words(month: int, when: str) -> str:
        at = 0, month, worst[0, month, 0]
        actual, due = AMOUNT.rounded(means[at]), AMOUNT.rounded(predicted[at])
        return f"Predictions in {labels[at[2]]} have a mean of {actual} in {when}, where {due} was predicted"

    return review.finding(course, Kind.SCORE_BANDS, "score_bands", words, REFIT, tests=len(pooled))
