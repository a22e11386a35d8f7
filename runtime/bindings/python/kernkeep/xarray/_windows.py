"""`rolling`, `cumulative` and `coarsen`."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from ._methods import Reductions, like

if TYPE_CHECKING:
    from collections.abc import Hashable

    from .._windows import Windows
    from ._named import NamedCall


class Rolling(Reductions):
    """The windows of an object, from `.kk.rolling` or `.kk.cumulative`.

    As in xarray, `argmin` and `argmax` count from the start of each window.
    """

    _over = "of each window"
    _without = ("dim", "min_count", "keepdims")

    def __init__(self, obj: Any, dim: Hashable, windows: Windows, min_periods: int) -> None:
        self._obj = obj
        self._dim = dim
        self._windows = windows
        self._min_periods = min_periods

    def _apply(self, call: NamedCall, dim: Any) -> Any:
        def reduce(variable: Any) -> Any:
            if self._dim not in variable.dims:
                return xr.Variable(variable.dims, variable.data, call.attrs_of(variable))
            variable = call.spread(variable)
            own = replace(call, min_count=self._min_periods)
            data = own.run(variable, [self._dim], windows=self._windows)
            result = xr.Variable((*call.q_dims, *variable.dims), data)
            if call.gives_positions:
                result = result - self._window_starts()
            return xr.Variable(result.dims, result.data, call.attrs_of(variable))

        return self._map(call, [self._dim], reduce, self._obj.coords.assign(call.q_coords))

    def _window_starts(self) -> Any:
        """Xarray pads every window to full size, which for `cumulative` is the dimension's."""
        length = self._obj.sizes[self._dim]
        before = length - 1 if self._windows.size is None else self._windows._native.before
        return xr.Variable([self._dim], np.arange(length) - before)


class Coarsen(Reductions):
    """The blocks of an object, from `.kk.coarsen`."""

    _over = "of each block"
    _without = ("dim", "weights", "where", "keepdims")

    def __init__(self, obj: Any, theirs: Any) -> None:
        self._obj = obj
        self._theirs = theirs

    def _apply(self, call: NamedCall, dim: Any) -> Any:
        if call.q_dims:
            raise ValueError("the quantile of coarsen takes one q")

        def reduce(blocks: Any, axis: tuple[int, ...]) -> Any:
            return call.run(xr.Variable(range(blocks.ndim), blocks), axis)

        # Xarray gives each block axes of its own, and coarsens the coordinates.
        return like(self._obj, self._theirs.reduce(reduce, keep_attrs=call.keep_attrs))
