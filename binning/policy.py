"""Settings for what follows the binning of a variable: monitoring, rebinning, rules and the scorecard."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, field_validator, model_validator

from binloom.model import Model

Share = Annotated[float, Field(ge=0, le=1)]
Chance = Annotated[float, Field(gt=0, lt=1)]


class MonitoringPolicy(Model):
    """A status needs both its size and `significance`, so that small months do not cry wolf."""

    watch: PositiveFloat = 0.1
    alert: PositiveFloat = 0.25
    drift_watch: PositiveFloat = 0.05
    drift_alert: PositiveFloat = 0.1
    #: The share of its Gini that the score may lose, and the factor by which the bad rate may miss the expected one.
    gini_drop: Chance = 0.2
    bad_rate_factor: float = Field(1.5, gt=1)
    #: How far a continuous target's mean may miss the predicted one: as a share of it, or of its deviation if less.
    mean_gap: PositiveFloat = 0.2
    #: A month is cut off if it has under this share of the usual rows.
    min_volume: Share = 0.35
    #: Mature months are pooled until they have this many bads or, with a continuous target, outcomes.
    min_bads: PositiveInt = 100
    significance: Chance = 0.001


class RebinningPolicy(Model):
    #: New edges must add this much IV on held-out rows, and this share of the variable's IV.
    min_gain: float = Field(0.005, ge=0)
    min_gain_share: Share = 0.05
    #: WOE is re-estimated when its drift reaches this.
    min_drift: float = Field(0.005, ge=0)
    #: For a recut it is shared among all variables and contests. For a refresh it is each variable's.
    significance: Chance = 0.01
    auto_promote: bool = False


class RulePolicy(Model):
    screen: tuple[Share, Share] = (0.01, 0.03)
    min_lift: float = Field(3.0, ge=1)
    cap: Share = 0.05
    score_cap: Share = 0.2
    #: The least Lift on held-out rows, and the least that a rule must add to a rule set.
    confirm_lift: float = Field(2.0, ge=1)
    significance: Chance = 0.05
    budget: Share = 0.1
    max_conditions: int = Field(2, ge=1, le=2)
    amount: str | None = None
    #: The rules in force today: a SQL condition by name.
    live: dict[str, str] = {}

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if not self.screen[0] < self.screen[1] or not self.screen[0] < min(self.cap, self.score_cap):
            raise ValueError("the first share of screen must be under its second, and under both caps.")
        return self


class ScorecardPolicy(Model):
    #: woe gives each variable one coefficient, and joint gives each bin its own points.
    fit: Literal["woe", "joint"] = "woe"
    interactions: int = Field(0, ge=0, le=50)
    base_score: float = 600
    base_odds: PositiveFloat = 50
    pdo: PositiveFloat = 20
    decimals: int = Field(2, ge=0, le=4)
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    only: Annotated[tuple[str, ...], Field(min_length=1)] | None = None
    max_p_value: float = Field(0.05, gt=0, le=1)
    min_iv: float = Field(0.0, ge=0)
    max_missing: Share = 0.95
    max_correlation: Share = 0.9
    max_vif: float = Field(10, gt=1)
    max_variables: PositiveInt = 100
    max_rows: PositiveInt = 1_000_000
    #: The approval rate at which the swap set is counted.
    approval: Chance = 0.8
    #: The mean PD that the training applicants are to have.
    bad_rate: Chance | None = None
    #: The highest PD of each grade.
    grades: dict[str, Annotated[float, Field(gt=0, le=1)]] = {}

    @model_validator(mode="before")
    @classmethod
    def _weak_variables_too(cls, keys: Any) -> Any:
        """A joint fit shrinks a weak variable, which does better than to leave it out."""
        return {"max_p_value": 0.5} | keys if isinstance(keys, dict) and keys.get("fit") == "joint" else keys

    @field_validator("include", "exclude", "only", mode="before")
    @classmethod
    def _names(cls, names: Any) -> Any:
        return (
            None
            if names is None
            else tuple(dict.fromkeys(map(str, names if isinstance(names, list | tuple) else [names])))
        )

    @field_validator("grades", mode="before")
    @classmethod
    def _named_grades(cls, grades: Any) -> Any:
        return {str(name): bound for name, bound in grades.items()} if isinstance(grades, dict) else grades

    @field_validator("grades")
    @classmethod
    def _master_scale(cls, grades: dict[str, float]) -> dict[str, float]:
        if any(safer >= riskier for safer, riskier in pairwise(grades.values())) or max(grades.values(), default=1) < 1:
            raise ValueError("give each grade's highest PD, rising and ending in 1, as in {A: 0.005, B: 0.02, C: 1}.")
        return grades

    @model_validator(mode="after")
    def _one_fate(self) -> Self:
        folded = {
            key: {name.casefold(): name for name in getattr(self, key) or ()} for key in ("include", "only", "exclude")
        }
        for key in ("include", "only"):
            for name in folded[key].keys() & folded["exclude"]:
                raise ValueError(f"{folded[key][name]!r} is in both {key} and exclude.")
        for name in folded["include"].keys() - folded["only"] if self.only else ():
            raise ValueError(f"{folded['include'][name]!r} is in include, but not in only.")
        if self.pdo * 10**self.decimals < 5:
            raise ValueError(
                f"with pdo {self.pdo:g}, rounding to {self.decimals} decimals would damage the score. Raise either."
            )
        if len(self.forced) > self.max_variables:
            raise ValueError(
                f"{len(self.forced)} variables are named, which is over max_variables {self.max_variables}."
            )
        return self

    @property
    def for_classes(self) -> list[str]:
        """The keys that are set, and that only a binary target can use."""
        scaling = ("base_score", "base_odds", "pdo", "decimals", "approval", "bad_rate", "grades")
        fields = ScorecardPolicy.model_fields
        return [key for key in (*scaling, "min_iv", "fit", "interactions") if getattr(self, key) != fields[key].default]

    @property
    def forced(self) -> tuple[str, ...]:
        """The variables that are in the scorecard whatever the tests say."""
        return self.only or self.include


@dataclass(frozen=True)
class Policies:
    """What the engine is to do besides binning. None leaves a part out."""

    #: Without it there are no baselines to monitor against, which saves a pass over each variable's counts.
    monitoring: MonitoringPolicy | None = None
    rebinning: RebinningPolicy = field(default_factory=RebinningPolicy)
    rules: RulePolicy | None = None
    scorecard: ScorecardPolicy | None = None
    #: The variables that are another model's score, whose rules may reject up to `score_cap`.
    model_scores: tuple[str, ...] = ()
    #: The two variables of each pair, by its name.
    pairs: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    #: Columns that were never read, and that `scorecard.exclude` may name all the same.
    excluded: tuple[str, ...] = ()

    @property
    def seeks_corners(self) -> bool:
        """Whether interactions or two-condition rules are wanted."""
        return bool(self.scorecard and self.scorecard.interactions) or bool(
            self.rules and self.rules.max_conditions > 1
        )
