"""Does a scorecard still rank and predict? Its Gini, and its bad rate overall, by band and by grade."""

import numpy as np
from scipy.special import chdtrc, ndtr, rel_entr

from binloom.binning.fit.counts import BAD, Floats
from binloom.binning.fit.metrics import gini_error
from binloom.binning.stability.evidence import Course, pools
from binloom.binning.stability.findings import REFIT, Finding, Kind, all_is_well
from binloom.binning.stability.review import Review

#: How far a score band's bad rate is from the expected one, or a rule's hit rate from training's, as a factor.
FACTORS = np.log(1.5), np.log(2)
#: How far a grade's bad rate is over the highest PD that it allows.
OVER_GRADE = np.log(1.1), np.log(1.5)


def score_findings(review: Review) -> tuple[list[Finding], list[Finding]]:
    """Those on the score as a whole, and those on its parts."""
    return [*_gini(review), *_bad_rate(review)], [*_bands(review), *_grades(review)]


def _gini(review: Review) -> list[Finding]:
    made, chosen = review.made, review.mature & review.scored
    if "monitoring_score" not in review.history or not chosen.any():
        return []
    then, its_error = made.gini
    [monthly] = review.columns(review.history["monitoring_score"], chosen, "gini")
    goods, bads = review.columns(review.history["monitoring_months"], chosen, "goods", "bads") * ~np.isnan(monthly)
    pooled = pools(bads, review.policy.min_bads)
    now = pooled @ np.nan_to_num(monthly * bads) / (pooled @ bads)
    error = gini_error(then, pooled @ goods, pooled @ bads)
    both = np.hypot(error, its_error)
    limit = review.policy.gini_drop
    course = Course(
        review.months[chosen], (then - now) / max(then, 0.05), ndtr((now - then) / both), limit / 2, limit, pooled
    )

    def words(month: int, when: str) -> str:
        found = f"{now[0, month]:.3f} ± {1.96 * error[0, month]:.3f}"
        return f"The score's Gini is {found} in {when}, against {then:.3f} in development"

    found = review.finding(course, Kind.GINI, "gini", words, REFIT)
    return found or ([] if np.isnan(now[0, -1]) else all_is_well("gini", course.title(words, -1)))


def unlike(hits: Floats, expected: Floats, rows: Floats, trained: Floats | float) -> Floats:
    """The p-value of so many hits among so many rows. The expected rate came from `trained` hits, with their noise."""
    deviance = 2 * (rel_entr(hits, expected) + rel_entr(rows - hits, rows - expected))
    return chdtrc(1, np.maximum(deviance, 0) / (1 + expected / trained))


def log_factor(found: Floats, expected: Floats) -> Floats:
    """The size of the logarithm of their ratio. Half a row on each side keeps it finite."""
    return np.abs(np.log((found + 0.5) / (expected + 0.5)))


def _bad_rate(review: Review) -> list[Finding]:
    months = review.history["monitoring_months"].dropna(subset="expected_bads")
    chosen = review.mature & review.scored & np.isin(review.months, months["period"])
    if not chosen.any():
        return []
    monthly = review.columns(months, chosen, "goods", "bads", "expected_bads")
    pooled = pools(monthly[1:].max(axis=0), review.policy.min_bads)
    goods, bads, expected = (pooled @ counts for counts in monthly)
    p_value, limit = (
        unlike(bads, expected, goods + bads, review.made.classes[BAD]),
        np.log(review.policy.bad_rate_factor),
    )
    course = Course(review.months[chosen], log_factor(bads, expected), p_value, limit / 2, limit, pooled)

    def words(month: int, when: str) -> str:
        found, due = (counts[0, month] / (goods + bads)[0, month] for counts in (bads, expected))
        return f"The bad rate is {found:.2%} in {when}, {found / due:.2f} times the {due:.2%} that was expected"

    advice = "Check the outcome feed and the definition of bad. If it is real, review cut-offs and prices, and rebin."
    if (card := review.made.spec.scorecard) and card.shift:
        advice = f"scorecard.bad_rate scaled the fitted odds by {np.exp(card.shift):.2f}, which may be why. {advice}"
    return review.finding(course, Kind.BAD_RATE, "bad_rate", words, advice) or all_is_well(
        "bad_rate", course.title(words, -1)
    )


def _bands(review: Review) -> list[Finding]:
    """The band that is furthest from its expected bad rate, among those for which there is evidence."""
    table = review.history.get("monitoring_calibration")
    if table is None or not (chosen := review.mature & review.scored & np.isin(review.months, table["period"])).any():
        return []
    labels, rows = table["band"].unique(), table[table["period"].isin(review.months[chosen])]
    monthly = rows[["goods", "bads", "expected_bads"]].to_numpy().T.reshape(3, -1, len(labels))
    pooled = pools(monthly[1:].sum(axis=2).max(axis=0), 3 * review.policy.min_bads)  # they are spread over ten bands
    goods, bads, expected = (pooled @ counts for counts in monthly)
    trained = np.maximum(review.made.tables["score_baseline"]["bad"].to_numpy()[: len(labels)], 1)
    loans = goods + bads
    flatter = loans * np.nan_to_num(expected / loans) ** review.made.least_slope
    flatter *= expected.sum(axis=2, keepdims=True) / flatter.sum(axis=2, keepdims=True)
    # Any count between what the score says and what a flatter one would say is as development foretold.
    foretold = np.clip(bads, np.minimum(expected, flatter), np.maximum(expected, flatter))
    p_values, sizes = unlike(bads, foretold, loans, trained) * len(labels), log_factor(bads, foretold)
    worst = np.where(p_values < 0.05, sizes, 0).argmax(axis=2, keepdims=True)
    p_value, size = (np.take_along_axis(figure, worst, 2)[..., 0] for figure in (p_values, sizes))
    course = Course(review.months[chosen], np.where(p_value < 0.05, size, 0), p_value, *FACTORS, pooled)

    def words(month: int, when: str) -> str:
        at = 0, month, worst[0, month, 0]
        return f"Scores in {labels[at[2]]} have {bads[at]:,.0f} bads in {when}, where {expected[at]:,.0f} were expected"

    return review.finding(course, Kind.SCORE_BANDS, "score_bands", words, REFIT, tests=len(pooled))


def _grades(review: Review) -> list[Finding]:
    """The grade whose bad rate is furthest over the highest PD that it allows."""
    table = review.history.get("monitoring_grades")
    if table is None or not (chosen := review.mature & review.scored & np.isin(review.months, table["period"])).any():
        return []
    grades, rows = table.drop_duplicates("grade"), table[table["period"].isin(review.months[chosen])]
    monthly = rows[["goods", "bads"]].to_numpy().T.reshape(2, -1, len(grades))
    pooled = pools(monthly[1].sum(axis=1), 3 * review.policy.min_bads)
    goods, bads = (pooled @ counts for counts in monthly)
    allowed = (goods + bads) * grades["max_pd"].to_numpy()
    p_values = np.where(bads > allowed, unlike(bads, allowed, goods + bads, np.inf) * len(grades), 1)
    sizes = np.where(p_values < 0.05, log_factor(bads, allowed), 0)
    worst = sizes.argmax(axis=2, keepdims=True)
    p_value, size = (np.take_along_axis(figure, worst, 2)[..., 0] for figure in (p_values, sizes))
    course = Course(review.months[chosen], size, p_value, *OVER_GRADE, pooled)

    def words(month: int, when: str) -> str:
        at = 0, month, worst[0, month, 0]
        grade, rate = grades.iloc[at[2]], bads[at] / (goods + bads)[at]
        return f"Grade {grade['grade']} has a bad rate of {rate:.2%} in {when}, over its limit of {grade['max_pd']:.2%}"

    return review.finding(course, Kind.GRADES, "grades", words, REFIT, tests=len(pooled))
