"""The accessor `.kk` of xarray's DataArray and Dataset, which importing this module registers.

>>> field.kk.mean(["lat", "lon"], weights=area)
>>> field.kk.groupby("time.month").mean()
>>> field.kk.rolling(time=30).median()

Each operation is a method, with xarray's defaults. See docs/python.md. No other public module of
the package imports xarray.
"""

from __future__ import annotations

from typing import Any

import xarray as xr

from ._accessor import Accessor, Weighted
from ._groupby import GroupBy
from ._windows import Coarsen, Rolling

__all__ = ["Accessor", "Coarsen", "GroupBy", "Rolling", "Weighted"]


class _Uncached:
    """Makes the accessor at each use, as xarray does its own `.dt`.

    `register_dataarray_accessor` would keep it on its object. That cycle holds a large temporary
    array in memory until the garbage collector happens to run.
    """

    def __get__(self, obj: Any, owner: type | None = None) -> Any:
        return Accessor if obj is None else Accessor(obj)


xr.DataArray.kk = xr.Dataset.kk = _Uncached()
