import numpy as np
import pandas as pd
import pytest
from books import book, from_counts, publish, scored

from binloom.errors import GateError, InputError
from binloom.flows.score import score

pytestmark = pytest.mark.usefixtures("here")


def test_special_codes_score_alike_in_any_spelling(here):
    version = publish(from_counts([(-7, 10, 5), (1, 90, 5)]), binning={"special": [-7]})
    (here / "new.csv").write_text('x\n-7\n-7.0\n"-7"\n')
    assert scored("new.csv", version)["x_woe"].round(4).tolist() == [-1.6094] * 3


def test_a_word_can_be_a_special_code(here):
    from_counts([("refused", 10, 5), ("1", 45, 2), ("2.5", 45, 3)]).to_csv("loans.csv", index=False)
    version = publish("loans.csv", binning={"special": ["refused"]})
    assert version.spec.variable("x").type == "numeric"
    assert scored("loans.csv", version)["x_woe"][0] == pytest.approx(-1.6094, abs=1e-4)


def test_a_level_trained_as_a_number_scores_from_any_spelling(here):
    version = publish(from_counts([(4, 50, 40), (5, 90, 5)]), variables={"x": {"type": "categorical"}})
    (here / "new.csv").write_text("x\n4\n4.0\n 4 \n")
    woes = [*scored("new.csv", version)["x_woe"], *scored(pd.DataFrame({"x": [4.0]}), version)["x_woe"]]
    assert woes == [pytest.approx(np.log(50 / 140 / (40 / 45)))] * 4


def test_unseen_levels_and_new_missing_values_get_their_own_bins_and_are_counted():
    version = publish(from_counts([("N", 50, 30), ("S", 90, 5)]))
    new = pd.DataFrame({"x": ["N", "W", None]})
    assert scored(new, version, output="bin")["x_bin"].nunique() == 3
    assert scored(new, version)["x_woe"].tolist()[1:] == [0, 0]
    assert scored(new, version, output="label")["x_label"].tolist() == ["N", "Unseen", "Missing"]
    assert score.fn(new, "out.csv").unseen == {"x": 2}


@pytest.mark.parametrize(("unseen", "rows", "stops"), [(50, 100, False), (51, 100, True), (100, 1000, False)])
def test_the_gate_needs_both_share_and_count(here, unseen, rows, stops):
    publish(from_counts([("N", 50, 30), ("S", 90, 5)]))
    new = pd.DataFrame({"x": ["W"] * unseen + ["N"] * (rows - unseen)})
    if stops:
        with pytest.raises(GateError, match=f"x: {unseen} of {rows} rows"):
            score.fn(new, "out.csv")
    else:
        score.fn(new, "out.csv")
    assert (here / "out.csv").exists() != stops


def test_an_absent_variable_or_text_in_a_number_is_an_error():
    version = publish(book())
    with pytest.raises(InputError, match="debt"):
        scored(book().drop(columns="debt"), version)
    with pytest.raises(InputError, match=r"(?s)debt.*lots"):
        scored(book().assign(debt="lots"), version)


@pytest.fixture(scope="module")
def shops(tmp_path_factory):
    """Text ids, untidy text and many levels: each gives DuckDB a reason to reorder rows."""
    random = np.random.default_rng(0)
    shop = random.integers(300, size=400_000)
    loans = pd.DataFrame({"n": np.arange(len(shop)), "shop": shop}).astype(str).radd("s")
    loans["home"] = random.choice([" own", "rent ", "N/A"], len(shop))
    loans["bad"] = (random.random(len(shop)) < shop / 900).astype(int)
    return loans, publish(loans.head(50_000), tmp_path_factory.mktemp("store"), id="n")


@pytest.mark.parametrize("files", [1, 3])
@pytest.mark.parametrize("ending", ["parquet", "csv"])
def test_large_inputs_keep_their_order(shops, ending, files):
    loans, version = shops
    for i, part in loans.groupby(loans.index * files // len(loans)):
        if ending == "csv":
            part.assign(filler="x" * 60).to_csv(f"{i}.csv", index=False)
        else:
            part.to_parquet(f"{i}.parquet", row_group_size=7000)
    bins = scored(f"*.{ending}", version, output="bin", keep=["shop"])
    assert bins["n"].equals(loans["n"])
    assert bins["shop_bin"].tolist() == bins["shop"].map(version.spec.variable("shop").level_bins).tolist()


@pytest.mark.parametrize("out", ["loans.csv", "link.csv", "binloom-store/versions/v0001/bins.parquet", "out.txt"])
def test_an_output_never_overwrites_an_input_or_the_store(here, out):
    book().to_csv("loans.csv", index=False)
    (here / "link.csv").symlink_to("loans.csv")
    version, before = publish("loans.csv"), (here / "loans.csv").read_bytes()
    with pytest.raises(InputError):
        score.fn("loans*.csv", out)
    assert (here / "loans.csv").read_bytes() == before
    assert version.altered_files() == []


def test_a_missing_value_with_no_outcome_does_not_open_the_gate():
    loans = from_counts([(1, 50, 30), (2, 90, 5)])
    version = publish(pd.concat([loans, pd.DataFrame({"x": [np.nan], "bad": [np.nan]})]))
    with pytest.raises(GateError, match="x: 100 of 100"):
        scored(pd.DataFrame({"x": [np.nan] * 100}), version)


def test_without_an_id_a_row_of_empty_cells_is_scored_in_its_place(here):
    version = publish(from_counts([(1, 50, 30), (3, 90, 5)]))
    (here / "new.csv").write_text("x,other\n1,2\n,\n3,4\n")
    expected = scored(pd.DataFrame({"x": [1, None, 3]}), version)
    pd.testing.assert_frame_equal(scored("new.csv", version), expected)
