"""Turning a figure's course over the months into a finding. An alert needs both size and evidence."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from binloom.binning.fit.counts import Flags, Floats
from binloom.binning.stability.findings import Finding, Kind, Level
from binloom.binning.stability.months import span

#: The most months that are pooled to reach enough bads.
MAX_POOL = 12


def pools(bads: Floats, least: float) -> Floats:
    """Which months are added up to judge each month, as 0 or 1, indexed [short or long pool, month, month].

    The short pool goes back until it has `least` bads. The long one is twice as long, so that a fault that one month
    only hints at is proved by the next.
    """
    months = np.arange(len(bads))
    running = np.concatenate([[0], bads.cumsum()])
    lengths = np.clip(months + 2 - running.searchsorted(running[1:] - least, "right"), 1, MAX_POOL)
    ages = months[:, None] - months
    return np.array([(ages >= 0) & (ages < times * lengths[:, None]) for times in (1, 2)], np.float64)


@dataclass(frozen=True)
class Course:
    """A figure in each of some months. Its size and p-value are indexed [pool, month], and a larger size is worse."""

    months: np.ndarray
    size: Floats
    p_value: Floats
    watch: float
    alert: float
    #: As `pools` gives them, or None where each month stands alone.
    pooled: Floats | None = None
    #: In which months it would matter enough for an alert, where its size alone does not say.
    matters: Flags | bool = True
    #: How far its size may move by chance in each month. An accepted alert must worsen by more than that.
    noise: Floats | None = None

    def finding(
        self,
        kind: Kind,
        name: str,
        words: Callable[[int, str], str],
        advice: str,
        reference: int,
        chance: float,
        tests: int,
    ) -> list[Finding]:
        """The finding as of the last month, if any. `words` gives the title, from a month's place and its pool.

        `chance` is shared among so many `tests`. With none, the figure can be no more than a watch. An alert lasts
        until its size is under `watch`.
        """
        size, p_value = np.atleast_2d(self.size), np.atleast_2d(self.p_value)
        raised = (
            ((size >= self.alert) & (p_value * tests < chance)).any(axis=0)
            & (size[0] >= self.watch)
            & (tests > 0)
            & self.matters
        )
        since, over = None, None
        for month in range(len(self.months)):
            if since is None and raised[month]:
                since = month
            elif since is not None and size[0, month] < self.watch:
                since, over = None, since
        known = np.flatnonzero(~np.isnan(size[0]))
        if not len(known):
            return []
        last = int(known[-1])
        if since is not None:
            lasting = f", and it has been in alert since {self.months[since]}" if since < last else ""
            level, shown, start, title = Level.ALERT, last, since, self.title(words, last) + lasting
        elif size[0, last] >= self.watch and (p_value[:, last] < chance).any():
            level, shown, start, title = Level.WATCH, last, last, self.title(words, last)
            advice = "Look at it again next month."
        elif over is not None:
            level, shown, start, title = Level.NOTE, over, over, f"{self.title(words, over)}. Later months are sound"
            advice = "Check that it was explained, and that the data of that month is right."
        else:
            return []
        now = float(size[0, shown])
        worse_at = max(now, self.alert) * 1.25 + self.watch / 2 + (0 if self.noise is None else self.noise[shown])
        return [Finding(level, kind, name, title, advice, self.months[start], now, worse_at, reference)]

    def title(self, words: Callable[[int, str], str], month: int) -> str:
        pool = [month] if self.pooled is None else np.flatnonzero(self.pooled[0, month]).tolist()
        return words(month, span([self.months[place] for place in pool]))
