# ruff: noqa: F811  (an imported fixture is named again by each test)
import traceback
from datetime import date
from urllib.parse import quote

import pytest
from postgres_server import free_port, postgres  # noqa: F401
from reading import load

from binloom.binning.spec.expected import Expected
from binloom.errors import InputError, Unreachable
from binloom.readers.request import Request
from binloom.settings.sources import PostgresQuery

UUID = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"


@pytest.fixture(autouse=True)
def no_ambient_password(monkeypatch):
    monkeypatch.delenv("PGPASSWORD", raising=False)


def test_types(postgres, tmp_path):
    query = f"""
        SELECT 1234567890123456789::numeric AS id, '{UUID}'::uuid AS key, 1.234::numeric AS exact,
            0.7::real AS single, 'NaN'::float8 AS nan, true AS flag, 'own '::char(6) AS home, '2,5' AS typed,
            '2026-02-01 00:00+01'::timestamptz AS opened, '{{"a": 1}}'::jsonb AS extra;  -- the end
    """
    source = PostgresQuery(postgres=f"{postgres.url}?options=-c%20TimeZone%3DEurope/Berlin", query=query)
    assert load(source, tmp_path, Request({"id": Expected("id")}), postgres.password).values == {
        "id": ["1234567890123456789"],
        "key": [UUID],
        "exact": [1.234],
        "single": [0.7],
        "nan": [None],
        "flag": ["True"],
        "home": ["own"],
        "typed": [2.5],
        "opened": [date(2026, 2, 1)],
        "extra": ['{"a": 1}'],
    }


def test_types_that_the_driver_gives_in_their_inner_form(postgres, tmp_path):
    columns = {
        "1234.56::money": 1234.56,
        "(-0.05)::money": -0.05,
        "interval '36 hours'": 1.5,
        "'infinity'::date": None,
        "'-infinity'::timestamptz": None,
        "'NaN'::numeric": None,
        "'09:30+02'::timetz": "09:30:00+02",
        "'[1,5)'::int4range": "[1,5)",
        "'192.0.2.0/24'::cidr": "192.0.2.0/24",
        "4000000000::oid": 4e9,
        "ROW(1, 'a')": "(1,a)",
        "ARRAY[1, 2]": "[1, 2]",
    }
    query = "SELECT " + ", ".join(f"{sql} AS x{i}" for i, sql in enumerate(columns))
    table = load(PostgresQuery(postgres=postgres.url, query=query), tmp_path, password=postgres.password)
    assert [value for [value] in table.values.values()] == list(columns.values())


@pytest.mark.parametrize(("zone", "offset"), [("UTC+8", "-08"), ("-5", "-05"), ("Asia/Kolkata", "+05:30")])
def test_an_instant_falls_on_its_day_in_the_session_zone(zone, offset, postgres, tmp_path):
    query = f"SELECT unnest(ARRAY['2026-02-01 00:15{offset}', '2026-01-31 23:45{offset}']::timestamptz[]) AS opened"
    source = PostgresQuery(postgres=f"{postgres.url}?options=-c%20TimeZone%3D{quote(zone, safe='')}", query=query)
    assert load(source, tmp_path, password=postgres.password)["opened"] == [date(2026, 2, 1), date(2026, 1, 31)]


def test_rows_keep_their_order_and_the_password_may_come_from_the_environment(postgres, tmp_path, monkeypatch):
    monkeypatch.setenv("PGPASSWORD", postgres.password)
    source = PostgresQuery(postgres=postgres.url, query="SELECT n FROM generate_series(200000, 1, -1) AS n")
    assert load(source, tmp_path)["n"] == list(range(200_000, 0, -1))


@pytest.mark.parametrize(
    ("query", "fault"),
    [
        ("SELECT * FROM nowhere", '"nowhere" does not exist'),
        ("SELEC 1", "syntax error"),
        ("SELECT 1 / (3000000 - n) AS x FROM generate_series(1, 3000000) AS n", "division by zero"),
        ("SELECT 1 AS x WHERE false", "no rows"),
        ("CREATE TABLE written (x int)", "read-only"),
    ],
)
def test_a_bad_query_is_an_input_error(query, fault, postgres, tmp_path):
    with pytest.raises(InputError, match=fault) as raised:
        load(PostgresQuery(postgres=postgres.url, query=query), tmp_path, password=postgres.password)
    assert "\n" not in str(raised.value)


def test_a_wrong_password_is_neither_retried_nor_shown(postgres, tmp_path):
    wrong = "hunter2"
    with pytest.raises(InputError, match="authentication failed") as raised:
        load(PostgresQuery(postgres=postgres.url, query="SELECT 1"), tmp_path, password=wrong)
    assert wrong not in "".join(traceback.format_exception(raised.value))


def test_a_lost_connection_is_unreachable(postgres, tmp_path):
    source = PostgresQuery(postgres=postgres.url, query="SELECT pg_terminate_backend(pg_backend_pid()), pg_sleep(1)")
    with pytest.raises(Unreachable):
        load(source, tmp_path, password=postgres.password)


def test_a_server_that_is_down_is_unreachable(tmp_path):
    source = PostgresQuery(postgres=f"postgresql://analyst@127.0.0.1:{free_port()}/risk", query="SELECT 1")
    with pytest.raises(Unreachable, match=r"^Cannot reach .*refused[^\n]*$"):
        load(source, tmp_path, password="hunter2")


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:hunter2@db/risk",
        "postgresql://me:hunter2/x@db/risk",
        "postgresql://me:12/hunter2@db/risk",
        "postgresql://db/risk?password=hunter2",
        "postgresql://db/risk?%70assword=hunter2",
        "postgresql://db/risk?sslpassword=hunter2",
        "host=db password = hunter2",
    ],
)
def test_a_url_with_a_password_is_refused_without_showing_it(url):
    with pytest.raises(InputError, match="holds a password") as raised:
        PostgresQuery.parse({"postgres": url, "query": "SELECT 1"}, "binloom.yaml")
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("url", ["postgresql://me@db:5432/risk", "postgres://[::1]:5432/risk?user=me%40corp"])
def test_a_port_is_not_a_password(url):
    assert PostgresQuery(postgres=url, query="SELECT 1").postgres == url
