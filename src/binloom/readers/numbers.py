"""Numbers: which decimal mark a column has, and SQL for its values."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from binloom.binning.spec.values import code_number
from binloom.errors import InputError
from binloom.readers.choose import Chosen
from binloom.readers.part import Mark
from binloom.readers.survey import PADDING, Survey
from binloom.settings.sources import ReadOptions
from binloom.sql import render

_NUMERAL = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


@dataclass(frozen=True)
class Marks:
    """What a whole source says about its decimal mark, for the columns that do not tell by themselves."""

    given: Mark | None
    usual_point: bool
    seen: frozenset[Mark] = frozenset()

    def seeing(self, surveys: Iterable[Survey]) -> "Marks":
        seen = {mark for survey in surveys if not survey.words for mark in _proven(survey)}
        return Marks(self.given, self.usual_point, self.seen | seen)

    def of(self, survey: Survey) -> Mark | None:
        """A column's decimal mark, or None if nothing settles it."""
        if self.given:
            return self.given
        if evidence := _proven(survey) or self.seen:
            return next(iter(evidence)) if len(evidence) == 1 else None
        return "." if self.usual_point and not survey.doubtful_comma else None


def _proven(survey: Survey) -> frozenset[Mark]:
    examples: dict[Mark, str | None] = {".": survey.with_point, ",": survey.with_comma}
    return frozenset(mark for mark, example in examples.items() if example)


def checked_mark(name: str, survey: Survey, marks: Marks) -> Mark:
    """The decimal mark of a column of numbers, each of which must have just one meaning."""
    mark = marks.of(survey)
    doubtful = survey.doubtful_comma or survey.doubtful_point
    if survey.with_point and survey.with_comma:
        fault = f"it has both {survey.with_point!r} and {survey.with_comma!r}. Write it with one decimal mark."
    elif mark and (contrary := survey.with_comma if mark == "." else survey.with_point):
        fault = f"{contrary!r} is not a number when read.decimal is {mark!r}. Change the setting or the file."
    elif mark is None and doubtful:
        fault = (
            f"{doubtful!r} may have a decimal mark or a thousands separator. "
            "Set read.decimal to '.' or ',', whichever marks decimals."
        )
    elif len(survey.units) > 1:
        fault = f"it mixes the units {' and '.join(sorted(survey.units))}. Write it in one unit."
    elif "%" in survey.units and survey.without_percent:
        fault = (
            f"it has percentages, but {survey.without_percent!r} has no % sign. "
            "Add the sign, or declare the value in read.missing or as a special code."
        )
    else:
        return mark or "."
    raise InputError(f"Column {name!r}: {fault}")


def codes(column: Chosen) -> dict[str, float]:
    return {word: code_number(word) for word in sorted(column.want.words)}


def _missing_numbers(column: Chosen, options: ReadOptions) -> list[float]:
    """The numbers that read.missing lists, which are missing however they are written."""
    declared = {float(word) for word in options.missing if _NUMERAL.fullmatch(word)}
    return sorted(declared - set(codes(column).values()))


def number_sql(column: Chosen, options: ReadOptions, mark: Mark = ".", units: Sequence[str] = ()) -> str:
    separators = {",": ""} if mark == "." else {".": "", ",": "."}
    return render(
        "read/number",
        column=column,
        mark=mark,
        replacements=separators | {unit: "e-2" if unit == "%" else "" for unit in units},
        codes=codes(column),
        missing_words=options.missing,
        missing_numbers=_missing_numbers(column, options),
        padding=PADDING,
    ).strip()
