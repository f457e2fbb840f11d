"""What the label of a bin says that the bin holds, in each style of card."""

import math
import re
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from binloom.binning.spec.inputs import NUMERAL
from binloom.binning.spec.values import level_text
from binloom.cards.table import Cell, Line
from binloom.errors import InputError

Style = Literal["optbinning", "scorecardpy", "toad", "plain"]

_MISSING = {"scorecardpy": r"missing", "toad": r"nan|None|<NA>|", "plain": r"(?i)missing( values?)?|nan|null"}
_OTHER = {"toad": r"else", "plain": r"(?i)else|unseen|all others?"}

_END = r"[-+]?(?:inf(?:inity)?|(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)"
_RANGES = [
    rf"(?P<opens>[\[(]) *(?P<lower>{_END}) *[,;~] *(?P<upper>{_END}) *(?P<closes>[\])])",
    rf"(?P<lower>{_END}) *(?P<opens><=?) *[^\W\d][\w .]*? *(?P<closes><=?) *(?P<upper>{_END})",
    rf"(?:[^\W\d]\w* *)?(?P<closes><=?) *(?P<upper>{_END})",
    rf"(?:[^\W\d]\w* *)?(?P<opens>>=?) *(?P<lower>{_END})",
]
_SIGNS = str.maketrans({"−": "-", "∞": "inf", "≤": "<=", "≥": ">=", "\u00a0": " "})
#: A level as NumPy, pandas or Python prints it in a list. pandas leaves a quote inside it unescaped.
_LISTED = re.compile(
    r"""(?:np\.\w+\()?(?:(['"])(?P<text>.*?)\1(?=\)?(?:,\s|\s+(?:\.\.\.\s+)?['"]|\s*$))|(?P<bare>[^\s,()]+))\)?"""
)
_LIST = re.compile(r"(?:<\w+>\s*)?\[(.*?)\](?:\s*(?:Length: |Categories \().*)?", re.DOTALL)


class Range(NamedTuple):
    """It holds x where lower <= x < upper."""

    lower: float
    upper: float
    #: The decimal places that its upper end was printed with.
    places: int
    label: str


@dataclass(frozen=True)
class Contents:
    """What one line of a card holds."""

    line: Line
    range: Range | None = None
    #: Levels, or in a numeric variable special codes.
    values: tuple[str, ...] = ()
    codes: tuple[str, ...] = ()
    missing: bool = False
    #: Whether it takes every level that the card does not list.
    other: bool = False

    @property
    def label(self) -> str:
        return str(self.line.label)


def range_of(label: Cell) -> Range | None:
    """A right-closed edge becomes the next number above it, which parts the same values in the same way."""
    text = str(label).translate(_SIGNS)
    if ";" in text:  # as in [0,5; 1,5)
        text = text.replace(",", ".")
    elif "<" in text or ">" in text:  # no comma parts two ends, so one may group thousands
        text = re.sub(r"(?<![\d.,])[1-9]\d{0,2}(,\d{3})+(?!\d)", lambda found: found[0].replace(",", ""), text)
    text = re.sub(r"(?<=\d) ?%", "e-2", text)  # as in the data, 8% is 0.08
    found = next(filter(None, (re.fullmatch(pattern, text, re.IGNORECASE) for pattern in _RANGES)), None)
    if not found:
        return None
    ends = {"lower": "-inf", "upper": "inf", "opens": "[", "closes": ")"} | found.groupdict()
    lower, upper = float(ends["lower"]) + 0.0, float(ends["upper"]) + 0.0
    if ends["opens"] in ("(", "<", ">") and math.isfinite(lower):
        lower = math.nextafter(lower, math.inf)
    if ends["closes"] in ("]", "<="):
        upper = math.nextafter(upper, math.inf)
    return Range(lower, upper, len(ends["upper"].partition(".")[2]), str(label))


def contents(line: Line, style: Style, numeric: bool, known: frozenset[str] = frozenset()) -> Contents:
    """`known` has the data's levels, which settle what toad's commas part, and whether "missing" is a level too."""
    if style == "optbinning":
        return _optbinning(line, numeric)
    held = Contents(line)
    for part in _parts(line.label, style, known):
        special = re.fullmatch(r"(?i)special:? +(.+)", part) if style == "plain" else None
        if re.fullmatch(_MISSING[style], part):
            held = replace(held, missing=True, values=held.values + (part,) * (part in known))
        elif style in _OTHER and re.fullmatch(_OTHER[style], part) and part not in known:
            held = replace(held, other=True)
        elif special and part not in known and (numeric or NUMERAL.fullmatch(special[1]) or special[1] in known):
            held = replace(held, codes=(*held.codes, level_text(special[1])))
        elif (
            numeric
            and not held.range
            and (style == "plain" or part.startswith(("[", "(")))
            and (found := range_of(part))
        ):
            held = replace(held, range=found)
        else:
            held = replace(held, values=(*held.values, level_text(part)))
    return held


def _parts(label: Cell, style: Style, known: frozenset[str]) -> list[str]:
    if isinstance(label, tuple) or level_text(label) in known:
        return [*label] if isinstance(label, tuple) else [label]
    if style != "toad":
        joints = r"%,%" if style == "scorecardpy" else r"%,%|\||(?i: or (?=missing$))"
        return [part.strip() for part in re.split(joints, label) if part.strip()]
    pieces, parts = label.split(","), []
    while pieces:
        # With no such level in the data, a comma that has a space after it is taken to be a level's own.
        spaced = next(
            (i for i, piece in enumerate(pieces[1:], 1) if piece[:1] != " " or level_text(piece) in known), len(pieces)
        )
        size = next(
            (i for i in range(min(len(pieces), 20), 0, -1) if level_text(",".join(pieces[:i])) in known), spaced
        )
        parts.append(",".join(pieces[:size]).strip())
        del pieces[:size]
    return parts


def _optbinning(line: Line, numeric: bool) -> Contents:
    """The line of its special codes holds nothing as yet, since it does not name them."""
    label = line.label
    if isinstance(label, tuple):
        return Contents(line, values=tuple(map(level_text, label)))
    if listed := _LIST.fullmatch(label):
        return Contents(line, values=tuple(_listed_level(found, line) for found in _LISTED.finditer(listed[1])))
    if label == "Missing":
        return Contents(line, missing=True)
    codes = tuple(level_text(code) for code in label.split("|"))
    named = codes if all(map(NUMERAL.fullmatch, codes)) else ()
    return Contents(line, range=range_of(label) if numeric else None, codes=named)


def _listed_level(found: re.Match[str], line: Line) -> str:
    if found["bare"] == "...":
        advice = "Before saving the table, make each array in its Bin column a list."
        raise InputError(f"{line.where}: the levels of {line.variable} were cut short with `...` in print. {advice}")
    if found["bare"]:
        return level_text(re.sub(r"(?<=\d)\.$|(?<=^np\.)(True|False)_$", r"\1", found["bare"]).removeprefix("np."))
    return level_text(re.sub(r"""\\([\\'"]|x[0-9a-f]{2}|u[0-9a-f]{4}|[tnr])""", _unescaped, found["text"]))


def _unescaped(escape: re.Match[str]) -> str:
    return escape[0].encode().decode("unicode_escape")
