"""A 64-bit hash of each row's content, on which fingerprints and held-out rows rest.

It is spelled out here because a library's own hash may change between its versions. It is not cryptographic.
A row's hash is the sum of its cells' hashes, so the order of columns does not matter, and one can be taken out again.
"""

import zlib

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy.special import bdtrik

Hashes = NDArray[np.uint64]

#: A row is held out if its draw, modulo this, is under this many times the held-out share.
DRAWS = 10_000
_LOTS = 32


def cell_hashes(column: str, cells: NDArray[np.float64] | pa.Array) -> Hashes:
    """Hash numbers, with NaN for missing, or text. The column's name is part of each hash."""
    salt = _text_hash(column.encode())
    if isinstance(cells, np.ndarray):
        return _mixed(cells.view(np.uint64) + salt)
    if pa.types.is_dictionary(cells.type):
        levels = cell_hashes(column, pa.concat_arrays([cells.dictionary, pa.nulls(1, cells.dictionary.type)]))
        return levels.take(cells.indices.fill_null(-1).to_numpy())
    texts = cells.cast(pa.large_binary()).fill_null(b"").to_pylist()
    high, low = (np.fromiter(map(check, texts), np.uint64, len(texts)) for check in (zlib.crc32, zlib.adler32))
    return _mixed((high << 32 | low).astype(np.uint64) + salt)


def held_out(rows: Hashes, share: float, loans: NDArray[np.int64] | None = None) -> NDArray[np.integer]:
    """How many of each row's loans to hold out. A row is one loan, unless `loans` says how many.

    Identical rows share one binomial draw, so the result is the same however they are grouped.
    """
    held: NDArray[np.integer] = np.empty(len(rows), np.uint8 if loans is None else np.int64)
    lots = rows.astype(np.uint8) % _LOTS  # identical rows are in one lot, and a lot at a time takes far less memory
    for places in (np.flatnonzero(lots == lot) for lot in range(_LOTS)):
        held[places] = _held_out(rows[places], share, None if loans is None else loans[places])
    return held


def _held_out(rows: Hashes, share: float, loans: NDArray[np.int64] | None) -> NDArray[np.int64]:
    order = rows.argsort()
    ranked, sizes = rows[order], np.ones(len(rows), np.int64) if loans is None else loans[order]
    is_first = np.append(True, ranked[1:] != ranked[:-1])[: len(rows)]
    starts, group, before = np.flatnonzero(is_first), is_first.cumsum() - 1, sizes.cumsum() - sizes
    draws, totals = _mixed(_mixed(ranked[starts])) % DRAWS, np.add.reduceat(sizes, starts)
    due, many = (draws < int(share * DRAWS)).astype(np.int64), totals > 1
    due[many] = np.ceil(bdtrik(1 - (draws[many] + 0.5) / DRAWS, totals[many], share).round(6))
    held = np.empty(len(rows), np.int64)
    held[order] = (due[group] - (before - before[starts][group])).clip(0, sizes)
    return held


def total(rows: Hashes) -> int:
    """One number for all the rows, in any order. It changes when two rows swap a cell."""
    return int(_mixed(rows.copy()).sum())


def _text_hash(text: bytes) -> np.uint64:
    return np.uint64(zlib.crc32(text) << 32 | zlib.adler32(text))


def _mixed(bits: Hashes) -> Hashes:
    """Spread every bit over the whole word, in place. Different words stay different."""
    shifted = np.empty_like(bits)
    for shift, factor in ((32, 0x9E3779B97F4A7C15), (29, 0xBF58476D1CE4E5B9)):
        bits ^= np.right_shift(bits, np.uint64(shift), out=shifted)
        bits *= np.uint64(factor)
    bits ^= np.right_shift(bits, np.uint64(32), out=shifted)
    return bits
