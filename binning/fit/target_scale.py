"""A continuous target as terms whose sums are exact in any order and on any number of threads."""

import math

import numpy as np
from numpy.typing import NDArray

from binloom.errors import InputError
from binloom.model import Model

Floats = NDArray[np.float64]

#: A row is an outlier if its squared distance from the median is over this share of those of all nearer rows
#: together, and its distance over this many times their typical one.
OUTLIER_SHARE, OUTLIER_DISTANCE = 0.1, 8
#: At most this share of the rows off the median are outliers, or else so many. With too few such rows, none is.
MOST_OUTLIERS, FEW_OUTLIERS, FEW_ROWS = 0.01, 3, 20
#: A target is a fraction if this share of its rows lies from 0 to 1, and this share no further out than SLACK.
WITHIN, NEARLY_WITHIN, SLACK = 0.8, 0.99, 0.5
LARGEST = 1e100


class TargetScale(Model):
    """A row's distance is (target - centre) / unit. Its terms are that and its square, times its weight units.

    Where there are outliers, those two are of the capped target, and two more terms hold what capping took off.
    Each term is rounded to a multiple of its step, a power of two so chosen that no sum of them rounds.
    """

    centre: float = 0.0
    unit: float = 1.0
    steps: tuple[float, ...] = (1.0, 1.0)
    #: The least and the greatest value that the capped target takes, and the number of rows beyond them.
    caps: tuple[float, float] | None = None
    outliers: int = 0
    is_fraction: bool = False
    is_never_negative: bool = False

    def capped(self, target: Floats) -> Floats:
        return target.clip(*self.caps) if self.caps else target

    def terms(self, target: Floats, units: Floats | None, loans: NDArray[np.integer] | None = None) -> Floats:
        """Indexed [term, row]. `units` are one loan's. counts.sql states the same in SQL."""
        terms = self._distances(np.where(np.isnan(target), self.centre, target))
        steps = np.array(self.steps)[:, None]
        if units is not None:
            terms *= units
        terms /= steps
        terms += 0.5
        np.floor(terms, out=terms)
        terms *= steps
        return terms if loans is None else terms * loans

    def _distances(self, target: Floats) -> Floats:
        terms = np.empty((4 if self.caps else 2, len(target)))
        np.subtract(self.capped(target), self.centre, out=terms[0])
        terms[0] /= self.unit
        np.square(terms[0], out=terms[1])
        if self.caps:
            whole = (target - self.centre) / self.unit
            terms[2:] = whole - terms[0], whole * whole - terms[1]
        return terms

    def outlier_note(self, name: str) -> str:
        """What users are told of the outliers, if there are any. It quotes no row's own value."""
        if not self.caps:
            return ""
        rows = f"{self.outliers:,} row{'s lie' if self.outliers > 1 else ' lies'}"
        return (
            f"In {name}, {rows} so far out as to swamp the rest. Cuts are chosen, and any model is fitted, with the "
            f"target capped to the range {self.caps[0]:,.12g} to {self.caps[1]:,.12g}; `penalty: 0` cuts with no cap. "
            "Each bin's mean is of the true values. Check those rows"
        )


def target_scale(target: Floats, units: Floats | None, loans: NDArray[np.integer] | None = None) -> TargetScale:
    """From rows in any order, each with one loan's weight units. Those with no target or no weight play no part."""
    known = ~np.isnan(target) & (units is None or units > 0)
    if np.abs(target[~np.isnan(target)]).max(initial=0) > LARGEST:
        raise InputError(
            f"The target is infinite, or beyond {LARGEST:g}, in some rows. Correct them, or leave it empty."
        )
    if loans is None or (loans == 1).all():
        values, rows = np.unique(target[known] + 0.0, return_counts=True)
    else:
        values, places = np.unique(target[known] + 0.0, return_inverse=True)
        rows = np.bincount(places, loans[known]).astype(np.int64)
    if not len(values):
        return TargetScale()
    median, total = float(values[rows.cumsum().searchsorted(rows.sum() / 2)]), int(rows.sum())
    caps = _caps(values, rows, median)
    spread = math.sqrt((rows * (values.clip(*caps or (None, None)) - median) ** 2).sum() / total)
    inside = [rows[(values >= -slack) & (values <= 1 + slack)].sum() / total for slack in (0, SLACK)]
    scale = TargetScale(
        # Around 0, a zero adds exactly nothing. Only a target that is far from it needs another centre.
        centre=median if abs(median) > 8 * spread else 0.0,
        unit=_power_of_two(spread),
        caps=caps,
        outliers=int(rows[(values < caps[0]) | (values > caps[1])].sum()) if caps else 0,
        is_fraction=bool(inside[0] >= WITHIN and inside[1] >= NEARLY_WITHIN),
        is_never_negative=bool(values[0] >= 0),
    )
    bounds = (np.abs(scale._distances(values)) * rows).sum(axis=1) * (1 if units is None else units[known].max())
    return scale.model_copy(update={"steps": tuple(_power_of_two(bound) / 2**51 for bound in bounds)})


def _caps(values: Floats, rows: NDArray[np.integer], median: float) -> tuple[float, float] | None:
    """Round numbers just short of the nearest outlier, or on a side that has none the last value."""
    others = int(rows[values != median].sum())
    if others < FEW_ROWS:
        return None
    most = max(FEW_OUTLIERS, int(MOST_OUTLIERS * others))
    is_end = np.ones(len(values), bool)
    is_end[most + 1 : -most - 1] = False
    distances, loans = np.abs(values[is_end] - median), rows[is_end]
    order = distances.argsort(kind="stable")
    distances, loans = distances[order], loans[order]
    middle = (rows * (values - median) ** 2)[~is_end].sum()
    nearer = middle + np.append(0, (loans * distances**2).cumsum()[:-1])
    further = loans[::-1].cumsum()[::-1]
    reach = np.sqrt(nearer * np.maximum(OUTLIER_SHARE, OUTLIER_DISTANCE**2 / np.maximum(others - further, 1)))
    if not len(found := np.flatnonzero((distances > reach) & (further <= most))):
        return None
    step = 10.0 ** (math.floor(math.log10(reach[found[0]])) - 1)
    low, high = math.ceil((median - reach[found[0]]) / step), math.floor((median + reach[found[0]]) / step)
    return max(float(f"{low * step:.15g}"), float(values[0])), min(float(f"{high * step:.15g}"), float(values[-1]))


def _power_of_two(size: float) -> float:
    return 2.0 ** math.frexp(size)[1]
