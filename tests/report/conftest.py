from contextlib import suppress

import numpy as np
import pytest
from report_cases import ODD_LEVELS, ODD_NAMES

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
    settings = {"id": "loan_id", "period": "month", "rules": {"live": {"young": "age < 21"}}, "scorecard": {}}
    data = str(folder / "loans.parquet")
    champion = rebin.fn(data, "bad", store=store, settings=settings, as_of="2026-03").version
    monitored(book, store)
    changed = settings | {"variables": {"age": {"method": "quantile_search"}}}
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


@pytest.fixture
def visit(browser):
    """Opens a report. Any console message, error, dialog or request for something else fails the test."""
    page, faults, opened = browser.new_page(viewport={"width": 1360, "height": 900}), [], set()
    page.set_default_timeout(20_000)
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda fault: faults.append(str(fault)))
    page.on("request", lambda request: request.url in opened or faults.append(request.url))

    def visit(path):
        opened.add(path.as_uri())
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-drawn]")
        return page

    yield visit
    page.close()
    assert not faults
