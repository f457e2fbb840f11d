"""The parameters of a call from Python: which are refused, and what Prefect is told of them."""

import re
from collections.abc import Mapping, Sized
from datetime import date
from pathlib import PurePath
from typing import Any

from binloom.errors import InputError
from binloom.model import Model
from binloom.privacy import refuse_passwords
from binloom.readers.frames import is_frame
from binloom.settings import Settings

#: Prefect refuses parameters over 512 KiB.
MAX_SHOWN_BYTES = 100_000
#: A name, a date or a path. No address, connection string or CSV text is this plain.
_PLAIN = re.compile(r"([A-Za-z]:)?[\w ./\\*~()\[\]+-]{0,300}")
#: Text that is CSV or JSON, and so no file's name.
ROWS_AS_TEXT = re.compile(r"""\n|\{\s*["']""")


def refuse_misplaced(parameters: Mapping[str, Any]) -> None:
    """Refuse a password anywhere, and rows in any form but a data frame as `data`."""
    given = {name: v for name, v in parameters.items() if not (name == "data" and is_frame(v))}
    if isinstance(settings := given.get("settings"), Mapping):
        given |= {f"settings.{k}": v for k, v in settings.items() if str(k).endswith("data") or hasattr(v, "shape")}
    for name, value in given.items():
        if isinstance(value, Mapping):  # a database source holds only text
            is_table = name.endswith("data") and any(map(_is_collection, value.values()))
        else:
            is_table = _is_collection(value)
        if is_table or (isinstance(value, str) and ROWS_AS_TEXT.search(value)):
            advice = "Give rows as the `data` parameter, in a file or a data frame."
            kind = f"{type(value).__module__}.{type(value).__name__}".removeprefix("builtins.")
            raise InputError(f"{name} cannot be this {kind}. {advice}")
    refuse_passwords(given)


def shown(name: str, value: Any) -> Any:
    """What Prefect may keep of a parameter: plain values, alone or in valid settings. Of the rest, only the type."""
    if not isinstance(value, Mapping | Model):
        return _plain(value)
    try:
        settings = Settings.model_validate(value if name == "settings" else {name: value})
    except Exception:  # the run will say what is wrong
        return f"<{type(value).__name__}>"
    told = _plain(settings.model_dump(exclude_unset=True))
    return "<Settings>" if len(str(told)) > MAX_SHOWN_BYTES else told if name == "settings" else told[name]


def _is_collection(value: Any) -> bool:
    return isinstance(value, Sized) and not isinstance(value, str)


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {_plain(key): _plain(item) for key, item in value.items()}
    if isinstance(value, str | PurePath | date) and _PLAIN.fullmatch(str(value)):
        return str(value)
    return value if isinstance(value, int | float | None) else f"<{type(value).__name__}>"
