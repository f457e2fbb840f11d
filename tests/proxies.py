"""An environment that names proxies."""

import os


def proxied(address):
    """This process's environment, with every kind of proxy at `address`, and nothing exempt."""
    others = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    return others | {"HTTP_PROXY": f"http://{address}", "https_proxy": address, "ALL_PROXY": f"socks5://{address}"}
