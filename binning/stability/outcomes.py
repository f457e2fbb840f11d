"""Does the model still work? Its ranking, its bad rates, its variables and its rules, on mature loans."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import ndtr

from binloom.binning.fit.counts import BAD, GOOD, Flags, Floats
from binloom.binning.fit.metrics import shares
from binloom.binning.fit.statistics import Continuous
from binloom.binning.fit.sums import Moments, ratio
from binloom.binning.options import Options
from binloom.binning.stability import bad_rates, predictions
from binloom.binning.stability.bad_rates import FACTORS, log_factor, unlike
from binloom.binning.stability.development import SIGNAL_IV
from binloom.binning.stability.drift import expected_woe
from binloom.binning.stability.evidence import Course, pools
from binloom.binning.stability.findings import OF_RANKING, REFIT, Finding, Kind, Level
from binloom.binning.stability.mean_drift import kept_share
from binloom.binning.stability.review import Review

#: The share of its power that a variable, or of its Lift above 1 that a rule, has lost: to watch, and to alert.
LOST = 0.5, 0.75
#: A variable is a mainstay of the scorecard if it brings this share of its power.
MAINSTAY = 0.1


def outcome_findings(review: Review) -> list[Finding]:
    """A fault of the whole score is one alert. The bands and variables that show it too are listed as its causes."""
    rules = list(_rules(review))
    if not review.mature.any():
        advice = "Only the population was judged. Outcomes are judged once their loans are mature."
        return [*rules, Finding(Level.NOTE, Kind.SUMMARY, "outcomes", "No month has outcomes to judge yet", advice)]
    with np.errstate(divide="ignore", invalid="ignore"):
        overall, parts = (predictions if review.made.spec.is_continuous else bad_rates).score_findings(review)
        overall = [_at_least_once(review, finding) for finding in overall]
        parts += (found for name in review.counts for found in _variable(review, name)[:1])
    alerts = {finding.kind for finding in overall if finding.level is Level.ALERT}
    causes = {Kind.SCORE_BANDS, Kind.GRADES} if alerts else set()
    causes |= {Kind.RANKING, Kind.WOE_DRIFT, Kind.MEAN_DRIFT, Kind.RULE_LIFT} if alerts & {*OF_RANKING} else set()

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


def _gap_in_woe(review: Review, name: str, chosen: Flags) -> tuple[Floats, Floats, Floats]:
    """The gap between the mean WOE of goods and of bads, its error, and the pools. In training the gap is the IV."""
    made, (good, bad) = review.made, (own[chosen] for own in review.counts[name].outcomes)
    woe = expected_woe(made.spec.variable(name), Options(woe_sign=made.spec.woe_sign), *made.baselines[name].classes)
    pooled = pools(bad.sum(axis=1), review.policy.min_bads)
    good, bad = pooled @ good, pooled @ bad
    gap, everyone = (shares(good) - shares(bad)) @ woe, shares(good + bad)
    noise = 1 / good.sum(axis=2) + 1 / bad.sum(axis=2) + 1 / made.classes[GOOD] + 1 / made.classes[BAD]
    return gap, np.sqrt((everyone @ woe**2 - (everyone @ woe) ** 2) * noise), pooled


def _gap_in_means(review: Review, name: str, chosen: Flags) -> tuple[Floats, Floats, Floats]:
    """The same for a continuous target: the part of its power that holds, on the scale of IV."""
    monthly = Moments(*review.counts[name].outcomes).at(chosen)
    pooled, iv = pools(monthly.rows.sum(axis=1), review.policy.min_bads), review.made.powers["iv"][name]
    kept, error = kept_share(monthly.added(pooled.__matmul__), review.made.baselines[name].moments)
    return kept * iv, error * iv, pooled


def _variable(review: Review, name: str) -> list[Finding]:
    """Whether a variable's bins still rank risk, and whether each of them keeps its own value. Worst first."""
    made, policy, chosen = review.made, review.policy, review.mature & ~review.empty[name]
    iv, floor = made.powers["iv"][name], made.powers["noise_floor"][name]
    if not chosen.any() or (name not in made.used and iv <= max(floor, SIGNAL_IV)):
        return []
    months, value, is_continuous = review.months[chosen], made.spec.value_name, made.spec.is_continuous
    gap, error, pooled = (_gap_in_means if is_continuous else _gap_in_woe)(review, name, chosen)
    p_value = ndtr((gap - max(iv - floor, 0)) / error)  # some of its power in training was luck
    drift, drift_p, inner, inner_p = review.columns(
        review.by_variable[name], chosen, f"{value}_drift", f"{value}_drift_p", "inner_drift", "inner_drift_p"
    )
    size, size_p = np.fmax(drift, inner), 2 * np.where(drift >= inner, drift_p, inner_p)
    what = "The target" if is_continuous else "Risk"

    def ranks(month: int, when: str) -> str:
        share = gap[0, month] / iv
        how = "the wrong way round" if share < -0.25 else f"with {max(share, 0):.0%} of its power"
        return f"{name} ranks {what.lower()} {how} in {when}"

    def drifts(month: int, when: str) -> str:
        where = (
            f"away from its {'means' if is_continuous else 'WOE'}"
            if drift[month] >= inner[month] / 2
            else "inside its bins"
        )
        return f"{what} has moved {where} for {name} in {when}, by a drift of {size[month]:.2f}"

    # In a scorecard, a variable must be a mainstay, or have turned round. The score's Gini speaks for the rest.
    is_minor = bool(made.points) and name not in made.in_rules and made.weights.get(name, 0) < MAINSTAY
    is_minor = is_minor or review.is_in_sample
    matters: Flags | bool = np.asarray((gap / error < -2).any(axis=0)) if is_minor else True
    ranking = Course(months, 1 - gap / iv, p_value, *LOST, pooled, matters)
    kind, per_iv = (Kind.MEAN_DRIFT, Continuous.per_iv) if is_continuous else (Kind.WOE_DRIFT, 1)
    drifting = Course(
        months, size, size_p, policy.drift_watch * per_iv, policy.drift_alert * per_iv, matters=not is_minor
    )
    tests = 2 * review.tests(name)
    found = review.finding(ranking, Kind.RANKING, name, ranks, REFIT, tests * (iv >= SIGNAL_IV))
    found += review.finding(drifting, kind, name, drifts, REFIT, tests)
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
        log_factor(share * rows, due),
        unlike(share * rows, due, rows, max(developed["hits"], 1)),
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
    p_value = np.where(now < developed["lift_lower"], unlike(now * (pooled @ average), least, labelled, np.inf), 1)
    course = Course(review.months[chosen], 1 - (now - 1) / (developed["lift"] - 1), p_value, *LOST, pooled)

    def lifts(month: int, when: str) -> str:
        then = f"{developed['lift']:.2f} in development"
        return f"The rule {name} has a Lift of {now[0, month]:.2f} in {when}, against {then}"

    return found + review.finding(
        course, Kind.RULE_LIFT, name, lifts, "It rejects good loans. Withdraw or recut it.", tests
    )
