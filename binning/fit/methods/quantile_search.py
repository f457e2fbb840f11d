"""The most power among many quantile schemes."""

from collections.abc import Iterator

import numpy as np

from binloom.binning.fit.counts import Floats
from binloom.binning.fit.limits import breach
from binloom.binning.fit.methods import Choice, choose
from binloom.binning.fit.metrics import TOLERANCE
from binloom.binning.fit.ordered import Ordered
from binloom.binning.fit.sorted_values import SortedValues
from binloom.binning.options import METHODS, SHARED, Options, resolve
from binloom.binning.reasons import Cause

ZERO = np.zeros(1)


def cuts(ordered: Ordered, options: Options) -> Choice:
    statistics, schemes = ordered.statistics, list(_schemes(ordered, options))
    powers, faults = np.full(len(schemes), np.nan), []
    for place, (_, bins, scheme) in enumerate(schemes):
        sums = ordered.at(scheme).bins
        faults.append(_flaw(scheme, bins) or breach(sums, ordered, options))
        if not faults[-1]:
            powers[place] = statistics.power(sums, options).sum()
    powers += statistics.power(ordered.set_aside, options).sum()
    leaders = np.flatnonzero(powers >= np.nan_to_num(powers).max(initial=0) - TOLERANCE)
    winner = min(leaders, key=lambda place: schemes[place][1], default=None)
    search = {
        "variable": ordered.source.name,
        "base": [base for base, _, _ in schemes],
        "bins": [bins for _, bins, _ in schemes],
        statistics.column: powers,
        "chosen": [bool(place == winner) for place in range(len(schemes))],
        "discarded": faults,
    }
    if winner is not None:
        return Choice(schemes[winner][2], search=search)
    at_zero = ordered.labelled.after(ZERO) if ordered.labelled.values[0] <= 0 else ZERO[:0]
    split = "it is split at zero" if ordered.ranks is None else "its safest level is split from the rest"
    return Choice(at_zero, Cause.NO_SCHEME.reason(split if len(at_zero) else "it has one bin"), search)


def _schemes(ordered: Ordered, options: Options) -> Iterator[tuple[str, int, Floats]]:
    """Each scheme's base, the bins that it should have, and its cuts."""
    rows, distinct = ordered.labelled, SortedValues(ordered.labelled.distinct)
    bases = {
        "all values": rows,
        "non-zero values": rows.without(ZERO),
        "distinct values": distinct,
        "distinct non-zero values": distinct.without(ZERO),
    }
    for bins in range(2, (options.max_bins or 1) + 1):
        for name, base in bases.items():
            if base.total:
                # A quantile belongs to the bin below it, so the cut is the next value up.
                yield name, bins, rows.after(base.quantiles(bins))
    for method in options.candidates or ():
        taken = {key: getattr(options, key) for key in (*SHARED, *METHODS[method])}
        scheme = choose(ordered, resolve(Options(method=method, **taken), None, ordered.source.name)).cuts
        yield method, len(scheme) + 1, scheme


def _flaw(scheme: Floats, bins: int) -> str:
    if (scheme[1:] == scheme[:-1]).any() or len(scheme) < bins - 2:
        return "repeated cuts"
    if len(scheme) < bins - 1:
        return "the top bin is empty"
    return "" if len(scheme) else "no cuts"
