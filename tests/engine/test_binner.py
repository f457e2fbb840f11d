"""`Binner` as a scikit-learn user meets it."""

import json
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from engine_helpers import binned, loans, scored
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from binloom import Binner, load
from binloom.errors import InputError


@pytest.fixture(scope="module")
def data():
    x, y = loans(0, missing=0.05)
    home = np.where(np.random.default_rng(0).random(len(x)) < 0.3 + 0.3 * y, "rent", "own")
    X = pd.DataFrame({"income": x, "home": home, "blank": np.nan, "phone": x > 1})
    return X.set_axis(X.index[::-1] + 10), y


def test_transform_keeps_the_index_and_leaves_out_dropped_columns(data):
    binner = Binner().fit(*data)
    woe = binner.transform(data[0].drop(columns="blank").iloc[:, ::-1].assign(extra=1))
    assert list(woe) == list(binner.get_feature_names_out()) == ["income_woe", "home_woe", "phone_woe"]
    assert woe.index.equals(data[0].index)
    assert woe.equals(Binner().fit_transform(*data))


def test_the_hash_ignores_row_order_column_order_and_storage(data):
    X, y = data
    shuffle = np.random.default_rng(1).permutation(len(y))
    forms = [X.convert_dtypes(dtype_backend="pyarrow"), X.astype(object), X.astype({"income": "float32"})]
    forms += [X.astype({"income": str, "home": "category"}), X.convert_dtypes()]
    hashes = {Binner().fit(form.iloc[shuffle, ::-1], y[shuffle]).spec_hash for form in forms}
    assert hashes == {Binner().fit(X, y).spec_hash}


def test_works_in_a_grid_search(data):
    pipeline = make_pipeline(Binner(variables={"income": {"trend": "none"}}), LogisticRegression())
    search = GridSearchCV(pipeline, {"binner__max_bins": [1, 6]}, scoring="roc_auc", cv=3).fit(*data)
    assert search.best_params_ == {"binner__max_bins": 6}
    assert search.best_score_ > 0.7


def test_works_in_a_column_transformer(data):
    columns = make_column_transformer((Binner(), ["home"])).set_output(transform="pandas")
    assert list(columns.fit_transform(*data)) == ["binner__home_woe"]


def test_clone_pickle_and_repr(data):
    binner = Binner(max_bins=4, special=[-9]).fit(*data)
    assert repr(clone(binner)) == "Binner(max_bins=4, special=[-9])"
    assert "max_bins" in binner._repr_html_()
    assert pickle.loads(pickle.dumps(binner)).transform(data[0]).equals(binner.transform(data[0]))
    with pytest.raises(NotFittedError):
        clone(binner).transform(data[0])


def test_arrays_are_named_by_position():
    x, y = loans(0)
    X = np.column_stack([x, -x])
    binner = Binner().fit(X, y)
    assert list(binner.transform(X)) == ["x0_woe", "x1_woe"]
    assert list(binner.get_feature_names_out(["a", "b"])) == ["a_woe", "b_woe"]
    with pytest.raises(InputError, match="expecting 2 features"):
        binner.transform(x[:, None])


def test_a_saved_binner_works_in_a_new_process_without_prefect(data, tmp_path):
    binner = Binner(max_bins=5, variables={"home": {"description": "Tenure"}}).fit(*data)
    path = tmp_path / "bins.json"
    binner.save(path)
    json.loads(path.read_text(), parse_constant=pytest.fail)
    loaded = load(path)
    assert loaded.table().equals(binner.table())
    assert loaded.summary().equals(binner.summary())
    assert loaded.transform(data[0]).equals(binner.transform(data[0]))
    assert clone(loaded).fit(*data).spec_hash == binner.spec_hash
    code = "import sys, binloom; print(binloom.load(sys.argv[1]).spec_hash, *sys.modules)"
    printed = subprocess.run([sys.executable, "-c", code, path], capture_output=True, text=True, check=True)
    spec_hash, *modules = printed.stdout.split()
    assert spec_hash == binner.spec_hash
    assert not {"prefect", "great_expectations"} & set(modules)


@pytest.mark.parametrize(
    ("text", "words"), [("[", "damaged"), ('{"format": 1}', "Binner.save"), ('{"format": 9}', "Upgrade")]
)
def test_load_refuses_other_files(tmp_path, text, words):
    (tmp_path / "other.json").write_text(text)
    with pytest.raises(InputError, match=words):
        load(tmp_path / "other.json")


def test_a_variable_that_a_common_limit_does_not_suit_does_not_stop_the_rest(data):
    own = {name: {"min_bins": 1} for name in ("income", "phone")}
    with pytest.warns(match="home is left out.*min_bins: 3"):
        summary = Binner(min_bins=3, variables=own).fit(*data).summary().set_index("variable")
    assert summary["status"].to_dict() == {
        "income": "binned",
        "phone": "binned",
        "home": "dropped",
        "blank": "dropped",
    }


@pytest.mark.parametrize(
    ("levels", "labels"),
    [
        (["007", "7"], ["007", "7"]),
        (["US", "NA"], ["US", "NA"]),
        (["north", "NA"], ["north", "Missing"]),
        ([False, True], ["False", "True"]),
        (["1", "2.5"], ["(-inf, 2)", "[2, inf)"]),
    ],
)
def test_what_text_means(levels, labels):
    binner = binned((levels[0], 90, 10), (levels[1], 50, 50))
    assert binner.table()["label"].tolist() == scored(binner, levels, "label") == labels


@pytest.mark.parametrize(
    ("act", "words"),
    [
        (lambda X, y: Binner(maxbins=3), "Did you mean 'max_bins'"),
        (lambda X, y: Binner(variables={"incom": {}}).fit(X, y), "Did you mean 'income'"),
        (lambda X, y: Binner().fit(X, y + 1), "but holds 2"),
        (lambda X, y: Binner().fit(X, np.where(y, "bad", "good")), "must be numbers"),
        (lambda X, y: Binner().fit(X, y * 0), "only one class"),
        (lambda X, y: Binner().fit(X, y[1:]), "one value for each"),
        (lambda X, y: Binner().fit(X, y, -np.ones(len(y))), "not negative"),
        (lambda X, y: Binner().fit(X[["home", "home"]], y), "more than one column named 'home'"),
        (lambda X, y: Binner().fit(X[["blank"]], y), "blank: empty"),
        (lambda X, y: Binner().fit(X.assign(income=["oops", *X["income"][1:]]), y), "has 'oops'"),
        (lambda X, y: Binner().fit(X, y).transform(X.drop(columns="home")), "no column 'home'"),
        (lambda X, y: Binner().fit(X, y).transform(X.assign(income="high")), "'income' is numeric"),
        (lambda X, y: Binner().fit(X, y).table("hom"), "Did you mean 'home'"),
    ],
)
def test_mistakes_are_explained(data, act, words):
    with pytest.raises(InputError, match=words):
        act(*data)
