"""The engine's rules step: confirm the candidate rules, and choose a set of them that works well together."""

import logging
from collections.abc import Sequence
from itertools import compress, permutations

import numpy as np
import pandas as pd

from binloom.binning.fit.counts import BAD, GOOD, BinCounts, Flags
from binloom.binning.fit.metrics import rate_interval
from binloom.binning.fit.sums import ratio
from binloom.binning.policy import RulePolicy
from binloom.binning.rows import Rejected, Rows
from binloom.binning.rules.mining import Candidate, confirm, figures, live_name, words
from binloom.binning.rules.two_conditions import two_condition_candidates
from binloom.binning.scorecard.eligibility import Evidence
from binloom.binning.spec import Rule, Spec
from binloom.binning.tables import Columns, conform, stack

log = logging.getLogger("binloom")


def choose_rules(
    rows: Rows,
    candidates: Sequence[Candidate],
    spec: Spec,
    policy: RulePolicy,
    trials: Sequence[Evidence] = (),
    kept: Sequence[Rule] = (),
) -> tuple[Spec, dict[str, pd.DataFrame]]:
    """The spec with the confirmed rules and the set, and the tables about all candidates.

    Rules with two conditions are sought on the axes of `trials`, beside those `kept` from the champion.
    """
    doubles = two_condition_candidates(rows, spec, trials, kept, policy) if policy.max_conditions > 1 else []
    verdicts, candidates = [*confirm(candidates, policy), *confirm(doubles, policy)], [*candidates, *doubles]
    tests = [Rejected(candidate.rule, spec) for candidate in candidates]
    described = [
        {"rule": test.rule.name, "variable": test.rule.variable, "condition": rows.text(test), "words": words(*test)}
        | dict(verdict)
        for test, verdict in zip(tests, verdicts, strict=True)
    ]
    table = conform("rules", stack(described).assign(in_set=False))
    confirmed = list(compress(tests, table["status"] == "confirmed"))
    new, live = [test.rule.name for test in confirmed], len(policy.live)
    names = [*(live_name(name, new) for name in policy.live), *new]
    patterns = rows.patterns([*policy.live.values(), *confirmed])
    flags, counts = patterns.met, patterns.tally(np.arange(patterns.met.shape[1]), patterns.met.shape[1])
    chosen = choose(flags, counts, live, policy)
    volumes = counts.total().effective[0].sum(axis=1)
    if (share := flags[:live].any(axis=0) @ volumes / volumes.sum()) > policy.budget:
        log.warning(
            f"The live rules alone reject {share:.1%}, over rules.budget {policy.budget:g}, so none can be added."
        )
    if policy.amount:
        lent, lost = rows.amounts(policy.amount, tests).T
        table["amount_lift"] = ratio(ratio(lost[1:], lent[1:]), ratio(lost[0], lent[0]))
    table["in_set"] = table["rule"].isin([names[place] for place in chosen[live:]])
    own = [{"rule": names[place]} | figures(patterns.tally(flags[place], 2)) for place in range(live)]
    decided = spec.changed(
        rules=tuple(test.rule for test in confirmed),
        live_rules=dict(zip(names, policy.live.values(), strict=False)),
        rule_set=tuple(names[place] for place in chosen[live:]),
    )
    return decided, ({"live_rules": stack(own)} if own else {}) | {
        "rules": table.sort_values(["status", "lift", "rule"], ascending=[True, False, True], ignore_index=True),
        "waterfall": stack([waterfall(names, flags, counts, chosen, live)]),
        "overlap": stack([overlap(names, flags, counts)]),
    }


def choose(flags: Flags, counts: BinCounts, live: int, policy: RulePolicy) -> list[int]:
    """The places of the chosen rules, in order: the first `live`, then whichever adds most within the budget.

    `flags` is indexed [rule, pattern], and the bins of `counts` are the patterns. Held-out outcomes play no part,
    but the budget must hold on those rows too, as they are the latest.
    """
    held_out = np.array(counts.layout.held_out)
    table = counts.total(~held_out).effective[0]
    volumes = np.column_stack([table.sum(axis=1), counts.total(held_out).effective[0].sum(axis=1)])
    overall = table[:, BAD].sum() / table[:, :2].sum()
    chosen = list(range(live))
    while True:
        rejected = flags[chosen].any(axis=0)
        added = (flags & ~rejected) @ table
        affordable = ((flags | rejected) @ volumes <= policy.budget * volumes.sum(axis=0)).all(axis=1)
        # Ranking by the lower bound keeps a handful of lucky rows from outranking a real gain.
        assured = rate_interval(added[:, GOOD], added[:, BAD], tail=0.05)[0]
        useful = (
            affordable
            & (assured > overall)
            & (added[:, BAD] >= policy.confirm_lift * overall * added[:, :2].sum(axis=1))
        )
        if not useful.any():
            return chosen
        chosen.append(int(np.where(useful, assured, -1).argmax()))


def waterfall(names: Sequence[str], flags: Flags, counts: BinCounts, chosen: Sequence[int], live: int) -> Columns:
    """What each rule adds to those before it, over all rows, and the book that is left."""
    total = counts.total()
    rejected = np.logical_or.accumulate(np.vstack([np.zeros(flags.shape[1], bool), flags[list(chosen)]]))
    added = np.diff(rejected, axis=0, prepend=False)
    rows, gone, left = added @ total.rows[0], added @ total.effective[0], ~rejected @ total.effective[0]
    bad_rate = ratio(left[:, BAD], left[:, :2].sum(axis=1))
    return {
        "step": np.arange(len(added)),
        "rule": ["no rules", *(names[i] for i in chosen)],
        "kind": ["start", *("live" if i < live else "new" for i in chosen)],
        "added_hits": rows.sum(axis=1),
        "added_bads": rows[:, BAD],
        "added_lift": ratio(ratio(gone[:, BAD], gone[:, :2].sum(axis=1)), bad_rate[0]),
        "approval_rate": left.sum(axis=1) / left[0].sum(),
        "bad_rate": bad_rate,
    }


def overlap(names: Sequence[str], flags: Flags, counts: BinCounts) -> Columns:
    """For each pair of rules, the rows that both reject, and their share of the first one's hits."""
    both = (flags * counts.total().rows[0].sum(axis=1)) @ flags.T
    pairs = list(permutations(range(len(names)), 2))
    return {
        "rule": [names[i] for i, _ in pairs],
        "other": [names[j] for _, j in pairs],
        "hits": [int(both[pair]) for pair in pairs],
        "overlap_share": [float(ratio(both[i, j], both[i, i])) for i, j in pairs],
    }
