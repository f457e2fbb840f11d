"""The whole months of a version's history, laid out for the questions about its model and its population."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from binloom.binning.fit.counts import Flags, Floats
from binloom.binning.policy import MonitoringPolicy
from binloom.binning.stability.development import Development
from binloom.binning.stability.evidence import Course
from binloom.binning.stability.findings import Finding, Kind
from binloom.binning.stability.history import Binned, Tables


@dataclass(frozen=True)
class Review:
    """Every array has an item per month."""

    made: Development
    history: Tables
    policy: MonitoringPolicy
    months: np.ndarray
    counts: Mapping[str, Binned]
    #: Where each variable has no values.
    empty: Mapping[str, Flags]
    #: The months whose population is judged, and those whose outcomes are.
    new: Flags
    mature: Flags
    #: The months in which the score has all its variables.
    scored: Flags

    @cached_property
    def by_variable(self) -> dict[str, pd.DataFrame]:
        """Each variable's rows of the monitoring table."""
        return {str(name): rows for name, rows in self.history["monitoring"].groupby("variable")}

    @property
    def is_in_sample(self) -> bool:
        """Whether the outcomes that are judged are those of training's last month, for want of later ones."""
        return bool(self.mature.any() and self.months[self.mature][-1] <= self.made.last_labelled)

    def columns(self, table: pd.DataFrame, chosen: Flags, *names: str) -> Floats:
        """Of a table with a row per month, indexed [column, chosen month]. NaN where it has no row."""
        places = pd.Index(table["period"]).get_indexer(self.months[chosen])
        return np.array([np.append(table[name].to_numpy(np.float64), np.nan)[places] for name in names])

    def finding(
        self, course: Course, kind: Kind, name: str, words: Callable[[int, str], str], advice: str, tests: int = 1
    ) -> list[Finding]:
        return course.finding(kind, name, words, advice, self.made.version, self.policy.significance, tests)

    def tests(self, name: str) -> int:
        """How many variables share the chance of a false alert with this one, or 0 if it can raise none."""
        return len(self.made.used) if name in self.made.used else 0
