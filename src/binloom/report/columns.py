"""How each column is headed and rounded, in the pages, their tooltips and the workbook alike."""

from typing import NamedTuple

from binloom.report.headings import HEADINGS


class Style(NamedTuple):
    heading: str
    #: Decimal places, or None for what is not a number.
    digits: int | None
    percent: bool


_HEADINGS = {
    "iv": "IV",
    "ks": "KS",
    "psi": "PSI",
    "woe": "WOE",
    "label": "Bin",
    "period": "Month",
    "missing_share": "Missing",
    "top_share": "Commonest value",
    "reference_share": "Training share",
    "woe_drift": "WOE drift",
    "inner_drift": "Drift inside bins",
    "psi_p": "PSI p-value",
    "p_value": "p-value",
    "mean_woe_shift": "Mean WOE shift",
    "max_woe_shift": "Max WOE shift",
    "bad_rate_lower": "95% lower bound",
    "bad_rate_upper": "95% upper bound",
    "head_lift": "Head Lift",
    "tail_lift": "Tail Lift",
    "lift_lower": "Lift, lower bound",
    "added_lift": "Added Lift",
    "amount_lift": "Lift by amount",
    "held_out_lift": "Held-out Lift",
    "words": "In words",
    "condition": "SQL",
    "cut_off": "Cut-off",
    "saw_rows": "Fitted on these rows",
    "std_error": "Standard error",
    "shift": "Points",
    "shift_share": "Share of the shift",
}
_BY_DIGITS = {
    0: "obs good bad cum_obs cum_good cum_bad rows labelled bins hits bads added_hits added_bads bad_rows step",
    2: "lift head_lift tail_lift head_odds tail_odds lift_lower added_lift amount_lift held_out_lift odds_ratio"
    " goods_per_bad points cut_off shift weighted_obs weighted_good weighted_bad",
    3: "ks gini psi woe_drift inner_drift mean_woe_shift max_woe_shift",
    4: "iv woe observed_woe noise_floor coefficient std_error p_value psi_p",
}
_DIGITS = {name: digits for digits, names in _BY_DIGITS.items() for name in names.split()}
_PERCENTS = ("share", "rate", "rate_lower", "rate_upper", "rows_moved", "reliance", "predicted", "rejected")


def style(column: str, table: str = "") -> Style:
    """Tables of bins go by the headings that analysts know."""
    known = _HEADINGS | HEADINGS if table in ("bins", "score_bands") else _HEADINGS
    percent = column.endswith(_PERCENTS)
    heading = known.get(column, column.replace("_", " ").capitalize())
    return Style(heading, 2 if percent else _DIGITS.get(column), percent)
