"""Which variables may compete for a place in a scorecard, judged one at a time."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from binloom.binning.fit.counts import UNLABELLED, BinCounts, Floats
from binloom.binning.fit.metrics import shares
from binloom.binning.fit.noise import LEVEL, Noise
from binloom.binning.fit.statistics import measured
from binloom.binning.fit.sums import Sums
from binloom.binning.fit.variable import Fit
from binloom.binning.options import Options
from binloom.binning.policy import ScorecardPolicy
from binloom.binning.reasons import Cause, Reason
from binloom.binning.scorecard.shrinkage import shrunk_values
from binloom.binning.spec import Bin, Variable
from binloom.binning.tables import Columns

#: One noise variable in 20 passes its floor. Among more of them than this, the bar rises in step.
FEW_NOISY = 8


@dataclass(frozen=True)
class Evidence:
    """What is known of a binned variable before it meets the others."""

    variable: Variable
    #: The WOE, or the means, that a model would use, and each bin's share of all rows.
    woe: Floats
    shares: Floats
    labelled_rows: int
    #: Its IV, or the share of variance that it explains.
    power: float
    missing_share: float
    noise: Noise
    leakage: Reason | None
    #: Any other sign that it would fail on new applicants.
    doubt: Reason | None
    #: Whether the user chose its bins, and so may have seen any row.
    is_manual: bool
    #: What a validator should know if it is chosen, and the bins that only early loans are in.
    caution: str = ""
    faded: tuple[Bin, ...] = ()
    #: Its fine bins, if pairs or corners are to be made of it.
    axis: Variable | None = None
    is_interaction: bool = False
    power_name: str = "IV"
    #: 1 if the settings say that its risk rises, and -1 if they say that it falls.
    given_way: int = 0

    @property
    def is_noise(self) -> bool:
        return self.power <= self.noise.floor

    @property
    def is_unreliable(self) -> bool:
        """Whether its values would mislead, alone or beside any other variable's."""
        return bool(self.leakage or (self.doubt and self.doubt.cause not in (Cause.NEUTRAL, Cause.SEPARATES)))

    @classmethod
    def of_interaction(cls, variable: Variable, woe: float, share: float) -> Self:
        figures = np.array([woe, 0.0]), np.array([share, 1 - share])
        return cls(variable, *figures, 0, 0, 0, Noise(0, 0), None, None, is_manual=False, is_interaction=True)

    @classmethod
    def of(cls, variable: Variable, counts: BinCounts, summary: Columns, fit: Fit | None, options: Options) -> Self:
        """`fit` is a new fit on the same rows, if one was possible. It may have other bins than `variable`."""
        values, (bins, statistics) = shrunk_values(variable, counts), measured(counts, options)
        return cls(
            variable,
            values,
            shares(counts.total().effective[0].sum(axis=1)),
            int(counts.rows[..., :UNLABELLED].sum()),
            float(statistics.power(bins, options).sum()),
            summary["missing_share"],
            fit.noise if fit else Noise(0, 0),
            fit.leakage if fit else None,
            _without_estimate(values, bins),
            options.is_manual,
            power_name=statistics.power_name,
            given_way=(options.trend == "ascending") - (options.trend == "descending"),
        )


def _without_estimate(values: Floats, bins: Sums) -> Reason | None:
    """Why a regression on these values has no finite coefficient, if it has none."""
    if not np.ptp(values[bins.weight > 0]):
        return Cause.NEUTRAL.reason()
    if bins.squares is not None:
        return None
    goods, bads = (values[units > 0] for units in bins.classes)
    return Cause.SEPARATES.reason() if goods.min() >= bads.max() or bads.min() >= goods.max() else None


def faults(evidence: Mapping[str, Evidence], policy: ScorecardPolicy) -> dict[str, Reason]:
    """Why each variable that is not eligible is not, whether or not the settings then force it in."""
    noisy = sum(known.is_noise for known in evidence.values())
    level = policy.max_p_value * min(1, FEW_NOISY / max(noisy, 1))
    return {name: fault for name, known in evidence.items() if (fault := _fault(known, policy, level))}


def may_interact(known: Evidence, fault: Reason | None, policy: ScorecardPolicy) -> bool:
    """To say nothing alone is no bar."""
    is_barred = fault and fault.cause in (Cause.EXCLUDED, Cause.NOT_LISTED)
    return bool(known.axis) and not (is_barred or known.is_unreliable or known.missing_share > policy.max_missing)


def _fault(known: Evidence, policy: ScorecardPolicy, level: float) -> Reason | None:
    if {known.variable.name, *(axis.name for axis in known.variable.axes)} & {*policy.exclude}:
        return Cause.EXCLUDED.reason()
    if known.leakage:
        return Cause.LEAKAGE.reason(known.leakage)
    if known.doubt and known.doubt.cause is Cause.CLOCK:
        return known.doubt
    if known.power <= known.noise.power_at(level) or known.power == 0:
        return (Cause.NOISE if known.is_noise else Cause.LUCKY).reason(
            known.power_name, known.power, known.noise.power_at(LEVEL if known.is_noise else level)
        )
    if known.power < policy.min_iv:
        return Cause.LOW_IV.reason(known.power, policy.min_iv)
    if known.missing_share > policy.max_missing:
        return Cause.MOSTLY_MISSING.reason(known.missing_share, policy.max_missing)
    return known.doubt
