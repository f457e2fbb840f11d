"""Reject rules from the ends of a variable: found on training rows, and confirmed on held-out ones."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from binloom.binning.fit.counts import BAD, GOOD, BinCounts, Counts, Flags, Floats
from binloom.binning.fit.metrics import critical_z, rate_interval, z_score
from binloom.binning.fit.sums import ratio
from binloom.binning.fit.variable import try_fit
from binloom.binning.options import Options, resolve
from binloom.binning.policy import RulePolicy
from binloom.binning.reasons import Cause, Reason, RuleEvidence
from binloom.binning.spec import Rule, Spec, Variable
from binloom.binning.spec.values import code_number, level_text, number_text
from binloom.binning.tables import Columns

#: A threshold gives way to a rounder one that changes the rule's hits by no more than this share.
ROUNDING_SLACK = 0.1
#: Fewer labelled hits than this are no evidence.
EVIDENCE_ROWS = 10
#: A special code or missing value under the screen's share is a candidate if its Lift is assured at this level.
STRONG = 0.001


@dataclass(frozen=True)
class Candidate:
    rule: Rule
    #: Bin 0 passes and bin 1 is rejected.
    counts: BinCounts
    leakage: Reason | None = None
    #: A rule of the champion's that the held-out rows cannot judge.
    is_carried: bool = False
    #: Of a rule with two conditions, the counts of each alone.
    halves: tuple[BinCounts, ...] = ()


def mine(counts: Counts, training: Counts, options: Options, policy: RulePolicy, cap: float) -> list[Candidate]:
    """Candidate rules on each end, on missing values and on special codes. None hits over `cap` of the rows."""
    ends = Options(method="head_tail", edge_share=min(cap, 0.49), special=options.special, type=options.type)
    if (fine := try_fit(training, resolve(ends, None, counts.name).in_order(options.order or ()))) is None:
        return []
    variable, table = fine.variable, fine.counts.total().effective[0, :, :2]
    rules = [*_end_rules(variable, table, policy, cap), *_value_rules(variable, table, policy, cap)]
    rounded = [_rounded(rule, variable, training, policy, cap) for rule in rules]
    return [Candidate(rule, counted_hits(rule, variable, counts)) for rule in rounded]


def hits(rule: Rule, variable: Variable, counts: Counts) -> Flags:
    """Which entries the rule rejects. `sql.compile.condition` says the same in SQL."""
    values = counts.values
    if rule.missing:
        return np.isnan(values)
    if counts.levels is not None:
        named = set(rule.levels or [rule.code])
        return np.isin(values, [i for i, level in enumerate(counts.levels) if level in named])
    if rule.code is not None:
        return values == code_number(rule.code)
    beyond: Flags = values >= rule.at_least if rule.at_least is not None else values < np.float64(rule.below)
    return beyond & ~np.isin(values, [code_number(code) for code in variable.codes])


def counted_hits(rule: Rule, variable: Variable, counts: Counts) -> BinCounts:
    """Bin 0 passes and bin 1 is rejected."""
    return counts.tally_by(lambda piece: hits(rule, variable, piece), 2)


def _share_and_lift(hit: Floats, whole: Floats) -> tuple[Floats, Floats]:
    """The share of all rows that `hit` holds, and its Lift. The last axis of both is (good, bad)."""
    rows = hit.sum(axis=-1)
    return ratio(rows, whole.sum()), ratio(ratio(hit[..., BAD], rows), ratio(whole[BAD], whole.sum()))


def _end_rules(variable: Variable, table: Floats, policy: RulePolicy, cap: float) -> Iterator[Rule]:
    name, bins, whole = variable.name, variable.ordered, table.sum(axis=0)
    for side in ("low", "high") if variable.type == "numeric" or variable.ordinal else ("levels",):
        inward = slice(None, None, 1 if side == "low" else -1)
        ends = table[: len(bins)][inward].cumsum(axis=0)[:-1]
        share, lift = _share_and_lift(ends, whole)
        strong = (lift > policy.min_lift) & (share > policy.screen[0]) & (share <= cap)
        if not (strong & (share < policy.screen[1])).any():
            continue
        # The highest Lift is nearly always the smallest cut, so take the cut that best parts bad from good.
        contrast = z_score(*(whole - ends).T, *ends.T)
        taken = bins[inward][: int(np.where(strong, contrast, -np.inf).argmax()) + 1]
        yield Rule(
            name=f"{name}_{side}",
            variable=name,
            below=taken[-1].upper if side == "low" else None,
            at_least=taken[-1].lower if side == "high" else None,
            levels=tuple(sorted(level for b in taken for level in b.levels)),
        )


def _value_rules(variable: Variable, table: Floats, policy: RulePolicy, cap: float) -> Iterator[Rule]:
    least = rate_interval(table[:, GOOD], table[:, BAD], STRONG)[0] * table.sum() / table[:, BAD].sum()
    for b, assured, share, lift in zip(variable.bins, least, *_share_and_lift(table, table.sum(axis=0)), strict=True):
        is_evident = share > policy.screen[0] or assured > policy.min_lift
        if b.kind in ("special", "missing") and is_evident and share <= cap and lift > policy.min_lift:
            ending = "missing" if b.code is None else f"is_{level_text(b.code)}"
            yield Rule(name=f"{variable.name}_{ending}", variable=variable.name, code=b.code, missing=b.code is None)


def _rounded(rule: Rule, variable: Variable, training: Counts, policy: RulePolicy, cap: float) -> Rule:
    """The rule with the roundest threshold that rejects nearly the same rows, and still qualifies."""
    key = "below" if rule.at_least is None else "at_least"
    if (threshold := getattr(rule, key)) is None:
        return rule

    def measure(option: Rule) -> tuple[Floats, Floats]:
        table = counted_hits(option, variable, training).total().effective[0, :, :2]
        return _share_and_lift(table[1], table.sum(axis=0))

    exact_share, _ = measure(rule)
    for rounder in dict.fromkeys(float(f"{threshold:.{digits}g}") for digits in range(1, 8)):
        option = rule.model_copy(update={key: rounder})
        share, lift = measure(option)
        if abs(share / exact_share - 1) <= ROUNDING_SLACK and share <= cap and lift > policy.min_lift:
            return option
    return rule


def words(rule: Rule, spec: Spec) -> str:
    parts = [part for part in rule.parts if not part.missing]
    spared = " or a special code" * any(
        part.code is None and bool(spec.variable(part.variable).codes) for part in parts
    )
    passing = f" A missing value{spared} passes." if len(parts) == len(rule.parts) else ""
    return f"Reject when {' and '.join(map(_clause, rule.parts))}.{passing}"


def _clause(rule: Rule) -> str:
    if rule.missing:
        test = "missing"
    elif rule.at_least is not None:
        test = f"{number_text(rule.at_least)} or more"
    elif rule.below is not None:
        test = f"under {number_text(rule.below)}"
    else:
        test = " or ".join(rule.levels) or level_text(rule.code)
    return f"{rule.variable} is {test}"


def figures(counts: BinCounts, slices: Flags | None = None, tail: float = 0.05) -> dict[str, Any]:
    """A rule's figures over the flagged slices. Its hit share is of all rows, and its Lift of labelled ones."""
    total = counts.total(slices)
    rows, effective = total.rows[0], total.effective[0]
    (passed_good, passed_bad), (good, bad) = effective[:, :2]
    overall = ratio(bad + passed_bad, effective[:, :2].sum())
    return {
        "hits": int(rows[1].sum()),
        "hit_share": float(ratio(effective[1].sum(), effective.sum())),
        "goods": int(rows[1, GOOD]),
        "bads": int(rows[1, BAD]),
        "bad_rate": float(ratio(bad, good + bad)),
        "lift": float(_share_and_lift(effective[1, :2], effective[:, :2].sum(axis=0))[1]),
        "lift_lower": float(ratio(rate_interval(good, bad, tail)[0], overall)),
        "odds_ratio": float(ratio(ratio(bad, good), ratio(passed_bad, passed_good))),
        "goods_per_bad": float(ratio(good, bad)),
    }


def confirm(candidates: Sequence[Candidate], policy: RulePolicy) -> list[Columns]:
    """Each candidate's verdict and figures. The significance level is shared among all that were tried."""
    verdicts: list[Columns] = []
    for candidate in candidates:
        held_out = np.array(candidate.counts.layout.held_out)
        later = figures(candidate.counts, held_out, policy.significance / len(candidates))
        reason = Cause.RULE_HOLDS.reason(later["lift"], later["goods"] + later["bads"])
        if candidate.is_carried:
            reason = Cause.RULE_CARRIED.reason()
        elif candidate.leakage:
            reason = Cause.LEAKAGE.reason(candidate.leakage)
        elif np.isnan(later["lift"]):
            reason = Cause.RULE_UNTESTED.reason()
        elif later["lift"] < policy.confirm_lift:
            reason = Cause.RULE_WEAK.reason(reason, policy.confirm_lift)
        elif later["lift_lower"] <= 1:
            reason = Cause.RULE_BY_CHANCE.reason(reason, len(candidates))
        elif as_good := [half for half in candidate.halves if not _beats(candidate.counts, half, policy.significance)]:
            reason = Cause.RULE_NO_BETTER.reason(reason, figures(as_good[0], held_out)["lift"])
        stands = reason.cause in (Cause.RULE_HOLDS, Cause.RULE_CARRIED)
        verdict = {"status": "confirmed" if stands else "rejected", "reason": reason.text}
        held = {f"held_out_{key}": later[key] for key in ("hits", "bads", "lift", "lift_lower")}
        verdicts.append(verdict | figures(candidate.counts) | held)
    return verdicts


def _beats(rule: BinCounts, half: BinCounts, level: float) -> bool:
    """Whether a rule's held-out hits are clearly riskier than the others that one of its conditions would reject."""
    both, alone = (counts.total(np.array(rule.layout.held_out)).effective[0, 1, :2, None] for counts in (rule, half))
    return bool(z_score(*np.maximum(alone - both, 0), *both)[0] > critical_z(2 * level))


def has_evidence(counts: BinCounts, slices: Flags) -> bool:
    """Whether enough of a rule's hits have outcomes to judge it. A live rule's hits never become loans."""
    total = counts.total(slices)
    return bool(total.rows[0, 1, :2].sum() >= EVIDENCE_ROWS and not total.censored[1] and total.units[..., BAD].any())


def carried(rules: Sequence[Rule], champion: Variable, counts: Counts) -> list[Candidate]:
    """The champion's rules that the held-out rows can neither confirm nor refute. They stand."""
    found = (Candidate(rule, counted_hits(rule, champion, counts), is_carried=True) for rule in rules)
    return [candidate for candidate in found if not has_evidence(candidate.counts, np.array(counts.layout.held_out))]


def live_name(name: str, mined: Collection[str]) -> str:
    """What a user's own rule is called beside the mined ones."""
    return f"{name} (live)" if name in mined else name


def monthly_figures(rule: str, counts: BinCounts) -> Iterator[Columns]:
    """A row per month, from a rule's counts: bin 0 passes and bin 1 is rejected."""
    monthly = counts.by_month()
    for month, only in zip(monthly.layout.periods, np.eye(len(monthly.rows), dtype=bool), strict=True):
        row = figures(monthly, only)
        if has_evidence(monthly, only):
            evidence = RuleEvidence.HOLDS if row["lift_lower"] > 1 else RuleEvidence.NOT_SHOWN
        else:
            row |= dict.fromkeys(("bad_rate", "lift", "lift_lower", "odds_ratio", "goods_per_bad"), np.nan)
            evidence = RuleEvidence.NONE
        yield {"rule": rule, "period": month, "evidence": evidence.value} | row
