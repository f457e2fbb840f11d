import numpy as np
import pytest
from books import book, publish

from binloom.errors import GateError, InputError
from binloom.store import Store

pytestmark = pytest.mark.usefixtures("here")


def failure(loans, **settings):
    with pytest.raises(GateError) as stop:
        publish(loans, **settings)
    assert Store("binloom-store").versions() == []
    return str(stop.value)


def test_every_failure_is_named_with_its_count():
    loans = book(1000).assign(w=1.0, age=40.0)
    loans.loc[:2, "loan"] = "same"
    loans.loc[10:13, "month"] = "soon"
    loans.loc[20:24, "w"] = [-1, np.nan, np.inf, -2, -3]
    loans.loc[30:36, "age"] = [17, 17, 17, 101, 101, 101, -1]
    limits = {
        "age": {"range": [18, 100], "special": [-1]},
        "home": {"levels": ["own", "rent"]},
        "debt": {"max_missing": 0.01},
    }
    message = failure(loans, id="loan", period="month", weight="w", variables=limits)
    dated = loans[loans["month"] != "soon"]
    counts = {"loan": 2, "month": 4, "w": 5, "age": 6}
    counts |= {"home": (dated["home"] == "other").sum(), "debt": dated["debt"].isna().sum()}
    for column, rows in counts.items():
        assert f"  {column}: {rows} rows" in message


@pytest.mark.parametrize(
    ("loans", "settings", "finding"),
    [
        (book(10), {}, "10 rows; checks.min_rows is 30"),
        (book(100).assign(bad=0), {}, "0 bad rows"),
        (book(100).assign(bad=1), {}, "0 good rows"),
        (book(100), {"period": "month", "as_of": "2020-01"}, "0 rows in the window"),
        (book(100), {"period": "month", "maturity": 3}, "0 bad rows old enough"),
        (book(100).assign(w=0), {"weight": "w"}, "w: 100 rows"),
        (book(100), {"where": "debt > 99"}, "0 rows that pass"),
    ],
)
def test_too_little_data_fails(loans, settings, finding):
    assert finding in failure(loans, **settings)


def test_a_share_limit_is_compared_in_whole_counts():
    loans = book(100).assign(debt=[np.nan] * 29 + list(np.linspace(0, 1, 71)))
    checks = publish(loans, variables={"debt": {"max_missing": 0.29}}).table("checks")
    assert checks["passed"].all()
    assert checks.set_index("check").loc["missing share", "bad_rows"] == 29


def test_an_empty_period_column_is_named():
    with pytest.raises(InputError, match="opened has no date in any row"):
        publish(book().assign(opened=None), period="opened")
