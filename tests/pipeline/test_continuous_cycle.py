"""A continuous target through the flows: versions, scoring, monitoring, and what must not change a result."""

import shutil

import numpy as np
import pandas as pd
import pytest
from books import publish, scored
from test_at_scale import assert_same

from binloom import Binner, load
from binloom.binning.fit import on_disk
from binloom.binning.stability.findings import Kind
from binloom.errors import GateError, InputError
from binloom.flows.monitor import monitor
from binloom.flows.reproduce import reproduce
from binloom.settings import Settings
from binloom.sql import snapshot
from binloom.store import Store
from binloom.store.compare import compare

TARGET = {"column": "lgd", "type": "continuous"}
SETTINGS = {"target": TARGET, "id": "loan", "period": "month", "scorecard": {}}


def defaults(months=range(1, 5), seed=0, rows=600, step_at=0.0, shift=0.0):
    """The loss rises with `ltv`, steps up where `step` passes `step_at`, and differs by `home`."""
    random, size = np.random.default_rng(seed), rows * len(months)
    frame = pd.DataFrame(
        {
            "loan": [f"{seed}-{i}" for i in range(size)],
            "month": np.repeat([f"2026-{month:02}" for month in months], rows),
            "ltv": random.standard_normal(size).round(2),
            "step": random.standard_normal(size).round(1),
            "home": random.choice(["own", "rent", "other"], size),
        }
    )
    loss = 0.25 + shift + 0.1 * frame.ltv + 0.3 * (frame.step >= step_at) + 0.1 * (frame.home == "rent")
    frame["lgd"] = (loss + random.normal(0, 0.25, size)).clip(0, 1)
    frame.loc[random.random(size) < 0.1, "ltv"] = np.nan
    return frame


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    return publish(defaults(), tmp_path_factory.mktemp("continuous") / "store", **SETTINGS)


@pytest.fixture
def champion(first, here):
    """A copy of the first version, in the default store."""
    return Store(shutil.copytree(first.path.parents[1], here / "binloom-store")).version(1)


def decisions(version):
    return version.table("variables").set_index("variable")["decision"][["home", "ltv", "step"]].tolist()


def test_the_flow_and_the_binner_agree_on_every_row(champion):
    frame = defaults()
    X = frame[["ltv", "step", "home"]]
    binner = Binner(target="continuous").fit(X, frame.lgd)
    assert binner.spec_.variables == champion.spec.variables
    expected, found = binner.transform(X), scored(frame, champion, output="mean")
    pd.testing.assert_frame_equal(found[expected.columns], expected, check_exact=True)
    predictions = scored(frame, champion, output="prediction")["prediction"]
    np.testing.assert_allclose(load("binloom-store").transform(frame, "prediction")["prediction"], predictions, 1e-12)
    assert predictions.mean() == pytest.approx(frame.lgd.mean(), abs=1e-5)


def test_bins_are_kept_when_nothing_has_changed(champion):
    later = publish(defaults(range(5, 9), 1), **SETTINGS)
    assert decisions(later) == ["keep"] * 3
    assert later.spec.variables == champion.spec.variables


def test_means_are_refreshed_when_the_level_moves(champion):
    frame = defaults(range(5, 9), 1, shift=0.1)
    later = publish(frame, **SETTINGS)
    assert decisions(later) == ["refresh"] * 3
    step = later.spec.variable("step")
    assert step.cuts == champion.spec.variable("step").cuts
    np.testing.assert_allclose(
        [b.woe for b in step.ordered], frame.groupby(np.digitize(frame.step, step.cuts)).lgd.mean()
    )


def test_a_step_that_moves_is_recut_and_the_version_reproduces(champion):
    later = publish(defaults(range(5, 9), 1, step_at=-0.8), **SETTINGS)
    assert decisions(later)[2] == "recut"
    assert -0.8 in later.spec.variable("step").cuts
    assert -0.8 not in champion.spec.variable("step").cuts
    changes = compare(champion, later)["changes"].set_index("variable")
    assert changes["rows_moved"]["step"] > 0.2
    assert changes["explained_after"]["step"] == pytest.approx(
        later.table("bins").query("variable == 'step'")["explained"].sum()
    )
    assert later.table("comparison")["r2"].diff().abs().max() > 0.05
    assert reproduce.fn(2) == later


def test_the_monitor_is_quiet_until_the_mean_shifts(champion):
    frame = defaults([5, 6], 1)
    quiet = monitor.fn(frame)
    np.testing.assert_allclose(quiet.tables["monitoring_months"]["mean"], frame.groupby("month").lgd.mean())
    assert {finding.level for finding in quiet.verdict.findings} == {"note"}
    with pytest.raises(GateError, match=r"The mean is .* in 2026-07, against the .* that was predicted") as alert:
        monitor.fn(defaults([7], 2, shift=0.15))
    assert [finding.kind for finding in alert.value.result.verdict.alerts] == [Kind.MEAN]


def test_a_huge_outcome_in_a_monitored_month_is_not_passed_as_chance(champion):
    frame = defaults([5], 1)
    frame.loc[0, "lgd"] = 1e6
    [finding] = (finding for finding in monitor.fn(frame).verdict.findings if finding.name == "mean")
    assert finding.level == "watch"
    assert "so far out" in finding.advice


def test_row_order_threads_and_a_spill_to_disk_change_nothing(here, monkeypatch):
    """On amounts near a billion, with weights, unknown outcomes and an outlier."""
    frame = defaults(rows=400)
    frame = frame.assign(lgd=(1e9 + 3 * frame.lgd).mask(frame.index % 17 == 0), w=0.3 + frame.index % 7 / 9)
    frame.loc[5, "lgd"] = 5e9
    settings = SETTINGS | {"weight": "w"}
    expected = publish(frame, "in memory", runner={"threads": 1}, **settings)
    X = frame[["ltv", "step", "home"]]
    with pytest.warns(UserWarning, match="1 row lies so far out"):
        assert Binner(target="continuous").fit(X, frame.lgd, frame.w).spec_.variables == expected.spec.variables
    opened = []
    monkeypatch.setattr(on_disk, "SPAN", 500)
    monkeypatch.setattr(on_disk, "BLOCK", 256)
    monkeypatch.setattr(snapshot, "SPAN", 500)
    monkeypatch.setattr(snapshot, "BYTES_PER_ENTRY", 10**7)
    monkeypatch.setattr(on_disk, "finalize", lambda _array, close: opened.append(close))
    assert_same(publish(frame.sample(frac=1, random_state=0), "on disk", runner={"threads": 3}, **settings), expected)
    assert opened
    for close in opened:
        close()


def test_a_count_is_the_same_as_repeated_rows(here):
    frame = defaults(rows=250).drop(columns="loan")
    counts, settings = frame.index % 3 + 1, {"target": TARGET, "period": "month", "scorecard": {}}
    counted = publish(frame.assign(n=counts), "counted", count="n", **settings)
    repeated = publish(frame.loc[frame.index.repeat(counts)], "repeated", **settings)
    assert counted.spec.variables == repeated.spec.variables
    for name in ("bins", "coefficients", "performance", "calibration", "periods"):
        pd.testing.assert_frame_equal(counted.table(name), repeated.table(name), rtol=1e-7)


def test_a_month_in_percent_stops_the_rebin_until_it_is_accepted(here, cli):
    frame = defaults()
    frame.loc[frame.month == "2026-04", "lgd"] *= 100
    with pytest.raises(GateError, match=r"In 2026-04 the target is about \d+ times larger"):
        publish(frame, **SETTINGS)
    assert cli("ack", "2026-04", "--why", "it is so").code == 0
    assert publish(frame, **SETTINGS).number == 1


def test_an_outlier_sets_no_value_for_a_bin_with_no_outcomes(here):
    frame = defaults().assign(lgd=lambda rows: (1000 * rows.lgd).where(rows.ltv.notna()))
    frame.loc[frame.lgd.idxmax(), "lgd"] = 1e12
    version = publish(frame, **SETTINGS)
    assert scored(frame, version, output="prediction", max_unseen_share=1)["prediction"].max() < 1500
    assert scored(frame, version, max_unseen_share=1)["ltv_mean"][frame.ltv.isna()].max() < 1000


def test_a_model_that_fails_on_later_loans_gets_a_caution(here):
    frame = defaults()
    frame.loc[frame.month == "2026-04", "lgd"] += 0.3
    assert "r2" in {*publish(frame, **SETTINGS).table("cautions")["subject"]}


def test_a_target_with_many_values_is_told_of_the_setting(here):
    with pytest.raises(InputError, match=r"--continuous.*type: continuous"):
        publish(defaults(rows=50), target="lgd")


def test_a_store_takes_one_kind_of_target(champion):
    with pytest.raises(InputError, match="versions have a continuous target, and this run a binary one"):
        publish(defaults(rows=50).assign(bad=[0, 1] * 100))


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"rules": {}}, "rules needs goods and bads"),
        ({"scorecard": {"pdo": 40}}, "scorecard.pdo needs goods and bads"),
        ({"scorecard": {"grades": {"A": 0.1, "B": 1}}}, "scorecard.grades needs goods and bads"),
        ({"scorecard": {"fit": "joint"}}, "scorecard.fit needs goods and bads"),
        ({"binning": {"method": "best_ks"}}, "method best_ks needs goods and bads"),
        ({"variables": {"ltv": {"min_bads": 5}}}, "ltv: min_bads needs goods and bads"),
        ({"target": TARGET | {"bad": [1]}}, "no bad and good values"),
    ],
)
def test_a_setting_with_no_meaning_is_refused_by_name(keys, words):
    with pytest.raises(InputError, match=words):
        Settings.parse({"target": TARGET} | keys, "binloom.yaml")
