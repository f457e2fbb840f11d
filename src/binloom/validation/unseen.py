"""The gate that stops scoring when too many rows are unlike those of training."""

from binloom.binning.scoring import Strange
from binloom.binning.spec.inputs import FAR_ADVICE
from binloom.errors import GateError
from binloom.settings import Scoring
from binloom.store import Version


def check_unseen(strange: Strange, version: Version, scoring: Scoring) -> None:
    rows, unseen, far = strange.rows, strange.unseen, strange.far
    if strange.out_of_scope > max(scoring.max_unseen_rows, scoring.max_unseen_share * rows):
        found = f"{strange.out_of_scope:,} of {rows:,} rows are outside the scope of version {version.number}"
        advice = "Score only its own applicants, or raise scoring.max_unseen_share to score all and mark these."
        raise GateError(f"{found}, which is: {' AND '.join(version.spec.scope)}. Nothing was scored. {advice}")
    lines = [
        f"  {name}: {count:,} of {rows:,} rows ({count / rows:.1%})"
        for name, count in unseen.items()
        if count > scoring.max_unseen_rows and count / rows > scoring.max_unseen_share
    ]
    if lines:
        found = f"Too many rows have a level or a missing value that version {version.number} never saw."
        advice = "Nothing was scored. Check the extract, rebin, or raise scoring.max_unseen_share."
        raise GateError("\n".join([found, *lines, advice]))
    most = max(0.5, scoring.max_unseen_share) * rows
    if names := [name for name, count in far.items() if count > max(most, scoring.max_unseen_rows)]:
        found = f"Most numbers in {', '.join(names)} are far outside those that version {version.number} was fitted on."
        raise GateError(f"{found} Nothing was scored. {FAR_ADVICE}")
