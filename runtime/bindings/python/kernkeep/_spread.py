"""NumPy's `mean=`: a variance about a centre of the caller's, made of a sum and a count."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from . import _core
from ._expression import wrap
from ._inputs.arrays import as_operand, as_output, is_lazy, store
from ._operations import operation


def spread_about(
    *, a: Any, op: str, mean: Any, dtype: Any = None, out: Any = None, ddof: float = 0, **rest: Any
) -> Any:
    """Takes the arguments of a variance or a standard deviation by name."""
    if rest.keys() & {"groups", "windows", "weights", "min_count", "fill"}:
        raise TypeError("mean cannot be combined with groups, windows, weights, min_count or fill")
    squares = wrap(a, "(float64({x}) - {mean}) ** 2", mean=as_operand(mean, "mean"))
    if len(squares.shape) > len(a.shape) or any(
        length == 1 != broadcast for length, broadcast in zip(a.shape, squares.shape, strict=True)
    ):
        raise ValueError(f"mean does not broadcast to the array's shape, {a.shape}")
    if dtype is None:
        typed = mean if isinstance(mean, int | float) else as_operand(mean, "mean").dtype
        dtype = np.result_type(a.dtype, typed) if a.dtype.kind == "f" else np.float64

    row = operation(op)
    total, count = _core.reduce(squares, ["nansum" if row.skips_nan else "sum", "count"], **rest)
    finish = partial(_finish, row.skips_nan, row.plain == "std", ddof, dtype)
    if is_lazy(total):
        if out is not None:
            raise TypeError("out cannot receive the lazy result of a Dask array")
        return total.map_blocks(finish, count, meta=np.empty((0,) * total.ndim, dtype))
    if out is None:
        return finish(total, count)
    store(finish(total, count), as_output(out))
    return out


def _finish(skips_nan: bool, root: bool, ddof: float, dtype: Any, total: Any, count: Any) -> Any:
    with np.errstate(all="ignore"):
        variance = total / np.where(count > ddof, count - ddof, np.nan if skips_nan else 0)
        return (np.sqrt(variance) if root else variance).astype(dtype)
