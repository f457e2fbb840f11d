"""How well a score ranks and predicts, from the counts of its values."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import betainc, ndtr

from binloom.binning.fit.counts import BAD, GOOD, Counts, Flags, Floats, Ints, locate
from binloom.binning.fit.metrics import bin_ks, critical_z, gini, ks, rate_interval, shares
from binloom.binning.fit.sums import ratio
from binloom.binning.scorecard.scoring import grade_of, pd_of
from binloom.binning.spec import Scorecard
from binloom.binning.tables import Columns

APPROVAL_RATES = np.arange(1, 21) / 20
Z = critical_z(0.05)


@dataclass(frozen=True)
class Ranking:
    """The distinct scores, riskiest first, with their effective goods, bads and applicants, labelled or not."""

    scores: Floats
    good: Floats
    bad: Floats
    applicants: Floats
    #: The number of rows with an outcome.
    rows: int

    @property
    def power(self) -> dict[str, float]:
        return {"rows": self.rows, "gini": float(gini(self.good, self.bad)), "ks": float(ks(self.good, self.bad))}

    def cut_off(self, approval: Floats | float) -> Any:
        """The place of the safest score that approves at least this share of the applicants."""
        approved = shares(self.applicants)[::-1].cumsum()
        return len(approved) - 1 - np.minimum(approved.searchsorted(approval - 1e-12), len(approved) - 1)


def ranking(scores: Counts, slices: Flags | None = None, direction: int = 1) -> Ranking:
    """Slices are added up before scores are told apart, since with unrounded points nearly every row has its own."""
    chosen = (scores if slices is None else scores.only(slices)).unsliced()
    distinct, places = np.unique(chosen.values, return_inverse=True)
    total = chosen.tally(places, len(distinct))
    used = np.flatnonzero(total.effective[0].any(axis=1))[::direction]
    table = total.effective[0, used]
    return Ranking(distinct[used], table[:, GOOD], table[:, BAD], table.sum(axis=1), int(total.rows[0, used, :2].sum()))


def monthly_rankings(scores: Counts, direction: int) -> list[Ranking]:
    return [ranking(scores, np.array(scores.layout.periods) == month, direction) for month in scores.layout.months]


def figures(ranked: Ranking, card: Scorecard) -> Columns:
    """Gini and KS with their 95% intervals, and the bad rate against the predicted one."""
    good, bad, power = ranked.good, ranked.bad, ranked.power
    goods, bads = shares(good), shares(bad)
    # DeLong's variance of the AUC, from each row's share of the other class that scores under it.
    under = [part.cumsum() - part / 2 for part in (bads, goods)]
    spreads = [part @ (rank - part @ rank) ** 2 for part, rank in zip((goods, bads), under, strict=True)]
    widest = int(np.nan_to_num(bin_ks(good, bad)).argmax())
    below = np.array([part[: widest + 1].sum() for part in (goods, bads)]).clip(0, 1)
    sizes = np.array([good.sum(), bad.sum()])
    errors = {
        "gini": 2 * np.sqrt(ratio(np.array(spreads), sizes).sum()),
        "ks": np.sqrt(ratio(below * (1 - below), sizes).sum()),
    }
    risk = pd_of(card, ranked.scores)
    expected, variance = (good + bad) @ risk, (good + bad) @ (risk * (1 - risk))
    return {
        **power,
        **{f"{name}_lower": np.maximum(power[name] - Z * error, -(name == "gini")) for name, error in errors.items()},
        **{f"{name}_upper": np.minimum(power[name] + Z * error, 1) for name, error in errors.items()},
        "bads": bad.sum(),
        "bad_rate": bad.sum() / sizes.sum(),
        "predicted": expected / sizes.sum(),
        "calibration_p": 2 * ndtr(-abs(ratio(bad.sum() - expected, np.sqrt(variance)))),
    }


def strictest(performance: pd.DataFrame) -> pd.Series:
    """The row of a performance table that best foretells new loans: the largest but for the fitted rows."""
    others = performance.iloc[1:]
    return others.loc[others["rows"].idxmax()] if len(others) else performance.iloc[0]


def calibration(ranked: Ranking, card: Scorecard) -> Columns:
    """The predicted and the observed bad rate in each score band."""
    assert card.bands
    labels = [b.label for b in card.bands.ordered]
    good, bad, rates = _rates(ranked, card, locate(card.bands, ranked.scores), len(labels))
    return {"band": labels, "share": shares(good + bad), **rates}


def grades(ranked: Ranking, card: Scorecard) -> Columns:
    """The same in each grade, with the chance of so many bads if its PD were the highest that it allows."""
    places, bounds = grade_of(card, ranked.scores), np.array([grade.max_pd for grade in card.grades])
    good, bad, rates = _rates(ranked, card, places, len(bounds))
    return {
        "grade": [grade.name for grade in card.grades],
        "max_pd": bounds,
        "cut_off": [*(least / 10**card.decimals for least in card.grade_floors), np.nan],
        "share": shares(np.bincount(places, ranked.applicants, len(bounds))),
        "goods": good,
        "bads": bad,
        **rates,
        "over_p": np.where(good + bad > 0, np.where(bad > 0, betainc(bad, good + 1, bounds), 1), np.nan),
    }


def _rates(ranked: Ranking, card: Scorecard, groups: Ints, size: int) -> tuple[Floats, Floats, Columns]:
    """Each group's goods, bads, and columns of bad rates."""
    expected = (ranked.good + ranked.bad) * pd_of(card, ranked.scores)
    good, bad, due = (np.bincount(groups, x, size).astype(float) for x in (ranked.good, ranked.bad, expected))
    lower, upper = rate_interval(good, bad)
    rates = {"predicted": ratio(due, good + bad), "bad_rate": ratio(bad, good + bad)}
    return good, bad, rates | {"bad_rate_lower": lower, "bad_rate_upper": upper}


def cut_offs(ranked: Ranking) -> Columns:
    """Approving every score at or over a cut-off: the approval rate, and the bad rate of the approved."""
    places = np.unique(ranked.cut_off(APPROVAL_RATES))[::-1]
    good, bad, approved = (counts[::-1].cumsum()[::-1] for counts in (ranked.good, ranked.bad, ranked.applicants))
    return {
        "cut_off": ranked.scores[places],
        "approval_rate": approved[places] / approved[0],
        "bad_rate": ratio(bad, good + bad)[places],
        "bads_rejected": 1 - ratio(bad[places], bad[0]),
    }
