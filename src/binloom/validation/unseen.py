"""The gate that stops scoring when too many rows have values that training never saw."""

from binloom.errors import GateError
from binloom.settings import Scoring
from binloom.store import Version


def check_unseen(rows: int, unseen: dict[str, int], version: Version, scoring: Scoring) -> None:
    lines = [
        f"  {name}: {count:,} of {rows:,} rows ({count / rows:.1%})"
        for name, count in unseen.items()
        if count > scoring.max_unseen_rows and count / rows > scoring.max_unseen_share
    ]
    if lines:
        found = f"Too many rows have a level or a missing value that version {version.number} never saw."
        advice = "Nothing was scored. Check the extract, rebin, or raise scoring.max_unseen_share."
        raise GateError("\n".join([found, *lines, advice]))
