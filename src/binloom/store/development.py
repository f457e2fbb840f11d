"""What a stored version leads its monitor to expect."""

import logging

from binloom.binning.fit.baseline import Baseline
from binloom.binning.reasons import Action
from binloom.binning.stability.development import Development, Origin
from binloom.errors import Damaged
from binloom.sql.conditions import condition_columns
from binloom.store.store import Store
from binloom.store.version import Version


def development(version: Version, store: Store) -> Development:
    live, last_labelled = version.spec.live_rules.values(), version.manifest.data.last_labelled or ""
    tested = frozenset(name.casefold() for condition in live for name in condition_columns(condition))
    return Development(version.number, version.spec, version.tables(), last_labelled, _origins(version, store), tested)


def _origins(version: Version, store: Store) -> dict[str, Origin]:
    """Follow each variable back through its parents, for as long as its edges were kept or only its WOE refreshed."""
    origins, inherited, child = {}, set(version.spec.by_name), version
    try:
        inherited &= _inherited(child)
        while inherited and child.manifest.parent:
            child = store.version(child.manifest.parent)
            older = inherited & _inherited(child)
            baselines = child.table("baseline").groupby("variable") if older != inherited else None
            for name in inherited - older:
                assert baselines
                origins[name] = Origin(
                    child.number, Baseline.from_table(child.spec.variable(name), baselines.get_group(name)).rows
                )
            inherited = older
    except Damaged as damage:
        logging.getLogger("binloom").warning(f"Some variables are not compared with their first population. {damage}")
    return origins


def _inherited(version: Version) -> set[str]:
    variables = version.table("variables")
    return set(variables["variable"][variables["decision"].isin([Action.KEEP, Action.REFRESH])])
