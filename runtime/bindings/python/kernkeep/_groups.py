"""Lists of indices along one axis, each reduced to one result."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._inputs.arrays import as_array
from ._runtime import checked_count

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

    from ._inputs.arrays import Array


def _as_indices(value: ArrayLike, name: str) -> Array:
    array = as_array(value, name)
    if array.dtype.kind not in "biuf":  # The engine refuses bool and floats, by name.
        raise TypeError(f"{name} must be integers, not {array.dtype}")
    # NumPy makes an empty list float64.
    return array.astype(np.int64) if array.size == 0 and not hasattr(value, "dtype") else array


class Groups(_core.GroupMethods):
    """Neighbourhoods, segments or labelled classes, with every reduction as a method.

    The arguments are checked and copied once, so make one Groups and use it for many arrays, from
    any thread. It pickles as its lists of indices, or as its labels.

    Parameters
    ----------
    offsets : array_like of int
        Group `g` is `indices[offsets[g]:offsets[g + 1]]`.
    indices : array_like of int, optional
        Without them, group `g` is the indices from `offsets[g]` up to `offsets[g + 1]`.

    Examples
    --------
    >>> Groups([0, 2, 2, 3]).sum([1, 2, 3])
    array([3, 0, 3])
    """

    __module__ = "kernkeep"

    # What a pickle needs that the members do not tell.
    _segments: Array | None = None

    def __init__(self, offsets: ArrayLike, indices: ArrayLike | None = None) -> None:
        bounds = _as_indices(offsets, "offsets")
        if indices is None:
            self._native = _core.Groups.from_segments(bounds)
            self._segments = bounds.copy()
        else:
            self._native = _core.Groups.from_lists(bounds, _as_indices(indices, "indices"))

    @classmethod
    def from_starts(cls, indices: ArrayLike, starts: ArrayLike, counts: ArrayLike) -> Groups:
        """Group `g` is `indices[starts[g]:starts[g] + counts[g]]`, as in UXarray.

        Parameters
        ----------
        indices : array_like of int
            The members of the groups. Those in no group are not read.
        starts, counts : array_like of int
            Where each group's members begin, and how many they are.
        """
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

        Parameters
        ----------
        labels : array_like of int
            Labels of several axes, such as a region mask, group as many axes of the array: by
            default the last.
        count : int, optional
            The number of groups. By default, one more than the largest label.
        """
        groups = cls.__new__(cls)
        groups._native = _core.Groups.from_labels(
            _as_indices(labels, "labels"),
            None if count is None else checked_count(count, "count", bits=32),
        )
        return groups

    def weighted(self, weights: ArrayLike) -> Groups:
        """The same lists with a weight for each of their `indices`, for sum, mean, var and std.

        Parameters
        ----------
        weights : array_like
            Shaped like the `indices`. They are copied.

        Examples
        --------
        >>> Groups([0, 2, 3], [0, 1, 1]).weighted([0.75, 0.25, 2]).sum([4, 8])
        array([ 5., 16.])
        """
        groups = type(self).__new__(type(self))
        groups._native = self._native.weighted(as_array(weights, "weights"))
        return groups

    @property
    def _unweighted(self) -> Groups:
        """The same groups for the operations that take no weights."""
        return Groups(*self._native.list_members()) if self._native.has_weights else self

    def _labels(self) -> Array | None:
        """A copy of the labels, in a narrow type, if the groups were made from labels."""
        labels = self._native.list_labels()
        if labels is None or len(self) <= 2**31:
            return labels
        return np.where(labels == -1, np.int64(-1), labels.view(np.uint32))

    def __len__(self) -> int:
        return self._native.size

    @property
    def extent(self) -> int:
        """The least length of an axis that the groups fit. Groups from labels fit no other."""
        return self._native.extent

    def members(self, group: int) -> NDArray[np.int64]:
        """The indices of one group, in order.

        Parameters
        ----------
        group : int
            Its number. A negative one counts from the end.
        """
        if not -len(self) <= operator.index(group) < len(self):
            raise IndexError(f"there is no group {group} among {len(self)}")
        return self._native.members(operator.index(group) % len(self))

    def __reduce__(self) -> tuple[Any, ...]:
        if self._segments is not None:
            return Groups, (self._segments,)
        if (labels := self._labels()) is not None:
            return Groups.from_labels, (labels, len(self))
        offsets, indices = self._native.list_members()
        lists = (offsets, indices.astype(np.uint32))
        if (weights := self._native.list_weights()) is not None:
            return Groups.weighted, (Groups(*lists), weights)
        return Groups, lists

    def __repr__(self) -> str:
        return f"<kernkeep.Groups: {len(self)} groups over {self.extent} indices>"
