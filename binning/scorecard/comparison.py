"""A challenger's scorecard against the champion's."""

import logging
from dataclasses import dataclass

import numpy as np

from binloom.binning.fit.counts import BAD, BinCounts, Counts, Flags
from binloom.binning.fit.metrics import shares
from binloom.binning.fit.sums import ratio
from binloom.binning.rows import Approved, Rows
from binloom.binning.scorecard.performance import ranking
from binloom.binning.scorecard.prediction import r2, rank_correlation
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


#: A scorecard, in its spec, and the scores that it gives all rows.
Tried = tuple[Spec, Counts]


def compare(
    rows: Rows, incumbent: Incumbent, final: Tried, trial: Tried, is_manual: bool, approval: float
) -> dict[str, list[Columns]]:
    """On held-out rows, and if possible on months that the champion never saw.

    The challenger's power is that of the `trial`, which saw none of those rows unless a variable `is_manual`.
    Its cut-off and the swap set are of the `final` one.
    """
    (spec, scores), (trial_spec, trial_scores) = final, trial
    if incumbent.lacking:
        log.warning(f"The champion's scorecard cannot be compared without {', '.join(incumbent.lacking)}.")
        return {}
    layout, seen_until = rows.layout, incumbent.last_labelled
    unseen = np.array([bool(month and seen_until and month > seen_until) for month in layout.periods])
    labelled = scores.tally(np.zeros(len(scores.values), bool), 1).sums().weight[:, 0] > 0
    fair = bool((labelled & unseen & layout.held_out).any())
    # Months that are too young for outcomes would move the cut-offs, and not the figures beside them.
    if not (slices := labelled & layout.held_out & (unseen | (not fair))).any():
        return {}
    months = sorted(month for month, used in zip(layout.periods, slices, strict=True) if month and used)
    which = "the held-out fold" if layout.has_folds or not months else " to ".join(sorted({months[0], months[-1]}))
    sides = [{"model": "champion", "saw_rows": not fair}, {"model": "challenger", "saw_rows": is_manual}]
    if layout.scale:
        powers = (_power(rows, own, slices) for own in (incumbent.spec, trial_spec))
        return {"comparison": [{**side, **power, "months": which} for side, power in zip(sides, powers, strict=True)]}
    assert incumbent.spec.scorecard
    old = ranking(rows.scores(incumbent.spec), slices, incumbent.spec.scorecard.direction)
    new, tried = ranking(scores, slices), ranking(trial_scores, slices)
    old_cut, new_cut = (float(ranked.scores[ranked.cut_off(approval)]) for ranked in (old, new))
    approved = rows.patterns([Approved(incumbent.spec, old_cut), Approved(spec, new_cut)])
    old_side, new_side = (
        {"cut_off": cut, "approval_rate": shares(ranked.applicants)[ranked.cut_off(approval) :].sum(), "months": which}
        for ranked, cut in ((old, old_cut), (new, new_cut))
    )
    return {
        "comparison": [{**sides[0], **old.power, **old_side}, {**sides[1], **tried.power, **new_side}],
        "swap": [_swap_set(approved.tally(2 * approved.met[0] + approved.met[1], 4).total(slices))],
    }


def _power(rows: Rows, spec: Spec, slices: Flags) -> Columns:
    assert spec.scorecard and rows.layout.scale
    scored = rows.scored(spec).only(slices)
    capped = scored._replace(target=rows.layout.scale.capped(scored.target))
    return {
        "rows": int(scored.loans.sum()),
        "r2": r2(capped, spec.scorecard),
        "rank_correlation": rank_correlation(scored),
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
