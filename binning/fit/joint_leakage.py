"""Leaks that show only beside other columns, as the amount repaid does beside the amount lent."""

from collections.abc import Collection, Iterable, Sequence

import numpy as np
import pandas as pd

from binloom.binning.fit import row_hash
from binloom.binning.fit.counts import BAD, GOOD, Flags, Floats
from binloom.binning.reasons import Cause, Reason

#: The rows of each class that are looked at, and the least goods and bads that are any evidence.
ROWS, LEAST_ROWS = 2000, (50, 20)
#: The number of strongest variables that are each divided by every other.
SUSPECTS = 25
#: A ratio gives the outcome away if, beyond all but FEW of the goods, lie MOST of the bads. An honest score with a
#: Gini of 0.9 has half of them there. Neither column may have ALONE times as many by itself.
FEW, MOST, ALONE = 0.01, 0.6, 0.6
#: Another column repeats that leak if its own ratio has this rank correlation with the leak's.
TWINS = 0.7


def some_rows(batches: Iterable[tuple[Flags, Floats]]) -> tuple[Floats, Floats]:
    """Some goods and some bads, each [column, row], chosen by content alone. A batch is (is bad, [column, row])."""
    kept: dict[int, tuple[row_hash.Hashes, Floats]] = {}
    for bad, columns in batches:
        new_keys = _hashes(columns[:: -(-len(columns) // 5)])  # a few columns are enough to tell most rows apart
        for outcome in (GOOD, BAD):
            old_keys, old = kept.get(outcome, (new_keys[:0], columns[:, :0]))
            highest = np.unique(np.append(old_keys, new_keys[bad == outcome]))[:ROWS].max(initial=0)
            wanted = (bad == outcome) & (new_keys <= highest)
            keys, rows = np.append(old_keys, new_keys[wanted]), np.hstack([old, columns[:, wanted]])
            order = np.lexsort([_hashes(rows), keys])
            taken = order[np.unique(keys[order], return_index=True)[1][:ROWS]]
            kept[outcome] = keys[taken], rows[:, taken]
    return kept[GOOD][1], kept[BAD][1]


def _hashes(columns: Floats) -> row_hash.Hashes:
    cells = (np.where(np.isnan(column), np.nan, column + 0.0) for column in columns)
    return np.asarray(sum(row_hash.cell_hashes(str(place), column) for place, column in enumerate(cells)))


def joint_leaks(names: Sequence[str], goods: Floats, bads: Floats, known: Collection[str]) -> dict[str, Reason]:
    """New leaks among the columns `names`, which are amounts in order of IV. `known` are those that leak alone."""
    if goods.shape[1] < LEAST_ROWS[0] or bads.shape[1] < LEAST_ROWS[1]:
        return {}
    found: dict[str, Reason] = {}
    rows = np.hstack([goods, bads])
    alone, clean = _caught(goods, bads), [place for place, name in enumerate(names) if name not in known]
    for rank, place in enumerate(clean[:SUSPECTS]):
        # Of two columns, the leak is the one that says more about the outcome by itself.
        others = clean[rank + 1 :]
        with np.errstate(divide="ignore", invalid="ignore"):
            caught = _caught(goods[place] / goods[others], bads[place] / bads[others])
        caught *= np.maximum(alone[others], alone[place]) < ALONE * caught
        if caught.max(initial=0) >= MOST:
            base = others[caught.argmax()]
            found[names[place]] = Cause.RATIO.reason(names[base], caught.max(), FEW)
            for twin in _twins(rows, place, base, clean[:SUSPECTS]):
                found.setdefault(names[twin], Cause.TWIN.reason(names[place]))
    for total in (name for name in names if name in known or name in found):
        for part in _parts(rows, names.index(total)):
            if names[part] not in known:
                found.setdefault(names[part], Cause.PART_OF.reason(total))
    return found


def _caught(goods: Floats, bads: Floats) -> Floats:
    """For each row of values, the share of bads beyond nearly all goods, at whichever end has more."""
    ranked, present = np.sort(goods, axis=1), np.count_nonzero(~np.isnan(goods), axis=1)[:, None]
    spared = (FEW * present).astype(np.intp)
    low, high = (np.take_along_axis(ranked, place, 1) for place in (spared, np.maximum(present - 1 - spared, 0)))
    return np.maximum((bads < low).mean(axis=1), (bads > high).mean(axis=1)) * (present[:, 0] >= LEAST_ROWS[0])


def _twins(rows: Floats, leak: int, base: int, others: Sequence[int]) -> list[int]:
    """The columns whose ratio to the base ranks the rows nearly as the leak's does."""
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = pd.DataFrame((rows[[leak, *others]] / rows[base]).T).rank()
        alike = ratios.corrwith(ratios[0]).to_numpy()[1:]
    return [place for place, correlation in zip(others, alike, strict=True) if correlation > TWINS and place != leak]


def _parts(rows: Floats, total: int) -> list[int]:
    """The columns that add up to this one in nearly every row, if there are any."""
    rows = np.nan_to_num(rows, posinf=0, neginf=0)
    slack = 1e-3 * np.abs(rows[total]) + 0.02
    smaller = np.flatnonzero(((rows <= rows[total] + slack).mean(axis=1) > 0.99) & rows.any(axis=1))
    smaller = smaller[smaller != total][:100]
    if len(smaller) < 2 or rows.shape[1] < 3 * len(smaller):
        return []
    parts = smaller[np.abs(np.linalg.lstsq(rows[smaller].T, rows[total])[0] - 1) < 0.3]
    adds_up = np.abs(rows[parts].sum(axis=0) - rows[total]) <= slack
    return parts.tolist() if len(parts) > 1 and adds_up[rows[total] > 0].mean() > 0.95 else []
