"""A challenger's scorecard against the champion's."""

import logging
from dataclasses import dataclass

import numpy as np

from binloom.binning.fit.counts import BAD, BinCounts, Counts
from binloom.binning.fit.metrics import ratio, shares
from binloom.binning.rows import Approved, Rows
from binloom.binning.scorecard.performance import ranking
from binloom.binning.spec import Spec
from binloom.binning.tables import Columns

log = logging.getLogger("binloom")


@dataclass(frozen=True)
class Incumbent:
    """The champion's scorecard: its spec, its variables, and those that the rows lack or hold as another type."""

    spec: Spec
    variables: list[str]
    lacking: list[str]
    #: The last month whose outcomes it saw.
    last_labelled: str | None
    #: Those of its variables that keep their edges. Manual bins among them favour neither side.
    unmoved: list[str]


def compare(
    rows: Rows, incumbent: Incumbent, spec: Spec, scores: Counts, trial: Counts, is_manual: bool, approval: float
) -> dict[str, list[Columns]]:
    """On held-out rows, and if possible on months that the champion never saw.

    The challenger's Gini is of the `trial` scores, which saw none of those rows unless a variable `is_manual`.
    Its cut-off and the swap set are of the published `scores`.
    """
    if incumbent.lacking:
        log.warning(f"The champion's scorecard cannot be compared without {', '.join(incumbent.lacking)}.")
        return {}
    layout, seen_until = rows.layout, incumbent.last_labelled
    unseen = np.array([bool(month and seen_until and month > seen_until) for month in layout.periods])
    fair = bool(ranking(trial, unseen & layout.held_out).rows)
    slices = np.array(layout.held_out) & (unseen | (not fair))
    # Months that are too young for outcomes would move the cut-offs, and not the figures beside them.
    slices &= scores.tally(np.zeros(len(scores.values), bool), 1).rows[:, 0, :2].any(axis=1)
    assert incumbent.spec.scorecard
    old = ranking(rows.scores(incumbent.spec), slices, incumbent.spec.scorecard.direction)
    new, tried = ranking(scores, slices), ranking(trial, slices)
    if not old.rows:
        return {}
    old_cut, new_cut = (float(ranked.scores[ranked.cut_off(approval)]) for ranked in (old, new))
    approved = rows.patterns([Approved(incumbent.spec, old_cut), Approved(spec, new_cut)])
    months = sorted(month for month, used in zip(layout.periods, slices, strict=True) if month and used)
    which = "the held-out fold" if layout.has_folds or not months else " to ".join(sorted({months[0], months[-1]}))
    old_side, new_side = (
        {"cut_off": cut, "approval_rate": shares(ranked.applicants)[ranked.cut_off(approval) :].sum(), "months": which}
        for ranked, cut in ((old, old_cut), (new, new_cut))
    )
    return {
        "comparison": [
            {"model": "champion", **old.power, **old_side, "saw_rows": not fair},
            {"model": "challenger", **tried.power, **new_side, "saw_rows": is_manual},
        ],
        "swap": [_swap_set(approved.tally(2 * approved.met[0] + approved.met[1], 4).total(slices))],
    }


def _swap_set(groups: BinCounts) -> Columns:
    """`groups` has four bins: 2 × approved by the champion + approved by the challenger."""
    effective = groups.effective[0]
    return {
        "group": ["rejected by both", "swapped in", "swapped out", "approved by both"],
        "rows": groups.rows[0].sum(axis=1),
        "share": shares(effective.sum(axis=1)),
        "bad_rate": ratio(effective[:, BAD], effective[:, :2].sum(axis=1)),
    }
