"""The tables that have other columns where the target is continuous. Each has a column that its namesake lacks."""

from binloom.binning.tables.catalog import TABLES
from binloom.binning.tables.table import Table


def _variant(name: str, stored: str, note: str | None = None, title: str = "", row: str = "", **shown: str) -> Table:
    usual = TABLES[name]
    return Table(title or usual.title, row or usual.row, stored, usual.note if note is None else note, **shown)


_BINS = {
    "stored": "variable bin kind label lower upper obs obs_share mean mean_lower mean_upper deviation zero_share"
    " explained:bin spec_mean weighted_obs rows share",
    "terminal": "label obs obs_share mean deviation zero_share explained spec_mean",
}
_BINS_REPORT = "label obs obs_share mean mean_lower mean_upper deviation zero_share explained spec_mean weighted_obs"
_MONTHS = {
    "stored": "variable period rows psi status:month reason:month psi_p psi_status labelled mean explained mean_drift"
    " mean_drift_p inner_drift inner_drift_p reversals:mean reversal_p",
    "terminal": "variable period rows psi status mean explained mean_drift reason",
    "report": "variable period status rows labelled psi psi_p mean explained mean_drift inner_drift reason",
}
_MONTH_BINS = {
    "stored": "variable period bin label rows share reference_share psi:bin obs mean mean_lower mean_upper deviation"
    " zero_share spec_mean reversal_p:bin effective_rows effective_obs",
    "terminal": "variable period label share reference_share psi mean spec_mean reversal_p",
    "report": "variable period bin label rows share reference_share psi obs mean mean_lower mean_upper zero_share",
}
_BASELINE = {"stored": "variable lower zeros non_zeros rows:effective mean:capped deviation", "report": ""}
_BANDS = "band:prediction share:labelled predicted_mean mean mean_lower mean_upper effective_obs error_deviation"
_SHOWN_BANDS = "band share predicted_mean mean mean_lower mean_upper"

_VARIANTS = {
    "variables": {
        "stored": "variable status:variable reason:variable decision type method explained capped_explained trend:mean"
        " bins missing_share top_share noise_floor:share noise:share leakage description cause leaks later_gain:share"
        " later_p",
        "row": "column of the data, the one that explains most first",
        "terminal": "variable status decision explained capped_explained noise_floor bins trend missing_share reason"
        " leakage",
        "report": "variable status explained capped_explained bins trend missing_share top_share noise_floor type"
        " method decision reason leakage description",
    },
    "bins": {**_BINS, "report": f"variable {_BINS_REPORT}"},
    "search": {
        "stored": "variable base bins:scheme explained chosen discarded",
        "note": "Every scheme that the search tried, with what it explains or why it was discarded.",
    },
    "changes": {
        "stored": "variable change:mean edges_before edges_after rows_moved average_shift largest_shift reason:change",
        "note": "What became of each variable's bins and means.",
        "report": "variable change edges_before edges_after reason rows_moved average_shift largest_shift",
    },
    "scorecard_changes": {
        "stored": "variable change:model reason:change range_before range_after",
        "title": "Model changes",
        "row": "variable in this version's model or the parent's",
        "note": "The variables that came in, went out or stayed.",
    },
    "point_changes": {
        "stored": "variable label effect_before effect_after effect_shift net_shift:effect",
        "title": "Effect changes",
        "row": "bin, old or new, of a variable whose effects differ from the parent version's",
        "note": "The net shift leaves out what all of a variable's bins gained or lost alike.",
    },
    "manual_changes": {"stored": "variable setting manual automatic explained automatic_explained flags note"},
    "periods": _MONTHS,
    "period_bins": _MONTH_BINS,
    "monitoring": _MONTHS,
    "monitoring_bins": _MONTH_BINS,
    "monitoring_months": {
        "stored": "period rows offered repeats due labelled offered_labelled zeros non_zeros expected_non_zeros mean"
        " predicted_mean error_deviation",
        "terminal": "period rows offered repeats labelled mean predicted_mean",
        "report": "period rows offered repeats labelled mean predicted_mean",
    },
    "baseline": _BASELINE,
    "scorecard": {
        "stored": "variable bin label mean:model coefficient std_error effect share",
        "title": "Model",
        "row": "bin of a variable in the model",
        "note": "A row's prediction is the intercept plus its bins' effects. For a fraction, that sum is its log-odds.",
        "terminal": "variable label share mean effect",
        "report": "variable label share mean coefficient effect",
    },
    "performance": {
        "stored": "sample rows:labelled r2 capped_r2 rank_correlation rank_lower rank_upper rmse mean predicted_mean"
        " calibration_p:mean held_out basis",
        "note": "How much the model explains, how well it ranks, and the mean against the one that it predicts.",
        "terminal": "sample rows r2 capped_r2 rank_correlation rank_lower rank_upper rmse mean predicted_mean held_out",
        "report": "sample rows r2 capped_r2 rank_correlation rank_lower rank_upper rmse mean predicted_mean"
        " calibration_p basis",
    },
    "samples": {"stored": "variable sample rows psi explained"},
    "comparison": {
        "stored": "model rows:labelled r2 rank_correlation saw_rows months",
        "row": "model",
        "note": "On the same held-out rows, with any outliers capped. The challenger is a refit without them.",
    },
    "score_bands": {**_BINS, "title": "Prediction bands", "row": "decile of the prediction", "report": _BINS_REPORT},
    "score_baseline": {
        **_BASELINE,
        "title": "Prediction baseline",
        "row": "decile of the prediction, with its training counts",
    },
    "calibration": {
        "stored": f"sample {_BANDS}",
        "row": "sample and decile of the prediction",
        "note": "Predicted against actual, in bands of the training rows' predictions.",
        "terminal": f"sample {_SHOWN_BANDS}",
        "report": f"sample {_SHOWN_BANDS}",
    },
    "monitoring_score": {
        "stored": "period rows psi psi_p status:month mean predicted_mean r2 rank_correlation",
        "title": "Prediction by month",
        "note": "The mean, R² and rank correlation wait for the outcomes.",
        "report": "period rows psi mean predicted_mean r2 rank_correlation",
    },
    "monitoring_calibration": {
        "stored": f"period {_BANDS}",
        "title": "Prediction bands by month",
        "row": "decile of the prediction and monitored month with outcomes",
        "note": "Predicted against actual in each band.",
        "terminal": f"period {_SHOWN_BANDS}",
        "report": f"period {_SHOWN_BANDS}",
    },
    "monitoring_shift": {"stored": "variable period effect_shift:month shift_share", "title": "Prediction shift"},
}
CONTINUOUS = {name: _variant(name, **keys) for name, keys in _VARIANTS.items()}
