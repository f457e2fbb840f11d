"""How a variable is binned. The command line imports this, so it imports no NumPy."""

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, FiniteFloat

from binloom.binning.spec import VariableType, WoeSign
from binloom.binning.spec.expected import Expected
from binloom.binning.spec.inputs import Kind, Spelling
from binloom.binning.spec.names import joined_name
from binloom.binning.spec.values import code_number, level_text
from binloom.errors import InputError, suggest
from binloom.model import Model

Trend = Literal["auto", "ascending", "descending", "monotonic", "peak", "valley", "none"]
ZeroCount = Literal["smooth", "add_one"]

_KINDS: dict[str | None, Kind] = {"numeric": "number", "categorical": "text"}
_LIMITS = {"max_bins": 10, "min_share": 0.05, "min_goods": None, "min_bads": None, "trend": "none"}
_EXACT_LIMITS = dict.fromkeys(["min_bins", "max_share", "min_gap", "max_p_value", "pinned", "stable_trend"])

#: The registry: each method's own keys, with their defaults. Its code is `cuts` in methods/<name>.py.
METHODS: dict[str, dict[str, Any]] = {
    "optimal": _LIMITS | _EXACT_LIMITS | {"min_share": 0.01, "trend": "auto", "penalty": 1.0},
    "quantile_search": _LIMITS | {"min_share": 0.005, "candidates": None},
    "head_tail": {"max_bins": 16, "edge_share": 0.05, "fine_share": 0.01},
    "chi_merge": _LIMITS | {"max_p_value": None},
    "tree": _LIMITS | {"criterion": "gini"},
    "best_ks": _LIMITS,
    "mdlp": _LIMITS,
    "equal_frequency": {"max_bins": 10, "min_share": None},
    "equal_width": {"max_bins": 10, "min_share": None},
    "kmeans": {"max_bins": 10, "min_share": None},
    "manual": dict.fromkeys([*_LIMITS, "cuts", "groups"]),
}

#: The keys that every method takes.
SHARED: dict[str, Any] = {
    "type": None,
    "order": None,
    "special": (),
    "missing": "own",
    "match_case": False,
    "zero_count": "smooth",
    "woe_sign": "good_over_bad",
    "description": None,
    "woe": None,
    "lock": None,
    "note": None,
}
#: The keys that take a decision away from the method.
MANUAL_KEYS = frozenset({"cuts", "groups", "woe", "lock", "note"})

#: The keys that a pair takes.
PAIR_KEYS = frozenset(
    {"max_bins", "min_bins", "min_share", "max_share", "min_goods", "min_bads", "penalty"}
    | {"zero_count", "woe_sign", "description", "lock", "note"}
)
#: The default method's defaults where a scorecard fits each bin's points, and shrinking makes finer bins safe.
FOR_JOINT = {"max_bins": 20, "min_share": 0.005, "penalty": 0.02}
#: The same for a continuous target, of which each row says more, so that finer steps show.
FOR_CONTINUOUS = {"max_bins": 20}
DEFAULT_METHOD = "optimal"
DEFAULTS = {name: {k: v for k, v in keys.items() if v is not None} for name, keys in METHODS.items()}


def _known_method(name: str) -> str:
    if name not in METHODS:
        raise ValueError(f"{name!r} is not one of {', '.join(METHODS)}.{suggest(name, METHODS)}")
    return name


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("put words such as yes, no, true and false in quotes")
    return value


def _text_keys(values: Any) -> Any:
    return {level_text(key): value for key, value in values.items()} if isinstance(values, dict) else values


Method = Annotated[str, AfterValidator(_known_method)]
Value = Annotated[FiniteFloat | str, BeforeValidator(_not_boolean)]
Level = Annotated[str, BeforeValidator(lambda level: level_text(_not_boolean(level)))]


def _two_each(pairs: Any) -> Any:
    is_listed = isinstance(pairs, list | tuple) and all(isinstance(p, list | tuple) and len(p) == 2 for p in pairs)
    if not is_listed:
        raise ValueError("list pairs of two variables, as in [[age, utilisation], [income, amount]]")
    halves = [frozenset(str(name).casefold() for name in pair) for pair in pairs]
    if len({*halves}) < len(halves) or any(len(pair) < 2 for pair in halves):
        raise ValueError("each pair is of two different variables, and is listed once")
    return [tuple(map(str, pair)) for pair in pairs]


Pairs = Annotated[tuple[tuple[str, str], ...], BeforeValidator(_two_each)]


class Pairing(Model):
    pairs: Pairs = ()

    @property
    def by_name(self) -> dict[str, tuple[str, str]]:
        return {pair_name(halves): halves for halves in self.pairs}


class Options(Model):
    """A key that is None takes the method's default. docs/methods.md explains each."""

    method: Method | None = None
    type: VariableType | None = None
    max_bins: int | None = Field(default=None, ge=1, le=100)
    min_bins: int | None = Field(default=None, ge=1, le=100)
    min_share: float | None = Field(default=None, ge=0, lt=1)
    max_share: float | None = Field(default=None, gt=0, le=1)
    min_goods: int | None = Field(default=None, ge=0)
    min_bads: int | None = Field(default=None, ge=0)
    min_gap: FiniteFloat | None = Field(default=None, ge=0)
    max_p_value: float | None = Field(default=None, gt=0, le=1)
    pinned: tuple[FiniteFloat, ...] | None = None
    trend: Trend | None = None
    stable_trend: bool | None = None
    penalty: FiniteFloat | None = Field(default=None, ge=0)
    edge_share: float | None = Field(default=None, gt=0, lt=0.5)
    fine_share: float | None = Field(default=None, ge=0.0001, lt=0.5)
    candidates: tuple[Method, ...] | None = None
    criterion: Literal["gini", "entropy"] | None = None
    cuts: tuple[FiniteFloat, ...] | None = None
    groups: tuple[Annotated[tuple[Level, ...], Field(min_length=1)], ...] | None = None
    #: The levels of an ordinal variable, lowest first.
    order: tuple[Level, ...] | None = None
    special: tuple[Value, ...] | None = None
    #: own, nearest, first, last, or the number or level whose bin missing values join.
    missing: Value | None = None
    match_case: bool | None = None
    zero_count: ZeroCount | None = None
    woe_sign: WoeSign | None = None
    description: str | None = None
    #: The WOE of single bins, each named by its id, its label, or as `missing` or `unseen`.
    woe: Annotated[dict[str, FiniteFloat], BeforeValidator(_text_keys)] | None = None
    lock: bool | None = None
    note: (
        Annotated[tuple[str, ...], BeforeValidator(lambda n: n if isinstance(n, list | tuple) else [str(n)])] | None
    ) = None

    _own_keys: frozenset[str] = frozenset()
    _automatic: Options | None = None

    @property
    def automatic(self) -> Options | None:
        """Of resolved options with manual bins or WOE, those that the variable would have without them."""
        return self._automatic and self._automatic.in_order(self.order or ())

    @property
    def is_manual(self) -> bool:
        """Whether the user chose any of its cuts, groups or WOE."""
        return bool(self.cuts or self.groups or self.pinned or self.woe)

    @property
    def own_keys(self) -> frozenset[str]:
        """Of resolved options, the keys that were set for this variable alone."""
        return self._own_keys

    def in_order(self, levels: tuple[str, ...]) -> Self:
        """With the order that the column's own type has, unless the settings give one."""
        if self.order or not levels:
            return self
        ordered = self.model_copy(update={"order": levels})
        ordered.model_fields_set.discard("order")  # the user did not give it
        return ordered

    def expected(self, levels: Iterable[str] = ()) -> Expected:
        """What these options say of a column's cells. `levels` are any others that the settings spell out."""
        words = frozenset(map(level_text, self.special or ())).union(*self.groups or (), self.order or ())
        spelling: Spelling = "same_case" if self.match_case else "any_case"
        return Expected(_KINDS.get(self.type), words=words, levels=frozenset(levels), spelling=spelling)


def resolve(common: Options, own: Options | None, name: str, is_derived: bool = False) -> Options:
    """The options of the variable `name`: its own, over the common ones, over its method's defaults."""
    if is_derived:  # the common codes are those of the source, and a difference of -9 is no code
        common = common.model_copy(update={"special": None})
    inherited, given = _given(common), _given(own or Options())
    if "woe_sign" in given:
        raise InputError(f"{name}: woe_sign holds for all variables, so set it with the common settings.")
    automatic = None
    if (inherited | given).keys() & {"cuts", "groups", "woe"}:
        automatic = resolve(
            Options.model_construct(**without_edits(inherited)), Options.model_construct(**without_edits(given)), name
        )
    if given.keys() & {"cuts", "groups"} and (inherited | given).get("lock"):
        # Its method and limits then only say what the manual bins are compared with.
        given = {key: value for key, value in given.items() if key in SHARED or key in MANUAL_KEYS}
    common_method = _method(inherited, DEFAULT_METHOD)
    method = _method(given, common_method)
    if method != common_method or given.keys() & {"cuts", "groups"}:
        inherited = {key: value for key, value in inherited.items() if key in SHARED}
    keys = inherited | given | {"method": method}
    if method == "manual" or "order" in keys:
        keys["type"] = given.get("type", "categorical" if keys.keys() & {"groups", "order"} else "numeric")
    options = Options.model_validate(SHARED | DEFAULTS[method] | keys)
    if fault := _stray_keys(keys, method) or _contradiction(options):
        raise InputError(f"{name}: {fault}")
    # `model_fields_set` then tells the keys that the user gave from the defaults.
    resolved = Options.model_construct(set(keys), **dict(options))
    resolved._own_keys, resolved._automatic = frozenset(given), automatic
    return resolved


def check_target(options: Options, is_continuous: bool, name: str) -> None:
    """Refuse the keys that mean nothing for this kind of target. `options` are as the user gave them."""
    given = _given(options)
    if not is_continuous:
        if given.get("min_gap", 0) >= 1:
            raise InputError(f"{name}: min_gap is a difference in bad rate, so it is under 1.")
        return
    needs_classes: list[str] = [key for key in ("min_goods", "min_bads", "zero_count", "woe_sign") if key in given]
    needs_classes += [f"method {m}" for m in (options.method, *(options.candidates or ())) if m in ("best_ks", "mdlp")]
    needs_classes += ["criterion"] * ("criterion" in given)
    if needs_classes:
        raise InputError(f"{name}: {needs_classes[0]} needs goods and bads, but the target is continuous. Remove it.")


def pair_name(halves: Sequence[str]) -> str:
    return joined_name(halves[0], "x", halves[1])


def resolve_pair(common: Options, own: Options | None, name: str) -> Options:
    """The options of a pair. Of the common ones it takes the limits on its bins, unless they are another method's."""
    given, inherited = _given(own or Options()), _given(common)
    if stray := given.keys() - PAIR_KEYS:
        raise InputError(f"{name}: a pair does not take {min(stray)}. It takes {', '.join(sorted(PAIR_KEYS))}.")
    usable = PAIR_KEYS if _method(inherited, DEFAULT_METHOD) == DEFAULT_METHOD else PAIR_KEYS & SHARED.keys()
    keys = {key: value for key, value in inherited.items() if key in usable}
    return resolve(Options(**keys, trend="none"), Options(**given), name)


def with_finer_bins(common: Options, is_joint: bool, is_continuous: bool) -> Options:
    """The common options, over the defaults for a joint scorecard or a continuous target."""
    finer = FOR_JOINT if is_joint else FOR_CONTINUOUS if is_continuous else {}
    is_default = _method(_given(common), DEFAULT_METHOD) == DEFAULT_METHOD
    return Options(**finer | _given(common)) if finer and is_default else common


def without_edits(keys: dict[str, Any]) -> dict[str, Any]:
    """A variable's keys, less those that spell out its bins. Beside locked cuts or groups, `missing` is one of them."""
    edits = MANUAL_KEYS | ({"missing"} if keys.get("lock") and keys.keys() & {"cuts", "groups"} else set())
    return {key: value for key, value in keys.items() if key not in edits and (key, value) != ("method", "manual")}


def _given(options: Options) -> dict[str, Any]:
    return {key: value for key in Options.model_fields if (value := getattr(options, key)) is not None}


def _method(keys: dict[str, Any], otherwise: str) -> str:
    return keys.get("method", "manual" if keys.keys() & {"cuts", "groups"} else otherwise)


def _stray_keys(keys: dict[str, Any], method: str) -> str:
    stray = ", ".join(key for key in keys if key not in {"method", *SHARED, *METHODS[method]})
    return stray and f"method {method} does not take {stray}. It takes {', '.join(METHODS[method])}."


def _contradiction(options: Options) -> str:
    for key in ("cuts", "pinned"):
        cuts = getattr(options, key) or ()
        if any(lower >= upper for lower, upper in pairwise(cuts)):
            return f"{key} must rise, with no repeats, but are {', '.join(map(level_text, cuts))}."
        if cuts and options.type == "categorical":
            return f"{key} are for numeric variables; a categorical one takes groups."
    if options.method == "manual" and (options.cuts is None) == (options.groups is None):
        return "method manual needs either cuts or groups."
    if options.order is not None and (options.type == "numeric" or len({*options.order}) < max(len(options.order), 2)):
        return "order lists two or more levels of a categorical variable, each once."
    if options.groups is not None and options.type == "numeric":
        return "groups are for categorical variables; a numeric one takes cuts."
    levels = [level for group in options.groups or () for level in group]
    levels += {level_text(code) for code in options.special or ()}
    if len(set(levels)) < len(levels):
        return f"the level {max(levels, key=levels.count)!r} is in groups twice, or is also a special code."
    if options.max_bins and (options.min_bins or 1) > options.max_bins:
        return f"min_bins {options.min_bins} is over max_bins {options.max_bins}."
    if options.max_bins and len(options.pinned or ()) >= options.max_bins:
        return f"the pinned cuts make more bins than max_bins {options.max_bins}."
    if (options.min_share or 0) > (options.max_share or 1):
        return f"min_share {options.min_share} is over max_share {options.max_share}."
    if options.method == "quantile_search" and options.max_bins == 1:
        return "quantile_search needs max_bins of 2 or more."
    if not all(math.isfinite(code_number(code)) for code in options.special or ()):
        return "NaN and infinity cannot be special codes: NaN is missing, and infinity joins an end bin."
    if barred := {"manual", "quantile_search"}.intersection(options.candidates or ()):
        return f"{min(barred)} cannot be one of the candidates."
    return ""
