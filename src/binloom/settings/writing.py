"""Writing an estimator's settings into binloom.yaml, and leaving the rest of the file as it is, comments and all."""

import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.scalarstring import DoubleQuotedScalarString

from binloom.binning.options import MANUAL_KEYS, SHARED, Options, resolve
from binloom.binning.spec.inputs import fold
from binloom.errors import InputError
from binloom.settings.file import load_settings

#: With its cuts or groups, these decide a variable's bins and WOE.
_DECISIVE = ("order", "special", "missing", "match_case", "zero_count")


def with_settings(
    path: Path,
    given: Mapping[str, Any],
    edited: Collection[str],
    known: Collection[str],
    lock: bool,
    scorecard: Mapping[str, Any] | None,
) -> tuple[CommentedMap, list[str]]:
    """The file's content with a Binner's keywords in it, and a warning for each that the file has otherwise.

    The `edited` variables get exactly their bins. Manual bins in the file that the Binner has not `known` are then
    kept as a note. Other keywords are only added where the file has none.
    """
    old = load_settings(path if path.exists() else None)
    try:
        content = (_yaml().load(path) if path.exists() else None) or CommentedMap()
    except YAMLError as error:
        raise InputError(f"{path} cannot be rewritten: {' '.join(str(error).split())}") from None
    common = {key: value for key, value in given.items() if key in Options.model_fields}
    signs = {options.woe_sign or SHARED["woe_sign"] for options in (old.binning, Options(**common))}
    if len(signs) > 1 and old.binning.woe_sign:
        raise InputError(
            f"{path} has woe_sign: {old.binning.woe_sign}, and this Binner has the other. Make them agree."
        )
    warnings = [
        *_add(content, "binning", common, old.binning),
        *_add(content, "read", given.get("read") or {}, old.read),
    ]
    for name, sql in (given.get("derive") or {}).items():
        if name not in old.derive:
            _put(_section(content, "derive"), name, _styled(sql))
        elif old.derive[name].split() != sql.split():
            raise InputError(f"{path} derives {name} as {old.derive[name]}, and this Binner as {sql}. Make them agree.")
    listed = {frozenset(map(fold, pair)): pair for pair in old.pairs}
    for pair in given.get("pairs") or ():
        if (same := listed.get(frozenset(map(fold, pair)))) is None:
            if not content.get("pairs"):
                _put(content, "pairs", CommentedSeq())
            content["pairs"].append(_styled(pair))
        elif [*same] != pair:  # it would have another name, and its own settings would be lost
            raise InputError(f"{path} has the pair {[*same]}, and this Binner has {pair}. Make them agree.")
    if old.target and (kind := given.get("target", "binary")) != old.target.type:
        raise InputError(f"{path} has a {old.target.type} target, and this Binner a {kind} one. Set target.type there.")
    own, replaced = given.get("variables") or {}, []
    shared = Options.model_validate(common | old.binning.model_dump(exclude_unset=True))
    for name in sorted(own.keys() | edited):
        key = next((key for key in content.get("variables") or () if fold(str(key)) == fold(name)), name)
        if name in edited:
            wanted = resolve(Options(**common), Options(**own.get(name, {})), name)
            keys, before = own.get(name, {}), old.variables.get(str(key), Options())
            if name not in known and (
                lost := before.model_dump(mode="json", include={"cuts", "groups", "woe"}, exclude_none=True)
            ):
                replaced.append(f"{path} had manual bins for {name}, which are replaced: {lost}. See from_settings.")
                keys = {**keys, "note": [*(before.note or ()), f"replaces {lost}", *keys.get("note", ())]}
            _replace(_section(content, "variables"), key, keys, wanted, shared, lock)
        else:
            warnings += _add(_section(content, "variables"), key, own[name], old.variables.get(str(key), Options()))
    if scorecard is not None:
        section = _section(content, "scorecard")
        section.update({key: _styled(value) for key, value in scorecard.items()})
    return content, [
        f"{path} keeps its own {text}, so variables that were not edited may get other bins." for text in warnings
    ] + replaced


def write(content: CommentedMap, path: Path) -> None:
    """Write the content, and check that a run could read it."""
    _yaml().dump(content, path)
    load_settings(path)


def _yaml() -> YAML:
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 10**6
    yaml.indent(mapping=2, sequence=4, offset=2)
    return yaml


def _section(holder: CommentedMap, key: Any) -> CommentedMap:
    if not isinstance(holder.get(key), dict):
        _put(holder, key, CommentedMap())
    return holder[key]


def _put(holder: CommentedMap, key: Any, value: Any) -> None:
    """A new key of an inner block goes first, since a comment after the block may head the next one."""
    if key in holder or not holder.lc.col or holder.fa.flow_style():
        holder[key] = value
    else:
        holder.insert(0, key, value)


def _add(holder: CommentedMap, name: Any, keys: Mapping[str, Any], old: Any) -> Iterator[str]:
    """Add the keys that a section lacks, and name those that it has otherwise. `old` is as a run reads it."""
    new = type(old).model_validate(keys)
    for key, value in keys.items():
        if key not in old.model_fields_set:
            _put(_section(holder, name), key, _styled(value))
    for key in sorted(old.model_fields_set & (Options.model_fields.keys() - {"description"} | {"decimal"})):
        if getattr(old, key) != getattr(new, key):
            yield f"{name}.{key}"


def _replace(
    variables: CommentedMap, name: Any, keys: Mapping[str, Any], wanted: Options, shared: Options, lock: bool
) -> None:
    """Give one variable exactly the `wanted` bins, under the common settings `shared`."""
    entry, values = _section(variables, name), wanted.model_dump(mode="json")
    written = {key: value for key, value in keys.items() if key not in entry or key in MANUAL_KEYS}
    for key in _DECISIVE:
        inherited = SHARED[key] if getattr(shared, key) is None else getattr(shared, key)
        written.pop(key, None)
        if values[key] is not None and (key in entry or getattr(wanted, key) != inherited):
            written[key] = values[key]
    gone = {*MANUAL_KEYS - written.keys(), *["method"] * (entry.get("method") == "manual")}
    if not lock and wanted.method == "manual":  # its limits would then be checks, and stop the run
        gone |= {"lock", *(Options.model_fields.keys() - SHARED.keys() - MANUAL_KEYS)}
    for key, value in written.items():
        _put(entry, key, _styled(value))
    for key in gone & entry.keys():
        del entry[key]
    if not entry:
        del variables[name]


def _styled(value: Any) -> Any:
    """Lists and dicts on one line, whole numbers with no decimals, and any text that could be misread in quotes."""
    if isinstance(value, list | dict):
        pairs = ((_key(key), _styled(item)) for key, item in value.items()) if isinstance(value, dict) else ()
        styled = CommentedSeq(map(_styled, value)) if isinstance(value, list) else CommentedMap(pairs)
        styled.fa.set_flow_style()
        return styled
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return int(value)
    return (
        DoubleQuotedScalarString(value)
        if isinstance(value, str) and (value == "null" or not value.isidentifier())
        else value
    )


def _key(key: str) -> Any:
    return int(key) if re.fullmatch("0|[1-9][0-9]*", key) else _styled(key)
