"""How well a score ranks and predicts, from the counts of its values."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from binloom.binning.fit.counts import BAD, GOOD, BinCounts, Counts, Flags, Floats, locate
from binloom.binning.fit.metrics import gini, ks, rate_interval, ratio, shares
from binloom.binning.spec import Scorecard
from binloom.binning.tables import Columns

APPROVAL_RATES = np.arange(1, 21) / 20


@dataclass(frozen=True)
class Ranking:
    """The distinct scores, lowest first, with their effective goods and bads."""

    scores: Floats
    good: Floats
    bad: Floats
    rows: int

    @property
    def figures(self) -> dict[str, float]:
        return {"rows": self.rows, "gini": float(gini(self.good, self.bad)), "ks": float(ks(self.good, self.bad))}

    def cut_off(self, approval: Floats | float) -> np.ndarray:
        """The place of the highest score that approves at least this share of the rows."""
        approved = shares(self.good + self.bad)[::-1].cumsum()
        return len(approved) - 1 - np.minimum(approved.searchsorted(approval - 1e-12), len(approved) - 1)


def ranking(scores: Counts, slices: Flags | None = None) -> Ranking:
    distinct, places = np.unique(scores.values, return_inverse=True)
    return _ranking(distinct, scores.tally(places, len(distinct)).total(slices))


def monthly_rankings(scores: Counts) -> list[Ranking]:
    distinct, places = np.unique(scores.values, return_inverse=True)
    monthly = scores.tally(places, len(distinct)).by_month()
    return [_ranking(distinct, monthly.total(flags)) for flags in np.eye(len(monthly.rows), dtype=bool)]


def _ranking(scores: Floats, total: BinCounts) -> Ranking:
    effective = total.effective[0]
    used = effective[:, :2].any(axis=1)
    return Ranking(scores[used], effective[used, GOOD], effective[used, BAD], int(total.rows[0, used, :2].sum()))


def calibration(ranked: Ranking, card: Scorecard) -> Columns:
    """The predicted and the observed bad rate in each score band."""
    assert card.bands
    bands, size = locate(card.bands, ranked.scores), len(card.bands.ordered)
    expected = (ranked.good + ranked.bad) * expit((card.offset - ranked.scores) / card.factor)
    good, bad, due = (np.bincount(bands, x, size).astype(float) for x in (ranked.good, ranked.bad, expected))
    lower, upper = rate_interval(good, bad)
    return {
        "band": [b.label for b in card.bands.ordered],
        "share": shares(good + bad),
        "predicted": ratio(due, good + bad),
        "bad_rate": ratio(bad, good + bad),
        "bad_rate_lower": lower,
        "bad_rate_upper": upper,
    }


def cut_offs(ranked: Ranking) -> Columns:
    """Approving every score at or over a cut-off: the approval rate, and the bad rate of the approved."""
    places = np.unique(ranked.cut_off(APPROVAL_RATES))[::-1]
    good, bad = (counts[::-1].cumsum()[::-1] for counts in (ranked.good, ranked.bad))
    return {
        "cut_off": ranked.scores[places],
        "approval_rate": (good + bad)[places] / (good + bad)[0],
        "bad_rate": (bad / (good + bad))[places],
        "bads_rejected": 1 - ratio(bad[places], bad[0]),
    }


def swap_set(groups: BinCounts) -> Columns:
    """`groups` has four bins: 2 × approved by the champion + approved by the challenger."""
    effective = groups.effective[0, :, :2]
    return {
        "group": ["rejected by both", "swapped in", "swapped out", "approved by both"],
        "rows": groups.rows[0, :, :2].sum(axis=1),
        "share": shares(effective.sum(axis=1)),
        "bad_rate": ratio(effective[:, BAD], effective.sum(axis=1)),
    }
