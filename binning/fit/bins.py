"""From a method's cuts to a variable of the spec: edges, labels, special and missing bins, and WOE."""

import math
from itertools import pairwise

import numpy as np

from binloom.binning.fit.counts import BAD, GOOD, BinCounts, Floats
from binloom.binning.fit.edges import roundest
from binloom.binning.fit.metrics import signed, woe
from binloom.binning.fit.ordered import Ordered
from binloom.binning.fit.target_scale import SLACK
from binloom.binning.options import Options
from binloom.binning.reasons import CannotBin, Cause
from binloom.binning.spec import Bin, Variable, VariableType
from binloom.binning.spec.inputs import NUMERAL
from binloom.binning.spec.values import level_text, number_text
from binloom.errors import InputError

#: A label names at most this many levels. The spec holds them all.
LABEL_LEVELS = 12


def lay_out(ordered: Ordered, cuts: Floats, options: Options) -> Variable:
    """The variable that the cuts make, with every WOE still 0."""
    numeric = ordered.ranks is None
    bins = _ranges(ordered, cuts, options) if numeric else _categories(ordered, cuts, options)
    host = _bin_for_missing(ordered, cuts, bins, options)
    bins += [Bin(kind="special", label=f"Special {level_text(c)}", woe=0, code=c) for c in ordered.codes]
    if host is None:
        bins.append(Bin(kind="missing", label="Missing", woe=0))
    else:
        joined = {"with_missing": True, "label": f"{bins[host].label} or missing"}
        bins[host] = bins[host].model_copy(update=joined)
    if not numeric:
        bins.append(Bin(kind="unseen", label="Unseen", woe=0))
    kind: VariableType = "numeric" if numeric else "categorical"
    return Variable(name=ordered.source.name, type=kind, bins=tuple(bins), ordinal=bool(options.order) and not numeric)


def bin_values(counts: BinCounts, options: Options, capped: bool = False) -> Floats:
    """Each bin's WOE, or its mean. An empty bin is neutral: it has WOE 0, or the mean of all rows."""
    total = counts.total()
    if not counts.layout.scale:
        return signed(woe(total.effective[0, :, GOOD], total.effective[0, :, BAD], options.zero_count), options)
    means = total.moments(capped).mean[0]
    overall = total.map(lambda x: x.sum(1, keepdims=True)).moments(capped=True).mean[0]  # no outlier speaks for it
    return np.where(np.isnan(means), overall, means) + 0.0


def reweigh(variable: Variable, counts: BinCounts, options: Options, capped: bool = False) -> Variable:
    """The same bins, with their values and `seen` estimated from `counts`."""
    weights, seen = bin_values(counts, options, capped), counts.sums().weight.any(axis=0)
    seen[: len(variable.ordered)] = True
    figures = zip(variable.bins, weights.tolist(), seen.tolist(), strict=True)
    bins = [b.model_copy(update={"woe": weight, "seen": held, "fixed": False}) for b, weight, held in figures]
    if bins[-1].kind == "unseen" and bins[-1].seen:  # it holds the levels that were too rare to list
        bins[-1] = bins[-1].model_copy(update={"label": "Other"})
    for key, weight in (options.woe or {}).items():
        place = _bin_named(key, variable, options)
        if (scale := counts.layout.scale) and scale.is_fraction and not -SLACK <= weight <= 1 + SLACK:
            raise InputError(f"{variable.name}: a mean of {weight:g} was set, but the target is a fraction of 1.")
        bins[place] = bins[place].model_copy(update={"woe": weight + 0.0, "fixed": True, "seen": True})
    return variable.with_bins(bins)


def _bin_named(key: str, variable: Variable, options: Options) -> int:
    """The id of the bin that a key of `woe` names."""
    names = {level_text(code): place for code, place in variable.codes.items()}
    names |= {b.label.casefold(): place for place, b in enumerate(variable.bins)}
    names |= {b.kind: place for place, b in enumerate(variable.bins) if b.kind in ("missing", "unseen")}
    if options.method == "manual":
        names = variable.level_bins | names | {str(place): place for place in range(len(variable.bins))}
    if (place := names.get(key, names.get(key.casefold()))) is None:
        labels = ", ".join(b.label for b in variable.bins[len(variable.ordered) :]) or "none"
        raise CannotBin(
            Cause.NO_SUCH_BIN.reason(key, f"those with fixed names are {labels}; an id needs cuts or groups")
        )
    return place


def _ranges(ordered: Ordered, cuts: Floats, options: Options) -> list[Bin]:
    given = {*(options.cuts or ()), *(options.pinned or ())}
    edges = [cut + 0.0 if cut in given else roundest(float(ordered.labelled.before(cut)), cut) for cut in cuts.tolist()]
    return [
        Bin(kind="range", label=_range_label(lower, upper), woe=0, lower=lower, upper=upper)
        for lower, upper in pairwise([None, *edges, None])
    ]


def _range_label(lower: float | None, upper: float | None) -> str:
    start = "(-inf" if lower is None else f"({closed}" if (closed := _closes(lower)) else f"[{number_text(lower)}"
    end = "inf)" if upper is None else f"{closed}]" if (closed := _closes(upper)) else f"{number_text(upper)})"
    return f"{start}, {end}"


def _closes(edge: float) -> str:
    """The round number just under an edge, if it has one. An imported card's `x <= 40000` is held as such an edge."""
    under = number_text(math.nextafter(edge, -math.inf))
    return under if len(under) + 4 < len(number_text(edge)) else ""


def _categories(ordered: Ordered, cuts: Floats, options: Options) -> list[Bin]:
    ranks, levels = np.asarray(ordered.ranks), np.array(ordered.source.levels, object)
    if options.order and options.groups is None:  # a level that these rows lack has its place all the same
        ranks, levels = np.arange(len(options.order)), np.array(options.order, object)
        ranks[[level in ordered.codes for level in options.order]] = -1
    places = np.where(ranks < 0, -1, cuts.searchsorted(ranks, "right"))
    groups = [tuple(levels[places == place]) for place in range(len(cuts) + 1)]
    # A manual group keeps the levels that these rows happen not to have.
    groups[: len(options.groups or ())] = (tuple(sorted(group)) for group in options.groups or ())
    if options.order:
        place_of = {level: place for place, level in enumerate(options.order)}
        groups = [tuple(sorted(group, key=lambda level: place_of.get(level, -1))) for group in groups]
    return [Bin(kind="categories", label=levels_label(group), woe=0, levels=group) for group in groups]


def levels_label(levels: tuple[str, ...]) -> str:
    more = len(levels) - LABEL_LEVELS
    return " | ".join(levels[:LABEL_LEVELS]) + (f" and {more:,} more" if more > 0 else "")


def whole_label(b: Bin) -> str:
    """The bin's label, with every level of a group that is too large for its own."""
    return b.label.replace(levels_label(b.levels), " | ".join(b.levels), 1)


def _bin_for_missing(ordered: Ordered, cuts: Floats, bins: list[Bin], options: Options) -> int | None:
    """The ordered bin that missing values join, if any."""
    match options.missing:
        case None | "own":
            return None
        case "first":
            return 0
        case "last":
            return len(bins) - 1
        case "nearest":
            distance = np.abs(ordered.at(cuts).bins.mean - ordered.set_aside.mean[-1])
            return None if np.isnan(distance).all() else int(np.nanargmin(distance))
        case value if ordered.ranks is None and NUMERAL.fullmatch(str(value)):
            return sum(b.lower is not None and float(value) >= b.lower for b in bins)
    level = level_text(options.missing)
    for place, b in enumerate(bins):
        if level in b.levels:
            return place
    raise CannotBin(Cause.NO_MISSING_BIN.reason(level))
