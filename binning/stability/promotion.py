"""The gates that a challenger must pass to be promoted automatically."""

from collections.abc import Collection, Iterator, Mapping

import pandas as pd

from binloom.binning.fit.statistics import Continuous
from binloom.binning.reasons import Action, Cause, Reason
from binloom.binning.spec import Spec
from binloom.binning.stability.findings import OF_SCORE, Finding, Level

#: A challenger's Gini, or R², may fall this far short of the champion's on the same rows.
GINI_SLACK = 0.005
#: With no scorecard, a variable's WOE may lose this much IV on later loans. A refresh may lose more, by chance.
IV_SLACK, SIGNIFICANCE = 0.005, 0.05
#: The factor by which the bad odds of two versions may differ before the outcomes themselves are in doubt.
ODDS_FACTOR = 4


def failed_gates(
    spec: Spec,
    tables: Mapping[str, pd.DataFrame],
    champion: Spec,
    champion_variables: pd.DataFrame,
    redefined: list[str],
    has_new_outcomes: bool,
) -> Iterator[Reason]:
    """`spec` and `tables` are the challenger's. `redefined` names the settings that give its WOE another meaning."""
    if changed := redefined + ["woe_sign"] * (spec.woe_sign != champion.woe_sign):
        yield Cause.REDEFINES.reason(", ".join(changed))
    yield from _naming(Cause.LOSES_RULES, {rule.name for rule in champion.rules} - {rule.name for rule in spec.rules})
    yield from _naming(Cause.LOSES_VARIABLES, champion.by_name.keys() - spec.by_name.keys())
    leaks, old_leaks = ({*table["variable"][table["leaks"]]} for table in (tables["variables"], champion_variables))
    yield from _naming(Cause.NEW_LEAKAGE, leaks - old_leaks)
    if (periods := tables.get("periods")) is not None:
        latest = periods[periods["period"] == periods["period"].max()]
        yield from _naming(Cause.ALERTS, latest["variable"][latest["status"] == "alert"])
    if spec.hash != champion.hash and not changed:
        yield from _worse(tables, champion) if has_new_outcomes else [Cause.NO_LATER_LOANS.reason()]


def doubted_outcomes(
    tables: Mapping[str, pd.DataFrame], champion: Mapping[str, pd.DataFrame], findings: Collection[Finding]
) -> Iterator[Reason]:
    """A challenger that was fitted on wrong outcomes beats the champion on them, so beating it proves nothing.

    `champion` has the champion's tables, and `findings` are the monitor's latest on it.
    """
    yield from _naming(Cause.OPEN_ALERTS, {f.name for f in findings if f.level is Level.ALERT and f.kind in OF_SCORE})
    (new, is_continuous), (old, _) = _level(tables["bins"]), _level(champion["bins"])
    ranking = "rank_correlation" if is_continuous else "gini"
    is_backwards = "comparison" in tables and tables["comparison"].set_index("model")[ranking]["champion"] < 0
    if is_backwards or max(new / old, old / new) > ODDS_FACTOR:
        yield (Cause.TARGET_MOVED if is_continuous else Cause.OUTCOMES_TURNED).reason()


def _level(bins: pd.DataFrame) -> tuple[float, bool]:
    """The odds of bad or the target's typical size, and whether it is the second. Outliers sway only their own bins."""
    if "mean" not in bins:
        return bins["bad"].sum() / bins["good"].sum(), False
    return (bins["mean"].abs() + bins["deviation"]).where(lambda size: size > 0).median(), True


def _worse(tables: Mapping[str, pd.DataFrame], champion: Spec) -> Iterator[Reason]:
    """How the challenger falls short on loans that neither was fitted on: by its score, or else by each WOE."""
    if "comparison" in tables:
        figure, cause = ("r2", Cause.LOWER_R2) if champion.is_continuous else ("gini", Cause.LOWER_GINI)
        power = tables["comparison"].set_index("model")[figure]
        if not power["challenger"] >= power["champion"] - GINI_SLACK:
            yield cause.reason(power["challenger"], power["champion"])
    elif champion.scorecard:
        yield Cause.NOT_COMPARED.reason()
    else:
        changed = tables["variables"][tables["variables"]["decision"].isin([Action.REFRESH, Action.RECUT])]
        yield from _naming(Cause.UNTESTED_WOE, changed["variable"][changed["later_gain"].isna()])
        # Upkeep must go on through a month's noise. Edges that change by choice get no benefit of the doubt.
        is_choice = (changed["decision"] == Action.RECUT) & (changed["cause"] != Cause.LIMIT_BROKEN)
        slack = IV_SLACK * (Continuous.per_iv if champion.is_continuous else 1)
        is_worse = (changed["later_gain"] < -slack) & (is_choice | (changed["later_p"] > 1 - SIGNIFICANCE))
        yield from _naming(Cause.WORSE_WOE, changed["variable"][is_worse])


def _naming(cause: Cause, names: Collection[str]) -> list[Reason]:
    return [cause.reason(", ".join(sorted(names)))] if len(names) else []
