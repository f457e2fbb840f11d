"""The model of a continuous target: least squares on the bins' means or, for a fraction, a logit on their log-odds."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from binloom.binning.fit.counts import Floats, Ints
from binloom.binning.fit.target_scale import TargetScale
from binloom.binning.reasons import Reason
from binloom.binning.scorecard.eligibility import Evidence
from binloom.binning.scorecard.regression import Design, Regression, shift_to

Selected = tuple[Regression | None, dict[str, Reason]]

#: A bin's mean is taken to be no nearer to 0, or to 1, than this share of the way from there to the mean of all rows.
NEAREST = 0.05


@dataclass(frozen=True)
class Additive:
    """The labelled rows, with their bin ids on each candidate."""

    target: Floats
    weights: Floats
    bins: Mapping[str, Ints]
    evidence: Mapping[str, Evidence]
    scale: TargetScale

    def fit(self, select: Callable[[Design], Selected]) -> Selected:
        """The tests need the variance of the errors. It is first the target's own, and then what that fit leaves."""
        scale, values = self.scale, [self._values(name) for name in self.bins]
        capped = scale.capped(self.target)
        target = capped.clip(0, 1) if scale.is_fraction else (capped - scale.centre) / scale.unit
        design = Design(values, [*self.bins.values()], target, self.weights, is_linear=not scale.is_fraction)
        whole = _dispersion(design, np.full(len(target), design.null_intercept))
        found, against = select(replace(design, weights=self.weights / whole))
        if found is None:
            return None, against
        left = max(_dispersion(design, self._totals(found), len(found.coefficients)), 1e-6 * whole)
        return select(replace(design, weights=self.weights / left))

    def effects(self, found: Regression) -> tuple[Regression, dict[str, Floats]]:
        """The regression, with its intercept in the unit of the effects, and each bin's effect by variable."""
        scale, (intercept, *slopes) = self.scale, found.coefficients.tolist()
        unit = 1.0 if scale.is_fraction else scale.unit
        if not scale.is_fraction:
            intercept = scale.centre + intercept * unit
        elif 0 < (mean := float(np.average(scale.capped(self.target), weights=self.weights))) < 1:
            # The fit took values beyond 0 and 1 for those ends, and they still belong in the mean.
            intercept += shift_to(mean, self._totals(found), self.weights)
        errors = np.append(found.errors[0] * unit, found.errors[1:])
        effects = {name: slope * unit * self._values(name) for name, slope in zip(found.names, slopes, strict=True)}
        return replace(found, coefficients=np.array([intercept, *slopes]), errors=errors), effects

    def _values(self, name: str) -> Floats:
        """Each bin's distance from the average row."""
        means, shares = self.evidence[name].woe, self.evidence[name].shares
        values = (means - self.scale.centre) / self.scale.unit
        if self.scale.is_fraction:
            overall = np.clip(shares @ means, 1e-12, 1 - 1e-12)
            values = logit(means.clip(NEAREST * overall, 1 - NEAREST * (1 - overall)))
        centred: Floats = values - shares @ values
        return centred

    def _totals(self, found: Regression) -> Floats:
        totals = np.full(len(self.target), found.coefficients[0])
        for name, slope in zip(found.names, found.coefficients[1:], strict=True):
            totals += (slope * self._values(name)).take(self.bins[name])
        return totals


def _dispersion(design: Design, totals: Floats, coefficients: int = 1) -> float:
    """Pearson's. It is rounded, since sums over rows differ in their last bits with the rows' order."""
    expected = totals if design.is_linear else expit(totals)
    rows = design.weights.sum()
    due = rows if design.is_linear else design.weights @ (expected * (1 - expected))
    found = design.weights @ (design.target - expected) ** 2 / due * rows / max(rows - coefficients, 1)
    return float(f"{found:.4g}")
