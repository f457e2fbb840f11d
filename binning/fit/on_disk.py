"""Arrays of doubles that are too long for memory, and working on any array a span at a time."""

import tempfile
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, Literal
from weakref import finalize

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

#: The items that are worked on at once, and those that are read to look one up.
SPAN, BLOCK = 2**20, 2**12


class DiskArray:
    """It reads only what is asked for. A memory map would keep every page that a search has touched."""

    def __init__(self, folder: Path, parts: Iterable[Floats] = ()) -> None:
        self.folder, self._length = folder, 0
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        finalize(self, self._file.close)
        for part in parts:
            self.append(part)

    def append(self, part: Floats) -> None:
        self._file.seek(8 * self._length)
        self._file.write(np.ascontiguousarray(part, np.float64).data)
        self._length += len(part)

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, key: Any) -> Any:
        """By a slice with no step, a place, or an array of places."""
        if isinstance(key, slice):
            start, stop, _ = key.indices(self._length)
            found = np.empty(max(stop - start, 0))
            self._file.seek(8 * start)
            self._file.readinto(found.data)
            return found
        places = np.asarray(key, np.intp).ravel() % max(self._length, 1)
        found = np.empty(len(places))
        for start, block, asked in self._blocks(places // BLOCK):
            found[asked] = block[places[asked] - start]
        return found.reshape(np.shape(key))[()]

    def searchsorted(self, values: Any, side: Literal["left", "right"] = "left") -> Any:
        sought = np.ravel(values)
        places = np.empty(len(sought), np.intp)
        for start, block, asked in self._blocks(self._firsts.searchsorted(sought, side)):
            places[asked] = start + block.searchsorted(sought[asked], side)
        return places.reshape(np.shape(values))[()]

    @cached_property
    def _firsts(self) -> Floats:
        """The first item of each block but the first."""
        return np.array([self[start : start + 1][0] for start in range(BLOCK, self._length, BLOCK)])

    def _blocks(self, numbers: NDArray[np.intp]) -> Iterator[tuple[int, Floats, NDArray[np.intp]]]:
        """Each block that is asked for: its start, its items, and the places in `numbers` that ask for it."""
        order = numbers.argsort(kind="stable")
        distinct, firsts = np.unique(numbers[order], return_index=True)
        for number, asked in zip(distinct.tolist(), np.split(order, firsts[1:]), strict=False):
            yield number * BLOCK, self[number * BLOCK : (number + 1) * BLOCK], asked


Array = Floats | DiskArray


def spans(stop: int, start: int = 0) -> list[slice]:
    """Slices that cover the places from `start` up to `stop`. There is always one."""
    return [slice(first, min(first + SPAN, stop)) for first in range(start, max(stop, start + 1), SPAN)]


def joined(like: Array, parts: Iterable[Floats]) -> Array:
    """The parts end to end: on disk if `like` is. In memory, a lone part is not copied."""
    if isinstance(like, DiskArray):
        return DiskArray(like.folder, parts)
    first, *others = parts
    return np.concatenate([first, *others]) if any(map(len, others)) else first


def running_total(like: Array, parts: Iterable[Floats]) -> Array:
    """0, and then the sum up to and including each item of the parts."""

    def totals() -> Iterator[Floats]:
        yield (sums := np.zeros(1))
        for part in filter(len, parts):
            yield (sums := part.cumsum() + sums[-1])

    return joined(like, totals())
