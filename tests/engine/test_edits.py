"""Edits on a fitted Binner, against recounts, and their way through binloom.yaml into the next rebin."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from books import assert_recounts, book, monitored, publish, scored
from sklearn.base import clone

from binloom import Binner, load
from binloom.api.edits import LimitWarning
from binloom.errors import InputError
from binloom.flows.rebin import rebin
from binloom.store import Store

pytestmark = [pytest.mark.usefixtures("here"), pytest.mark.filterwarnings("ignore::binloom.api.edits.LimitWarning")]

LEVELS = ["own", "NO", "007", "O'Neil: #1", "违约", "1.5"]
MONTHS = ["2026-01", "2026-02", "2026-03"]


def loans(seed=0, rows=3000):
    frame, random = book(rows, seed).drop(columns=["loan", "month"]), np.random.default_rng(seed)
    frame["tiny"] = frame["step"] * 1e-7
    frame["shop"] = random.choice([*LEVELS, None], rows)
    return frame.drop(columns="bad"), frame["bad"]


@pytest.fixture
def binner():
    return Binner(special=[-9], variables={"debt": {"trend": "ascending"}}).fit(*loans())


def random_edit(binner, X, random):
    variable = binner.spec_.variable(random.choice(list(X)))
    name, ordered, numeric = variable.name, len(variable.ordered), variable.type == "numeric"
    value = (
        random.choice(X[name].dropna().to_numpy())
        if not numeric
        else float(random.choice(X[name].dropna()) * random.choice([1, 1.01]))
    )
    first = int(random.integers(ordered))
    match random.integers(6):
        case 0 | 1 if value not in variable.cuts:
            binner.split(name, at=value, note="a: 'note' #1")
        case 2 if first + 1 < ordered:
            binner.merge(name, [first, first + 1])
        case 3 if not numeric or (variable.cuts and value not in variable.cuts):
            binner.move(name, *((random.choice(variable.cuts), value) if numeric else (value, first)))
        case 4:
            binner.set_woe(name, int(random.integers(len(variable.bins))), round(random.normal(), 3))
        case 5 if variable.missing_bin >= ordered:
            binner.merge(name, [first, variable.missing_bin])


@pytest.mark.parametrize("seed", range(8))
def test_random_edits_saved_and_rebinned_give_the_same_woe_and_true_counts(here, seed):
    (X, y), random = loans(seed), np.random.default_rng(seed)
    weights = random.choice([0.5, 1, 2.25], len(y)) if seed % 2 else None
    frame = X.assign(bad=y, **({"w": weights} if seed % 2 else {}))
    (here / "binloom.yaml").write_text("target: bad\n" + "weight: w\n" * (seed % 2))
    if seed % 4 > 1:  # there is a champion already
        publish(frame, weight="w" if seed % 2 else None, binning={"special": [-9]})
    binner = Binner(special=[-9]).fit(X, y, weights)
    for _ in range(25):
        random_edit(binner, X, random)
    binner.save_settings("binloom.yaml")
    version = rebin.fn(frame, config="binloom.yaml").version
    woes = scored(frame, version)
    pd.testing.assert_frame_equal(binner.transform(X), woes[binner.get_feature_names_out()], check_exact=True)
    assert_recounts_with_missing(X, y, binner)
    assert version.spec.hash == binner.spec_hash == clone(binner).fit(X, y, weights).spec_hash
    pd.testing.assert_frame_equal(binner.changes(), version.table("manual_changes"))


def assert_recounts_with_missing(X, y, binner):
    for name, variable in binner.spec_.by_name.items():
        table, joined = binner.table(name), variable.bins[variable.missing_bin].with_missing
        gap = X[name].isna() & joined
        table.loc[table["bin"] == variable.missing_bin, ["obs", "bad"]] -= [gap.sum(), y[gap].sum()]
        assert_recounts(X[~gap], y[~gap], table, binner.spec_, binner.transform(X)[~gap])


def test_each_edit_does_what_it_says_and_can_be_undone(binner):
    before, given = binner.spec_hash, binner.variables
    debt = binner.spec_.variable("debt").cuts
    assert (
        binner.split("debt", at=9).merge("debt", [0, 1]).move("debt", debt[1], to=0.123).set_woe("debt", 0, 0.0)
        is binner
    )
    assert binner.spec_.variable("debt").cuts == tuple(sorted([0.123, *debt[2:], 9]))
    assert binner.table("debt")["woe"][0] == 0 != binner.table("debt")["observed_woe"][0]
    assert binner.transform(pd.DataFrame({**loans()[0][:1], "debt": -5}))["debt_woe"][0] == 0
    assert binner.summary().set_index("variable")["iv"]["debt"] == pytest.approx(binner.table("debt")["iv"].sum())
    assert "[9, inf)" in binner.plot("debt").to_json()
    binner.split("home", at="other").move("home", "own", to=binner.spec_.variable("home").level_bins["rent"])
    assert sorted(b.levels for b in binner.spec_.variable("home").ordered) == [("other",), ("own", "rent")]
    assert copy.deepcopy(binner).reset("debt").reset("home").spec_hash == before
    for _ in range(6):
        binner.undo()
    assert (binner.spec_hash, binner.variables, given) == (before, *[{"debt": {"trend": "ascending"}}] * 2)


def test_an_edit_that_breaks_a_limit_is_kept_and_flagged(binner):
    with pytest.warns(LimitWarning, match="breaks min_share: 0.01"):
        binner.split("debt", at=2.9)
    with pytest.warns(LimitWarning, match="is empty"):
        binner.split("debt", at=50)
    assert binner.summary().set_index("variable")["cause"]["debt"] == "breaks_limit"
    assert "is empty" in binner.changes()["flags"][0]


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (lambda b: b.split("dept", at=1), "Did you mean 'debt'"),
        (lambda b: b.split("debt", at="high"), "not a finite number"),
        (lambda b: b.split("debt", at=b.spec_.variable("debt").cuts[0]), "already has a cut"),
        (lambda b: b.merge("debt", [0, 2]), "only neighbouring ranges"),
        (lambda b: b.merge("debt", [0, 99]), "has no bin 99"),
        (lambda b: b.merge("late", [0, b.spec_.variable("late").codes[-9]]), "special or unseen bin stays apart"),
        (lambda b: b.move("debt", 77, to=1), "has no cut at 77"),
        (lambda b: b.move("home", "rnt", to=0), "Did you mean 'rent'"),
        (lambda b: b.set_woe("debt", 0, np.nan), "not a finite number"),
        (lambda b: b.undo(), "no edit to undo"),
    ],
)
def test_a_wrong_edit_changes_nothing(binner, edit, words):
    before = binner.spec_hash, binner.get_params()
    with pytest.raises(InputError, match=words):
        edit(binner)
    assert (binner.spec_hash, binner.get_params()) == before


def test_no_row_is_saved_or_pickled_and_a_changed_frame_changes_no_edit():
    X, y = loans(rows=20_000)
    binner = Binner().fit(X, y).split("debt", at=0.5)
    assert len(pickle.dumps(binner)) < 60_000
    expected = copy.deepcopy(binner).fit(X, y).split("step", at=0.55).table("step")
    X.loc[:, "step"] = 0.0
    pd.testing.assert_frame_equal(binner.split("step", at=0.55).table("step"), expected)
    binner.save("bins.json")
    assert load("bins.json").fit(*loans(rows=20_000)).spec_hash == binner.spec_hash
    with pytest.raises(InputError, match="Call fit"):
        load("bins.json").split("debt", at=1)


def test_save_settings_keeps_the_rest_of_the_file(binner, here):
    text = """\
# Cards, monthly
target: {column: bad, bad: [1]}   # ninety days
exclude: [NO, 007]
as_of: 2026-06
variables:
  debt: {trend: ascending, range: [-10, 10]}  # from the bureau
  # the landlord's word
  home:
    description: "Who owns it"
"""
    (here / "binloom.yaml").write_text(text)
    binner.merge("debt", range(len(binner.spec_.variable("debt").ordered))).split("debt", at=0.5, note="policy")
    binner.set_woe("debt", "missing", 0).save_settings()
    new = 'range: [-10, 10], cuts: [0.5], woe: {missing: 0}, lock: true, note: ["split at 0.5: policy"]}'
    assert (here / "binloom.yaml").read_text().split() == (
        text.replace("range: [-10, 10]}", new) + "binning: special: [-9]"
    ).split()
    binner.reset("debt").save_settings()
    assert (here / "binloom.yaml").read_text().split() == (text + "binning: special: [-9]").split()


def test_a_version_is_edited_from_its_snapshot_and_a_locked_variable_stays_but_is_monitored(here):
    first = book(9000, 1, MONTHS)
    (here / "binloom.yaml").write_text("target: bad\nid: loan\nperiod: month\nscorecard:\n")
    rebin.fn(first, config="binloom.yaml")
    edited = load("binloom-store").split("step", at=1.5).set_woe("debt", "missing", 1.0)
    assert edited.table("step")["obs"].tolist()[-1] == (first.step >= 1.5).sum()
    edited.save_settings()
    second = rebin.fn(first, config="binloom.yaml").version
    assert second.spec.variable("step") == edited.spec_.variable("step")
    assert second.table("scorecard").set_index(["variable", "label"])["woe"]["debt", "Missing"] == 1
    assert set(monitored(book(9000, 5, ["2026-04"]), second)["monitoring"]["status"]) == {"ok"}
    moved = book(18_000, 2, [*MONTHS, "2026-04"], step_at=1.0)
    assert "step" in {*monitored(moved, second)["monitoring"].query("status == 'alert'")["variable"]}
    Store("binloom-store").promote(second, "edited")
    third = rebin.fn(moved, config="binloom.yaml", settings={"binning": {"max_bins": 4}}).version
    assert third.spec.variable("step") == second.spec.variable("step")
    assert third.table("variables").set_index("variable")["cause"]["step"] == "locked"


def test_without_a_lock_the_edges_stay_and_the_woe_is_refreshed(here):
    X, y = loans(rows=9000)
    Binner(variables={"step": {"penalty": 2}}).fit(X, y).split("step", at=1.5).save_settings(lock=False)
    first = rebin.fn(X.assign(bad=y), "bad", config="binloom.yaml").version.spec.variable("step")
    second = rebin.fn(X.assign(bad=y, step=X.step + 0.8), "bad", config="binloom.yaml").version.spec.variable("step")
    assert (second.cuts, second != first) == (first.cuts, True)
