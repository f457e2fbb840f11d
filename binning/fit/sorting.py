"""A numeric variable's labelled entries in order of value: the largest part of most fits."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from binloom.binning.fit.counts import BAD, GOOD, UNLABELLED, Counts, Floats, Ints, SpilledCounts
from binloom.binning.fit.on_disk import DiskArray, running_total, spans
from binloom.binning.fit.sorted_values import SortedValues

#: From so many rows, sorting is worth a second thread.
TWO_THREADS = 200_000
#: So many values show whether most are tied.
SAMPLE = 200


def sorted_sums(counts: Counts, capped: bool) -> list[SortedValues]:
    """The weight of each value, and then that of its bads, or each term of a continuous target that is needed."""
    return _on_disk(counts, capped) if isinstance(counts, SpilledCounts) else _in_memory(counts, capped)


def _on_disk(counts: SpilledCounts, capped: bool) -> list[SortedValues]:
    """Its pieces come in order of value, so each is sorted alone, and they are put end to end."""
    files: list[tuple[DiskArray, DiskArray]] = []
    for piece in counts.pieces():
        parts = _in_memory(piece, capped)
        files = files or [(DiskArray(counts.folder), DiskArray(counts.folder)) for _ in parts]
        for found, (values, units) in zip(parts, files, strict=True):
            values.append(found.values[:])
            if found.running is not None:
                units.append(np.diff(found.running[:]))
    return [
        SortedValues(values, running_total(values, (units[part] for part in spans(len(units)))) if len(units) else None)
        for values, units in files
    ]


def _in_memory(counts: Counts, capped: bool) -> list[SortedValues]:
    values, outcomes = counts.values, counts.outcomes
    units = counts.rows if counts.units is None else counts.units
    is_whole = outcomes.max(initial=GOOD) < UNLABELLED and (units is None or units.all())
    if units is None and counts.terms is None:
        # Sorting values is several times faster than finding their order.
        labelled = values if is_whole else values[outcomes != UNLABELLED]
        if len(labelled) < TWO_THREADS:
            return [SortedValues(np.sort(labelled)), SortedValues(np.sort(values[outcomes == BAD]))]
        with ThreadPoolExecutor(1) as pool:
            bad = pool.submit(lambda: np.sort(values[outcomes == BAD]))
            if len(np.unique(labelled[:: len(labelled) // SAMPLE])) < SAMPLE / 2:  # ties sort fast, and part slowly
                return [SortedValues(np.sort(labelled)), SortedValues(bad.result())]
            middle = len(labelled) * 2 // 5  # the other thread has the bads too
            parted = np.partition(labelled, middle)
            lower = pool.submit(parted[:middle].sort)
            parted[middle:].sort()
            lower.result()
            return [SortedValues(parted), SortedValues(bad.result())]
    if is_whole:
        used, values = _sorted(values)
    else:
        used = np.flatnonzero((outcomes != UNLABELLED) & (units is None or units > 0))
        order, values = _sorted(values[used])
        used = used[order]
    amounts = None if units is None else units.take(used).astype(np.float64, copy=False)
    weights = SortedValues(values) if amounts is None else SortedValues.of(values, amounts)
    if counts.terms is not None:
        return [weights, *(SortedValues.of(values, term.take(used)) for term in counts.terms[: 2 if capped else None])]
    assert amounts is not None
    is_bad = outcomes.take(used) == BAD
    return [weights, SortedValues.of(values[is_bad], amounts[is_bad])]


def _sorted(values: Floats) -> tuple[Ints, Floats]:
    """The order of the values, with NaN last, and the values in it.

    Each one's place is written over its last bits, so that a plain sort does the work of `argsort` in a third of
    the time. The few values that differ only in those bits are then put right.
    """
    mask = 2 ** len(values).bit_length() - 1
    keys = np.fmax(np.fmin(values, np.finfo(np.float64).max), np.finfo(np.float64).min)  # NaN and inf have no last bits
    bits = keys.view(np.int64)
    bits &= ~mask
    bits |= np.arange(len(values))
    keys.sort()
    bits &= mask
    ranked = values.take(bits)
    present = len(values) - np.count_nonzero(np.isnan(ranked))
    if (ranked[1:present] >= ranked[: max(present - 1, 0)]).all() and np.isnan(ranked[present:]).all():
        return bits, ranked
    mended = ranked.argsort(kind="stable")  # quick, as they are all but in order
    return bits.take(mended), ranked.take(mended)
