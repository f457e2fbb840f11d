"""What differs between any two versions."""

import pandas as pd

from binloom.binning.fit.counts import Counts
from binloom.binning.stability.changes import change
from binloom.binning.stability.differences import differences
from binloom.binning.tables import stack
from binloom.store import Version


def compare(old: Version, new: Version) -> dict[str, pd.DataFrame]:
    """The tables of changes that `new` would have if `old` were its parent. `changes` also has each one's IV."""
    rows = []
    for name in sorted(old.spec.by_name.keys() | new.spec.by_name.keys()):
        before, after = old.spec.by_name.get(name), new.spec.by_name.get(name)
        rows.append(
            change(name, before, after, _counts(name, new, old) if before and after and before != after else None)
        )
    tables = differences(old.spec, new.spec, stack(rows), new.tables())
    table = tables["changes"]
    for column, version in (("iv_before", old), ("iv_after", new)):
        table[column] = table["variable"].map(version.table("variables").set_index("variable")["iv"])
    table["iv_change"] = table["iv_after"] - table["iv_before"]
    return tables


def _counts(name: str, *versions: Version) -> Counts | None:
    """From the first version whose snapshot can be read."""
    for version in versions:
        if version.has_snapshot:
            made = version.manifest
            return made.data.in_snapshot(version.snapshot, made.settings).count_column(name)
    return None
