"""Every stored table, in reading order: what a row is, its columns, and which of them people see."""

from binloom.binning.tables.table import Table

_BINS = {
    "stored": "variable bin kind label lower upper obs obs_share cum_obs cum_obs_share good good_share cum_good"
    " cum_good_share bad bad_share cum_bad cum_bad_share bad_rate:bin lift head_lift tail_lift head_odds tail_odds"
    " woe observed_woe iv:bin ks:bin weighted_obs weighted_good weighted_bad rows share",
    "terminal": "label obs obs_share bad bad_rate lift head_lift tail_lift woe iv",
}
_BINS_REPORT = (
    "label obs obs_share bad bad_rate lift woe iv ks head_lift tail_lift head_odds tail_odds cum_obs cum_obs_share"
    " good good_share cum_good cum_good_share bad_share cum_bad cum_bad_share observed_woe weighted_obs weighted_good"
    " weighted_bad"
)
_MONTHS = {
    "stored": "variable period rows psi status:month reason:month psi_p psi_status labelled bad_rate iv ks woe_drift"
    " woe_drift_p inner_drift inner_drift_p reversals reversal_p",
    "terminal": "variable period rows psi status bad_rate iv ks woe_drift reason",
    "report": "variable period status rows labelled psi psi_p bad_rate iv ks woe_drift inner_drift reason",
}
_MONTH_BINS = {
    "stored": "variable period bin label rows share reference_share psi:bin good bad bad_rate bad_rate_lower"
    " bad_rate_upper woe observed_woe reversal_p:bin effective_rows effective_good effective_bad",
    "terminal": "variable period label share reference_share psi bad_rate woe observed_woe reversal_p",
    "report": "variable period bin label rows share reference_share psi bad bad_rate bad_rate_lower bad_rate_upper",
}
_BASELINE = {"stored": "variable lower good:effective bad:effective rows:effective", "report": ""}
_GRADES = (
    "grade max_pd cut_off:grade share goods:effective bads:effective predicted bad_rate bad_rate_lower bad_rate_upper"
    " over_p"
)
_HITS = "hits hit_share goods bads bad_rate lift lift_lower odds_ratio goods_per_bad"

TABLES = {
    "variables": Table(
        "Variables",
        "column of the data, highest IV first",
        "variable status:variable reason:variable decision type method iv ks gini trend bins missing_share top_share"
        " noise_floor noise leakage description cause leaks later_gain later_p",
        terminal="variable status decision iv noise_floor gini bins trend missing_share reason leakage",
        report="variable status iv ks gini bins trend missing_share top_share noise_floor type method decision reason"
        " leakage description",
    ),
    "bins": Table(
        "Bins",
        "bin, but for special, missing and unseen bins with no rows",
        note="Training rows with an outcome. A range holds its lower edge and not its upper.",
        report=f"variable {_BINS_REPORT}",
        **_BINS,
    ),
    "search": Table(
        "Search",
        "scheme that quantile_search tried",
        "variable base bins:scheme iv chosen discarded",
        "Every scheme that the search tried, with its IV or why it was discarded.",
    ),
    "changes": Table(
        "Changes",
        "variable, against the parent version",
        "variable change edges_before edges_after rows_moved mean_woe_shift max_woe_shift reason:change",
        "What became of each variable's bins and WOE.",
        report="variable change edges_before edges_after reason rows_moved mean_woe_shift max_woe_shift",
    ),
    "scorecard_changes": Table(
        "Scorecard changes",
        "variable in this version's scorecard or the parent's",
        "variable change:card reason:change span_before span_after",
        "The variables that came in, went out or stayed. A span is a variable's highest points less its lowest.",
    ),
    "point_changes": Table(
        "Point changes",
        "bin, old or new, of a variable whose points differ from the parent version's",
        "variable label points_before points_after points_shift net_shift",
        "All of a variable's points move together when others come or go. Only the net shift changes who ranks higher.",
    ),
    "rule_changes": Table(
        "Rule changes",
        "rule in this version's rule set or the parent's",
        "rule change:rule reason:change rule_before rule_after",
        "The rules that reject: your live ones, and those that the rule set takes.",
    ),
    "manual_changes": Table(
        "Manual changes",
        "setting that overrides a variable's automatic bins",
        "variable setting manual automatic iv automatic_iv flags note",
        "Each beside what the variable's method would have made of the same rows.",
    ),
    "periods": Table(
        "Stability", "variable and month", note="Each month of the training window against the whole window.", **_MONTHS
    ),
    "period_bins": Table("Bins by month", "bin and month of the training window", **_MONTH_BINS),
    "monitoring": Table(
        "Monitoring", "variable and month", note="Each monitored month against the training rows.", **_MONTHS
    ),
    "monitoring_bins": Table("Bins by monitored month", "bin and monitored month", **_MONTH_BINS),
    "monitoring_findings": Table(
        "Findings",
        "finding as of each month that was judged, the worst first",
        "period level kind:finding name title advice since size worse_at reference",
        "What the monitor found as of each month. Only an alert needs action.",
        terminal="period level name title",
        report="period level name title since",
    ),
    "monitoring_months": Table(
        "Months",
        "monitored month",
        "period rows offered repeats due labelled offered_labelled goods:effective bads:effective expected_bads",
        "The volume and the outcomes of each month.",
        terminal="period rows offered repeats labelled bads expected_bads",
        report="period rows offered repeats labelled bads expected_bads",
    ),
    "monitoring_constants": Table(
        "Constants by month",
        "column that was constant in training, and monitored month",
        "variable period other_share",
        report="",
    ),
    "baseline": Table("Baseline", "part of a bin, with the training counts that monitor compares with", **_BASELINE),
    "rules": Table(
        "Rules",
        "candidate rule, with figures of all rows unless they say held-out",
        f"rule variable condition words status:rule reason:rule {_HITS} held_out_hits held_out_bads held_out_lift"
        " held_out_lift_lower amount_lift in_set",
        "Every candidate. A rule is confirmed only if it holds on rows that played no part in choosing it.",
        terminal="condition status hits hit_share bads bad_rate lift lift_lower amount_lift in_set reason",
        report="rule words status reason in_set hits hit_share bads bad_rate lift lift_lower held_out_lift"
        " amount_lift odds_ratio goods_per_bad condition",
    ),
    "live_rules": Table("Live rules", "rule of your own", f"rule {_HITS}", "Each rule that is in force, on its own."),
    "waterfall": Table(
        "Rule set",
        "step of the rule set",
        "step rule kind:step added_hits added_bads added_lift approval_rate bad_rate:approved",
        "What each rule adds to those before it, and the approval and bad rates that are left.",
    ),
    "overlap": Table(
        "Rule overlap",
        "ordered pair of live or confirmed rules",
        "rule other hits:both overlap_share",
        "The rows that two rules both reject, as a share of the first one's hits.",
    ),
    "monitoring_rules": Table(
        "Rules by month",
        "rule and monitored month",
        f"rule period evidence {_HITS}",
        "A live rule's hits never become loans, so “no evidence” does not mean no risk.",
        report="rule period evidence hits hit_share bads bad_rate lift lift_lower",
    ),
    "scorecard": Table(
        "Scorecard",
        "bin of a variable in the score",
        "variable bin label woe:card coefficient std_error points against_average share unshrunk_woe",
        "A row's score is the sum of its bins' points. A bin under its variable's average can be a reason.",
        terminal="variable label share woe points against_average",
        report="variable label share woe coefficient points against_average",
    ),
    "coefficients": Table(
        "Coefficients",
        "variable in the model, after one for the intercept",
        "variable coefficient std_error p_value reliance vif",
        "The regression on the binned variables. Reliance is each variable's share of the model's spread.",
    ),
    "interactions": Table(
        "Interactions",
        "interaction in the scorecard",
        "variable line points share:corner p_value:interaction",
        "Points that are added where two conditions hold. Each was found on half of the rows, and held on the rest.",
        terminal="line share p_value",
        report="line share p_value variable",
    ),
    "selection": Table(
        "Selection",
        "variable",
        "variable selected reason:selection cause",
        "Why each variable is in the model, or is not.",
        terminal="variable selected reason",
        report="variable selected reason",
    ),
    "performance": Table(
        "Performance",
        "sample",
        "sample rows:labelled gini ks gini_lower gini_upper ks_lower ks_upper bads:effective bad_rate predicted"
        " calibration_p held_out basis",
        "Gini and KS with their 95% intervals, and the bad rate against the one that the score predicts.",
        terminal="sample rows gini gini_lower gini_upper ks ks_lower ks_upper bad_rate predicted held_out",
        report="sample rows gini gini_lower gini_upper ks ks_lower ks_upper bad_rate predicted calibration_p basis",
    ),
    "cautions": Table(
        "Cautions",
        "thing that a validator should know of the model",
        "subject caution",
        "The model keeps every limit, but these deserve a look.",
        report="caution",
    ),
    "samples": Table(
        "Variables by sample",
        "variable and sample",
        "variable sample rows psi iv gini",
        "Each variable on the training bins, in rows that nothing was fitted on.",
    ),
    "grades": Table(
        "Grades",
        "sample and grade",
        f"sample {_GRADES}",
        "The master scale. A small p-value says that a grade has more bads than its highest PD allows.",
    ),
    "comparison": Table(
        "Against the champion",
        "scorecard",
        "model rows:labelled gini ks cut_off saw_rows approval_rate months",
        "On the same held-out rows. The challenger's Gini and KS are of a refit without them, but not its cut-off.",
    ),
    "swap": Table(
        "Swap set",
        "pair of verdicts from the champion and the challenger",
        "group rows share bad_rate",
        "The two published scorecards at their cut-offs. The challenger was fitted on these rows, which flatters it.",
    ),
    "score_bands": Table(
        "Score bands", "score decile", note="Bands of near-equal size, lowest first.", report=_BINS_REPORT, **_BINS
    ),
    "score_baseline": Table("Score baseline", "score decile, with its training counts", **_BASELINE),
    "calibration": Table(
        "Calibration",
        "sample and score decile",
        "sample band share:labelled predicted bad_rate bad_rate_lower bad_rate_upper",
    ),
    "cutoffs": Table(
        "Cut-offs",
        "sample and cut-off, in steps of 5% of approvals",
        "sample cut_off approval_rate bad_rate:approved bads_rejected",
        "The book that is left when every score at or over the cut-off is approved.",
    ),
    "monitoring_score": Table(
        "Score by month",
        "monitored month",
        "period rows psi psi_p status:month bad_rate predicted gini gini_error",
        "Bad rate and Gini wait for the outcomes.",
        report="period rows psi bad_rate predicted gini gini_error",
    ),
    "monitoring_calibration": Table(
        "Score bands by month",
        "score decile and monitored month with outcomes",
        "period band share:labelled predicted bad_rate bad_rate_lower bad_rate_upper goods:effective bads:effective"
        " expected_bads",
        "Actual against expected bads in each band of the score.",
        report="period band share bads expected_bads bad_rate predicted",
    ),
    "monitoring_grades": Table(
        "Grades by month",
        "grade and monitored month",
        f"period {_GRADES}",
        "Each grade's share of applicants and, once there are outcomes, its bad rate against its highest PD.",
        report="period grade max_pd share bads predicted bad_rate over_p",
    ),
    "monitoring_shift": Table("Score shift", "variable and monitored month", "variable period shift shift_share"),
    "checks": Table(
        "Data checks",
        "data check",
        "check column passed severity bad_rows finding",
        "A version is published only if every critical check passes.",
        report="check column passed severity finding",
    ),
    "scoring_log": Table(
        "Scoring log",
        "scored file, of any version, the earliest first",
        "scored_at who version spec_hash data out output rows:scored unseen_rows far_rows out_of_scope_rows",
        terminal="scored_at version data rows unseen_rows out_of_scope_rows",
        report="",
    ),
}
