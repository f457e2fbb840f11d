"""Bins that a person has chosen: editing them, the limits that they break, and how they differ from automatic ones."""

import math
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any, Self

import numpy as np

from binloom.binning.fit.bins import bin_values
from binloom.binning.fit.counts import BinCounts, Counts
from binloom.binning.fit.statistics import measured, power_of
from binloom.binning.fit.variable import Fit
from binloom.binning.options import Options
from binloom.binning.reasons import Cause, Reason
from binloom.binning.spec import Bin, Variable
from binloom.binning.spec.values import level_text, number_text
from binloom.binning.stability.changes import edges_text
from binloom.binning.stability.old_edges import OldEdges
from binloom.binning.tables import Columns
from binloom.errors import InputError, suggest


@dataclass(frozen=True)
class Editable:
    """A variable whose bins are being edited. Only their edges, levels, codes and fixed WOE count."""

    name: str
    is_numeric: bool
    is_ordinal: bool
    #: The ranges or groups, and then the special, missing and unseen bins.
    ordered: tuple[Bin, ...]
    others: tuple[Bin, ...]

    @classmethod
    def of(cls, variable: Variable) -> Self:
        return cls(
            variable.name,
            variable.type == "numeric",
            variable.ordinal,
            variable.ordered,
            variable.bins[len(variable.ordered) :],
        )

    @property
    def cuts(self) -> list[float]:
        return [b.lower for b in self.ordered if b.lower is not None]

    def label(self, bin_id: int | str) -> str:
        return (*self.ordered, *self.others)[self._id(bin_id)].label

    def settings(self) -> dict[str, Any]:
        """The keys that spell out these bins."""
        woes = {str(place): b.woe for place, b in enumerate(self.ordered) if b.fixed}
        woes |= {b.label if b.kind == "special" else b.kind: b.woe for b in self.others if b.fixed}
        edges = {"cuts": self.cuts} if self.is_numeric else {"groups": [list(b.levels) for b in self.ordered]}
        return edges | {"missing": self._missing(), "woe": woes or None}

    def split(self, at: Any) -> Self:
        """Add a cut, or give a level, several levels or the missing values a bin of their own."""
        if at is None:
            return self._with(b.model_copy(update={"with_missing": False}) for b in self.ordered)
        if self.is_numeric:
            cut = self._new_cut(at)
            place = bisect_right(self.cuts, cut)
            old = self.ordered[place]
            halves = old.model_copy(update={"fixed": False}), Bin(kind="range", label="", woe=0, lower=cut)
            return self._with([*self.ordered[:place], *halves, *self.ordered[place + 1 :]])
        levels = self._levels(at)
        after = next(place for place, b in enumerate(self.ordered) if levels[0] in b.levels) + 1
        group = self.ordered[after - 1].levels
        if self.is_ordinal and not isinstance(at, list | tuple):  # as at a number, the new bin starts there
            if not (start := group.index(levels[0])):
                raise InputError(f"{self.name} already has a bin that starts at {levels[0]!r}.")
            levels = group[start:]
        rest, new = self._without(levels), Bin(kind="categories", label="", woe=0, levels=levels)
        return self._with([*rest[:after], new, *rest[after:]])

    def merge(self, ids: Sequence[int]) -> Self:
        """Join ordered bins, and with them the missing bin if it is named."""
        chosen = sorted({self._id(place) for place in ids})
        places = [place for place in chosen if place < len(self.ordered)]
        others = [self.others[place - len(self.ordered)] for place in chosen[len(places) :]]
        if len(chosen) < 2:
            raise InputError(f"{self.name}: name two or more bins to merge.")
        if any(b.kind != "missing" for b in others):
            raise InputError(f"{self.name}: a special or unseen bin stays apart. Give it the same WOE with set_woe.")
        if self.is_numeric and places[-1] - places[0] >= len(places):
            raise InputError(f"{self.name}: only neighbouring ranges can merge, and bins {places} have a gap.")
        joined = {
            "levels": tuple(level for place in places for level in self.ordered[place].levels),
            "with_missing": bool(others) or any(self.ordered[place].with_missing for place in places),
            "fixed": False,
        }
        bins = [b for place, b in enumerate(self.ordered) if place not in places[1:]]
        bins[places[0]] = bins[places[0]].model_copy(update=joined)
        return replace(self._with(bins), others=tuple(b for b in self.others if b not in others))

    def move(self, what: Any, to: Any) -> Self:
        """Move a cut to another value, or one or more levels to another bin."""
        if not self.is_numeric:
            if (place := self._id(to)) >= len(self.ordered):
                raise InputError(f"{self.name}: bin {to} is not a group of levels.")
            levels = self._levels(what)
            bins = self._without(levels)
            bins[place] = bins[place].model_copy(update={"levels": (*bins[place].levels, *levels), "fixed": False})
            return self._with(bins)
        if what not in self.cuts and math.nextafter(self._number(what), math.inf) in self.cuts:  # it closes a range
            what, to = (math.nextafter(self._number(edge), math.inf) for edge in (what, to))
        if what not in self.cuts:
            raise InputError(
                f"{self.name} has no cut at {what}. Its cuts are: {', '.join(map(number_text, self.cuts))}"
            )
        cuts = sorted(cut if cut != what or to == what else self._new_cut(to) for cut in self.cuts)
        return self._with(
            b.model_copy(update={"lower": cut}) for b, cut in zip(self.ordered, [None, *cuts], strict=True)
        )

    def set_woe(self, bin_id: int | str, value: float | None) -> Self:
        """Fix a bin's WOE, or with None let its rows decide again."""
        bins, place = [*self.ordered, *self.others], self._id(bin_id)
        weight = 0.0 if value is None else self._number(value)
        bins[place] = bins[place].model_copy(update={"woe": weight, "fixed": value is not None})
        return replace(self, ordered=tuple(bins[: len(self.ordered)]), others=tuple(bins[len(self.ordered) :]))

    def _with(self, ordered: Iterable[Bin]) -> Self:
        return replace(self, ordered=tuple(b for b in ordered if self.is_numeric or b.levels))

    def _without(self, levels: Sequence[str]) -> list[Bin]:
        return [b.model_copy(update={"levels": tuple(x for x in b.levels if x not in levels)}) for b in self.ordered]

    def _missing(self) -> float | str:
        host = next((b for b in self.ordered if b.with_missing), None)
        if host is None or host is self.ordered[0]:
            return "first" if host else "own"
        if host.lower is not None:
            return host.lower
        # The space tells a level from the keyword of the same spelling.
        return host.levels[0] + " " * (host.levels[0] in ("own", "nearest", "first", "last"))

    def _id(self, bin_id: Any) -> int:
        bins = [*self.ordered, *self.others]
        names = {name.casefold(): place for place, b in enumerate(bins) for name in (b.label, b.kind)}
        if isinstance(bin_id, str) and bin_id.casefold() in names.keys() - {"range", "categories", "special"}:
            return names[bin_id.casefold()]
        if not isinstance(bin_id, Integral) or not 0 <= int(bin_id) < len(bins):
            raise InputError(f"{self.name} has no bin {bin_id!r}. Give an id from 0 to {len(bins) - 1}, as in table().")
        return int(bin_id)

    def _number(self, value: Any) -> float:
        if not isinstance(value, Real) or not math.isfinite(value):
            raise InputError(f"{self.name}: {value!r} is not a finite number.")
        return float(value) + 0.0

    def _new_cut(self, value: Any) -> float:
        if (cut := self._number(value)) in self.cuts:
            raise InputError(f"{self.name} already has a cut at {number_text(cut)}.")
        return cut

    def _levels(self, named: Any) -> tuple[str, ...]:
        known = {level for b in self.ordered for level in b.levels}
        levels = tuple(dict.fromkeys(map(level_text, named if isinstance(named, list | tuple) and named else [named])))
        for level in levels:
            if level not in known:
                raise InputError(f"{self.name} has no level {level!r} in a group.{suggest(level, known)}")
        return levels


def flag(variable: Variable, counts: Counts, on_bins: BinCounts, automatic: Options) -> Reason | None:
    """The limits of the automatic method that manual bins break."""
    faults = OldEdges(variable, counts, on_bins, automatic).every_breach()
    return Cause.BREAKS_LIMIT.reason("; ".join(faults)) if faults else None


def changes(
    variable: Variable,
    on_bins: BinCounts,
    automatic: Fit | None,
    options: Options,
    flagged: Reason | None,
) -> Columns:
    """The variable's rows of the manual_changes table. `automatic` is None where its method finds no bins."""
    observed, rows, statistics = bin_values(on_bins, options), [], measured(on_bins, options)[1]
    if options.method == "manual":
        key = "cuts" if variable.type == "numeric" else "groups"
        rows.append((key, _edges(variable), _edges(automatic.variable) if automatic else "no bins"))
    rows += [
        (f"{'mean' if on_bins.layout.scale else 'woe'} of {b.label}", f"{b.woe:.4f}", f"{own:.4f}")
        for b, own in zip(variable.bins, observed, strict=True)
        if b.fixed
    ]
    return {
        "variable": variable.name,
        **{name: [row[place] for row in rows] for place, name in enumerate(("setting", "manual", "automatic"))},
        statistics.column: power_of(on_bins, options),
        f"automatic_{statistics.column}": power_of(automatic.counts, options) if automatic else np.nan,
        "flags": flagged.text.partition(": ")[2] if flagged else "",
        "note": "; ".join(options.note or ()),
    }


def _edges(variable: Variable) -> str:
    host = variable.bins[variable.missing_bin]
    joined = f"; missing joins bin {variable.missing_bin}" if host.with_missing else ""
    return (edges_text(variable) or "no cuts") + joined
