"""Reading what an earlier release stored. No other module knows an earlier format.

Content is brought up to date in memory, as it is read. The files never change, so they keep their checksums, a store
that may only be read still opens, and a kill cannot leave one half migrated.
"""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from binloom.binning.rules.mining import live_name
from binloom.binning.tables import conform, declared
from binloom.settings import Settings
from binloom.store.manifest import Manifest

Json = dict[Any, Any]

#: How each sentence of format 1 starts, by its cause.
_CAUSES = {
    "date": "a date",
    "empty": "empty",
    "constant": "constant",
    "id_like": "id-like",
    "free_text": "free text",
    "absent": "absent",
    "one_class": "there are no",
    "no_values": "every labelled",
    "too_few_rows": "all its values",
    "limits_conflict": "no bins can",
    "manual_bins": "in the manual",
    "cuts_on_text": "it holds text",
    "no_missing_bin": "missing:",
    "one_bin": "one bin",
    "only_codes": "every value",
    "no_scheme": "no scheme",
    "settings_changed": "settings changed",
    "type_changed": "it is now",
    "new_edges": "new edges",
    "new_values": "[0-9.]+% of rows",
    "woe_drifted": "WOE drifted",
    "still_fits": "WOE still",
    "included": "included",
    "incumbent": "in the champion",
    "qualifies": "passes",
    "excluded": "excluded",
    "leakage": "suspected",
    "noise": "IV .* is within",
    "low_iv": "IV .* is under",
    "mostly_missing": "[0-9.]+% missing",
    "unstable": "unstable",
    "correlated": "correlation",
    "high_vif": "it would raise",
    "no_room": "stronger",
    "wrong_sign": "its coefficient",
}


def manifest(content: Json) -> Json:
    if content["format"] > 1:
        return content
    dropped = {name: {"cause": _cause(text), "text": text} for name, text in content["data"]["dropped"].items()}
    resolved = Settings.parse(content["settings"], "settings").resolved_options()
    return content | {"data": content["data"] | {"dropped": dropped}, "resolved": resolved}


def table(name: str, stored: pd.DataFrame) -> pd.DataFrame:
    """Format 1 had reasons only as sentences, and left out a column that had no values."""
    columns = declared(name, stored).columns
    if list(stored) == list(columns):
        return stored
    if "cause" in columns:
        stored = stored.assign(cause=stored["reason"].fillna("").map(_cause))
    if "effective_rows" in columns:
        stored = stored.assign(**{f"effective_{name}": stored[name] for name in ("rows", "good", "bad")})
    if "leaks" in columns:
        # A Binner that was loaded from a store saved a dropped variable's empty cells as "".
        stored = stored.assign(leaks=stored["leakage"].fillna("") != "", noise=stored["noise"].replace("", None))
    return conform(name, stored)


def on_published_scale(tables: Mapping[str, pd.DataFrame], made: Manifest) -> Mapping[str, pd.DataFrame]:
    """Format 1 took its held-out cut-offs, bands and swap set from a refit, whose scores are not the version's."""
    if made.format > 1:
        return tables
    kept = {name: tables[name] for name in tables if name != "swap"}
    kept |= {name: kept[name].query("sample != 'held out'") for name in kept.keys() & {"cutoffs", "calibration"}}
    return kept | {name: kept[name].drop(columns="cut_off") for name in kept.keys() & {"comparison"}}


def history(stored: Mapping[str, pd.DataFrame]) -> Mapping[str, pd.DataFrame]:
    """Format 1 had no table of months, and did not record the bads that were expected in each."""
    if not stored or "monitoring_months" in stored:
        return stored
    months = stored["monitoring"].drop_duplicates("period", ignore_index=True)
    rows, labelled, bads = months["rows"], months["labelled"], months["labelled"] * months["bad_rate"].fillna(0)
    facts = {
        "offered": rows,
        "offered_labelled": labelled,
        "repeats": 0,
        "due": False,
        "goods": labelled - bads,
        "bads": bads,
    }
    return {
        **stored,
        "monitoring_months": conform("monitoring_months", months[["period", "rows", "labelled"]].assign(**facts)),
    }


def spec(content: Json, made: Manifest) -> Json:
    """The spec keeps its format number, and so its hash."""
    if content["format"] > 1:
        return content
    kinds: Json = {column.name: column.kind for column in (*made.data.columns, *made.data.filter_columns)}
    kinds |= {made.data.target.column: "text", made.settings.period: "date", made.settings.weight: "number"}
    kinds.pop(None, None)
    read = made.settings.read.model_dump(include={"missing", "decimal", "date_format"})
    live = made.settings.rules.live if made.settings.rules else {}
    mined = [rule["name"] for rule in content.get("rules", ())]
    content = content | {"live_rules": {live_name(name, mined): condition for name, condition in live.items()}}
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


def _cause(reason: str) -> str:
    return next((code for code, start in _CAUSES.items() if re.match(start, reason)), "")
