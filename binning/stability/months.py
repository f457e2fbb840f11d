"""Is the data whole? Months that are missing, stale, cut off, doubled or without outcomes. `rebin` asks this too."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from statistics import median_low

import numpy as np

from binloom.binning.policy import MonitoringPolicy
from binloom.binning.stability.findings import Ack, Finding, Kind, Level, accepted

#: A month is judged against so many whole months before it. With fewer, it must fall under `FEW_MONTHS_VOLUME`.
RECENT, FEW_MONTHS_VOLUME = 3, 0.1
#: Under this many rows a month, one may be thin or empty by chance.
SMALL_BOOK = 30
#: A month has lost its outcomes if it has under this share of the usual share of labelled rows.
OUTCOME_SHARE = 0.2
#: No bads at all, where this many are due, has a chance under 1 in 100,000.
BADS_DUE = 12
REPEATED_SHARE = 0.01
#: A continuous target that moves by this factor has changed its unit.
OTHER_UNIT = 20

_FIX = "Fix the extract and run again."


def month_number(period: str) -> int:
    """Months are counted from January of year 0, so that they subtract."""
    return int(period[:4]) * 12 + int(period[5:]) - 1


def month_name(month: int) -> str:
    return f"{month // 12:04}-{month % 12 + 1:02}"


def span(periods: Sequence[str]) -> str:
    return periods[0] if len(periods) == 1 else f"{periods[0]} to {periods[-1]}"


@dataclass(frozen=True)
class Month:
    period: str
    rows: int
    labelled: int
    #: The most rows that an earlier run or the training data had for it.
    known_rows: int = 0
    #: Rows that repeat another row of the month.
    repeats: int = 0
    #: Whether its loans are old enough to have outcomes, and the data has a column for them.
    due: bool = False
    bads: float = 0.0
    expected_bads: float = 0.0
    #: The share of its rows that had an outcome in an earlier run or in the training data.
    known_share: float = 0.0
    #: False for a training month that is only there for later ones to be compared with.
    judged: bool = True
    #: What stands for its bads. With a continuous target they are the outcomes other than 0.
    is_continuous: bool = False


def are_stray(rows: int, usual: float) -> bool:
    """Whether so few rows are a slip in their dates, and no month at all."""
    return rows <= max(5, usual / 200) and rows < usual / 20


def without_strays(rows: Sequence[int]) -> int:
    """How many months are left once those at the end that hold only stray rows are taken off."""
    count = len(rows)
    while count > 1 and are_stray(rows[count - 1], max(rows[max(0, count - 1 - RECENT) : count - 1])):
        count -= 1
    return count


def is_dead_feed(missing_share: float, rows: int) -> bool:
    """Whether a variable that was missing this often in training cannot be missing by chance in all these rows."""
    return missing_share < 0.9 and max(missing_share, 0.5) ** rows < 1e-6


def stale(last: str, now: str) -> list[Finding]:
    """`last` is the data's last month, and `now` the last that had ended by as_of."""
    lacking = [month_name(month) for month in range(month_number(last) + 1, month_number(now) + 1)]
    if not lacking:
        return []
    title = f"The data is stale: it ends with {last}, and lacks {span(lacking)}"
    advice = f"Refresh the extract, or give --as-of {last}. Its young loans would pass for mature ones."
    return [Finding(Level.ALERT, Kind.STALE, "stale", title, advice, lacking[0], len(lacking), len(lacking))]


def month_faults(
    months: Sequence[Month], policy: MonitoringPolicy, acks: Sequence[Ack], hindsight: bool = False
) -> list[tuple[Finding, list[str]]]:
    """Each fault, with the months that it spoils. A month that is accepted counts as a usual one from then on.

    With `hindsight`, as for training data, a thin month passes if the months after it are as thin.
    """
    faults, whole = [], list[Month]()
    for place, month in enumerate(months):
        recent = whole[-RECENT:]
        later = [after.rows for after in months[place + 1 : place + 1 + RECENT]] if hindsight else []
        found = [accepted(fault, acks) for fault in _volume_faults(month, recent, later, policy) if month.judged]
        faults += [(fault, [month.period]) for fault in found]
        if place and month.judged and months[place - 1].judged:
            faults += [(accepted(gap, acks), []) for gap in _gap(months[place - 1].period, month.period, recent)]
        if all(fault.level is not Level.ALERT for fault in found):
            whole.append(month)
    return faults + [(accepted(fault, acks), spoiled) for fault, spoiled in _outcome_faults(whole)]


def _volume_faults(month: Month, recent: list[Month], later: list[int], policy: MonitoringPolicy) -> Iterator[Finding]:
    period, usual = month.period, month.known_rows or min((before.rows for before in recent), default=0)
    usual = min(usual, *later) if len(later) == RECENT and max(later) < usual else usual
    least = policy.min_volume if len(recent) == RECENT else min(policy.min_volume, FEW_MONTHS_VOLUME)
    if usual >= SMALL_BOOK and month.rows < least * usual:
        title = f"{period} is cut off: it has {month.rows:,} rows, where {usual:,} are usual"
        yield Finding(Level.ALERT, Kind.CUT_OFF, period, title, f"{_FIX} If it has not ended, give --as-of.", period)
    if month.repeats and month.repeats >= REPEATED_SHARE * month.rows:
        title = f"{period} is doubled: {month.repeats:,} of its {month.rows:,} rows repeat another"
        yield Finding(Level.ALERT, Kind.DOUBLED, period, title, _FIX, period)


def _gap(before: str, after: str, recent: list[Month]) -> Iterator[Finding]:
    """Only a book that has had loans in every month is expected to go on so."""
    lacking = [month_name(month) for month in range(month_number(before) + 1, month_number(after))]
    numbers = [month_number(month.period) for month in recent]
    is_monthly = len(recent) == RECENT and np.diff(numbers).min() == 1
    if lacking and is_monthly and min(month.rows for month in recent) >= SMALL_BOOK:
        title = f"The data has no rows for {span(lacking)}"
        yield Finding(Level.ALERT, Kind.MISSING_MONTHS, lacking[0], title, _FIX, lacking[0], len(lacking), len(lacking))


def _outcome_faults(months: list[Month]) -> Iterator[tuple[Finding, list[str]]]:
    """A run of months with a fault is one finding, named by its first."""
    shares = [max(month.known_share, month.labelled / max(month.rows, 1)) for month in months]
    least = OUTCOME_SHARE * np.median([share for share in shares if share] or [1])

    def fault(month: Month) -> Kind | None:
        if month.due and month.labelled < least * month.rows:
            return Kind.NO_OUTCOMES
        return Kind.NO_BADS if month.labelled and not month.bads else None

    for kind, group in groupby((month for month in months if month.judged), fault):
        run = list(group)
        periods, labelled = [month.period for month in run], sum(month.labelled for month in run)
        rows, due = sum(month.rows for month in run), sum(month.expected_bads for month in run)
        if kind is Kind.NO_OUTCOMES and rows >= SMALL_BOOK:
            title = f"The outcomes of {span(periods)} are lacking: {labelled:,} of {rows:,} mature loans have one"
        elif kind is Kind.NO_BADS and due >= BADS_DUE:
            bads = "outcomes other than 0" if run[0].is_continuous else "bads"
            title = f"There are no {bads} among the {labelled:,} loans of {span(periods)}, where {due:,.0f} were due"
        else:
            continue
        advice = "Check the feed of outcomes. If these loans are too young to have gone bad, raise maturity."
        yield Finding(Level.ALERT, kind, periods[0], title, advice, periods[0], len(run), len(run)), periods


def outcomes_behind(periods: Sequence[str]) -> list[Finding]:
    """`periods` are the mature months after the last that has outcomes."""
    if not periods:
        return []
    title = f"The loans of {span(periods)} are mature, but their outcomes have not been monitored"
    advice = "The model is not being judged on them. Monitor a file that has these months, with the target."
    return [Finding(Level.WATCH, Kind.OUTCOMES_BEHIND, "outcomes", title, advice, periods[0], len(periods))]


def other_units(sizes: Mapping[str, Sequence[float]]) -> Iterator[Finding]:
    """The months in which a continuous target is of quite another size than in most.

    `sizes` has some quantiles for each. A new unit moves them all, and a new mix of small and large values does not.
    """
    usual = np.array([median_low(quantile) for quantile in zip(*sizes.values(), strict=True)])
    for period, own in sizes.items():
        for word, factor in (("larger", min(own / usual)), ("smaller", min(usual / own))):
            if factor >= OTHER_UNIT:
                title = f"In {period} the target is about {factor:,.0f} times {word} than usual"
                advice = "Check its unit, such as percent for a fraction."
                yield Finding(Level.ALERT, Kind.OTHER_UNIT, period, title, advice, period)


def absent(name: str, periods: Sequence[str], since: str) -> Finding:
    advice = f"{_FIX} If it is gone for good, exclude it and rebin."
    return Finding(Level.ALERT, Kind.ABSENT, name, f"{name} is absent or empty in {span(periods)}", advice, since)
