"""Gives a class a method for each operation, with xarray's keywords."""

from __future__ import annotations

import inspect
from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING, Any, ClassVar

import xarray as xr

from .._operations import Operation, built_in_operations
from ._named import INSTEAD, NamedCall

if TYPE_CHECKING:
    from collections.abc import Callable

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
    "dtype": (None, "data-type", "The values are converted to it, and sums and means have it."),
    "keepdims": (False, "bool", "Whether the reduced dimensions stay, with length 1."),
    "keep_attrs": (None, "bool", "Whether attributes are kept. By default xarray's option says."),
}


def _method(owner: type[Reductions], row: Operation) -> Callable[..., Any]:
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

    def method(self: Reductions, /, *arguments: Any, **keywords: Any) -> Any:
        try:
            given = signature.bind(*arguments, **keywords).arguments
        except TypeError as error:
            raise TypeError(f"{method.__qualname__}(): {error}. {INSTEAD}") from None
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


def like(obj: Any, result: Any) -> Any:
    """`result` in the class of `obj`. Subclasses pass their own state on in xarray's `_replace`."""
    if type(obj) is type(result):
        return result
    if isinstance(result, xr.DataArray):
        return obj._replace(result.variable, result._coords, result.name, indexes=result._indexes)
    parts = "variables", "coord_names", "dims", "attrs", "indexes"
    return obj._replace(**{part: getattr(result, f"_{part}") for part in parts})


class Reductions:
    """Gives a subclass a method for each operation. The NaN-skipping forms are its `skipna`."""

    _over: ClassVar[str]
    _without: ClassVar[tuple[str, ...]] = ()
    _obj: Any

    def __init_subclass__(cls) -> None:
        for row in built_in_operations():
            if row.name == row.plain:
                setattr(cls, row.name, _method(cls, row))

    def __getattr__(self, name: str) -> Callable[..., Any]:
        raise AttributeError(f"kernkeep's {type(self).__name__} has no {name!r}. {INSTEAD}")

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
            return like(obj, result)
        variables = {
            name: reduce(call.in_dataset(array.variable))
            for name, array in obj.data_vars.items()
            if name not in coords and not (call.drops(array) and set(dims) & set(array.dims))
        }
        # A variable that gained a dimension has other chunks along it than the rest.
        return like(obj, xr.Dataset(variables, coords, call.attrs_of(obj)).unify_chunks())

    def _coords_without(self, call: NamedCall, dims: Iterable[Hashable]) -> Any:
        coords = self._obj.coords.to_dataset().drop_dims(dims, errors="ignore")
        if call.row.takes_q:  # Xarray's quantiles keep no scalar coordinates.
            coords = coords.drop_vars([name for name in coords.coords if not coords[name].ndim])
        return coords.coords.assign(call.q_coords)
