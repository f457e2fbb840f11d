"""Does the model still work? Its ranking, its bad rates, its variables and its rules, on mature loans."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtr, rel_entr

from binloom.binning.fit.counts import BAD, GOOD, Floats
from binloom.binning.fit.metrics import gini_error, ratio, shares
from binloom.binning.options import Options
from binloom.binning.stability.development import SIGNAL_IV
from binloom.binning.stability.drift import expected_woe
from binloom.binning.stability.evidence import Course, pools
from binloom.binning.stability.findings import Finding, Kind, Level
from binloom.binning.stability.review import Review

#: The share of its power that a variable, or of its Lift above 1 that a rule, has lost: to watch, and to alert.
LOST = 0.5, 0.75
#: How far a score band's bad rate is from the expected one, or a rule's hit rate from training's, as a factor.
FACTORS = np.log(1.5), np.log(2)
#: How far a grade's bad rate is over the highest PD that it allows.
OVER_GRADE = np.log(1.1), np.log(1.5)
#: A variable is a mainstay of the scorecard if it brings this share of its power.
MAINSTAY = 0.1

_REFIT = "Check the outcome feed and recent changes of policy. If the change is real, rebin on recent months."


def outcome_findings(review: Review) -> list[Finding]:
    """A fault of the whole score is one alert. The bands and variables that show it too are listed as its causes."""
    rules = list(_rules(review))
    if not review.mature.any():
        advice = "Only the population was judged. Outcomes are judged once their loans are mature."
        return [*rules, Finding(Level.NOTE, Kind.SUMMARY, "outcomes", "No month has outcomes to judge yet", advice)]
    with np.errstate(divide="ignore", invalid="ignore"):
        overall = [_at_least_once(review, finding) for finding in (*_gini(review), *_bad_rate(review))]
        parts = [
            *_bands(review),
            *_grades(review),
            *(found for name in review.counts for found in _variable(review, name)[:1]),
        ]
    alerts = {finding.kind for finding in overall if finding.level is Level.ALERT}
    causes = {Kind.SCORE_BANDS, Kind.GRADES} if alerts else set()
    causes |= {Kind.RANKING, Kind.WOE_DRIFT, Kind.RULE_LIFT} if Kind.GINI in alerts else set()

    def explained(part: Finding) -> Finding:
        is_cause = part.level is Level.ALERT and part.kind in causes
        return replace(part, level=Level.WATCH, advice="It is part of the alert on the score.") if is_cause else part

    found = [*overall, *map(explained, [*parts, *rules])]
    if review.is_in_sample:
        title = f"No month after training has outcomes yet, so these are of {review.months[review.mature][-1]}"
        found.append(
            Finding(Level.NOTE, Kind.SUMMARY, "outcomes", title, "Training saw them, which flatters the model.")
        )
    return found


def _at_least_once(review: Review, finding: Finding) -> Finding:
    """A failure of the score that is over is still an alert if no earlier month's run raised it.

    That happens when a run was skipped, or when the outcomes of an old month have changed.
    """
    if finding.level is not Level.NOTE or finding.kind is Kind.SUMMARY:
        return finding
    past = review.history.get("monitoring_findings", pd.DataFrame(columns=["period", "kind", "since"]))
    same = (past["kind"] == finding.kind) & (past["since"] == finding.since) & (past["period"] < review.months[-1])
    return finding if same.any() else replace(finding, level=Level.ALERT)


def _summary(name: str, title: str) -> list[Finding]:
    return [Finding(Level.NOTE, Kind.SUMMARY, name, title, "That is within what chance and the limits allow.")]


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

    found = review.finding(course, Kind.GINI, "gini", words, _REFIT)
    return found or ([] if np.isnan(now[0, -1]) else _summary("gini", course.title(words, -1)))


def _unlike(hits: Floats, expected: Floats, rows: Floats, trained: Floats | float) -> Floats:
    """The p-value of so many hits among so many rows. The expected rate came from `trained` hits, with their noise."""
    deviance = 2 * (rel_entr(hits, expected) + rel_entr(rows - hits, rows - expected))
    return chdtrc(1, np.maximum(deviance, 0) / (1 + expected / trained))


def _factor(found: Floats, expected: Floats) -> Floats:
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
        _unlike(bads, expected, goods + bads, review.made.classes[BAD]),
        np.log(review.policy.bad_rate_factor),
    )
    course = Course(review.months[chosen], _factor(bads, expected), p_value, limit / 2, limit, pooled)

    def words(month: int, when: str) -> str:
        found, due = (counts[0, month] / (goods + bads)[0, month] for counts in (bads, expected))
        return f"The bad rate is {found:.2%} in {when}, {found / due:.2f} times the {due:.2%} that was expected"

    advice = "Check the outcome feed and the definition of bad. If it is real, review cut-offs and prices, and rebin."
    if (card := review.made.spec.scorecard) and card.shift:
        advice = f"scorecard.bad_rate scaled the fitted odds by {np.exp(card.shift):.2f}, which may be why. {advice}"
    return review.finding(course, Kind.BAD_RATE, "bad_rate", words, advice) or _summary(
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
    p_values, sizes = _unlike(bads, foretold, loans, trained) * len(labels), _factor(bads, foretold)
    worst = np.where(p_values < 0.05, sizes, 0).argmax(axis=2, keepdims=True)
    p_value, size = (np.take_along_axis(figure, worst, 2)[..., 0] for figure in (p_values, sizes))
    course = Course(review.months[chosen], np.where(p_value < 0.05, size, 0), p_value, *FACTORS, pooled)

    def words(month: int, when: str) -> str:
        at = 0, month, worst[0, month, 0]
        return f"Scores in {labels[at[2]]} have {bads[at]:,.0f} bads in {when}, where {expected[at]:,.0f} were expected"

    return review.finding(course, Kind.SCORE_BANDS, "score_bands", words, _REFIT, tests=len(pooled))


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
    p_values = np.where(bads > allowed, _unlike(bads, allowed, goods + bads, np.inf) * len(grades), 1)
    sizes = np.where(p_values < 0.05, _factor(bads, allowed), 0)
    worst = sizes.argmax(axis=2, keepdims=True)
    p_value, size = (np.take_along_axis(figure, worst, 2)[..., 0] for figure in (p_values, sizes))
    course = Course(review.months[chosen], size, p_value, *OVER_GRADE, pooled)

    def words(month: int, when: str) -> str:
        at = 0, month, worst[0, month, 0]
        grade, rate = grades.iloc[at[2]], bads[at] / (goods + bads)[at]
        return f"Grade {grade['grade']} has a bad rate of {rate:.2%} in {when}, over its limit of {grade['max_pd']:.2%}"

    return review.finding(course, Kind.GRADES, "grades", words, _REFIT, tests=len(pooled))


def _variable(review: Review, name: str) -> list[Finding]:
    """Whether a variable's WOE still parts goods from bads, and whether each of its bins keeps its own. Worst first."""
    made, policy, chosen = review.made, review.policy, review.mature & ~review.empty[name]
    iv, floor = made.variables.at[name, "iv"], made.variables.at[name, "noise_floor"]
    if not chosen.any() or (name not in made.used and iv <= max(floor, SIGNAL_IV)):
        return []
    counts, months = review.counts[name], review.months[chosen]
    woe = expected_woe(made.spec.variable(name), Options(woe_sign=made.spec.woe_sign), *made.baselines[name].classes)
    pooled = pools(counts.bad[chosen].sum(axis=1), policy.min_bads)
    good, bad = pooled @ counts.good[chosen], pooled @ counts.bad[chosen]
    # The gap between the mean WOE of goods and of bads. On the training rows it is the IV, of which some was luck.
    gap, everyone = (shares(good) - shares(bad)) @ woe, shares(good + bad)
    noise = 1 / good.sum(axis=2) + 1 / bad.sum(axis=2) + 1 / made.classes[GOOD] + 1 / made.classes[BAD]
    error = np.sqrt((everyone @ woe**2 - (everyone @ woe) ** 2) * noise)
    p_value = ndtr((gap - max(iv - floor, 0)) / error)
    drift, drift_p, inner, inner_p = review.columns(
        review.by_variable[name], chosen, "woe_drift", "woe_drift_p", "inner_drift", "inner_drift_p"
    )
    size, size_p = np.fmax(drift, inner), 2 * np.where(drift >= inner, drift_p, inner_p)

    def ranks(month: int, when: str) -> str:
        share = gap[0, month] / iv
        how = "the wrong way round" if share < -0.25 else f"with {max(share, 0):.0%} of its power"
        return f"{name} ranks risk {how} in {when}"

    def drifts(month: int, when: str) -> str:
        where = "away from its WOE" if drift[month] >= inner[month] / 2 else "inside its bins"
        return f"Risk has moved {where} for {name} in {when}, by a drift of {size[month]:.2f}"

    # In a scorecard, a variable must be a mainstay, or have turned round. The score's Gini speaks for the rest.
    is_minor = bool(made.points) and name not in made.in_rules and made.weights.get(name, 0) < MAINSTAY
    is_minor = is_minor or review.is_in_sample
    matters = (gap / error < -2).any(axis=0) if is_minor else True
    ranking = Course(months, 1 - gap / iv, p_value, *LOST, pooled, matters)
    drifting = Course(months, size, size_p, policy.drift_watch, policy.drift_alert, matters=not is_minor)
    tests = 2 * review.tests(name)
    found = review.finding(ranking, Kind.RANKING, name, ranks, _REFIT, tests * (iv >= SIGNAL_IV))
    found += review.finding(drifting, Kind.WOE_DRIFT, name, drifts, _REFIT, tests)
    return sorted(found, key=lambda finding: finding.gravity)


def _rules(review: Review) -> Iterator[Finding]:
    table = review.history.get("monitoring_rules")
    for name, developed in review.made.rules.iterrows():
        if table is not None:
            tested = [part.variable for rule in review.made.spec.rules if rule.name == name for part in rule.parts]
            usable = ~np.any([np.zeros_like(review.new), *map(review.empty.__getitem__, tested)], axis=0)
            with np.errstate(divide="ignore", invalid="ignore"):
                found = _rule(review, str(name), developed, table[table["rule"] == name], usable)
            yield from found


def _rule(review: Review, name: str, developed: pd.Series, monthly: pd.DataFrame, usable: np.ndarray) -> list[Finding]:
    tests, chosen = 2 * len(review.made.rules), review.new & usable
    [share], [rows] = (
        review.columns(monthly, chosen, "hit_share"),
        review.columns(review.history["monitoring_months"], chosen, "rows"),
    )
    due = developed["hit_share"] * rows
    hits = Course(
        review.months[chosen],
        _factor(share * rows, due),
        _unlike(share * rows, due, rows, max(developed["hits"], 1)),
        *FACTORS,
        noise=2 / np.sqrt(share * rows + 1),
    )

    def hit(month: int, when: str) -> str:
        return (
            f"The rule {name} rejects {share[month]:.2%} in {when}, against {developed['hit_share']:.2%} in development"
        )

    advice = "Check the data that it tests, and what it now does to approvals."
    found = review.finding(hits, Kind.RULE_HITS, name, hit, advice, tests)
    chosen = review.mature & usable & np.isin(review.months, monthly.dropna(subset="lift")["period"])
    if not chosen.any() or not developed["lift_lower"] > 1:
        return found
    goods, bads, lift = review.columns(monthly, chosen, "goods", "bads", "lift")
    book_goods, book_bads = review.columns(review.history["monitoring_months"], chosen, "goods", "bads")
    average = (goods + bads) * book_bads / (book_goods + book_bads)  # the bads among so many ordinary loans
    pooled = pools(average * developed["lift"], review.policy.min_bads / 4)
    now, labelled = ratio(pooled @ (lift * average), pooled @ average), pooled @ (goods + bads)
    least = np.minimum(developed["lift_lower"] * (pooled @ average), labelled)
    p_value = np.where(now < developed["lift_lower"], _unlike(now * (pooled @ average), least, labelled, np.inf), 1)
    course = Course(review.months[chosen], 1 - (now - 1) / (developed["lift"] - 1), p_value, *LOST, pooled)

    def lifts(month: int, when: str) -> str:
        then = f"{developed['lift']:.2f} in development"
        return f"The rule {name} has a Lift of {now[0, month]:.2f} in {when}, against {then}"

    return found + review.finding(
        course, Kind.RULE_LIFT, name, lifts, "It rejects good loans. Withdraw or recut it.", tests
    )
