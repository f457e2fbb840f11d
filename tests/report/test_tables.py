"""The declarations in binning/tables, and what storage, `show` and the docs make of them."""

import json
import runpy
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import pytest

from binloom.binning.reasons import Cause
from binloom.binning.tables import CONTINUOUS, TABLES, declared, describe
from binloom.binning.tables.columns import COLUMNS
from binloom.store import migration, monitoring
from binloom.store.files import write_tables

ROOT = Path(__file__).parents[2]


def test_a_table_has_one_schema_however_full_it_is(demo, odd, plain, tmp_path):
    write_tables(tmp_path, dict.fromkeys(TABLES, pd.DataFrame()))
    seen = set()
    for version in (*demo, odd, plain):
        for tables in (version.tables(), monitoring.history(version)):
            for name in tables:
                assert pq.read_schema(tables.file(name)) == pq.read_schema(tmp_path / f"{name}.parquet"), name
                seen.add(name)
    assert seen == set(TABLES) - {"scoring_log"}  # it belongs to no version


def test_no_declared_column_goes_unfilled(demo):
    tables = {**demo[1].tables(), **monitoring.history(demo[0])}
    empty = {
        f"{name}.{key}" for name, table in tables.items() for key in table if table[key].isna().all() and len(table)
    }
    assert empty == {"rules.amount_lift"}  # these settings name no amount


def test_format_1_tables_keep_their_order_types_and_values():
    gained = {}
    for path in (ROOT / "tests/system/format_1/store").glob("[mv]*/**/*.parquet"):
        old = pd.read_parquet(path)
        new = migration.table(path.stem, old)
        pd.testing.assert_frame_equal(new[[key for key in new if key in old]], old, check_dtype=len(old) > 0)
        gained |= {f"{path.stem}.{key}": set(new[key].dropna()) for key in new if key not in old}
    assert gained["checks.severity"] == {"critical"}
    assert gained["rules.amount_lift"] == set()
    assert gained["selection.cause"] <= {cause.value for cause in Cause}


@pytest.mark.parametrize(
    ("name", "columns", "message"),
    [
        ("gossip", {}, "gossip"),
        ("swap", {"rows": [1], "gossip": [1]}, "does not declare.*gossip"),
        ("swap", {"rows": [1.5]}, "cast"),
        ("selection", {"variable": ["age"]}, "bool"),
    ],
)
def test_what_breaks_its_declaration_is_not_stored(tmp_path, name, columns, message):
    with pytest.raises((KeyError, TypeError, ValueError), match=message):
        write_tables(tmp_path, {name: pd.DataFrame(columns)})


def test_the_declarations_agree_with_each_other():
    tables = [*TABLES.items(), *CONTINUOUS.items()]
    for name, table in tables:
        assert declared(name, table.columns) is table, name
        assert {*table.terminal, *table.report} <= {*table.columns}, name
        assert len({describe(key, table).heading for key in table.columns}) == len(table.columns), name
    used = [column for _, table in tables for column in table.columns.values()]
    only_in_diff = {f"{power}_{part}" for power in ("iv", "explained") for part in ("before", "after", "change")}
    assert {key for key, column in COLUMNS.items() if column not in used} == only_in_diff


@pytest.mark.parametrize(
    ("name", "value", "text"),
    [
        ("bad_rate", 0.05126, "5.13%"),
        ("woe", -0.00001, "0.0000"),
        ("rows", 12000, "12,000"),
        ("points", 60.0, "60.00"),
        ("points", 60.125, "60.125"),
        ("p_value", 3e-9, "<0.0001"),
        ("head_odds", float("inf"), "inf"),
    ],
)
def test_rounding(name, value, text):
    assert describe(name).rounded(value) == text


def test_show_prints_every_table_and_a_query_keeps_its_names(cli, demo, plain):
    store = ("--store", demo[0].path.parents[1])
    for name, table in TABLES.items():
        ran = cli("show", name, "--version", 1 if name.startswith("monitoring") else 2, *store)
        assert describe(table.terminal[0], name).heading in ran.out, name
    assert "Lift by amount" not in cli("show", "rules", *store).out
    assert "Hit share" in cli("show", "rules", "--store", plain.path.parents[1]).out  # it has no rows
    ran = cli("query", "SELECT 0.5::DOUBLE bad_rate, 2.5::DOUBLE bins, 3::DOUBLE hits, 0.5::DOUBLE mine", *store)
    assert ran.out.split() == ["bad_rate", "bins", "hits", "mine", "50.00%", "2.5000", "3", "0.5000"]


def test_explain_needs_no_store(cli):
    assert "Goods lost per bad avoided" in cli("show", "rules", "--explain").out
    explained = json.loads(cli("show", "swap", "--explain", "--format", "json").out)
    assert [row["column"] for row in explained] == ["group", "rows", "share", "bad_rate"]
    ran = cli("show", "rule", "--explain")
    assert (ran.code, "Did you mean 'rules'" in ran.err) == (2, True)


def test_help_lists_the_tables_without_loading_pandas():
    command = [sys.executable, "-X", "importtime", "-m", "binloom", "show", "--help"]
    ran = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "monitoring_shift" in ran.stdout
    assert not {"numpy", "pandas"} & set(ran.stderr.split())


def test_the_docs_page_is_current():
    script = runpy.run_path(str(ROOT / "docs/tables.py"))
    assert script["PAGE"].read_text(encoding="utf-8") == script["page"](), "Run `make tables`."
