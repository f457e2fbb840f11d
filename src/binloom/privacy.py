"""Finding passwords in settings, and taking cells out of messages that others will keep."""

import os
import re
import traceback
from collections.abc import Mapping
from pathlib import PurePath
from urllib.parse import unquote

from pydantic import BaseModel, ValidationError
from yaml import YAMLError

from binloom.errors import BinloomError, InputError

PASSWORD = re.compile(
    r"(?i)\w\w:/[^'\n]*(:|%3A).*@"  # scheme://user:secret@host, of which a Path keeps one slash
    r"|(^|/)[\w.-]{2,}:[^\s/]+@"  # user:secret@host
    r"|[?&;]\s*\w*(password|pwd)\s*=|^pwd=.*;"  # a URL's parameter, or an ODBC string
    r"|(?<![a-z_])(ssl|pg)?password\s*="  # a libpq string. A condition such as `has_password = 1` is not one
)
PASSWORD_ADVICE = "For PostgreSQL give `postgres` and `query`, and set PGPASSWORD or password_secret."
MASK = "***"

#: A quote inside a word is an apostrophe. One that is never closed runs to the end.
_QUOTED = re.compile(r"""(?P<name>\b[Cc]olumn )?(?<!\w)b?(?P<mark>['"])(?:\\.|.)*?(?:(?P=mark)(?!\w)|\Z)""", re.DOTALL)
#: Our messages pass on a library's words after a colon or in brackets.
_PASSED_ON = re.compile(r"(?<=: ).*|(?<= )\(.*", re.DOTALL)
#: These speak of paths and settings, and never of a cell.
_HARMLESS = (BinloomError, OSError, ValidationError, YAMLError)


def holds_password(value: object) -> bool:
    """Whether a text, or any text within settings, has a password in it."""
    if isinstance(value, BaseModel | Mapping):
        return any(map(holds_password, dict(value).values()))
    if isinstance(value, list | tuple):
        return any(map(holds_password, value))
    # An escaped @ is part of a name, and does not end a login.
    return isinstance(value, str | PurePath) and bool(PASSWORD.search(unquote(str(value).replace("%40", "_"))))


def refuse_passwords(values: Mapping[str, object]) -> None:
    """Settings are stored in manifests and quoted in messages, so a password must never be among them."""
    for name, value in values.items():
        if holds_password(value):
            raise InputError(f"{name} holds a password. Remove it. {PASSWORD_ADVICE}")


def mask_quoted(text: str) -> str:
    """The text without what it quotes, but for names given as `column 'name'`."""
    return _QUOTED.sub(lambda found: found[0] if found["name"] else MASK, text)


def masked_message(error: Exception) -> str:
    """What may be recorded of an error. A library's words are left out whole, since a cell may be anywhere in them."""
    if "masked" in vars(error):
        return str(vars(error)["masked"])
    if isinstance(error, BinloomError):
        text = mask_quoted(_PASSED_ON.sub(MASK, str(error), count=1) if _has_foreign_cause(error) else str(error))
    else:
        cause = os.strerror(error.errno) if isinstance(error, OSError) and isinstance(error.errno, int) else MASK
        text = f"{type(error).__name__}: {cause}\n{''.join(traceback.format_tb(error.__traceback__))}".rstrip()
    if text == str(error):
        return text
    return f"{text}\nValues are hidden from Prefect. To see them, run this job with the binloom command."


def _has_foreign_cause(error: BaseException) -> bool:
    cause = error.__context__
    return cause is not None and (not isinstance(cause, _HARMLESS) or _has_foreign_cause(cause))
