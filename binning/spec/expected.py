"""What is known of a column before its cells are seen: from the settings, from a spec, or from both."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from binloom.binning.spec.inputs import Input, Kind, Mark, Spelling
from binloom.binning.spec.model import Spec
from binloom.binning.spec.values import boolean_words, level_text


@dataclass(frozen=True)
class Expected:
    kind: Kind | None = None  # None: decide from all rows
    required: bool = True
    #: Special codes, and levels that are never missing.
    words: frozenset[str] = frozenset()
    #: Levels whose spelling is to be kept.
    levels: frozenset[str] = frozenset()
    spelling: Spelling = "any_case"
    #: Whether new levels may be joined by letter case. A SQL condition on the column needs them as they are typed.
    joins: bool = True
    #: Whether a cell of a column of dates that is neither a date nor missing is an error.
    all_dates: bool = False
    #: Its description in a spec, whose unit must hold, and whose marks hold for what these cells leave open.
    trained: Input | None = None
    #: Whether that spec is being applied, so that nothing is learnt from these cells.
    scoring: bool = False

    @classmethod
    def by_spec(cls, spec: Spec, name: str) -> Self:
        trained, levels = spec.input_by_name[name], _levels(spec, name)
        codes = map(level_text, spec.codes(name))
        return cls(trained.kind, True, levels.union(codes), levels, trained.spelling, trained=trained, scoring=True)

    def after(self, champion: Spec, name: str, keeps_kind: bool) -> Self:
        """For a rebin, in which a column keeps the champion's marks, unit and spellings.

        With `keeps_kind`, levels such as 1, 2 and X stay levels in a month with no X, and booleans in one of 1 and 0.
        """
        levels = _levels(champion, name)
        stays_text = keeps_kind and (any(map(str.isdecimal, levels)) or boolean_words(levels))
        kind = self.kind or ("text" if stays_text else None)
        return replace(self, kind=kind, levels=self.levels | levels, trained=champion.input_by_name.get(name))

    @property
    def decimal(self) -> Mark | None:
        return self.trained.decimal if self.trained else None

    @property
    def was_whole(self) -> bool:
        return bool(self.trained and self.trained.whole)

    def missing(self, given: Sequence[str]) -> tuple[str, ...]:
        """The user's missing words. When a spec is applied, they add to those that it was trained with."""
        return tuple(dict.fromkeys([*(self.trained.missing if self.trained and self.scoring else ()), *given]))


def _levels(spec: Spec, name: str) -> frozenset[str]:
    return frozenset(level for binning in spec.binnings.get(name, ()) for b in binning.bins for level in b.levels)
