"""The parameter schema of a deployment.

A server stores a run's parameters before any of our code runs, so it must itself refuse rows and passwords.
"""

import inspect
from collections.abc import Callable, Mapping
from typing import Annotated, Any, get_args

from pydantic import Field
from pydantic_core import to_jsonable_python

from binloom.errors import InputError
from binloom.flows.runtime.parameters import ROWS_AS_TEXT
from binloom.privacy import PASSWORD, PASSWORD_ADVICE
from binloom.settings import Settings, Target
from binloom.settings.sources import DuckDBTable, PostgresQuery

Schema = dict[str, Any]

EXPECTED = "a value with no rows, password, URL or unknown key"
_SCALARS = ["string", "number", "boolean", "null"]
_VALUE: Schema = {"type": _SCALARS, "not": {"type": "string", "pattern": PASSWORD.pattern}}
#: A name or a path. An address is neither, and may carry a token.
_LINE: Schema = _VALUE | {"not": {"type": "string", "pattern": f"{PASSWORD.pattern}|{ROWS_AS_TEXT.pattern}|://"}}


def _either(*schemas: Schema) -> Schema:
    return {"anyOf": list(schemas)}


def _list_of(item: Schema) -> Schema:
    return {"type": "array", "items": item}


def _object(keys: list[str], others: Schema, **known: Schema) -> Schema:
    return {"type": "object", "propertyNames": {"enum": keys}, "properties": known, "additionalProperties": others}


def _section(depth: int) -> Schema:
    """Settings nested this deep. Their lists hold values, or lists of values, and never records."""
    inner = [{"type": "object", "additionalProperties": _section(depth - 1)}] if depth else []
    return _either(_VALUE, _list_of(_either(_VALUE, _list_of(_VALUE))), *inner)


_SOURCE = _either(_LINE, _object([*DuckDBTable.model_fields, *PostgresQuery.model_fields], _VALUE))
_TARGET = _either(_LINE, _object(list(Target.model_fields), _section(0)))
_SETTINGS = _object(list(Settings.model_fields), _section(3), data=_SOURCE, scoring_data=_SOURCE, target=_TARGET)
_ALLOWED = {"data": _SOURCE, "target": _TARGET, "settings": _either({"type": "null"}, _SETTINGS)}


def takes_text(parameter: inspect.Parameter) -> bool:
    return str in (parameter.annotation, *get_args(parameter.annotation))


def guarded_signature(function: Callable[..., Any]) -> inspect.Signature:
    """The function's signature, annotated so that the schema that Prefect derives from it holds these rules."""

    def guarded(parameter: inspect.Parameter) -> inspect.Parameter:
        # `prefect deployment run -p as_of=20260630` sends a number.
        kind = parameter.annotation | int if takes_text(parameter) else parameter.annotation
        # Of the ways to fail a schema, `const` is one whose message does not repeat the value.
        rule: Schema = {"if": _ALLOWED.get(parameter.name, _LINE), "else": {"const": EXPECTED}}
        return parameter.replace(annotation=Annotated[kind, Field(json_schema_extra=rule)])

    signature = inspect.signature(function, eval_str=True)
    return signature.replace(parameters=list(map(guarded, signature.parameters.values())))


def refuse_undeployable(deployment: Mapping[str, Any]) -> None:
    """Apply the rules to the parameters of a deployment, its schedules and its triggers, before they are sent."""
    from prefect.utilities.schema_tools import validate  # it brings in SQLAlchemy

    schedules = (deployment.get("schedule"), *(deployment.get("schedules") or ()))
    for part in (deployment, *schedules, *(deployment.get("triggers") or ())):
        given = part.get("parameters") if isinstance(part, Mapping) else getattr(part, "parameters", None)
        for name, value in (given or {}).items():
            # What JSON cannot hold, such as a frame, stands as a list of records.
            sent = to_jsonable_python(value, fallback=lambda _: [{}])
            if validate(sent, _ALLOWED.get(name, _LINE), preprocess=False):
                raise InputError(
                    f"Prefect stores a deployment's parameters, so {name} must be {EXPECTED}. "
                    f"Put rows in a file. {PASSWORD_ADVICE}"
                )
