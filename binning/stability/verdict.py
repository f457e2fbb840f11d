"""The monitor's verdict on a version: is the data whole, does the model still work, and has the population moved?

It follows from the stored history and the acknowledgements alone, so a rerun gives the same one.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from binloom.binning.policy import MonitoringPolicy
from binloom.binning.stability import months as calendar
from binloom.binning.stability.development import Development
from binloom.binning.stability.findings import Ack, Finding, Kind, Level, accepted
from binloom.binning.stability.history import Binned, Tables, binned
from binloom.binning.stability.months import Month, month_name, month_number
from binloom.binning.stability.outcomes import outcome_findings
from binloom.binning.stability.population import population_findings
from binloom.binning.stability.review import Review


@dataclass(frozen=True)
class Verdict:
    #: The last real month.
    period: str
    #: The worst first.
    findings: list[Finding]

    @property
    def alerts(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.level is Level.ALERT]


def judge(
    made: Development, history: Tables, policy: MonitoringPolicy, acks: Sequence[Ack], as_of: str | None, maturity: int
) -> Verdict:
    """As of the end of a month, or else of the last one in the history."""
    months, strays = _real_and_stray(_months(made, history, as_of))
    # Maturity counts back from the data's own last month, since the loans of a stale extract have not aged.
    last_mature = month_name(month_number(months[-1].period) - maturity)
    months = [month if month.period <= last_mature else replace(month, labelled=0, due=False) for month in months]
    periods, is_dated = [month.period for month in months if month.judged], len(made.months) > 0
    faults = calendar.month_faults(months, policy, acks)
    faults = [(fault, spoiled) for fault, spoiled in faults if is_dated or fault.kind is not Kind.MISSING_MONTHS]
    found = [*(stray_rows(month.period, month.rows) for month in strays), *(fault for fault, _ in faults)]
    if as_of and is_dated:
        found += calendar.stale(months[-1].period, as_of)
    whole, labelled, dead = _usable(months, faults, history, last_mature)
    if maturity:
        reached = max([made.last_labelled, *labelled, *dead])
        found += calendar.outcomes_behind([month.period for month in months if reached < month.period <= last_mature])
    counts = binned(history["monitoring_bins"], whole, {v.name: len(v.bins) for v in made.spec.variables})
    empty = {name: empty_months(made, name, counts[name]) for name in counts}
    absences = [accepted(fault, acks) for fault in _absences(made, whole, empty)]
    blind = [empty[fault.name] for fault in absences if fault.level is Level.ALERT and fault.name in made.scored]
    review = Review(
        made=made,
        history=history,
        policy=policy,
        months=np.array(whole, object),
        counts=counts,
        empty=empty,
        new=_after(whole, set(whole), max(made.months.index, default="")),
        mature=_after(whole, labelled, made.last_labelled),
        scored=~np.any([np.zeros(len(whole), bool), *blind], axis=0),
    )
    found += [*absences, *outcome_findings(review), *population_findings(review)] if whole else []
    findings = sorted((accepted(finding, acks, made.version) for finding in found), key=lambda finding: finding.gravity)
    return Verdict((periods or [month.period for month in strays] or [months[-1].period])[-1], findings)


def _real_and_stray(months: list[Month]) -> tuple[list[Month], list[Month]]:
    count = calendar.without_strays([month.rows for month in months])
    count = max(count, *(place + 1 for place, month in enumerate(months) if month.known_rows or not month.judged), 0)
    return months[:count], months[count:]


def _usable(
    months: list[Month], faults: list[tuple[Finding, list[str]]], history: Tables, last_mature: str
) -> tuple[list[str], set[str], set[str]]:
    """The months whose rows can be judged, those whose outcomes can, and those with a fault in their outcomes.

    A fault spoils no month for which the history kept the fuller results of an earlier run.
    """
    stored, of_outcomes = history["monitoring_months"], (Kind.NO_OUTCOMES, Kind.NO_BADS)
    kept_rows = set(stored["period"][stored["rows"] > stored["offered"]])
    kept_outcomes = set(stored["period"][stored["labelled"] > stored["offered_labelled"]])
    open_faults = [spoiled for fault, spoiled in faults if fault.level is Level.ALERT and fault.kind not in of_outcomes]
    unsound = {period for spoiled in open_faults for period in spoiled} - kept_rows
    dead = {period for fault, spoiled in faults if fault.kind in of_outcomes for period in spoiled}
    labelled = {month.period for month in months if month.labelled} - dead
    labelled |= {period for period in kept_outcomes if period <= last_mature}
    return [month.period for month in months if month.judged and month.period not in unsound], labelled, dead


def stray_rows(period: str, rows: int) -> Finding:
    title = f"{rows:,} stray rows are dated {period}, and were not judged"
    return Finding(Level.WATCH, Kind.STRAY_ROWS, period, title, "Check their dates, or wait for the rest of the month.")


def empty_months(made: Development, name: str, counts: Binned) -> np.ndarray:
    """The months in which a variable has no value at all, though it had in training."""
    missing, training = made.spec.variable(name).missing_bin, made.baselines[name].rows
    rows, share = counts.rows.sum(axis=1), training[missing] / training.sum()
    return np.array(
        [
            found == total and calendar.is_dead_feed(share, total)
            for found, total in zip(counts.rows[:, missing], rows, strict=True)
        ],
        bool,
    )


def _months(made: Development, history: Tables, as_of: str | None) -> list[Month]:
    """The training months and the monitored ones, in order. A month that is both is taken as it was monitored."""
    months = {
        str(period): Month(str(period), rows, labelled, judged=False)
        for period, rows, labelled in made.months.itertuples()
    }
    for row in history["monitoring_months"].to_dict("records"):
        trained = months[row["period"]].rows if row["period"] in months else 0
        known = max(trained, row["rows"] if row["rows"] > row["offered"] else 0)
        bads = "non_zeros" if made.spec.is_continuous else "bads"
        facts = {"repeats": row["repeats"], "due": row["due"], "is_continuous": made.spec.is_continuous}
        facts |= {"bads": row[bads], "expected_bads": row[f"expected_{bads}"]}
        facts["known_share"] = max(
            row["labelled"] / row["rows"], months[row["period"]].labelled / trained if trained else 0
        )
        month = Month(row["period"], row["offered"], row["offered_labelled"], known, **facts)
        # An extract may begin in the middle of a month that training had whole.
        is_opening = row["period"] == history["monitoring_months"]["period"].iloc[0] and row["period"] < max(
            months, default=""
        )
        months[month.period] = replace(month, known_rows=1) if is_opening else month
    return [months[period] for period in sorted(months) if as_of is None or period <= as_of]


def _after(months: Sequence[str], usable: set[str], trained_until: str) -> np.ndarray:
    """The usable months that training did not see or, if it saw them all, the last of them."""
    chosen = {month for month in usable if month > trained_until} or {max(usable, default="")}
    return np.array([month in chosen for month in months], bool)


def _absences(made: Development, months: Sequence[str], empty: Mapping[str, np.ndarray]) -> Iterator[Finding]:
    """A variable that was empty in a training month is no news, unless that month is the last."""
    is_news = _after(months, set(months), max(made.months.index, default=""))
    for name, flags in empty.items():
        if len(places := np.flatnonzero(flags & is_news)):
            last_run = places[np.flatnonzero(np.diff(places, prepend=-2) > 1)[-1]]
            yield calendar.absent(name, [months[place] for place in places.tolist()], months[int(last_run)])
