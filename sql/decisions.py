"""`reject` and `out_of_scope`: the columns that they read, and whether a file to be scored has them."""

from collections.abc import Collection

from binloom.binning.spec import Spec
from binloom.sql.conditions import condition_columns


def tested_columns(spec: Spec, outputs: Collection[str]) -> dict[str, bool]:
    """The columns to read for both, each with whether it must be there. Only rules that were asked for must."""
    scope = {name: False for condition in spec.scope for name in condition_columns(condition)}
    return scope | dict.fromkeys(_rule_columns(spec) if {"points", "rules"} & {*outputs} else (), "rules" in outputs)


def possible(spec: Spec, outputs: Collection[str], present: Collection[str]) -> tuple[Spec, list[str], list[str]]:
    """The spec with as much of its scope as these columns can test, the outputs to write, and what is left out."""
    folded, wanted = {name.casefold() for name in present}, list(outputs)

    def absent(names: Collection[str]) -> str:
        return ", ".join(sorted(name for name in names if name.casefold() not in folded))

    lacking = {condition: absent(condition_columns(condition)) for condition in spec.scope}
    notes = [f"The data has no {names}, so it is not checked that {text}." for text, names in lacking.items() if names]
    spec = spec.changed(scope=tuple(text for text, names in lacking.items() if not names))
    if {"points", "rules"} & {*outputs} and spec.rule_set is not None:
        names = absent(_rule_columns(spec))
        notes += [f"The data has no {names}, which the rules test, so there is no reject column."] * bool(names)
        wanted += ["reject"] * (not names)
    return spec, wanted + ["scope"] * bool(spec.scope), notes


def _rule_columns(spec: Spec) -> set[str]:
    if spec.rule_set is None:
        return set()
    mined = {part.variable for rule in spec.rules if rule.name in spec.rule_set for part in rule.parts}
    return mined.union(*map(condition_columns, spec.live_rules.values()))
