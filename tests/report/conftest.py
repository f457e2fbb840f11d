from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from books import publish
from report_cases import BRANCHES, LONG_LEVELS, LONG_NAMES, ODD_LEVELS, ODD_NAMES

from binloom.cli.demo_book import loan_book
from binloom.errors import GateError
from binloom.flows.monitor import monitor
from binloom.flows.rebin import rebin


def monitored(data, store):
    with suppress(GateError):
        monitor.fn(data, store=store)


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """A monitored champion and its challenger, with rules, a scorecard and a drift."""
    folder = tmp_path_factory.mktemp("confidential_folder")
    store, book = str(folder / "store"), loan_book(1000)
    book.to_parquet(folder / "loans.parquet")
    card = {"grades": {"A": 0.03, "B": 0.1, "C": 1}}
    settings = {"id": "loan_id", "period": "month", "rules": {"live": {"young": "age < 21"}}, "scorecard": card}
    data = str(folder / "loans.parquet")
    champion = rebin.fn(data, "bad", store=store, settings=settings, as_of="2026-03").version
    monitored(book, store)
    changed = settings | {
        "variables": {"age": {"method": "quantile_search"}, "amount": {"cuts": [8000]}},
        "samples": {"first": "month < '2025-02-01'"},
        "scorecard": card | {"interactions": 1},
    }
    return champion, rebin.fn(data, "bad", store=store, settings=changed).version


@pytest.fixture(scope="session")
def odd(tmp_path_factory):
    """A weighted version whose names and levels look like code, monitored with no outcomes."""
    store, book = str(tmp_path_factory.mktemp("odd")), loan_book(200)
    random = np.random.default_rng(1)
    data = book[["month", "bad"]].assign(
        weight=random.uniform(1, 2, len(book)),
        level=random.choice(ODD_LEVELS, len(book)),
        **{name: random.normal(book["bad"]).round(1) for name in ODD_NAMES},
    )
    own = {"groups": [[level] for level in ODD_LEVELS], "description": ODD_NAMES[3]}
    settings = {"period": "month", "weight": "weight", "scorecard": {}, "variables": {"level": own}}
    version = rebin.fn(data, "bad", store=store, settings=settings).version
    monitored(data.drop(columns="bad"), store)
    return version


@pytest.fixture(scope="session")
def plain(tmp_path_factory):
    """No period, champion, rule candidate or scorecard, and a bin with no goods."""
    store, book = str(tmp_path_factory.mktemp("plain")), loan_book(50)
    data = book[["age", "bad"]].assign(recovered=book["bad"] * (book["age"] > 30))
    settings = {"rules": {"min_lift": 100}}
    version = rebin.fn(data, "bad", store=store, settings=settings).version
    monitored(data, store)
    return version


@pytest.fixture(scope="session")
def awkward_loans():
    """Long texts, a large group, 30 constants, and 26 variables that are the same for goods and bads."""
    random, rows = np.random.default_rng(3), 6000
    month = np.sort(random.integers(0, 18, rows))
    frame = pd.DataFrame(
        {
            "month": pd.period_range("2025-01", periods=18, freq="M")[month].astype(str),
            "grade": random.choice(list("ABCD"), rows),
            "行业": random.choice(LONG_LEVELS, rows),
            "branch": np.resize([*BRANCHES, *["online"] * 200], rows),
            "lost": random.normal(size=rows).round(1),
            "late": random.poisson(0.5, rows),
            **{name: random.normal(size=rows).round(1) for name in LONG_NAMES},
        }
    )
    risk = -3.6 + 0.4 * frame["grade"].map("ABCD".index) + 0.6 * frame["行业"].map(LONG_LEVELS.index)
    risk += 0.7 * (frame["branch"] == "online") + 0.5 * frame[["lost", *LONG_NAMES]].sum(axis=1)
    frame["bad"] = (random.random(rows) < 1 / (1 + np.exp(-risk - 3.5 * (frame["late"] > 2)))).astype(int)
    turn = frame.groupby("bad").cumcount()
    noise = {f"even_{number}": (turn + number) % 2 for number in range(26)}
    noise["even_0"] = noise["even_0"].mask(month == 17, 0)  # which also alerts
    return frame.assign(**noise, **{f"dropped_{number}" if number else "zero": 0 for number in range(30)})


@pytest.fixture(scope="session")
def awkward(tmp_path_factory, awkward_loans):
    """Two versions. The second regroups `grade`, loses `lost`, swaps a live rule, and has a sample and grades."""
    store = tmp_path_factory.mktemp("awkward")

    def version(grades, live, **more):
        groups = {"grade": grades, "行业": [[level] for level in LONG_LEVELS], "branch": [BRANCHES, ["online"]]}
        variables = {name: {"groups": own} for name, own in groups.items()} | {"even_0": {"cuts": [1]}}
        return publish(awkward_loans, store, period="month", variables=variables, rules={"live": live}, **more)

    card = {"include": ["grade", "branch", "行业"]}
    return (
        version([["A", "B"], ["C", "D"]], {"low": "lost > 2.5"}, scorecard=card, as_of="2025-12"),
        version(
            [["A", "B", "C"], ["D"]],
            {"high": "lost > 2.8"},
            scorecard=card | {"exclude": ["lost"], "grades": {"A": 0.05, "B": 0.2, "C": 1}},
            samples={"early": "month < '2025-03-01'"},
        ),
    )


@pytest.fixture
def visit(browser):
    """Opens a report. Any console message, error, dialog or request for something else fails the test."""
    page, faults, opened = browser.new_page(viewport={"width": 1360, "height": 900}), [], set()
    page.set_default_timeout(20_000)
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda fault: faults.append(str(fault)))
    page.on("request", lambda request: request.url in opened or faults.append(request.url))

    def visit(path, address="", width=1360):
        opened.update([path.as_uri(), path.as_uri() + address])
        page.goto("about:blank")
        page.set_viewport_size({"width": width, "height": 900})
        page.goto(path.as_uri() + address)
        page.wait_for_selector("body[data-drawn]")
        return page

    yield visit
    page.close()
    assert not faults
