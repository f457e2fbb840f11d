"""Applying a scorecard in NumPy. `sql.compile` states the same rules in SQL."""

import numpy as np
from scipy.special import expit

from binloom.binning.fit.counts import Floats, Ints
from binloom.binning.spec import Scorecard


def pd_of(card: Scorecard, scores: Floats) -> Floats:
    return expit((card.offset - scores) / card.factor)


def predicted(card: Scorecard, scores: Floats) -> Floats:
    """Of a continuous target."""
    if card.floored:
        return np.maximum(scores, 0)
    return scores if card.link == "identity" else pd_of(card, scores)


def grade_of(card: Scorecard, scores: Floats) -> Ints:
    """Each score's place among the grades."""
    return np.searchsorted(-np.array(card.grade_floors), -np.rint(scores * 10**card.decimals))
