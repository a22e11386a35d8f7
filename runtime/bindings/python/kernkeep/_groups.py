"""Lists of indices along one axis, each reduced to one result."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core, _functions, _reduce
from ._arrays import as_array
from ._runtime import checked_count

if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Concatenate, ParamSpec

    from numpy.typing import ArrayLike, NDArray

    from ._types import Array

    P = ParamSpec("P")


def _as_indices(value: ArrayLike, name: str) -> Array:
    array = as_array(value, name)
    # NumPy makes an empty list float64.
    return array.astype(np.int64) if array.size == 0 and not hasattr(value, "dtype") else array


def _method(function: Callable[P, Any]) -> Callable[Concatenate[Groups, P], Any]:
    general: Any = function

    def method(self: Groups, /, *arguments: P.args, **keywords: P.kwargs) -> Any:
        return general(*arguments, groups=self, **keywords)

    name = method.__name__ = function.__name__
    method.__qualname__ = f"Groups.{name}"
    method.__doc__ = f"`kernkeep.{name}` of each group along one axis, by default the last."
    return method


class Groups:
    """Neighbourhoods, segments or labelled classes, with every reduction as a method.

    Group `g` is `indices[offsets[g]:offsets[g + 1]]`, or without `indices` the indices from
    `offsets[g]` up to `offsets[g + 1]`. The arguments may have any integer type. They are checked
    and copied once, so make one Groups and use it for many arrays, from any thread. It pickles as
    its lists of indices.

    >>> Groups([0, 2, 2, 3]).sum([1, 2, 3])
    array([3, 0, 3])
    """

    __module__ = "kernkeep"

    # What a pickle needs that the members do not tell.
    _segments: Array | None = None
    _labelled = False

    def __init__(self, offsets: ArrayLike, indices: ArrayLike | None = None) -> None:
        bounds = _as_indices(offsets, "offsets")
        if indices is None:
            self._native = _core.Groups.from_segments(bounds)
            self._segments = bounds.copy()
        else:
            self._native = _core.Groups.from_lists(bounds, _as_indices(indices, "indices"))

    @classmethod
    def from_starts(cls, indices: ArrayLike, starts: ArrayLike, counts: ArrayLike) -> Groups:
        """Group `g` is `indices[starts[g]:starts[g] + counts[g]]`, as in UXarray."""
        groups = cls.__new__(cls)
        groups._native = _core.Groups.from_starts(
            _as_indices(indices, "indices"),
            _as_indices(starts, "starts"),
            _as_indices(counts, "counts"),
        )
        return groups

    @classmethod
    def from_labels(cls, labels: ArrayLike, count: int | None = None) -> Groups:
        """Index `i` is in group `labels[i]`, or in none if that is negative.

        There are `count` groups; by default, one more than the largest label.
        """
        groups = cls.__new__(cls)
        groups._native = _core.Groups.from_labels(
            _as_indices(labels, "labels"),
            None if count is None else checked_count(count, "count", bits=32),
        )
        groups._labelled = True
        return groups

    def __len__(self) -> int:
        return self._native.size

    @property
    def extent(self) -> int:
        """The least length of an axis that the groups fit. Groups from labels fit no other."""
        return self._native.extent

    def members(self, group: int) -> NDArray[np.int64]:
        """The indices of one group, in order."""
        if not -len(self) <= operator.index(group) < len(self):
            raise IndexError(f"there is no group {group} among {len(self)}")
        return self._native.members(operator.index(group) % len(self))

    def __reduce__(self) -> tuple[Any, ...]:
        if self._segments is not None:
            return Groups, (self._segments,)
        offsets, indices = self._native.list_members()
        if not self._labelled:
            return Groups, (offsets, indices.astype(np.uint32))
        labels = np.full(self.extent, -1)
        labels[indices] = np.repeat(np.arange(len(self)), np.diff(offsets))
        return Groups.from_labels, (labels, len(self))

    def __repr__(self) -> str:
        return f"<kernkeep.Groups: {len(self)} groups over {self.extent} indices>"

    reduce = _method(_reduce.reduce)
    sum = _method(_functions.sum)
    prod = _method(_functions.prod)
    mean = _method(_functions.mean)
    var = _method(_functions.var)
    std = _method(_functions.std)
    min = _method(_functions.min)
    max = _method(_functions.max)
    ptp = _method(_functions.ptp)
    count = _method(_functions.count)
    any = _method(_functions.any)
    all = _method(_functions.all)
    argmin = _method(_functions.argmin)
    argmax = _method(_functions.argmax)
    median = _method(_functions.median)
    quantile = _method(_functions.quantile)
    percentile = _method(_functions.percentile)
    nansum = _method(_functions.nansum)
    nanprod = _method(_functions.nanprod)
    nanmean = _method(_functions.nanmean)
    nanvar = _method(_functions.nanvar)
    nanstd = _method(_functions.nanstd)
    nanmin = _method(_functions.nanmin)
    nanmax = _method(_functions.nanmax)
    nanargmin = _method(_functions.nanargmin)
    nanargmax = _method(_functions.nanargmax)
    nanmedian = _method(_functions.nanmedian)
    nanquantile = _method(_functions.nanquantile)
    nanpercentile = _method(_functions.nanpercentile)
