"""The reductions that _core has. Written by tools/write_stubs.py: do not edit."""

# fmt: off
from collections.abc import Sequence
from typing import Any, Protocol, SupportsIndex, TypeAlias, TypedDict, TypeVar, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray
from typing_extensions import Unpack

# The package's classes, by what they have, since they import this module.

class Expression(Protocol):
    _formula: str

class Reducer(Protocol):
    _description: Any

class Runtime(Protocol):
    def stats(self) -> Any: ...

Values: TypeAlias = ArrayLike | Expression
Numbers: TypeAlias = NDArray[np.integer[Any] | np.floating[Any] | np.bool_]
Axis: TypeAlias = SupportsIndex | Sequence[SupportsIndex] | None
Scalar: TypeAlias = float | np.generic | NDArray[Any] | None
Op: TypeAlias = str | Reducer
Element = TypeVar("Element", bound=np.generic)

class Options(TypedDict, total=False):
    weights: ArrayLike | None
    min_count: SupportsIndex | None
    fill: Scalar
    threads: SupportsIndex | None
    runtime: Runtime | None

__all__ = ["all", "any", "argmax", "argmin", "count", "exact_mean", "exact_nanmean", "exact_nansum",
        "exact_sum", "first", "last", "max", "mean", "median", "min", "nanargmax", "nanargmin",
        "nanfirst", "nanlast", "nanmax", "nanmean", "nanmedian", "nanmin", "nanpercentile",
        "nanprod", "nanquantile", "nanstd", "nansum", "nanvar", "percentile", "prod", "ptp",
        "quantile", "reduce", "std", "sum", "var"]

@overload
def all(a: NDArray[Any], **options: Unpack[Options]) -> np.bool_: ...
@overload
def all(a: Values, axis: Axis = ..., out: NDArray[Any] | None = ..., keepdims: bool = ..., *,
        dtype: DTypeLike | None = ..., where: ArrayLike = ..., groups: GroupMethods | None = ...,
        windows: WindowMethods | None = ..., **options: Unpack[Options]) -> Any: ...
@overload
def any(a: NDArray[Any], **options: Unpack[Options]) -> np.bool_: ...
@overload
def any(a: Values, axis: Axis = ..., out: NDArray[Any] | None = ..., keepdims: bool = ..., *,
        dtype: DTypeLike | None = ..., where: ArrayLike = ..., groups: GroupMethods | None = ...,
        windows: WindowMethods | None = ..., **options: Unpack[Options]) -> Any: ...
@overload
def argmax(a: NDArray[Any], **options: Unpack[Options]) -> np.int64: ...
@overload
def argmax(a: Values, axis: Axis = ..., out: NDArray[Any] | None = ..., keepdims: bool = ..., *,
        dtype: DTypeLike | None = ..., where: ArrayLike = ..., groups: GroupMethods | None = ...,
        windows: WindowMethods | None = ..., **options: Unpack[Options]) -> Any: ...
@overload
def argmin(a: NDArray[Any], **options: Unpack[Options]) -> np.int64: ...
@overload
def argmin(a: Values, axis: Axis = ..., out: NDArray[Any] | None = ..., keepdims: bool = ..., *,
        dtype: DTypeLike | None = ..., where: ArrayLike = ..., groups: GroupMethods | None = ...,
        windows: WindowMethods | None = ..., **options: Unpack[Options]) -> Any: ...
@overload
def count(a: NDArray[Any], **options: Unpack[Options]) -> np.int64: ...
@overload
def count(a: Values, axis: Axis = ..., out: NDArray[Any] | None = ..., keepdims: bool = ..., *,
        dtype: DTypeLike | None = ..., where: ArrayLike = ..., groups: GroupMethods | None = ...,
        windows: WindowMethods | None = ..., **options: Unpack[Options]) -> Any: ...
@overload
def exact_mean(a: Numbers, **options: Unpack[Options]) -> np.floating[Any]: ...
@overload
def exact_mean(a: Values, axis: Axis = ..., dtype: DTypeLike | None = ...,
        out: NDArray[Any] | None = ..., keepdims: bool = ..., *, where: ArrayLike = ...,
        groups: GroupMethods | None = ..., windows: WindowMethods | None = ...,
        **options: Unpack[Options]) -> Any: ...
@overload
def exact_sum(a: Numbers, **options: Unpack[Options]) -> np.floating[Any]: ...
@overload
def exact_sum(a: Values, axis: Axis = ..., dtype: DTypeLike | None = ...,
        out: NDArray[Any] | None = ..., keepdims: bool = ..., *, where: ArrayLike = ...,
        groups: GroupMethods | None = ..., windows: WindowMethods | None = ...,
        **options: Unpack[Options]) -> Any: ...
@overload
def first(a: NDArray[Element], **options: Unpack[Options]) -> Element: ...
@overload
def first(a: Values, axis: Axis = ..., out: NDArray[Any] | None = ..., keepdims: bool = ..., *,
        dtype: DTypeLike | None = ..., where: ArrayLike = ..., groups: GroupMethods | None = ...,
        windows: WindowMethods | None = ..., **options: Unpack[Options]) -> Any: ...
@overload
def last(a: NDArray[Element], **options: Unpack[Options]) -> Element: ...
@overload
def last(a: Values, axis: Axis = ..., out: NDArray[Any] | None = ..., keepdims: bool = ..., *,
        dtype: DTypeLike | None = ..., where: ArrayLike = ..., groups: GroupMethods | None = ...,
        windows: WindowMethods | None = ..., **options: Unpack[Options]) -> Any: ...
@overload
def max(a: NDArray[Element], **options: Unpack[Options]) -> Element: ...
@overload
def max(a: Values, axis: Axis = ..., out: NDArray[Any] | None = ..., keepdims: bool = ...,
        initial: Scalar = ..., where: ArrayLike = ..., *, dtype: DTypeLike | None = ...,
        groups: GroupMethods | None = ..., windows: WindowMethods | None = ...,
        **options: Unpack[Options]) -> Any: ...
@overload
def mean(a: Numbers, **options: Unpack[Options]) -> np.floating[Any]: ...
@overload
def mean(a: Values, axis: Axis = ..., dtype: DTypeLike | None = ..., out: NDArray[Any] | None = ...,
        keepdims: bool = ..., *, where: ArrayLike = ..., groups: GroupMethods | None = ...,
        windows: WindowMethods | None = ..., **options: Unpack[Options]) -> Any: ...
@overload
def median(a: Numbers, **options: Unpack[Options]) -> np.floating[Any]: ...
@overload
def median(a: Values, axis: Axis = ..., out: NDArray[Any] | None = ..., overwrite_input: bool = ...,
        keepdims: bool = ..., *, dtype: DTypeLike | None = ..., where: ArrayLike = ...,
        groups: GroupMethods | None = ..., windows: WindowMethods | None = ...,
        **options: Unpack[Options]) -> Any: ...
@overload
def min(a: NDArray[Element], **options: Unpack[Options]) -> Element: ...
@overload
def min(a: Values, axis: Axis = ..., out: NDArray[Any] | None = ..., keepdims: bool = ...,
        initial: Scalar = ..., where: ArrayLike = ..., *, dtype: DTypeLike | None = ...,
        groups: GroupMethods | None = ..., windows: WindowMethods | None = ...,
        **options: Unpack[Options]) -> Any: ...
@overload
def percentile(a: Numbers, q: float, **options: Unpack[Options]) -> np.floating[Any]: ...
@overload
def percentile(a: Values, q: ArrayLike | None, axis: Axis = ..., out: NDArray[Any] | None = ...,
        overwrite_input: bool = ..., method: str = ..., keepdims: bool = ..., *,
        dtype: DTypeLike | None = ..., where: ArrayLike = ..., groups: GroupMethods | None = ...,
        windows: WindowMethods | None = ..., **options: Unpack[Options]) -> Any: ...
@overload
def prod(a: Numbers, **options: Unpack[Options]) -> np.number[Any]: ...
@overload
def prod(a: Values, axis: Axis = ..., dtype: DTypeLike | None = ..., out: NDArray[Any] | None = ...,
        keepdims: bool = ..., initial: Scalar = ..., where: ArrayLike = ..., *,
        groups: GroupMethods | None = ..., windows: WindowMethods | None = ...,
        **options: Unpack[Options]) -> Any: ...
@overload
def ptp(a: Numbers, **options: Unpack[Options]) -> np.number[Any]: ...
@overload
def ptp(a: Values, axis: Axis = ..., out: NDArray[Any] | None = ..., keepdims: bool = ..., *,
        dtype: DTypeLike | None = ..., where: ArrayLike = ..., groups: GroupMethods | None = ...,
        windows: WindowMethods | None = ..., **options: Unpack[Options]) -> Any: ...
@overload
def quantile(a: Numbers, q: float, **options: Unpack[Options]) -> np.floating[Any]: ...
@overload
def quantile(a: Values, q: ArrayLike | None, axis: Axis = ..., out: NDArray[Any] | None = ...,
        overwrite_input: bool = ..., method: str = ..., keepdims: bool = ..., *,
        dtype: DTypeLike | None = ..., where: ArrayLike = ..., groups: GroupMethods | None = ...,
        windows: WindowMethods | None = ..., **options: Unpack[Options]) -> Any: ...
@overload
def reduce(a: Values, op: list[Any] | tuple[Op, ...], axis: Axis = ..., *,
        dtype: DTypeLike | None = ..., out: NDArray[Any] | None = ..., keepdims: bool = ...,
        where: ArrayLike = ..., initial: Scalar = ..., ddof: float = ..., q: ArrayLike | None = ...,
        method: str = ..., parameters: ArrayLike = ..., groups: GroupMethods | None = ...,
        windows: WindowMethods | None = ..., **options: Unpack[Options]) -> tuple[Any, ...]: ...
@overload
def reduce(a: Values, op: Op | Sequence[Op], axis: Axis = ..., *, dtype: DTypeLike | None = ...,
        out: NDArray[Any] | None = ..., keepdims: bool = ..., where: ArrayLike = ...,
        initial: Scalar = ..., ddof: float = ..., q: ArrayLike | None = ..., method: str = ...,
        parameters: ArrayLike = ..., groups: GroupMethods | None = ...,
        windows: WindowMethods | None = ..., **options: Unpack[Options]) -> Any: ...
@overload
def std(a: Numbers, *, ddof: float = ..., **options: Unpack[Options]) -> np.floating[Any]: ...
@overload
def std(a: Values, axis: Axis = ..., dtype: DTypeLike | None = ..., out: NDArray[Any] | None = ...,
        ddof: float = ..., keepdims: bool = ..., *, where: ArrayLike = ...,
        mean: ArrayLike | None = ..., correction: float | None = ...,
        groups: GroupMethods | None = ..., windows: WindowMethods | None = ...,
        **options: Unpack[Options]) -> Any: ...
@overload
def sum(a: Numbers, **options: Unpack[Options]) -> np.number[Any]: ...
@overload
def sum(a: Values, axis: Axis = ..., dtype: DTypeLike | None = ..., out: NDArray[Any] | None = ...,
        keepdims: bool = ..., initial: Scalar = ..., where: ArrayLike = ..., *,
        groups: GroupMethods | None = ..., windows: WindowMethods | None = ...,
        **options: Unpack[Options]) -> Any: ...
@overload
def var(a: Numbers, *, ddof: float = ..., **options: Unpack[Options]) -> np.floating[Any]: ...
@overload
def var(a: Values, axis: Axis = ..., dtype: DTypeLike | None = ..., out: NDArray[Any] | None = ...,
        ddof: float = ..., keepdims: bool = ..., *, where: ArrayLike = ...,
        mean: ArrayLike | None = ..., correction: float | None = ...,
        groups: GroupMethods | None = ..., windows: WindowMethods | None = ...,
        **options: Unpack[Options]) -> Any: ...

exact_nanmean = exact_mean
exact_nansum = exact_sum
nanargmax = argmax
nanargmin = argmin
nanfirst = first
nanlast = last
nanmax = max
nanmean = mean
nanmedian = median
nanmin = min
nanpercentile = percentile
nanprod = prod
nanquantile = quantile
nanstd = std
nansum = sum
nanvar = var

class GroupMethods:
    @overload
    def all(self, a: NDArray[Any], axis: Axis = ...,
            **options: Unpack[Options]) -> NDArray[np.bool_]: ...
    @overload
    def all(self, a: Values, axis: Axis = ..., out: NDArray[Any] | None = ..., keepdims: bool = ...,
            *, dtype: DTypeLike | None = ..., where: ArrayLike = ...,
            **options: Unpack[Options]) -> Any: ...
    @overload
    def any(self, a: NDArray[Any], axis: Axis = ...,
            **options: Unpack[Options]) -> NDArray[np.bool_]: ...
    @overload
    def any(self, a: Values, axis: Axis = ..., out: NDArray[Any] | None = ..., keepdims: bool = ...,
            *, dtype: DTypeLike | None = ..., where: ArrayLike = ...,
            **options: Unpack[Options]) -> Any: ...
    @overload
    def argmax(self, a: NDArray[Any], axis: Axis = ...,
            **options: Unpack[Options]) -> NDArray[np.int64]: ...
    @overload
    def argmax(self, a: Values, axis: Axis = ..., out: NDArray[Any] | None = ...,
            keepdims: bool = ..., *, dtype: DTypeLike | None = ..., where: ArrayLike = ...,
            **options: Unpack[Options]) -> Any: ...
    @overload
    def argmin(self, a: NDArray[Any], axis: Axis = ...,
            **options: Unpack[Options]) -> NDArray[np.int64]: ...
    @overload
    def argmin(self, a: Values, axis: Axis = ..., out: NDArray[Any] | None = ...,
            keepdims: bool = ..., *, dtype: DTypeLike | None = ..., where: ArrayLike = ...,
            **options: Unpack[Options]) -> Any: ...
    @overload
    def count(self, a: NDArray[Any], axis: Axis = ...,
            **options: Unpack[Options]) -> NDArray[np.int64]: ...
    @overload
    def count(self, a: Values, axis: Axis = ..., out: NDArray[Any] | None = ...,
            keepdims: bool = ..., *, dtype: DTypeLike | None = ..., where: ArrayLike = ...,
            **options: Unpack[Options]) -> Any: ...
    @overload
    def exact_mean(self, a: Numbers, axis: Axis = ...,
            **options: Unpack[Options]) -> NDArray[np.floating[Any]]: ...
    @overload
    def exact_mean(self, a: Values, axis: Axis = ..., dtype: DTypeLike | None = ...,
            out: NDArray[Any] | None = ..., keepdims: bool = ..., *, where: ArrayLike = ...,
            **options: Unpack[Options]) -> Any: ...
    @overload
    def exact_sum(self, a: Numbers, axis: Axis = ...,
            **options: Unpack[Options]) -> NDArray[np.floating[Any]]: ...
    @overload
    def exact_sum(self, a: Values, axis: Axis = ..., dtype: DTypeLike | None = ...,
            out: NDArray[Any] | None = ..., keepdims: bool = ..., *, where: ArrayLike = ...,
            **options: Unpack[Options]) -> Any: ...
    @overload
    def first(self, a: NDArray[Element], axis: Axis = ...,
            **options: Unpack[Options]) -> NDArray[Element]: ...
    @overload
    def first(self, a: Values, axis: Axis = ..., out: NDArray[Any] | None = ...,
            keepdims: bool = ..., *, dtype: DTypeLike | None = ..., where: ArrayLike = ...,
            **options: Unpack[Options]) -> Any: ...
    @overload
    def last(self, a: NDArray[Element], axis: Axis = ...,
            **options: Unpack[Options]) -> NDArray[Element]: ...
    @overload
    def last(self, a: Values, axis: Axis = ..., out: NDArray[Any] | None = ...,
            keepdims: bool = ..., *, dtype: DTypeLike | None = ..., where: ArrayLike = ...,
            **options: Unpack[Options]) -> Any: ...
    @overload
    def max(self, a: NDArray[Element], axis: Axis = ...,
            **options: Unpack[Options]) -> NDArray[Element]: ...
    @overload
    def max(self, a: Values, axis: Axis = ..., out: NDArray[Any] | None = ..., keepdims: bool = ...,
            initial: Scalar = ..., where: ArrayLike = ..., *, dtype: DTypeLike | None = ...,
            **options: Unpack[Options]) -> Any: ...
    @overload
    def mean(self, a: Numbers, axis: Axis = ...,
            **options: Unpack[Options]) -> NDArray[np.floating[Any]]: ...
    @overload
    def mean(self, a: Values, axis: Axis = ..., dtype: DTypeLike | None = ...,
            out: NDArray[Any] | None = ..., keepdims: bool = ..., *, where: ArrayLike = ...,
            **options: Unpack[Options]) -> Any: ...
    @overload
    def median(self, a: Numbers, axis: Axis = ...,
            **options: Unpack[Options]) -> NDArray[np.floating[Any]]: ...
    @overload
    def median(self, a: Values, axis: Axis = ..., out: NDArray[Any] | None = ...,
            overwrite_input: bool = ..., keepdims: bool = ..., *, dtype: DTypeLike | None = ...,
            where: ArrayLike = ..., **options: Unpack[Options]) -> Any: ...
    @overload
    def min(self, a: NDArray[Element], axis: Axis = ...,
            **options: Unpack[Options]) -> NDArray[Element]: ...
    @overload
    def min(self, a: Values, axis: Axis = ..., out: NDArray[Any] | None = ..., keepdims: bool = ...,
            initial: Scalar = ..., where: ArrayLike = ..., *, dtype: DTypeLike | None = ...,
            **options: Unpack[Options]) -> Any: ...
    @overload
    def percentile(self, a: Numbers, q: ArrayLike | None, axis: Axis = ...,
            **options: Unpack[Options]) -> NDArray[np.floating[Any]]: ...
    @overload
    def percentile(self, a: Values, q: ArrayLike | None, axis: Axis = ...,
            out: NDArray[Any] | None = ..., overwrite_input: bool = ..., method: str = ...,
            keepdims: bool = ..., *, dtype: DTypeLike | None = ..., where: ArrayLike = ...,
            **options: Unpack[Options]) -> Any: ...
    @overload
    def prod(self, a: Numbers, axis: Axis = ...,
            **options: Unpack[Options]) -> NDArray[np.number[Any]]: ...
    @overload
    def prod(self, a: Values, axis: Axis = ..., dtype: DTypeLike | None = ...,
            out: NDArray[Any] | None = ..., keepdims: bool = ..., initial: Scalar = ...,
            where: ArrayLike = ..., **options: Unpack[Options]) -> Any: ...
    @overload
    def ptp(self, a: Numbers, axis: Axis = ...,
            **options: Unpack[Options]) -> NDArray[np.number[Any]]: ...
    @overload
    def ptp(self, a: Values, axis: Axis = ..., out: NDArray[Any] | None = ..., keepdims: bool = ...,
            *, dtype: DTypeLike | None = ..., where: ArrayLike = ...,
            **options: Unpack[Options]) -> Any: ...
    @overload
    def quantile(self, a: Numbers, q: ArrayLike | None, axis: Axis = ...,
            **options: Unpack[Options]) -> NDArray[np.floating[Any]]: ...
    @overload
    def quantile(self, a: Values, q: ArrayLike | None, axis: Axis = ...,
            out: NDArray[Any] | None = ..., overwrite_input: bool = ..., method: str = ...,
            keepdims: bool = ..., *, dtype: DTypeLike | None = ..., where: ArrayLike = ...,
            **options: Unpack[Options]) -> Any: ...
    @overload
    def reduce(self, a: Values, op: list[Any] | tuple[Op, ...], axis: Axis = ..., *,
            dtype: DTypeLike | None = ..., out: NDArray[Any] | None = ..., keepdims: bool = ...,
            where: ArrayLike = ..., initial: Scalar = ..., ddof: float = ...,
            q: ArrayLike | None = ..., method: str = ..., parameters: ArrayLike = ...,
            **options: Unpack[Options]) -> tuple[Any, ...]: ...
    @overload
    def reduce(self, a: Values, op: Op | Sequence[Op], axis: Axis = ..., *,
            dtype: DTypeLike | None = ..., out: NDArray[Any] | None = ..., keepdims: bool = ...,
            where: ArrayLike = ..., initial: Scalar = ..., ddof: float = ...,
            q: ArrayLike | None = ..., method: str = ..., parameters: ArrayLike = ...,
            **options: Unpack[Options]) -> Any: ...
    @overload
    def std(self, a: Numbers, axis: Axis = ..., *, ddof: float = ...,
            **options: Unpack[Options]) -> NDArray[np.floating[Any]]: ...
    @overload
    def std(self, a: Values, axis: Axis = ..., dtype: DTypeLike | None = ...,
            out: NDArray[Any] | None = ..., ddof: float = ..., keepdims: bool = ..., *,
            where: ArrayLike = ..., mean: ArrayLike | None = ..., correction: float | None = ...,
            **options: Unpack[Options]) -> Any: ...
    @overload
    def sum(self, a: Numbers, axis: Axis = ...,
            **options: Unpack[Options]) -> NDArray[np.number[Any]]: ...
    @overload
    def sum(self, a: Values, axis: Axis = ..., dtype: DTypeLike | None = ...,
            out: NDArray[Any] | None = ..., keepdims: bool = ..., initial: Scalar = ...,
            where: ArrayLike = ..., **options: Unpack[Options]) -> Any: ...
    @overload
    def var(self, a: Numbers, axis: Axis = ..., *, ddof: float = ...,
            **options: Unpack[Options]) -> NDArray[np.floating[Any]]: ...
    @overload
    def var(self, a: Values, axis: Axis = ..., dtype: DTypeLike | None = ...,
            out: NDArray[Any] | None = ..., ddof: float = ..., keepdims: bool = ..., *,
            where: ArrayLike = ..., mean: ArrayLike | None = ..., correction: float | None = ...,
            **options: Unpack[Options]) -> Any: ...

    exact_nanmean = exact_mean
    exact_nansum = exact_sum
    nanargmax = argmax
    nanargmin = argmin
    nanfirst = first
    nanlast = last
    nanmax = max
    nanmean = mean
    nanmedian = median
    nanmin = min
    nanpercentile = percentile
    nanprod = prod
    nanquantile = quantile
    nanstd = std
    nansum = sum
    nanvar = var

WindowMethods = GroupMethods
