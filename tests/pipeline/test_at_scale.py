"""Neither a memory limit nor a division of the source among workers may change a result."""

import numpy as np
import pandas as pd
import pytest
from books import book, publish

from binloom.binning.fit import on_disk
from binloom.binning.fit.on_disk import DiskArray
from binloom.binning.options import METHODS
from binloom.errors import InputError
from binloom.flows.reproduce import reproduce
from binloom.flows.score import score
from binloom.sql import snapshot
from binloom.store import Store

MONTHS = ("2026-01", "2026-02", "2026-03", "2026-04")


def assert_same(one, other):
    assert one.spec.hash == other.spec.hash
    assert one.manifest.data == other.manifest.data
    assert one.spec.inputs == other.spec.inputs
    for name, table in one.tables().items():
        pd.testing.assert_frame_equal(table, other.table(name), rtol=1e-7)


def test_an_array_on_disk_answers_as_one_in_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(on_disk, "BLOCK", 7)
    random = np.random.default_rng(0)
    values = np.sort(np.append(random.integers(0, 40, 200) / 2, [np.nan] * 9 + [-np.inf, np.inf]))
    stored = DiskArray(tmp_path, np.array_split(values, 5))
    sought = random.permutation(np.append(np.arange(-2, 44) / 2, [np.nan, np.inf, -np.inf]))
    for side in ("left", "right"):
        np.testing.assert_array_equal(stored.searchsorted(sought, side), values.searchsorted(sought, side))
    for key in (3, -1, slice(5, 60), slice(9, 2), random.integers(-200, 200, 50)):
        np.testing.assert_array_equal(stored[key], values[key])


@pytest.mark.parametrize("weight", [None, "w"])
def test_a_variable_that_does_not_fit_in_memory_gets_the_same_bins(here, monkeypatch, weight):
    def loans(seed, step_at):
        frame = book(4000, seed, MONTHS, step_at).assign(w=np.arange(4000) % 3 + 0.5)
        frame.loc[::50, "debt"] = 0
        return frame.assign(**dict.fromkeys(methods, frame.debt + 0.01 * frame.step))

    methods = METHODS.keys() - {"manual"}
    variables = {method: {"method": method} for method in methods}
    variables |= {"debt": {"special": [0], "stable_trend": True, "penalty": 0}, "late": {"special": [-9]}}
    settings = {"id": "loan", "period": "month", "weight": weight, "variables": variables, "rules": {}, "scorecard": {}}
    runs = [loans(0, 0), loans(1, 0.8)]
    expected = [publish(frame, "in memory", **settings) for frame in runs]
    opened = []
    monkeypatch.setattr(on_disk, "SPAN", 900)
    monkeypatch.setattr(on_disk, "BLOCK", 256)
    monkeypatch.setattr(snapshot, "SPAN", 900)
    monkeypatch.setattr(snapshot, "BYTES_PER_ENTRY", 10**6)
    monkeypatch.setattr(on_disk, "finalize", lambda _array, close: opened.append(close))
    for frame, version in zip(runs, expected, strict=True):
        assert_same(publish(frame, "on disk", **settings), version)
    assert opened
    for close in opened:
        close()


@pytest.mark.parametrize(
    ("ending", "settings"),
    [
        ("parquet", {"id": "loan", "period": "month", "samples": {"late": "month >= '2026-04-01'"}}),
        ("parquet", {"count": "n", "exclude": ["month"]}),
        ("csv", {"where": "step > -2"}),
    ],
)
def test_a_source_that_is_loaded_in_shares_gives_the_same_version(here, ending, settings):
    """Outside a flow run the shares are loaded in turn, each in a database of its own, as a worker would."""
    frame = book(2000, months=MONTHS).assign(n=np.arange(2000) % 3 + 1, product="card", code="7")
    frame.loc[1700:, "code"] = "007"  # only the last file shows that it is text, and that it is not constant
    for month, rows in frame.groupby("month"):
        getattr(rows, f"to_{ending}")(f"{month}.{ending}", index=False)
    whole = publish(f"*.{ending}", "whole", **settings)
    shared = publish(f"*.{ending}", "shared", runner={"dask": "unused"}, **settings)
    assert len(list(shared.snapshot.iterdir())) == 4
    assert_same(shared, whole)
    reproduce.fn(1, store="shared")

    next(shared.snapshot.iterdir()).unlink()
    assert shared.altered_files() == [shared.snapshot]
    assert publish(f"*.{ending}", "shared", runner={"dask": "unused"}, **settings) == shared
    assert not shared.altered_files()
    store = Store("shared")
    store.promote(publish(frame[:1500], "shared", fresh=True, id="loan"), "to prune the first")
    store.prune([shared], 0)
    assert not shared.snapshot.exists()


@pytest.mark.parametrize("drifting", [int, float, str])
def test_files_that_are_scored_apart_give_the_same_file_whatever_type_their_ids_have(here, drifting):
    frame = book(900).assign(loan=np.arange(900) + 2024 * 10**14)
    version = publish(frame, id="loan")
    frame[:600].to_parquet("1.parquet")
    frame[:0].to_parquet("2.parquet")
    frame[600:].assign(loan=np.arange(300).astype(drifting)).to_parquet("3.parquet")
    for out, runner in (("here.csv", {}), ("apart.csv", {"dask": "unused"})):
        score.fn("*.parquet", out, store=str(version.path.parents[1]), settings={"runner": runner})
    assert (here / "apart.csv").read_text() == (here / "here.csv").read_text()
    assert pd.read_csv("apart.csv", dtype=str)["loan"].tolist() == [*map(str, [*frame.loan[:600], *range(300)])]


def test_text_that_does_not_fit_in_memory_gives_the_same_version_and_the_same_errors(here, monkeypatch):
    frame = book(9000, months=MONTHS).assign(code="7", amount=np.arange(9000).astype(str))
    frame.loc[8900:, ["code", "amount"]] = "007", "$1,200"  # which the first rows give no sign of
    frame.to_csv("loans.csv", index=False)
    expected = publish("loans.csv", "in memory", id="loan", period="month")
    monkeypatch.setattr("binloom.readers.read.FITS", 0)
    assert_same(publish("loans.csv", "in files", id="loan", period="month"), expected)
    (here / "bad.csv").write_text("x,bad\n" + "1.5,0\n" * 10**6 + "1,2,3\n" + "2.5,1\n" * 300)
    with pytest.raises(InputError, match=r"bad\.csv: line 1,?000,?002 has more fields"):
        publish("bad.csv")


def test_a_faulty_line_in_one_share_is_named(here):
    for name in "ab":
        book(200).to_csv(f"{name}.csv", index=False)
    (here / "b.csv").write_text((here / "b.csv").read_text() + "1,2,3,4,5,6,7,8,9\n" + "x,2026-01,1,1,1,own,0\n" * 300)
    with pytest.raises(InputError, match=r"b\.csv: line 202 has more fields"):
        publish("*.csv", runner={"dask": "unused"})
