"""All that the methods, limits and tests need to know of the target's kind. They see it only as `Sums`."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from binloom.binning.fit.counts import BinCounts, Flags, Floats, Layout
from binloom.binning.fit.metrics import bin_iv, signed, surprise, z_score
from binloom.binning.fit.sums import Sums, ratio
from binloom.binning.options import Options
from binloom.binning.spec import Variable

#: At a penalty of 1, a bin must add the power that chance would, and this much IV more to matter in a large sample.
MATERIAL_IV = 0.0005
#: A bin of one class is allowed where its chance is under this.
PURE_CHANCE = 0.001
#: Cochran's rule: a rate is worth reading once five of the rarer class are expected. A mean needs so many rows.
EXPECTED, ROWS_FOR_A_MEAN = 5, 30


@dataclass(frozen=True)
class Statistics(ABC):
    """A variable's power is its IV, or the share of the target's variance that it explains. Sums are in units."""

    #: Of all labelled rows.
    whole: Sums
    layout: Layout

    #: The column that holds power, and what a sentence calls power, the mean and the value that a bin is given.
    column: ClassVar[str]
    power_name: ClassVar[str]
    mean_name: ClassVar[str]
    value_name: ClassVar[str]
    #: What is said of values that were set by hand against the order of the rows' own.
    against_rows: ClassVar[str]
    #: The power that an IV of 1 amounts to. Thresholds in the settings are on the scale of IV.
    per_iv: ClassVar[float]

    @property
    def effective(self) -> float:
        return self.layout.weighting.effective

    @property
    @abstractmethod
    def chance(self) -> float:
        """The power that one more bin brings by chance, on average."""

    @abstractmethod
    def power(self, bins: Sums, options: Options) -> Floats:
        """Each bin's part of it."""

    @abstractmethod
    def z(self, before: Sums, after: Sums) -> Floats:
        """The pooled two-sample test of a rise in the mean."""

    @abstractmethod
    def are_telling(self, groups: Sums, level: float) -> Flags:
        """Which groups have enough rows for their mean to be read, or a mean whose chance is under `level`."""

    @abstractmethod
    def risks(self, variable: Variable, options: Options) -> Floats:
        """Each bin's value, as what it adds to the log-likelihood for each unit of the target."""

    @abstractmethod
    def shown(self, mean: float) -> str: ...

    def cost(self, options: Options) -> float:
        """The penalty for a bin."""
        return (options.penalty or 0) * (self.chance + MATERIAL_IV * self.per_iv)

    def costs(self, bins: Sums, options: Options) -> Floats | float:
        """The same for each of these bins, where it depends on them."""
        return self.cost(options)

    def are_flukes(self, bins: Sums, options: Options) -> Flags:
        """Which bins would claim far more than their rows can show."""
        return np.zeros(bins.weight.shape, bool)

    def gap(self, size: float) -> float:
        """A difference between two means, as a difference in `Sums.mean`."""
        return size


class Binary(Statistics):
    column, power_name, mean_name, value_name, per_iv = "iv", "IV", "bad rate", "WOE", 1.0
    against_rows = "its WOE does not run as its bad rates do"

    @cached_property
    def classes(self) -> tuple[float, float]:
        """All goods and all bads, as effective counts."""
        goods, bads = self.whole.classes
        return float(goods) * self.effective, float(bads) * self.effective

    @property
    def chance(self) -> float:
        return sum(1 / count for count in self.classes)

    def power(self, bins: Sums, options: Options) -> Floats:
        good, bad = bins.classes
        return bin_iv(good * self.effective, bad * self.effective, options.zero_count, self.classes)

    def z(self, before: Sums, after: Sums) -> Floats:
        return z_score(*(units * self.effective for side in (before, after) for units in side.classes))

    def are_telling(self, groups: Sums, level: float) -> Flags:
        rate = groups.sum().mean
        is_large: Flags = groups.weight * self.effective * min(rate, 1 - rate) >= EXPECTED
        return is_large | (surprise(groups.total, groups.weight, rate) * self.effective > -np.log(level))

    def risks(self, variable: Variable, options: Options) -> Floats:
        return -signed(np.array([b.woe for b in variable.bins]), options)

    def shown(self, mean: float) -> str:
        return f"{mean:.1%}"

    def are_flukes(self, bins: Sums, options: Options) -> Flags:
        """Those with one class, as chance could well have left them, unless a limit on that class decides."""
        (good, bad), (goods, bads), flukes = bins.classes, self.classes, super().are_flukes(bins, options)
        for absent, present, share, least in (
            (bad, good, goods / (goods + bads), options.min_bads),
            (good, bad, bads / (goods + bads), options.min_goods),
        ):
            if least is None:
                flukes |= (absent == 0) & (present * self.effective < np.log(PURE_CHANCE) / np.log(share))
        return flukes


class Continuous(Statistics):
    # The variance of an even binary target is a quarter, and so is the share of it that an IV of 1 explains.
    column, power_name, mean_name, value_name, per_iv = "explained", "variance explained", "mean", "mean by bin", 0.25
    against_rows = "the means that were set do not run as its rows' own do"

    @cached_property
    def _variance(self) -> float:
        return float(ratio(self.whole.spread, self.whole.weight))

    @property
    def chance(self) -> float:
        return 1 / float(self.whole.weight * self.effective)

    def power(self, bins: Sums, options: Options) -> Floats:
        between = np.nan_to_num(bins.weight * (bins.mean - self.whole.mean) ** 2)
        return ratio(between, self.whole.spread)

    def z(self, before: Sums, after: Sums) -> Floats:
        spread, weights = (before + after).spread, before.weight * after.weight
        error = np.sqrt(ratio(spread / self.effective, weights))
        # A month may have no rows in one of the two bins, and then says nothing of their order.
        return np.where((spread > 0) & (weights > 0), ratio(after.mean - before.mean, error), 0)

    def are_telling(self, groups: Sums, level: float) -> Flags:
        rows = groups.weight * self.effective
        # The long tail of an amount would make one row look beyond chance.
        is_extreme = (rows >= EXPECTED) & (self.power(groups, Options()) / self.chance > -2 * np.log(level))
        telling: Flags = (rows >= ROWS_FOR_A_MEAN) | is_extreme
        return telling

    def risks(self, variable: Variable, options: Options) -> Floats:
        scale = self.layout.scale
        assert scale
        distances = (scale.capped(np.array([b.woe for b in variable.bins])) - scale.centre) / scale.unit
        return ratio(distances - self.whole.mean, self._variance)

    def shown(self, mean: float) -> str:
        assert self.layout.scale
        return f"{self.layout.scale.centre + mean * self.layout.scale.unit:.6g}"

    def costs(self, bins: Sums, options: Options) -> Floats:
        """Chance gives more to a bin whose own rows vary more, so a few large values cannot pay for their bin."""
        variance = (bins.spread * self.effective + EXPECTED * self._variance) / (
            bins.weight * self.effective + EXPECTED
        )
        costs: Floats = self.cost(options) + (options.penalty or 0) * self.chance * (variance / self._variance - 1)
        return costs

    def gap(self, size: float) -> float:
        assert self.layout.scale
        return size / self.layout.scale.unit


def statistics_of(whole: Sums, layout: Layout) -> Statistics:
    return Continuous(whole, layout) if layout.scale else Binary(whole, layout)


def is_capped(options: Options) -> bool:
    """With no penalty, the most power on these very rows is wanted, outliers and all."""
    return options.penalty != 0


def measured(counts: BinCounts, options: Options) -> tuple[Sums, Statistics]:
    """Each bin's sums over all slices, and the statistics of all the bins together."""
    bins = counts.total().sums(is_capped(options))[0]
    return bins, statistics_of(bins.sum(), counts.layout)


def power_of(counts: BinCounts, options: Options) -> float:
    bins, statistics = measured(counts, options)
    return float(statistics.power(bins, options).sum())
