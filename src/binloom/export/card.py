"""What an export reads, works out and returns. Every target is written from this one description."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, NoReturn

from binloom.binning.spec import REASONS, Bin, Scorecard, Spec, Variable, columns_of
from binloom.binning.spec.expected import Expected
from binloom.binning.spec.expression import Inexpressible, Node, parse_test
from binloom.binning.spec.formula import tree_of
from binloom.binning.spec.inputs import Input, Mark
from binloom.binning.spec.meaning import Cells
from binloom.binning.spec.values import code_number
from binloom.errors import InputError
from binloom.export.conditions import spelled_out
from binloom.export.dates import Dates
from binloom.export.spellings import Keys, keys_of
from binloom.report.wording import wording
from binloom.sql import compile
from binloom.sql.conditions import condition_columns


@dataclass(frozen=True)
class Column:
    """A column that is read: to be binned, by a condition, or for a derived variable."""

    spec: Spec
    input: Input

    @property
    def name(self) -> str:
        return self.input.name

    @property
    def bins(self) -> tuple[Bin, ...]:
        """Those of its own variable, and of its axis in any pair."""
        return tuple(b for binning in self.spec.binnings.get(self.name, ()) for b in binning.bins)

    @property
    def levels(self) -> list[str]:
        return list(dict.fromkeys(level for b in self.bins for level in b.levels))

    @property
    def codes(self) -> list[float | str]:
        return self.spec.codes(self.name)

    @property
    def code_numbers(self) -> list[float]:
        return [*map(code_number, self.codes)]

    @property
    def missing_numbers(self) -> list[float]:
        return [number for number in self.input.missing_numbers if number not in self.code_numbers]

    @property
    def words(self) -> dict[str, float | None]:
        """The words that a numeric column may hold, each with its number, or None for missing."""
        return Cells(self.name, Expected.by_spec(self.spec, self.name), "text").number_words(())

    @property
    def is_text(self) -> bool:
        """Whether its cells come as text: levels, dates, or numbers with a unit, a decimal comma or words for codes."""
        worded = any(isinstance(code, str) for code in self.codes)
        return self.input.kind != "number" or bool(self.input.unit) or self.input.decimal == "," or worded

    @cached_property
    def keys(self) -> Keys:
        return keys_of(self.spec, self.name)

    @property
    def dates(self) -> Dates:
        return Dates(self.input)


class Line(NamedTuple):
    """A line of the points table. `rank` is its place, from 1, among all the bins that can be a reason.

    With a continuous target, `points` is the bin's effect or, in an export of the means, its mean.
    """

    bin: Bin
    points: float
    rank: int | None
    reason: str | None


class Term(NamedTuple):
    variable: Variable
    lines: list[Line]
    #: The points that a reason falls short of, in units of the last decimal.
    reference: float


class Expression(NamedTuple):
    """A condition, or a derived variable."""

    name: str
    sql: str
    tree: Node


@dataclass(frozen=True)
class Card:
    spec: Spec
    version: int
    id: str | None
    #: As in `score`. None is the WOE or the means, each rule's flag and any points or effects, without reasons.
    output: str | None
    #: `read.decimal`, which leaves no other mark open.
    given_mark: Mark | None = None

    def __post_init__(self) -> None:
        if "points" in self.outputs and not self.spec.scorecard:
            words, how = wording(self.spec), "--output mean" if self.spec.is_continuous else "--format sql"
            advice = f"Rebin with --scorecard and promote it, or export its {words.values} with {how}."
            raise InputError(f"Version {self.version} has no {words.model}. {advice}")

    @property
    def outputs(self) -> list[str]:
        """As `compile.select` names them."""
        asked = self.spec.output(self.output or "woe")
        everything, points = self.output is None, asked == "points"
        wanted = {
            asked: True,
            "points": points or (everything and self.spec.scorecard),
            "reasons": points and not self.spec.is_continuous,
            "rules": everything,
            "reject": (everything or points) and self.spec.rule_set is not None,
            "scope": self.spec.scope,
        }
        return [name for name, is_wanted in wanted.items() if is_wanted]

    def ending(self, output: str) -> str:
        """What follows a variable's name in its column of this output."""
        return {"woe": self.spec.value_name, "points": wording(self.spec).contribution}.get(output, output)

    @cached_property
    def variables(self) -> list[Variable]:
        return compile.needed(self.spec, self.outputs)

    @cached_property
    def live_rules(self) -> dict[str, str]:
        return self.spec.live_rules if "reject" in self.outputs else {}

    @cached_property
    def tested(self) -> dict[str, Input]:
        """The columns that the user's own conditions test, by their names in lower case."""
        conditions = (*self.live_rules.values(), *self.spec.scope)
        names = {name.casefold() for condition in conditions for name in condition_columns(condition)}
        return {name: described for name, described in self._inputs.items() if name in names}

    @cached_property
    def columns(self) -> dict[str, Column]:
        """The columns of the source that it reads."""
        return {name: Column(self.spec, self.spec.input_by_name[name]) for name in self.spec.sources(self.used)}

    @cached_property
    def used(self) -> list[str]:
        """The columns, derived or not, that it bins or tests."""
        return list(dict.fromkeys([*columns_of(self.variables), *(tested.name for tested in self.tested.values())]))

    @cached_property
    def derived(self) -> dict[str, Expression]:
        used = (derived for derived in self.spec.derived if derived.name in self.used)
        return {one.name: Expression(one.name, one.sql, tree_of(one, self.spec.input_by_name)) for one in used}

    @property
    def required(self) -> list[str]:
        """The columns of the source that the points cannot do without."""
        return self.spec.sources(columns_of(term.variable for term in self.terms))

    @property
    def scorecard(self) -> Scorecard:
        assert self.spec.scorecard
        return self.spec.scorecard

    @property
    def scale(self) -> int:
        """Points times this are whole numbers, which add up alike everywhere."""
        return int(10**self.scorecard.decimals)

    @cached_property
    def terms(self) -> list[Term]:
        if "points" not in self.outputs:
            return [Term(v, [Line(b, b.woe, None, None) for b in v.bins], 0) for v in self.variables]
        shortfalls = self.spec.shortfalls if "reasons" in self.outputs else []
        reasons = {(found.term, found.bin): (rank, found.text) for rank, found in enumerate(shortfalls, 1)}
        terms = []
        for place, term in enumerate(self.scorecard.terms):
            variable = self.spec.variable(term.variable)
            lines = [
                Line(b, term.points[i] / self.scale, *reasons.get((place, i), (None, None)))
                for i, b in enumerate(variable.bins)
            ]
            terms.append(Term(variable, lines, term.reference))
        return terms

    @property
    def reason_names(self) -> list[str]:
        return [f"reason_{rank}" for rank in range(1, REASONS + 1)]

    @property
    def grades(self) -> list[tuple[str, int | None]]:
        """Each grade, the safest first, with its least total of whole points. The last has none."""
        names, floors = (grade.name for grade in self.scorecard.grades), self.scorecard.grade_floors
        return list(zip(names, [*floors, None], strict=False))

    @cached_property
    def rules(self) -> list[Expression] | None:
        """A row is rejected if any of these holds. None if the version makes no such decision."""
        if "reject" not in self.outputs:
            return None
        decisive = (rule for rule in self.spec.rules if rule.name in (self.spec.rule_set or ()))
        mined = {rule.name: compile.condition(rule, self.spec) for rule in decisive}
        return [self._condition(name, sql) for name, sql in (self.live_rules | mined).items()]

    @cached_property
    def scope(self) -> list[Expression]:
        """A row is in scope if all of these hold."""
        return [self._condition(sql, sql) for sql in self.spec.scope]

    @cached_property
    def _inputs(self) -> Mapping[str, Input]:
        return {described.name.casefold(): described for described in self.spec.inputs}

    def _condition(self, name: str, sql: str) -> Expression:
        try:
            return Expression(name, sql, parse_test(spelled_out(sql, self._inputs), self._inputs))
        except Inexpressible as part:
            refuse(sql, str(part))


def refuse(condition: str, part: str) -> NoReturn:
    """Stop an export at a condition that its format cannot hold."""
    advice = "Export SQL, or rebin with a plainer condition. `scoring: {scope: false}` leaves out those of `where`."
    raise InputError(f"This format cannot express the condition {condition}. It stops at {part}. {advice}") from None
