"""Keeping calls to a server on this machine away from a proxy."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit
from urllib.request import getproxies_environment


@contextmanager
def no_proxy_for(url: str) -> Iterator[None]:
    """Exempt this one host and port, if it is loopback. Prefect's HTTP and websocket clients obey only `no_proxy`."""
    address, proxies, socks = urlsplit(url), getproxies_environment(), {}
    if proxies and address.hostname in ("127.0.0.1", "localhost"):
        server = address.netloc.rpartition("@")[2]
        # This outlasts the block, since Prefect goes on sending events and logs from other threads.
        for name in ("no_proxy", "NO_PROXY"):
            exempt = os.environ.get(name, proxies.get("no", ""))
            if exempt != "*" and server not in exempt.split(","):
                os.environ[name] = f"{exempt},{server}".lstrip(",")
        # Prefect's client cannot even be made while a SOCKS proxy is named, whatever is exempt.
        for name, value in dict(os.environ).items():
            if name.lower().endswith("_proxy") and value.startswith("socks"):
                socks[name] = os.environ.pop(name)
    try:
        yield
    finally:
        os.environ.update(socks)
