"""The gates of automatic promotion."""

from collections.abc import Mapping

import pandas as pd

from binloom.store import Store, Version
from binloom.tasks.base import step

#: A challenger's Gini may fall this far short of the champion's on the same rows.
GINI_SLACK = 0.005


@step
def auto_promote(version: Version, store: Store) -> list[str]:
    """Promote a challenger that passes every gate. Otherwise say which it fails."""
    tables = version.tables()
    with store.lock:
        champion = store.version("champion")
        if any(move.version == version.number for move in store.history()):
            return ["it was promoted before, and then rolled back"]
        if version.manifest.parent != champion.number:
            return ["it was not compared with the present champion"]
        faults = _setting_faults(version, champion) + _gate_faults(tables, champion)
        if not faults:
            store.promote(version, "passed every gate", who="auto_promote")
        return faults


def _setting_faults(version: Version, champion: Version) -> list[str]:
    new, old = version.manifest, champion.manifest
    changed = old.redefined_by(new.data, new.settings) + ["woe_sign"] * (
        version.spec.woe_sign != champion.spec.woe_sign
    )
    lost = {rule.name for rule in champion.spec.rules} - {rule.name for rule in version.spec.rules}
    faults = {
        f"it changes {', '.join(changed)}": changed,
        f"it loses the rules {', '.join(sorted(lost))}": lost,
        "its outcomes end earlier than the champion's": (new.data.last_labelled or "") < (old.data.last_labelled or ""),
    }
    return [fault for fault, found in faults.items() if found]


def _gate_faults(tables: Mapping[str, pd.DataFrame], champion: Version) -> list[str]:
    def leaking(variables: pd.DataFrame) -> set[str]:
        return set(variables["variable"][variables["leakage"].fillna("") != ""])

    changes, periods = tables["changes"], tables.get("periods")
    named = {
        "it loses": changes["variable"][changes["change"] == "removed"],
        "it newly suspects leakage in": leaking(tables["variables"]) - leaking(champion.table("variables")),
    }
    if periods is not None:
        latest = periods[periods["period"] == periods["period"].max()]
        named["its latest period alerts on"] = latest["variable"][latest["status"] == "alert"]
    faults = [f"{fault} {', '.join(sorted(names))}" for fault, names in named.items() if len(names)]
    if champion.spec.scorecard:
        gini = tables["comparison"].set_index("model")["gini"] if "comparison" in tables else None
        if gini is None:
            faults.append("it has no scorecard that could be compared with the champion's")
        elif not gini["challenger"] >= gini["champion"] - GINI_SLACK:
            faults.append(f"its Gini is {gini['challenger']:.3f} against the champion's {gini['champion']:.3f}")
    return faults
