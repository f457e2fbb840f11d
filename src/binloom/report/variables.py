"""The list of variables in each report, with the flags that it is searched and filtered by."""

from collections.abc import Sequence
from itertools import compress

import pandas as pd

from binloom.binning.reasons import Action
from binloom.binning.stability.findings import Finding, Level
from binloom.report.views import Tables, latest


def of_version(tables: Tables) -> pd.DataFrame:
    """Each variable with its latest PSI, every flag that applies, the gravest first, and its fate in the scorecard."""
    table = tables["variables"].set_index("variable")
    last = latest(tables["periods"]).set_index("variable") if "periods" in tables else None
    stability = last["status"].reindex(table.index) if last is not None else pd.Series("ok", table.index)
    flags = {
        "dropped": table["status"] == "dropped",
        "leakage": table["leaks"],
        "alert": stability == "alert",
        "watch": stability == "watch",
        "fallback": table["status"] == "fallback",
        "recut": table["decision"] == Action.RECUT,
        "refresh": table["decision"] == Action.REFRESH,
        "noise": table["noise"].isin([True]),
    }
    table = table.assign(flag=[" ".join(compress(flags, row)) for row in zip(*flags.values(), strict=True)])
    if last is not None:
        table = table.assign(psi=last["psi"], month=last["period"], stability=stability, instability=last["reason"])
    if "scorecard" in tables:
        fates = tables["selection"].set_index("variable")["reason"] if "selection" in tables else None
        table = table.assign(selected=table.index.isin(tables["scorecard"]["variable"]), why=fates)
    return table.reset_index()


def of_monitoring(tables: Tables, verdict: Sequence[Finding]) -> pd.DataFrame:
    """The latest month, worst first. A variable is flagged by the gravest finding about it."""
    last = latest(tables["monitoring"]).rename(columns={"period": "month", "reason": "instability"})
    described = last.merge(tables["variables"][["variable", "description"]], how="left")
    levels = {finding.name: finding.level.value for finding in reversed(verdict) if finding.level is not Level.NOTE}
    flags = described["variable"].map(lambda name: levels.get(name, "ok"))
    ranked = described.assign(flag=flags, stability=flags, calm=flags.map([*Level, "ok"].index)).drop(columns="status")
    return ranked.sort_values(["calm", "psi"], ascending=[True, False]).drop(columns="calm")
