"""SQL engines, each as a function that loads an Arrow table as `order` and runs a query on it."""

import os
import shutil
import sqlite3
import subprocess
import time
from contextlib import closing

import duckdb
import pandas as pd
import pyarrow as pa
import pytest
from postgres_server import free_port, postgres  # noqa: F401

DECIMAL = pa.decimal128(18, 4)
DIALECTS = [
    "duckdb",
    "sqlite",
    "postgres",
    *(pytest.param(name, marks=pytest.mark.slow) for name in ("spark", "mysql")),
]


def _frame(cursor):
    return pd.DataFrame(cursor.fetchall(), columns=[column[0] for column in cursor.description])


def _printed(table):
    """Rows for an engine that is sent text: a 32-bit float or a decimal goes as the number it prints as."""
    printed = (pa.float32(), DECIMAL)
    columns = [c.cast(pa.string()).cast(pa.float64()) if c.type in printed else c for c in table.columns]
    return [
        [None if value != value else value for value in row]
        for row in zip(*(c.to_pylist() for c in columns), strict=True)
    ]


@pytest.fixture
def duckdb_engine():
    def run(table, sql):
        with duckdb.connect() as db:
            db.register("order", table)
            return db.sql(sql).df()

    return run


@pytest.fixture
def sqlite_engine():
    def run(table, sql):
        with closing(sqlite3.connect(":memory:")) as db:
            names = ", ".join('"{}"'.format(name.replace('"', '""')) for name in table.column_names)
            db.execute(f'CREATE TABLE "order" ({names})')
            db.executemany(f'INSERT INTO "order" VALUES ({", ".join("?" * table.num_columns)})', _printed(table))
            return _frame(db.execute(sql))

    return run


@pytest.fixture
def postgres_engine(postgres):  # noqa: F811
    def run(table, sql):
        with postgres.connect() as db, db.cursor() as cursor:
            cursor.adbc_ingest("order", table, mode="replace")
            cursor.execute(sql)
            return cursor.fetch_arrow_table().to_pandas()

    return run


@pytest.fixture(scope="module")
def spark_engine(tmp_path_factory):
    import pyarrow.parquet as pq
    from pyspark.sql import SparkSession

    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    options = {"spark.ui.enabled": "false", "spark.driver.host": "127.0.0.1"}
    options["spark.sql.warehouse.dir"] = str(tmp_path_factory.mktemp("warehouse"))
    spark = SparkSession.builder.master("local[1]").config(map=options).getOrCreate()

    def run(table, sql):
        path = tmp_path_factory.mktemp("spark") / "rows.parquet"
        pq.write_table(table, path)
        spark.read.parquet(str(path)).createOrReplaceTempView("`order`")
        result = spark.sql(sql)
        return pd.DataFrame(result.collect(), columns=result.columns)

    yield run
    spark.stop()


@pytest.fixture(scope="module")
def mysql_engine(tmp_path_factory):
    import pymysql

    port, folder = free_port(), tmp_path_factory.mktemp("mariadb")
    options = ["--no-defaults", f"--datadir={folder}", *(["--user=root"] if os.geteuid() == 0 else [])]
    subprocess.run(["mariadb-install-db", *options], check=True, capture_output=True)
    options += [f"--port={port}", "--bind-address=127.0.0.1", f"--socket={folder}/s", "--skip-grant-tables"]
    server = subprocess.Popen([shutil.which("mariadbd") or "/usr/sbin/mariadbd", *options], stderr=subprocess.DEVNULL)
    types = {pa.float32(): "FLOAT", pa.float64(): "DOUBLE", pa.int64(): "BIGINT", pa.bool_(): "BOOLEAN"}
    types |= {DECIMAL: "DECIMAL(18, 4)", pa.int32(): "INT", pa.int16(): "SMALLINT", pa.date32(): "DATE"}

    def run(table, sql):
        with pymysql.connect(host="127.0.0.1", port=port, charset="utf8mb4") as db, db.cursor() as cursor:
            cursor.execute("CREATE OR REPLACE DATABASE risk CHARACTER SET utf8mb4")
            db.select_db("risk")
            columns = ", ".join(f"`{field.name}` {types.get(field.type, 'TEXT')}" for field in table.schema)
            cursor.execute(f"CREATE TABLE `order` ({columns})")
            cursor.executemany(f"INSERT INTO `order` VALUES ({', '.join(['%s'] * table.num_columns)})", _printed(table))
            cursor.execute(sql)
            return _frame(cursor)

    for _ in range(300):
        if (folder / "s").exists():
            break
        time.sleep(0.1)
    yield run
    server.terminate()
    server.wait()
