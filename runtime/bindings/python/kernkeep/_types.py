"""Names for annotations. Only type checkers import this module."""

from collections.abc import Sequence
from typing import Any, SupportsIndex, TypeAlias, TypedDict

from numpy.typing import ArrayLike, DTypeLike, NDArray

from ._expression import Expression
from ._groups import Groups
from ._runtime import Runtime

Array: TypeAlias = NDArray[Any]
Values: TypeAlias = ArrayLike | Expression
Axis: TypeAlias = SupportsIndex | Sequence[SupportsIndex] | None
Type: TypeAlias = DTypeLike | None
Out: TypeAlias = Array | None
Number: TypeAlias = float | Any | None  # A Python or NumPy scalar.


class Options(TypedDict, total=False):
    """The keywords that every reduction takes beyond NumPy's."""

    groups: Groups | None
    weights: ArrayLike | None
    min_count: SupportsIndex
    fill: Number
    threads: SupportsIndex
    runtime: Runtime | None


class MaskOptions(Options, total=False):
    """The same, for the functions that have no `where` in NumPy."""

    where: ArrayLike
