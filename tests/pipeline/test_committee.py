"""What a model committee asks of the default scorecard: no luck, no leaks, no clocks and no untrue claims."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from books import book, publish, scored
from scipy.special import expit

from binloom.errors import GateError, InputError

pytestmark = pytest.mark.usefixtures("here")

YEARS = [f"{year}-{month:02}" for year in (2023, 2024, 2025) for month in range(1, 13)]
ROLES = {"id": "loan", "period": "month"}


def fates(version, column="cause"):
    return version.table("selection").set_index("variable")[column]


def terms(version):
    return [term.variable for term in version.spec.scorecard.terms]


def test_a_thin_bin_earns_no_bonus_and_a_thin_bin_of_proven_risk_keeps_its_woe():
    loans = book(20_000)
    loans.loc[loans.index[loans.bad == 0][:38].append(loans.index[loans.bad == 1][:1]), "step"] = np.nan
    loans.loc[loans.index[loans.bad == 1][1:26], "debt"] = 99
    card = publish(loans, scorecard={}, variables={"debt": {"special": [99]}}).table("scorecard")
    lucky, proven = (
        card.set_index(["variable", "label"]).loc[key] for key in [("step", "Missing"), ("debt", "Special 99")]
    )
    assert (lucky["unshrunk_woe"] > 1.5, lucky["woe"]) == (True, 0)
    assert proven["woe"] == proven["unshrunk_woe"] < -3


def test_shrunk_points_keep_the_trend_and_match_statsmodels():
    loans = book(500, seed=3)
    version = publish(loans, scorecard={}, binning={"penalty": 0, "trend": "monotonic"})
    card, bins, table = version.table("scorecard"), scored(loans, version, output="bin"), version.table("coefficients")
    assert (card["woe"] != card["unshrunk_woe"]).sum() >= 3
    matrix = {}
    for name in table["variable"][1:]:
        rows = card[card["variable"] == name]
        ordered = rows.head(len(version.spec.variable(name).ordered))["points"]
        assert ordered.is_monotonic_increasing or ordered.is_monotonic_decreasing
        matrix[name] = rows["woe"].to_numpy()[bins[f"{name}_bin"]]
    theirs = sm.Logit(loans.bad, sm.add_constant(pd.DataFrame(matrix))).fit(disp=0)
    np.testing.assert_allclose(
        table[["coefficient", "std_error", "p_value"]].T, [theirs.params, theirs.bse, theirs.pvalues], rtol=1e-5
    )


def with_postcodes(effect):
    loans, random = book(20_000), np.random.default_rng(1)
    codes, risk = random.integers(400, size=len(loans)), random.standard_normal(400) * effect
    flipped = random.random(len(loans)) < np.abs(risk[codes])
    return loans.assign(zip=[f"z{code}" for code in codes], bad=np.where(flipped, risk[codes] > 0, loans.bad))


def test_many_levels_are_judged_on_other_rows_even_when_their_groups_are_pasted_back():
    assert "zip" in terms(publish(with_postcodes(0.3), "real", scorecard={}))
    weak = with_postcodes(0.06)
    first = publish(weak, "weak", scorecard={})
    assert fates(first)["zip"] == "overfitted"
    pasted = {"zip": {"groups": [b.levels for b in first.spec.variable("zip").ordered]}}
    assert fates(publish(weak, "pasted", scorecard={}, variables=pasted))["zip"] == "overfitted"
    forced = publish(weak, "forced", scorecard={"include": ["zip"]}, variables=pasted).table("performance")
    assert forced["sample"].tolist() == ["all rows", "refit with manual bins"]
    assert not forced["held_out"].any()


def test_ten_signals_with_five_near_copies_each_give_one_of_each():
    random = np.random.default_rng(0)
    signals = random.standard_normal((10, 12_000))
    frame = pd.DataFrame(
        {f"s{i}_{k}": signals[i] + 0.2 * k**0.5 * random.standard_normal(12_000) for i in range(10) for k in range(6)}
    )
    frame["bad"] = random.random(12_000) < expit(np.linspace(0.7, 0.2, 10) @ signals - 2)
    assert [name[:2] for name in terms(publish(frame, scorecard={"max_variables": 10}))] == [f"s{i}" for i in range(10)]


def test_of_fifty_noise_variables_at_most_two_enter_on_average():
    entered = []
    for seed in range(6):
        random = np.random.default_rng(100 + seed)
        kinds = (
            random.standard_normal((17, 3000)),
            random.integers(2, size=(17, 3000)),
            random.choice([*"abcdefg"], (16, 3000)),
        )
        noise = pd.DataFrame({f"noise{i}": column for i, column in enumerate(c for kind in kinds for c in kind)})
        names = terms(publish(book(3000, seed).join(noise), f"store{seed}", scorecard={}))
        assert {"debt", "step"} <= {*names}
        entered.append(sum(name.startswith("noise") for name in names))
    assert np.mean(entered) <= 2


def test_a_shift_alone_keeps_a_variable_and_a_shift_with_a_broken_woe_does_not():
    months, random = YEARS[:12], np.random.default_rng(2)
    loans = book(36_000, months=months)
    late = loans.month >= months[-2]
    searches = random.standard_normal(len(loans)) + 1.2 * late
    loans["bad"] |= random.random(len(loans)) < expit(searches - 2.5)
    broken = np.where(
        late, 1.2 + random.standard_normal(len(loans)), random.standard_normal(len(loans)) + 0.5 * loans.bad
    )
    version = publish(loans.assign(searches=searches, broken=broken), scorecard={}, **ROLES)
    assert version.table("periods").query("period == @months[-1] and psi_status == 'alert'")["variable"].tolist() == [
        "broken",
        "searches",
    ]
    assert fates(version)[["searches", "broken"]].tolist() == ["qualifies", "unstable"]


@pytest.mark.parametrize("share", [1, 0.6])
@pytest.mark.parametrize("blank", [0, np.nan])
def test_a_leak_in_a_small_file_stays_out(share, blank):
    random = np.random.default_rng(0)
    bad = np.arange(84) < 29
    loss = np.where(np.arange(84) < 29 * share, random.random(84) * 900 + 1, blank)
    frame = pd.DataFrame({"bad": bad, "x": loss, "noisy": bad * 6 + random.standard_normal(84)})
    version = publish(frame.assign(debt=bad * 1.3 + random.standard_normal(84)), scorecard={})
    assert fates(version).to_dict() == {"debt": "qualifies", "x": "leakage", "noisy": "leakage"}


def test_with_only_a_leak_nothing_is_published_until_it_is_overruled_by_name():
    frame = pd.DataFrame({"bad": np.arange(84) < 29, "x": np.maximum(29.0 - np.arange(84), 0)})
    with pytest.raises(GateError, match="x: suspected leakage"):
        publish(frame, scorecard={})
    version = publish(frame, scorecard={"include": ["x"]})
    assert "overrules this: suspected leakage" in fates(version, "reason")["x"]
    assert "x is in the score because the settings overrule a test" in version.report.read_text()


def test_a_leak_that_shows_only_beside_another_column_stays_out_with_its_parts():
    loans, random = book(6000), np.random.default_rng(4)
    lent = np.exp(random.normal(9, 1, len(loans))).round(-1)
    a, b = lent * np.where(loans.bad, random.random(len(loans)) * 0.8, 1), lent * random.random(len(loans)) * 0.2
    version = publish(loans.assign(lent=lent, a=a.round(2), b=b.round(2), c=(a + b).round(2)), scorecard={})
    assert fates(version)[["a", "b", "c"]].tolist() == ["leakage"] * 3
    assert {*version.table("variables").query("leaks")["variable"]} == {"a", "b", "c"}


@pytest.mark.parametrize("roles", [ROLES, {"exclude": ["month"]}])
def test_stand_ins_for_time_stay_out(roles):
    loans, random = book(18_000, months=YEARS), np.random.default_rng(5)
    year, born = loans.month.str[:4].astype(int), random.integers(1985, 2004, len(loans))
    loans["bad"] |= random.random(len(loans)) < 0.05 * (year - 2023) + 0.006 * (born - 1985)
    clocks = {
        "approved": year,
        "cohort": loans.month.str[:4] + "Q" + (loans.month.str[5:].astype(int) // 4 + 1).astype(str),
    }
    if "period" in roles:
        clocks |= {"on_book": 36 - loans.month.map(YEARS.index), "serial": loans.index * 7 + random.random(len(loans))}
    version = publish(loans.assign(**clocks, birth_year=born), scorecard={}, **roles)
    assert fates(version)[[*clocks]].tolist() == ["clock"] * len(clocks)
    assert terms(version) == ["birth_year", "debt", "home", "late", "step"]


def test_a_validator_is_told_of_faded_bins_dead_fields_and_a_far_central_tendency():
    loans = book(24_000, months=YEARS[:12])
    old = (loans.index < 8000) & (loans.index % 5 == 0)
    loans.loc[old & (loans.index % 4 == 0), "bad"] = 1
    loans.loc[old, "late"], loans["batch"] = 77, old * 1
    loans.loc[loans.month == YEARS[11], "debt"] = np.nan
    keys = {"samples": {"oot": "month >= '2023-12-01'"}, "variables": {"late": {"special": [77]}}}
    version = publish(loans, scorecard={"bad_rate": 0.05}, **keys, **ROLES)
    assert fates(version)["batch"] == "clock"
    cautions = version.table("cautions").set_index("subject")["caution"]
    assert {*cautions.index} - {"gini"} == {"bad_rate", "debt", "late"}
    assert "to 0.0% of the rows" in cautions["late"].iloc[-1]


def test_only_fixes_the_list_and_says_what_it_overrules():
    loans = book().assign(noise=lambda frame: frame.index % 2)
    version = publish(loans, scorecard={"only": ["noise", "DEBT"]}, variables={"noise": {"cuts": [1]}})
    assert fates(version)[["debt", "noise", "step"]].tolist() == ["included", "overruled", "not_listed"]
    assert terms(version) == ["debt", "noise"]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"variables": {"debt": {"missing": "nearst"}}}, "debt: missing: nearst is not"),
        ({"binning": {"missing": "nearst"}}, "missing: nearst is not"),
        ({"variables": {"home": {"groups": [["own"], ["rnt"]]}}}, "level 'rnt', which no row has. Did you mean 'rent'"),
        ({"variables": {"debt": {"cuts": [25, 50]}}}, "debt: cuts has 25, but its values run from -3"),
        ({"variables": {"debt": {"pinned": [0, 50]}}}, "debt: pinned has 50"),
        ({"variables": {"home": {"pinned": [1]}}}, "home: it holds text"),
        ({"variables": {"home": {"min_bins": 4}}}, "home: no bins can keep min_bins: 4"),
        ({"variables": {"home": {"trend": "ascending"}}}, "home: trend: ascending needs levels that have an order"),
        ({"variables": {"home": {"order": ["own", "rent"]}}}, "the level 'other' is not in its order"),
        ({"variables": {"home": {"order": ["own", "rent", "other", "boat"]}}}, "order names the level 'boat'"),
        ({"scorecard": {"only": ["debt", "step"], "max_variables": 1}}, "over max_variables 1"),
        ({"scorecard": {"only": ["loan"]}}, "scorecard.only: 'loan' was not binned: id-like"),
        ({"scorecard": {"grades": {"A": 0.1, "B": 0.5}}}, "rising and ending in 1"),
        ({"samples": {"oot": "month > '2030-01-01'"}, "period": "month"}, "samples.oot: no row"),
        ({"samples": {"oot": "mnth > 1"}}, "samples.oot: .*mnth"),
        ({"samples": {"oot": "bad = '1'"}}, "samples.oot reads the target"),
        ({"samples": {"oot": "step < 99"}}, "none is left to fit on"),
        ({"samples": {"test": "random() < 0.3"}}, "other rows each time"),
        ({"rules": {"live": {"x": "bad = '1'"}}}, "rules.live.x reads the target"),
        ({"scorecard": {"only": []}}, "only: .*at least 1"),
        ({"scorecard": {"pdo": 1, "decimals": 0}}, "rounding to 0 decimals"),
        ({"count": "step"}, "rows of step are missing, negative or not whole"),
    ],
)
def test_a_setting_that_names_something_absent_or_cannot_be_met_is_an_error(settings, words):
    with pytest.raises(InputError, match=words):
        publish(book(1000), **settings)


def test_lending_club_under_other_names_keeps_its_payments_out_and_gives_true_reasons(public):
    loans = pd.read_csv(public / "lendingclub_2007_2011.csv", low_memory=False).dropna(axis=1, how="all")
    loans = loans[loans.loan_status.isin(["Fully Paid", "Charged Off"])].reset_index(drop=True)
    payments = {name: f"x{i}" for i, name in enumerate(loans.filter(regex="^total_(pymnt|rec)|recover|last_pymnt_a"))}
    loans = loans.rename(columns=payments).assign(bad=lambda frame: frame.pop("loan_status") == "Charged Off")
    version = publish(loans, scorecard={}, period="issue_d")
    assert {*fates(version)[[*payments.values()]]} == {"leakage"}
    assert fates(version)[["zip_code", "issue_year"]].tolist() == ["overfitted", "clock"]
    assert "tax_liens" not in terms(version)
    assert version.table("coefficients")["p_value"].max() < 0.05
    out, labels = scored(loans, version, output="points"), scored(loans, version, output="label")
    for row in out.nsmallest(20, "score").itertuples():
        for name, _, label in (reason.partition(": ") for reason in (row.reason_1, row.reason_2, row.reason_3)):
            assert label == labels[f"{name}_label"][row.Index]
            assert getattr(row, f"{name}_points") < out[f"{name}_points"].mean()
