"""Which of the stored tables people are shown, with which columns, and what each table means."""

from collections.abc import Mapping
from typing import NamedTuple

import pandas as pd

from binloom.report.headings import HEADINGS
from binloom.store import Manifest

Tables = Mapping[str, pd.DataFrame]


class View(NamedTuple):
    #: Also the name of its sheet, so at most 31 characters.
    title: str
    columns: str
    note: str = ""


_WEIGHTED = "weighted_obs weighted_good weighted_bad"
_BINS = f"{' '.join(HEADINGS)} {_WEIGHTED}"
_MONTHS = "variable period status rows labelled psi psi_p bad_rate iv ks woe_drift inner_drift reason"

VIEWS = {
    "variables": View(
        "Variables",
        "variable status iv ks gini bins trend missing_share top_share noise_floor type method decision reason"
        " leakage description",
    ),
    "bins": View(
        "Bins",
        f"variable {_BINS}",
        "Training rows with an outcome. A range holds its lower edge and not its upper. Scroll right for more.",
    ),
    "search": View(
        "Search",
        "variable base bins iv chosen discarded",
        "Every scheme that the search tried, with its IV or why it was discarded.",
    ),
    "changes": View(
        "Changes",
        "variable change rows_moved mean_woe_shift max_woe_shift edges_before edges_after",
        "What each variable would do differently once this version is promoted.",
    ),
    "periods": View("Stability", _MONTHS, "Each month of the training window against the whole window."),
    "monitoring": View("Monitoring", _MONTHS, "Each monitored month against the training rows."),
    "rules": View(
        "Rules",
        "rule words status reason in_set hits hit_share bads bad_rate lift lift_lower held_out_lift"
        " amount_lift odds_ratio goods_per_bad condition",
        "Every candidate. A rule is confirmed only if it holds on rows that played no part in choosing it.",
    ),
    "waterfall": View(
        "Rule set",
        "step rule kind added_hits added_bads added_lift approval_rate bad_rate",
        "What each rule adds to those before it, and the approval and bad rates that are left.",
    ),
    "overlap": View(
        "Rule overlap",
        "rule other hits overlap_share",
        "The rows that two rules both reject, as a share of the first one's hits.",
    ),
    "monitoring_rules": View(
        "Rules by month",
        "rule period evidence hits hit_share bads bad_rate lift lift_lower",
        "A live rule's hits never become loans, so “no evidence” does not mean no risk.",
    ),
    "scorecard": View(
        "Scorecard", "variable label woe coefficient points", "A row's score is the sum of its bins' points."
    ),
    "coefficients": View(
        "Coefficients",
        "variable coefficient std_error p_value reliance",
        "The logistic regression on WOE. Reliance is each variable's share of the spread in the score.",
    ),
    "selection": View("Selection", "variable selected reason", "Why each variable is in the score, or is not."),
    "performance": View(
        "Performance",
        "sample rows gini ks",
        "Held-out figures come from a separate fit whose bins, variables and coefficients never saw those rows.",
    ),
    "comparison": View(
        "Against the champion",
        "model rows gini ks cut_off saw_rows",
        "Both scores on the same held-out rows.",
    ),
    "swap": View(
        "Swap set",
        "group rows share bad_rate",
        "At the same approval rate. The challenger gains if those swapped in are safer than those swapped out.",
    ),
    "score_bands": View("Score bands", _BINS, "The score in bands of near-equal size, lowest first."),
    "calibration": View("Calibration", "sample band share predicted bad_rate bad_rate_lower bad_rate_upper"),
    "cutoffs": View(
        "Cut-offs",
        "sample cut_off approval_rate bad_rate bads_rejected",
        "The book that is left when every score at or over the cut-off is approved.",
    ),
    "monitoring_score": View(
        "Score by month", "period status rows psi bad_rate gini", "Bad rate and Gini wait for the outcomes."
    ),
    "monitoring_shift": View("Score shift", "variable period shift shift_share"),
    "checks": View(
        "Data checks",
        "check column passed severity finding",
        "A version is published only if every critical check passes.",
    ),
}


def filled(manifest: Manifest, tables: Tables) -> dict[str, pd.DataFrame]:
    """The tables that have rows, in reading order. With no weights, weighted counts would repeat the plain ones."""
    idle = [] if manifest.settings.weight else _WEIGHTED.split()
    found = {name: table.drop(columns=idle, errors="ignore") for name, table in tables.items() if len(table)}
    if "changes" in found:  # the few that changed go above the many that did not
        found["changes"] = found["changes"].sort_values("change", key=lambda kind: kind == "same", kind="stable")
    for name in found.keys() & {"monitoring_score", "monitoring_rules"}:
        found[name] = found[name].sort_values("period", ascending=False, kind="stable")
    return found


def narrowed(table: pd.DataFrame, columns: str) -> pd.DataFrame:
    return table[[name for name in columns.split() if name in table]]


def latest(months: pd.DataFrame) -> pd.DataFrame:
    """The rows of the last month that had any data."""
    return months[months["period"] == months["period"][months["rows"] > 0].max()]
