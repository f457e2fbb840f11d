"""Sample weights as whole numbers, whose sums are exact in any order and on any number of threads."""

import math

import numpy as np
from numpy.typing import NDArray

from binloom.model import Model

#: Kish's effective size stands unless the two classes' own sizes put it off by more than this factor.
CLASS_TOLERANCE = 1.25


class Sizes(Model):
    """Effective rows per unit of weight."""

    #: For comparing goods with bads: the labelled rows then sum to their effective sample size.
    effective: float = 1.0
    #: For comparing shares of all rows, as PSI does.
    volume: float = 1.0


class Weighting(Sizes):
    """A weight w is counted as round(w * scale) / step units."""

    scale: float = 1.0
    step: float = 1.0
    #: Each month's own sizes, so that its tests do not depend on how other months are weighted.
    months: dict[str, Sizes] = {}

    def units(self, weights: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.rint(weights * self.scale) / self.step

    def totals(self, units: NDArray[np.float64]) -> NDArray[np.float64]:
        """Sums of units, back on the scale of the user's weights."""
        return units * self.step / self.scale


def by_weight(
    weights: NDArray[np.float64], outcomes: NDArray[np.integer], rows: NDArray[np.int64] | None = None
) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """The sorted distinct weights, and the good, bad and unlabelled rows that carry each.

    Give all labelled rows of a continuous target as good, since it has no classes that weights could depend on.
    """
    distinct, places = np.unique(weights, return_inverse=True)
    return distinct, np.bincount(places * 3 + outcomes, rows, len(distinct) * 3).astype(np.int64).reshape(-1, 3)


def weighting(weights: NDArray[np.float64], rows: NDArray[np.int64]) -> Weighting:
    """Choose how weights become whole units, from the distinct weights and row counts that `by_weight` gives.

    The scale is the largest power of ten that keeps every sum under 2^53, where floats add exactly. The step
    removes a common factor, so weights in the same proportions give the same units.
    """
    scale = 10.0 ** min(300, math.floor(math.log10(2**53 / (int(rows.sum()) * float(weights[-1])))))
    step = float(np.gcd.reduce(np.rint(weights * scale).astype(np.int64)))
    return Weighting(scale=scale, step=step, **dict(sizes(Weighting(scale=scale, step=step).units(weights), rows)))


def sizes(units: NDArray[np.float64], rows: NDArray[np.int64]) -> Sizes:
    """Effective rows per unit, by Kish's sample size (Σw)² / Σw², unless the weights depend on the class.

    Where goods were sampled and weighted back up, Kish would shrink thousands of bads to dozens and make every
    variable look like noise. There, 1/G + 1/B is made to equal its value at each class's own Kish size.
    """
    sums, squares = ((rows * amounts[:, None]).sum(axis=0) for amounts in (units, units**2))
    volume = sums.sum() / squares.sum() if sums.any() else 1.0
    effective = sums[:2].sum() / squares[:2].sum() if sums[:2].any() else volume
    if sums[:2].all():
        by_class = (1 / sums[:2]).sum() / (squares[:2] / sums[:2] ** 2).sum()
        effective = effective if 1 / CLASS_TOLERANCE < by_class / effective < CLASS_TOLERANCE else by_class
    return Sizes(effective=effective, volume=volume)
