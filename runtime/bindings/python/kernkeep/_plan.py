"""A reduction apart from its arrays: what a call runs at once, and a Dask graph carries."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from . import _core
from ._reducer import Reducer, native_reducer
from ._runtime import Runtime, native_runtime

if TYPE_CHECKING:
    from collections.abc import Sequence

    from ._groups import Groups
    from ._types import Array, Out

SUMS = frozenset(("sum", "prod", "nansum", "nanprod"))
SPREADS = frozenset(("var", "std", "nanvar", "nanstd"))
TAKES_DTYPE = SUMS | SPREADS | {"mean", "nanmean"}
TAKES_Q = frozenset(("quantile", "percentile", "nanquantile", "nanpercentile"))
POSITIONS = frozenset(("argmin", "argmax", "nanargmin", "nanargmax"))

# How `initial` joins the result of each operation that takes it.
JOINS: dict[object, np.ufunc] = {
    "sum": np.add,
    "nansum": np.add,
    "prod": np.multiply,
    "nanprod": np.multiply,
    "min": np.minimum,
    "nanmin": np.fmin,
    "max": np.maximum,
    "nanmax": np.fmax,
}


class Plan(NamedTuple):
    """Its arrays are, in order: the values or the formula's operands, any mask, any weights."""

    ops: tuple[str | Reducer, ...]
    formula: str | None
    names: tuple[str, ...]
    cast: str | None
    has_mask: bool
    has_weights: bool
    axes: tuple[int, ...] | None
    groups: Groups | None
    keepdims: bool
    ddof: float
    q: Array | None
    min_count: int
    fill: float | None
    parameters: list[float]
    threads: int
    runtime: Runtime | None
    dtype: np.dtype[Any] | None
    initial: Array | None

    def input(self, arrays: Sequence[Array]) -> _core.Input:
        if self.formula is None:
            values = _core.Input.of_array(arrays[0], self.cast)
        else:
            operands = tuple(arrays[: len(self.names)])
            values = _core.Input.of_formula(self.formula, self.names, operands)
        if self.has_mask:
            values = values.where(arrays[-1 - self.has_weights])
        return values.weighted(arrays[-1]) if self.has_weights else values

    def reduction(self) -> _core.Reduction:
        q = self.q
        return _core.Reduction(
            [native_reducer(op) for op in self.ops],
            native_runtime(self.runtime),
            self.axes,
            None if self.groups is None else self.groups._native,
            self.keepdims,
            self.ddof,
            None if q is None else q.ravel().tolist() if q.ndim else float(q),
            self.min_count,
            self.fill,
            self.parameters,
            self.threads,
        )

    def run(self, arrays: Sequence[Array], out: Out = None) -> list[Array]:
        """The results. The only one is written to `out` if that can be done without a copy."""
        reduction, values = self.reduction(), self.input(arrays)
        types = reduction.result_types(values)
        if out is not None and types == [(out.shape, out.dtype)]:
            results = [out]
        else:
            results = [np.empty(*shape_and_dtype) for shape_and_dtype in types]
        reduction.run(values, results)
        return self.conclude(results)

    def conclude(self, results: Sequence[Array]) -> list[Array]:
        """Applies those of NumPy's keywords that act on the engine's results."""
        return [self._conclude(op, result) for op, result in zip(self.ops, results, strict=True)]

    def _conclude(self, op: str | Reducer, result: Array) -> Array:
        if self.q is not None and self.q.ndim > 1 and op in TAKES_Q:
            result = result.reshape(self.q.shape + result.shape[1:])
        if self.dtype is not None and self.dtype != result.dtype and op in TAKES_DTYPE:
            with np.errstate(all="ignore"):
                result = result.astype(self.dtype)
        if self.initial is not None:
            with np.errstate(all="ignore"):
                JOINS[op](result, self.initial, out=result)
        return result
