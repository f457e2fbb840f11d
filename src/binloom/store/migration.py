"""Reading what an earlier release stored. No other module knows an earlier format.

Content is brought up to date in memory, as it is read. The files never change, so they keep their checksums, a store
that may only be read still opens, and a kill cannot leave one half migrated.
"""

from collections.abc import Iterable
from typing import Any

from binloom.settings import Settings
from binloom.store.manifest import Manifest

Json = dict[Any, Any]


def manifest(content: Json) -> Json:
    if content["format"] > 1:
        return content
    return content | {"resolved": Settings.parse(content["settings"], "settings").resolved_options()}


def spec(content: Json, made: Manifest) -> Json:
    """The spec keeps its format number, and so its hash."""
    if content["format"] > 1:
        return content
    kinds: Json = {column.name: column.kind for column in (*made.data.columns, *made.data.filter_columns)}
    kinds |= {made.data.target.column: "text", made.settings.period: "date", made.settings.weight: "number"}
    kinds.pop(None, None)
    read = made.settings.read.model_dump(include={"missing", "decimal", "date_format"})
    return _with_inputs(content, kinds, [column.name for column in made.data.columns], read)


def saved_binner(content: Json) -> Json:
    if content["format"] > 1:
        return content
    kinds = dict.fromkeys(content["columns"], "text")  # that of a column that was dropped is not known, nor needed
    return content | {"spec": _with_inputs(content["spec"], kinds, content["columns"], {"decimal": "."})}


def _with_inputs(content: Json, kinds: dict[str, str], offered: Iterable[str], read: Json) -> Json:
    """Format 1 recorded no units, and took each level as it was typed."""
    kinds |= {v["name"]: "number" if v["type"] == "numeric" else "text" for v in content["variables"]}
    places = {name: place for place, name in enumerate(offered)}
    common = {"unit": None, "spelling": "as_typed", **read}
    inputs = [{"name": name, "kind": kind, "position": places.get(name), **common} for name, kind in kinds.items()]
    return content | {"inputs": inputs}
