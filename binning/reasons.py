"""Why the engine decided as it did. Code branches on a cause, and people read the sentence that is made from it."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Self

from binloom.errors import InputError


class Cause(StrEnum):
    """A code, which is stored and so must never change, and the pattern of its sentence."""

    sentence: str

    def __new__(cls, code: str, sentence: str = "") -> Self:
        cause = str.__new__(cls, code)
        cause._value_, cause.sentence = code, sentence
        return cause

    def reason(self, *details: object) -> Reason:
        return Reason(self, self.sentence.format(*details))

    # A column is dropped.
    ABSENT = "absent", "absent or excluded"
    DATE = "date", "a date"
    EMPTY = "empty", "empty"
    CONSTANT = "constant", "constant"
    ID_LIKE = "id_like", "id-like: {}"
    FREE_TEXT = "free_text", "free text: {}"
    PERSONAL = "personal", "its name suggests personal data: {}"
    NEAR_UNIQUE = "near_unique", "near-unique text: {}"
    ONE_CLASS = "one_class", "there are no {} rows"
    ONE_VALUE = "one_value", "the target has one value in all labelled rows"
    NO_VALUES = "no_values", "every labelled row is missing or a special code"
    TOO_FEW_ROWS = "too_few_rows", "all its values together are under {}"
    LIMITS_CONFLICT = "limits_conflict", "no bins can keep {}"
    MANUAL_BINS = "manual_bins", "in the manual bins, {}"
    CUTS_ON_TEXT = "cuts_on_text", "it holds text, so it takes groups, not cuts"
    NO_MISSING_BIN = "no_missing_bin", "missing: {} is not own, nearest, first, last, or a value that a bin holds"
    NO_SUCH_BIN = "no_such_bin", "woe names the bin {!r}, but {}"
    HALF_A_PAIR = "half_a_pair", "{} was not binned"
    # Manual bins are kept, though they break a limit.
    BREAKS_LIMIT = "breaks_limit", "manual bins: {}"
    # A variable has fewer bins than its method would give.
    ONE_BIN = "one_bin", "one bin, as {}"
    ONLY_CODES = "only_codes", "every value is missing or a special code"
    NO_SCHEME = "no_scheme", "no scheme kept the limits, so {}"
    # A variable may have been recorded after the outcome.
    OFF_DEFAULT = "off_default", "{:.0%} of the rows where {} are {}"
    ONE_SIDED = "one_sided", "{0} hold {1:.0%} of all {2}s and are {3:.1%} {2}"
    GIVES_AWAY = "gives_away", "one cut parts {:.0%} of the bads from {:.0%} of the goods"
    EXPLAINS_ALL = "explains_all", "alone, it explains {:.1%} of the target's variance"
    RATIO = "ratio", "its ratio to {} puts {:.0%} of the bads beyond all but {:.0%} of the goods"
    TWIN = "twin", "it nearly repeats {}"
    PART_OF = "part_of", "it is one of the amounts that add up to {}"
    NAMED_AFTER = "named_after", "its name is that of money received or lost on the loan itself"
    OF_ITS_HALF = "of_its_half", "in {}, {}"
    # A variable's bins were not made here.
    IMPORTED = "imported", "its bins were imported"
    # A champion's variable is recut, refreshed or kept.
    SETTINGS_CHANGED = "settings_changed", "settings changed: {}"
    TYPE_CHANGED = "type_changed", "it is now {}"
    NEW_EDGES = "new_edges", "new edges change {} {} by {:+.4f} (p = {:.2g})"
    LIMIT_BROKEN = "limit_broken", "on the old edges, {}"
    NOT_REFRESHED = "not_refreshed", "the old {0} stays, since with new {0} {1}"
    NEW_VALUES = "new_values", "{:.1%} of rows have values that the champion never saw"
    WOE_DRIFTED = "woe_drifted", "{} drifted by {:.4f} (p = {:.2g})"
    NO_OUTCOMES = "no_outcomes", "{} lacks outcomes and keeps its {}"
    LOCKED = "locked", "locked in the settings"
    STILL_FITS = "still_fits", "{} still fits, and {}"
    # A variable is in the scorecard, or is not.
    INCLUDED = "included", "included in the settings"
    INCUMBENT = "incumbent", "in the champion, and passes every test"
    QUALIFIES = "qualifies", "passes every test"
    EXCLUDED = "excluded", "excluded in the settings"
    LEAKAGE = "leakage", "suspected leakage: {}"
    NOISE = "noise", "{} {:.4f} is within the noise floor of {:.4f}"
    LOW_IV = "low_iv", "IV {:.4f} is under min_iv {:g}"
    MOSTLY_MISSING = "mostly_missing", "{:.1%} missing, over max_missing {:g}"
    LUCKY = "lucky", "{} {:.4f} could be chance, which gives up to {:.4f} among these candidates"
    UNSTABLE = "unstable", "unstable: PSI {:.2f} in {}, and {}"
    CLOCK = "clock", "a stand-in for time: {}"
    OVERFITTED = (
        "overfitted",
        "groups of its {:,} levels keep {:.0%} of their power on rows that they were not grouped on",
    )
    NEUTRAL = "neutral", "only thin bins differ from the rest, and they could by chance"
    SEPARATES = "separates", "it only sets apart bins of one class, so it has no finite coefficient; make it a rule"
    ADDS_NOTHING = "adds_nothing", "it adds too little to the others: p = {:.2g}, over max_p_value {:g}"
    DISPLACES = "displaces", "with it, {} would break a limit, and the score would gain nothing"
    UNSETTLED = (
        "unsettled",
        "it is on the edge of max_p_value {:g}: it seems to pass it, but does not once it is fitted",
    )
    NOT_LISTED = "not_listed", "not listed in `only`"
    OVERRULED = "overruled", "named in the settings, which overrules this: {}"
    CORRELATED = "correlated", "correlation {:.2f} with {}"
    HIGH_VIF = "high_vif", "it would raise a VIF to {:.1f}, over max_vif {:g}"
    NO_ROOM = "no_room", "variables that add more fill max_variables {}"
    WRONG_SIGN = "wrong_sign", "beside the others, its coefficient has the wrong sign"
    ONLY_JOINED = "only_joined", "the card uses it in {}, but it has no points of its own: {}"
    # A rule is confirmed, or is not.
    RULE_HOLDS = "rule_holds", "Lift {:.2f} on {:,} held-out hits"
    RULE_CARRIED = "rule_carried", "kept from the champion: no evidence, as its hits have too few outcomes"
    RULE_UNTESTED = "rule_untested", "no held-out evidence"
    RULE_WEAK = "rule_weak", "{}, under {:g}"
    RULE_NO_BETTER = "rule_no_better", "{} does not clearly beat the {:.2f} of one of its conditions alone"
    RULE_BY_CHANCE = "rule_by_chance", "{} could be chance, with {} tried"
    # A challenger is not promoted automatically.
    ROLLED_BACK = "rolled_back", "it was promoted before, and then rolled back"
    OTHER_CHAMPION = "other_champion", "it was not compared with the present champion"
    REDEFINES = "redefines", "it changes {}"
    LOSES_RULES = "loses_rules", "it loses the rules {}"
    OLDER_OUTCOMES = "older_outcomes", "its outcomes end earlier than the champion's, or may do"
    LOSES_VARIABLES = "loses_variables", "it loses {}"
    NEW_LEAKAGE = "new_leakage", "it newly suspects leakage in {}"
    ALERTS = "alerts", "its latest period alerts on {}"
    OPEN_ALERTS = "open_alerts", "the champion has an open alert on {}, which someone must explain first"
    OUTCOMES_TURNED = "outcomes_turned", "its outcomes are too unlike the champion's: check for swapped goods and bads"
    NOT_COMPARED = "not_compared", "it has no scorecard that could be compared with the champion's"
    NO_LATER_LOANS = "no_later_loans", "it has no outcomes that the champion was not fitted on, to compare them by"
    UNTESTED_WOE = "untested_woe", "it could not be compared with the champion on later loans, for {}"
    WORSE_WOE = "worse_woe", "its bins predict later loans worse than the champion's, for {}"
    LOWER_GINI = "lower_gini", "its Gini is {:.3f} against the champion's {:.3f}"
    LOWER_R2 = "lower_r2", "its R² is {:.3f} against the champion's {:.3f}"
    TARGET_MOVED = "target_moved", "its target is too unlike the champion's: check for a change of unit"


@dataclass(frozen=True)
class Reason:
    cause: Cause
    text: str

    def __str__(self) -> str:
        return self.text


class Action(StrEnum):
    """What a rebin does with a variable. A refresh keeps the champion's edges and estimates their WOE again."""

    NEW = "new"
    KEEP = "keep"
    REFRESH = "refresh"
    RECUT = "recut"


class RuleEvidence(StrEnum):
    """What one monitored month says about a rule."""

    HOLDS = "holds"
    NOT_SHOWN = "not shown"
    NONE = "no evidence"


class CannotBin(InputError):
    """One variable's limits cannot be met on its data. A run records the reason and goes on."""

    def __init__(self, reason: Reason) -> None:
        super().__init__(reason)
        self.reason = reason


def reason_columns(*reasons: Reason) -> dict[str, str]:
    """A table's `reason`, which has every sentence, and its `cause`, which is the code of the first."""
    return {"reason": "; ".join(map(str, reasons)), "cause": reasons[0].cause.value if reasons else ""}
