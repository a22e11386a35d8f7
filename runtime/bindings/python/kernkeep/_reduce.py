"""`reduce`, which every named function calls: it checks the arguments, makes a plan and runs it."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._arrays import as_array, as_operand, as_output, is_lazy, store
from ._errors import AxisError
from ._expression import Expression, wrap
from ._plan import JOINS, SPREADS, SUMS, TAKES_DTYPE, TAKES_Q, Plan
from ._reducer import Reducer, native_reducer
from ._runtime import checked_count

if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import SupportsIndex

    from numpy.typing import ArrayLike

    from ._groups import Groups
    from ._runtime import Runtime
    from ._types import Array, Axis, Number, Out, Type, Values


def reduce(
    a: Values,
    op: str | Reducer | Sequence[str | Reducer],
    axis: Axis = None,
    *,
    dtype: Type = None,
    out: Out = None,
    keepdims: bool = False,
    where: ArrayLike = True,
    initial: Number = None,
    ddof: float = 0,
    q: ArrayLike | None = None,
    parameters: ArrayLike = (),
    groups: Groups | None = None,
    weights: ArrayLike | None = None,
    min_count: SupportsIndex = 0,
    fill: Number = None,
    threads: SupportsIndex = 0,
    runtime: Runtime | None = None,
) -> Any:
    """Reduce with one operation, or with a list of them in one pass over memory.

    Parameters
    ----------
    a
        An array, which is never copied, a list, an `expression`, or a Dask array.
    op
        A name such as "mean", a `Reducer`, or a list of those.
    axis
        One axis or several. By default all, or with groups the last.
    dtype
        The values are converted to this type as they are read. Sums, products, means and variances
        are also returned in it.
    out, initial
        As in NumPy, for a single operation.
    keepdims, where, ddof, q
        As in NumPy.
    parameters
        The run-time numbers of a `Reducer`.
    groups
        Reduce each of these `Groups` along one axis.
    weights
        For sums, means and variances. They broadcast to the shape of `a`.
    min_count, fill
        A result from no values, or from fewer than `min_count`, is `fill`. Without that it is the
        operation's identity or NaN, or else a ValueError.
    threads
        The most threads to use. 0 leaves it to `set_num_threads` and the runtime.
    runtime
        A `Runtime` to use in place of the default one.

    Returns
    -------
    One result for one operation, and a tuple for a list. A result is an array, a NumPy scalar if it
    has no axes, or a Dask array if any input is one.

    >>> reduce([[1, 3], [2, 8]], ["mean", "std"], axis=1)
    (array([2., 5.]), array([1., 3.]))
    """
    several = isinstance(op, list | tuple)
    ops = tuple(map(_canonical, op if isinstance(op, list | tuple) else [op]))
    if several and not (out is None and initial is None):
        raise TypeError("out and initial take one operation, not a list")

    values: Any = a if isinstance(a, Expression) else as_operand(a, "a")
    target = None if out is None else as_output(out)
    result_dtype = _result_dtype(ops, values, dtype, target)
    read_as = result_dtype if result_dtype is not None else _quantile_dtype(ops, values, q)
    values, cast = _converted(values, read_as, ops)

    formula = values._formula if isinstance(values, Expression) else None
    arrays = [values] if formula is None else list(values._operands.values())
    if where is not True:
        arrays.append(_as_mask(where))
    if weights is not None:
        arrays.append(as_operand(weights, "weights"))

    least_count = checked_count(min_count, "min_count", bits=63)
    start = None
    if initial is not None:
        if ops[0] not in JOINS or fill is not None or least_count:
            raise TypeError("initial is for sum, prod, min and max, without fill or min_count")
        start = _as_initial(initial, ops[0], values.dtype, result_dtype, weights is not None)
        fill = None if ops[0] in SUMS else start

    plan = Plan(
        ops,
        formula,
        () if formula is None else tuple(values._operands),
        cast,
        where is not True,
        weights is not None,
        _as_axes(axis, len(values.shape)),
        _checked_groups(groups),
        bool(keepdims),
        _as_number(ddof, "ddof"),
        None if q is None else _as_reals(q, "q"),
        least_count,
        None if fill is None else _as_number(fill, "fill"),
        _as_reals(parameters, "parameters").ravel().tolist() if _given(parameters) else [],
        checked_count(threads, "threads"),
        runtime,
        result_dtype,
        start,
    )
    if any(map(is_lazy, arrays)):
        if target is not None:
            raise TypeError("out cannot receive the lazy result of a Dask array")
        from ._dask import build_graph

        results = build_graph(plan, arrays)
    elif target is not None:
        store(plan.run(arrays, target)[0], target)
        return out
    else:
        results = [result if result.ndim else result[()] for result in plan.run(arrays)]
    return tuple(results) if several else results[0]


def _canonical(op: Any) -> str | Reducer:
    return op if isinstance(op, Reducer) else native_reducer(op).name


def _given(parameters: object) -> bool:
    return not isinstance(parameters, tuple) or len(parameters) > 0


def _as_axes(axis: Any, rank: int) -> tuple[int, ...] | None:
    if axis is None:
        return None
    several = isinstance(axis, tuple | list | range) or getattr(axis, "ndim", 0) == 1
    axes = []
    for item in axis if several else [axis]:
        if isinstance(item, bool | np.bool_):
            raise TypeError("an axis must be an integer, not a bool")
        number = operator.index(item)
        if rank == 0 and not several and number in (0, -1):
            return None  # NumPy's ufuncs allow these for a scalar.
        if not -rank <= number < rank:
            raise AxisError(number, rank)
        axes.append(number % rank)
    return tuple(axes)


def _checked_groups(groups: Any) -> Any:
    if groups is not None and not isinstance(getattr(groups, "_native", None), _core.Groups):
        raise TypeError(f"groups must be a kernkeep.Groups, not {type(groups).__name__}")
    return groups


def _as_reals(value: Any, name: str) -> Array:
    array = as_array(value, name)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{name} takes real numbers of up to 64 bits, not {value!r}")
    return array.astype(np.float64)


def _as_number(value: Any, name: str) -> float:
    """A Python float, or an int that keeps all 64 bits."""
    if type(value) is float:
        return value
    if type(value) is int:
        return value if -(2**63) <= value < 2**64 else float(value)
    array = as_array(value, name)
    if array.ndim or array.dtype.kind not in "biuf":
        raise TypeError(f"{name} must be one real number of up to 64 bits, not {value!r}")
    return float(array) if array.dtype.kind == "f" else int(array)


def _as_mask(where: Any) -> Any:
    mask = as_operand(where, "where")
    if mask.dtype != bool and hasattr(where, "dtype"):
        raise TypeError(f"where must be an array of bool, not of {mask.dtype}")
    return mask if mask.dtype == bool else mask.astype(bool)


def _as_initial(initial: Any, op: object, values: Any, asked: Any, weighted: bool) -> Array:
    """`initial` in the type of the result."""
    if asked is None:
        asked = values.newbyteorder("=")
        if op in SUMS:
            asked = None if weighted else np.zeros(0, asked).sum().dtype
    _as_number(initial, "initial")
    return np.array(initial, asked)


def _result_dtype(ops: Sequence[object], values: Any, dtype: Type, out: Out) -> Any:
    """The type that the caller asked for, outright or by giving an `out` with more precision."""
    if dtype is not None:
        return np.dtype(dtype).newbyteorder("=")
    if out is None or out.dtype.kind != "f" or values.dtype.kind not in "biuf":
        return None
    # Of integers, only sums and products would wrap around in their own type.
    if ops[0] not in (TAKES_DTYPE if values.dtype.kind == "f" else SUMS):
        return None
    wider = np.promote_types(values.dtype, out.dtype)
    return wider if wider != values.dtype and wider.itemsize <= 8 else None


def _quantile_dtype(ops: Sequence[object], values: Any, q: Any) -> Any:
    """As in NumPy, a `q` that is not a plain Python number takes part in type promotion."""
    if q is None or type(q) in (int, float) or values.dtype.kind != "f":
        return None
    if not all(op in TAKES_Q for op in ops):
        return None
    given = as_array(q, "q").dtype
    if given.kind != "f" and all(str(op).endswith("quantile") for op in ops):
        return None  # 0 and 1 pick an element.
    return np.promote_types(values.dtype, given if given.kind == "f" else np.float64)


def _converted(values: Any, dtype: Any, ops: Sequence[object]) -> tuple[Any, str | None]:
    """The values as `dtype`: an expression that converts them, or the array and a cast for it."""
    if dtype is None:
        return values, None
    if dtype.kind not in "biuf" or dtype.itemsize > 8:
        raise TypeError(f"dtype must be bool, an integer or a float of up to 64 bits, not {dtype}")
    if dtype.kind != "f":
        inexact = values.dtype.kind == "f"
        if any(op in SPREADS or (inexact and op == "nanmean") for op in ops):
            raise TypeError(f"this operation needs a floating-point dtype, not {dtype}")
        if inexact and ops in (("nansum",), ("nanprod",)):  # No NaN would survive to be skipped.
            values = wrap(values, f"where(isnan({{x}}), {int(ops == ('nanprod',))}, {{x}})")
        elif inexact and any(str(op).startswith("nan") for op in ops):
            raise TypeError(f"NaN cannot be skipped once it is converted to {dtype}")
    if isinstance(values, Expression):
        return wrap(values, dtype.name + "({x})"), None
    return values, dtype.name
