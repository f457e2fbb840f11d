"""Fingerprints and held-out rows rest on binloom's own row hash, which no library upgrade can change."""

import re
import struct
import zlib
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from books import book, publish

from binloom.binning.fit import row_hash

pytestmark = pytest.mark.usefixtures("here")


def test_the_hash_is_its_written_formula():
    def mixed(x):
        for shift, factor in ((32, 0x9E3779B97F4A7C15), (29, 0xBF58476D1CE4E5B9)):
            x = (x ^ x >> shift) * factor % 2**64
        return x ^ x >> 32

    def text(word):
        return zlib.crc32(word.encode()) << 32 | zlib.adler32(word.encode())

    number = struct.unpack("Q", struct.pack("d", 0.7))[0]
    found = [
        row_hash.cell_hashes("x", np.array([0.7]))[0],
        *row_hash.cell_hashes("x", pa.array(["é", None]).dictionary_encode()),
    ]
    assert found == [mixed((cell + text("x")) % 2**64) for cell in (number, text("é"), text(""))]


def test_no_sql_rests_on_duckdbs_hash():
    templates = list(Path(str(files("binloom.sql"))).rglob("*.sql"))
    assert len(templates) > 10
    assert [path.name for path in templates if re.search(r"\bhash\(", path.read_text())] == []


def held_out_rows(version):
    rows = pd.read_parquet(version.snapshot)
    return rows.sort_values(list(rows), ignore_index=True)


def test_the_same_rows_are_held_out_however_they_are_stored():
    loans = book(6000).drop(columns=["loan", "month", "debt"])  # most rows now have an identical twin
    shuffled = loans.sample(frac=1, random_state=0).assign(row=range(6000))
    shuffled[:2500].to_csv("part1.csv", index=False)
    shuffled[2500:][list(shuffled)[::-1]].to_parquet("part2.parquet", index=False)
    first, second = held_out_rows(publish(loans, "a")), held_out_rows(publish("part*", "b"))
    pd.testing.assert_frame_equal(first, second)
    for _, cells in first.groupby(["home", "bad"])["_binloom_cell"]:
        assert (cells >= 3).mean() == pytest.approx(0.3, abs=0.08)


def test_two_rows_that_swap_a_cell_change_the_fingerprint():
    loans = book()
    swapped = loans.assign(debt=loans["debt"].to_numpy()[[1, 0, *range(2, len(loans))]])
    prints = [publish(rows, fresh=True).manifest.data.fingerprint for rows in (loans, loans[::-1], swapped)]
    assert prints[0] == prints[1] != prints[2]
