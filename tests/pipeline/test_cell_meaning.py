"""What training settles about a cell holds for `score`, `monitor`, `load` and `Binner` alike."""

import math
import unicodedata
from decimal import Decimal
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest
from books import book, from_counts, monitored, publish, scored

from binloom import Binner, load
from binloom.errors import GateError, InputError
from binloom.export.sql import export_sql
from binloom.flows.score import score

pytestmark = [pytest.mark.usefixtures("here"), pytest.mark.filterwarnings("ignore::UserWarning")]


def saved(text, name="new.csv"):
    Path(name).write_text(text)
    return name


def labels(version, cells):
    """Each cell's bin, on which `score`, `monitor` and `load` must agree."""
    frame = pd.DataFrame({"x": cells})
    found = scored(frame, version, output="label")["x_label"].tolist()
    assert load("binloom-store").transform(frame, "label")["x_label"].tolist() == found
    counted = monitored(frame, version)["monitoring_bins"].query("rows > 0")
    assert dict(zip(counted["label"], counted["rows"], strict=True)) == pd.Series(found).value_counts().to_dict()
    return found


@pytest.mark.parametrize("cell", [-999, -999.0, np.float32(-999), Decimal("-999.0000"), "-999", " -999.00"])
def test_a_declared_missing_number_is_missing_however_it_is_stored(cell):
    loans, read = from_counts([(1, 90, 10), (5, 60, 40), (-999, 10, 90)]), {"missing": [-999]}
    version, binner = publish(loans, read=read), Binner(read=read).fit(loans[["x"]], loans["bad"])
    assert labels(version, [cell]) == ["Missing"]
    binner.save("binner.json")
    assert load("binner.json").transform(pd.DataFrame({"x": [cell]}), "label")["x_label"][0] == "Missing"
    assert binner.spec_hash == version.spec.hash


def test_other_missing_words_make_a_new_version_and_later_ones_add_to_them():
    loans = from_counts([(1, 90, 10), (5, 60, 40)])
    version = [publish(loans), publish(loans, read={"missing": [-999]})][1]
    score.fn(
        saved("x\n-999\nunknown\n"), "out.csv", version=2, output="label", settings={"read": {"missing": ["Unknown"]}}
    )
    assert (version.number, pd.read_csv("out.csv")["x_label"].tolist()) == (2, ["Missing", "Missing"])


def test_a_level_that_is_a_number_is_found_in_any_storage():
    version = publish(from_counts([(4, 90, 10), (4.5, 60, 40)]), binning={"type": "categorical"})
    for cells in ([Decimal("4.0000"), Decimal("4.5000")], ["4.00", "4.50"], np.float32([4, 4.5])):
        assert labels(version, cells) == ["4", "4.5"]


@pytest.mark.parametrize("written", [("TRUE", "FALSE"), ("t", "f"), ("Y", "N")])
def test_a_boolean_is_found_however_it_is_spelled_or_stored(written):
    from_counts([(written[0], 90, 10), (written[1], 60, 40)]).to_csv("loans.csv", index=False)
    version = publish("loans.csv", binning={"special": [-9]})
    for cells in ([True, False], [1, 0], [1.0, 0.0], ["true", "False"], ["yes", "NO"], ["T", "F"]):
        assert labels(version, cells) == (["True", "False"] if written[0] == "TRUE" else list(written))
    assert scored(pd.DataFrame({"x": [True]}), version)["x_woe"][0] == pytest.approx(math.log(3))


def test_codes_that_look_like_booleans_are_not_taken_for_them():
    version = publish(from_counts([("F", 90, 10), ("M", 60, 40), ("T", 30, 70)]))
    assert labels(version, ["N", "0", "true"]) == ["Unseen"] * 3


def test_spellings_of_a_level_are_one_level(cli):
    others = [unicodedata.normalize("NFD", "Café"), "Café\t", "CAFÉ", "\ufeffcafé\u00a0"]
    clean = from_counts([("Café", 90, 10), ("Bar", 60, 40)])
    messy = clean.assign(x=[*others, *clean["x"][4:]])
    messy.to_csv("loans.csv", index=False)
    assert "'CAFÉ' as 'Café'" in cli("rebin", "loans.csv", "--target", "bad").out
    version = publish("loans.csv")
    assert labels(version, others) == ["Café"] * 4
    with pytest.warns(match="spellings of one level are joined"):
        assert Binner().fit(messy[["x"]], messy["bad"]).spec_hash == version.spec.hash
    assert version.spec.hash == publish(clean, "other").spec.hash


def test_a_variable_can_opt_out_of_joining_by_case():
    version = publish(from_counts([("a", 90, 10), ("A", 60, 40), ("b", 30, 70)]), variables={"x": {"match_case": True}})
    assert labels(version, ["a\t", "A", "B"]) == ["a", "A", "Unseen"]


def test_a_condition_sees_the_spelling_that_it_names():
    loans = book().assign(product=["Card", "Card", "card"] * 1000)
    assert publish(loans, where="product = 'card'").manifest.data.rows == 1000


def test_a_rebin_keeps_the_champions_spelling():
    first = publish(book(6000, 1))
    assert publish(book(6000, 2).assign(home=lambda f: f["home"].str.upper())).spec.hash == first.spec.hash


@pytest.mark.parametrize("read", [{"decimal": ","}, {}], ids=["told", "found"])
def test_the_decimal_mark_of_training_holds_for_what_a_later_file_leaves_open(read):
    from_counts([(24.5, 90, 10), (30000, 60, 40)]).to_csv("loans.csv", index=False, sep=";", decimal=",")
    version = publish("loans.csv", read=read, variables={"x": {"cuts": [1000]}})
    assert scored(saved("x\n25.000\n"), version, output="bin")["x_bin"].tolist() == [1]
    assert labels(version, ["25.000"]) == ["[1000, inf)"]
    assert labels(version, ["25.000", "1.5"]) == ["(-inf, 1000)"] * 2
    assert labels(version, [25.125]) == ["(-inf, 1000)"]


def test_the_date_order_of_training_holds_too():
    version = publish(book().assign(month=["13/01/2026", "02/02/2026"] * 1500), period="month")
    later = book().assign(month="03/04/2026")
    assert set(monitored(later, version)["monitoring"]["period"]) == {"2026-04"}
    assert publish(later, period="month").manifest.data.window == ("2026-04", "2026-04")


@pytest.mark.parametrize("exclude", [["products"], []])
def test_a_list_of_codes_does_not_make_thousands_into_decimals(exclude):
    saved("loan,products,bad\n" + '"25,000","1,3",0\n"30,000","2,4",1\n' * 50)
    with pytest.raises(InputError, match="'25,000' may have a decimal mark or a thousands separator"):
        publish("new.csv", exclude=exclude)


def test_a_unit_that_changes_is_named():
    version = publish(from_counts([("6.5%", 90, 10), ("18.5%", 60, 40)]))
    assert labels(version, ["6.5 %", "18.5%"]) == labels(version, [0.065, 0.185])
    for act in (
        lambda: scored(saved("x\n12.5\n"), version),
        lambda: monitored(pd.DataFrame({"x": [12.5]}), version),
        lambda: load("binloom-store").transform(np.array([[12.5]])),
        lambda: publish(from_counts([(6.5, 90, 10), (18.5, 60, 40)])),
    ):
        with pytest.raises(InputError, match="had the unit % in training"):
            act()
    for trained, cell in (([6.5, 18.5], "12.5%"), (["$6", "$18"], "12 €")):
        version = publish(from_counts([(trained[0], 90, 10), (trained[1], 60, 40)]), fresh=True)
        with pytest.raises(InputError, match=f"now has the unit {cell[-1]}"):
            scored(pd.DataFrame({"x": [cell]}), version)


def test_frames_are_matched_by_name_and_arrays_in_training_order():
    loans = book()[["step", "month", "late", "debt", "bad"]]
    version, X = publish(loans), loans.drop(columns="bad")
    expected = scored(loans, version).drop(columns="spec_version")
    for binner in (load("binloom-store"), Binner().fit(pl.from_pandas(X), loans["bad"])):
        for given in (
            pl.from_pandas(X.iloc[:, ::-1]),
            pl.from_pandas(X).lazy(),
            X.to_numpy(),
            X.drop(columns="month").to_numpy(),
        ):
            found = binner.transform(given)
            assert isinstance(found, pd.DataFrame if isinstance(given, np.ndarray) else pl.DataFrame)
            assert {name: list(found[name]) for name in expected} == expected.to_dict("list")
    assert publish(pl.from_pandas(loans)) == version


def test_a_target_on_the_same_labels_in_another_order_is_refused():
    loans = book()
    X, y = loans[["debt"]].sort_values("debt"), loans["bad"]
    for arguments in ((y,), (y.loc[X.index], y + 1)):
        with pytest.raises(InputError, match="same row labels in another order"):
            Binner().fit(X, *arguments)
    assert Binner().fit(X, y.loc[X.index]).spec_hash == Binner().fit(loans[["debt"]], y).spec_hash


def test_the_flow_and_binner_give_one_frame_the_same_types_and_fates():
    loans = book().drop(columns="month")
    X = loans.drop(columns="bad").assign(
        wait=pd.to_timedelta(loans["step"], unit="D"),
        rate=[f"{step:g}%" for step in loans["step"]],
        remark=[f"客户第{i % 2000}号来电" for i in loans.index],
        **{" two  words ": loans["late"]},
    )
    version, binner = publish(X.assign(bad=loans["bad"])), Binner().fit(X, loans["bad"])
    assert {"wait", "rate", "two words"} <= binner.spec_.by_name.keys()
    assert binner.spec_hash == version.spec.hash
    fates = (
        table.set_index("variable")["reason"].to_dict() for table in (binner.summary(), version.table("variables"))
    )
    assert next(fates) == next(fates)


def test_amounts_padded_with_zeros_are_numbers_and_postcodes_are_not():
    loans = book()
    amounts = (np.exp(loans["step"]) * 400).astype(int)
    loans.assign(amount=amounts.map("{:08}".format), post=(amounts % 20 * 4999).map("{:05}".format)).to_csv("loans.csv")
    spec = publish("loans.csv").spec
    assert (spec.variable("amount").type, spec.variable("post").type) == ("numeric", "categorical")
    assert len(spec.variable("amount").cuts) > 0


PUBLIC = {
    "cs-training.csv": ("SeriousDlqin2yrs", 1, {}),
    "lendingclub_2007_2011.csv": ("loan_status", "Charged Off", {}),
    "UCI_Credit_Card.csv": (-1, 1, {}),
    "taiwan.xlsx": (-1, 1, {}),
    "taiwan_cr_line_endings.csv": (-1, 1, {}),
    "taiwan_two_headers.csv": (-1, 1, {"header": 1}),
    "heloc_dataset_v1.csv": ("RiskPerformance", "Bad", {}),
    "hmeq.csv": ("BAD", 1, {}),
    "hmeq.sas7bdat": ("BAD", 1, {"encoding": "utf-8"}),
    "germancredit.csv": ("creditability", "bad", {}),
    "bankloan_zh.xls": ("违约", 1, {}),
    "applications_gbk.csv": ("ISBAD", 1, {"encoding": "gbk"}),
    "breast_cancer.csv": ("target", 1, {}),
}


@pytest.mark.parametrize("name", PUBLIC)
def test_the_flow_and_binner_give_each_public_file_the_same_hash(public, name):
    target, bad, options = PUBLIC[name]
    if name.endswith(".csv"):
        frame = pd.read_csv(public / name, low_memory=False, **options)
    else:
        frame = (
            pd.read_sas(public / name, **options) if "sas" in name else pd.read_excel(public / name, engine="calamine")
        )
    target = frame.columns[target] if target == -1 else target
    is_bad = frame[target].str.endswith(bad) if isinstance(bad, str) else frame[target] == bad
    classes = {"bad": frame[target][is_bad].unique().tolist(), "good": frame[target][~is_bad].unique().tolist()}
    read = {"encoding": options.get("encoding", "utf-8")}
    version = publish(str(public / name), target={"column": target, **classes}, read=read)
    assert Binner().fit(frame.drop(columns=target), is_bad).spec_hash == version.spec.hash


def test_thousands_are_not_taken_for_decimals_where_training_had_whole_numbers():
    version = publish(from_counts([(900, 90, 10), (16400, 60, 40)]))
    late = saved("x\n" + "900\n" * 40_000 + "16.400\n")
    for act in (
        lambda: scored(late, version),
        lambda: load("binloom-store").transform(pd.DataFrame({"x": ["16.400"]})),
    ):
        with pytest.raises(InputError, match="may have a decimal mark or a thousands separator"):
            act()
    with pytest.raises(duckdb.Error, match="thousands separator"):
        duckdb.sql(
            export_sql(version.spec, 1, None, "t", "duckdb").replace('"t" AS t', "(SELECT '16.400' AS x) AS t")
        ).fetchall()


def test_numbers_far_outside_training_are_counted_and_a_whole_column_of_them_stops(cli):
    loans = book().assign(rate=lambda f: 0.15 + f["step"] / 100)
    version = publish(loans, binning={"special": [-9]})
    coded = loans.assign(rate=loans["rate"].where(loans.index >= 700, -999))
    assert score.fn(coded, "out.parquet").far == {"rate": 700}
    with pytest.warns(match=r"far outside those of training: rate \(700\)"):
        load("binloom-store").transform(coded)
    with pytest.raises(GateError, match="Most numbers in rate are far outside"):
        scored(loans.assign(rate=loans["rate"] * 100), version)
    saved("read: {missing: [-999]}", "binloom.yaml")
    cli("export", "--format", "sql", "--out", "score.sql")
    assert "-999" in Path("score.sql").read_text()
