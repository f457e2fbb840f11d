"""Applying a spec to rows in memory. `score` and the estimators both do so here. The exports say the same."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np
import pyarrow as pa

from binloom.binning.fit.counts import CHUNK, Flags, Floats, Ints, Values, locate, on_grid
from binloom.binning.scorecard.scoring import grade_of, pd_of, predicted
from binloom.binning.spec import REASONS, Spec, Variable
from binloom.binning.spec.values import code_number


@dataclass(frozen=True)
class Strange:
    """Scored rows, and those of them that are unlike the training rows."""

    rows: int = 0
    #: By variable, the rows with a level, code or missing value that training never saw. They got a neutral value.
    unseen: dict[str, int] = field(default_factory=dict)
    #: By variable, the rows with a number far outside those of training. They fell in an end bin.
    far: dict[str, int] = field(default_factory=dict)
    #: The rows that the version's `where` would not have chosen.
    out_of_scope: int = 0
    #: The rows that are in `unseen`, and in `far`, for any variable.
    unseen_rows: int = 0
    far_rows: int = 0

    def __add__(self, other: Strange) -> Strange:
        def added(ours: Any, theirs: Any) -> Any:
            return dict(Counter(ours) + Counter(theirs)) if isinstance(ours, dict) else ours + theirs

        return Strange(*(added(getattr(self, f.name), getattr(other, f.name)) for f in fields(Strange)))


def values_of(array: pa.Array) -> Values:
    """Of a column of doubles or of text."""
    if array.type == pa.float64():
        return array.to_numpy(zero_copy_only=False), None
    encoded = array.dictionary_encode()
    return encoded.indices.cast(pa.float64()).to_numpy(zero_copy_only=False), tuple(encoded.dictionary.to_pylist())


def locate_rows(
    spec: Spec, variables: Sequence[Variable], rows: int, columns: Iterable[tuple[str, Values]]
) -> tuple[dict[str, Ints], Strange]:
    """Each variable's bin ids, and the counts of what is unlike training. `columns` are those that they bin."""
    on_axes: dict[tuple[str, str], Ints] = {}
    unseen, far = _Hits(rows), _Hits(rows)
    users: dict[str, list[tuple[Variable, Variable]]] = {}
    for variable in variables:
        for single in variable.singles:
            users.setdefault(single.name, []).append((variable, single))
    for name, (values, levels) in columns:
        for user, single in users[name]:
            ids = on_axes[user.name, name] = locate(single, values, levels)
        # What training saw of a column is said by its own variable, even where only a pair needs it.
        variable = spec.binnings[name][0]
        ids = ids if single is variable else locate(variable, values, levels)
        for place in (place for place, b in enumerate(variable.bins) if not b.seen):
            unseen.add(name, ids == place)
        if not (bounds := spec.input_by_name[name].bounds):
            continue
        low, high = bounds
        chunks = (values[start : start + CHUNK] for start in range(0, rows, CHUNK))
        if any(np.fmin.reduce(chunk) < low or np.fmax.reduce(chunk) > high for chunk in chunks):
            far.add(name, ((values < low) | (values > high)) & ~np.isin(values, [*map(code_number, variable.codes)]))
    bins = {v.name: on_grid(v, [on_axes[v.name, single.name] for single in v.singles]) for v in variables}
    return bins, Strange(rows, unseen.counts, far.counts, 0, int(unseen.any.sum()), int(far.any.sum()))


class _Hits:
    def __init__(self, rows: int) -> None:
        self.any = np.zeros(rows, bool)
        self.counts: dict[str, int] = {}

    def add(self, name: str, hit: Flags) -> None:
        if count := np.count_nonzero(hit):
            self.counts[name] = self.counts.get(name, 0) + int(count)
            self.any |= hit


def scores(spec: Spec, bins: Mapping[str, Ints]) -> Floats:
    card = spec.scorecard
    assert card
    return (
        np.asarray(sum(np.take(term.points, bins[term.variable]) for term in card.terms) + card.base)
        / 10**card.decimals
    )


def columns(spec: Spec, bins: Mapping[str, Ints], outputs: Collection[str]) -> Iterator[tuple[str, Any]]:
    """The scored columns by name, for the outputs woe, bin, label, points and reasons. Text is in Arrow arrays."""
    for name, ids in ((name, ids) for name, ids in bins.items() if name in spec.by_name):
        if "woe" in outputs:
            yield f"{name}_{spec.value_name}", _taken([b.woe for b in spec.variable(name).bins], ids)
        if "bin" in outputs:
            yield f"{name}_bin", ids.astype(np.int32)
        if "label" in outputs:
            yield f"{name}_label", pa.array([b.label for b in spec.variable(name).bins]).take(ids)
    if (card := spec.scorecard) and "points" in outputs:
        total, ending = scores(spec, bins), "effect" if card.link else "points"
        for term in card.terms:
            yield f"{term.variable}_{ending}", _taken(np.array(term.points) / 10**card.decimals, bins[term.variable])
        yield from (
            [("prediction", predicted(card, total))] if card.link else [("score", total), ("pd", pd_of(card, total))]
        )
        if card.grades:
            yield "grade", pa.array([grade.name for grade in card.grades]).take(grade_of(card, total))
    if "reasons" in outputs and not spec.is_continuous:
        yield from _reasons(spec, bins)


def _taken(values: Sequence[float] | Floats, ids: Ints) -> Floats:
    """Each row's value. Taken all at once, the ids would first be copied to a wider type."""
    values, taken = np.asarray(values, np.float64), np.empty(len(ids))
    for start in range(0, len(ids), CHUNK):
        values.take(ids[start : start + CHUNK], out=taken[start : start + CHUNK], mode="clip")
    return taken


def _reasons(spec: Spec, bins: Mapping[str, Ints]) -> Iterator[tuple[str, pa.Array]]:
    """Each row keeps the first few places among the shortfalls that its bins have."""
    assert spec.scorecard
    terms, none = spec.scorecard.terms, len(spec.shortfalls)
    places = [np.full(len(term.points), none, np.int32) for term in terms]
    for place, shortfall in enumerate(spec.shortfalls):
        places[shortfall.term][shortfall.bin] = place
    first = np.full((REASONS, len(bins[terms[0].variable])), none, np.int32)
    for term, own in zip(terms, places, strict=True):
        key = own.take(bins[term.variable])
        for kept in first:
            kept[:], key = np.minimum(kept, key), np.maximum(kept, key)
    texts = pa.array([*(shortfall.text for shortfall in spec.shortfalls), None], pa.string())
    return ((f"reason_{rank}", texts.take(kept)) for rank, kept in enumerate(first, 1))
