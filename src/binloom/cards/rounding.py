"""Edges that optbinning rounded in print, checked against the data and mended where the card's counts allow."""

from collections.abc import Sequence

import numpy as np

from binloom.binning.fit.counts import UNLABELLED, Counts, Floats
from binloom.binning.spec import Variable
from binloom.binning.spec.values import code_number

#: The most decimals that optbinning will print.
MOST_PLACES = 8


def ordinary_values(variable: Variable, counts: Counts, labelled: bool) -> tuple[Floats, Floats]:
    """The distinct numbers that fall in ranges, and how many rows have each or a lower one."""
    values, codes = counts.values, [code_number(code) for code in variable.codes]
    used = ~np.isnan(values) & ~np.isin(values, codes) & ((counts.outcomes != UNLABELLED) | (not labelled))
    distinct, places = np.unique(values[used], return_inverse=True)
    return distinct, np.bincount(places, None if counts.rows is None else counts.rows[used]).cumsum(dtype=np.float64)


def mended(variable: Variable, counts: Counts, sizes: Sequence[float], places: int) -> Variable:
    """The variable with edges that print as its own do, and that put `sizes` rows in its ranges, where some can."""
    (values, running), half, cuts = ordinary_values(variable, counts, labelled=True), _half_step(places), []
    for printed, under in zip(variable.cuts, np.cumsum(sizes), strict=False):
        cuts.append(printed)
        at = int(running.searchsorted(under))
        if at + 1 < len(values) and running[at] == under and not values[at] < printed <= values[at + 1]:
            last, first = values[at : at + 2].tolist()
            # Its trees cut midway between two 32-bit floats, so this is most often the very edge.
            midway = (float(np.float32(last)) + float(np.float32(first))) / 2
            fitting = [
                cut
                for cut in (midway, first, printed + half)
                if last < cut <= first and abs(cut - printed) <= half * 1.000001
            ]
            cuts[-1] = fitting[0] if fitting else printed
    edges = zip(variable.ordered, [None, *cuts], [*cuts, None], strict=True)
    ranges = [b.model_copy(update={"lower": lower, "upper": upper}) for b, lower, upper in edges]
    return variable.with_bins([*ranges, *variable.bins[len(ranges) :]])


def rows_in_doubt(variable: Variable, counts: Counts, places: int) -> int | None:
    """How many rows are so near an edge that its lost digits could move them. None if it can have lost none."""
    values, running = ordinary_values(variable, counts, labelled=False)
    if not variable.cuts or (places and (values == np.rint(values)).all()):  # their midpoints end in .0 or .5
        return None
    gaps = np.min([np.abs(values - cut) for cut in variable.cuts], axis=0)
    near = (gaps <= _half_step(places)) & ((gaps > 0) | (places < MOST_PLACES))
    return int(np.diff(running, prepend=0)[near].sum())


def _half_step(places: int) -> float:
    return 0.5 / 10**places
