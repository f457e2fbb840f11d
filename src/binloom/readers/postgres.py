"""The result of a query on PostgreSQL, streamed through Arrow."""

import os
import re
from dataclasses import replace
from typing import Any
from urllib.parse import quote

import duckdb
import pyarrow as pa

from binloom.errors import InputError, Unreachable
from binloom.readers.part import Part, positions, stored_part
from binloom.settings.sources import PostgresQuery
from binloom.sql import render
from binloom.sql.database import Database

CONNECT_SECONDS = 10

#: The server answered and said no. Trying again would not help, and could lock the account.
_REFUSED = re.compile(r"password|authentication|does not exist|pg_hba|permission denied|invalid (URI|.* value)")
#: The connection broke, or the server is shutting down.
_LOST = re.compile(r"closed the connection|terminating connection|no connection|connection (reset|timed)")


def postgres_part(db: Database, source: PostgresQuery, password: str | None) -> Part:
    driver, server = _driver(), source.postgres
    try:
        connection = driver.connect(_url(server, password))
    except driver.Error as error:
        reason = _reason(error, password)
        if _REFUSED.search(str(error)):
            raise InputError(
                f"{server} refused the login: {reason}. Check the URL, and PGPASSWORD or password_secret."
            ) from None
        raise Unreachable(f"Cannot reach {server}: {reason}. Check that the server is up.") from None
    try:
        with connection, connection.cursor() as cursor:
            return _fetch(db, cursor, source)
    except (driver.Error, duckdb.InvalidInputException, pa.ArrowInvalid) as error:
        if _LOST.search(str(error)):
            raise Unreachable(f"The connection to {server} was lost. Check that the server is up.") from None
        raise InputError(f"The query failed on {server}: {_reason(error, password)}. Correct it.") from None


def _driver() -> Any:
    try:
        from adbc_driver_postgresql import dbapi
    except ImportError:
        raise InputError("Reading PostgreSQL needs an extra: pip install '.[postgres]'") from None
    return dbapi


def _url(url: str, password: str | None) -> str:
    added = []
    if "connect_timeout=" not in url and "PGCONNECT_TIMEOUT" not in os.environ:
        added.append(f"connect_timeout={CONNECT_SECONDS}")
    if password:
        added.append(f"password={quote(password, safe='')}")
    return url + ("&" if "?" in url else "?") + "&".join(added) if added else url


def _fetch(db: Database, cursor: Any, source: PostgresQuery) -> Part:
    cursor.execute("SET TRANSACTION READ ONLY")
    # The query is put in brackets, which a last semicolon or comment would break.
    query = re.sub(r";\s*(--.*\n\s*)*\Z", "", source.query + "\n")
    schema = cursor.adbc_execute_schema(query)
    if not schema.names:
        raise InputError(f"The query on {source.postgres} returns no columns. It runs read-only, so give a SELECT.")
    types = [_type_name(field) for field in schema]
    cursor.execute(render("read/postgres", query=query, types=dict(zip(positions(len(types)), types, strict=True))))
    part = stored_part(db, f"The query on {source.postgres}", cursor.fetch_record_batch())
    fields = (
        # The driver gives NUMERIC as text.
        replace(field, header=header, storage="decimal" if type_ in ("numeric", "money") else field.storage)
        for field, header, type_ in zip(part.fields, schema.names, types, strict=True)
    )
    return replace(part, fields=tuple(fields))


def _type_name(field: pa.Field) -> str:
    """PostgreSQL's name for a column's type, or "opaque" if the driver cannot decode it."""
    name = field.metadata[b"POSTGRESQL:type"].decode()
    return "opaque" if isinstance(field.type, pa.OpaqueType) and name != "numeric" else name


def _reason(error: Exception, password: str | None) -> str:
    """What the server or the network said, on one line and without the password."""
    text = str(error)
    for secret in filter(None, (password, os.environ.get("PGPASSWORD"))):
        text = text.replace(secret, "***").replace(quote(secret, safe=""), "***")
    said = re.search(r"(?:FATAL|ERROR|failed):\s+(?!.*FATAL)(.+)", text)
    return (said[1] if said else text.strip().splitlines()[0]).rstrip(". ")
