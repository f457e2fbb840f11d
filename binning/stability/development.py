"""What a version leads us to expect of later months, from the tables that were built with it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import ndtri

from binloom.binning.fit.baseline import Baseline
from binloom.binning.fit.counts import BAD, Floats
from binloom.binning.fit.metrics import gini_error, shares
from binloom.binning.fit.statistics import Continuous
from binloom.binning.fit.sums import Moments
from binloom.binning.scorecard.performance import strictest
from binloom.binning.spec import Spec, columns_of
from binloom.binning.tables.types import AMOUNT

#: With no scorecard, a variable carries signal if its IV is over its noise floor and at least this.
SIGNAL_IV = 0.02


@dataclass(frozen=True)
class Origin:
    """The version in which a variable's edges were first cut, and its effective training rows in each bin."""

    version: int
    rows: Floats


@dataclass(frozen=True)
class Development:
    version: int
    spec: Spec
    tables: Mapping[str, pd.DataFrame]
    #: The last month with outcomes.
    last_labelled: str = ""
    #: For each variable whose edges are older than this version.
    origins: Mapping[str, Origin] = field(default_factory=dict)
    #: The columns that the user's own rules test, in lower case.
    live_columns: frozenset[str] = frozenset()

    @cached_property
    def baselines(self) -> dict[str, Baseline]:
        stored = dict(iter(self.tables["baseline"].groupby("variable")))
        return {variable.name: Baseline.from_table(variable, stored[variable.name]) for variable in self.spec.variables}

    @cached_property
    def bands(self) -> Baseline:
        """That of the score. Its name gives way to a variable's."""
        assert self.spec.scorecard and self.spec.scorecard.bands
        bands = self.spec.scorecard.bands
        named = bands.model_copy(update={"name": "(score)"}) if bands.name in self.spec.by_name else bands
        return Baseline.from_table(named, self.tables["score_baseline"])

    @cached_property
    def classes(self) -> Floats:
        """The effective goods and bads of training."""
        return next(iter(self.baselines.values())).counts[:, :2].sum(axis=0)

    @property
    def bad_rate(self) -> float:
        return float(self.classes[BAD] / self.classes.sum())

    @cached_property
    def target(self) -> Moments:
        """Of a continuous target, over all training rows, with any outliers capped."""
        return next(iter(self.baselines.values())).moments.whole.at(0)

    @cached_property
    def powers(self) -> pd.DataFrame:
        """Each variable's `iv` and `noise_floor`. Shares of variance are put on the scale of IV."""
        table = self.variables
        if not self.spec.is_continuous:
            return table[["iv", "noise_floor"]]
        explained = table["capped_explained"].fillna(table["explained"])
        return table[["noise_floor"]].assign(iv=explained) / Continuous.per_iv

    @property
    def log_odds_unit(self) -> float:
        """The move in the score that amounts to one unit of log-odds."""
        card = self.spec.scorecard
        assert card
        return float(np.sqrt(self.target.variance * Continuous.per_iv)) if card.link == "identity" else abs(card.factor)

    @property
    def output(self) -> str:
        """What a sentence calls the sum of the model's terms."""
        return "prediction" if self.spec.is_continuous else "score"

    def moved(self, shift: float) -> str:
        """A move in the mean score, in words."""
        link = self.spec.scorecard and self.spec.scorecard.link
        if link == "identity":
            return ("+" if shift >= 0 else "") + AMOUNT.rounded(shift)
        return f"{shift:+.2f} in log-odds" if link else f"{shift:+.1f} points"

    @cached_property
    def gini(self) -> tuple[float, float]:
        """The scorecard's Gini, held out where there is such a figure, and its standard error."""
        gini, rows = strictest(self.tables["performance"])[["gini", "rows"]]
        return gini, float(gini_error(gini, rows * (1 - self.bad_rate), rows * self.bad_rate))

    @property
    def least_slope(self) -> float:
        """The least share of the spread in the score's log-odds that its held-out Gini promises will hold.

        A score that was fitted on few bads is too sure of itself. That is no news when new loans show it.
        """
        (gini, error), fitted = self.gini, self.tables["performance"]["gini"].iloc[0]
        held, hoped = ndtri((1 + np.clip([gini - 2 * error, fitted], 0.01, 0.99)) / 2)
        return min(held / hoped, 1)

    @cached_property
    def months(self) -> pd.DataFrame:
        """The rows and labelled rows of each training month."""
        periods = (
            self.tables["periods"] if "periods" in self.tables else pd.DataFrame(columns=["period", "rows", "labelled"])
        )
        return periods.drop_duplicates("period").set_index("period")[["rows", "labelled"]]

    @cached_property
    def variables(self) -> pd.DataFrame:
        return self.tables["variables"].set_index("variable")

    @cached_property
    def rules(self) -> pd.DataFrame:
        """The training figures of the rules in force, by name: the user's own, and those of the chosen set."""
        parts = [self.tables["rules"].query("in_set")] if "rules" in self.tables else []
        parts += [self.tables["live_rules"]] if "live_rules" in self.tables else []
        return pd.concat(parts).set_index("rule") if parts else pd.DataFrame()

    @cached_property
    def points(self) -> dict[str, Floats]:
        """Each bin's points, for each variable of the scorecard."""
        card = self.spec.scorecard
        return {term.variable: np.array(term.points) / 10**card.decimals for term in card.terms} if card else {}

    @cached_property
    def scored(self) -> set[str]:
        """The variables that the score rests on: alone, in a pair or in an interaction."""
        return {*self.points, *columns_of(map(self.spec.variable, self.points))} & self.spec.by_name.keys()

    @cached_property
    def shares(self) -> dict[str, Floats]:
        """Each bin's share of the training rows, for each term of the scorecard."""
        lines = self.tables["scorecard"].groupby("variable")["share"]
        return {
            n: shares(self.baselines[n].rows) if n in self.baselines else lines.get_group(n).to_numpy()
            for n in self.points
        }

    @cached_property
    def weights(self) -> dict[str, float]:
        """Each scorecard variable's share of the gap between the mean scores of goods and bads."""
        terms = self.spec.scorecard.terms if self.spec.scorecard else ()
        gaps = {t.variable: abs(t.coefficient) * self.powers["iv"].get(t.variable, 0) for t in terms}
        gaps = gaps if any(gaps.values()) else dict.fromkeys(gaps, 1)
        return {name: gap / sum(gaps.values()) for name, gap in gaps.items()}

    @cached_property
    def in_rules(self) -> set[str]:
        tested = {name for name in self.spec.by_name if name.casefold() in self.live_columns}
        return tested | {
            part.variable for rule in self.spec.rules if rule.name in self.rules.index for part in rule.parts
        }

    @cached_property
    def used(self) -> set[str]:
        """The variables that can raise an alert."""
        table = self.powers
        signal = table.index[(table["iv"] >= SIGNAL_IV) & (table["iv"] > table["noise_floor"])]
        return self.in_rules | set(self.scored or signal)
