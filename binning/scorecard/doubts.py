"""Signs that a variable's bins will not hold for new applicants, though it fits the training rows."""

import re
from itertools import compress

import numpy as np
from scipy.special import ndtr

from binloom.binning.fit.counts import BAD, GOOD, UNLABELLED, BinCounts, Counts, Flags, Floats, Layout
from binloom.binning.fit.metrics import iv, shares
from binloom.binning.fit.noise import Noise
from binloom.binning.fit.statistics import measured
from binloom.binning.fit.sums import Sums, ratio
from binloom.binning.fit.variable import try_fit
from binloom.binning.options import Options, resolve
from binloom.binning.reasons import Cause, Reason
from binloom.binning.spec import Bin, Variable
from binloom.binning.spec.dates import year_of
from binloom.binning.spec.values import number_text
from binloom.binning.tables import Columns

#: A WOE that keeps less than this share of its power on other rows predicts them worse than no WOE at all.
HOLDS = 0.5
#: Text with more levels than this is grouped on all folds but one, and judged on that one, for each in turn.
MANY_LEVELS, FOLDS = 10, 5
#: Manual groups with this share of the IV of automatic ones have followed the same luck.
AS_FITTED = 0.8
#: The month explains this share of the spread in a clock's WOE: the first if it has no power within a month.
CLOCK_SHARES = 0.5, 0.8
#: A column of years or months is a clock if it spans at most this many years.
RECENT_YEARS = 20
#: A bin has faded if it had this share of the earlier rows, has under this part of that now, and was due so many rows.
FADING = 0.01, 0.25, 30
_OF_A_THING = re.compile(
    r"(?i)birth|born|dob|buil[dt]|construct|vehicle|(^|[\W_])car|model|manufactur|found|since|出生"
)


def _power(bins: Sums, risks: Floats) -> Floats:
    """The slope of the bins' risks on the target. For a binary one it is the gap between the mean WOE of goods and
    of bads, which in training is the IV.
    """
    whole = bins.sum()
    return ratio((bins.total - bins.weight * whole.mean[..., None]) @ risks, whole.spread)


def _by_month(variable: Variable, on_bins: BinCounts, options: Options) -> tuple[Floats, Sums, Floats, str]:
    """Effective rows and sums, both [month, bin], the bins' risks, and what a sentence calls them."""
    monthly, statistics = on_bins.by_month(), measured(on_bins, Options())[1]
    sums = monthly.sums() * statistics.effective
    return monthly.effective.sum(axis=2), sums, statistics.risks(variable, options), statistics.value_name


def overfitted(counts: Counts, options: Options, power: float, noise: Noise) -> Reason | None:
    """Whether groups of many levels lose most of their power on rows that they were not grouped on."""
    if counts.levels is None or len(counts.levels) <= MANY_LEVELS or options.order:
        return None
    if counts.layout.scale:  # sums cannot be dealt into folds, but what chance adds to them is known
        kept = 1 - noise.freedom * noise.unit / power
        return Cause.OVERFITTED.reason(len(counts.levels), max(kept, 0)) if kept < HOLDS else None
    if options.groups:
        options = resolve(Options(type="categorical", special=options.special), None, counts.name)
    tally = counts.by_level()
    rows, units = tally.rows[0, :, :UNLABELLED].ravel(), tally.units[0, :, :UNLABELLED].ravel()
    values = np.append(np.arange(len(counts.levels)), np.nan).repeat(UNLABELLED)
    cells, layout = np.tile([GOOD, BAD], len(counts.levels) + 1), Layout(weighting=counts.layout.weighting)

    def part(taken: np.ndarray) -> Counts:
        weights = None if counts.units is None else np.rint(units * taken / np.maximum(rows, 1))
        return Counts(counts.name, values, cells, taken, weights, counts.levels, layout)

    random, left, fitted, held = np.random.RandomState(0), rows, [], []  # NumPy keeps this generator's draws fixed
    for fold in range(FOLDS):
        out = random.binomial(left, 1 / (FOLDS - fold))
        left = left - out
        if found := try_fit(part(rows - out), options):
            fitted.append(iv(*found.counts.effective[0, :, [GOOD, BAD]]))
            risks = found.ordered.statistics.risks(found.variable, options)
            held.append(np.nan_to_num(_power(part(out).on(found.variable).sums()[0], risks)))
    if not sum(fitted) or sum(held) >= HOLDS * sum(fitted):
        return None
    whole = try_fit(part(rows), options)
    if whole and power < AS_FITTED * iv(*whole.counts.effective[0, :, [GOOD, BAD]]):
        return None
    return Cause.OVERFITTED.reason(np.count_nonzero(tally.rows[0, :-1].any(axis=1)), max(sum(held) / sum(fitted), 0))


def clock(variable: Variable, counts: Counts, on_bins: BinCounts, options: Options) -> Reason | None:
    """Whether its bin tells when a loan was made, so that all future applicants would share one."""
    if (found := _calendar(counts)) or len(counts.layout.months) < 2:
        return found
    rows, sums, risks, name = _by_month(variable, on_bins, options)
    spread = rows.sum(axis=0) @ (risks - shares(rows.sum(axis=0)) @ risks) ** 2
    within = np.nansum(rows * (risks - (shares(rows) @ risks)[:, None]) ** 2)
    # Months of a few rows would seem to explain much by chance.
    loans, months = on_bins.rows.sum(), np.count_nonzero(rows.any(axis=1))
    explained = 1 - ratio(within * (loans - 1), spread * max(loans - months, 1))
    weights, whole = sums.sum().spread, sums.sum(axis=0)
    with np.errstate(invalid="ignore"):
        kept = ratio(np.nansum(weights * _power(sums, risks)) / max(weights.sum(), 1e-300), _power(whole, risks))
    is_clock = explained >= CLOCK_SHARES[bool(kept >= HOLDS * (1 - explained))]
    if is_clock:
        return Cause.CLOCK.reason(f"the month explains {explained:.0%} of the spread in its {name}")
    gone = _faded(on_bins)[0]
    if gone.any() and _power(whole * ~gone, risks) < (1 - HOLDS) ** 2 * _power(whole, risks):
        return Cause.CLOCK.reason("nearly all its power comes from bins that only early loans are in")
    return None


def _faded(on_bins: BinCounts) -> tuple[Flags, Floats]:
    """The bins that have all but emptied, and each bin's share of the earlier and of the later half of the rows."""
    rows = on_bins.by_month().effective.sum(axis=2)
    is_late = shares(rows.sum(axis=1)).cumsum() > 0.5
    halves = np.array([rows[~is_late].sum(axis=0), rows[is_late].sum(axis=0)])
    early, late = parts = np.nan_to_num(shares(halves))
    return (early >= FADING[0]) & (late < FADING[1] * early) & (early * halves[1].sum() >= FADING[2]), parts


def faded_bins(variable: Variable, on_bins: BinCounts) -> tuple[tuple[Bin, ...], str]:
    """The bins whose WOE rests on a kind of applicant, or of data, that is no longer met, and a caution about them."""
    if len(on_bins.layout.months) < 2:
        return (), ""
    gone, (early, late) = _faded(on_bins)
    found = [
        f"{b.label} has fallen from {early[i]:.1%} to {late[i]:.1%}" for i, b in enumerate(variable.bins) if gone[i]
    ]
    advice = "of the rows, between the earlier and the later half. Check for an old code or an old policy"
    caution = f"In {variable.name}, the bin {', and '.join(found)} {advice}" if found else ""
    return tuple(compress(variable.bins, gone)), caution


def _calendar(counts: Counts) -> Reason | None:
    if np.isnan(ends := counts.ends()).any() or _OF_A_THING.search(counts.name):
        return None
    if counts.levels is None and not all(year_of(number_text(end)) for end in ends):
        return None
    distinct = (value for piece in counts.pieces() for value in np.unique(piece.values[~np.isnan(piece.values)]))
    years = {year_of(counts.levels[int(value)] if counts.levels else number_text(value)) for value in distinct}
    if 0 in years or max(years) - min(years) > RECENT_YEARS:
        return None
    return Cause.CLOCK.reason(f"its values are times from {min(years)} to {max(years)}")


def unstable(variable: Variable, on_bins: BinCounts, periods: Columns, options: Options, level: float) -> Reason | None:
    """Whether its population has shifted in the latest month, and its WOE does not hold for the new one."""
    last = np.flatnonzero(periods["rows"])[-1]
    if periods["psi_status"][last] != "alert":
        return None
    shift = Cause.UNSTABLE.reason
    psi, month, (rows, sums, risks, name) = (
        periods["psi"][last],
        periods["period"][last],
        _by_month(variable, on_bins, options),
    )
    if shares(rows[last])[variable.missing_bin] > 0.99 and not variable.bins[variable.missing_bin].with_missing:
        return shift(psi, month, "it is no longer filled in")
    # The new population is that of the last run of shifted months.
    first = last - int(np.append(periods["psi_status"][last::-1] == "ok", True).argmax()) + 1
    new = sums[first:].sum(axis=0)
    everyone = shares(new.weight)
    due = everyone @ risks**2 - (everyone @ risks) ** 2  # about the power that it would have there if it held
    with np.errstate(divide="ignore", invalid="ignore"):
        kept, error = _power(new, risks) / due, np.sqrt(1 / new.sum().spread / due)
    if kept < HOLDS and ndtr((kept - 1) / error) < level:
        return shift(psi, month, f"its {name} keeps {max(kept, 0):.0%} of its power since the shift")
    return None
