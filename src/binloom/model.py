"""The base of every value that is read from or written to a settings, spec or manifest file."""

import hashlib
import json
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from binloom.errors import InputError, suggest


class Model(BaseModel):
    """Frozen and strict: an unknown key is an error that suggests the nearest known one."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, hide_input_in_errors=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if isinstance(data, dict):
            for key in data.keys() - cls.model_fields.keys():
                raise ValueError(f"unknown key {key!r}.{suggest(str(key), cls.model_fields)}")
        return data

    @classmethod
    def parse(cls, data: Any, where: str) -> Self:
        """Validate `data`, naming `where` it came from and each key at fault."""
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            faults = (
                ": ".join(filter(None, [_key_path(e["loc"]), e["msg"].removeprefix("Value error, ")]))
                for e in error.errors()
            )
            raise InputError(f"{where}: {'; '.join(dict.fromkeys(faults))}") from None


def _key_path(location: tuple[int | str, ...]) -> str:
    """The keys that lead to a fault, without the names pydantic gives to the branches of a union."""
    return ".".join(str(part) for part in location if "[" not in str(part) and part not in ("str", "float", "int"))


def digest(content: Any) -> str:
    """SHA-256 of JSON content, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(content, sort_keys=True, separators=(",", ":")).encode()).hexdigest()
