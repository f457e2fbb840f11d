import duckdb
import numpy as np
import pandas as pd
import pytest
from books import from_counts, monitored, publish, scored

pytestmark = pytest.mark.usefixtures("here")


def applicants(rows=40_000, seed=0):
    """Five risky pockets of about 2% each. `echo` repeats `high`, and the risk in `band` is in its middle."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({name: random.random(rows) * 1000 for name in ("high", "low", "band", "gap", "amount")})
    frame["coded"] = random.choice([1, 2, 99], rows, p=[0.5, 0.48, 0.02])
    frame["shop"] = random.choice(["a", "b", "O'Neil"], rows, p=[0.5, 0.48, 0.02])
    frame["gap"] = frame["gap"].where(frame["gap"] > 20)
    frame["echo"] = frame["high"] + random.random(rows)
    risky = (frame.high >= 980) | (frame.low < 20) | frame.band.between(490, 510) | frame.gap.isna()
    risky |= (frame.coded == 99) | (frame.shop == "O'Neil")
    frame["bad"] = (random.random(rows) < np.where(risky, 0.4, 0.03)).astype(int)
    frame.loc[:300, "low"] = -1
    return frame.assign(month=np.repeat(["2026-01", "2026-02", "2026-03", "2026-04"], rows // 4))


@pytest.fixture(scope="module")
def mined(tmp_path_factory):
    rules = {"amount": "amount", "budget": 0.09, "live": {"old": "low < 10"}}
    store = tmp_path_factory.mktemp("store")
    return publish(applicants(), store, period="month", binning={"special": [-1, 99]}, rules=rules)


def test_each_kind_of_rule_is_found_in_round_numbers_and_no_middle_band(mined):
    assert mined.table("rules").query("status == 'confirmed'").set_index("rule")["condition"].to_dict() == {
        "high_high": '"high" >= 980',
        "echo_high": '"echo" >= 980',
        "low_low": '"low" < 20 AND "low" NOT IN (-1)',
        "gap_missing": '"gap" IS NULL',
        "coded_is_99": '"coded" = 99',
        "shop_levels": "\"shop\" IN ('O''Neil')",
    }


def test_each_rules_sql_gives_its_stated_figures_and_flags(mined):
    raw = applicants()
    flags = scored(raw, mined, rules=True)
    for rule in mined.table("rules").itertuples():
        hit = duckdb.sql(f"SELECT coalesce({rule.condition}, false) AS hit FROM raw").df()["hit"]
        assert (rule.hits, rule.bads) == (hit.sum(), raw.bad[hit].sum())
        assert rule.lift == pytest.approx(raw.bad[hit].mean() / raw.bad.mean())
        assert rule.held_out_hits == hit[raw.month == "2026-04"].sum()
        by_amount = [np.average(rows.bad, weights=rows.amount) for rows in (raw[hit], raw)]
        assert rule.amount_lift == pytest.approx(by_amount[0] / by_amount[1])
        assert flags[f"reject_{rule.rule}"].tolist() == hit.tolist()


def test_the_set_keeps_its_budget_and_skips_a_rule_that_adds_nothing(mined):
    steps, raw = mined.table("waterfall"), applicants()
    assert steps["kind"].tolist()[:3] == ["start", "live", "new"]
    assert not {"high_high", "echo_high"} <= set(steps["rule"])
    chosen = " OR ".join(f"({test})" for test in mined.table("rules").query("in_set")["condition"])
    left = duckdb.sql(f"FROM raw WHERE NOT coalesce(low < 10 OR {chosen}, false)").df()
    assert steps["approval_rate"].iloc[-1] == pytest.approx(len(left) / len(raw))
    assert steps["bad_rate"].iloc[-1] == pytest.approx(left.bad.mean())
    assert 0.91 <= len(left) / len(raw) < 0.94
    assert mined.table("overlap").set_index(["rule", "other"])["overlap_share"]["high_high", "echo_high"] == 1


def test_a_live_rule_reads_as_no_evidence(mined):
    later = applicants(10_000, seed=1).assign(month="2026-05")
    later["bad"] = later["bad"].where(later["high"] < 980)
    followed = monitored(later, mined)["monitoring_rules"].set_index("rule")
    assert followed.loc["high_high", "evidence"] == "no evidence"
    assert np.isnan(followed.loc["high_high", "lift"])
    assert followed.loc["high_high", "hit_share"] == pytest.approx((later["high"] >= 980).mean())
    assert followed.loc["low_low", "evidence"] == "holds"


def test_a_rule_that_fails_on_later_months_stays_listed_as_rejected():
    raw = applicants()
    raw.loc[raw.month == "2026-04", "high"] = np.random.default_rng(3).random(10_000) * 1000
    version = publish(raw, period="month", rules={})
    rule = version.table("rules").set_index("rule").loc["high_high"]
    assert (rule["status"], "held-out hits, under 2" in rule["reason"]) == ("rejected", True)
    assert "high" not in [confirmed.variable for confirmed in version.spec.rules]


def test_a_small_risky_level_is_a_candidate():
    rules = publish(from_counts([("A", 960, 20), ("B", 10, 10)]), rules={}).table("rules")
    assert (rules["condition"].tolist(), round(rules["lift"][0], 1)) == (["\"x\" IN ('B')"], 16.7)


def test_noise_is_not_confirmed():
    random = np.random.default_rng(5)
    noise = pd.DataFrame(random.standard_normal((2500, 200))).add_prefix("v")
    rules = publish(noise.assign(bad=(random.random(2500) < 0.03).astype(int)), rules={}).table("rules")
    assert set(rules["status"]) == {"rejected"}


def test_give_me_some_credit(public):
    version = publish(public / "cs-training.csv", target="SeriousDlqin2yrs", rules={})
    rules = version.table("rules").query("status == 'confirmed'").set_index("rule")
    late = [f"NumberOfTime{days}DaysPastDueNotWorse" for days in ("30-59", "60-89")]
    assert {*late, "RevolvingUtilizationOfUnsecuredLines"} < {name.removesuffix("_high") for name in rules.index}
    worst = rules.loc["NumberOfTimes90DaysLate_high"]
    assert (worst["hits"], worst["bads"], round(worst["lift"], 2)) == (3095, 1707, 8.25)
    loans = duckdb.read_csv(public / "cs-training.csv", na_values="NA")
    for rule in rules.itertuples():
        counts = loans.filter(rule.condition).aggregate("count(*), sum(SeriousDlqin2yrs)")
        assert counts.fetchall() == [(rule.hits, rule.bads)]
