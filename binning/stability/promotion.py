"""The gates that a challenger must pass to be promoted automatically."""

from collections.abc import Collection, Iterator, Mapping

import pandas as pd

from binloom.binning.reasons import Cause, Reason
from binloom.binning.spec import Spec

#: A challenger's Gini may fall this far short of the champion's on the same rows.
GINI_SLACK = 0.005


def failed_gates(
    spec: Spec,
    tables: Mapping[str, pd.DataFrame],
    champion: Spec,
    champion_variables: pd.DataFrame,
    redefined: list[str],
    has_older_outcomes: bool,
) -> Iterator[Reason]:
    """`spec` and `tables` are the challenger's. `redefined` names the settings that give its WOE another meaning."""
    if changed := redefined + ["woe_sign"] * (spec.woe_sign != champion.woe_sign):
        yield Cause.REDEFINES.reason(", ".join(changed))
    yield from _naming(Cause.LOSES_RULES, {rule.name for rule in champion.rules} - {rule.name for rule in spec.rules})
    if has_older_outcomes:
        yield Cause.OLDER_OUTCOMES.reason()
    yield from _naming(Cause.LOSES_VARIABLES, champion.by_name.keys() - spec.by_name.keys())
    leaks, old_leaks = ({*table["variable"][table["leaks"]]} for table in (tables["variables"], champion_variables))
    yield from _naming(Cause.NEW_LEAKAGE, leaks - old_leaks)
    if (periods := tables.get("periods")) is not None:
        latest = periods[periods["period"] == periods["period"].max()]
        yield from _naming(Cause.ALERTS, latest["variable"][latest["status"] == "alert"])
    if "comparison" in tables:
        gini = tables["comparison"].set_index("model")["gini"]
        if not gini["challenger"] >= gini["champion"] - GINI_SLACK:
            yield Cause.LOWER_GINI.reason(gini["challenger"], gini["champion"])
    elif champion.scorecard:
        yield Cause.NOT_COMPARED.reason()


def _naming(cause: Cause, names: Collection[str]) -> list[Reason]:
    return [cause.reason(", ".join(sorted(names)))] if len(names) else []
