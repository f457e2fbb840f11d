"""Which variables may enter a scorecard, and why the others may not."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from binloom.binning.fit.counts import UNLABELLED, BinCounts, Floats
from binloom.binning.fit.variable import Fit
from binloom.binning.policy import ScorecardPolicy
from binloom.binning.reasons import Cause, Reason
from binloom.binning.spec import Variable
from binloom.binning.tables import Columns
from binloom.errors import InputError


@dataclass(frozen=True)
class Evidence:
    """What is known of a binned variable before it meets the others."""

    variable: Variable
    labelled_rows: int
    iv: float
    missing_share: float
    noise_floor: float
    leakage: Reason | None
    instability: Reason | None = None

    @classmethod
    def of(cls, variable: Variable, counts: BinCounts, summary: Columns, fit: Fit | None) -> Self:
        """`fit` is a new fit on the same rows, if one was possible. It may have other bins than `variable`."""
        labelled, floor = int(counts.rows[..., :UNLABELLED].sum()), fit.noise_floor if fit else 0.0
        return cls(variable, labelled, summary["iv"], summary["missing_share"], floor, fit.leakage if fit else None)


def screen(
    evidence: Mapping[str, Evidence], policy: ScorecardPolicy, incumbents: Collection[str]
) -> tuple[list[str], dict[str, Reason]]:
    """The eligible names in order of precedence (forced, the champion's, then by IV), and the others' faults."""
    faults = {name: fault for name, known in evidence.items() if (fault := _fault(known, policy))}
    ranked = sorted(
        evidence.keys() - faults.keys(),
        key=lambda name: (name not in policy.include, name not in incumbents, -evidence[name].iv, name),
    )
    # Enough to fill the scorecard even if most are redundant, without a matrix of every variable.
    room = 3 * policy.max_variables + len(policy.include)
    return ranked[:room], faults | dict.fromkeys(ranked[room:], Cause.NO_ROOM.reason(policy.max_variables))


def _fault(known: Evidence, policy: ScorecardPolicy) -> Reason | None:
    name = known.variable.name
    if name in policy.include:
        return None
    if name in policy.exclude:
        return Cause.EXCLUDED.reason()
    if known.leakage:
        return Cause.LEAKAGE.reason(known.leakage)
    if known.iv <= known.noise_floor or known.iv == 0:
        return Cause.NOISE.reason(known.iv, known.noise_floor)
    if known.iv < policy.min_iv:
        return Cause.LOW_IV.reason(known.iv, policy.min_iv)
    if known.missing_share > policy.max_missing:
        return Cause.MOSTLY_MISSING.reason(known.missing_share, policy.max_missing)
    return known.instability


def drop_redundant(
    names: Sequence[str], covariance: Floats, policy: ScorecardPolicy
) -> tuple[list[str], dict[str, Reason]]:
    """Take each variable in turn, unless it is too like those already taken. Give those, and why not the rest."""
    spread = np.sqrt(np.maximum(covariance.diagonal(), 1e-300))
    correlation = covariance / np.outer(spread, spread)
    taken: list[int] = []
    faults = {}
    for i, name in enumerate(names):
        likeness = np.abs(correlation[i, taken])
        vif = _largest_vif(correlation[np.ix_([*taken, i], [*taken, i])]) if spread[i] > 1e-9 else np.inf
        if name in policy.include and vif > 1e8:
            raise InputError(f"scorecard.include: the WOE of {name} is constant, or repeats other variables'.")
        if name in policy.include:
            taken.append(i)
        elif len(taken) >= policy.max_variables:
            faults[name] = Cause.NO_ROOM.reason(policy.max_variables)
        elif likeness.max(initial=0) > policy.max_correlation:
            faults[name] = Cause.CORRELATED.reason(likeness.max(), names[taken[likeness.argmax()]])
        elif vif > policy.max_vif:
            faults[name] = Cause.HIGH_VIF.reason(min(vif, 1e6), policy.max_vif)
        else:
            taken.append(i)
    return [names[i] for i in taken], faults


def _largest_vif(correlation: Floats) -> float:
    # The ridge turns an exact repeat into a huge VIF, where the bare matrix would be singular.
    return float(np.linalg.inv(correlation + 1e-10 * np.eye(len(correlation))).diagonal().max())
