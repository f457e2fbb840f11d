"""Kills, a full disk and concurrent runs, in real processes."""

import multiprocessing
import os
import random
import resource
import signal
import sys
import time

import pandas as pd
import pytest
from books import book, monitored, publish, scored

from binloom.cli import _explain
from binloom.store import Store, monitoring

ROLES = {"id": "loan", "period": "month"}

processes = multiprocessing.get_context("forkserver")
processes.set_forkserver_preload(["binloom.flows.rebin", "binloom.flows.monitor", "great_expectations"])


def monthly_cycles(store, first_seed, cycles, warmed_up):
    for seed in range(first_seed, first_seed + cycles):
        version = publish(book(1000, seed), store, **ROLES)
        Store(store).promote(version, f"seed {seed}")
        scored(book(1000), version)
        monitored(book(500, seed, ["2026-02", "2026-03"]), version)
        warmed_up.put(time.monotonic())


def assert_whole(root):
    store = Store(root)
    versions = store.versions()
    assert [version.number for version in versions] == list(range(1, len(versions) + 1))
    for version in versions:
        assert version.altered_files() == []
        assert version.snapshot.exists()
        counted = [table for name, table in monitoring.history(version).items() if name != "monitoring_findings"]
        assert {len(set(table["period"])) for table in counted} <= {2}
    assert store.champion().number == store.history()[-1].version
    assert len(pd.read_parquet(root / "scored" / "test.parquet")) == 1000


@pytest.mark.parametrize("kills", [3, pytest.param(50, marks=[pytest.mark.slow, pytest.mark.timeout(1200)])])
def test_kills_at_random_moments_leave_everything_whole(tmp_path, kills):
    moments = random.Random(kills)
    for attempt in range(kills):
        done = processes.Queue()
        child = processes.Process(target=monthly_cycles, args=(tmp_path, attempt * 100, 100, done))
        child.start()
        first, second = done.get(timeout=120), done.get(timeout=120)
        time.sleep(moments.uniform(0, second - first))  # anywhere in a cycle
        os.kill(child.pid, signal.SIGKILL)
        child.join()
        assert_whole(tmp_path)
    publish(book(1000, 99), tmp_path, **ROLES)
    assert [*tmp_path.glob("tmp/*"), *tmp_path.rglob("*.partial")] == []
    assert {*tmp_path.glob("snapshots/*")} == {version.snapshot for version in Store(tmp_path).versions()}


def test_concurrent_runs_and_a_reader(tmp_path):
    done = processes.Queue()
    children = [processes.Process(target=monthly_cycles, args=(tmp_path, seed, 4, done)) for seed in (0, 100)]
    for child in children:
        child.start()
    done.get(timeout=120)
    while any(child.is_alive() for child in children):
        assert Store(tmp_path).version("champion").spec.variables
        assert len(Store(tmp_path).version("latest").table("bins"))
        time.sleep(0.02)
    assert [child.exitcode for child in children] == [0, 0]
    assert len(Store(tmp_path).versions()) == 8
    assert_whole(tmp_path)


def publish_within(store, most_bytes):
    resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes))
    try:
        publish(book(20_000, seed=1), store, **ROLES)
    except Exception as error:
        message, code = _explain(error)
        sys.exit(40 + code if "too large" in message.lower() else 99)


@pytest.mark.parametrize("most_bytes", [50_000, 600_000], ids=["in the snapshot", "in the report"])
def test_a_write_that_fails_publishes_nothing_and_says_why(tmp_path, most_bytes):
    first = publish(book(), tmp_path, **ROLES)
    child = processes.Process(target=publish_within, args=(tmp_path, most_bytes))
    child.start()
    child.join()
    assert child.exitcode == 41
    assert (Store(tmp_path).versions(), list(tmp_path.glob("tmp/*"))) == ([first], [])
