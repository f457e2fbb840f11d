"""An estimator's X, y and weights as the engine's values. `binning.spec.meaning` says what the cells mean."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import narwhals as nw
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import issparse
from sklearn.utils import check_array

from binloom.binning.fit.counts import BAD, GOOD, NON_ZERO, OUTCOMES, UNLABELLED, Counts, Floats, Ints, Layout
from binloom.binning.fit.screen import Profile
from binloom.binning.fit.target_scale import target_scale
from binloom.binning.fit.weights import Weighting, by_weight, weighting
from binloom.binning.spec.expected import Expected
from binloom.binning.spec.float32 import decimals
from binloom.binning.spec.inputs import fold
from binloom.binning.spec.meaning import Cells, Meaning, Stored, interpret
from binloom.binning.spec.numerals import Marks
from binloom.binning.spec.values import level_text
from binloom.errors import InputError, suggest
from binloom.readers.frames import PER_SECOND, categories_of, columns_of, is_frame, to_arrow
from binloom.settings.sources import ReadOptions

Columns = dict[str, nw.Series[Any]]


@dataclass(frozen=True)
class Values:
    """A column as it was read. NaN is missing, and the values of text are places in `levels`, which is sorted."""

    meaning: Meaning
    values: Floats
    levels: tuple[str, ...] | None = None

    @classmethod
    def of(cls, meaning: Meaning, array: pa.Array) -> Self:
        """From doubles, or from levels."""
        if meaning.input.kind == "number":
            return cls(meaning, _floats(array))
        levels = pc.unique(array).drop_null().sort()
        return cls(meaning, _floats(pc.index_in(array, levels)), tuple(levels.to_pylist()))

    @cached_property
    def profile(self) -> Profile:
        profile = Profile(self.meaning.input.name, self.meaning.input.kind)
        if self.levels is None:
            profile.add(self.values)
        else:
            profile.add(self.to_arrow())
        return profile

    def to_arrow(self) -> pa.Array:
        if self.levels is None:
            return pa.array(self.values, from_pandas=True)
        places = pa.array(self.values, pa.int32(), from_pandas=True)
        return pa.DictionaryArray.from_arrays(places, pa.array(self.levels, pa.large_string()))

    def decoded(self) -> pa.Array:
        """As the readers would leave it."""
        return self.to_arrow() if self.levels is None else self.to_arrow().dictionary_decode()


def as_frame(X: Any, names_by_width: Mapping[int, Sequence[str]] | None = None, who: str = "Binner") -> Any:
    """X, or for an array a pandas frame, whose columns are named by their number or else x0, x1 and so on."""
    series = nw.from_native(X, allow_series=True, pass_through=True) if not is_frame(X) else None
    if isinstance(series, nw.Series) and series.name:
        return series.to_frame().to_native()
    if is_frame(X):
        return X
    # A list may mix numbers and text. One dimension is one column.
    array = X if issparse(X) else np.asarray(X, object if isinstance(X, list) else None)
    is_column = array.ndim == 1 and (not names_by_width or 1 in names_by_width)
    try:
        array = check_array(array[:, None] if is_column else array, dtype=None, ensure_all_finite=False)
    except (TypeError, ValueError) as error:
        advice = " Reshape your data to rows and columns." * (array.ndim == 1)
        raise InputError(str(error).splitlines()[0] + advice) from None
    # A fitted estimator keeps its training rows for edits, and nothing would tell it that an array had changed.
    frame, width = pd.DataFrame(array, copy=not names_by_width), array.shape[1]
    if names_by_width and width not in names_by_width:
        raise InputError(f"X has {width} features, but {who} is expecting {max(names_by_width)} features as input.")
    return frame.set_axis(names_by_width[width] if names_by_width else [f"x{i}" for i in range(width)], axis="columns")


def named_columns(frame: Any) -> Columns:
    columns: Columns = {}
    for name, column in columns_of(frame):
        if columns.setdefault(name, column) is not column:
            raise InputError(f"X has more than one column named {name!r}.")
    if not columns:
        raise InputError("X has no columns.")
    return columns


def find(columns: Columns, names: Sequence[str]) -> Columns:
    """The columns of these names, in any letter case."""
    folded = {fold(name): column for name, column in columns.items()}
    for name in names:
        if fold(name) not in folded:
            raise InputError(f"X has no column {name!r}.{suggest(name, columns.keys() - {*names})}")
    return {name: columns.get(name, folded[fold(name)]) for name in names}


def like(column: nw.Series[Any], arrays: Mapping[str, np.ndarray | pa.Array]) -> Any:
    """A frame of the arrays, in the column's library and with its row labels."""
    if (index := nw.maybe_get_index(column)) is not None:
        plain = {name: a if isinstance(a, np.ndarray) else a.to_pandas().array for name, a in arrays.items()}
        return pd.DataFrame(plain, index=index, copy=False)
    return nw.from_arrow(pa.table(arrays), backend=column.implementation).to_native()


def read(columns: Columns, expected: Mapping[str, Expected], options: ReadOptions) -> Iterator[tuple[str, Values]]:
    """One column at a time, since each may take a copy."""
    stored = [_stored(name, columns[name], known) for name, known in expected.items()]
    meanings = interpret([cells for cells, _ in stored], options.missing, Marks(options.decimal))
    for (cells, rows), meaning in zip(stored, meanings, strict=True):
        yield cells.name, _values(cells, rows, meaning)


def _stored(name: str, column: nw.Series[Any], expected: Expected) -> tuple[Cells, Any]:
    """The column's cells, and its rows: as they are stored, or as places among the texts with -1 for missing."""
    if expected.kind != "text" and _is_plain(column):
        return Cells(name, expected, "number"), column.to_numpy()
    array = to_arrow(column)
    if pa.types.is_duration(array.type):
        array = pa.array(_floats(array.cast(pa.int64())) / PER_SECOND[array.type.unit] / 86400, from_pandas=True)
    cells = Cells(name, expected, _how_stored(array.type), categories=categories_of(column))
    if not cells.needs_texts:
        return cells, array
    encoded = (
        array.dictionary_encode()
        if array.null_count < len(array)
        else pa.nulls(len(array), pa.string()).dictionary_encode()
    )
    places = encoded.indices.fill_null(-1).to_numpy()
    rows = np.bincount(places + 1, minlength=len(encoded.dictionary) + 1)[1:]
    return replace(cells, texts=_texts(encoded.dictionary), rows=rows), places


def _is_plain(column: nw.Series[Any]) -> bool:
    """Whether NumPy holds the column's numbers already, so that they need no copy."""
    dtype = getattr(column.to_native(), "dtype", None)
    return isinstance(dtype, np.dtype) and (dtype.kind in "iu" or dtype == np.float64)


def _how_stored(type_: pa.DataType) -> Stored:
    if pa.types.is_boolean(type_):
        return "boolean"
    if pa.types.is_date(type_) or pa.types.is_timestamp(type_):
        return "date"
    checks = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_null)
    return "number" if any(check(type_) for check in checks) else "text"


def _floats(array: pa.Array) -> Floats:
    """A float32 or a decimal means the number that it prints as."""
    if array.type == pa.float32():
        return decimals(array.to_numpy(zero_copy_only=False))
    exact = array.cast(pa.string()) if pa.types.is_decimal(array.type) else array
    return exact.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)


def _texts(cells: pa.Array) -> pa.Array:
    """Distinct cells as they print, as `as_text` in `read/cells.sql` gives them."""
    if pa.types.is_floating(cells.type):
        return pa.array([repr(number + 0.0) for number in _floats(cells).tolist()])
    if pa.types.is_decimal(cells.type):
        return pa.array([f"{number.normalize():f}" for number in cells.to_pylist()])
    if pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type):
        return cells
    return pa.array(map(_printed, cells.to_pylist()), pa.string())


def _printed(cell: object) -> str:
    """Bytes are UTF-8 text or, failing that, hexadecimal digits, as the readers take them."""
    if not isinstance(cell, bytes):
        return str(cell)
    try:
        return cell.decode()
    except UnicodeDecodeError:
        return cell.hex().upper()


def _values(cells: Cells, rows: Any, meaning: Meaning) -> Values:
    if meaning.input.kind == "date":
        return Values(meaning, np.zeros(len(rows)))
    if meaning.input.kind == "text":
        distinct = Values.of(meaning, pa.array(meaning.levels(cells.texts), pa.large_string()))
        return replace(distinct, values=np.append(distinct.values, np.nan)[rows])
    if cells.texts is not None:
        values = np.append(meaning.numbers(cells.texts), np.nan)[rows]
    else:
        values = rows.astype(np.float64, copy=False) if isinstance(rows, np.ndarray) else _floats(rows)
    if meaning.missing_numbers:
        values = np.where(np.isin(values, meaning.missing_numbers), np.nan, values)
    if meaning.may_lack_percent:
        meaning.check_fractions(np.fmax.reduce(np.abs(values[~np.isin(values, meaning.codes)]), initial=0))
    return Values(meaning, values)


@dataclass(frozen=True)
class Outcomes:
    """What the rows of every variable share: their months, outcomes and weights. `cells` are as in `Counts`."""

    cells: Ints
    units: Floats | None
    layout: Layout
    #: A continuous target, and its terms.
    target: Floats | None = None
    terms: Floats | None = None

    def counts(self, name: str, values: Floats, levels: tuple[str, ...] | None) -> Counts:
        return Counts(name, values, self.cells, None, self.units, levels, self.layout, self.terms)


def target(y: Any, sample_weight: Any, period: Any, column: nw.Series[Any], is_continuous: bool) -> Outcomes:
    """`column` is any of X's, for its length and its row labels."""
    if y is None:
        raise InputError("The estimator requires y to be passed, but the target y is None.")
    y, units, scheme = _vector(y, "y", column), None, Weighting()
    outcomes = np.where(np.isnan(y), UNLABELLED, y != 0).astype(np.int8) if is_continuous else _outcomes(y)
    if sample_weight is not None:
        weights = _vector(sample_weight, "sample_weight", column).astype(np.float64, copy=False)
        if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
            raise InputError("sample_weight must be finite and not negative, and its weights not all zero.")
        scheme = weighting(*by_weight(weights, outcomes * (outcomes != NON_ZERO) if is_continuous else outcomes))
        units = scheme.units(weights)
    cells, layout = outcomes, Layout(weighting=scheme)
    if period is not None:
        places, months = _months(aligned(period, "period", column))
        cells, layout = places * OUTCOMES + outcomes, layout.sliced(months)
    if not is_continuous:
        return Outcomes(cells, units, layout)
    if not np.fmin.reduce(y := y.astype(np.float64)) < np.fmax.reduce(y):
        raise InputError("y has one value in all its rows, or none, so there is nothing to explain.")
    scale = target_scale(y, units)
    return Outcomes(cells, units, layout.model_copy(update={"scale": scale}), y, scale.terms(y, units))


def _months(dates: np.ndarray) -> tuple[Ints, tuple[str, ...]]:
    """Each row's place among the months, and their names."""
    places, distinct = pd.factorize(dates)
    found = [re.match(r"((?:19|20)\d\d)[-/]?(0[1-9]|1[0-2])", str(date)) for date in distinct]
    if places.min() < 0 or not all(found):
        raise InputError("period must have a date or a month, such as 2026-03, in every row. Use pandas.to_datetime.")
    months, ranks = np.unique([f"{month[1]}-{month[2]}" for month in found if month], return_inverse=True)
    return ranks[places], tuple(months.tolist())


def aligned(data: Any, name: str, column: nw.Series[Any]) -> np.ndarray:
    """The data as an array with an item for each of the column's rows."""
    vector, rows = np.asarray(data), len(column)
    if vector.shape not in ((rows,), (rows, 1)):
        raise InputError(f"{name} must have one value for each of the {rows:,} rows of X.")
    ours, theirs = nw.maybe_get_index(column), getattr(data, "index", None)
    if (
        ours is not None
        and isinstance(theirs, pd.Index)
        and not ours.equals(theirs)
        and ours.isin(theirs).all()
        and theirs.isin(ours).all()
    ):
        advice = f"Give {name}.loc[X.index], or {name}.to_numpy() if they do belong together by position."
        raise InputError(f"X and {name} have the same row labels in another order. {advice}")
    return vector.ravel()


def _vector(data: Any, name: str, column: nw.Series[Any]) -> np.ndarray:
    if (vector := aligned(data, name, column)).dtype.kind in "biu":
        return vector
    try:
        flat = pd.Series(vector)
        return _floats(pa.array(flat if vector.dtype.kind == "f" else flat.astype("Float64")))
    except TypeError, ValueError:
        found = ", ".join(map(str, pd.unique(vector)[:5]))
        raise InputError(f"{name} must be numbers, but holds {found}.") from None


def _outcomes(y: np.ndarray) -> Ints:
    bad = y == BAD
    bads, goods = np.count_nonzero(bad), np.count_nonzero(y == GOOD)
    outcomes = bad.view(np.int8)
    if bads + goods < len(y):
        outcomes[np.isnan(y)] = UNLABELLED
        if len(stray := y[(outcomes == GOOD) & (y != GOOD)]):
            advice = ' For an amount or a fraction, use Binner(target="continuous").' * (len(pd.unique(y)) > 2)
            raise InputError(f"y must be 1 for bad, 0 for good or missing, but holds {level_text(stray[0])}.{advice}")
    if not (bads and goods):
        raise InputError(f"y has only one class: {goods:,} goods (0) and {bads:,} bads (1).")
    return outcomes
