"""`.kk` itself."""

from __future__ import annotations

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import xarray as xr
from xarray.core.dtypes import NA
from xarray.groupers import BinGrouper, Resampler, TimeResampler, UniqueGrouper

from .._inputs.arrays import elementwise
from .._operations import operation
from .._runtime import checked_count
from .._windows import Windows
from ._groupby import GroupBy
from ._labels import Labels
from ._methods import Reductions
from ._named import INSTEAD, NamedCall, spread_over
from ._windows import Coarsen, Rolling

_PERIOD_OPTIONS = ("closed", "label", "offset", "origin")


class Accessor(Reductions):
    """`.kk`: reductions by the names of dimensions.

    Parameters
    ----------
    obj : DataArray or Dataset
        Its data may be NumPy's or Dask's.
    """

    _over = "along dimensions"

    def __init__(self, obj: Any) -> None:
        self._obj = obj

    def groupby(self, group: Any = None, **groupers: Any) -> GroupBy:
        """Split the values by their labels, as xarray's `groupby` does.

        Parameters
        ----------
        group : str, DataArray, list of those, or mapping of str to Grouper, optional
            Labels of any type and any dimensions, or their name, such as "time.month". A value
            whose label is NaN is in no group. Labels in a Dask array are computed now.
        **groupers : xarray.groupers.Grouper
            By the name of the labels, such as `lat=BinGrouper(edges)`.

        Returns
        -------
        GroupBy
            It has each operation as a method.
        """
        _drop_switches(groupers)
        if (group is None) == (not groupers):
            raise ValueError(f"give either a group or groupers by name. {INSTEAD}")
        if group is None or isinstance(group, Mapping):
            pairs = list((group or groupers).items())
        else:
            several = group if type(group) in (list, tuple) else [group]
            pairs = [(by, UniqueGrouper()) for by in several]
        theirs = partial(self._obj.groupby, group, **groupers)
        return GroupBy(self._obj, Labels(self._obj, pairs), theirs)

    def groupby_bins(
        self, group: Any, bins: Any, right: bool = True, labels: Any = None, **options: Any
    ) -> GroupBy:
        """Split the values by the intervals that their labels lie in.

        Parameters
        ----------
        group : str or DataArray
            The labels, or their name.
        bins, right, labels, **options : optional
            As for xarray's `groupby_bins`.
        """
        _drop_switches(options)
        given = bins, right, labels
        theirs = partial(self._obj.groupby_bins, group, *given, **options)
        return GroupBy(
            self._obj, Labels(self._obj, [(group, BinGrouper(*given, **options))]), theirs
        )

    def resample(self, indexer: Mapping[Any, Any] | None = None, **keywords: Any) -> GroupBy:
        """Split the values by periods of time, as xarray's `resample` does.

        Parameters
        ----------
        indexer : mapping of str to str or Resampler, optional
            The dimension and the length of the periods.
        **keywords : optional
            The same, as in `time="MS"`, and xarray's `closed`, `label`, `offset` and `origin`.
        """
        _drop_switches(keywords)
        theirs = partial(self._obj.resample, indexer, **keywords)
        options = {name: keywords.pop(name) for name in _PERIOD_OPTIONS if name in keywords}
        keywords.pop("skipna", None)  # Xarray takes it here, and ignores it.
        name, period = _only_dimension("resample", "time='MS'", indexer, keywords)
        grouper = period if isinstance(period, Resampler) else TimeResampler(period, **options)
        return GroupBy(self._obj, Labels(self._obj, [(name, grouper)]), theirs)

    def weighted(self, weights: Any) -> Weighted:
        """Weigh the values in sums, means and variances, as xarray's `weighted` does.

        Parameters
        ----------
        weights : DataArray
            Only the labels that the data has too take part. It may have dimensions of its own.
        """
        if not isinstance(weights, xr.DataArray):
            raise TypeError(f"weights must be a DataArray, not {type(weights).__name__}")
        obj, weights = xr.align(self._obj, weights, join="inner", copy=False)
        own = {dim: size for dim, size in weights.sizes.items() if dim not in obj.dims}
        if own and isinstance(obj, xr.Dataset):
            obj = obj.assign({name: spread_over(obj[name].variable, weights.sizes) for name in obj})
        elif own:
            obj = obj.expand_dims(own, axis=range(-len(own), 0))
        coords = weights.coords.to_dataset().drop_vars(obj.coords, errors="ignore").coords
        return Weighted(obj.assign_coords(coords), weights)

    def rolling(
        self,
        dim: Mapping[Any, int] | None = None,
        min_periods: int | None = None,
        center: bool = False,
        **window: int,
    ) -> Rolling:
        """Take a window at each position of one dimension, as xarray's `rolling` does.

        Parameters
        ----------
        dim : mapping of str to int, optional
            The dimension and the size of the windows.
        min_periods : int, optional
            A window with fewer values that are not NaN gives NaN. By default, its size.
        center : bool, optional
            Each window lies around its position, and does not end at it.
        **window : int
            The same as `dim`, as in `time=30`.

        Returns
        -------
        Rolling
            It has each operation as a method.
        """
        name, size = _only_dimension("rolling", "time=30", dim, window)
        self._dims([name])
        windows = Windows(
            size, center=center.get(name, False) if isinstance(center, Mapping) else center
        )
        least = size if min_periods is None else min_periods
        return Rolling(self._obj, name, windows, _checked_periods(least))

    def cumulative(self, dim: Any, min_periods: int = 1) -> Rolling:
        """Take all the values so far at each position, as xarray's `cumulative` does.

        Parameters
        ----------
        dim : str
            The dimension.
        min_periods : int, optional
            Fewer values that are not NaN give NaN.
        """
        name, _ = _only_dimension("cumulative", "'time'", dict.fromkeys(self._dims(dim)), {})
        return Rolling(self._obj, name, Windows(), _checked_periods(min_periods))

    def coarsen(self, *arguments: Any, **keywords: Any) -> Coarsen:
        """Cut dimensions into blocks of one size, as xarray's `coarsen` does.

        Parameters
        ----------
        *arguments, **keywords : optional
            Those of xarray's method, as in `lat=2, lon=2, boundary="trim"`.
        """
        return Coarsen(self._obj, self._obj.coarsen(*arguments, **keywords))

    def cumsum(
        self,
        dim: Any = None,
        *,
        skipna: bool | None = None,
        dtype: Any = None,
        keep_attrs: bool | None = None,
    ) -> Any:
        """Return the running sums.

        Parameters
        ----------
        dim : str or list of str, optional
            By default all, one after the other.
        skipna, dtype, keep_attrs : optional
            As for `sum`.
        """
        call = NamedCall.read(self._obj, operation("sum"), skipna, None, keep_attrs, dtype=dtype)
        return self._running(call, self._dims(dim), Windows())

    def cumprod(
        self,
        dim: Any = None,
        *,
        skipna: bool | None = None,
        dtype: Any = None,
        keep_attrs: bool | None = None,
    ) -> Any:
        """Return the running products.

        Parameters
        ----------
        dim : str or list of str, optional
            By default all, one after the other.
        skipna, dtype, keep_attrs : optional
            As for `prod`.
        """
        call = NamedCall.read(self._obj, operation("prod"), skipna, None, keep_attrs, dtype=dtype)
        return self._running(call, self._dims(dim), Windows())

    def ffill(self, dim: Hashable, limit: int | None = None) -> Any:
        """Replace each NaN with the last value before it.

        Parameters
        ----------
        dim : str
            The dimension.
        limit : int, optional
            How far a value may be carried.
        """
        return self._filled(dim, limit, 1)

    def bfill(self, dim: Hashable, limit: int | None = None) -> Any:
        """Replace each NaN with the first value after it.

        Parameters
        ----------
        dim : str
            The dimension.
        limit : int, optional
            How far a value may be carried.
        """
        return self._filled(dim, limit, -1)

    def idxmin(
        self,
        dim: Hashable = None,
        *,
        skipna: bool | None = None,
        fill_value: Any = NA,
        keep_attrs: bool | None = None,
    ) -> Any:
        """Return the coordinate of the least value.

        Parameters
        ----------
        dim : str, optional
            It may be left out if there is only one.
        skipna, keep_attrs : optional
            As for `min`.
        fill_value : optional
            The result where all values are NaN. By default NaN.
        """
        return self._labels_at("argmin", dim, skipna, fill_value, keep_attrs)

    def idxmax(
        self,
        dim: Hashable = None,
        *,
        skipna: bool | None = None,
        fill_value: Any = NA,
        keep_attrs: bool | None = None,
    ) -> Any:
        """Return the coordinate of the greatest value.

        Parameters
        ----------
        dim : str, optional
            It may be left out if there is only one.
        skipna, keep_attrs : optional
            As for `max`.
        fill_value : optional
            The result where all values are NaN. By default NaN.
        """
        return self._labels_at("argmax", dim, skipna, fill_value, keep_attrs)

    def _running(
        self, call: NamedCall, dims: list[Hashable], windows: Windows, step: int = 1
    ) -> Any:
        """A result for each window along each of `dims` in turn, backwards if `step` is -1."""

        def reduce(variable: Any) -> Any:
            result = xr.Variable(variable.dims, variable.data, call.attrs_of(variable))
            for dim in (dim for dim in dims if dim in variable.dims):
                order = {dim: slice(None, None, step)}
                data = call.run(result.isel(order), [dim], windows=windows)
                result = result.copy(deep=False, data=data).isel(order)
            return result

        return self._map(call, dims, reduce, self._obj.coords)

    def _filled(self, dim: Hashable, limit: int | None, step: int) -> Any:
        windows = Windows(None if limit is None else checked_count(limit, "limit", bits=63) + 1)
        call = NamedCall.read(self._obj, operation("last"), skipna=True, keep_attrs=True)
        return self._running(call, self._dims([dim]), windows, step)

    def _labels_at(
        self, name: str, dim: Hashable, skipna: bool | None, fill: Any, keep_attrs: bool | None
    ) -> Any:
        dims = self._dims(None if dim is None else [dim])
        if len(dims) != 1:
            raise ValueError(f"name one of the dimensions {dims}")
        if dims[0] not in self._obj.coords:
            raise KeyError(f"the dimension {dims[0]!r} has no coordinate")
        coord = self._obj[dims[0]]
        has_zone = getattr(coord.dtype, "tz", None) is not None  # `values` would give those in UTC.
        labels = np.asarray(coord.to_index(), object) if has_zone else coord.values
        call = NamedCall.read(self._obj, operation(name), skipna, None, keep_attrs)

        def reduce(variable: Any) -> Any:
            if dims[0] not in variable.dims:
                raise KeyError(f"a variable lacks the dimension {dims[0]!r}")
            skips = call.skips_nan(variable.dtype)
            positions = replace(call, min_count=int(skips)).along(variable, dims)
            found = elementwise(partial(_look_up, labels), labels[:0], positions.data)
            result = xr.Variable(positions.dims, found)
            result = result.where(positions.notnull(), fill) if skips else result
            result.attrs = positions.attrs
            return result

        result = self._map(call, dims, reduce, self._coords_without(call, dims))
        return result.rename(dims[0]) if isinstance(result, xr.DataArray) else result

    def _apply(self, call: NamedCall, dim: Any) -> Any:
        dims = self._dims(dim)
        is_several = dim is ... or (isinstance(dim, Sequence) and not isinstance(dim, str))
        if is_several and call.gives_positions and isinstance(self._obj, xr.DataArray):
            return self._indices(call, dims)
        return self._along(call, dims)

    def _indices(self, call: NamedCall, dims: list[Hashable]) -> dict[Hashable, Any]:
        """The position as an index for each dimension, which is what `isel` takes."""
        # Among equals, xarray takes the first in the order of `dims`.
        flat = Accessor(self._obj.transpose(..., *dims))._along(call, dims)
        sizes = [self._obj.sizes[dim] for dim in dims]
        return {
            dim: flat.copy(data=flat.data // math.prod(sizes[place + 1 :]) % sizes[place])
            for place, dim in enumerate(dims)
        }

    def _along(self, call: NamedCall, dims: list[Hashable]) -> Any:
        def reduce(variable: Any) -> Any:
            if isinstance(self._obj, xr.Dataset) and set(dims).isdisjoint(variable.dims):
                return call.on_no_dims(variable)
            return call.along(variable, dims)

        gone = [each for each in dims if not call.keepdims or self._obj.sizes[each] != 1]
        gone = gone if isinstance(self._obj, xr.DataArray) else dims
        return self._map(call, dims, reduce, self._coords_without(call, gone))


class Weighted(Reductions):
    """An object and its weights, from `.kk.weighted`."""

    _over = "with weights"
    _without = ("weights",)

    def __init__(self, obj: Any, weights: Any) -> None:
        self._obj = obj
        self._weights = weights

    def _apply(self, call: NamedCall, dim: Any) -> Any:
        if not call.row.takes_weights:
            raise TypeError(f"{call.row.name} takes no weights. {INSTEAD}")
        call.companions["weights"] = self._weights.variable
        call.keeps_integers = call.row.name == "sum"
        return Accessor(self._obj)._apply(call, dim)


def _drop_switches(keywords: dict[str, Any]) -> None:
    """Xarray's ways to group take these. We do what they do when they are off."""
    for name in ("squeeze", "restore_coord_dims", "eagerly_compute_group"):
        if keywords.pop(name, None):
            raise TypeError(f"{name} must be False. {INSTEAD}")


def _only_dimension(
    method: str, example: str, given: Any, keywords: dict[str, Any]
) -> tuple[Any, Any]:
    if given is not None and not isinstance(given, Mapping):
        raise TypeError(f"{method} takes a mapping or a keyword such as {example}, not {given!r}")
    pairs = [*(given or {}).items(), *keywords.items()]
    if len(pairs) != 1:
        raise ValueError(
            f"{method} takes one dimension, as in {example}, not {len(pairs)}. {INSTEAD}"
        )
    return pairs[0]


def _checked_periods(count: Any) -> int:
    if (least := checked_count(count, "min_periods", bits=63)) == 0:
        raise ValueError("min_periods must be at least 1")
    return least


def _look_up(labels: Any, positions: Any) -> Any:
    return labels[np.nan_to_num(np.ravel(positions)).astype(np.intp)].reshape(np.shape(positions))
