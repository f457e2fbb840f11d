"""A card: which library's style it is in, its constant, and each variable's lines."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from binloom.binning.options import Options
from binloom.binning.spec.expected import Expected
from binloom.binning.spec.inputs import Input, Spelling, fold
from binloom.binning.spec.values import MISSING_WORDS
from binloom.cards.bins import Lines
from binloom.cards.labels import Style
from binloom.cards.table import HEADINGS, Line, Table, read_table
from binloom.errors import InputError
from binloom.settings import Settings

#: Labels that scorecardpy never writes.
_PLAIN_ONLY = re.compile(r"^else$|^\(-inf| \| |\d\]$|^<=? *[-\d.]+$")


@dataclass(frozen=True)
class Card:
    name: str
    sha256: str
    style: Style
    variables: Mapping[str, Lines]
    has_points: bool
    base: float | None

    @property
    def expected(self) -> dict[str, Expected]:
        """How to read each variable's column, so that its cells mean what they will when the card scores them."""
        return {name: self._expected(name, lines) for name, lines in self.variables.items()}

    def _expected(self, name: str, lines: Lines) -> Expected:
        held = lines.contents()
        values, codes = (frozenset(item for line in held for item in getattr(line, key)) for key in ("values", "codes"))
        if lines.numeric:
            return Expected("number", words=codes)
        # All three libraries tell levels apart by letter case.
        spelling: Spelling = "same_case" if self.style != "plain" or lines.options.match_case else "any_case"
        words, known = codes | values.intersection(MISSING_WORDS), Input(name=name, kind="text")
        return Expected("text", words=words, levels=values, spelling=spelling, trained=known, scoring=True)


def read_card(path: Path, settings: Settings, encoding: str = "utf-8") -> Card:
    """Read a card, and refuse any fault that shows without the data."""
    if not path.is_file():
        raise InputError(f"There is no file {path}. Name the card first, and then the data.")
    table = read_table(path, encoding)
    constants = [line for line in table.lines if line.is_constant]
    if len(constants) > 1:
        raise InputError(f"{constants[1].where}: the card has a second constant. Keep one card in a file.")
    spelled, grouped = {fold(name): name for name in settings.variables}, defaultdict(list)
    for line in table.lines:
        if not line.is_constant:
            grouped[spelled.setdefault(fold(line.variable), line.variable)].append(line)
    if not grouped:
        raise InputError(f"{path} has a constant, but no bins.")
    style, has_points = _style(table, grouped), bool(table.headings & {*HEADINGS["points"]})
    for line in table.lines:
        if has_points and line.points is None:
            raise InputError(
                f"{line.where}: {line.variable} has a bin with no points. Fill them in, even if they are 0."
            )
        if not line.label and not line.is_constant and style != "toad":
            advice = "Write `missing` for missing values, or name the variable `base` for a constant."
            raise InputError(f"{line.where}: the bin of {line.variable} is blank. {advice}")
    taken = {fold(name): "excluded" for name in settings.exclude} | {
        fold(n): f"the {role}" for role, n in settings.roles.items()
    }
    for name in grouped:
        if fold(name) in taken:
            raise InputError(f"{name} is a variable of the card, so it cannot also be {taken[fold(name)]}.")
    variables = {name: _lines(name, lines, style, settings.options(name)) for name, lines in sorted(grouped.items())}
    digest = hashlib.sha256(path.read_bytes()).hexdigest()
    return Card(path.name, digest, style, variables, has_points, constants[0].points if constants else None)


def _lines(name: str, lines: list[Line], style: Style, options: Options) -> Lines:
    """A variable is numeric if it has a range, unless most of its bins are words or the settings say otherwise."""
    found = Lines(name, lines, style, options, numeric=True)
    if options.type == "categorical" or not found.has_ranges:
        return Lines(name, lines, style, options, numeric=False)
    found.check_ranges()
    return found


def _style(table: Table, variables: Mapping[str, list[Line]]) -> Style:
    """By its columns, or else by labels that only one library writes."""
    labels = [[str(line.label) for line in lines] for lines in variables.values()]
    every = [label for own in labels for label in own]
    if {"name", "value"} <= table.headings and not table.headings & {"variable", "bin", "points"}:
        return "toad"
    is_summary = all(own[-1] == "Missing" for own in labels) and any(own[-2:-1] == ["Special"] for own in labels)
    if is_summary or table.headings & {"bin id", "non-event"}:
        return "optbinning"
    has_base = any(line.variable == "basepoints" for line in table.lines) and not any(map(_PLAIN_ONLY.search, every))
    return "scorecardpy" if has_base or "badprob" in table.headings or any("%,%" in x for x in every) else "plain"
