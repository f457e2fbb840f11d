"""Prefect's temporary server, for when none is configured.

Prefect would start it only once the first flow is called, after importing all of the server's code into this
process too, and would leave it running if this process were killed. Here it starts at once, beside our own
imports, and ends when its standard input closes, however this process ends.
"""

import atexit
import os
import re
import subprocess
import sys
import tempfile
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from binloom.errors import Unreachable
from binloom.imports import without

#: However one of Prefect's settings files spells the server's address, it has this in it.
_URL_KEY = re.compile(rb"(?i)url\W*=")


class TemporaryServer:
    def __init__(self) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            start_new_session=True,  # it outlives Ctrl-C long enough to record the run as crashed
        )
        atexit.register(self.stop)

    @cached_property
    def api_url(self) -> str:
        """Waits until the server is ready."""
        assert self._process.stdout
        if port := self._process.stdout.readline().strip():
            return f"http://127.0.0.1:{int(port)}/api"
        self._log.seek(0)
        cause = self._log.read().decode(errors="replace").strip().splitlines()[-1:]
        raise Unreachable(f"Prefect's temporary server did not start. {''.join(cause)}")

    def stop(self) -> None:
        self._process.kill()  # its SQLite database survives this, and a polite stop takes seconds
        self._process.communicate()
        self._log.close()


def temporary_server() -> TemporaryServer | None:
    """This process's server, started if need be, or None where the user has configured one."""
    return None if has_server() else _shared()


def has_server() -> bool:
    """Whether the user has configured a server. Prefect takes a second to import, so it is seldom asked."""
    if os.environ.get("PREFECT_API_URL"):
        return True
    home = Path(os.environ.get("PREFECT_HOME") or "~/.prefect").expanduser()
    may_have = "prefect" in sys.modules or any(name.upper().startswith("PREFECT_PROFILE") for name in os.environ)
    files = (home / "profiles.toml", Path(".env"), Path("prefect.toml"), Path("pyproject.toml"))
    if not (may_have or any(file.is_file() and _URL_KEY.search(file.read_bytes()) for file in files)):
        return False
    from prefect.settings import get_current_settings

    return bool(get_current_settings().api.url)


_shared = cache(TemporaryServer)


def _serve() -> None:
    import gc
    import socket
    import threading
    import time

    def end_with_parent() -> None:
        os.read(sys.stdin.fileno(), 1)
        os._exit(0)

    gc.disable()  # importing makes a great many objects and no garbage
    without("dask", "distributed", "prefect_dask")
    threading.Thread(target=end_with_parent, daemon=True).start()
    parent, sys.stdout = sys.stdout, sys.stderr

    import uvicorn
    from filelock import FileLock
    from prefect.server.api.server import create_app
    from prefect.server.services import task_run_recorder
    from prefect.settings import get_current_settings

    # Its setting for this is rounded down to whole seconds, and every run waits for the last flush.
    consumer: Any = task_run_recorder.consumer
    vars(task_run_recorder)["consumer"] = lambda **options: consumer(**options | {"flush_every": 0.2})
    app = create_app(ephemeral=True, final=True)
    server = uvicorn.Server(uvicorn.Config(app, log_level="error", lifespan="on"))
    listener = socket.create_server(("127.0.0.1", 0))
    serving = threading.Thread(target=server.run, args=([listener],))
    # Two first runs at once would otherwise both try to create Prefect's database.
    with FileLock(get_current_settings().home / "binloom-server.lock"):
        serving.start()
        while serving.is_alive() and not server.started:
            time.sleep(0.01)
    gc.freeze()
    gc.enable()
    if server.started:
        print(listener.getsockname()[1], file=parent, flush=True)
    serving.join()


if __name__ == "__main__":
    _serve()
