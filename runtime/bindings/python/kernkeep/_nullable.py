"""The nullable columns of pandas, whose NA counts as NaN. Pandas is never imported here."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

from ._inputs.arrays import is_lazy, is_masked
from ._operations import call, narrowed, operations_in


def _column_types(a: Any) -> list[Any]:
    pandas = sys.modules["pandas"]
    if isinstance(a, pandas.DataFrame):
        return list(a.dtypes)
    columns = pandas.Series, pandas.Index, pandas.api.extensions.ExtensionArray
    return [a.dtype] if isinstance(a, columns) else []


def _numpy_type(column_type: Any) -> np.dtype[Any]:
    found = getattr(column_type, "numpy_dtype", column_type)
    return found if isinstance(found, np.dtype) else np.dtype(object)


def is_nullable(a: Any) -> bool:
    """Whether it is a column or a table of numbers, in which some column can hold NA."""
    types = _column_types(a)
    if all(isinstance(each, np.dtype) for each in types):
        return False
    return all(_numpy_type(each).kind in "biuf" for each in types)


def reduce_nullable(*, a: Any, op: Any, **keywords: Any) -> Any:
    """As in NumPy's conversion, a column of integers that holds NA counts as float64."""
    dtype = np.result_type(*map(_numpy_type, _column_types(a)))
    missing = np.asarray(a.isna())
    if not missing.any():
        return call(a.to_numpy(dtype), op, **keywords)
    if dtype.kind != "f" and _can_stay_integers(op, keywords):
        values = a.to_numpy(dtype, na_value=dtype.type(0))
        return call(values, op, **narrowed(keywords, ~missing))
    return call(a.to_numpy(dtype if dtype.kind == "f" else float, na_value=np.nan), op, **keywords)


def _can_stay_integers(op: Any, keywords: dict[str, Any]) -> bool:
    """Whether float64 would give results of the same types, and only round the values first."""
    if any(is_lazy(v) or is_masked(v) for v in keywords.values()):
        return False
    typed = "dtype" in keywords and np.dtype(keywords["dtype"]).kind in "iu"
    return all(
        row.skips_nan and (row.yields == "index" or row.exact or (typed and row.yields == "total"))
        for row in operations_in(op)
    )
