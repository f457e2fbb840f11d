"""A real, throw-away PostgreSQL server on loopback.

A test module gets it with `from postgres_server import postgres  # noqa: F401`.
"""

import os
import shutil
import socket
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import pytest

USER = "analyst"
PASSWORD = "s3cret p@ss/&%"  # every character that a URL must escape


@dataclass(frozen=True)
class Server:
    port: int
    password: str = PASSWORD

    @property
    def url(self) -> str:
        """Without the password, as a settings file gives it."""
        return f"postgresql://{USER}@127.0.0.1:{self.port}/postgres"

    def connect(self):
        """An ADBC connection that commits each statement."""
        from adbc_driver_postgresql import dbapi

        return dbapi.connect(f"{self.url}?password={quote(self.password, safe='')}", autocommit=True)

    def execute(self, statement: str) -> list[tuple]:
        with self.connect() as connection, connection.cursor() as cursor:
            cursor.execute(statement)
            return cursor.fetchall()


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def _programs() -> Path:
    """The folder of initdb and pg_ctl."""
    on_path = shutil.which("initdb")
    found = [Path(on_path)] if on_path else sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    if not found:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("PostgreSQL's initdb is not installed")
    return found[-1].resolve().parent


@pytest.fixture(scope="session")
def postgres():
    programs, port = _programs(), free_port()
    # PostgreSQL will not run as root, and another user cannot enter pytest's own temporary folder.
    owner = "nobody" if os.name == "posix" and os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory(prefix="binloom-postgres-") as folder:
        Path(folder, "password").write_text(PASSWORD)
        if owner:
            for path in (folder, Path(folder, "password")):
                shutil.chown(path, owner)

        def run(program: str, *arguments: str) -> None:
            command = [programs / program, "--pgdata=data", *arguments]
            subprocess.run(command, cwd=folder, user=owner, check=True, stdout=subprocess.DEVNULL)

        login = (f"--username={USER}", "--pwfile=password", "--auth=scram-sha-256")
        run("initdb", *login, "--encoding=UTF8", "--locale=C", "--no-sync")
        options = f"-p {port} -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c fsync=off"
        run("pg_ctl", "start", "--wait", "--log=log", f"--options={options}")
        try:
            yield Server(port)
        finally:
            run("pg_ctl", "stop", "--wait", "--mode=immediate")
