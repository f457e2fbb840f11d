"""`rebin --draft` shows what a rebin would publish, and does nothing else."""

import subprocess
import sys

import pytest
from books import book, publish

from binloom.flows.draft import draft
from binloom.store import Store

pytestmark = pytest.mark.usefixtures("here")


def test_a_draft_is_what_rebin_then_publishes_and_changes_no_version(here):
    publish(book(), scorecard={})
    files = {path: path.read_bytes() for path in here.rglob("*") if path.is_file()}
    settings = {"scorecard": {}, "variables": {"debt": {"cuts": [0], "note": "by policy"}}}
    drafted = draft(book(seed=1), "bad", settings=settings)
    assert {path: path.read_bytes() for path in here.rglob("*") if path.is_file() and path != drafted.report} == files
    assert "by policy" in drafted.report.read_text()
    version = publish(book(seed=1), **settings)
    assert (drafted.spec, drafted.tables.keys()) == (version.spec, version.tables().keys())


def test_the_command_imports_no_prefect(here):
    book().to_csv("loans.csv", index=False)
    command = [sys.executable, "-X", "importtime", "-m", "binloom", "rebin", "loans.csv", "--target", "bad", "--draft"]
    ran = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "Draft: 3,000 rows" in ran.stdout
    assert "binloom-store/draft.html" in ran.stdout
    assert "great_expectations" not in ran.stderr
    assert (" duckdb" in ran.stderr, " prefect" in ran.stderr, Store("binloom-store").issued()) == (True, False, [])


def test_a_file_of_the_users_is_not_overwritten(cli, here):
    book().to_csv("loans.csv", index=False)
    (here / "draft.html").write_text("mine")
    assert cli("rebin", "loans.csv", "--target", "bad", "--draft", "--store", ".").code == 2
    assert (here / "draft.html").read_text() == "mine"
