"""The limits that bins must keep, whichever method finds them."""

import math
from fractions import Fraction
from functools import lru_cache

import numpy as np

from binloom.binning.fit.counts import BAD, GOOD, Flags, Floats
from binloom.binning.fit.metrics import shape
from binloom.binning.fit.ordered import Ordered
from binloom.binning.fit.sums import Sums
from binloom.binning.options import Options
from binloom.binning.spec.values import number_text

#: The shapes that each trend allows, besides flat.
SHAPES = {
    "ascending": {"ascending"},
    "descending": {"descending"},
    "monotonic": {"ascending", "descending"},
    "peak": {"ascending", "descending", "peak"},
    "valley": {"ascending", "descending", "valley"},
    "auto": {"ascending", "descending", "peak", "valley"},
    "none": {"ascending", "descending", "peak", "valley", "none"},
}

LIMITS = (
    *("max_bins", "min_bins", "min_share", "max_share", "min_goods", "min_bads"),
    *("min_gap", "max_p_value", "pinned", "trend", "stable_trend"),
)


@lru_cache(maxsize=256)
def portion(share: float, total: int) -> Fraction:
    """A share of a whole count, exactly: in floats, 7% of 100 is more than 7."""
    return Fraction(repr(share)) * total


def size_checks(bins: Sums, ordered: Ordered, options: Options) -> dict[str, Flags]:
    """For each size limit that is set, which bins keep it."""
    checks = {}
    if options.min_share:
        checks["min_share"] = bins.weight >= math.ceil(portion(options.min_share, ordered.total))
    if options.max_share:
        checks["max_share"] = bins.weight <= math.floor(portion(options.max_share, ordered.total))
    if options.min_goods:
        checks["min_goods"] = bins.classes[GOOD] * ordered.effective >= options.min_goods
    if options.min_bads:
        checks["min_bads"] = bins.classes[BAD] * ordered.effective >= options.min_bads
    return checks


def well_sized(bins: Sums, ordered: Ordered, options: Options) -> Flags:
    """Which bins hold rows and keep every size limit."""
    kept: Flags = bins.weight > 0
    for check in size_checks(bins, ordered, options).values():
        kept &= check
    return kept


def keeps_trend(means: Floats, options: Options) -> bool:
    return options.trend in (None, "none") or shape(means) in {"flat", *SHAPES[str(options.trend)]}


def breach(bins: Sums, ordered: Ordered, options: Options) -> str:
    """How a run of bins breaks max_bins, a size limit or the trend. Empty if it does not."""
    if options.max_bins and len(bins.weight) > options.max_bins:
        return f"{len(bins.weight)} bins break {named(options, 'max_bins')}"
    for key, kept in size_checks(bins, ordered, options).items():
        if not kept.all():
            return f"bin {kept.argmin()} breaks {named(options, key)}"
    if not keeps_trend(bins.mean, options):
        means = ", ".join(ordered.statistics.shown(mean) for mean in bins.mean if not np.isnan(mean))
        return f"{ordered.statistics.mean_name}s {means} break {named(options, 'trend')}"
    return ""


def named(options: Options, *keys: str) -> str:
    """Those of the keys that are set, with their values, as a settings file would have them."""

    def text(value: object) -> str:
        return f"[{', '.join(map(number_text, value))}]" if isinstance(value, tuple) else str(value).lower()

    values = {key: getattr(options, key) for key in keys}
    return ", ".join(f"{key}: {text(value)}" for key, value in values.items() if value and value != "none")
