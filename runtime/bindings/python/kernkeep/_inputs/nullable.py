"""Columns of pandas, Arrow and Polars that can hold NA. None of those is imported here."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from .._operations import Operation


def split(a: Any) -> tuple[Any, Any] | None:
    """The numbers, with 0 for NA, and which are NA. None unless it has numbers that can be NA."""
    if hasattr(type(a), "is_null") and hasattr(type(a), "filter"):  # Arrow's and Polars' columns.
        nulls = np.asarray(a.is_null())
        if not nulls.any() or (present := np.asarray(a.filter(~nulls))).dtype.kind not in "biuf":
            return None
        numbers = np.zeros(nulls.shape, present.dtype)
        numbers[~nulls] = present
        return numbers, nulls

    declared = _column_types(a)
    if all(isinstance(each, np.dtype) for each in declared):
        return None
    types = [getattr(each, "numpy_dtype", each) for each in declared]
    if not all(isinstance(each, np.dtype) and each.kind in "biuf" for each in types):
        return None
    dtype = np.result_type(*types)
    return a.to_numpy(dtype, na_value=dtype.type(0)), np.asarray(a.isna())


def _column_types(a: Any) -> list[Any]:
    if (pandas := sys.modules.get("pandas")) is None:
        return []
    if isinstance(a, pandas.DataFrame):
        return list(a.dtypes)
    columns = pandas.Series, pandas.Index, pandas.api.extensions.ExtensionArray
    return [a.dtype] if isinstance(a, columns) else []


def for_row(numbers: Any, nulls: Any, row: Operation, keywords: dict[str, Any]) -> tuple[Any, Any]:
    """What one operation reads: NaN in place of NA where that rounds nothing, and then no nulls."""
    if nulls is None or not nulls.any():
        return numbers, None
    asks_for_floats = any(np.asarray(keywords.get(n, 0)).dtype.kind == "f" for n in _EXTRA_VALUES)
    if row.yields != "truth" and (numbers.dtype.kind == "f" or asks_for_floats):
        return np.where(nulls, np.nan, numbers), None
    return numbers, nulls


_EXTRA_VALUES = ("fill", "initial")


def operations_on_nulls(row: Operation) -> list[str]:
    """Over the nulls, the first says which results they show in. A second says at which index."""
    if row.yields == "index":
        return ["any", "argmax"]
    return [row.name] if row.needs_positions else ["any"]


def show_nulls(result: Any, is_shown: Any, index: Any = None) -> Any:
    """The result as it is if each null is a NaN: the first one's index, or else missing."""
    values, mask = np.ma.getdata(result), np.ma.getmaskarray(result)
    if index is None:
        return np.ma.array(values, mask=mask | is_shown)
    values = np.where(is_shown, index, values)
    return np.ma.array(values, mask=mask & ~is_shown) if np.ma.isMaskedArray(result) else values
