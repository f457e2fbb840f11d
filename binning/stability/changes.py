"""What differs between two binnings of one variable."""

import json
import re

import numpy as np

from binloom.binning.fit.counts import BinCounts, Counts, Floats, Ints
from binloom.binning.fit.metrics import shares
from binloom.binning.spec import Variable
from binloom.binning.spec.values import number_text
from binloom.binning.tables import Columns


def crossed(counts: Counts, old: Variable, new: Variable, slices: np.ndarray | None = None) -> BinCounts:
    """A cross table of two binnings of one variable. The old bins take the place of its slices."""

    def pairs(piece: Counts) -> Ints:
        before, after = (piece.bin_ids(variable) for variable in (old, new))
        return before.astype(np.intp) * len(new.bins) + after

    table = counts.tally_by(pairs, len(old.bins) * len(new.bins)).total(slices)
    return table.map(lambda own: own.reshape(len(old.bins), len(new.bins), *own.shape[2:]))


def same_edges(old: Variable, new: Variable) -> bool:
    """Whether the bins are the same. New levels that joined a group move no edge."""
    shape = [[(b.kind, b.lower, b.code, b.with_missing) for b in variable.bins] for variable in (old, new)]
    is_same_grid = old.grid == new.grid and all(map(same_edges, old.axes, new.axes, strict=True))
    return shape[0] == shape[1] and old.level_bins.items() <= new.level_bins.items() and is_same_grid


def change(name: str, old: Variable | None, new: Variable | None, counts: Counts | None) -> Columns:
    """The figures of one row of the changes table. Without counts, those about rows are left empty."""
    moved = mean_shift = most_shift = np.nan
    if old is None or new is None:
        kind = "added" if new else "removed"
    elif old == new:
        kind, moved, mean_shift, most_shift = "same", 0.0, 0.0, 0.0
    else:
        kind = "woe" if same_edges(old, new) else "edges"
        shifts = np.abs(np.subtract.outer([b.woe for b in old.bins], [b.woe for b in new.bins]))
        if counts is not None and old.type == new.type:
            rows = crossed(counts, old, new).effective.sum(axis=2)
            moved, most_shift = _moved(rows), float(shifts[rows > 0].max())
            mean_shift = float(shares(rows.ravel()) @ shifts.ravel())
        elif kind == "woe":
            most_shift = float(shifts.diagonal().max())
    return {
        "variable": name,
        "change": kind,
        "rows_moved": moved,
        "mean_woe_shift": mean_shift,
        "max_woe_shift": most_shift,
    }


def _moved(rows: Floats) -> float:
    """The share of rows that change bin, pairing old and new bins so that it is least.

    Bin ids would not do: one new edge at the low end renumbers every bin.
    """
    from scipy.optimize import linear_sum_assignment  # slow to import, and most rebins change nothing

    return float(max(0.0, 1 - rows[linear_sum_assignment(rows, maximize=True)].sum() / rows.sum()))


def edges_text(variable: Variable | None) -> str:
    """The cuts, or the groups with all their levels, as in {A, B}, {C}."""
    if variable is None:
        return ""
    if variable.axes:
        return "; ".join(b.label for b in variable.ordered)
    if variable.type == "numeric":
        return ", ".join(map(number_text, variable.cuts))
    return ", ".join(f"{{{', '.join(map(quoted, b.levels))}}}" for b in variable.ordered)


def quoted(level: str) -> str:
    """In quotes, if it could be taken for the punctuation around it."""
    return json.dumps(level, ensure_ascii=False) if re.search(r'[,;{}"\n]', level) else level
