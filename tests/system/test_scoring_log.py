"""The scoring log: an entry for every scored file, and no cell in any."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from books import book, publish

from binloom.flows.score import score
from binloom.store import Store, scoring_log

pytestmark = pytest.mark.usefixtures("here")


def shown(cli, *words):
    return json.loads(cli(*words, "--format", "json").out)


def test_each_scored_file_is_logged_with_its_counts_and_no_cells(cli, here):
    first, new = publish(book(), id="loan", where="step < 9"), book(100, 1).assign(late=0.0)
    assert shown(cli, "show", "scoring_log") == shown(cli, "query", "FROM scoring_log") == []
    new.loc[:4, "home"], new.loc[3:6, "late"], new.loc[10:11, "step"], new.loc[20, "debt"] = "yurt", None, 9.5, 1e6
    new.to_csv("new.csv", index=False)
    publish(book(seed=2, step_at=1), scoring_data="new.csv", fresh=True)
    assert cli("score", "new.csv", "--out", "out.csv", "--output", "bin").code == 0
    book().assign(home="yurt").to_csv("stopped.csv", index=False)
    assert cli("score", "stopped.csv", "--out", "out.csv").code == 3
    entries = shown(cli, "show", "scoring_log")
    assert [entry["version"] for entry in entries] == [1, 2, 1]
    counts = {"rows": 100, "unseen_rows": 7, "far_rows": 1, "out_of_scope_rows": 2}
    names = {"data": str(here / "new.csv"), "out": str(here / "out.csv"), "output": "bin", "spec_hash": first.spec.hash}
    assert entries[2].items() >= (counts | names).items()
    assert shown(cli, "show", "scoring_log", "--version", 2) == entries[1:2]
    assert shown(cli, "query", "SELECT sum(rows) AS n FROM scoring_log WHERE version = 1") == [{"n": 200}]
    stored = "".join(path.read_text() for path in Path("binloom-store/scoring_log").iterdir())
    assert not any(cell in stored for cell in ("yurt", '"1-0"'))


def test_scorers_at_once_lose_no_entries():
    publish(book())
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda rows: score.fn(book(rows), f"{rows}.csv"), range(1, 17)))
    log = scoring_log.table(Store("binloom-store"))
    assert (sorted(log["rows"]), {*log["data"]}) == ([*range(1, 17)], {"a data frame"})


def test_other_files_are_left_alone_and_damage_stops_only_reading(cli):
    publish(book())
    book().to_csv("new.csv", index=False)
    folder = Path("binloom-store/scoring_log")
    folder.write_text("mine")
    ran = cli("score", "new.csv", "--out", "out.csv")
    assert (ran.code, "not in the store's scoring log" in ran.err, folder.read_text()) == (0, True, "mine")
    folder.unlink()
    cli("score", "new.csv", "--out", "out.csv")
    (entry,) = folder.iterdir()
    (folder / "notes.json").write_text("mine")
    assert len(shown(cli, "show", "scoring_log")) == 1
    assert cli("score", "new.csv", "--out", folder / "out.csv").code == 2
    entry.write_text("{")
    ran = cli("show", "scoring_log")
    assert (ran.code, entry.name in ran.err, cli("score", "new.csv", "--out", "out.csv").code) == (2, True, 0)
    assert (folder / "notes.json").read_text() == "mine"
