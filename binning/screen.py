"""Which columns are not worth binning. The flow and `Binner` fill in the same profile, so they agree."""

import re
from dataclasses import dataclass
from typing import Literal

#: Below this many rows, all-distinct values are no sign of anything.
FEW_ROWS = 20
#: An unbroken run of whole numbers is a row number once it is longer than this.
LONG_RUN = 1000
#: Text is free when its levels are mostly one-offs and as long as a phrase, or nearly all one-offs.
PHRASE_LENGTH, PHRASE_DISTINCT, ID_DISTINCT = 15, 0.5, 0.95
#: Text with an id's name may repeat more, as a customer's id does over their loans.
NAMED_ID_DISTINCT = 0.2

_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|key|no|nr|num|number|index|idx|row|rownum)$|^id[\W_]|^(column\d+|unnamed: \d+|)$)"
    r"|[a-z](Id|ID|Key|No|Number)$|编号|序号"
)


@dataclass(frozen=True)
class Profile:
    name: str
    kind: Literal["number", "text", "date"]
    rows: int
    #: Rows that are not missing.
    present: int
    #: Exact. Needed for text, and for numbers where `needs_distinct` says so.
    distinct: int | None = None
    minimum: float | None = None
    maximum: float | None = None
    #: Whether every number is whole. It matters only where `may_be_id` holds.
    whole: bool = False
    mean_length: float | None = None


def may_be_id(profile: Profile) -> bool:
    """Whether a number column's name and range leave room for it to be an id."""
    if profile.minimum is None or profile.maximum is None or not FEW_ROWS <= profile.rows == profile.present:
        return False
    span = profile.maximum - profile.minimum + 1
    is_run = profile.rows > LONG_RUN and span == profile.rows
    return is_run or (span >= profile.rows and bool(_ID_NAME.search(profile.name.strip())))


def needs_distinct(profile: Profile) -> bool:
    return profile.kind == "text" or (profile.kind == "number" and profile.whole and may_be_id(profile))


def drop_reason(profile: Profile, named: bool) -> str | None:
    """Why to leave a column out, if at all. One `named` in the settings is never an id or free text."""
    if profile.kind == "date":
        return "a date"
    if not profile.present:
        return "empty"
    one_value = profile.distinct == 1 if profile.kind == "text" else profile.minimum == profile.maximum
    if one_value and profile.present == profile.rows:
        return "constant"
    if named or profile.present < FEW_ROWS or not needs_distinct(profile):
        return None
    variety = (profile.distinct or 0) / profile.present
    if profile.kind == "number":
        return "id-like: a different whole number in every row" if variety == 1 else None
    found = f"{profile.distinct:,} different values in {profile.present:,} rows"
    if variety > PHRASE_DISTINCT and (profile.mean_length or 0) >= PHRASE_LENGTH:
        return f"free text: {found}"
    is_named = variety >= NAMED_ID_DISTINCT and _ID_NAME.search(profile.name.strip())
    return f"id-like: {found}" if variety >= ID_DISTINCT or is_named else None
