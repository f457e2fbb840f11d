"""What differs between any two versions."""

import pandas as pd

from binloom.binning.fit.counts import Counts
from binloom.binning.fit.pairs import PairCounts
from binloom.binning.spec import Variable, columns_of
from binloom.binning.stability.changes import change
from binloom.binning.stability.differences import differences
from binloom.binning.tables import stack
from binloom.sql.database import connect
from binloom.store import Version


def compare(old: Version, new: Version) -> dict[str, pd.DataFrame]:
    """The tables of changes that `new` would have if `old` were its parent. `changes` also has each one's power."""
    rows, rederived = [], old.spec.rederived(new.spec.derived)
    for name in sorted(old.spec.by_name.keys() | new.spec.by_name.keys()):
        before, after = old.spec.by_name.get(name), new.spec.by_name.get(name)
        is_counted = before and after and before != after and not {*columns_of([after])} & {*rederived}
        counts = _counts(before, after, new, old) if before and after and is_counted else None
        rows.append(change(name, before, after, counts))
    tables = differences(old.spec, new.spec, stack(rows), new.tables())
    table = tables["changes"]
    power = "explained" if new.spec.is_continuous else "iv"
    for part, version in (("before", old), ("after", new)):
        table[f"{power}_{part}"] = table["variable"].map(version.table("variables").set_index("variable")[power])
    table[f"{power}_change"] = table[f"{power}_after"] - table[f"{power}_before"]
    return tables


def _counts(before: Variable, after: Variable, *versions: Version) -> Counts | None:
    """From the first version whose snapshot can be read."""
    made = next((version for version in versions if version.has_snapshot), None)
    if made is None or [(v.name, v.type) for v in before.singles] != [(v.name, v.type) for v in after.singles]:
        return None
    snapshot = made.manifest.data.in_snapshot(made.snapshot, made.manifest.settings)
    if not after.axes:
        return snapshot.count_column(after.name)
    with connect() as db:
        return PairCounts.of(after.name, snapshot.rows(db).joint_counts, after.axes, after.axes, [before.axes])
