"""Choosing rules that work well together, from the counts of each pattern of hits."""

from collections.abc import Sequence
from itertools import permutations

import numpy as np

from binloom.binning.fit.counts import BAD, GOOD, BinCounts, Flags
from binloom.binning.fit.metrics import ratio
from binloom.binning.policy import RulePolicy
from binloom.binning.stability.drift import rate_interval
from binloom.binning.tables import Columns


def choose(flags: Flags, counts: BinCounts, live: int, policy: RulePolicy) -> list[int]:
    """The rules in waterfall order: the `live` first ones, then each next best by what it adds, within budget.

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
