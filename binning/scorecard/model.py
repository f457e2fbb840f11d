"""From the rows and each variable's bins to a model of the log-odds: selection, interactions and the joint fit."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from binloom.binning.fit.counts import Flags, Floats
from binloom.binning.fit.loans import Loans
from binloom.binning.fit.target_scale import TargetScale
from binloom.binning.policy import ScorecardPolicy
from binloom.binning.reasons import Cause, Reason
from binloom.binning.rows import Rows
from binloom.binning.scorecard.additive import Additive
from binloom.binning.scorecard.comparison import Incumbent
from binloom.binning.scorecard.eligibility import Evidence, faults, may_interact
from binloom.binning.scorecard.interactions import Interaction, Kept, find_interactions
from binloom.binning.scorecard.regression import Design, Regression
from binloom.binning.scorecard.selection import select
from binloom.binning.spec import Variable, WoeSign

#: Interactions are sought among this many variables: those of the card, and then those of highest IV.
MOST_AXES = 200


@dataclass(frozen=True)
class Model:
    """The log-odds of bad are the intercept plus each term's effect in the row's bin."""

    regression: Regression
    #: Of each term, interactions too.
    evidence: Mapping[str, Evidence]
    intercept: float
    effects: Mapping[str, Floats]
    #: Each interaction's p-value on the rows that it was not found on.
    interactions: Mapping[str, float] = field(default_factory=dict)
    shrinkage: float | None = None
    #: Of a continuous target. The sum is then its prediction or, for a fraction, the log-odds of that.
    scale: TargetScale | None = None


def fit_model(
    rows: Rows,
    slices: Flags,
    evidence: Mapping[str, Evidence],
    incumbent: Incumbent | None,
    policy: ScorecardPolicy,
    woe_sign: WoeSign,
) -> tuple[Model | None, dict[str, Reason]]:
    """A model from the flagged slices alone, if any term qualifies. And what speaks against each variable."""
    reasons, incumbents = faults(evidence, policy), incumbent.variables if incumbent else []
    if policy.only:
        reasons |= dict.fromkeys(evidence.keys() - {*policy.only}, Cause.NOT_LISTED.reason())
    names = [name for name in evidence if name in policy.forced or name not in reasons]
    if not slices.all():  # a forced variable may have no signal without the held-out rows
        names = [name for name in names if np.ptp(evidence[name].woe[evidence[name].shares > 0])]
    names.sort(key=lambda name: (name not in incumbents, -evidence[name].power, name))
    partners = [
        name for name in evidence if policy.interactions and may_interact(evidence[name], reasons.get(name), policy)
    ]
    partners = sorted(sorted(partners, key=lambda name: (name not in names, -evidence[name].power, name))[:MOST_AXES])
    if not names and len(partners) < 2:
        return None, reasons
    kept = _still_usable(incumbent, {name: evidence[name] for name in partners}) if incumbent else []
    axes = [axis for name in partners if (axis := evidence[name].axis)]
    axes += [axis for old in kept for axis in old.variable.axes]
    stride = math.ceil(evidence[(names or partners)[0]].labelled_rows / policy.max_rows)
    target, counts, units, *bins = rows.sample([*(evidence[name].variable for name in names), *axes], slices, stride)
    weights = units * rows.layout.weighting.effective
    if scale := rows.layout.scale:
        additive = Additive(target, counts * weights, dict(zip(names, bins, strict=True)), evidence, scale)
        regression, against = additive.fit(lambda design: select(design, names, incumbents, policy))
        return _of_continuous(additive, regression) if regression else None, against | reasons
    is_plain = policy.fit == "woe" and not policy.interactions
    loans = Loans(target, counts * weights, bins) if is_plain else Loans.shuffled(target, counts, weights, bins)
    sign = -1 if woe_sign == "good_over_bad" else 1
    fitter = _Fitter(loans.with_bins(loans.bins[: len(names)]), names, evidence, incumbents, policy, sign)
    model, against = fitter.fit()
    if len(partners) > 1:
        on_axes, known = loans.with_bins(loans.bins[len(names) :]), [evidence[name] for name in partners]
        chosen = model.regression.names if model else []
        if found := find_interactions(on_axes, known, kept, fitter.log_odds(model), chosen, policy, sign):
            model, against = fitter.with_interactions(found).fit()
            p_values = {term.variable.name: term.p_value for term in found}
            model = model and replace(model, interactions={n: p for n, p in p_values.items() if n in model.effects})
    return model, {name: reason for name, reason in (against | reasons).items() if name in evidence}


def _still_usable(incumbent: Incumbent, partners: Mapping[str, Evidence]) -> list[Kept]:
    """The champion's interactions whose variables may take part in one, and mean what they did."""
    card = incumbent.spec.scorecard
    assert card

    def is_usable(axis: Variable) -> bool:
        is_there = axis.name in partners and axis.name not in incumbent.lacking
        return is_there and {*axis.codes} == {*partners[axis.name].variable.codes}

    points = {term.variable: term.points[0] for term in card.terms}
    usable = (old for old in card.interactions if old.name not in incumbent.lacking and all(map(is_usable, old.axes)))
    return [Kept(old, -1 if points[old.name] > 0 else 1) for old in usable]


def _of_continuous(additive: Additive, found: Regression) -> Model:
    regression, effects = additive.effects(found)
    terms = {name: additive.evidence[name] for name in effects}
    return Model(regression, terms, float(regression.coefficients[0]), effects, scale=additive.scale)


@dataclass(frozen=True)
class _Fitter:
    #: On the bins of the candidates `names`.
    loans: Loans
    names: Sequence[str]
    evidence: Mapping[str, Evidence]
    incumbents: Collection[str]
    policy: ScorecardPolicy
    #: What makes a WOE rise with risk.
    sign: int

    def fit(self) -> tuple[Model | None, dict[str, Reason]]:
        if not self.names:
            return None, {}
        risks = {name: self.sign * self.evidence[name].woe for name in self.names}
        design = Design([*risks.values()], self.loans.bins, self.loans.bad, self.loans.weights)
        interactions = [name for name in self.names if self.evidence[name].is_interaction]
        found, against = select(design, self.names, self.incumbents, self.policy, interactions)
        if found is None:
            return None, against
        terms, (intercept, *slopes) = {name: self.evidence[name] for name in found.names}, found.coefficients.tolist()
        effects, shrinkage = [slope * risks[name] for name, slope in zip(terms, slopes, strict=True)], None
        if self.policy.fit == "joint":
            from binloom.binning.scorecard.joint import fit_jointly  # its library is slow to import

            variables, own = [known.variable for known in terms.values()], [risks[name] for name in terms]
            intercept, effects, shrinkage = fit_jointly(
                self._on(terms), variables, own, found.coefficients, interactions
            )
        regression = replace(found, coefficients=found.coefficients * np.append(1, [self.sign] * len(terms)))
        return Model(regression, terms, intercept, dict(zip(terms, effects, strict=True)), {}, shrinkage), against

    def log_odds(self, model: Model | None) -> Floats:
        if model is None:
            bads, goods = (self.loans.weights[side].sum() for side in (self.loans.bad, ~self.loans.bad))
            return np.full(len(self.loans), np.log(bads / goods))
        return self._on(model.effects).totals(model.intercept, [*model.effects.values()])

    def with_interactions(self, found: Sequence[Interaction]) -> _Fitter:
        """Each is a candidate whose WOE is its effect as it was found, inside its corner, and 0 elsewhere."""
        added = {}
        for term in found:
            share = self.loans.weights[term.inside].sum() / self.loans.weights.sum()
            added[term.variable.name] = Evidence.of_interaction(term.variable, self.sign * round(term.effect, 4), share)
        loans = self.loans.with_bins([*self.loans.bins, *((~term.inside).view(np.uint8) for term in found)])
        return replace(self, loans=loans, names=[*self.names, *added], evidence={**self.evidence, **added})

    def _on(self, names: Collection[str]) -> Loans:
        return self.loans.with_bins([self.loans.bins[self.names.index(name)] for name in names])
