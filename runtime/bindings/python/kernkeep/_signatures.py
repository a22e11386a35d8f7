"""NumPy's signatures, one for each family of reductions. The first argument names the operation."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ._arrays import as_operand, as_output, is_lazy, store
from ._expression import Expression, wrap
from ._reduce import reduce

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from typing_extensions import Unpack

    from ._types import Axis, MaskOptions, Number, Options, Out, Type, Values

_OPTIONS = frozenset(("groups", "weights", "min_count", "fill", "threads", "runtime", "where"))


def _known(op: str, options: Options) -> Any:
    """`options`, unless one is for another family, which `reduce` would take and might ignore."""
    for name in options:
        if name not in _OPTIONS:
            raise TypeError(f"{op}() got an unexpected keyword argument {name!r}")
    return options


def total(
    op: str,
    /,
    a: Values,
    axis: Axis = None,
    dtype: Type = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Number = None,
    where: ArrayLike = True,
    **options: Unpack[Options],
) -> Any:
    return reduce(
        a,
        op,
        axis,
        dtype=dtype,
        out=out,
        keepdims=keepdims,
        initial=initial,
        where=where,
        **_known(op, options),
    )


def average(
    op: str,
    /,
    a: Values,
    axis: Axis = None,
    dtype: Type = None,
    out: Out = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
    **options: Unpack[Options],
) -> Any:
    return reduce(
        a, op, axis, dtype=dtype, out=out, keepdims=keepdims, where=where, **_known(op, options)
    )


def spread(
    op: str,
    /,
    a: Values,
    axis: Axis = None,
    dtype: Type = None,
    out: Out = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
    mean: ArrayLike | None = None,
    correction: float | None = None,
    **options: Unpack[Options],
) -> Any:
    if correction is not None:
        if ddof != 0:
            raise ValueError("ddof and correction are the same thing; give only one")
        ddof = correction
    keywords: dict[str, Any] = {"keepdims": keepdims, "where": where, **_known(op, options)}
    if mean is None:
        return reduce(a, op, axis, dtype=dtype, out=out, ddof=ddof, **keywords)
    if options.keys() - {"threads", "runtime"}:
        raise TypeError("mean cannot be combined with groups, weights, min_count or fill")
    result = _spread_about(mean, op, a, axis, dtype, ddof, keywords)
    if out is None:
        return result
    if is_lazy(result):
        raise TypeError("out cannot receive the lazy result of a Dask array")
    store(result, as_output(out))
    return out


def _spread_about(
    centre: ArrayLike, op: str, a: Any, axis: Axis, dtype: Type, ddof: float, keywords: Any
) -> Any:
    """A variance about a centre of the caller's, which need not be the mean of the values."""
    values = a if isinstance(a, Expression) else as_operand(a, "a")
    skips_nan = op.startswith("nan")
    squares = wrap(values, "(float64({x}) - {centre}) ** 2", centre=centre)
    if len(squares.shape) > len(values.shape) or any(
        length == 1 != broadcast
        for length, broadcast in zip(values.shape, squares.shape, strict=True)
    ):
        raise ValueError(f"mean does not broadcast to the array's shape, {values.shape}")
    ops = ["nansum" if skips_nan else "sum", "count"]
    sum_of_squares, count = reduce(squares, ops, axis, **keywords)
    if dtype is None:
        typed = centre if isinstance(centre, int | float) else as_operand(centre, "mean").dtype
        dtype = np.result_type(values.dtype, typed) if values.dtype.kind == "f" else np.float64
    with np.errstate(all="ignore"):
        freedom = np.where(count > ddof, count - ddof, np.nan if skips_nan else 0)
        variance = sum_of_squares / freedom
        return (np.sqrt(variance) if op.endswith("std") else variance).astype(dtype)


def extreme(
    op: str,
    /,
    a: Values,
    axis: Axis = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Number = None,
    where: ArrayLike = True,
    **options: Unpack[Options],
) -> Any:
    return reduce(
        a, op, axis, out=out, keepdims=keepdims, initial=initial, where=where, **_known(op, options)
    )


def plain(
    op: str,
    /,
    a: Values,
    axis: Axis = None,
    out: Out = None,
    keepdims: bool = False,
    **options: Unpack[MaskOptions],
) -> Any:
    return reduce(a, op, axis, out=out, keepdims=keepdims, **_known(op, options))


def middle(
    op: str,
    /,
    a: Values,
    axis: Axis = None,
    out: Out = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
    **options: Unpack[MaskOptions],
) -> Any:
    return reduce(a, op, axis, out=out, keepdims=keepdims, **_known(op, options))


def rank(
    op: str,
    /,
    a: Values,
    q: ArrayLike,
    axis: Axis = None,
    out: Out = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    **options: Unpack[MaskOptions],
) -> Any:
    if method != "linear":
        raise ValueError(f"the only method is 'linear', not {method!r}")
    return reduce(a, op, axis, q=q, out=out, keepdims=keepdims, **_known(op, options))
