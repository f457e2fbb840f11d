"""Vega's JavaScript, taken from the installed vl-convert. Bundling it takes a second, so it is kept on disk."""

import hashlib
import os
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from binloom.store.files import replacing


def vega_bundle() -> str:
    """A cache that is absent, damaged or read-only costs time and nothing else."""
    with suppress(OSError, RuntimeError, UnicodeError):
        checksum, _, script = _cache().read_bytes().decode().partition("\n")
        if checksum == _checksum(script):
            return script
    import vl_convert

    script = vl_convert.javascript_bundle()  # type: ignore[call-arg]
    with suppress(OSError, RuntimeError), replacing(_cache()) as partial:
        partial.write_bytes(f"{_checksum(script)}\n{script}".encode())
    return script


def _cache() -> Path:
    """In the user's own folder: in a shared one, another user could plant a script in every report."""
    home = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or Path.home() / ".cache"
    return Path(home) / "binloom" / f"vega-{version('vl-convert-python')}.txt"


def _checksum(script: str) -> str:
    return hashlib.sha256(script.encode()).hexdigest()
