import json
import stat

import numpy as np
import pandas as pd
import pytest
from books import assert_recounts, book, publish, scored

from binloom import Binner, load
from binloom.binning import binned
from binloom.errors import GateError, InputError
from binloom.flows.rebin import rebin
from binloom.store import Store

pytestmark = pytest.mark.usefixtures("here")

ROLES = {"id": "loan", "period": "month"}


@pytest.mark.parametrize("method", ["optimal", "quantile_search", "head_tail"])
def test_counts_and_scores_equal_a_recount(method):
    loans = book()
    loans.to_csv("loans.csv", index=False)
    version = publish("loans.csv", binning={"method": method, "special": [-9]}, **ROLES)
    woes = scored("loans.csv", version)
    assert list(woes) == ["loan", "debt_woe", "home_woe", "late_woe", "step_woe", "spec_version"]
    assert woes["loan"].tolist() == loans["loan"].tolist()
    assert_recounts(loans, loans["bad"], version.table("bins"), version.spec, woes)


@pytest.mark.parametrize("weighted", [False, True])
def test_spec_hash_ignores_order_format_and_threads(weighted):
    loans = book(12_000).drop(columns=["loan", "month"])
    more = {"rules": {}, "scorecard": {}}
    if weighted:
        loans["w"], more["weight"] = np.random.default_rng(1).uniform(0.1, 3, len(loans)), "w"
    loans.to_parquet("a.parquet")
    loans.sample(frac=1, random_state=1).iloc[:, ::-1].to_csv("b.csv", index=False)
    one = publish("a.parquet", "one", runner={"threads": 1}, **more)
    two = publish("b.csv", "two", runner={"threads": 2}, memory_limit="400MB", **more)
    assert one.spec.hash == two.spec.hash
    assert one.manifest.data.fingerprint == two.manifest.data.fingerprint
    pd.testing.assert_frame_equal(one.table("performance"), two.table("performance"))


@pytest.mark.parametrize("weighted", [False, True])
def test_binner_gives_the_flows_hash_and_woe(weighted):
    loans = book(8000, months=["2026-01", "2026-02"]).assign(w=lambda f: 1 + 9.25 * (f.bad == 0))
    roles = ROLES | ({"weight": "w"} if weighted else {"exclude": ["w"]})
    version = publish(loans, binning={"special": [-9]}, **roles)
    columns = loans[["debt", "home", "late", "step"]]
    binner = Binner(special=[-9]).fit(columns, loans["bad"], sample_weight=loans["w"] if weighted else None)
    assert binner.spec_hash == version.manifest.spec_hash
    expected = scored(loans, version).filter(like="_woe")
    pd.testing.assert_frame_equal(binner.transform(columns), expected, check_exact=True)
    pd.testing.assert_frame_equal(load("binloom-store").transform(loans), expected, check_exact=True)


def test_scaling_all_weights_changes_nothing():
    loans = book().assign(w=0.01)
    weighted = publish(loans, "a", weight="w", **ROLES)
    assert weighted.spec.hash == publish(loans, "b", exclude=["w"], **ROLES).spec.hash
    bins = weighted.table("bins")
    assert bins["weighted_obs"].tolist() == pytest.approx((bins["obs"] / 100).tolist())


def test_useless_columns_are_dropped_with_reasons_and_kept_out_of_the_snapshot():
    loans = book().assign(nothing=np.nan, same=1, note=lambda f: "the customer phoned about loan " + f.loan)
    version = publish(loans)
    reasons = version.table("variables").query("status == 'dropped'").set_index("variable")["reason"]
    expected = {
        "nothing": "empty",
        "same": "constant",
        "note": "free text",
        "loan": "id-like",
        "month": "a date",
    }
    assert reasons.str.split(":").str[0].to_dict() == expected
    assert set(pd.read_parquet(version.snapshot)) == {"bad", "debt", "home", "late", "step", "_binloom_cell"}
    assert stat.S_IMODE(version.snapshot.stat().st_mode) == 0o600


def test_a_variable_that_a_common_limit_does_not_suit_does_not_stop_the_rest():
    version = publish(book(), binning={"min_bins": 5, "min_share": 0.1}, variables={"home": {"min_bins": 1}}, **ROLES)
    late = version.table("variables").set_index("variable").loc["late"]
    assert late["status"] == "dropped"
    assert "min_bins" in late["reason"]
    assert len(version.spec.variables) == 3


def test_a_bug_is_not_swallowed(monkeypatch):
    monkeypatch.setattr(binned, "fit", lambda *_: int("a bug"))
    with pytest.raises(ValueError, match="a bug"):
        publish(book())
    assert Store("binloom-store").versions() == []


def test_nothing_to_bin_publishes_nothing():
    with pytest.raises(GateError, match="same: constant"):
        publish(book()[["bad"]].assign(same=1))


@pytest.mark.parametrize(
    ("values", "target", "message"),
    [
        (["paid", "lost"], {}, r"'paid' \(50 rows\).*--bad\.$"),
        (["paid", "lost", "open", "open"], {}, "--bad.*--good"),
        (["paid", "lost", "open", "open"], {"bad": ["lost"]}, "--good"),
        (["paid", "Charged Off"], {"bad": ["Charged Of"]}, "Did you mean 'Charged Off'"),
        ([1, 2], {}, "--bad"),
    ],
)
def test_an_unclear_target_is_refused(values, target, message):
    loans = book(100).assign(bad=values * (100 // len(values)))
    with pytest.raises(InputError, match=message):
        publish(loans, target={"column": "bad", **target})


def test_other_target_values_are_left_out_and_counted():
    loans = book().assign(bad=lambda f: f.bad.map({0: "Paid", 1: "LOST"}).where(f.index >= 500, "open"))
    version = publish(loans, target={"column": "bad", "bad": ["lost"], "good": ["paid"]})
    home = version.table("bins").query("variable == 'home'")
    assert (home["rows"].sum(), home["obs"].sum()) == (3000, 2500)
    assert version.manifest.data.bads == (loans["bad"] == "LOST").sum()


def test_window_maturity_and_where_choose_the_rows():
    loans = book(6000, months=[f"2026-0{m}-15" for m in range(1, 7)])
    chosen = {"as_of": "2026-06-20", "window": 4, "maturity": 1, "where": "home <> 'other'"}
    data = publish(loans, exclude=["home"], **chosen, **ROLES).manifest.data
    used = loans[loans["month"].between("2026-02", "2026-06") & (loans["home"] != "other")]
    assert (data.window, data.rows) == (("2026-02", "2026-05"), len(used))
    assert data.bads == used[used["month"] < "2026-05"]["bad"].sum()
    assert [column.name for column in data.columns] == ["debt", "step", "late"]


@pytest.mark.parametrize("where", ["1; DROP VIEW source", "hme = 'own'", "debt IN (SELECT 1)", "home > 3", "(("])
def test_a_bad_filter_is_refused(where):
    with pytest.raises(InputError, match=r"condition|where"):
        publish(book(100), where=where)


def test_a_late_run_returns_the_same_version():
    loans = book(4000, months=["2026-01", "2026-02", "2026-03", "2026-04"])
    first = publish(loans[loans["month"] < "2026-04"], as_of="2026-04-02", window=2, **ROLES)
    assert publish(loans, as_of="2026-04-02", window=2, **ROLES) == first


def test_repeats_return_the_existing_version_and_only_the_first_is_champion():
    first, second = publish(book()), publish(book(seed=1))
    assert (publish(book()), publish(book(seed=1))) == (first, second)
    store = Store("binloom-store")
    assert store.champion() == first
    store.promote(second, "")
    assert publish(book(seed=1)) == second
    assert publish(book()).manifest.parent == 2


def test_scoring_data_is_scored_by_champion_and_challenger():
    book(seed=5).drop(columns="bad").to_csv("new.csv", index=False)
    publish(book())
    result = rebin.fn(book(seed=1), "bad", settings={"scoring_data": "new.csv"}, fresh=True)
    assert [done.path.name for done in result.scored] == ["new_v0001.parquet", "new_v0002.parquet"]
    assert [pd.read_parquet(done.path)["spec_version"].unique().tolist() for done in result.scored] == [
        [1],
        [2],
    ]


def test_a_newer_format_is_refused():
    path = publish(book(300)).path / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 99}))
    with pytest.raises(InputError, match="Upgrade binloom"):
        Store("binloom-store").version(1).spec  # noqa: B018


def test_awkward_folder_and_column_names(here):
    names = {"debt": 'a"b', "step": "order", "late": "O'Neil {x}", "home": "违约 ../x"}
    loans = book().rename(columns=names)
    version = publish(loans, here / "it's [a] store" / "k=v", id="loan", rules={}, scorecard={})
    assert_recounts(loans, loans["bad"], version.table("bins"), version.spec, scored(loans, version))


def test_public_data_flags_leaks_and_spares_honest_variables(public):
    late = "Does not meet the credit policy. Status:"
    target = {"column": "loan_status", "bad": ["Charged Off", f"{late}Charged Off"]}
    target["good"] = ["Fully Paid", f"{late}Fully Paid"]
    club = publish(public / "lendingclub_2007_2011.csv", "club", target=target, scorecard={})
    fates = club.table("selection").set_index("variable")["reason"]
    leaks = ["recoveries", "collection_recovery_fee", "debt_settlement_flag", "settlement_amount"]
    assert fates[[*leaks, "settlement_status", "settlement_term"]].str.startswith("suspected leakage").all()
    hmeq = publish(public / "hmeq.csv", "hmeq", target="BAD", scorecard={})
    assert hmeq.table("selection").set_index("variable")["selected"]["DEBTINC"]


def test_copies_of_public_data_give_the_same_bins(public):
    counts = ["variable", "bin", "obs", "bad"]
    csv, sas = (publish(public / f"hmeq.{ending}", ending, target="BAD") for ending in ("csv", "sas7bdat"))
    pd.testing.assert_frame_equal(csv.table("bins")[counts], sas.table("bins")[counts])
    text = publish(public / "UCI_Credit_Card.csv", "text", target="default.payment.next.month")
    assert text.spec.hash == publish(public / "taiwan.xlsx", "book", target="default payment next month").spec.hash


def test_too_many_levels_are_refused(monkeypatch):
    monkeypatch.setattr("binloom.binning.fit.screen.MAX_LEVELS", 2)
    with pytest.raises(InputError, match="home has 3 levels; the limit is 2"):
        publish(book(100))


def test_sampling_goods_and_weighting_them_back_keeps_real_signals():
    loans = book(40_000).drop(columns=["loan", "month"])
    sampled = loans[(loans.bad == 1) & (loans.index < 10_000) | (loans.bad == 0) & (loans.index % 12 == 0)]
    plain = publish(sampled, "plain").table("variables").set_index("variable")
    weighted = publish(sampled.assign(w=np.where(sampled.bad, 1, 200)), weight="w").table("variables")
    assert not weighted["noise"].any()
    assert weighted["noise_floor"].tolist() == pytest.approx(plain["noise_floor"][weighted["variable"]].tolist(), 0.3)


def test_a_customer_id_is_not_binned():
    reasons = publish(book().assign(customer_id=lambda f: "C" + (f.index // 2).astype(str))).table("variables")
    assert reasons.set_index("variable")["reason"]["customer_id"].startswith("id-like")


def test_binner_plots_the_reports_chart():
    loans = book()
    chart = Binner().fit(loans[["debt"]], loans["bad"]).plot("debt")
    assert "Missing" in chart.to_json()
