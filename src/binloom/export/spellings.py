"""How an engine that cannot normalise text finds a cell's level: by a simple key, in lists of the usual spellings."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import chain
from unicodedata import normalize

import numpy as np
import pyarrow as pa

from binloom.binning.spec import Spec
from binloom.binning.spec.expected import Expected
from binloom.binning.spec.inputs import NUMERAL
from binloom.binning.spec.meaning import Cells, interpret
from binloom.binning.spec.numerals import Marks
from binloom.binning.spec.values import BOOLEANS, MISSING_WORDS, number_text

#: How engines print a boolean. Levels that are taken as typed know only True and False.
_PRINTED = {"true": "True", "1": "True", "false": "False", "0": "False"}


@dataclass
class Keys:
    """A cell's key is its text, in lower case if `any_case`, and with no zeros after its decimals if `has_numbers`."""

    any_case: bool
    has_numbers: bool
    #: Cells that are missing as they stand, and keys that are.
    missing_cells: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    #: Keys that cells of different meanings share, as the levels a and A do. Such a cell is its own key.
    unsafe: list[str] = field(default_factory=list)
    by_level: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def of(self, cell: str) -> str:
        """As `export/level.sql` finds it in an engine that knows the case of ASCII letters only."""
        if self.has_numbers and re.fullmatch(r"[^eE]*\.\d*0", cell) and NUMERAL.fullmatch(cell):
            return cell.rstrip("0").rstrip(".")
        return cell.replace("İ", "İ".lower()).encode().lower().decode() if self.any_case else cell


def keys_of(spec: Spec, name: str) -> Keys:
    """Each spelling is read as `score` would read it, so a key has a level only if all its spellings have that one."""
    described, listed = spec.input_by_name[name], (b.level_bins for b in spec.binnings.get(name, ()))
    known = dict.fromkeys(chain(*listed, map(str, spec.codes(name))))
    named = [*known, *described.spellings, *described.missing]
    keys = Keys(described.spelling == "any_case", any(map(NUMERAL.fullmatch, named)))
    usual = [*named, *MISSING_WORDS, *(word for pair in BOOLEANS for word in pair), "-0"]
    cells = sorted({cell for text in usual for cell in _spellings(text)})
    column = Cells(name, Expected.by_spec(spec, name), "text", pa.array(cells), np.ones(len(cells), np.int64))
    alike: dict[str, dict[str, str | None]] = defaultdict(dict)
    for cell, level in zip(cells, interpret([column], (), Marks())[0].levels(column.texts), strict=True):
        if described.spelling == "as_typed" and level not in known and _PRINTED.get(cell) in known:
            level = _PRINTED[cell]
        alike[keys.of(cell.lower() if keys.any_case else cell)][cell] = level if level in known else level and ""
    for levels in alike.values():
        shared, meanings = sorted({*map(keys.of, levels)}), {*levels.values()}
        if len(meanings) > 1 or len(levels) == 1:
            keys.missing_cells += [cell for cell, level in levels.items() if level is None]
            keys.unsafe += shared if len(meanings) > 1 and any(meanings) else []
        elif meanings == {None}:
            keys.missing += shared
        for key, level in (levels if len(meanings) > 1 else dict.fromkeys(shared, *meanings)).items():
            keys.by_level[level or ""].append(key)
    return keys


def _spellings(text: str) -> set[str]:
    """Ways in which people and engines write a text. They need not all mean the same."""
    found = {text, text.removesuffix(" 00:00:00"), *([f"{text} 00:00:00"] if text[-2:].isdecimal() else [])}
    if NUMERAL.fullmatch(text):
        found |= {f"{Decimal(text):f}", number_text(value := float(text)), f"{text}0" if "." in text else f"{text}.0"}
        if value and not 1e-3 <= abs(value) < 1e6:  # as PostgreSQL and Spark print a float: 1e+07 and 1.0E7
            found.add(np.format_float_scientific(value, trim="-"))
            found.add(np.format_float_scientific(value, trim="0", exp_digits=1).replace("e+", "e"))
    cases = (str, str.lower, str.upper, str.title, str.capitalize, str.casefold, lambda s: s.encode().upper().decode())
    return found | {normalize(form, case(cell)) for cell in found for case in cases for form in ("NFC", "NFD")}
