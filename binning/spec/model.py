"""The spec: every variable's bins and WOE. Tables, scored files, `Binner` and exported SQL all come from it."""

import json
import math
import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

from pydantic import model_validator

from binloom.binning.spec.inputs import Input
from binloom.binning.spec.values import level_text
from binloom.errors import Damaged, InputError, suggest
from binloom.model import Model, digest

FORMAT = 2
#: The most reasons that a scored row is given.
REASONS = 3
CONTINUOUS_OUTPUTS = {"mean": "woe", "prediction": "points"}

BinKind = Literal["range", "categories", "rectangle", "special", "missing", "unseen"]
VariableType = Literal["numeric", "categorical"]
WoeSign = Literal["good_over_bad", "bad_over_good"]
TargetType = Literal["binary", "continuous"]


class Bin(Model):
    """One bin. A range holds x where lower <= x < upper, and an end that is None is open."""

    kind: BinKind
    label: str
    #: With a continuous target this holds its mean, and the JSON calls it that.
    woe: float
    lower: float | None = None
    upper: float | None = None
    levels: tuple[str, ...] = ()
    code: float | str | None = None
    #: An ordered bin that missing values were joined to. The variable then has no missing bin.
    with_missing: bool = False
    #: False for a special, missing or unseen bin that had no labelled training rows. Scoring counts what falls here.
    seen: bool = True
    #: Whether the user set its WOE.
    fixed: bool = False


class Variable(Model):
    """A variable's bins; a bin's id is its place here.

    Ordered bins (ranges or categories) come first, then one bin per special code, then the missing bin.
    A categorical variable ends with a bin for levels that training never saw. A pair's ordered bins are rectangles.
    """

    name: str
    type: VariableType | Literal["pair"]
    bins: tuple[Bin, ...]
    #: Whether its levels have an order of their own, which its bins follow. Others' bins are in order of risk.
    ordinal: bool = False
    #: Of a pair: a binning of each of its two columns, and the pair's bin id for each two of their bin ids.
    axes: tuple[Variable, ...] = ()
    grid: tuple[tuple[int, ...], ...] = ()

    def with_bins(self, bins: Iterable[Bin]) -> Self:
        """Unlike `model_copy`, it keeps nothing that was cached."""
        return type(self)(**{name: getattr(self, name) for name in type(self).model_fields} | {"bins": tuple(bins)})

    @property
    def singles(self) -> tuple[Variable, ...]:
        """The binnings of one column each that it rests on: a pair's axes, or else itself."""
        return self.axes or (self,)

    @property
    def ordered(self) -> tuple[Bin, ...]:
        return tuple(b for b in self.bins if b.kind in ("range", "categories", "rectangle"))

    @property
    def cuts(self) -> tuple[float, ...]:
        return tuple(b.lower for b in self.bins if b.lower is not None)

    @property
    def codes(self) -> dict[float | str, int]:
        """Each special code's bin id."""
        return {b.code: i for i, b in enumerate(self.bins) if b.code is not None}

    @property
    def missing_bin(self) -> int:
        return next(i for i, b in enumerate(self.bins) if b.kind == "missing" or b.with_missing)

    @cached_property
    def level_bins(self) -> dict[str, int]:
        """The bin id of every level, and special code, of a categorical variable."""
        grouped = {level: i for i, b in enumerate(self.bins) for level in b.levels}
        return grouped | {str(code): i for code, i in self.codes.items()}


class Rule(Model):
    """A reject rule on one variable. Exactly one of `at_least`, `below`, `levels`, `code` and `missing` is set."""

    name: str
    variable: str
    at_least: float | None = None
    below: float | None = None
    levels: tuple[str, ...] = ()
    code: float | str | None = None
    missing: bool = False
    #: A second condition, on another variable, that a row must meet too.
    also: Rule | None = None

    @property
    def parts(self) -> tuple[Rule, ...]:
        """Its one or two conditions, each as a rule."""
        return (self.model_copy(update={"also": None}), self.also) if self.also else (self,)


class Derived(Model):
    """A column that is worked out from others of the same row. `sql` names only columns of the source."""

    name: str
    sql: str
    #: The columns that it reads, each with its special codes, which are no quantities.
    columns: dict[str, tuple[float | str, ...]]

    def __str__(self) -> str:
        codes = [f"{name}: {', '.join(map(level_text, own))}" for name, own in self.columns.items() if own]
        return f"{self.sql} (special codes of {'; '.join(codes)})" if codes else self.sql

    @property
    def definition(self) -> tuple[object, ...]:
        """What decides its values. Spaces between the parts of `sql` do not."""
        return re.sub(r"""('[^']*'|"[^"]*")|\s+""", r"\1", self.sql), self.columns


class Term(Model):
    """One variable of a scorecard. `points` has an item per bin, in units of the scorecard's last decimal."""

    variable: str
    coefficient: float
    points: tuple[int, ...]
    #: The mean points of the training applicants, in the same units. Format 1 did not record it.
    average: float | None = None

    @property
    def reference(self) -> float:
        """The points that a bin must fall short of to be a reason."""
        return max(self.points) if self.average is None else self.average


class Grade(Model):
    """A grade of a master scale. It holds the PDs over the grade before it, up to and including its own."""

    name: str
    max_pd: float


class Shortfall(NamedTuple):
    """A bin that can be given as a reason: the place of its term, its id, and the reason's text."""

    term: int
    bin: int
    text: str


class Scorecard(Model):
    """The score is `base` plus the terms' points, and ln(good odds) = (score - offset) / factor."""

    intercept: float
    terms: tuple[Term, ...]
    offset: float
    factor: float
    decimals: int
    #: The score itself, binned, so that it is tabled and monitored like any variable.
    bands: Variable | None = None
    #: What calibration to a `bad_rate` added to the intercept. The points include it.
    shift: float = 0.0
    #: The safest first. The last one's `max_pd` is 1.
    grades: tuple[Grade, ...] = ()
    #: The constant of an imported card, in units of the last decimal.
    base: int = 0
    #: The variables of those terms that are interactions. Each is a pair, with a rectangle and a bin for all else.
    interactions: tuple[Variable, ...] = ()
    #: Where each bin has its own points, how strongly they were drawn towards those of the regression on WOE.
    shrinkage: float | None = None
    #: With a continuous target, the score is the prediction itself (identity) or its log-odds (logit).
    link: Literal["identity", "logit"] | None = None
    #: Whether a score under 0 predicts 0, since the target was never negative.
    floored: bool = False

    @property
    def direction(self) -> int:
        """1 where a higher score is safer. An imported card on which it is riskier has -1, and no grades."""
        return 1 if self.factor > 0 else -1

    @property
    def grade_floors(self) -> list[int]:
        """The least total of points in each grade but the last. Whole numbers compare alike in every engine."""
        scores = (self.offset + self.factor * math.log(1 / grade.max_pd - 1) for grade in self.grades[:-1])
        return [math.ceil(round(score * 10**self.decimals, 6)) for score in scores]


class Spec(Model):
    """Variables are sorted by name, so that the order of the input's columns cannot change the hash."""

    format: int = FORMAT
    target: TargetType = "binary"
    woe_sign: WoeSign = "good_over_bad"
    #: The columns that training read, in the source's order. They say how the data was written, and not what was
    #: learnt from it, so the hash leaves them out.
    inputs: tuple[Input, ...] = ()
    variables: tuple[Variable, ...]
    #: The variables that are no column of the source. Each is among `inputs` too.
    derived: tuple[Derived, ...] = ()
    rules: tuple[Rule, ...] = ()
    scorecard: Scorecard | None = None
    #: A row is rejected by the user's own rules, which are SQL conditions by name, and by the `rules` named here.
    live_rules: dict[str, str] = {}
    rule_set: tuple[str, ...] | None = None  # None where no set was chosen, and in format 1
    #: The SQL conditions that the applicants whom it was made for all meet. The hash leaves them out.
    scope: tuple[str, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _means_as_stored(cls, content: Any) -> Any:
        is_continuous = isinstance(content, dict) and content.get("target") == "continuous"
        return _rekeyed(content, "mean", "woe") if is_continuous else content

    @property
    def is_continuous(self) -> bool:
        return self.target == "continuous"

    @property
    def value_name(self) -> str:
        """What a bin's value is, as the ending of its scored column."""
        return "mean" if self.is_continuous else "woe"

    @property
    def neutral(self) -> str:
        """What a value that training never saw is given."""
        return "the mean of all rows" if self.is_continuous else "WOE 0"

    def output(self, name: str) -> str:
        """The output of this name. `mean` and `prediction` are a continuous target's words for `woe` and `points`."""
        if name in CONTINUOUS_OUTPUTS and not self.is_continuous:
            raise InputError(f"The output {name} is for a continuous target. Ask for {CONTINUOUS_OUTPUTS[name]}.")
        return CONTINUOUS_OUTPUTS.get(name, name)

    @cached_property
    def hash(self) -> str:
        added_since = {"live_rules"} if self.format == 1 else set()
        return digest(self._content(exclude={"inputs", "scope", *added_since}))

    @cached_property
    def shortfalls(self) -> list[Shortfall]:
        """The bins that score worse than their variable's average, worst first. A row's reasons are its first."""
        found, direction = [], self.scorecard.direction if self.scorecard else 1
        for place, term in enumerate(self.scorecard.terms if self.scorecard else ()):
            for bin_id, (b, points) in enumerate(zip(self.variable(term.variable).bins, term.points, strict=True)):
                text = term.variable if term.average is None else f"{term.variable}: {b.label}"
                text = b.label if b.kind == "rectangle" or term.variable not in self.by_name else text  # it names them
                if (gap := direction * (points - term.reference)) <= -0.5:  # less would print as no points at all
                    found.append((round(gap, 6), Shortfall(place, bin_id, text)))
        return [shortfall for _, shortfall in sorted(found)]

    def changed(self, **fields: Any) -> Self:
        """A copy with other values. Unlike `model_copy`, it keeps nothing that was cached."""
        return type(self)(**{name: getattr(self, name) for name in type(self).model_fields} | fields)

    @cached_property
    def by_name(self) -> dict[str, Variable]:
        return {variable.name: variable for variable in self.variables}

    def variable(self, name: str) -> Variable:
        """A binned variable, or an interaction of the scorecard."""
        if name not in self._with_interactions:
            raise InputError(f"No binned variable is named {name!r}.{suggest(name, self.by_name)}")
        return self._with_interactions[name]

    @cached_property
    def _with_interactions(self) -> dict[str, Variable]:
        return self.by_name | {v.name: v for v in (self.scorecard.interactions if self.scorecard else ())}

    @cached_property
    def binnings(self) -> dict[str, list[Variable]]:
        """Each binned column, derived or not, with all its binnings: as a variable, and then as an axis of pairs."""
        found: dict[str, list[Variable]] = {}
        for variable in sorted(self._with_interactions.values(), key=lambda variable: bool(variable.axes)):
            for single in variable.singles:
                found.setdefault(single.name, []).append(single)
        return found

    @cached_property
    def derived_by_name(self) -> dict[str, Derived]:
        return {derived.name: derived for derived in self.derived}

    def sources(self, columns: Iterable[str]) -> list[str]:
        """The columns of the source that give these columns, of which some may be derived."""
        derived = self.derived_by_name
        return list(
            dict.fromkeys(n for name in columns for n in (derived[name].columns if name in derived else [name]))
        )

    def codes(self, column: str) -> list[float | str]:
        """A column's special codes, whether it is binned or only read by a derived variable."""
        binned = [code for binning in self.binnings.get(column, ()) for code in binning.codes]
        return list(dict.fromkeys([*binned, *(code for d in self.derived for code in d.columns.get(column, ()))]))

    def with_derived(self, derived: Iterable[Derived], tested: Iterable[str] = ()) -> Self:
        """The spec, with those of these columns that it bins or that a condition tests."""
        used = {name.casefold() for name in (*self.binnings, *tested)}
        kept = (one for one in derived if one.name.casefold() in used)
        return self.changed(derived=tuple(sorted(kept, key=lambda one: one.name)))

    def rederived(self, derived: Iterable[Derived]) -> list[str]:
        """Its binned columns that would have another definition, if these were the derived ones."""
        old, new = ({one.name: one.definition for one in listed} for listed in (self.derived, derived))
        return [name for name in self.binnings if old.get(name) != new.get(name)]

    @cached_property
    def input_by_name(self) -> dict[str, Input]:
        return {described.name: described for described in self.inputs}

    @property
    def offered(self) -> list[str]:
        """The columns that training was offered as variables, in their order. Some may have been dropped."""
        return [name for _, name in sorted((i.position, i.name) for i in self.inputs if i.position is not None)]

    def with_inputs(self, inputs: Iterable[Input]) -> Self:
        """The spec, with these descriptions of its columns. Only the levels that it lists keep their spellings."""
        kept = []
        for described in inputs:
            listed = {level for binning in self.binnings.get(described.name, ()) for level in binning.level_bins}
            spellings = {cell: level for cell, level in sorted(described.spellings.items()) if level in listed}
            kept.append(described.model_copy(update={"spellings": spellings}))
        return self.changed(inputs=tuple(kept))

    def to_json(self) -> str:
        return json.dumps(self._content(), indent=1, ensure_ascii=False, allow_nan=False) + "\n"

    def _content(self, exclude: set[str] | None = None) -> dict[str, object]:
        # Defaults are left out so that a field added by a later release does not change an old hash.
        content = self.model_dump(mode="json", exclude_defaults=True, exclude=exclude)
        if self.is_continuous:
            return {"format": self.format, **_rekeyed(content, "woe", "mean")}
        return {"format": self.format, "woe_sign": self.woe_sign} | content


def _rekeyed(content: Any, old: str, new: str) -> Any:
    """JSON content, with this key of each bin renamed."""
    if isinstance(content, list):
        return [_rekeyed(item, old, new) for item in content]
    if not isinstance(content, dict):
        return content
    if isinstance(content.get("label"), str) and isinstance(content.get(old), int | float):
        return {new if key == old else key: value for key, value in content.items()}
    return {key: _rekeyed(value, old, new) for key, value in content.items()}


def columns_of(variables: Iterable[Variable]) -> list[str]:
    """The columns, derived or not, that these variables bin."""
    return list(dict.fromkeys(single.name for variable in variables for single in variable.singles))


def stored_json(path: Path, remedy: str) -> dict[str, Any]:
    """Parse a JSON file of ours, and refuse one that a newer release wrote."""
    try:
        content = json.loads(path.read_bytes())
        newer = content["format"] > FORMAT
    except FileNotFoundError, IsADirectoryError, ValueError, TypeError, KeyError:
        raise Damaged.at(path, remedy) from None
    if newer:
        found = f"{path} has format {content['format']}, and this binloom reads up to {FORMAT}."
        raise InputError(f"{found} Upgrade binloom.")
    return content
