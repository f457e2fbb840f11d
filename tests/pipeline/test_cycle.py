"""Rebinning against a champion, and what follows: diff, promotion, replay and pruning."""

import io

import numpy as np
import pandas as pd
import pytest
from books import book, publish, scored

from binloom.binning import binned
from binloom.binning.reasons import Cause, Reason
from binloom.errors import GateError, InputError
from binloom.flows.rebin import rebin
from binloom.flows.reproduce import reproduce
from binloom.store import Store

pytestmark = pytest.mark.usefixtures("here")

MONTHS = ["2026-01", "2026-02", "2026-03"]


def decisions(version):
    return version.table("variables").dropna(subset="decision").set_index("variable")["decision"].to_dict()


@pytest.mark.parametrize("roles", [{}, {"id": "loan"}, {"period": "month"}])
def test_only_the_variable_whose_threshold_moved_is_recut(roles):
    first = publish(book(15_000, 1, MONTHS), **roles)
    second = publish(book(15_000, 2, MONTHS, step_at=0.8), **roles)
    assert set(decisions(first).values()) == {"new"}
    assert decisions(second)["step"] == "recut"
    assert 0.8 in second.spec.variable("step").cuts
    assert all(second.spec.variable(name).cuts == first.spec.variable(name).cuts for name in ("debt", "late"))


def test_without_drift_the_spec_stays_and_fresh_ignores_it():
    first = publish(book(6000, 1))
    assert publish(book(6000, 2)).spec.hash == first.spec.hash
    fresh = publish(book(6000, 2), fresh=True)
    assert (set(decisions(fresh).values()), fresh.manifest.parent) == ({"new"}, None)


def test_new_risk_on_the_same_edges_is_a_refresh():
    cuts = {"variables": {"step": {"cuts": [0]}}}
    first, second = publish(book(8000, 1), **cuts), publish(book(8000, 2, step_at=9), **cuts)
    assert decisions(second)["step"] == "refresh"
    assert abs(second.spec.variable("step").bins[0].woe) < 0.1 < first.spec.variable("step").bins[0].woe


def test_a_new_level_is_adopted_so_that_scoring_can_go_on():
    publish(book(6000, 1))
    loans = book(6000, 2).assign(home=lambda f: f.home.where((f.home != "own") | (f.index % 2 == 0), "boat"))
    second = publish(loans)
    assert decisions(second)["home"] == "refresh"
    assert (scored(loans, second, output="label")["home_label"] != "Unseen").all()


def test_changed_settings_recut_that_variable_alone():
    publish(book())
    second = publish(book(), variables={"debt": {"method": "tree"}, "late": {"description": "only words"}})
    assert decisions(second) == {"debt": "recut", "late": "keep", "step": "keep", "home": "keep"}


def test_diff_counts_the_rows_that_change_bin(cli):
    loans = book()
    publish(loans, variables={"step": {"cuts": [0]}})
    publish(loans, variables={"step": {"cuts": [-2, 0.3]}}, exclude=["home"])
    table = pd.read_csv(io.StringIO(cli("diff", 1, 2, "--format", "csv").out)).set_index("variable")
    assert table["change"].to_dict() == {"home": "removed", "step": "edges", "debt": "same", "late": "same"}
    moved = (loans["step"] < -2) | loans["step"].between(0, 0.3, "left")
    assert table.loc["step", "rows_moved"] == pytest.approx(moved.mean())


def test_automatic_promotion_is_gated_and_respects_a_rollback():
    auto = {"target": "bad", "rebinning": {"auto_promote": True}}
    first = publish(book(seed=1))
    assert rebin.fn(book(seed=2), settings=auto).champion.number == 2
    assert rebin.fn(book(seed=3).drop(columns="late"), settings=auto).held_back == [
        Reason(Cause.LOSES_VARIABLES, "it loses late")
    ]
    Store("binloom-store").promote(first, "rollback")
    assert rebin.fn(book(seed=2), settings=auto).champion == first


@pytest.fixture
def second(here):
    for seed in (1, 2):
        book(6000, seed, MONTHS, step_at=seed - 1).to_csv("loans.csv", index=False)
        version = publish("loans.csv", id="loan", period="month", rules={}, scorecard={})
    (here / "loans.csv").unlink()
    return version


def test_a_version_reproduces_after_its_source_is_gone_and_its_store_has_moved(second, here):
    (here / "binloom-store").rename("moved")
    assert reproduce.fn("2", store="moved").spec.scorecard


@pytest.mark.parametrize("name", ["bins.parquet", "spec.json", "manifest.json", "snapshot"])
def test_reproduce_catches_an_altered_file(second, name):
    path = second.snapshot if name == "snapshot" else second.path / name
    path.write_bytes(path.read_bytes() + b" ")
    with pytest.raises(GateError, match=path.name):
        reproduce.fn("2")


def test_reproduce_says_what_differs(second, monkeypatch):
    original = binned.bin_table
    monkeypatch.setattr(
        binned, "bin_table", lambda *args: (table := original(*args)) | {"lift": np.sqrt(table["lift"])}
    )
    with pytest.raises(GateError, match=r"the bins table differs in: lift$"):
        reproduce.fn("2")


def test_prune_lists_first_and_spares_the_champions_snapshot(cli):
    champion, twin = publish(book()), publish(book(), binning={"max_bins": 3})
    old, latest = publish(book(seed=1)), publish(book(seed=2))
    assert twin.snapshot == champion.snapshot
    assert " MB: v0003\n" in cli("prune").out
    assert old.snapshot.exists()
    cli("prune", "--yes")
    assert [version.snapshot.exists() for version in (champion, old, latest)] == [True, False, True]
    with pytest.raises(InputError, match="pruned"):
        reproduce.fn("3")
    assert len(scored(book(), old)) == 3000


def test_a_change_in_the_last_two_months_of_a_long_window_is_recut():
    old = book(80_000, 1, [f"2025-{month:02}" for month in range(5, 13)], step_at=1)
    publish(old, period="month")
    second = publish(pd.concat([old, book(20_000, 2, MONTHS[:2], step_at=-0.5)]), period="month")
    reason = second.table("variables").set_index("variable")["reason"]["step"]
    assert (decisions(second)["step"], "in 2026-02" in reason) == ("recut", True)


def test_a_live_rule_that_removes_its_labels_erases_no_risk():
    def loans(seed, slope):
        random = np.random.default_rng(seed)
        x = random.choice([1, 3, 7], 20_000, p=[0.5, 0.48, 0.02])
        return pd.DataFrame({"x": x, "bad": (random.random(len(x)) < np.where(x == 7, 0.6, slope * x + 0.02)) * 1.0})

    first = publish(loans(1, 0.01), rules={})
    later = loans(2, 0.05)
    second = publish(later.assign(bad=later.bad.where(later.x < 7)), rules={})
    old, new = (version.spec.variable("x").ordered for version in (first, second))
    assert (decisions(second), new[-1], new[0] == old[0]) == ({"x": "refresh"}, old[-1], False)
    assert second.spec.rules == first.spec.rules != ()
    assert "no evidence" in second.table("rules")["reason"][0]


def test_another_target_recuts_everything_and_is_never_promoted_automatically():
    loans = book().assign(other=lambda f: book(seed=1).bad)
    publish(loans, exclude=["other"])
    result = rebin.fn(loans, "other", settings={"exclude": ["bad"], "rebinning": {"auto_promote": True}})
    assert (set(decisions(result.version).values()), result.held_back) == (
        {"recut"},
        [Reason(Cause.REDEFINES, "it changes target")],
    )


def test_a_backfill_is_never_promoted_automatically():
    auto = {"target": "bad", "period": "month", "rebinning": {"auto_promote": True}}
    rebin.fn(book(6000, 1, MONTHS), settings=auto)
    assert "end earlier" in rebin.fn(book(6000, 1, MONTHS), settings=auto, as_of="2026-02").held_back[0].text


def test_a_variable_keeps_its_name_and_type_when_the_extract_changes():
    loans = book().assign(late=lambda f: f.late.clip(0, 2).astype(int).astype(str).where(f.index > 99, "X"))
    publish(loans)
    second = publish(loans[100:].rename(columns={"debt": "DEBT"}), variables={"step": {"type": "numeric"}})
    assert decisions(second) == dict.fromkeys(["step", "debt", "late", "home"], "keep")


def test_a_repeat_restores_a_pruned_snapshot():
    version = publish(book(), id="loan")
    version.snapshot.unlink()
    assert publish(book(), id="loan") == reproduce.fn("1") == version


def test_rows_that_the_store_has_are_not_stored_again():
    first = publish(book())
    assert publish(book().iloc[::-1]) == first
    assert publish(book(), binning={"max_bins": 3}).altered_files() == []
    assert list(first.snapshot.parent.iterdir()) == [first.snapshot]


def test_a_snapshot_has_the_columns_that_all_rows_call_for_whatever_the_first_rows_suggest(monkeypatch):
    monkeypatch.setattr("binloom.sql.scan.MOST_ROWS", 100)
    loans, first = book(6000), np.arange(6000) < 2048
    loans["surname"], loans["branch"] = np.where(first, "nobody", loans.loan), np.where(first, loans.loan, "main")
    version = publish(loans, id="loan")
    assert {"surname", "branch"} & {*version.manifest.data.dropped} == {"surname"}
    assert {"surname", "branch"} & {*pd.read_parquet(version.snapshot)} == {"branch"}
