"""Reading binloom.yaml, and laying flags over it."""

import glob
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel

from binloom.errors import InputError
from binloom.privacy import refuse_passwords
from binloom.settings.model import Settings, listed

MAX_BYTES = 2**20
PATH_KEYS = ("store", "data", "scoring_data", "data.duckdb", "scoring_data.duckdb", "checks.suite")


def load_settings(file: str | Path | None, *layers: Mapping[str, Any] | Settings | None) -> Settings:
    """The file, if any, with each layer laid over it. A value of None changes nothing."""
    refuse_passwords({"config": file})
    content = _read(Path(file)) if file else {}
    for layer in layers:
        content = _merged(content, _anchored(_plain(layer or {}), Path.cwd()))
    content.setdefault("store", str(Path.cwd() / Settings.model_fields["store"].default))
    refuse_passwords(content)
    return Settings.parse(content, str(file or "Settings"))


class _Loader(yaml.SafeLoader):
    """YAML that keeps users' text as text: NO is not false, 007 is not 7, and a repeated key is an error."""

    yaml_implicit_resolvers: dict[Any, Any] = {}

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        mapping: dict[Any, Any] = {}
        for key, value in node.value:
            name = str(self.construct_scalar(key))
            if name in mapping:
                raise yaml.MarkedYAMLError(problem=f"the key {name!r} is repeated", problem_mark=key.start_mark)
            mapping[name] = self.construct_object(value, deep=True)
        return mapping


for _tag, _pattern in {"null": "~|null|", "int": r"-?(0|[1-9]\d*)", "float": r"-?(0|[1-9]\d*)\.\d+"}.items():
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(f"^(?:{_pattern})$"), None)


def _read(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is over 1 MiB, the limit for a settings file.")
        content = yaml.load(path.read_bytes(), _Loader) or {}
    except OSError as error:
        raise InputError(f"Cannot read the settings file {path}: {error.strerror}.") from None
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{path}{line}: {error.problem}.") from None
    except yaml.YAMLError, RecursionError:
        raise InputError(f"{path} is not YAML text. Save it as UTF-8.") from None
    if not isinstance(content, dict):
        raise InputError(f"{path} must hold `key: value` lines, such as `target: bad`.")
    # A bare `rules:` asks for rules. Any other bare key is as good as absent.
    switches: dict[str, Any] = {key: {} for key in ("rules", "scorecard") if content.get(key, False) is None}
    content = {"store": Settings.model_fields["store"].default} | content | switches
    return _anchored(_plain(content), path.absolute().parent)


def _plain(layer: Any) -> Any:
    """Nested dicts without None values, with the target in its long form."""
    if isinstance(layer, BaseModel):
        return layer.model_dump(exclude_unset=True, exclude_none=True)
    if isinstance(layer, Mapping):
        return {key: _plain(value) for key, value in layer.items() if value is not None}
    return str(layer) if isinstance(layer, Path) else layer


def _anchored(content: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Make paths absolute, so that settings mean the same wherever they are used later."""
    if isinstance(content.get("target"), str | int):
        content["target"] = {"column": str(content["target"])}
    for dotted in PATH_KEYS:
        section, _, key = dotted.rpartition(".")
        holder = content.get(section) if section else content
        if isinstance(holder, dict) and isinstance(holder.get(key), str) and not re.match(r"\w[\w+.-]+:/", holder[key]):
            path = Path(holder[key]).expanduser()
            is_pattern = key.endswith("data") and not (folder / path).exists()
            holder[key] = str(Path(glob.escape(str(folder)) if is_pattern else folder) / path)
    return content


def _merged(under: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    merged = dict(under)
    for key, value in over.items():
        if isinstance(value, dict) and isinstance(under.get(key), dict) and not key.endswith(("data", "grades")):
            merged[key] = _merged(under[key], value)
        elif key == "exclude" and key in under:  # one more exclusion must not bring a leak back
            merged[key] = [name for names in (under[key], value) for name in listed(names)]
        elif value != {} or key in ("rules", "scorecard"):
            merged[key] = value
    return merged
