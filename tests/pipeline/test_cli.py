import errno
import io
import json
import os
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from books import book, publish

from binloom.binning.spec import Spec
from binloom.settings.file import load_settings
from binloom.store import Store


@pytest.fixture
def loans(here):
    book(2000, months=["2026-01", "2026-02"]).to_csv("loans.csv", index=False)


@pytest.mark.usefixtures("loans")
def test_init_then_rebin_equals_rebin_with_no_file(cli, here):
    assert cli("rebin", "loans.csv", "--target", "bad", "--store", "plain").code == 0
    assert cli("init", "loans.csv", "--target", "bad").code == 0
    ran = cli("rebin")
    assert "Version 1 is the champion" in ran.out
    assert "Binning 4 variables" in ran.err
    assert Store("plain").version().spec == Store("binloom-store").version().spec
    assert cli("init", "loans.csv", "--target", "bad").code == 2
    text = (here / "binloom.yaml").read_text()
    (here / "all.yaml").write_text(re.sub(r"(?m)^( *)# (?=\S+: [^ ]|#)(?!Methods)", r"\1", text))
    assert load_settings("all.yaml").variables["home"].type == "categorical"


@pytest.mark.usefixtures("loans")
def test_show_prints_full_precision(cli):
    version = publish("loans.csv", period="month")
    shown = pd.read_csv(io.StringIO(cli("show", "bins", "--format", "csv").out))
    assert shown["woe"].tolist() == version.table("bins")["woe"].tolist()
    debt = json.loads(cli("show", "bins", "--variable", "debt", "--format", "json").out)
    assert (debt[0]["lower"], shown["upper"].max(), debt[-1]["lower"]) == ("-inf", np.inf, None)
    assert json.loads(cli("show", "manifest").out)["spec_hash"] == version.spec.hash
    for table, words in {
        "bins": "%Bad_Rate",
        "variables": "id-like",
        "periods": "2026-02",
        "checks": "enough",
    }.items():
        assert words in cli("show", table).out


def test_promote_records_who_when_and_why_and_query_sees_all_versions(cli):
    publish(book()), publish(book(seed=1))
    assert cli("promote", "latest", "--why", "committee", "--who", "risk").code == 0
    assert cli("promote", 1).code == 0
    moves = json.loads(cli("versions", "--history", "--format", "json").out)
    assert [(move["version"], move["why"]) for move in moves] == [
        (1, "first version"),
        (2, "committee"),
        (1, ""),
    ]
    assert moves[1]["who"] == "risk"
    sql = "SELECT version, sum(obs)::INT n, any_value(champion) c FROM bins JOIN versions USING (version) GROUP BY 1"
    assert cli("query", f"{sql} ORDER BY 1", "--format", "csv").out == "version,n,c\n1,12000,True\n2,12000,False\n"


@pytest.mark.usefixtures("loans")
@pytest.mark.parametrize(
    ("command", "code", "words"),
    [
        ("rebin absent.csv --target bad", 2, "absent.csv"),
        ("rebin loans.csv", 2, "--target"),
        ("rebin loans.csv --target bda", 2, "Did you mean 'bad'"),
        ("rebin loans.csv --target bad --exclude dept", 2, "Did you mean 'debt'"),
        ("rebin loans.csv --target bad --method optimum", 2, "Did you mean 'optimal'"),
        ("rebin loans.csv --target bad --as-of 2026-01", 2, "--period"),
        ("rebin loans.csv --target bad --id home", 3, "home: 1,997 rows"),
        ("rebin loans.csv --target bad --store loans.csv", 2, "not a folder"),
        ("rebin -c absent.yaml", 2, "absent.yaml"),
        ("score loans.csv --out x.csv --version 7", 2, "no version 7"),
        ("show rules", 2, "no rules table"),
        ("show monitoring", 2, "not been monitored"),
        ("show bins --variable dept", 2, "Did you mean 'debt'"),
        ("show bins --variable loan", 2, "dropped: id-like"),
        ("show bins --store nowhere", 2, "no versions"),
        ("query CHECKPOINT", 2, "one SELECT"),
        ("query FROM'absent'", 2, "The tables are"),
        ("export --format sql --out x.sql --dialect cobol", 2, "postgres"),
        ("export --format json --out loans.csv", 2, "input"),
    ],
)
def test_mistakes_get_one_message_and_the_right_exit_code(cli, command, code, words):
    publish("loans.csv")
    ran = cli(*command.split())
    assert (ran.code, ran.out) == (code, "")
    assert words in ran.err


def test_an_alert_exits_3_after_storing_its_results(cli):
    publish(book(), period="month")
    book(months=["2026-02"]).assign(debt=np.nan).to_csv("new.csv", index=False)
    ran = cli("monitor", "new.csv")
    assert (ran.code, "debt is absent or empty in 2026-02" in ran.err) == (3, True)
    assert re.search(r"debt +2026-02 .* alert", cli("show", "monitoring").out)


def test_users_text_is_never_markup(cli):
    book().rename(columns={"debt": "[bold]:smile:\x1b[31m"}).to_parquet("loans.parquet")
    for ran in (cli("rebin", "loans.parquet", "--target", "bad"), cli("show", "bins")):
        assert "[bold]:smile:\ufffd[31m" in ran.out


def test_json_export_is_the_spec(cli, here):
    version = publish(book())
    cli("export", "--format", "json", "--out", "spec.json")
    assert Spec.model_validate_json((here / "spec.json").read_text()).hash == version.manifest.spec_hash


def test_the_demo_tells_the_whole_story(cli, here):
    ran = cli("demo")
    for words in (
        "synthetic",
        "Version 2",
        "credit_searches",
        "alert",
        "late_payments",
        "Scorecard",
        "report.html",
    ):
        assert words in ran.out
    assert ran.code == 0
    (here / "binloom.yaml").write_text("target: mine")
    assert cli("demo", ".").code == 2


@pytest.mark.usefixtures("loans")
def test_commands_that_run_no_flow_never_import_prefect():
    publish("loans.csv")
    script = """
import sys
from binloom.cli import app
for line in ("init loans.csv --target bad", "versions", "show bins", "diff 1 1", "promote 1", "prune",
             "query FROM/**/bins", "export --format sql --out a.sql", "export --format xlsx --out a.xlsx"):
    app(line.split(), standalone_mode=False)
assert not {"prefect", "great_expectations"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)


def test_a_full_disk_is_named(cli, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr("binloom.tasks.publish.write_tables", fail)
    book().to_csv("loans.csv", index=False)
    ran = cli("rebin", "loans.csv", "--target", "bad")
    assert (ran.code, "The disk is full" in ran.err, Store("binloom-store").versions()) == (1, True, [])
