"""A spec and its tables from bins and points that were made elsewhere. The rows give counts, and change neither."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from binloom.binning.binned import Binned, Job, describe_given
from binloom.binning.engine import Built, variable_tables
from binloom.binning.fit.bins import reweigh
from binloom.binning.fit.counts import BAD, GOOD, BinCounts, Floats
from binloom.binning.fit.metrics import shares, signed
from binloom.binning.fit.variable import fit
from binloom.binning.options import Options, resolve
from binloom.binning.policy import MonitoringPolicy, Policies, ScorecardPolicy
from binloom.binning.rows import Rows
from binloom.binning.scorecard.assessment import TRAINING, assess, band_options
from binloom.binning.scorecard.eligibility import Evidence
from binloom.binning.scorecard.performance import ranking
from binloom.binning.scorecard.points import points_tables
from binloom.binning.scorecard.scaling import choose_scale
from binloom.binning.spec import Grade, Scorecard, Spec, Term, Variable, WoeSign
from binloom.binning.stability.periods import sample_table
from binloom.binning.tables import Columns, conform, stack
from binloom.errors import InputError

#: With this many decimals, a total of 200 unrounded points is still right to 1e-9.
MAX_DECIMALS = 11
#: What tables call the rows outside the samples, which are not known to be the card's training rows.
MAIN = "main"


@dataclass(frozen=True)
class Given:
    """A variable's bins, with each one's points and WOE. What is None is for the rows to settle."""

    variable: Variable
    points: tuple[float | None, ...]
    woe: tuple[float | None, ...]
    #: Whether the card means to list every level, so that any other is unseen even if the rows have it.
    lists_all: bool = False


@dataclass(frozen=True)
class GivenCard:
    variables: Sequence[Given]
    has_points: bool
    base: float = 0
    #: The sign of its WOE, where that may differ from the settings'.
    woe_sign: WoeSign | None = None
    #: Whether its maker always gives the safer applicant the higher score.
    is_known_safer: bool = False


@dataclass
class Remarks:
    """Notes say what was assumed. Doubts stop the import, unless the user overrules them."""

    notes: list[str] = field(default_factory=list)
    #: Each with a detail that may quote a cell, and so is shown but never stored.
    doubts: dict[str, str] = field(default_factory=dict)

    def note(self, text: str) -> None:
        self.notes.append(text)

    def doubt(self, text: str, detail: str = "") -> None:
        self.doubts[text] = detail

    def refuse_doubts(self) -> None:
        if self.doubts:
            found = (f"  {text}{detail}" for text, detail in self.doubts.items())
            advice = "Nothing was published. To import it all the same, add --as-is."
            raise InputError("\n".join(["The card could score rows otherwise than it should:", *found, advice]))


def build_imported(
    rows: Rows,
    card: GivenCard,
    options: Callable[[str], Options],
    policies: Policies,
    samples: Mapping[str, Rows],
    remarks: Remarks,
) -> Built:
    """The spec and its tables. What a user must know of them is added to `remarks`."""
    binned: dict[str, Binned] = {}
    evidence, contrasts, sign = {}, {}, options("").woe_sign or "good_over_bad"
    for given in card.variables:
        name = given.variable.name
        counts, codes = rows.counts(name), tuple(given.variable.codes)
        own = options(name).model_dump(include={"woe_sign", "zero_count", "description"})
        job = Job(name, resolve(Options(**own, special=codes), None, name), Policies(policies.monitoring))
        on_bins = counts.on(given.variable).total()
        variable = _weighed(given, on_bins, job.options, -1 if card.woe_sign not in (None, sign) else 1)
        binned[name] = describe_given(job, counts, variable)
        found = binned[name].result
        assert isinstance(found, Evidence)
        evidence[name] = replace(found, woe=np.array([b.woe for b in variable.bins]))
        contrasts[name] = shares(on_bins.effective[0, :, GOOD]) - shares(on_bins.effective[0, :, BAD])
    spec = Spec(woe_sign=sign, variables=tuple(evidence[name].variable for name in sorted(evidence)))
    if any(any(given.woe) for given in card.variables):
        remarks.note(f"WOE is the card's own, with the sign {sign}.")
        if sum(contrasts[name] @ signed(known.woe, options("")) for name, known in evidence.items()) < 0:
            remarks.doubt(
                "The card's WOE runs against the data's. Check --bad, and set binning.woe_sign to the card's."
            )
    else:
        remarks.note("The card has no WOE, so that was estimated from the data.")
    tables = variable_tables(binned)
    if samples:
        tables["samples"] = stack(sample_table(spec.variables, rows, samples))
    if card.has_points:
        spec = _with_scorecard(rows, spec, card, evidence, contrasts, policies, remarks)
        tables |= {name: stack(parts) for name, parts in _score_tables(rows, spec, evidence, samples).items()}
    return Built(spec, {name: conform(name, table) for name, table in tables.items()}, {})


def _weighed(given: Given, counts: BinCounts, options: Options, flip: int) -> Variable:
    """The bins with the card's WOE if it has any, and otherwise that of the rows."""
    bins = list(reweigh(given.variable, counts, options).bins)
    if any(given.woe):
        for place, woe in enumerate(given.woe):
            if woe is not None:
                bins[place] = bins[place].model_copy(
                    # A library may pool its special codes, or make them neutral. Their gap from the data is no drift.
                    update={"woe": flip * woe + 0.0, "seen": bins[place].seen or woe != 0}
                    | {"fixed": bins[place].kind in ("special", "missing") and abs(flip * woe - bins[place].woe) > 0.01}
                )
    if given.lists_all:
        bins[-1] = given.variable.bins[-1].model_copy(update={"seen": False})
    return given.variable.with_bins(bins)


def _with_scorecard(
    rows: Rows,
    spec: Spec,
    card: GivenCard,
    evidence: Mapping[str, Evidence],
    contrasts: Mapping[str, Floats],
    policies: Policies,
    remarks: Remarks,
) -> Spec:
    """`contrasts` has each bin's share of the goods less its share of the bads."""
    policy, decimals = policies.scorecard or ScorecardPolicy(), _decimals(card)
    points = {given.variable.name: np.array(given.points, float) for given in card.variables}
    is_safer = (
        card.is_known_safer or sum(contrasts[n] @ np.nan_to_num(p - np.nanmean(p)) for n, p in points.items()) >= 0
    )
    whole = {
        name: np.rint(np.nan_to_num(own, nan=np.nanmin(own) if is_safer else np.nanmax(own)) * 10**decimals)
        for name, own in sorted(points.items())
    }
    terms = tuple(
        Term(variable=name, coefficient=0, points=tuple(map(int, own)), average=round(own @ evidence[name].shares, 3))
        for name, own in whole.items()
    )
    bare = Scorecard(
        intercept=0, terms=terms, offset=0, factor=1, decimals=decimals, base=round(card.base * 10**decimals)
    )
    scores = rows.scores(spec.changed(scorecard=bare))
    scale = choose_scale(ranking(scores), policy, policies.monitoring or MonitoringPolicy(), card.is_known_safer)
    remarks.note(scale.basis)
    if scale.doubt:
        remarks.doubt(scale.doubt)
    # A term's coefficient is the one with which its WOE would part goods from bads as far as its points do.
    unit, implied = scale.factor * 10**decimals, []
    intercept = (scale.offset - card.base) / scale.factor
    for term in terms:
        known, contrast = evidence[term.variable], contrasts[term.variable]
        gap = contrast @ known.woe
        coefficient = float(-(contrast @ whole[term.variable]) / unit / gap) if abs(gap) > 1e-12 else 0.0
        intercept -= term.reference / unit + coefficient * float(known.shares @ known.woe)
        implied.append(term.model_copy(update={"coefficient": coefficient}))
    settled = {
        "intercept": intercept,
        "terms": tuple(implied),
        "offset": scale.offset,
        "factor": scale.factor,
        "bands": fit(scores, band_options(spec)).variable,
        "grades": tuple(Grade(name=name, max_pd=bound) for name, bound in policy.grades.items()),
    }
    return spec.changed(scorecard=bare.model_copy(update=settled))


def _decimals(card: GivenCard) -> int:
    """The fewest decimals that keep every number of points, short of totals that a double could not hold exactly."""
    parts = [[card.base], *([p for p in given.points if p is not None] for given in card.variables)]
    largest = sum(max(map(abs, own)) for own in parts)
    if largest >= 1e15:
        raise InputError("The card's points add up to over 1e15. Check that its column of points is the right one.")
    most = max(places for places in range(MAX_DECIMALS + 1) if largest * 10**places < 2**52)
    every = [points for own in parts for points in own]
    return next(places for places in range(most + 1) if all(round(p, places) == round(p, most) for p in every))


def _score_tables(
    rows: Rows, spec: Spec, evidence: Mapping[str, Evidence], samples: Mapping[str, Rows]
) -> dict[str, list[Columns]]:
    """The engine's own tables, less any claim about which rows the card was fitted on."""
    assert spec.scorecard
    tables = {
        name: [{**part, "sample": MAIN} if part.get("sample") == TRAINING else part for part in parts]
        for name, parts in assess(spec, rows, rows.scores(spec), samples).items()
    }
    unknown = {"held_out": None, "basis": "The imported scorecard, which may or may not have seen these rows"}
    tables["performance"] = [{**row, **unknown} for row in tables["performance"]]
    return tables | {"scorecard": points_tables(spec.scorecard, evidence, {})}
