"""Which variables may enter a scorecard, and why the others may not."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from binloom.binning.fit.counts import Floats
from binloom.binning.policy import ScorecardPolicy
from binloom.binning.spec import Variable
from binloom.errors import InputError


@dataclass(frozen=True)
class Evidence:
    """What is known of a binned variable before it meets the others."""

    variable: Variable
    iv: float
    noise_floor: float
    leakage: str
    missing_share: float
    instability: str


def screen(
    evidence: Mapping[str, Evidence], policy: ScorecardPolicy, incumbents: Collection[str]
) -> tuple[list[str], dict[str, str]]:
    """The eligible names in order of precedence (forced, the champion's, then by IV), and the others' faults."""
    faults = {name: fault for name, known in evidence.items() if (fault := _fault(known, policy))}
    ranked = sorted(
        evidence.keys() - faults.keys(),
        key=lambda name: (name not in policy.include, name not in incumbents, -evidence[name].iv, name),
    )
    # Enough to fill the scorecard even if most are redundant, without a matrix of every variable.
    room = 3 * policy.max_variables + len(policy.include)
    return ranked[:room], faults | dict.fromkeys(ranked[room:], _full(policy))


def _fault(known: Evidence, policy: ScorecardPolicy) -> str:
    name = known.variable.name
    if name in policy.include:
        return ""
    if name in policy.exclude:
        return "excluded in the settings"
    if known.leakage:
        return f"suspected leakage: {known.leakage}"
    if known.iv <= known.noise_floor or known.iv == 0:
        return f"IV {known.iv:.4f} is within the noise floor of {known.noise_floor:.4f}"
    if known.iv < policy.min_iv:
        return f"IV {known.iv:.4f} is under min_iv {policy.min_iv:g}"
    if known.missing_share > policy.max_missing:
        return f"{known.missing_share:.1%} missing, over max_missing {policy.max_missing:g}"
    return known.instability


def thin(names: Sequence[str], covariance: Floats, policy: ScorecardPolicy) -> tuple[list[str], dict[str, str]]:
    """Take each name in turn, unless it is too like those already taken."""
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
            faults[name] = _full(policy)
        elif likeness.max(initial=0) > policy.max_correlation:
            faults[name] = f"correlation {likeness.max():.2f} with {names[taken[likeness.argmax()]]}"
        elif vif > policy.max_vif:
            faults[name] = f"it would raise a VIF to {min(vif, 1e6):.1f}, over max_vif {policy.max_vif:g}"
        else:
            taken.append(i)
    return [names[i] for i in taken], faults


def _largest_vif(correlation: Floats) -> float:
    # The ridge turns an exact repeat into a huge VIF, where the bare matrix would be singular.
    return float(np.linalg.inv(correlation + 1e-10 * np.eye(len(correlation))).diagonal().max())


def _full(policy: ScorecardPolicy) -> str:
    return f"stronger variables fill max_variables {policy.max_variables}"
