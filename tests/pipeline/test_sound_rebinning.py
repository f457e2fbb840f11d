"""A rebin inherits nothing from the future, keeps its limits, ignores chance, and promotes only on evidence."""

import numpy as np
import pandas as pd
import pytest
from books import book, from_counts, publish

from binloom.binning.reasons import Cause
from binloom.errors import InputError
from binloom.flows.rebin import rebin
from binloom.flows.reproduce import reproduce
from binloom.store import Store

pytestmark = pytest.mark.usefixtures("here")

MONTHS = ["2026-01", "2026-02", "2026-03", "2026-04"]
AUTO = {"target": "bad", "rebinning": {"auto_promote": True}}


def steps(*bads, rows=(2000,) * 4):
    return from_counts([(x, size - bad, bad) for x, (bad, size) in enumerate(zip(bads, rows, strict=True))])


def verdict(version):
    return tuple(version.table("variables").set_index("variable").loc["x", ["decision", "cause"]])


def test_a_backfill_is_what_an_empty_store_would_make(caplog):
    loans, keys = book(4000, 1, MONTHS), {"period": "month", "scorecard": {}}
    publish(loans, **keys)
    early = publish(loans, as_of="2026-02", **keys)
    assert "Nothing is kept" in caplog.text
    assert (early.manifest.parent, early.spec) == (None, publish(loans, "empty", as_of="2026-02", **keys).spec)
    assert publish(loans, as_of="2026-02", **keys) == reproduce.fn(2) == early


def test_what_the_champion_inherited_counts_too(monkeypatch):
    loans = book(4000, 1, MONTHS)
    publish(loans, period="month")
    with monkeypatch.context() as as_in_older_stores:
        as_in_older_stores.setattr("binloom.flows.build.saw_later", lambda *_: False)
        Store("binloom-store").promote(publish(loans, period="month", as_of="2026-02"), "")
    assert publish(loans, period="month", as_of="2026-03").manifest.parent is None


@pytest.mark.parametrize(
    ("limit", "later"),
    [
        ({"trend": "ascending"}, steps(100, 300, 600, 200)),
        ({"min_gap": 0.04}, steps(100, 110, 600, 900)),
        ({"max_p_value": 0.01}, steps(100, 110, 600, 900)),
        ({"min_bads": 80}, steps(70, 200, 600, 900)),
        ({"min_share": 0.2}, steps(25, 200, 300, 400, rows=(500, 2000, 2000, 2000))),
    ],
)
def test_old_edges_that_break_a_limit_are_recut(limit, later):
    keys = {"variables": {"x": limit}, "rebinning": {"min_gain": 9}}
    assert len(publish(steps(100, 200, 300, 400), **keys).spec.variable("x").ordered) == 4
    second = publish(later, **keys)
    assert verdict(second) == ("recut", "limit_broken")
    assert len(second.spec.variable("x").ordered) < 4


def test_a_size_limit_that_is_missed_by_chance_keeps_the_edges():
    publish(steps(100, 200, 300, 400), binning={"min_bads": 100})
    assert verdict(publish(steps(95, 200, 300, 400), binning={"min_bads": 100}))[0] == "keep"


def test_under_auto_a_chance_wiggle_shares_one_woe():
    publish(steps(100, 200, 300, 400))
    second = publish(steps(40, 310, 300, 800))
    first, left, right, last = (b.woe for b in second.spec.variable("x").ordered)
    assert (verdict(second)[0], first > left == right > last) == ("refresh", True)
    assert left == pytest.approx(np.log((3390 / 6550) / (610 / 1450)))


@pytest.mark.parametrize("seed", [1, 5, 6])  # books in which a test at 1% for each contest is won by chance
def test_noise_with_200_bads_is_not_recut(seed):
    random, months = np.random.default_rng(seed), pd.period_range("2025-01", "2026-07", freq="M").astype(str)
    loans = pd.DataFrame(random.standard_normal((2090, 30))).add_prefix("x")
    loans = loans.assign(bad=(random.random(2090) < 0.1) * 1, month=np.repeat(months, 110))
    publish(loans, period="month", window=18, as_of="2026-06")
    assert "recut" not in {*publish(loans, period="month", window=18).table("variables")["decision"]}


@pytest.mark.parametrize("keys", [{}, {"period": "month"}, {"period": "month", "scorecard": {}}])
def test_without_later_loans_only_the_same_spec_is_promoted(keys):
    loans = book(4000, 1, MONTHS)
    publish(loans, **keys)
    held_back = rebin.fn(loans, settings=AUTO | keys | {"binning": {"max_bins": 3}}).held_back
    assert [reason.cause for reason in held_back] == [Cause.NO_LATER_LOANS]
    assert rebin.fn(loans, settings=AUTO | keys).champion.number == 3


@pytest.mark.parametrize("keys", [{}, {"period": "month"}])
def test_woe_is_promoted_only_if_it_is_no_worse_on_later_loans(keys):
    publish(book(6000, 1, MONTHS[:3]), variables={"step": {"cuts": [0.3]}}, **keys)
    loans = book(8000, 2, MONTHS)
    worse, better = (rebin.fn(loans, settings=AUTO | keys | {"variables": {"step": {"cuts": [c]}}}) for c in (2, 0))
    assert [(reason.cause, reason.text[-4:]) for reason in worse.held_back] == [(Cause.WORSE_WOE, "step")]
    assert better.champion.number == 3


def test_a_name_changes_no_version_and_must_suit_prefect():
    assert publish(book()) == publish(book(), name="cards")
    with pytest.raises(InputError, match="name: use up to 60 letters"):
        publish(book(), name="cards/uk")


def test_serve_refuses_a_prefect_yaml_that_ignores_the_name(tmp_path):
    from binloom.cli.serve import _check_deployments

    (file := tmp_path / "prefect.yaml").write_text("deployments: [{name: monthly-rebin}]")
    with pytest.raises(InputError, match="ignores the setting `name`"):
        _check_deployments(file, "cards")
