"""A pandas column as the engine's values, by the rules that the readers apply to files."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from binloom.binning.fit.counts import BAD, GOOD, UNLABELLED, Counts, Floats, Ints, Layout, locate
from binloom.binning.fit.screen import Profile
from binloom.binning.fit.weights import by_weight, weighting
from binloom.binning.options import Options
from binloom.binning.spec import Variable
from binloom.binning.spec.float32 import decimals
from binloom.binning.spec.values import MISSING_WORDS, code_number, level_text, na_is_level
from binloom.errors import InputError
from binloom.readers.dates import TELLING_SHAPES
from binloom.readers.meaning import surveyed_kind
from binloom.readers.survey import Survey

_NUMBER = re.compile(r"[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf(inity)?)", re.ASCII | re.IGNORECASE)
_ZERO_LED = re.compile(r"0\d+")
_DATE = re.compile(rf"({TELLING_SHAPES})([t :,]+\d\d?:\d\d.*)?", re.IGNORECASE)
_KINDS = {"numeric": "number", "categorical": "text"}


@dataclass(frozen=True)
class Outcomes:
    """What the rows of every variable share: their outcomes and weights."""

    outcomes: Ints
    units: Floats | None
    layout: Layout

    def counts(self, name: str, values: Floats, levels: tuple[str, ...] | None) -> Counts:
        return Counts(name, values, self.outcomes, units=self.units, levels=levels, layout=self.layout)


def columns(X: Any, fitted: list[str] | None = None) -> dict[str, pd.Series]:
    """X's columns by name. Those of an array are x0, x1 and so on, or else stand for the `fitted` ones."""
    if isinstance(X, pd.Series) and X.name is not None:
        X = X.to_frame()
    if not isinstance(X, pd.DataFrame):
        X = np.asarray(X, object if isinstance(X, list) else None)  # a list may mix numbers and text
        if X.ndim not in (1, 2):
            raise InputError("X must be a DataFrame, a Series, or a dense array of one or two dimensions.")
        X = pd.DataFrame(X, copy=False)
        if fitted and len(fitted) != X.shape[1]:
            raise InputError(f"X has {X.shape[1]} columns, but the Binner was fitted on {len(fitted)}.")
        X.columns = fitted or [f"x{place}" for place in range(X.shape[1])]
    named = {str(name): column for name, column in X.items()}
    if len(named) < X.shape[1]:
        names = [str(name) for name in X.columns]
        raise InputError(f"X has more than one column named {max(names, key=names.count)!r}.")
    return named


def target(y: Any, sample_weight: Any, rows: int) -> Outcomes:
    outcomes = _outcomes(_vector(y, "y", rows))
    if sample_weight is None:
        return Outcomes(outcomes, None, Layout())
    weights = _vector(sample_weight, "sample_weight", rows).astype(np.float64, copy=False)
    if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
        raise InputError("sample_weight must be finite and not negative, and not all 0.")
    scheme = weighting(*by_weight(weights, outcomes))
    return Outcomes(outcomes, scheme.units(weights), Layout(weighting=scheme))


def _vector(data: Any, name: str, rows: int) -> np.ndarray:
    vector = np.asarray(data)
    if vector.shape not in ((rows,), (rows, 1)):
        raise InputError(f"{name} must have one value for each of the {rows:,} rows of X.")
    if vector.dtype.kind in "biu":
        return vector.ravel()
    try:
        column = pd.Series(vector.ravel())
        return _floats(column if vector.dtype.kind == "f" else column.astype("Float64"))
    except (TypeError, ValueError):
        found = ", ".join(map(str, pd.unique(vector.ravel())[:5]))
        raise InputError(f"{name} must be numbers, but holds {found}.") from None


def _outcomes(y: np.ndarray) -> Ints:
    bad = y == BAD
    bads, goods = np.count_nonzero(bad), np.count_nonzero(y == GOOD)
    outcomes = bad.view(np.int8)
    if bads + goods < len(y):
        outcomes[np.isnan(y)] = UNLABELLED
        if len(stray := y[(outcomes == GOOD) & (y != GOOD)]):
            raise InputError(f"y must be 1 for bad, 0 for good or missing, but holds {level_text(stray[0])}.")
    if not (bads and goods):
        raise InputError(f"y has only one class: {goods:,} goods (0) and {bads:,} bads (1).")
    return outcomes


def read_column(name: str, column: pd.Series, options: Options) -> tuple[Profile, Floats, tuple[str, ...] | None]:
    """A training column's profile, its values, and the levels that they index if it is categorical."""
    if column.dtype.kind in "iuf" and options.type != "categorical":
        return _number_column(name, _floats(column))
    if column.dtype.kind in "mM" and options.type is None:
        return Profile(name, "date", len(column), int(column.count())), np.empty(0), None
    places, texts = _texts(column)
    rows = np.bincount(places + 1, minlength=len(texts) + 1)[1:]
    words = {level_text(code) for code in options.special or ()}
    cells = [(t, n) for t, n in zip(texts, rows.tolist(), strict=True) if t not in words and t not in MISSING_WORDS]
    kind = _KINDS[options.type] if options.type else surveyed_kind(_survey(cells))[0]
    if kind == "number":
        return _number_column(name, _parsed(name, texts, words)[places])
    words.update(*options.groups or (), ["NA"] if na_is_level(texts) else [])
    values, levels = _indexed(texts, words)
    profile = Profile(name, "date" if kind == "date" else "text")
    profile.add(
        pa.DictionaryArray.from_arrays(
            pa.array(values[places], pa.int32(), from_pandas=True), pa.array(levels, pa.string())
        )
    )
    return profile, values[places], levels


def _survey(cells: list[tuple[str, int]]) -> Survey:
    """What the readers need to know of distinct texts, and their rows, to tell numbers from dates and words."""
    numbers = [text for text, _ in cells if _NUMBER.fullmatch(text)]
    return Survey(
        rows=sum(rows for _, rows in cells),
        numbers=len(numbers),
        zero_led=next(filter(_ZERO_LED.fullmatch, numbers), None),
        whole=not any("." in number for number in numbers),
        words=len(cells) - len(numbers),
        date_rows=sum(rows for text, rows in cells if _DATE.fullmatch(text) and not _NUMBER.fullmatch(text)),
    )


def bin_ids(variable: Variable, column: pd.Series) -> Ints:
    """The bin of each row of a column to be scored."""
    if variable.type == "categorical":
        places, texts = _texts(column)
        return locate(variable, *_indexed(texts, variable.level_bins))[places]
    if column.dtype.kind not in "iuf":
        places, texts = _texts(column)
        return locate(variable, _parsed(variable.name, texts, {*map(level_text, variable.codes)}))[places]
    marks = [*variable.cuts, *(code for code in variable.codes if isinstance(code, float))]
    return locate(variable, _floats(column, near=marks))


def _number_column(name: str, values: Floats) -> tuple[Profile, Floats, None]:
    profile = Profile(name, "number")
    profile.add(values)
    return profile, values, None


def _floats(column: pd.Series, near: list[float] | None = None) -> Floats:
    """Numbers as float64, where a float32 means the decimal that it prints as.

    Comparisons with the numbers in `near` need that decimal only for the float32 nearest to each.
    """
    plain = isinstance(column.dtype, np.dtype)
    values = column.to_numpy(np.float64) if plain else column.to_numpy(np.float64, na_value=np.nan)
    if column.dtype.kind != "f" or column.dtype.itemsize != 4:
        return values
    if near is None:
        return decimals(values.astype(np.float32))
    values = values.copy()
    with np.errstate(over="ignore"):
        for single in np.array(near, np.float32):
            values[values == single] = float(str(single))
    return values


def _texts(column: pd.Series) -> tuple[Ints, list[str]]:
    """Each row's place among the texts of the distinct cells, or -1 if it is missing."""
    if column.dtype.kind == "f":
        column = pd.Series(_floats(column))
    places, cells = pd.factorize(column.array)
    return places, [level_text(cell) for cell in cells.tolist()]


def _indexed(texts: list[str], known: Collection[str]) -> tuple[Floats, tuple[str, ...]]:
    """The place of each text among the sorted levels, and then NaN. A `known` word is never missing."""
    levels = tuple(sorted({text for text in texts if text in known or text not in MISSING_WORDS}))
    place = {level: i for i, level in enumerate(levels)}
    return np.array([*(place.get(text, np.nan) for text in texts), np.nan]), levels


def _parsed(name: str, texts: list[str], words: Collection[str]) -> Floats:
    """The number of each text, and then NaN for place -1."""

    def number(text: str) -> float:
        if text in words or _NUMBER.fullmatch(text):
            return code_number(text)
        if text in MISSING_WORDS:
            return np.nan
        advice = "Correct it, make it a special code, or fit with type: categorical."
        raise InputError(f"{name} is numeric but holds {text!r}. {advice}")

    return np.array([*map(number, texts), np.nan])
