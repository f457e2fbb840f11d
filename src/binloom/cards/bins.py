"""From one variable's lines to its bins, with what the card's library does for values that no line holds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from binloom.binning.fit.bins import levels_label
from binloom.binning.options import Options
from binloom.binning.spec import Bin, Variable
from binloom.binning.spec.inputs import NUMERAL
from binloom.binning.spec.values import code_number, level_text, number_text
from binloom.cards.labels import Contents, Range, Style, contents
from binloom.cards.table import Line
from binloom.errors import InputError

#: toad takes a missing number for this one, unless missing values have a bin.
TOAD_FILL = -1


@dataclass(frozen=True)
class Laid:
    """A variable with every WOE still 0, and each bin's line. A bin that the card lacks has none."""

    variable: Variable
    lines: list[Line | None]


@dataclass(frozen=True)
class Lines:
    """One variable of a card."""

    name: str
    lines: Sequence[Line]
    style: Style
    options: Options
    numeric: bool

    @property
    def has_ranges(self) -> bool:
        """Whether it has more ranges than words. Levels such as "< 1 year" may look like ranges here and there."""
        held = [contents(line, self.style, True) for line in self.lines]
        words = sum(not all(map(NUMERAL.fullmatch, line.values)) for line in held)
        return sum(line.range is not None for line in held) > words

    def contents(self, known: frozenset[str] = frozenset()) -> list[Contents]:
        held = [contents(line, self.style, self.numeric, known) for line in self.lines]
        if self.numeric:
            held = [replace(line, values=(), codes=line.codes + line.values) for line in map(self._readable, held)]
        return self._with_codes(held) if self.style == "optbinning" else held

    def check_ranges(self) -> None:
        """The ranges must hold every number once."""
        ranged = _ranged(self.contents())
        for found, line in ranged:
            if found.lower >= found.upper:
                rounded = "Its edges were rounded in print: fit the card with show_digits=8."
                advice = rounded if self.style == "optbinning" else "Correct its edges."
                raise self._fault(line, f"the bin {line.label} holds no number. {advice}")
        for end, line, wanted in (
            (ranged[0][0].lower, ranged[0][1], -math.inf),
            (ranged[-1][0].upper, ranged[-1][1], math.inf),
        ):
            if end != wanted:
                side = "below" if wanted < 0 else "above"
                raise self._fault(
                    line, f"there is a gap {side} {line.label}. Add a bin there, or end this one at {wanted}."
                )
        for (below, first), (above, second) in pairwise(ranged):
            if below.upper != above.lower:
                fault = "leave a gap" if below.upper < above.lower else "overlap"
                advice = "Give them one edge, which just one of them holds, as in [18, 25) and [25, 40)."
                raise self._fault(second, f"the bins {first.label} and {second.label} {fault}. {advice}")

    def lay_out(self, known: frozenset[str]) -> Laid:
        """`known` has the levels of the data."""
        held = self.contents(known)
        self._check_once(held)
        ordered = [line for _, line in _ranged(held)] if self.numeric else [line for line in held if line.values]
        if not ordered:
            raise self._fault(held[0], "no bin holds a range or a level. See docs/import.md for how to write them.")
        missing, other = (next((line for line in held if getattr(line, key)), None) for key in ("missing", "other"))
        if self.style == "toad" and self.numeric and not missing:
            missing = next(line for found, line in _ranged(held) if found.lower <= TOAD_FILL < found.upper)
        bins: list[tuple[Bin, Contents | None]] = [(_ordered_bin(line, line is missing), line) for line in ordered]
        for line in held:
            for code in line.codes:
                value = float(code) + 0.0 if self.numeric and NUMERAL.fullmatch(code) else code
                bins.append((Bin(kind="special", label=f"Special {level_text(value)}", woe=0, code=value), line))
        if missing not in ordered:
            bins.append((Bin(kind="missing", label="Missing", woe=0), missing or other))
        if not self.numeric:
            bins.append((Bin(kind="unseen", label="Unseen", woe=0), other))
        variable = Variable(
            name=self.name, type="numeric" if self.numeric else "categorical", bins=tuple(b for b, _ in bins)
        )
        return Laid(variable, [line.line if line else None for _, line in bins])

    def _readable(self, line: Contents) -> Contents:
        for word in line.values:
            if not NUMERAL.fullmatch(word):
                advice = "Write a range as [18, 25), or a code as `special X`. For levels, set type: categorical."
                raise self._fault(line, f"{word!r} is not a range or a number. {advice}")
        return line

    def _with_codes(self, held: list[Contents]) -> list[Contents]:
        """optbinning prints no special codes, so they come from the settings: all for one line, or one for each."""
        unnamed = [line for line in held if not (line.range or line.values or line.codes or line.missing)]
        listed = {value for line in held for value in (*line.values, *line.codes)}
        codes = [code for code in map(level_text, self.options.special or ()) if code not in listed]
        is_unused = [line.label for line in unnamed] == ["Special"] and not (
            unnamed[0].line.good or unnamed[0].line.bad
        )
        if not unnamed or (is_unused and not codes):
            return held
        if not codes or len(unnamed) not in (1, len(codes)):
            names = ", ".join(line.label for line in unnamed)
            advice = (
                f"List them in the settings file, in the card's order, as in `variables: {{{self.name}: {{special: "
                "[-9]}}`. Or write them in the Bin cell, as in `-9 | -8`."
            )
            raise self._fault(unnamed[0], f"optbinning does not print which special codes are in {names}. {advice}")
        shares = iter([codes] if len(unnamed) == 1 else [[code] for code in codes])
        return [replace(line, codes=tuple(next(shares))) if line in unnamed else line for line in held]

    def _check_once(self, held: Sequence[Contents]) -> None:
        first: dict[str, Contents] = {}
        for line in held:
            values = [
                number_text(code_number(v)) if self.numeric and NUMERAL.fullmatch(v) else v
                for v in (*line.values, *line.codes)
            ]
            for what in (*map(repr, values), *["missing"] * line.missing, *["else"] * line.other):
                if first.setdefault(what, line) is not line:
                    raise self._fault(line, f"{what} is in two bins, which overlap. Keep it in one.")

    def _fault(self, line: Contents, what: str) -> InputError:
        return InputError(f"{line.line.where}: in {self.name}, {what}")


def _ranged(held: Sequence[Contents]) -> list[tuple[Range, Contents]]:
    return sorted(((line.range, line) for line in held if line.range), key=lambda pair: pair[0])


def _ordered_bin(line: Contents, with_missing: bool) -> Bin:
    """A range keeps the card's own label, which shows the end that it holds."""
    suffix = " or missing" * with_missing
    if not line.range:
        levels = tuple(sorted({*line.values}))
        return Bin(
            kind="categories", label=levels_label(levels) + suffix, woe=0, levels=levels, with_missing=with_missing
        )
    lower, upper = (end if math.isfinite(end) else None for end in line.range[:2])
    return Bin(
        kind="range", label=line.range.label + suffix, woe=0, lower=lower, upper=upper, with_missing=with_missing
    )
