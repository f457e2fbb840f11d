"""The one model behind the settings file, the flags and the flows' parameters."""

import calendar
import re
from datetime import date, datetime
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ByteSize,
    Field,
    NonNegativeInt,
    PositiveInt,
    field_validator,
    model_validator,
)

from binloom.binning.options import Options, Pairing, Pairs, check_target, resolve, resolve_pair, with_finer_bins
from binloom.binning.policy import MonitoringPolicy, RebinningPolicy, RulePolicy, ScorecardPolicy, Share
from binloom.binning.spec import TargetType
from binloom.binning.spec.inputs import tidy
from binloom.binning.spec.values import level_text
from binloom.errors import InputError
from binloom.model import Model
from binloom.settings.sources import ReadOptions, Source

Output = Literal["woe", "bin", "label", "points", "mean", "prediction"]


def listed(values: Any) -> list[Any]:
    """One value is as good as a list of one."""
    return list(values) if isinstance(values, list | tuple) else [values]


def local_folder(store: str) -> str:
    if scheme := re.match(r"(\w[\w+.-]+):/", store):
        raise InputError(f"A store is a folder on a local or mounted disk, not a {scheme[1]}:// address.")
    return store


Levels = Annotated[tuple[str, ...], BeforeValidator(lambda values: tuple(map(level_text, listed(values))))]
Names = Annotated[tuple[str, ...], BeforeValidator(lambda names: tuple(dict.fromkeys(map(str, listed(names)))))]


def _expressions(derive: Any) -> Any:
    if not isinstance(derive, dict) or not all(isinstance(sql, str) for sql in derive.values()):
        raise ValueError('give each name its SQL, as in {burden: "installment * 12 / annual_inc"}.')
    return {tidy(str(name)): sql for name, sql in derive.items()}


Expressions = Annotated[dict[str, str], BeforeValidator(lambda derive: _expressions({} if derive is None else derive))]


class Target(Model):
    column: str
    bad: Levels = ()
    good: Levels = ()
    type: TargetType = "binary"

    @property
    def is_continuous(self) -> bool:
        return self.type == "continuous"

    @model_validator(mode="after")
    def _apart(self) -> Self:
        if self.is_continuous and (self.bad or self.good):
            raise ValueError("a continuous target has no bad and good values. Remove them, or `type: continuous`.")
        if both := {v.casefold() for v in self.bad} & {v.casefold() for v in self.good}:
            raise ValueError(f"{min(both)!r} is listed as both bad and good.")
        return self


class VariableSettings(Options):
    """How to bin one variable, and the limits its data must keep."""

    range: tuple[float | None, float | None] | None = None
    levels: Levels | None = None
    max_missing: Share | None = None
    model_score: bool = False


class Checks(Model):
    min_rows: PositiveInt = 30
    suite: str | None = None  # a Great Expectations suite, as JSON


class Scoring(Model):
    output: Output = "woe"
    rules: bool = False
    #: Whether to mark, and gate on, the rows outside the version's `where`.
    scope: bool = True
    keep: Names = ()
    max_unseen_share: Share = 0.1
    max_unseen_rows: NonNegativeInt = 50


class Runner(Model):
    threads: PositiveInt | None = None
    dask: str | None = None


class Settings(Model):
    """docs/settings.md explains each key."""

    name: str | None = None
    data: Source | None = None
    scoring_data: Source | None = None
    store: Annotated[str, AfterValidator(local_folder)] = "binloom-store"
    read: ReadOptions = ReadOptions()

    target: Target | None = None
    id: str | None = None
    period: str | None = None
    weight: str | None = None
    count: str | None = None
    exclude: Names = ()
    #: Variables that are worked out from a row's own columns: a SQL expression by name.
    derive: Expressions = {}

    where: str | None = None
    #: SQL conditions, by name, for rows that nothing is fitted on.
    samples: dict[str, str] = {}
    as_of: date | None = None
    window: PositiveInt | None = None
    maturity: NonNegativeInt = 0
    holdout: float = Field(0.3, gt=0, le=0.5)

    binning: Options = Options()
    variables: dict[str, VariableSettings] = {}
    pairs: Pairs = ()
    checks: Checks = Checks()
    scoring: Scoring = Scoring()
    monitoring: MonitoringPolicy = MonitoringPolicy()
    rebinning: RebinningPolicy = RebinningPolicy()
    rules: RulePolicy | None = None
    scorecard: ScorecardPolicy | None = None

    runner: Runner = Runner()
    memory_limit: ByteSize = Field(ByteSize(3 * 10**9), ge=250 * 10**6)

    @field_validator("name", mode="before")
    @classmethod
    def _fit_for_prefect(cls, name: Any) -> str | None:
        if name is not None and not re.fullmatch(r"\w[\w .-]{0,59}", str(name)):
            raise ValueError("use up to 60 letters, digits, spaces, dots, dashes and underscores, as in `name: cards`.")
        return None if name is None else str(name)

    @field_validator("target", mode="before")
    @classmethod
    def _bare_column(cls, target: Any) -> Any:
        return {"column": target} if isinstance(target, str) else target

    @field_validator("rules", "scorecard", mode="before")
    @classmethod
    def _switch(cls, section: Any) -> Any:
        if isinstance(section, bool | str):
            return {"true": {}, "yes": {}, "false": None, "no": None}.get(str(section).lower(), section)
        return section

    @field_validator("as_of", mode="before")
    @classmethod
    def _day(cls, day: Any) -> Any:
        """A month alone means its last day."""
        if isinstance(day, str) and (month := re.fullmatch(r"(\d{4})-(\d\d)", day)):
            year, number = map(int, month.groups())
            return date(year, number, calendar.monthrange(year, number)[1])
        if isinstance(day, int) or (isinstance(day, str) and day.isdigit()):
            return date.fromisoformat(str(day))  # 20260630, which pydantic would take for seconds
        if isinstance(day, str) and not re.match(r"\d{4}-\d\d-\d\d", day):
            raise ValueError("write the date as 2026-06-30, or the month as 2026-06.")
        return day.date() if isinstance(day, datetime) else day

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.window and self.window <= self.maturity:
            raise ValueError(f"a window of {self.window} months holds no mature loans. Make it over maturity.")
        for name in self.samples.keys() & {"", "all rows", "training", "held out"}:
            raise ValueError(f"samples: binloom's tables use the name {name!r} themselves. Choose another.")
        taken: dict[str, str] = {}
        for role, name in self.roles.items():
            if (other := taken.setdefault(name.casefold(), role)) != role:
                raise ValueError(f"the column {name!r} cannot be both the {other} and the {role}.")
        for name in self.variables:
            if name.casefold() in taken:
                raise ValueError(f"{name!r} is the {taken[name.casefold()]} column, so it is not a variable.")
            self.options(name)
        self.options("binning")
        self._suit_target()
        if self.derive:
            from binloom.binning.spec.derive import check_roles  # SQLGlot is slow to import

            check_roles(self.derive, self.roles)
            for name in self.variables.keys() - self.derive.keys():
                if name.casefold() in map(str.casefold, self.derive):
                    raise ValueError(f"variables.{name}: write the name in the same letter case as in derive.")
        return self

    def _suit_target(self) -> None:
        for name, options in {"binning": self.binning, **self.variables}.items() if self.target else ():
            check_target(options, self.is_continuous, name)
        keys = ["rules"] * bool(self.rules) + [
            f"scorecard.{key}" for key in (self.scorecard or ScorecardPolicy()).for_classes
        ]
        if self.is_continuous and keys:
            raise ValueError(f"{keys[0]} needs goods and bads, but the target is continuous. Remove it.")

    @property
    def is_continuous(self) -> bool:
        return bool(self.target and self.target.is_continuous)

    @property
    def product(self) -> str:
        """What Prefect's tags and events call this product, whether or not it has a `name`."""
        return self.name or "binloom"

    @property
    def roles(self) -> dict[str, str]:
        """The columns that are not variables, by role."""
        target = self.target.column if self.target else None
        roles = {"target": target, "id": self.id, "period": self.period, "weight": self.weight, "count": self.count}
        return {role: name for role, name in roles.items() if name is not None}

    def options(self, variable: str) -> Options:
        if variable in self.named_pairs:
            return resolve_pair(self.binning, self.variables.get(variable), variable)
        common = with_finer_bins(
            self.binning, bool(self.scorecard and self.scorecard.fit == "joint"), self.is_continuous
        )
        return resolve(common, self.variables.get(variable), variable, variable in self.derive)

    @property
    def named_pairs(self) -> dict[str, tuple[str, str]]:
        return Pairing(pairs=self.pairs).by_name if self.pairs else {}

    def maturity_after(self, made: Settings) -> int:
        """This run's maturity, if it was given, or else that of the settings that made a version."""
        return self.maturity if "maturity" in self.model_fields_set else made.maturity

    def resolved_options(self) -> dict[str, dict[str, Any]]:
        """The options of each named variable, and under "" of all others, with every default written out."""
        names = ("", *self.variables, *self.derive, *self.named_pairs)
        return {name: self.options(name).model_dump(mode="json", exclude_none=True) for name in names}

    def recipe(self) -> dict[str, Any]:
        """The settings that shape a version, as against those that say where and how it runs."""
        elsewhere = {"name", "data", "scoring_data", "store", "read", "scoring", "as_of", "runner", "memory_limit"}
        return self.model_dump(mode="json", exclude=elsewhere)
