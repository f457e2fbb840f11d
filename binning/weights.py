"""Sample weights as whole numbers, whose sums are exact in any order and on any number of threads."""

import math

import numpy as np
from numpy.typing import NDArray

from binloom.model import Model


class Weighting(Model):
    """A weight w is counted as round(w * scale) / step units."""

    scale: float = 1.0
    step: float = 1.0
    #: Effective rows per unit: the labelled rows then sum to their effective sample size.
    effective: float = 1.0

    def units(self, weights: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.rint(weights * self.scale) / self.step

    def totals(self, units: NDArray[np.float64]) -> NDArray[np.float64]:
        """Sums of units, back on the scale of the user's weights."""
        return units * self.step / self.scale


def weighting(weights: NDArray[np.float64], rows: NDArray[np.int64], labelled: NDArray[np.int64]) -> Weighting:
    """Choose the units for sorted distinct `weights`, which so many `rows` and `labelled` rows carry.

    The scale is the largest power of ten that keeps every sum under 2^53, where floats add exactly. The step
    removes a common factor, so weights in the same proportions give the same units.
    """
    scale = 10.0 ** min(300, math.floor(math.log10(2**53 / (int(rows.sum()) * float(weights[-1])))))
    step = float(np.gcd.reduce(np.rint(weights * scale).astype(np.int64)))
    units = Weighting(scale=scale, step=step).units(weights)
    counted = labelled if (units * labelled).any() else rows
    return Weighting(scale=scale, step=step, effective=(units * counted).sum() / (units**2 * counted).sum())
