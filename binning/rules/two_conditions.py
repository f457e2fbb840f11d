"""Candidate rules with two conditions: corners of two variables that are far riskier than either condition alone."""

from collections.abc import Sequence

import numpy as np

from binloom.binning.fit.corners import Corner, Sides, grids, quarters, rows_to_screen
from binloom.binning.fit.counts import Floats
from binloom.binning.fit.loans import Loans
from binloom.binning.fit.metrics import critical_z, z_score
from binloom.binning.fit.sums import ratio
from binloom.binning.policy import RulePolicy
from binloom.binning.rows import Rejected, Rows
from binloom.binning.rules.mining import Candidate, has_evidence
from binloom.binning.scorecard.eligibility import Evidence
from binloom.binning.spec import Rule, Spec
from binloom.binning.spec.names import joined_name
from binloom.binning.spec.values import level_text

#: They are sought among so many variables of highest IV, in at most so many loans, and so many are tried.
MOST_AXES, MOST_ROWS, MOST_RULES = 40, 1_000_000, 10
#: A corner must be riskier than the rest of each of its conditions' rows at this level.
BETTER = critical_z(0.0002)
#: And that rest must be at least this large beside it, or the second condition is not worth its words.
SPARED = 0.25
#: No variable is in more candidates than this, or the strongest would be in them all.
MOST_EACH = 3


def two_condition_candidates(
    rows: Rows, spec: Spec, trials: Sequence[Evidence], kept: Sequence[Rule], policy: RulePolicy
) -> list[Candidate]:
    """`trials` saw no held-out row. The champion's rules are tried again, in place of new ones on their variables."""
    usable = [known for known in trials if not known.is_unreliable and known.variable.name in spec.by_name]
    leaks = {known.variable.name: known.leakage for known in trials}
    taken = [{part.variable for part in rule.parts} for rule in kept]
    found = _mined(rows, sorted(usable, key=lambda known: (-known.power, known.variable.name))[:MOST_AXES], policy)
    rules = [*kept, *(rule for rule in found if {part.variable for part in rule.parts} not in taken)]
    if not rules:
        return []
    patterns = rows.patterns([Rejected(part, spec) for rule in rules for part in rule.parts])
    candidates = []
    for rule, halves in zip(rules, patterns.met.reshape(len(rules), 2, -1), strict=True):
        counts, *alone = (patterns.tally(met, 2) for met in (halves[0] & halves[1], *halves))
        is_carried = rule in kept and not has_evidence(counts, np.array(rows.layout.held_out))
        leakage = next(filter(None, (leaks.get(part.variable) for part in rule.parts)), None)
        candidates.append(Candidate(rule, counts, leakage, is_carried, tuple(alone)))
    return candidates


def _mined(rows: Rows, trials: Sequence[Evidence], policy: RulePolicy) -> list[Rule]:
    axes = sorted((known.axis for known in trials if known.axis), key=lambda axis: axis.name)
    if len(axes) < 2:
        return []
    stride = -(-trials[0].labelled_rows // MOST_ROWS)
    bad, counts, units, *bins = rows.sample(axes, ~np.array(rows.layout.held_out), stride)
    loans, sides = Loans.shuffled(bad, counts, units * rows.layout.weighting.effective, bins), [*map(Sides, axes)]
    found: list[tuple[float, Corner]] = []
    for some in (loans[: rows_to_screen(len(axes))], loans):
        pairs = sorted(corner.axes for _, corner in found[: 4 * MOST_RULES]) if some is loans else None
        tables = grids(sides, some.bins, (some.weights * ~some.bad, some.weights * some.bad), pairs)
        found = sorted((_best(pair, grid, sides, policy) for pair, grid in tables), key=lambda best: -best[0])
        found = [best for best in found if best[0]]
    corners: list[Corner] = []
    for _, corner in found:
        if all(sum(axis in other.axes for other in corners) < MOST_EACH for axis in corner.axes):
            corners.append(corner)
    return [_rule(corner, sides) for corner in corners[:MOST_RULES]]


def _best(pair: tuple[int, int], grid: Floats, sides: Sequence[Sides], policy: RulePolicy) -> tuple[float, Corner]:
    """Of the pair's corners that qualify, the one that best parts bad from good, with its z score, or 0 if none."""
    both, first, second, neither = (np.maximum(part, 0) for part in quarters(grid, *(sides[axis] for axis in pair)))
    whole = grid.sum(axis=(1, 2))
    share, lift = both.sum(axis=0) / whole.sum(), ratio(ratio(both[1], both.sum(axis=0)), whole[1] / whole.sum())
    qualifies = (share > policy.screen[0]) & (share <= policy.cap) & (lift > policy.min_lift)
    # Set against other values too, or a condition might only serve to leave out the missing ones.
    down, across = (sides[axis] for axis in pair)
    for rest in (first, second, down.member @ grid @ across.rest.T, down.rest @ grid @ across.member.T):
        qualifies &= (z_score(*rest, *both) > BETTER) & (rest.sum(axis=0) >= SPARED * both.sum(axis=0))
    merit = np.where(qualifies, z_score(*(first + second + neither), *both), 0).round(6)
    best = np.unravel_index(merit.argmax(), merit.shape)
    return merit[best], Corner(pair, (int(best[0]), int(best[1])))


def _rule(corner: Corner, sides: Sequence[Sides]) -> Rule:
    parts, words = [], []
    for axis, condition in zip(corner.axes, corner.conditions, strict=True):
        name, bins = sides[axis].axis.name, sides[axis].bins(condition)
        rule = Rule(
            name=name,
            variable=name,
            at_least=bins[0].lower,
            below=bins[-1].upper,
            levels=tuple(sorted(level for b in bins for level in b.levels)),
            code=bins[0].code,
            missing=bins[0].kind == "missing",
        )
        endings = {
            "missing": rule.missing,
            "levels": rule.levels,
            "high": rule.at_least is not None,
            "low": rule.below is not None,
        }
        ending = next((word for word, holds in endings.items() if holds), f"is_{level_text(rule.code)}")
        parts.append(rule.model_copy(update={"name": f"{name}_{ending}"}))
        words.append((name, ending))
    return parts[0].model_copy(update={"name": joined_name(*words[0], "and", *words[1]), "also": parts[1]})
