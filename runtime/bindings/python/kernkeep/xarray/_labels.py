"""What xarray's `groupby` takes, as the engine's labels and the coordinates of the result."""

from __future__ import annotations

import copy
import math
from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr
from xarray.groupers import Grouper

from .._groups import Groups
from ._named import aligned, spread_over

if TYPE_CHECKING:
    from collections.abc import Sequence


def _encoded(obj: Any, by: Any, grouper: Any) -> Any:
    """Xarray numbers the labels, so whatever it can group by works here."""
    if not isinstance(grouper, Grouper):
        raise TypeError(f"{by!r} needs a Grouper of xarray, not {type(grouper).__name__}")
    if isinstance(by, xr.DataArray):
        labels = xr.DataArray(aligned(obj, by, "group"), name=by.name or "group")
    elif isinstance(by, Hashable):
        labels = obj[by]
    else:
        raise TypeError(f"group must be a name or a DataArray, not {type(by).__name__}")
    if labels.size == 0 or labels.ndim == 0:
        raise ValueError(f"cannot group by {labels.name!r}, whose shape is {labels.shape}")
    # A grouper keeps what it has seen.
    return copy.deepcopy(grouper).factorize(labels.compute())


class Labels:
    """One number for each combination of the labels that an object is grouped by."""

    def __init__(self, obj: Any, pairs: Sequence[tuple[Any, Any]]) -> None:
        """Each pair is a name or a DataArray, and its grouper."""
        if not pairs:
            raise ValueError("name at least one thing to group by")
        each = [_encoded(obj, by, grouper) for by, grouper in pairs]

        self.sizes: dict[Hashable, int] = {e.codes.name: len(e.full_index) for e in each}
        """The dimensions that the result gains."""
        if len(self.sizes) < len(each):
            raise ValueError("two of the things to group by have the same name")
        count = math.prod(self.sizes.values())
        if count >= 2**29:
            raise ValueError(f"these labels have {count} combinations, which is too many")
        self.codes = xr.Variable((), 0)
        self.coords = xr.Coordinates()
        for (by, _), encoded in zip(pairs, each, strict=True):
            own = encoded.codes.variable.to_base_variable().fillna(-1).astype(np.int64)
            combined = self.codes * len(encoded.full_index) + own
            self.codes = combined.where((own >= 0) & (self.codes >= 0), -1)
            self.coords = self.coords.assign(self._coordinates(obj, by, encoded))
        members = np.bincount(self.codes.data.ravel() + 1, minlength=count + 1)[1:]
        self.occupied = xr.Variable(list(self.sizes), members.reshape([*self.sizes.values()]) > 0)
        self._is_one_each = bool((members == 1).all())
        self._groups: dict[tuple[Hashable, ...], Groups] = {}

    @staticmethod
    def _coordinates(obj: Any, by: Any, encoded: Any) -> Any:
        name = encoded.codes.name
        # Grouping by the name of a dimension that has no coordinate gives it none.
        is_bare = not isinstance(by, xr.DataArray) and name in obj.dims and name not in obj.coords
        if is_bare and np.array_equal(encoded.full_index, range(obj.sizes[name])):
            return {}
        if encoded.unique_coord.size == len(encoded.full_index):
            return encoded.coords
        return {name: xr.Variable([name], encoded.full_index, encoded.unique_coord.attrs)}

    def other_coords(self, obj: Any, dims: Sequence[Hashable]) -> dict[Hashable, Any]:
        """Those along a dimension that is grouped by itself, if each group has one member."""
        if not self._is_one_each or tuple(self.sizes) != self.codes.dims or len(self.sizes) > 1:
            return {}
        (dim,) = self.sizes
        order = np.argsort(self.codes.data)[-self.sizes[dim] :]  # Those in no group come first.
        return {
            name: coord.variable.isel({dim: order})
            for name, coord in obj.coords.items()
            if name not in obj.xindexes and set(coord.dims) & set(dims) == {dim}
        }

    def groups_over(self, dims: Sequence[Hashable], sizes: Mapping[Hashable, int]) -> Groups:
        """The groups of these dimensions, in this order. They include those of the labels."""
        key = tuple(dims)
        if key not in self._groups:
            codes = spread_over(self.codes, {dim: sizes[dim] for dim in dims}).transpose(*dims)
            self._groups[key] = Groups.from_labels(codes.data, self.occupied.size)
        return self._groups[key]
