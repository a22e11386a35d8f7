"""The C++ library. `reduce` and the functions that `__all__` lists are public.

The functions are made from the engine's table of operations; a test holds this file to it.
"""

from collections.abc import Callable, Sequence
from typing import Any, Protocol, SupportsIndex, TypeAlias, TypedDict

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray
from typing_extensions import Unpack

__all__ = [
    "all", "any", "argmax", "argmin", "count", "first", "last", "max", "mean", "median", "min",
    "nanargmax", "nanargmin", "nanfirst", "nanlast", "nanmax", "nanmean", "nanmedian", "nanmin",
    "nanpercentile", "nanprod", "nanquantile", "nanstd", "nansum", "nanvar", "percentile", "prod",
    "ptp", "quantile", "reduce", "std", "sum", "var",
]  # fmt: skip

version: str

class Settings:
    @staticmethod
    def from_environment() -> Settings: ...

class Runtime:
    @property
    def target(self) -> str: ...
    def add_bundle(self, path: bytes, /) -> None: ...
    def statistics(self) -> tuple[int, int, int, int, float, float]: ...
    def compile(
        self,
        name: str,
        is_c: bool,
        source: str,
        headers: dict[str, str],
        defines: dict[str, str],
        options: list[str],
        libraries: list[bytes],
        imports: list[str],
        entries: list[str],
        include_dirs: list[bytes],
    ) -> list[int]: ...

def make_runtime(settings: Settings, /) -> Runtime: ...
def default_runtime() -> Runtime: ...

class Claim:
    def put(self, data: bytes, /) -> bytes | None: ...
    def release(self) -> None: ...

def find_entry(runtime: Runtime, namespace: bytes, identity: bytes, /) -> bytes | None: ...
def get_or_claim(runtime: Runtime, namespace: bytes, identity: bytes, /) -> bytes | Claim: ...
def load_object(data: bytes, entries: list[str], /) -> list[int]: ...
def exchange_threads(count: int, /) -> int: ...
def connect(
    expression: type, build_graph: Callable[..., Any], spread_about: Callable[..., Any], /
) -> None: ...
def check_expression(
    formula: str, arrays: dict[str, NDArray[Any]], /
) -> tuple[np.dtype[Any], tuple[int, ...]]: ...

class Groups:
    @staticmethod
    def from_lists(offsets: NDArray[Any], indices: NDArray[Any], /) -> Groups: ...
    @staticmethod
    def from_segments(offsets: NDArray[Any], /) -> Groups: ...
    @staticmethod
    def from_starts(
        indices: NDArray[Any], starts: NDArray[Any], counts: NDArray[Any], /
    ) -> Groups: ...
    @staticmethod
    def from_labels(labels: NDArray[Any], count: int | None) -> Groups: ...
    @property
    def size(self) -> int: ...
    @property
    def extent(self) -> int: ...
    def members(self, group: int, /) -> NDArray[np.int64]: ...
    def list_members(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]: ...

class Reducer:
    @staticmethod
    def custom(
        name: str, source: str, gathered: bool, result: str, parameters: int, skip_nan: bool, /
    ) -> Reducer: ...
    @property
    def name(self) -> str: ...

class Piece:
    """The arguments of `reduce`, read but not run. None may be a Dask array."""

    def __init__(self, **arguments: Any) -> None: ...
    @property
    def axes(self) -> tuple[int, ...]: ...
    @property
    def mergeable(self) -> bool: ...
    @property
    def needs_positions(self) -> bool: ...
    def align_weights(
        self, values: Sequence[int], weights: Sequence[int], /
    ) -> tuple[tuple[int, ...] | None, str]: ...
    def result_types(self) -> list[tuple[tuple[int, ...], np.dtype[Any]]]: ...
    def prepare(self) -> None: ...
    def run(self) -> Any: ...
    def partial(self, first_index: int, /) -> NDArray[np.uint8]: ...
    def merge(self, states: Sequence[NDArray[np.uint8]], /) -> NDArray[np.uint8]: ...
    def finish(self, states: NDArray[np.uint8], /) -> list[NDArray[Any]]: ...

# The package's classes, by what is read of them, since they import this module.

class _Expression(Protocol):
    _formula: str

class _OwnReducer(Protocol):
    _native: Reducer

class _OwnRuntime(Protocol):
    _native: Runtime

_Axis: TypeAlias = SupportsIndex | Sequence[SupportsIndex] | None
_Number: TypeAlias = float | Any | None  # A Python or NumPy scalar.

class _Options(TypedDict, total=False):
    groups: GroupMethods | None
    weights: ArrayLike | None
    min_count: SupportsIndex | None
    fill: _Number
    threads: SupportsIndex
    runtime: _OwnRuntime | None

class _Total(Protocol):
    def __call__(
        self,
        a: ArrayLike | _Expression,
        axis: _Axis = ...,
        dtype: DTypeLike | None = ...,
        out: NDArray[Any] | None = ...,
        keepdims: bool = ...,
        initial: _Number = ...,
        where: ArrayLike = ...,
        **options: Unpack[_Options],
    ) -> Any: ...

class _Mean(Protocol):
    def __call__(
        self,
        a: ArrayLike | _Expression,
        axis: _Axis = ...,
        dtype: DTypeLike | None = ...,
        out: NDArray[Any] | None = ...,
        keepdims: bool = ...,
        *,
        where: ArrayLike = ...,
        **options: Unpack[_Options],
    ) -> Any: ...

class _Spread(Protocol):
    def __call__(
        self,
        a: ArrayLike | _Expression,
        axis: _Axis = ...,
        dtype: DTypeLike | None = ...,
        out: NDArray[Any] | None = ...,
        ddof: float = ...,
        keepdims: bool = ...,
        *,
        where: ArrayLike = ...,
        mean: ArrayLike | None = ...,
        correction: float | None = ...,
        **options: Unpack[_Options],
    ) -> Any: ...

class _Extreme(Protocol):
    def __call__(
        self,
        a: ArrayLike | _Expression,
        axis: _Axis = ...,
        out: NDArray[Any] | None = ...,
        keepdims: bool = ...,
        initial: _Number = ...,
        where: ArrayLike = ...,
        **options: Unpack[_Options],
    ) -> Any: ...

class _Plain(Protocol):
    def __call__(
        self,
        a: ArrayLike | _Expression,
        axis: _Axis = ...,
        out: NDArray[Any] | None = ...,
        keepdims: bool = ...,
        *,
        where: ArrayLike = ...,
        **options: Unpack[_Options],
    ) -> Any: ...

class _Median(Protocol):
    def __call__(
        self,
        a: ArrayLike | _Expression,
        axis: _Axis = ...,
        out: NDArray[Any] | None = ...,
        overwrite_input: bool = ...,
        keepdims: bool = ...,
        *,
        where: ArrayLike = ...,
        **options: Unpack[_Options],
    ) -> Any: ...

class _Quantile(Protocol):
    def __call__(
        self,
        a: ArrayLike | _Expression,
        q: ArrayLike,
        axis: _Axis = ...,
        out: NDArray[Any] | None = ...,
        overwrite_input: bool = ...,
        method: str = ...,
        keepdims: bool = ...,
        *,
        where: ArrayLike = ...,
        **options: Unpack[_Options],
    ) -> Any: ...

class _Reduce(Protocol):
    def __call__(
        self,
        a: ArrayLike | _Expression,
        op: str | _OwnReducer | Sequence[str | _OwnReducer],
        axis: _Axis = ...,
        *,
        dtype: DTypeLike | None = ...,
        out: NDArray[Any] | None = ...,
        keepdims: bool = ...,
        where: ArrayLike = ...,
        initial: _Number = ...,
        ddof: float = ...,
        q: ArrayLike | None = ...,
        parameters: ArrayLike = ...,
        **options: Unpack[_Options],
    ) -> Any: ...

sum: _Total
prod: _Total
nansum: _Total
nanprod: _Total
mean: _Mean
nanmean: _Mean
var: _Spread
std: _Spread
nanvar: _Spread
nanstd: _Spread
min: _Extreme
max: _Extreme
nanmin: _Extreme
nanmax: _Extreme
ptp: _Plain
count: _Plain
any: _Plain
all: _Plain
argmin: _Plain
argmax: _Plain
nanargmin: _Plain
nanargmax: _Plain
first: _Plain
last: _Plain
nanfirst: _Plain
nanlast: _Plain
median: _Median
nanmedian: _Median
quantile: _Quantile
percentile: _Quantile
nanquantile: _Quantile
nanpercentile: _Quantile
reduce: _Reduce

class GroupMethods:
    sum: _Total
    prod: _Total
    nansum: _Total
    nanprod: _Total
    mean: _Mean
    nanmean: _Mean
    var: _Spread
    std: _Spread
    nanvar: _Spread
    nanstd: _Spread
    min: _Extreme
    max: _Extreme
    nanmin: _Extreme
    nanmax: _Extreme
    ptp: _Plain
    count: _Plain
    any: _Plain
    all: _Plain
    argmin: _Plain
    argmax: _Plain
    nanargmin: _Plain
    nanargmax: _Plain
    first: _Plain
    last: _Plain
    nanfirst: _Plain
    nanlast: _Plain
    median: _Median
    nanmedian: _Median
    quantile: _Quantile
    percentile: _Quantile
    nanquantile: _Quantile
    nanpercentile: _Quantile
    reduce: _Reduce
