"""What differs with the kind of target, for all that people read: its words, and the columns that hold its figures."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from binloom.binning.tables import CONTINUOUS, TABLES, Column, Table, describe

if TYPE_CHECKING:
    from binloom.binning.spec import Scorecard, Spec


@dataclass(frozen=True)
class Wording:
    tables: Mapping[str, Table]

    # Columns
    #: The average outcome of some rows, and the one that is predicted for them.
    actual: str
    predicted: str
    #: How much a variable tells of the target.
    power: str
    #: What a bin adds to the model's total.
    contribution: str
    #: The figure by which two models are compared, and the one by which a model is followed from month to month.
    fit: str
    ranking: str
    #: The columns of short tables, which a summary or a sheet of paper has room for.
    brief_variables: str
    brief_performance: str
    brief_changes: str
    brief_bins: str

    # Words, as they stand within a sentence
    actual_name: str
    power_name: str
    fit_name: str
    #: What a bin is given, and what the bins of a variable are.
    value: str
    values: str
    contributions: str
    model: str
    #: What a variable is said to be in, or out of.
    score: str
    #: What a good model does, and what bins that stay in order keep doing.
    performs: str
    ranks: str
    #: What a row with no outcome is.
    unlabelled: str

    def rounded(self, column: str, value: float) -> str:
        return self.column(column).rounded(value)

    def column(self, name: str, table: str = "") -> Column:
        return describe(name, self.tables[table] if table else "")


OF_BINARY = Wording(
    tables=TABLES,
    actual="bad_rate",
    predicted="predicted",
    power="iv",
    contribution="points",
    fit="gini",
    ranking="gini",
    brief_variables="variable iv gini bins trend missing_share",
    brief_performance="sample rows gini gini_lower gini_upper ks bad_rate predicted",
    brief_changes="variable change iv_before iv_after iv_change rows_moved mean_woe_shift max_woe_shift reason",
    brief_bins="label obs obs_share bad bad_rate lift woe iv",
    actual_name="bad rate",
    power_name="IV",
    fit_name="Gini",
    value="WOE",
    values="WOE",
    contributions="points",
    model="scorecard",
    score="score",
    performs="ranks risk",
    ranks="ranking risk",
    unlabelled="are neither good nor bad, or too young",
)
OF_CONTINUOUS = Wording(
    tables=TABLES | CONTINUOUS,
    actual="mean",
    predicted="predicted_mean",
    power="explained",
    contribution="effect",
    fit="r2",
    ranking="rank_correlation",
    brief_variables="variable explained capped_explained noise_floor bins trend missing_share",
    brief_performance="sample rows r2 capped_r2 rank_correlation rmse mean predicted_mean",
    brief_changes="variable change explained_before explained_after explained_change rows_moved average_shift"
    " largest_shift reason",
    brief_bins="label obs obs_share mean mean_lower mean_upper deviation zero_share explained",
    actual_name="mean",
    power_name="variance explained",
    fit_name="R²",
    value="mean",
    values="means",
    contributions="effects",
    model="model",
    score="model",
    performs="predicts",
    ranks="ranking the target",
    unlabelled="have no outcome, or are too young",
)


def wording(spec: Spec) -> Wording:
    return OF_CONTINUOUS if spec.is_continuous else OF_BINARY


def model_kind(card: Scorecard) -> str:
    """How the model of a continuous target was fitted."""
    return "fractional logit" if card.link == "logit" else "least squares"
