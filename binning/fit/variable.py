"""Bin one variable."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from binloom.binning.fit.bins import lay_out, reweigh
from binloom.binning.fit.counts import OUTCOMES, UNLABELLED, BinCounts, Counts, Floats
from binloom.binning.fit.leakage import leakage
from binloom.binning.fit.limits import LIMITS, named, size_checks
from binloom.binning.fit.methods import Choice, choose
from binloom.binning.fit.noise import Noise, noise, pair_noise
from binloom.binning.fit.ordered import Ordered, order
from binloom.binning.fit.pairs import PairCounts, best_pair
from binloom.binning.options import Options
from binloom.binning.reasons import CannotBin, Cause, Reason
from binloom.binning.spec import Variable
from binloom.binning.tables import Columns

NO_CUTS = np.empty(0)
#: One bin of more levels than this says nothing about risk, and could copy names into the spec.
LISTED_IN_VAIN = 100
#: A column with more different numbers than this may hold amounts.
AMOUNTS = 8


@dataclass(frozen=True)
class Fit:
    variable: Variable
    #: On the variable's bins, with all slices added up.
    counts: BinCounts
    status: Literal["binned", "fallback"]
    #: Why it is a fallback, or has only one ordered bin.
    reason: Reason | None
    #: The schemes that quantile_search tried.
    search: Columns | None
    noise: Noise
    #: Why it may have been recorded after the outcome.
    leakage: Reason | None
    #: The commonest value's share of the labelled rows.
    top_share: float
    #: Finite cuts that split the labelled rows into about ten equal parts.
    deciles: list[float]
    #: The number that all labelled rows have, if they have but one.
    constant: float | None
    #: Whether it holds many different numbers, as amounts of money do.
    is_amount: bool
    #: The rows as the method saw them.
    ordered: Ordered = field(compare=False, repr=False)


def fit(counts: Counts, options: Options) -> Fit:
    """Bin a variable under resolved options. Raises CannotBin if its rows or its limits allow no bins."""
    if counts.levels is not None:
        options = _for_levels(options)
    ordered = order(counts, options)
    if isinstance(counts, PairCounts):
        return _fit_pair(counts, ordered, options)
    choice = _choose(ordered, options)
    variable = lay_out(ordered, choice.cuts, options)
    if (
        not len(choice.cuts)
        and options.type is None
        and not options.order
        and len(variable.bins[0].levels) > LISTED_IN_VAIN
    ):
        raise CannotBin(Cause.NEAR_UNIQUE.reason(f"its {len(variable.bins[0].levels):,} values do not differ in risk"))
    binned = _bin_counts(ordered, choice.cuts, variable)
    is_constant = counts.levels is None and ordered.labelled.distinct_count == 1 and not ordered.set_aside.weight.any()
    return Fit(
        variable=reweigh(variable, binned, options),
        counts=binned,
        status="fallback" if choice.fallback else "binned",
        reason=choice.fallback or (None if len(choice.cuts) else _why_one_bin(ordered, options)),
        search=choice.search,
        noise=noise(ordered, len(choice.cuts) + 1, options),
        leakage=leakage(ordered, options),
        top_share=float(ordered.commonest.weight / ordered.total),
        deciles=[cut + 0.0 for cut in ordered.even_cuts(10).tolist() if np.isfinite(cut)]
        if ordered.labelled.total
        else [],
        constant=float(ordered.labelled.distinct[0]) if is_constant else None,
        is_amount=counts.levels is None and ordered.labelled.distinct_count > AMOUNTS,
        ordered=ordered,
    )


def _fit_pair(counts: PairCounts, ordered: Ordered, options: Options) -> Fit:
    variable = best_pair(counts, ordered, options)
    binned = counts.on(variable).total()
    return Fit(
        variable=reweigh(variable, binned, options),
        counts=binned,
        status="binned",
        reason=None if len(variable.ordered) > 1 else _why_one_bin(ordered, options),
        search=None,
        noise=pair_noise(ordered, counts.axes, int(binned.rows[0, len(variable.ordered) :].any(axis=1).sum()), options),
        leakage=None,
        top_share=np.nan,
        deciles=[],
        constant=None,
        is_amount=False,
        ordered=ordered,
    )


def fit_manual(counts: Counts, options: Options) -> tuple[Variable, BinCounts]:
    """The bins and counts that `fit` gives for cuts or groups, without its screening, which an edit need not repeat."""
    ordered = order(counts, options)
    variable = lay_out(ordered, choose(ordered, options).cuts, options)
    on_bins = counts.on(variable)
    return reweigh(variable, on_bins, options), on_bins


def try_fit(counts: Counts, options: Options) -> Fit | None:
    """For a fit on part of the rows, which may be too few for the limits."""
    try:
        return fit(counts, options)
    except CannotBin:
        return None


def _for_levels(options: Options) -> Options:
    if options.cuts is not None or options.pinned:
        raise CannotBin(Cause.CUTS_ON_TEXT.reason())
    # Levels with no order of their own are put in order of their mean, so a common trend has nothing to say.
    is_by_risk = options.trend and not (options.groups or options.order)
    return options.model_copy(update={"trend": "ascending"}) if is_by_risk else options


def _choose(ordered: Ordered, options: Options) -> Choice:
    if not ordered.labelled.total and options.method != "manual":
        if ordered.ranks is None and np.count_nonzero(ordered.set_aside.weight) > 1:
            return Choice(NO_CUTS, Cause.ONLY_CODES.reason())
        raise CannotBin(Cause.NO_VALUES.reason())
    checks = size_checks(ordered.at(NO_CUTS).bins, ordered, options)
    short = [key for key, kept in checks.items() if key != "max_share" and not kept.all()]
    if not short or options.method in ("manual", "quantile_search"):  # these two report it in their own way
        return choose(ordered, options)
    reason = Cause.TOO_FEW_ROWS.reason(named(options, *short))
    # A nearly empty column still tells present from missing, unless more than one bin was demanded.
    if short == ["min_share"] and not options.pinned and (options.min_bins or 1) == 1:
        return Choice(NO_CUTS, Cause.ONE_BIN.reason(reason))
    raise CannotBin(reason)


def _why_one_bin(ordered: Ordered, options: Options) -> Reason | None:
    if options.method == "manual":
        return None
    if ordered.labelled.distinct_count == 1:
        return Cause.ONE_BIN.reason(
            "it has one value" + ("" if ordered.ranks is None else " once rare levels are pooled")
        )
    return Cause.ONE_BIN.reason(f"no cut is worth making under {named(options, *LIMITS, 'penalty')}")


def _bin_counts(ordered: Ordered, cuts: Floats, variable: Variable) -> BinCounts:
    """The counts on the bins. Unweighted rows that all have outcomes need no second pass for this."""
    source = ordered.source
    plain = (
        source.rows is None and source.units is None and source.terms is None and ordered.total == len(source.values)
    )
    if not plain or variable.bins[variable.missing_bin].with_missing:
        return source.on(variable).total()
    labelled = np.column_stack(ordered.at(cuts).bins.map(np.append, ordered.set_aside).classes)
    units = np.zeros((1, len(variable.bins), OUTCOMES))
    units[0, : len(labelled), :UNLABELLED] = labelled
    return BinCounts(units.astype(np.int64), units, source.layout.sliced())
