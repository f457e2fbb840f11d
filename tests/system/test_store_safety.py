"""The store touches only what it made, and damage to one part of it stays there."""

import json
import os
import shutil
import stat
import tempfile
from pathlib import Path

import pandas as pd
import pytest
from books import book, monitored, publish, scored

from binloom import Binner, load
from binloom.errors import InputError
from binloom.flows.score import score
from binloom.sql import window as windows
from binloom.store import Store, monitoring

pytestmark = pytest.mark.usefixtures("here")


def plant(*names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text("mine")


def listed(ran):
    return json.loads(ran.out)


@pytest.fixture
def two(here):
    """Versions 1 and 2, of which 2 is the champion. Both have been monitored."""
    book().to_csv("new.csv", index=False)
    versions = [publish(book(seed=seed, step_at=seed), fresh=True) for seed in (1, 2)]
    Store("binloom-store").promote(versions[1], "better")
    for version in versions:
        monitored(book(), version)
    return versions


@pytest.mark.parametrize(("target", "code"), [("bad", 0), ("absent", 2)])
def test_a_store_in_the_users_own_folder_leaves_their_files(cli, target, code):
    mine = ["tmp/x/notes.txt", "snapshots/2025-03.parquet", ".draft.partial", "versions/v0001/notes.txt"]
    plant(*mine)
    book().to_csv("loans.csv", index=False)
    assert cli("rebin", "loans.csv", "--target", target, "--store", ".").code == code
    assert [Path(name).read_text() for name in mine] == ["mine"] * 4
    assert list(Path("tmp/x").iterdir()) == [Path(mine[0])]


@pytest.mark.parametrize("name", ["aliases.json", "ledger.json", "scored/loans_v0001.parquet"])
def test_a_foreign_file_with_one_of_our_names_is_never_replaced(cli, name):
    plant(name)
    book().to_csv("loans.csv", index=False)
    ran = cli("rebin", "loans.csv", "--target", "bad", "--store", ".", "--score", "loans.csv")
    assert (ran.code, name in ran.err, Path(name).read_text()) == (2, True, "mine")


@pytest.mark.parametrize("store", ["s3://bucket/x", "abfss://risk@lake/x", "dbfs:/risk"])
def test_a_store_is_never_an_address(cli, here, store):
    book().to_csv("loans.csv", index=False)
    Path("binloom.yaml").write_text(f"store: {store}")
    for ran in (cli("rebin", "loans.csv", "--target", "bad"), cli("versions", "--store", store)):
        assert (ran.code, "not a" in ran.err and "address" in ran.err) == (2, True)
    assert {path.name for path in here.iterdir()} == {"loans.csv", "binloom.yaml"}


def test_an_output_never_replaces_an_input(cli):
    Path("loans").mkdir()
    for name in ("loans/a.csv", "apps.csv", "other.csv", "old.csv"):
        book().to_csv(name, index=False)
    Path("link.csv").symlink_to("loans/a.csv")
    Path("binloom.yaml").write_text("data: loans/*.csv\nscoring_data: apps.csv\ntarget: bad")
    publish("old.csv")
    before = {path: path.read_bytes() for path in Path().rglob("*.*") if path.is_file()}
    for out in ("loans/a.csv", "link.csv", "apps.csv", "other.csv", "old.csv"):
        assert "is an input" in cli("score", "other.csv", "--out", out).err
        with pytest.raises(InputError, match="is an input"):
            score.fn("other.csv", out, config="binloom.yaml")
    for out in ("loans/a.csv", "binloom.yaml", "old.csv", "binloom-store/aliases.json"):
        assert cli("export", "--format", "json", "--out", out).code == 2
    assert {path: path.read_bytes() for path in before} == before


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_replaced_output_keeps_its_permissions_and_its_link(cli, two, mode):
    writers = {
        "out.csv": lambda name: cli("score", "new.csv", "--out", name),
        "out.parquet": lambda name: cli("score", "new.csv", "--out", name),
        "out.sql": lambda name: cli("export", "--format", "sql", "--out", name),
        "out.json": load("binloom-store").save,
    }
    for name, write in writers.items():
        plant(f"real/{name}")
        Path("real", name).chmod(mode)
        Path(name).symlink_to(f"real/{name}")
        write(name)
        assert Path(name).is_symlink()
        assert (stat.S_IMODE(Path(name).stat().st_mode), Path(name).stat().st_size > 4) == (mode, True)


def test_a_lost_champion_is_not_guessed(cli, two):
    Path("binloom-store/aliases.json").unlink()
    for command in (["score", "new.csv", "--out", "x.csv"], ["rebin", "new.csv", "--target", "bad"]):
        ran = cli(*command)
        assert (ran.code, "aliases.json is missing" in ran.err, "binloom promote" in ran.err) == (2, True, True)
    assert [row["champion"] for row in listed(cli("versions", "--format", "json"))] == [None, None]
    assert cli("score", "new.csv", "--out", "x.csv", "--version", 1).code == 0
    assert cli("promote", 2, "--why", "as before").code == 0
    assert "version 2" in cli("score", "new.csv", "--out", "x.csv").out


@pytest.mark.parametrize("also_lost", [[], ["monitoring"], ["ledger.json"]])
def test_a_version_number_is_never_used_twice(cli, two, also_lost):
    Store("binloom-store").promote(two[0], "back")
    third = publish(book(seed=3))
    monitored(book(), third)
    for path in [third.path, *(Path("binloom-store", name) for name in also_lost)]:
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    assert "v0003" in cli("show", "bins").err
    fourth = publish(book(seed=4))
    assert (fourth.number, len(monitoring.history(fourth))) == (4, 0)
    assert "version 3 is gone" in cli("versions").err


@pytest.mark.parametrize(
    "name",
    [
        "versions/v0001/manifest.json",
        "versions/v0001/bins.parquet",
        "monitoring/v0001/000001/monitoring.parquet",
        "monitoring/v0001/history.json",
    ],
)
@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_bytes(b"\xff" + path.read_bytes()[:50])])
def test_damage_stops_only_what_needs_it(cli, two, name, damage):
    path, table = Path("binloom-store", name), "monitoring" if "monitoring" in name else "bins"
    damage(path)
    for command in (
        ["versions"],
        ["score", "new.csv", "--out", "x.csv"],
        ["show", table],
        ["export", "--format", "xlsx", "--out", "x.xlsx"],
        ["query", f"SELECT count(*) FROM {table} WHERE version = 2"],
        ["query", "FROM promotions"],
        ["reproduce", 2],
        ["rebin", "new.csv", "--target", "bad"],
        ["prune", "--yes"],
    ):
        assert cli(*command).code == 0, command
    needing = [cli("show", table, "--version", 1), cli("query", f"FROM {table} WHERE variable = 'debt'")]
    rebuilt = path.name == "history.json" and not path.exists()  # the folders themselves say which is the latest
    assert [(ran.code, name in ran.err) for ran in needing] == [(0, False) if rebuilt else (2, True)] * 2


def test_a_table_that_was_edited_is_not_shown_as_if_it_were_whole(cli, two):
    two[1].table("bins").assign(woe=0.0).to_parquet(two[1].path / "bins.parquet")
    assert "bins.parquet is damaged or was altered" in cli("show", "bins").err


def test_lost_monitoring_does_not_fall_back_to_an_earlier_run(cli, two):
    monitored(book(), two[1])
    shutil.rmtree(monitoring.folder(two[1]) / "000002")
    assert "000002" in cli("show", "monitoring").err


def test_copies_of_the_stores_folders_are_left_alone(cli, two):
    copies = {"monitoring/v0002/000001": "monitoring/v0002/000001 copy", "versions/v0001": "versions/v0009"}
    for name, copy in copies.items():
        shutil.copytree(Path("binloom-store", name), Path("binloom-store", copy))
    for _ in range(3):
        monitored(book(), two[1])
    assert [row["version"] for row in listed(cli("versions", "--format", "json"))] == [1, 2]
    assert sorted(path.name for path in monitoring.folder(two[1]).glob("0*")) == ["000001 copy", "000003", "000004"]


def test_a_repeat_does_not_hand_back_a_damaged_version():
    first = publish(book())
    (first.path / "bins.parquet").unlink()
    assert len(publish(book()).table("bins"))


def test_a_store_that_may_only_be_read(cli, monkeypatch):
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.chdir(folder)
        Path(folder).chmod(0o777)
        book().to_csv("new.csv", index=False)
        first = publish(book(seed=1))
        monitored(book(), first)
        publish(book(seed=2, step_at=1))
        commands = [
            ["score", "new.csv", "--out", "x.csv"],
            ["export", "--format", "sql", "--out", "x.sql"],
            ["versions"],
            ["diff", 1, 2],
            ["show", "monitoring", "--version", 1],
            ["query", "FROM bins, versions"],
        ]
        for command in commands:  # everything is imported while it can still be read
            cli(*command)
        for name in ("x.csv", "x.sql"):
            Path(name).unlink()
        paths = [Path("binloom-store"), *Path("binloom-store").rglob("*")]
        for path in paths:
            path.chmod(path.stat().st_mode & ~0o222)
        is_root = os.geteuid() == 0
        os.setresuid(65534, 65534, 0) if is_root else None  # root may write anywhere
        try:
            assert [cli(*command).code for command in commands] == [0] * len(commands)
            assert "may not write" in cli("promote", 2).err
        finally:
            os.setresuid(0, 0, 0) if is_root else None
        assert len(pd.read_csv("x.csv")) == 3000
        assert sorted(path.name for path in Path().iterdir()) == ["binloom-store", "new.csv", "x.csv", "x.sql"]


def test_a_source_that_is_replaced_during_the_load_publishes_nothing(monkeypatch):
    book(seed=1).to_parquet("loans.parquet")
    weigh = windows.weigh

    def replace_then_weigh(*arguments):
        book(seed=2).to_parquet("next.parquet")
        Path("next.parquet").replace("loans.parquet")
        return weigh(*arguments)

    monkeypatch.setattr(windows, "weigh", replace_then_weigh)
    with pytest.raises(InputError, match="changed while it was being read"):
        publish("loans.parquet")
    assert Store("binloom-store").versions() == []


def test_text_stays_text_in_csv(cli):
    loans = book().rename(columns={"late": "=late"})
    loans["home"] = loans["home"].map({"own": "=1+1", "rent": "@cmd", "other": "-1"})
    loans["loan"] = "+" + loans["loan"]
    loans.to_csv("loans.csv", index=False)
    publish(loans, id="loan", variables={"home": {"groups": [["=1+1"], ["@cmd"], ["-1"]]}})
    cli("score", "loans.csv", "--out", "x.csv", "--output", "label", "--keep", "debt")
    found = pd.read_csv("x.csv")
    assert set(found["home_label"]) == {"'=1+1", "'@cmd", "-1"}
    assert (found["loan"][0], "'=late_label" in found, found["debt"].min() < 0) == ("'+0-0", True, True)
    for ran in (cli("show", "bins", "--format", "csv"), cli("query", "FROM bins", "--format", "csv")):
        assert (",'=1+1," in ran.out, ",=" in ran.out, "'-" in ran.out) == (True, False, False)


def stored_text():
    files = [path for path in Path("binloom-store").rglob("*.*") if path.parent.name != "snapshots"]
    tables = (pd.read_parquet(path).to_csv() for path in files if path.suffix == ".parquet")
    return "".join([*tables, *(path.read_text() for path in files if path.suffix in (".json", ".html"))])


@pytest.mark.parametrize("loans", [5000, 30_000])
def test_a_column_of_names_is_dropped_and_no_name_is_stored(loans):
    frame = book(loans).assign(who=lambda f: [f"Zq{i % 3000}x" for i in f.index])
    version = publish(frame, rules={}, scorecard={})
    row = version.table("variables").set_index("variable").loc["who"]
    assert (row["status"], row["reason"].startswith("near-unique text")) == ("dropped", True)
    assert "Zq1" not in stored_text()
    assert len(scored(book().assign(who="Someone New"), version)) == 3000
    assert "who" not in Binner().fit(frame[["debt", "who"]], frame["bad"]).spec_.by_name


def test_rare_names_beside_common_levels_share_a_bin_and_are_not_listed():
    def loans(seed):
        frame = book(6000, seed)
        return frame.assign(home=frame["home"].where(frame.index % 4 > 0, "Zq" + frame["loan"]))

    version = publish(loans(1))
    other = version.table("bins").query("variable == 'home'").iloc[-1]
    assert (other["label"], other["obs"]) == ("Other", 1500)
    assert (scored(loans(2), version)["home_woe"][::4] == other["woe"]).all()
    refreshed = publish(loans(2).assign(bad=lambda f: f["bad"].where(f["home"] != "rent", 0)))
    assert refreshed.spec.variable("home") != version.spec.variable("home")
    assert "Zq1-" not in stored_text() and "Zq2-" not in stored_text()


def test_the_demo_changes_no_file_of_the_users(cli):
    from binloom.cli.demo_book import write_demo

    write_demo(Path("demo"))
    plant("demo/applications.parquet", "work/binloom-store/aliases.json")
    write_demo(Path("demo"))
    assert Path("demo/applications.parquet").read_text() == "mine"
    assert cli("demo", "work").code == 2


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("who", lambda i: f"Zq{i % 250}x"),  # twelve rows each, and some are bad every time
        ("who", lambda i: f"Zq{i}x" if i < 30 else "none"),
        ("Customer Name", lambda i: f"Zq{i % 40}x"),
    ],
)
def test_names_that_repeat_or_are_few_are_not_stored_either(name, cells):
    loans = book()
    loans = loans.assign(**{name: loans.index.map(cells)}, bad=loans["bad"].where(loans.index % 250 > 20, 1))
    publish(loans, scorecard={})
    assert "Zq1" not in stored_text()


def test_an_output_spares_other_stores_and_files_of_loans(cli, two):
    other = publish(book(), "other")
    book().to_parquet("june.parquet")
    Path("binloom.yaml").write_text("data: in/*.csv")
    for out in (other.snapshot, "june.parquet", "in/scored.csv"):
        assert cli("score", "new.csv", "--out", out).code == 2
    assert cli("export", "--format", "json", "--out", "other/aliases.json").code == 2
    for _ in range(2):
        assert cli("score", "new.csv", "--out", "kept.csv", *(f"--keep={name}" for name in book())).code == 0


def test_damage_shows_in_the_list_and_bars_promotion(cli, two):
    child = publish(book(seed=3))
    shutil.rmtree(two[1].path)
    (two[0].path / "bins.parquet").unlink()
    assert [row["reproducible"] for row in listed(cli("versions", "--format", "json"))] == [False, False]
    assert (cli("promote", 1).code, cli("promote", child.number).code) == (2, 0)


def test_a_history_that_is_lost_does_not_start_again_without_a_word(cli, two):
    shutil.rmtree(monitoring.folder(two[1]) / "000001")
    (monitoring.folder(two[1]) / "history.json").unlink()
    assert "history.json is missing" in cli("monitor", "new.csv").err
