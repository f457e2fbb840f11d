"""Whether a champion's edges still keep the variable's limits on today's rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from binloom.binning.fit.bins import bin_values
from binloom.binning.fit.counts import BAD, GOOD, BinCounts, Counts, Floats, Ints
from binloom.binning.fit.limits import breach, keeps_trend, named, size_checks
from binloom.binning.fit.metrics import shape
from binloom.binning.fit.ordered import Ordered, order
from binloom.binning.fit.partition import best_cuts
from binloom.binning.fit.sums import Sums
from binloom.binning.options import Options
from binloom.binning.spec import Variable

SIZES = ("min_share", "max_share", "min_goods", "min_bads")
STEPS = ("min_gap", "max_p_value", "stable_trend")


@dataclass(frozen=True)
class OldEdges:
    variable: Variable
    counts: Counts
    on_bins: BinCounts
    options: Options

    def clear_breach(self, keys: set[str], z: float) -> str:
        """Which of these size limits a bin misses by over `z` standard errors, as between two samples. Or empty."""
        for key in (key for key in SIZES if key in keys and getattr(self.options, key) and len(self._cuts)):
            bins = self._ordered.at(self._cuts).bins
            error = z * np.sqrt(2 / self._ordered.effective) * (-1 if key == "max_share" else 1)
            size = {"min_goods": bins.classes[GOOD], "min_bads": bins.classes[BAD]}.get(key, bins.weight)
            stretch = error * np.sqrt(size + 1 / self._ordered.effective)
            stretched = Sums(bins.weight + stretch, bins.total + stretch * (key == "min_bads"))
            if not size_checks(stretched, self._ordered, self.options)[key].all():
                return f"a bin breaks {named(self.options, key)}"
        return ""

    def breach(self) -> str:
        """How the bins break a limit that the user set, however narrowly. Empty if they do not."""
        given = {key: getattr(self.options, key) for key in (*SIZES, *STEPS) if key in self.options.model_fields_set}
        # Groups of levels have no order of their own, and `with_one_turn` sees to auto.
        has_trend = self.options.trend != "auto" and (self._has_order or self.options.groups)
        limits = Options(**given, trend=self.options.trend if has_trend else None)
        if not len(self._cuts):
            return ""
        if fault := breach(self._ordered.at(self._cuts).bins, self._ordered, limits):
            return fault
        if (steps := named(limits, *STEPS)) and self._best(limits, pinned=tuple(self._cuts)) is None:
            return f"neighbouring bins break {steps}"
        return ""

    def every_breach(self) -> list[str]:
        """Each limit that the bins break, default ones too."""
        options, bins = self.options, self.variable.ordered
        empty = np.flatnonzero(~self.on_bins.rows[:, : len(bins)].any(axis=(0, 2)))
        faults = [f"bin {place} is empty" for place in empty]
        if not (options.min_bins or 1) <= len(bins) <= (options.max_bins or len(bins)):
            faults.append(f"{len(bins)} bins break {named(options, 'min_bins', 'max_bins')}")
        if {*(options.pinned or ())} - {*self.variable.cuts}:
            faults.append(f"the cuts lack one of {named(options, 'pinned')}")
        if not len(self._cuts):
            return faults
        sums, statistics = self._ordered.at(self._cuts).bins, self._ordered.statistics
        ids = np.argsort(self._places)  # NaN comes last
        for key, kept in size_checks(sums, self._ordered, options).items():
            faults += [f"bin {ids[place]} breaks {named(options, key)}" for place in np.flatnonzero(~kept)]
        if self._has_order and not keeps_trend(sums.mean, options):
            faults.append(f"{statistics.mean_name}s break {named(options, 'trend')}")
        risks = statistics.risks(self.variable, options)[: len(bins)]
        if self._has_order and any(b.fixed for b in bins) and shape(risks) not in ("flat", shape(sums.mean)):
            faults.append(statistics.against_rows)
        if self.variable.ordinal and [level for b in bins for level in b.levels] != [
            x for x in options.order or () if x in self.variable.level_bins and x not in self.variable.codes
        ]:
            faults.append("its groups do not follow its order")
        for key in (key for key in STEPS if getattr(options, key)):
            if self._best(Options(**{key: getattr(options, key)}), pinned=tuple(self._cuts)) is None:
                faults.append(f"neighbouring bins break {named(options, key)}")
        return faults

    def with_one_turn(self, refreshed: Variable) -> Variable:
        """Under `trend: auto`, neighbours whose means would turn a second time share one value."""
        if self.options.trend != "auto" or not self._has_order:
            return refreshed
        if keeps_trend(self._ordered.at(self._cuts).bins.mean, self.options):
            return refreshed
        judged, pools = np.flatnonzero(self._places >= 0), np.arange(len(refreshed.bins))
        cuts = self._best(Options(trend="auto"))
        assert cuts is not None  # one bin keeps any trend
        pools[judged] = len(pools) + cuts.searchsorted(self._places[judged], "right")
        pooled = self.on_bins.total().regrouped(pools, int(pools.max()) + 1)
        weights, bins = bin_values(pooled, self.options)[pools], list(refreshed.bins)
        for place in judged:
            bins[place] = bins[place].model_copy(update={"woe": float(weights[place])})
        return refreshed.with_bins(bins)

    @property
    def _has_order(self) -> bool:
        return self.variable.type == "numeric" or self.variable.ordinal

    def _best(self, limits: Options, pinned: tuple[float, ...] | None = None) -> Floats | None:
        free = {"max_bins": len(self._cuts) + 1, "min_goods": 0, "min_bads": 0, "pinned": pinned}
        return best_cuts(self._ordered, self._cuts, limits.model_copy(update=free))

    @cached_property
    def _places(self) -> Floats:
        """Each bin's place in the order that limits apply to. NaN where it has none, or has lost its outcomes."""
        judged = np.flatnonzero(~self.on_bins.censored[: len(self.variable.ordered)])
        if not (self._has_order or self.options.groups):
            judged = judged[self.on_bins.total().sums().mean[0, judged].argsort(kind="stable")]
        places = np.full(len(self.variable.bins), np.nan)
        places[judged] = np.arange(len(judged))
        return places

    @cached_property
    def _cuts(self) -> Floats:
        return np.arange(1.0, np.count_nonzero(self._places >= 0))

    @cached_property
    def _ordered(self) -> Ordered:
        """The rows as a method would see them, with each value replaced by its bin's place."""

        def bin_or_missing(piece: Counts) -> Ints:
            ids = piece.bin_ids(self.variable).astype(np.intp)
            return np.where(np.isnan(piece.values), len(self._places), ids)

        counted = self.counts.tally_by(bin_or_missing, len(self._places) + 1)
        return order(
            counted.as_counts(self.counts.name, np.append(self._places, np.nan)), Options(penalty=self.options.penalty)
        )
