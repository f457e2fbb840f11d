"""What monitoring finds, and accepting it."""

import shlex
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum

from binloom.model import Model


class Level(StrEnum):
    """The worst first. Only an alert means that someone must act."""

    ALERT = "alert"
    ACCEPTED = "accepted"
    WATCH = "watch"
    NOTE = "note"


class Kind(StrEnum):
    """In the order of the three questions, and within each the worst first. The codes are stored."""

    # Is the data whole?
    STALE = "stale"
    MISSING_MONTHS = "missing_months"
    CUT_OFF = "cut_off"
    DOUBLED = "doubled"
    NO_OUTCOMES = "no_outcomes"
    NO_BADS = "no_bads"
    OTHER_UNIT = "other_unit"
    ABSENT = "absent"
    STRAY_ROWS = "stray_rows"
    OUTCOMES_BEHIND = "outcomes_behind"
    # Does the model still work?
    GINI = "gini"
    RANK_CORRELATION = "rank_correlation"
    BAD_RATE = "bad_rate"
    MEAN = "mean"
    SCORE_BANDS = "score_bands"
    GRADES = "grades"
    RANKING = "ranking"
    WOE_DRIFT = "woe_drift"
    MEAN_DRIFT = "mean_drift"
    RULE_LIFT = "rule_lift"
    RULE_HITS = "rule_hits"
    # Has the population moved?
    SCORE_SHIFT = "score_shift"
    SHIFT = "shift"
    NOT_CONSTANT = "not_constant"
    # How far each question could be answered.
    SUMMARY = "summary"


#: The findings on the score as a whole: that it ranks worse, and that it misses the level.
OF_RANKING = Kind.GINI, Kind.RANK_CORRELATION
OF_SCORE = *OF_RANKING, Kind.BAD_RATE, Kind.MEAN


@dataclass(frozen=True)
class Finding:
    """Its words name no level or other cell, since they are sent to Prefect."""

    level: Level
    kind: Kind
    #: What `binloom ack` takes: a month, a variable, a rule, or a word such as gini.
    name: str
    title: str
    advice: str
    #: The first month of the unbroken run in which it has held.
    since: str = ""
    size: float = 1.0
    #: Once it is accepted, it comes back above this size.
    worse_at: float = 1.0
    #: The version that it is measured against. 0 for a fault in the data.
    reference: int = 0

    @property
    def gravity(self) -> tuple[int, int, float, str]:
        return list(Level).index(self.level), list(Kind).index(self.kind), -self.size, self.name


class Ack(Model):
    """That someone accepted an alert. One with no kind accepts any fault of the month that it names."""

    name: str
    kind: Kind | None = None
    worse_at: float | None = None
    reference: int = 0
    #: The version that was being monitored, and its latest month.
    version: int | None = None
    period: str = ""
    when: str
    who: str
    why: str

    def covers(self, finding: Finding, version: int | None) -> bool:
        """An alert that was cured and came back is a new one. A shift from one population outlives a promotion."""
        if (self.name, self.reference) != (finding.name, finding.reference) or self.kind not in (None, finding.kind):
            return False
        goes_on = finding.since <= self.period or (self.kind is Kind.SHIFT and self.version != version)
        return self.worse_at is None or (goes_on and finding.size <= self.worse_at)


def accepted(finding: Finding, acks: Iterable[Ack], version: int | None = None) -> Finding:
    """The finding, as accepted if it is an alert that one of `acks` covers."""
    covering = [ack for ack in acks if finding.level is Level.ALERT and ack.covers(finding, version)]
    if not covering:
        return finding
    ack = covering[-1]
    return replace(finding, level=Level.ACCEPTED, advice=f"Accepted by {ack.who} on {ack.when[:10]}: {ack.why}")


def ack_command(name: str) -> str:
    return f"binloom ack {shlex.quote(name)} --why TEXT"


REFIT = "Check the outcome feed and recent changes of policy. If the change is real, rebin on recent months."


def all_is_well(name: str, title: str) -> list[Finding]:
    return [Finding(Level.NOTE, Kind.SUMMARY, name, title, "That is within what chance and the limits allow.")]
