"""The scale that turns an imported card's score into a PD: the user's own, or one that is calibrated on the rows."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from binloom.binning.fit.metrics import critical_z
from binloom.binning.policy import MonitoringPolicy, ScorecardPolicy
from binloom.binning.scorecard.performance import Ranking
from binloom.binning.scorecard.regression import Design, shift_to
from binloom.errors import InputError

KEYS = ("base_score", "base_odds", "pdo")
_GIVE = "Give the card's base_score, base_odds and pdo under `scorecard` in the settings file"


@dataclass(frozen=True)
class Scale:
    """ln(good odds) = (score - offset) / factor."""

    offset: float
    factor: float
    #: Where it came from, and any reason not to trust it.
    basis: str = ""
    doubt: str = ""


def choose_scale(ranked: Ranking, policy: ScorecardPolicy, limits: MonitoringPolicy, is_known_safer: bool) -> Scale:
    """A scale of the user's is doubted if the rows miss it by as much as would make `monitor` alert."""
    given, fitted = policy.model_fields_set.intersection(KEYS), _calibrated(ranked, policy.bad_rate)
    if 0 < len(given) < len(KEYS):
        raise InputError(f"The settings give only part of a scale. {_GIVE}, or none of them.")
    if given:
        factor = policy.pdo / math.log(2)
        basis = f"pd follows the scale in the settings: {_in_words(policy.base_score, policy.base_odds, factor)}."
        scale = Scale(policy.base_score - factor * math.log(policy.base_odds), factor, basis)
        return replace(scale, doubt=_misfit(scale, ranked, *fitted, policy, limits) if fitted else "")
    if not fitted:
        raise InputError(f"No pd can be calibrated, as the score parts these rows not at all, or wholly. {_GIVE}.")
    scale, error = fitted
    if scale.factor < 0 and policy.grades:
        raise InputError("On this card a higher score is riskier, and grades need it to be safer. Leave out `grades`.")
    level = f", and moved to a bad rate of {policy.bad_rate:.2%}" if policy.bad_rate else ""
    basis = f"pd was calibrated on the data{level}: {_at_middle(scale, ranked)}. {_GIVE} to use its own scale."
    if scale.factor < 0:
        basis = f"A higher score is riskier. pd was calibrated on the data{level}: {_at_middle(scale, ranked)}."
    doubt = ""
    if 1 / abs(scale.factor) < critical_z(0.05) * error:
        doubt = "The score ranks these rows no better than chance. Check the target, and the variables' units."
    elif scale.factor < 0 and is_known_safer:
        doubt = "The bads have the higher scores, which this library gives to goods. Check --bad and --good."
    return replace(scale, basis=basis, doubt=doubt)


def _calibrated(ranked: Ranking, bad_rate: float | None) -> tuple[Scale, float] | None:
    """By a logistic regression on the score, with the standard error of 1 / factor. None if it has no finite slope."""
    goods, bads = ranked.scores[ranked.good > 0], ranked.scores[ranked.bad > 0]
    if goods.min() >= bads.max() or bads.min() >= goods.max():
        return None
    middle, span, size = _middle(ranked), float(np.ptp(ranked.scores)), len(ranked.scores)
    values, weights = (ranked.scores - middle) / span, np.append(ranked.good, ranked.bad)
    design = Design([values], [np.tile(np.arange(size), 2)], np.repeat([False, True], size), weights)
    at = design.likelihood(np.zeros(2))
    for _ in range(100):
        step = np.linalg.solve(at.information, at.gradient)
        while (ahead := design.likelihood(at.at + step)).value < at.value - 1e-6:
            step /= 2
        at = ahead
        if np.abs(step).max() < 1e-10:
            break
    intercept, slope = at.at.tolist()
    if abs(slope) < 1e-9:
        return None
    intercept += shift_to(bad_rate, intercept + slope * values, ranked.applicants) if bad_rate else 0
    # Rounded, so that the spec's hash does not depend on the machine's last digits.
    offset, factor = (float(f"{x:.10g}") for x in (middle - intercept * span / slope, -span / slope))
    return Scale(offset, factor), math.sqrt(np.linalg.inv(at.information)[1, 1]) / span


def _misfit(
    scale: Scale, ranked: Ranking, fitted: Scale, error: float, policy: ScorecardPolicy, limits: MonitoringPolicy
) -> str:
    z, most = critical_z(limits.significance), limits.bad_rate_factor
    loans = ranked.good + ranked.bad
    said, found = (loans @ expit((s.offset - ranked.scores) / s.factor) / loans.sum() for s in (scale, fitted))
    gap = abs(math.log(max(said, 1e-300) / max(1 - said, 1e-300) * (1 - found) / found))
    is_off = gap > max(math.log(most), z * math.sqrt(1 / ranked.good.sum() + 1 / ranked.bad.sum()))
    is_tilted = (
        not 1 / most < scale.factor / fitted.factor < most and abs(1 / scale.factor - 1 / fitted.factor) > z * error
    )
    if not (is_off or is_tilted):
        return ""
    return (
        f"The scale in the settings predicts {said:.2%} bad against {found:.2%}, and the data says: "
        f"{_at_middle(fitted, ranked)}. Correct it (base_odds is goods to a bad), or leave it out to calibrate."
    )


def _middle(ranked: Ranking) -> float:
    return float(np.average(ranked.scores, weights=ranked.applicants))


def _at_middle(scale: Scale, ranked: Ranking) -> str:
    score = float(f"{_middle(ranked):.3g}")
    return _in_words(score, float(np.exp((score - scale.offset) / scale.factor)), scale.factor)


def _in_words(score: float, odds: float, factor: float) -> str:
    change, pdo = "double" if factor > 0 else "halve", abs(factor) * math.log(2)
    return f"a score of {score:g} has {odds:.4g} goods to a bad, and {pdo:.4g} more points {change} that"
