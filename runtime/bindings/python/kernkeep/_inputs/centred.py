"""NumPy's `mean=`: a variance about a centre of the caller's, made of a sum and a count."""

from __future__ import annotations

import math
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from .._expression import wrap
from .arrays import as_operand
from .conversion import Conversion

if TYPE_CHECKING:
    from .._operations import Operation


def convert(a: Any, row: Operation, keywords: dict[str, Any]) -> Conversion:
    if keywords.keys() & {"groups", "windows", "weights", "min_count", "fill"}:
        raise TypeError("mean cannot be combined with groups, windows, weights, min_count or fill")
    rest = dict(keywords)
    mean, dtype, ddof = rest.pop("mean"), rest.pop("dtype", None), rest.pop("ddof", 0)
    squares = wrap(a, "(float64({x}) - {mean}) ** 2", mean=as_operand(mean, "mean"))
    if len(squares.shape) > len(a.shape) or any(
        length == 1 != broadcast for length, broadcast in zip(a.shape, squares.shape, strict=True)
    ):
        raise ValueError(f"mean does not broadcast to the array's shape, {a.shape}")
    if dtype is None:
        typed = mean if isinstance(mean, int | float) else as_operand(mean, "mean").dtype
        dtype = np.result_type(a.dtype, typed) if a.dtype.kind == "f" else np.float64
    if rest["_missing"] == "mark_empty":
        rest["min_count"] = max(math.floor(ddof) + 1, 0)
    rest |= {"a": squares, "op": ["nansum" if row.skips_nan else "sum", "count"]}
    return Conversion(rest, partial(_variance, row, ddof, dtype), np.ma.array([], dtype))


def _variance(row: Operation, ddof: float, dtype: Any, total: Any, count: Any) -> Any:
    freedom = np.ma.getdata(count) - ddof
    with np.errstate(all="ignore"):
        spread = total.data / np.where(freedom > 0, freedom, np.nan if row.skips_nan else 0)
        result = np.sqrt(spread) if row.plain == "std" else spread
        return np.ma.array(result.astype(dtype), mask=np.ma.getmask(total))
