"""Has the population moved? The score's and each variable's spread of rows, against training."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from binloom.binning.fit.counts import Floats
from binloom.binning.fit.metrics import shares
from binloom.binning.stability.drift import psi_p_value, psi_terms
from binloom.binning.stability.evidence import Course
from binloom.binning.stability.findings import Finding, Kind, Level
from binloom.binning.stability.review import Review

#: A variable of the scorecard must move this much, in log-odds, to raise an alert. At a pdo of 20 it is 2.9 points.
MOVED = 0.1
#: Or have this share of its rows in bins that training never saw, at which `score` stops by default.
UNSEEN_SHARE = 0.1
#: Or have this PSI, or all its rows in one bin. That is a broken feed or a change of units, whatever its points.
BROKEN_PSI = 1.0
#: A column that was constant is worth a finding once this share of a month differs.
VARIED_SHARE = 0.01

_ADVICE = "Rule out a change in the data or its units. If the applicants have changed, check the decisions, and rebin."


def population_findings(review: Review) -> Iterator[Finding]:
    yield from _score(review)
    for name, baseline in review.made.baselines.items():
        references = {review.made.version: baseline.rows}
        if origin := review.made.origins.get(name):
            references[origin.version] = origin.rows
        found = [finding for version, rows in references.items() for finding in _variable(review, name, version, rows)]
        # Two alerts on one variable may be accepted apart, but one watch is enough.
        yield from [f for f in found if f.level is Level.ALERT] or sorted(found, key=lambda f: f.gravity)[:1]
    yield from _constants(review)


def _score(review: Review) -> list[Finding]:
    chosen, policy = review.new & review.scored, review.policy
    if "monitoring_score" not in review.history or not chosen.any():
        return []
    psi, p_value = review.columns(review.history["monitoring_score"], chosen, "psi", "psi_p")
    shift = "effect_shift" if review.made.spec.is_continuous else "shift"
    shifts = review.history["monitoring_shift"].groupby("period")[shift].sum()
    course = Course(review.months[chosen], psi, p_value, policy.watch, policy.alert)

    def words(month: int, when: str) -> str:
        moved = review.made.moved(shifts[when])
        return f"The {review.made.output}'s PSI is {psi[month]:.2f} in {when}, and its mean has moved by {moved}"

    calm = Finding(Level.NOTE, Kind.SUMMARY, "score", course.title(words, -1), "That is within the limits.")
    return review.finding(course, Kind.SCORE_SHIFT, "score", words, _ADVICE) or [calm]


def _variable(review: Review, name: str, version: int, reference: Floats) -> list[Finding]:
    made, policy, chosen = review.made, review.policy, review.new & ~review.empty[name]
    rows, variable = review.counts[name].rows[chosen], made.spec.variable(name)
    with np.errstate(invalid="ignore"):
        psi = np.where(rows.any(axis=1), psi_terms(rows, reference).sum(axis=1), np.nan)
    if not (psi >= policy.watch).any():
        return []
    change, p_value = shares(rows) - shares(reference), psi_p_value(rows, reference)
    unseen = shares(rows)[:, [not b.seen for b in variable.bins]].sum(axis=1)
    points, matters = made.points.get(name), np.ones(len(psi), bool)
    if points is not None and made.spec.scorecard and name not in made.in_rules:
        # Rows that move both ways leave the mean where it was, so each bin's move counts by its size.
        moved = np.abs(change) @ np.abs(points - shares(reference) @ points) / made.log_odds_unit
        matters = (moved >= MOVED) | (unseen >= UNSEEN_SHARE) | (psi >= BROKEN_PSI) | ((rows > 0).sum(axis=1) == 1)
    course = Course(review.months[chosen], psi, p_value, policy.watch, policy.alert, matters=matters)

    def words(month: int, when: str) -> str:
        against = "" if version == made.version else f" against version {version}, where its edges were cut"
        effects = [f"PSI {psi[month]:.2f}{against}"]
        effects += [f"{made.moved(change[month] @ points)} on the mean {made.output}"] if points is not None else []
        effects += [f"{unseen[month]:.0%} of rows with values that training never saw"] * bool(unseen[month] >= 0.01)
        if abs(gone := change[month, variable.missing_bin]) >= 0.05 and variable.bins[variable.missing_bin].seen:
            effects.append(
                f"{abs(gone):.0%} {'more' if gone > 0 else 'fewer'} of its rows in the bin for missing values"
            )
        return f"{name} has shifted in {when}: {', '.join(effects)}"

    found = review.finding(course, Kind.SHIFT, name, words, _ADVICE, 2 * review.tests(name))
    return [replace(finding, reference=version) for finding in found]


def _constants(review: Review) -> Iterator[Finding]:
    table = review.history.get("monitoring_constants")
    if table is None or not review.new.any():
        return
    latest = table[(table["period"] == review.months[review.new][-1]) & (table["other_share"] >= VARIED_SHARE)]
    for row in latest.to_dict("records"):
        title = (
            f"{row['variable']} was constant in training, and differs in {row['other_share']:.0%} of {row['period']}"
        )
        advice = "The version was not fitted on such loans. Rebin once they have outcomes."
        yield Finding(Level.WATCH, Kind.NOT_CONSTANT, row["variable"], title, advice, size=row["other_share"])
