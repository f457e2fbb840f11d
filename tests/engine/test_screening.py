"""Dropped columns, signs of leakage, and the noise floor."""

import numpy as np
import pandas as pd
import pytest
from engine_helpers import fit_rows, rows

from binloom import Binner
from binloom.binning.fit.metrics import iv

SIZE = 1200
RANDOM = np.random.default_rng(0)
SPARSE_IDS = RANDOM.choice(10**7, SIZE, replace=False)


def reason(name, values, **keys):
    X = pd.DataFrame({name: values, "kept": np.arange(SIZE) % 7})
    row = Binner(**keys).fit(X, np.arange(SIZE) % 5 == 0).summary().set_index("variable").loc[name]
    return row["reason"].partition(":")[0] if row["status"] == "dropped" else None


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("x", np.nan, "empty"),
        ("x", ["", "N/A"] * 600, "empty"),
        ("x", 3, "constant"),
        ("x", "yes", "constant"),
        ("x", [3, np.nan] * 600, None),
        ("x", pd.date_range("2020-01-01", periods=SIZE), "a date"),
        ("x", ["2020-01-31", "2021-06-01"] * 600, "a date"),
        ("x", ["Feb-2016", "Jan-2017"] * 600, "a date"),
        ("x", [f"I need the money for reason {n % 900}" for n in range(SIZE)], "free text"),
        ("x", [f"A{n}" for n in range(SIZE)], "id-like"),
        ("x", np.arange(SIZE), "id-like"),
        ("loan_id", SPARSE_IDS, "id-like"),
        ("customerId", SPARSE_IDS, "id-like"),
        ("Unnamed: 0", SPARSE_IDS, "id-like"),
        ("amount_paid", SPARSE_IDS, None),
        ("branch_id", SPARSE_IDS // 10**5 * 10**5, None),
    ],
)
def test_dropped_columns(name, values, expected):
    assert reason(name, values) == expected


def test_a_named_variable_is_not_taken_for_an_id():
    assert reason("x", np.arange(SIZE), variables={"x": {}}) is None


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        ([(np.nan, 9000, 900), (5, 2, 40), (6, 1, 40)], "96% of the rows where it is not missing are bad"),
        ([(0, 9000, 900), (5, 0, 50)], "differs from its commonest value are bad"),
        ([(1, 5000, 0), (2, 2000, 300), (3, 3000, 700)], "lowest values hold 50% of all goods"),
        ([(1, 5000, 300), (2, 4000, 300), (np.nan, 2, 400)], "missing values hold 40% of all bads"),
        ([(1, 5000, 400), (2, 4000, 520), (3, 0, 80)], None),  # a small pure tail is a rule, not a leak
        ([(0, 9000, 90), (1, 300, 0)], None),  # three bads were expected, so none is no surprise
        ([(np.nan, 900, 88), (1, 0, 12)], None),
    ],
)
def test_leakage(cells, words):
    found = fit_rows(*rows(*cells)).leakage
    assert words in found.text if words else not found


def leaks(X, y):
    return set(Binner().fit(X, y).summary().query("leakage != ''")["variable"])


def test_lending_clubs_leaks_are_flagged_and_nothing_else(public):
    X = pd.read_csv(public / "lendingclub_2007_2011.csv", low_memory=False)
    y = X.pop("loan_status").str.endswith("Charged Off")
    settlement = {f"settlement_{part}" for part in ("status", "amount", "percentage", "term")}
    payments = {"recoveries", "collection_recovery_fee", "total_rec_prncp", "last_pymnt_amnt"}
    payments |= {"total_pymnt", "total_pymnt_inv", "total_rec_int", "total_rec_late_fee"}
    assert leaks(X, y) == settlement | payments | {"debt_settlement_flag"}


@pytest.mark.parametrize(("file", "target"), [("hmeq.csv", "BAD"), ("cs-training.csv", "SeriousDlqin2yrs")])
def test_strong_honest_variables_are_not_flagged(public, file, target):
    X = pd.read_csv(public / file)
    assert not leaks(X.drop(columns=target), X[target])


@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"trend": "monotonic", "penalty": 0, "min_share": 0.05},
        {"trend": "none"},
        {"method": "quantile_search"},
        {"method": "head_tail"},
        {"method": "tree"},
    ],
    ids=str,
)
def test_the_noise_floor_is_what_simulation_finds(keys):
    random = np.random.default_rng(1)
    ivs, floors = [], []
    for _ in range(120):
        x = np.where(random.random(3000) < 0.1, np.nan, random.standard_normal(3000))
        found = fit_rows(x, random.permutation(3000) < 300, **keys)
        ivs.append(iv(*found.counts.effective[0, :, :2].T))
        floors.append(found.noise.floor)
    assert 0.7 < np.mean(floors) / np.quantile(ivs, 0.95) < 1.5


def test_noise_in_many_levels_is_marked_and_a_weak_signal_is_not():
    random = np.random.default_rng(2)
    X = pd.DataFrame({f"noise{n}": random.choice(list("abcdefghijklmnopqrst"), 3000) for n in range(40)})
    X["weak"] = random.standard_normal(3000)
    noise = Binner().fit(X, random.random(3000) < 0.2 + 0.05 * X["weak"]).summary().set_index("variable")["noise"]
    assert not noise["weak"]
    assert noise.sum() >= 35
