"""Which way a variable's risk runs, so that a term on two variables does not undo it unseen."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

import numpy as np

from binloom.binning.fit.pairs import places
from binloom.binning.scorecard.eligibility import Evidence
from binloom.binning.spec import Bin, Scorecard, Variable
from binloom.binning.spec.values import number_text

#: A pair is said to reverse a trend if it does so by this many points to double the odds.
REVERSAL = 0.1


def leaning(known: Evidence, axis: Variable, ids: range, sign: int) -> int:
    """1 if these bins of its axis are on the variable's riskier side, -1 if on its safer, and 0 if it has none.

    `sign` makes a WOE rise with risk.
    """
    first, last = axis.bins[ids.start], axis.bins[ids.stop - 1]
    if first.kind == "range":
        cut, side = (first.lower, 1) if first.lower is not None else (last.upper, -1)
        return side * _way(known, cut or 0, sign)
    if known.is_noise:
        return 0
    risks = sign * np.array([b.woe for b in known.variable.bins])[places(axis, known.variable)]
    others = np.delete(risks[: len(axis.ordered)], ids) if first.kind == "categories" else np.zeros(1)
    return int(np.sign(risks[ids].mean() - others.mean()))


def _way(known: Evidence, cut: float, sign: int) -> int:
    """How risk moves as a number rises through this cut. Inside a bin, that is as it does on both sides."""
    if known.given_way or known.is_noise:
        return known.given_way
    cuts, steps = known.variable.cuts, np.sign(np.diff([sign * b.woe for b in known.variable.ordered]))
    place = int(np.searchsorted(cuts, cut))
    return int(steps[place] if cut in cuts else np.sign(steps[max(place - 1, 0) : place + 1].sum()))


def has_faded(known: Evidence, bins: Sequence[Bin]) -> bool:
    """Whether these bins of its axis lie within those of the variable that only early loans are in."""

    def is_within(inner: Bin, outer: Bin) -> bool:
        is_over = outer.lower is None or (inner.lower is not None and inner.lower >= outer.lower)
        is_under = outer.upper is None or (inner.upper is not None and inner.upper <= outer.upper)
        is_alike = (inner.kind, inner.code) == (outer.kind, outer.code)
        return is_alike and is_over and is_under and {*inner.levels} <= {*outer.levels}

    return all(any(is_within(inner, outer) for outer in known.faded) for inner in bins)


def reversals(card: Scorecard, evidence: Mapping[str, Evidence], sign: int) -> Iterator[tuple[str, str]]:
    """Each pair of the card, with a caution, where its points and a half's own together run against that half."""
    points = {term.variable: np.array(term.points) / 10**card.decimals for term in card.terms}
    for name in points.keys() & evidence.keys():
        pair = evidence[name].variable
        for side, axis in enumerate(pair.axes):
            known, other = evidence[axis.name], pair.axes[1 - side]
            lines = points[name][np.array(pair.grid).swapaxes(0, side)][: len(axis.ordered), : len(other.ordered)]
            for cut, (before, after) in zip(axis.cuts, pairwise(lines), strict=False):
                way, gain = _way(known, cut, sign), after - before
                if axis.name in points and cut in known.variable.cuts:
                    gain += np.diff(points[axis.name])[known.variable.cuts.index(cut)]
                if (most := (way * gain).max()) >= REVERSAL * card.factor * np.log(2):
                    found = f"some applicants {'gain' if way > 0 else 'lose'} {most:.1f} points"
                    yield name, f"Through {name}, {found} as {axis.name} reaches {number_text(cut)}, against its trend"
