"""The faults in the data that stop a rebin: the same as the monitor's, so that no version is fitted on them."""

from collections.abc import Iterator, Mapping, Sequence

from binloom.binning.fit.counts import BAD, UNLABELLED
from binloom.binning.fit.screen import Profile
from binloom.binning.stability import months as calendar
from binloom.binning.stability.findings import Ack, Finding, Kind, Level, accepted, ack_command
from binloom.binning.stability.months import Month, month_name, month_number
from binloom.settings import Settings
from binloom.sql.conditions import condition_columns
from binloom.sql.database import Database
from binloom.sql.months import empty_months, repeated_rows, target_sizes
from binloom.sql.window import Window
from binloom.store import Version
from binloom.validation.checks import Check


def month_checks(
    db: Database,
    settings: Settings,
    window: Window,
    now: int,
    figures: Mapping[str, Profile],
    champion: Version | None,
    acks: Sequence[Ack],
) -> list[Check]:
    """`now` is the month that maturity counts back from, and `figures` has the profile of each candidate variable."""
    if not settings.period or not window.months:
        return []
    repeats = {} if settings.id else repeated_rows(db, window, None, list(figures), 0)
    rate = window.outcomes[:, BAD].sum() / max(window.outcomes[:, :UNLABELLED].sum(), 1)
    months = []
    for number, (goods, bads, unlabelled) in zip(window.months, window.outcomes.tolist(), strict=True):
        due, labelled = 0 < settings.maturity <= now - number, goods + bads
        months.append(
            Month(
                month_name(number),
                labelled + unlabelled,
                labelled,
                0,
                repeats.get(number, 0),
                due,
                bads,
                rate * labelled,
                is_continuous=settings.is_continuous,
            )
        )
    faults = [fault for fault, _ in calendar.month_faults(months, settings.monitoring, acks, hindsight=True)]
    if settings.period.casefold() in map(str.casefold, condition_columns(settings.where)):  # months left out on purpose
        faults = [fault for fault in faults if fault.kind is not Kind.MISSING_MONTHS]
    if settings.is_continuous:
        faults += (accepted(fault, acks) for fault in calendar.other_units(target_sizes(db)))
    advice = {fault: f"{fault.advice} If it is as it should be: {ack_command(fault.name)}" for fault in faults}
    others = [*calendar.stale(months[-1].period, month_name(now))] if settings.as_of else []
    others += (
        accepted(fault, acks) for fault in (_absences(db, settings, window, figures, champion) if champion else ())
    )
    checks = [
        Check(
            "whole months",
            fault.name if fault.kind is Kind.ABSENT else settings.period,
            1,
            f"{fault.title}. {advice.get(fault, fault.advice)}",
            most=0,
        )
        for fault in sorted([*faults, *others], key=lambda fault: fault.gravity)
        if fault.level is Level.ALERT
    ]
    return checks or [Check("whole months", settings.period, 0, f"{len(months):,} months have no open fault", most=0)]


def _absences(
    db: Database, settings: Settings, window: Window, figures: Mapping[str, Profile], champion: Version
) -> Iterator[Finding]:
    """The champion's variables that have no values in a month that it never saw, or in the last."""
    trained_until = max(champion.manifest.data.layout.months, default="0000-01")
    first = min(month_number(trained_until) + 1, window.months[-1])
    smallest = min(
        rows for month, rows in zip(window.months, window.outcomes.sum(axis=1), strict=True) if month >= first
    )
    aside = {name.casefold() for name in (*settings.exclude, *settings.roles.values())}
    withdrawn = champion.spec.derived_by_name.keys() - settings.derive.keys()
    names = [name for name in champion.spec.binnings if name.casefold() not in aside and name not in withdrawn]
    unprofiled = window.outcomes.sum() - min((found.rows for found in figures.values()), default=0)  # in samples
    missing = {name: found.rows - found.present + unprofiled for name, found in figures.items()}
    suspects = [name for name in names if missing.get(name, 0) >= smallest]
    empty, shares = (
        empty_months(db, suspects, first),
        champion.table("variables").set_index("variable")["missing_share"].fillna(0),
    )
    for name in names:
        periods = [period for period, rows in empty.get(name, ()) if calendar.is_dead_feed(shares[name], rows)]
        if name not in figures:
            periods = [month_name(month) for month in window.months if month >= first]
        if periods:
            yield calendar.absent(name, periods, periods[0])
