"""Which columns are not worth binning. The flow and `Binner` fill in the same profile, so they agree."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from binloom.binning.fit.counts import CHUNK
from binloom.binning.reasons import Cause, Reason
from binloom.binning.spec.inputs import Input
from binloom.binning.spec.values import MAX_LEVELS, number_text
from binloom.errors import InputError

#: Below this many rows, all-distinct values are no sign of anything.
FEW_ROWS = 20
#: An unbroken run of whole numbers is a row number once it is longer than this.
LONG_RUN = 1000
#: Text is free when its levels are mostly one-offs and as long as a phrase, or nearly all one-offs.
PHRASE_LENGTH, PHRASE_DISTINCT, ID_DISTINCT = 15, 0.5, 0.95
#: Text with an id's name may repeat more, as a customer's id does over their loans.
NAMED_ID_DISTINCT = 0.2
#: Text with a name such as surname or email is personal once it has more levels than this.
PERSONAL_LEVELS = 10
#: A later number is far outside training if it is this many times its largest, or negative where none was.
FAR = 5

_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|key|no|nr|num|number|index|idx|row|rownum)$|^id[\W_]|^(column\d+|unnamed: \d+|)$)"
    r"|[a-z](Id|ID|Key|No|Number)$|编号|序号"
)
_PERSON = "customer|client|borrower|applicant|co_?signer|guarantor|holder|contact|spouse|first|last|full|given|family"
_PERSONAL_NAME = re.compile(
    rf"(?i)(^|[\W_])(({_PERSON})[\W_]?name|surname|e-?mail|(tele)?phone|mobile|address)$|^(name|{_PERSON})$|姓名|电话|地址"
)


@dataclass
class Profile:
    """Exact figures of one column, which grow as its cells are added, some rows at a time."""

    name: str
    kind: str
    rows: int = 0
    #: Rows that are not missing.
    present: int = 0
    minimum: float = math.nan
    maximum: float = math.nan
    whole: bool = True
    characters: int = 0
    _texts: list[pa.Array] = field(default_factory=list)

    def add(self, cells: NDArray[np.float64] | pa.DictionaryArray, loans: NDArray[np.int64] | None = None) -> None:
        """Numbers, with NaN for missing, or dictionary-encoded text. Each is one row, unless `loans` says how many."""
        if isinstance(cells, np.ndarray):
            missing = np.isnan(cells)
            self.minimum = float(np.fmin.reduce(cells, initial=self.minimum))
            self.maximum = float(np.fmax.reduce(cells, initial=self.maximum))
            parts = (cells[start : start + CHUNK] for start in range(0, len(cells), CHUNK))
            self.whole = self.whole and not any((np.floor(part) < part).any() for part in parts)
        else:
            missing, lengths = cells.is_null().to_numpy(False), pc.utf8_length(cells.dictionary).take(cells.indices)
            self.characters += pc.sum(lengths if loans is None else pc.multiply(lengths, loans), min_count=0).as_py()
            self._texts.append(cells.dictionary)
            if len(self._texts) % 32 == 0 and len(self._texts[0]) <= MAX_LEVELS:  # most batches have the same levels
                self._texts = [pc.unique(pa.chunked_array(self._texts))]
            vars(self).pop("levels", None)
        rows = len(cells) if loans is None else int(loans.sum())
        self.rows += rows
        self.present += rows - int(np.count_nonzero(missing) if loans is None else loans[missing].sum())

    def __add__(self, other: Profile) -> Profile:
        sums = {key: getattr(self, key) + getattr(other, key) for key in ("rows", "present", "characters", "_texts")}
        low, high = float(np.fmin(self.minimum, other.minimum)), float(np.fmax(self.maximum, other.maximum))
        return replace(self, minimum=low, maximum=high, whole=self.whole and other.whole, **sums)

    def describe(self, read: Input, position: int | None) -> Input:
        """The description of a candidate variable, with what its cells have shown."""
        facts: dict[str, object] = {"position": position}
        if self.is_constant:
            facts["constant"] = pa.chunked_array(self._texts)[0].as_py() if self._texts else number_text(self.minimum)
        if self.kind == "number" and 0 < (size := max(abs(self.minimum), abs(self.maximum))) < 1e100:
            step = 10.0 ** math.floor(math.log10(FAR * size))
            far = float(f"{math.ceil(FAR * size / step) * step:.1g}")
            facts |= {"whole": self.whole, "bounds": (0.0 if self.minimum >= 0 else -far, far)}
        return read.model_copy(update=facts)

    @property
    def is_constant(self) -> bool:
        one_value = self.levels == 1 if self.kind == "text" else self.minimum == self.maximum
        return one_value and self.present == self.rows and self.kind != "date"

    @cached_property
    def levels(self) -> int:
        """How many different texts there are."""
        return len(pc.unique(pa.chunked_array(self._texts))) if self._texts else 0


def drop_reason(profile: Profile, named: bool, numbers: Callable[[str], NDArray[np.float64]]) -> Reason | None:
    """Why to leave a column out, if at all. One that is `named` in the settings is never an id or free text.

    `numbers` gives a column's values by its name. It is called only for a column that may be an id.
    """
    if profile.kind == "date":
        return Cause.DATE.reason()
    if not profile.present:
        return Cause.EMPTY.reason()
    if profile.is_constant:
        return Cause.CONSTANT.reason()
    if not named and profile.present >= FEW_ROWS:
        if profile.kind == "text" and (reason := _text_reason(profile)):
            return reason
        if profile.kind == "number" and profile.whole and _may_be_id(profile):
            values = numbers(profile.name)
            if len(values) == profile.rows and np.diff(np.sort(values)).all():
                return Cause.ID_LIKE.reason("a different whole number in every row")
    if profile.levels > MAX_LEVELS:
        found = f"{profile.name} has {profile.levels:,} levels; the limit is {MAX_LEVELS:,}."
        raise InputError(f"{found} Group or exclude it.")
    return None


def _may_be_id(profile: Profile) -> bool:
    """Whether a number column's name and range leave room for it to be an id."""
    span = profile.maximum - profile.minimum + 1
    is_run = profile.rows > LONG_RUN and span == profile.rows
    is_named = span >= profile.rows and bool(_ID_NAME.search(profile.name.strip()))
    return profile.present == profile.rows and (is_run or is_named)


def _text_reason(profile: Profile) -> Reason | None:
    variety = profile.levels / profile.present
    found = f"{profile.levels:,} different values in {profile.present:,} rows"
    if variety > PHRASE_DISTINCT and profile.characters >= PHRASE_LENGTH * profile.present:
        return Cause.FREE_TEXT.reason(found)
    if profile.levels > PERSONAL_LEVELS and _PERSONAL_NAME.search(profile.name.strip()):
        return Cause.PERSONAL.reason(found)
    is_named = variety >= NAMED_ID_DISTINCT and _ID_NAME.search(profile.name.strip())
    return Cause.ID_LIKE.reason(found) if variety >= ID_DISTINCT or is_named else None
