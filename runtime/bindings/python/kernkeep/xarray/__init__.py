"""The accessor `.kk` of xarray's DataArray and Dataset, which importing this module registers.

>>> field.kk.mean(["lat", "lon"], weights=area)
>>> field.kk.groupby("time.month").mean()
>>> field.kk.rolling(time=30).median()

Each operation is a method, with xarray's defaults. See docs/python.md. No other public module of
the package imports xarray.
"""

from __future__ import annotations

import inspect
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import xarray as xr

from .._operations import Operation, built_in_operations
from .._runtime import checked_count
from .._windows import Windows
from ._labels import Labels
from ._named import NamedCall, spread_over

if TYPE_CHECKING:
    from collections.abc import Callable

__all__ = ["Accessor", "GroupBy", "Rolling"]

# Each parameter's default, type and meaning.
_PARAMETERS: dict[str, tuple[Any, str, str]] = {
    "q": (
        inspect.Parameter.empty,
        "float or list of float",
        "It becomes a coordinate, and if it is a list also a dimension.",
    ),
    "dim": (
        None,
        "str, list of str or ...",
        "The dimensions to reduce. By default all, or with groups those of the labels.",
    ),
    "method": ("linear", "str", "One of the methods of `numpy.quantile`."),
    "ddof": (0, "float", "Divide by the count, or the sum of the weights, less this."),
    "skipna": (None, "bool", "Whether NaN is left out. By default it is."),
    "weights": (None, "DataArray", "Aligned with the data by its dimensions and labels."),
    "where": (None, "DataArray of bool", "The values that take part, aligned in the same way."),
    "min_count": (None, "int", "A result from fewer values than this is NaN."),
    "keep_attrs": (None, "bool", "Whether attributes are kept. By default xarray's option says."),
}


def _method(owner: type[_Reductions], row: Operation) -> Callable[..., Any]:
    has = {
        "q": row.takes_q,
        "method": row.takes_q,
        "ddof": row.takes_ddof,
        "weights": row.takes_weights,
        "skipna": not row.skips_nan and row.yields not in ("truth", "difference"),
    }
    names = [name for name in _PARAMETERS if has.get(name, True) and name not in owner._without]
    kinds = inspect.Parameter
    signature = inspect.Signature(
        [
            kinds(
                name,
                kinds.POSITIONAL_OR_KEYWORD if name in ("q", "dim") else kinds.KEYWORD_ONLY,
                default=_PARAMETERS[name][0],
            )
            for name in names
        ]
    )

    def method(self: _Reductions, /, *arguments: Any, **keywords: Any) -> Any:
        try:
            given = signature.bind(*arguments, **keywords).arguments
        except TypeError as error:
            raise TypeError(f"{method.__qualname__}(): {error}") from None
        dim = given.pop("dim", None)
        return self._apply(NamedCall.read(self._obj, row, **given), dim)

    method.__name__, method.__qualname__ = row.name, f"{owner.__name__}.{row.name}"
    method.__signature__ = signature.replace(  # type: ignore[attr-defined]
        parameters=[kinds("self", kinds.POSITIONAL_ONLY), *signature.parameters.values()]
    )
    method.__doc__ = f"Return {row.summary} {owner._over}.\n\nParameters\n----------\n"
    for name in names:
        _, kind, meaning = _PARAMETERS[name]
        method.__doc__ += f"{name} : {kind}{'' if name == 'q' else ', optional'}\n    {meaning}\n"
    method.__doc__ += "\nReturns\n-------\nDataArray or Dataset\n    Lazy if any input is.\n"
    return method


class _Reductions:
    """Gives a subclass a method for each operation. The NaN-skipping forms are its `skipna`."""

    _over: ClassVar[str]
    _without: ClassVar[tuple[str, ...]] = ()
    _obj: Any

    def __init_subclass__(cls) -> None:
        for row in built_in_operations():
            if row.name == row.plain:
                setattr(cls, row.name, _method(cls, row))

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Callable[..., Any]: ...

    def _apply(self, call: NamedCall, dim: Any) -> Any:
        raise NotImplementedError

    def _dims(self, dim: Any) -> list[Hashable]:
        if dim is None or dim is ...:
            return list(self._obj.dims)
        dims = list(dim) if isinstance(dim, Iterable) and not isinstance(dim, str) else [dim]
        if unknown := [each for each in dims if each not in self._obj.dims]:
            raise ValueError(f"{unknown} are not among the dimensions {list(self._obj.dims)}")
        return dims

    def _map(
        self,
        call: NamedCall,
        dims: Iterable[Hashable],
        reduce: Callable[[Any], Any],
        coords: Any,
    ) -> Any:
        """The object whose variables are those that `reduce` makes."""
        obj = self._obj
        if isinstance(obj, xr.DataArray):
            result = xr.DataArray(reduce(obj.variable), coords)
            result.name = obj.name
            return result
        variables = {
            name: reduce(call.in_dataset(array.variable))
            for name, array in obj.data_vars.items()
            if name not in coords and not (call.drops(array) and set(dims) & set(array.dims))
        }
        return xr.Dataset(variables, coords, call.attrs_of(obj))

    def _coords_without(self, call: NamedCall, dims: Iterable[Hashable]) -> Any:
        coords = self._obj.coords.to_dataset().drop_dims(dims, errors="ignore")
        if call.row.takes_q:  # Xarray's quantiles keep no scalar coordinates.
            coords = coords.drop_vars([name for name in coords.coords if not coords[name].ndim])
        return coords.coords.assign(call.q_coords)


class Accessor(_Reductions):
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
        return GroupBy(self._obj, Labels(self._obj, group, groupers))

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
        if dim is not None and not isinstance(dim, Mapping):
            raise TypeError(f"dim must be a mapping such as {{'time': 30}}, not {dim!r}")
        sizes = [*(dim or {}).items(), *window.items()]
        if len(sizes) != 1:
            raise ValueError(f"rolling takes one dimension, as in time=30, not {len(sizes)}")
        ((name, size),) = sizes
        self._dims([name])
        windows = Windows(
            size, center=center.get(name, False) if isinstance(center, Mapping) else center
        )
        least = size if min_periods is None else min_periods
        if checked_count(least, "min_periods", bits=63) == 0:
            raise ValueError("min_periods must be at least 1")
        return Rolling(self._obj, name, windows, least)

    def _apply(self, call: NamedCall, dim: Any) -> Any:
        dims = self._dims(dim)

        def reduce(variable: Any) -> Any:
            if isinstance(self._obj, xr.Dataset) and set(dims).isdisjoint(variable.dims):
                return call.on_no_dims(variable)
            return call.along(variable, dims)

        return self._map(call, dims, reduce, self._coords_without(call, dims))


class GroupBy(_Reductions):
    """The groups of an object, from `.kk.groupby`. A group that has no members gives NaN."""

    _over = "of each group"

    def __init__(self, obj: Any, labels: Labels) -> None:
        self._obj = obj
        self._labels = labels

    def _apply(self, call: NamedCall, dim: Any) -> Any:
        labels = self._labels
        dims = list(labels.codes.dims) if dim is None else self._dims(dim)
        if not set(labels.codes.dims) <= set(dims):
            raise ValueError(f"dim must include the labels' dimensions, {list(labels.codes.dims)}")
        if taken := [name for name in labels.sizes if name in self._obj.dims and name not in dims]:
            raise ValueError(f"the labels are named like a dimension that remains: {taken}")
        coords = self._coords_without(call, dims).assign(labels.coords)
        if isinstance(self._obj, xr.DataArray) and not call.row.takes_q:
            coords = coords.assign(labels.other_coords(self._obj, dims))
        return self._map(call, dims, lambda variable: self._reduce(call, dims, variable), coords)

    def _reduce(self, call: NamedCall, dims: list[Hashable], variable: Any) -> Any:
        labels = self._labels
        has_gaps = not labels.occupied.data.all()
        if set(dims).isdisjoint(variable.dims):
            result = spread_over(call.on_no_dims(variable), labels.sizes)
        elif set(labels.codes.dims).isdisjoint(variable.dims):  # Then every group is the same.
            result = spread_over(call.along(variable, dims), labels.sizes)
        else:
            result = self._by_labels(call, dims, variable, has_gaps)
        if has_gaps:
            attrs, result = result.attrs, result.where(labels.occupied)
            result.attrs = attrs
        return result.transpose(*self._order(call, result))

    def _by_labels(
        self, call: NamedCall, dims: list[Hashable], variable: Any, has_gaps: bool
    ) -> Any:
        labels = self._labels
        variable = spread_over(call.spread(variable), labels.codes.sizes)
        grouped = [each for each in variable.dims if each in dims]
        groups = labels.groups_over(grouped, variable.sizes)
        data = call.run(variable, grouped, has_gaps, groups=groups)
        # The groups take the place of the first of their axes.
        first = variable.dims.index(grouped[0])
        kept = [each for each in variable.dims if each not in dims]
        before, after = [*call.q_dims, *kept[:first]], kept[first:]
        shape = (*data.shape[: len(before)], *labels.sizes.values(), *data.shape[len(before) + 1 :])
        return xr.Variable(
            [*before, *labels.sizes, *after], data.reshape(shape), call.attrs_of(variable)
        )

    def _order(self, call: NamedCall, result: Any) -> list[Hashable]:
        """Where xarray puts the new dimensions."""
        new, labelled = list(self._labels.sizes), self._labels.codes.dims
        q_dims = [each for each in call.q_dims if each in result.dims]
        kept = [each for each in result.dims if each not in (*new, *q_dims)]
        if isinstance(self._obj, xr.Dataset):
            return [*new, *q_dims, *kept] if len(new) == 1 else [*q_dims, *kept, *new]
        if len(new) > 1:
            return [*kept, *q_dims, *new]
        if len(labelled) > 1:
            return [*kept, *new, *q_dims]
        places = [new[0] if each == labelled[0] else each for each in self._obj.dims]
        return [*(each for each in places if each in result.dims), *q_dims]


class Rolling(_Reductions):
    """The windows of an object, from `.kk.rolling`."""

    _over = "of each window"
    _without = ("dim", "min_count")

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
            # A window has its own value, so Dask need not make floats of integers for this.
            is_met = self._min_periods == 1 and "where" not in call.companions
            is_met &= isinstance(variable.dtype, np.dtype) and variable.dtype.kind in "biu"
            own = replace(call, min_count=None if is_met else self._min_periods)
            data = own.run(variable, [self._dim], windows=self._windows)
            return xr.Variable((*call.q_dims, *variable.dims), data, call.attrs_of(variable))

        return self._map(call, [self._dim], reduce, self._obj.coords.assign(call.q_coords))


class _Uncached:
    """Makes the accessor at each use, as xarray does its own `.dt`.

    `register_dataarray_accessor` would keep it on its object. That cycle holds a large temporary
    array in memory until the garbage collector happens to run.
    """

    def __get__(self, obj: Any, owner: type | None = None) -> Any:
        return Accessor if obj is None else Accessor(obj)


xr.DataArray.kk = xr.Dataset.kk = _Uncached()
