"""The columns of any library's data frame, as Arrow arrays of plain types. Flows and estimators share this."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import narwhals as nw
import pandas as pd
import pyarrow as pa

from binloom.errors import InputError

PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


def is_frame(data: object) -> bool:
    return isinstance(data, pd.DataFrame) or isinstance(_wrapped(data), nw.DataFrame | nw.LazyFrame)


def _wrapped(data: Any) -> Any:
    return nw.from_native(data, pass_through=True)


def collected(frame: Any) -> Any:
    """The frame, with its rows in memory if it was lazy."""
    lazy = not isinstance(frame, pd.DataFrame) and isinstance(_wrapped(frame), nw.LazyFrame)
    return _wrapped(frame).collect().to_native() if lazy else frame


def columns_of(frame: Any) -> Iterator[tuple[str, nw.Series[Any]]]:
    if isinstance(frame, pd.DataFrame) and not frame.columns.is_unique:
        # Narwhals refuses repeated names, which matter only if that column is read.
        return ((str(name), nw.from_native(column, series_only=True)) for name, column in frame.items())
    try:
        return ((str(column.name), column) for column in _wrapped(collected(frame)).iter_columns())
    except nw.exceptions.DuplicateError:
        raise InputError("The data frame has two columns of one name. Rename one.") from None


def to_arrow(column: nw.Series[Any]) -> pa.Array:
    """What has no plain type is read as it prints: lists, periods, intervals, and objects of several kinds."""
    native = column.to_native()
    if isinstance(native.dtype if isinstance(native, pd.Series) else None, pd.SparseDtype):
        column = nw.from_native(native.sparse.to_dense(), series_only=True)
    with suppress(pa.ArrowException, OverflowError, TypeError):
        array = plain(pa.chunked_array(pa.table({"cells": column.to_arrow()})[0]).combine_chunks())
        # Of Python's datetimes, each has its own time zone. Arrow would give them all the first one's.
        if not pa.types.is_nested(array.type) and not (column.dtype == nw.Object and getattr(array.type, "tz", None)):
            return array
    return pa.array(pd.Series(column.to_list(), dtype=object).map(str, na_action="ignore"), pa.string())


def categories_of(column: nw.Series[Any]) -> pa.Array | None:
    """The levels of an ordered categorical or an enum, lowest first, if they are text."""
    if not nw.is_ordered_categorical(column):
        return None
    native = column.to_native()
    if isinstance(native, pd.Series) and isinstance(native.dtype, pd.CategoricalDtype):
        listed = to_arrow(nw.from_native(pd.Series(native.cat.categories), series_only=True))
    elif isinstance(column.dtype, nw.Enum):
        listed = pa.array(column.dtype.categories)
    else:
        listed = pa.table({"cells": column.to_arrow()})[0].combine_chunks().dictionary
    return listed if pa.types.is_string(listed.type) or pa.types.is_large_string(listed.type) else None


def is_printed(type_: pa.DataType) -> bool:
    """Whether DuckDB lacks a type, so that its values are read as they print: float16, periods and intervals."""
    return type_ == pa.float16() or getattr(type_, "extension_name", "").startswith("pandas.")


def plain(array: pa.Array) -> pa.Array:
    """An array with no dictionary, and of a type that DuckDB has."""
    if pa.types.is_dictionary(array.type):
        return plain(array.dictionary).take(array.indices)
    if is_printed(array.type) or pa.types.is_decimal256(array.type):
        printed = pa.array(array.to_pandas().astype("string").to_numpy(na_value=None), pa.string())
        return printed if isinstance(array.type, pa.BaseExtensionType) else printed.cast(pa.float64())
    return array.cast(pa.large_string()) if pa.types.is_string_view(array.type) else array
