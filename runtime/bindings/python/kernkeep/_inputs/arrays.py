"""Turns what callers pass into arrays, without copying any that is one already."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence
    from typing import TypeAlias

    from numpy.typing import NDArray

    Array: TypeAlias = NDArray[Any]

_MAX_DIMENSIONS = 64
_PROTOCOLS = ("__array__", "__array_interface__", "__array_struct__")
_SCALARS = (int, float, complex, str, bytes, np.generic)


def is_lazy(value: object) -> bool:
    """Whether it is a Dask array. Dask is never imported to find out."""
    return isinstance(value, getattr(sys.modules.get("dask.array"), "Array", ()))


def is_masked(value: Any) -> bool:
    """Whether it is NumPy's masked array, or a Dask array of those. Nothing is imported."""
    masked_array = getattr(sys.modules.get("numpy.ma"), "MaskedArray", ())
    return isinstance(value._meta if is_lazy(value) else value, masked_array)


def _has_mask(value: Any) -> bool:
    """NumPy's masked arrays, other libraries' own, such as Astropy's, and wrappers around them."""
    if is_lazy(value):
        return hasattr(type(value._meta), "mask")
    if is_masked(value):  # netCDF4 returns these even for a variable that has no gaps.
        return value.dtype.names is not None or bool(value.mask.any())
    if isinstance(value, np.ndarray):
        return hasattr(type(value), "mask")
    # In pandas `mask` is a method, and xarray looks for a missing attribute among its metadata.
    declared = hasattr(type(value), "mask") or "mask" in getattr(value, "__dict__", ())
    mask = getattr(value, "mask", None) if declared else None
    if isinstance(mask, np.ndarray | np.bool_) and mask.dtype == bool and mask.any():
        return True
    # NumPy ignores this part of its own protocol.
    interface = {} if hasattr(value, "__array__") else getattr(value, "__array_interface__", {})
    return interface.get("mask") is not None


def _has_units(value: Any) -> bool:
    """A quantity of pint, or a subclass of ndarray such as Astropy's and unyt's."""
    if isinstance(value, np.ndarray):
        return getattr(value, "unit", getattr(value, "units", None)) is not None
    return hasattr(type(value), "magnitude")


def _refuse_losses(value: Any, name: str) -> None:
    """Raises TypeError if NumPy's conversion would drop units or a mask."""
    xarray = sys.modules.get("xarray")
    if xarray is not None and isinstance(value, xarray.DataArray | xarray.Variable):
        value = value.data
    if _has_units(value._meta if is_lazy(value) else value):
        raise TypeError(
            f"{name} has units, which would be lost. Pass its plain numbers, as .magnitude or "
            ".value gives them; the xarray accessor keeps the units of pint"
        )
    if _has_mask(value):
        raise TypeError(
            f"{name} is or holds a masked array, whose mask would be lost. Use its .filled(value), "
            "or pass one numpy.ma.MaskedArray as the values, where or weights"
        )


def _is_buffer(value: Any) -> bool:
    try:
        memoryview(value).release()
    except TypeError:
        return False
    return True


def _converts_itself(value: Any) -> bool:
    return any(hasattr(value, protocol) for protocol in _PROTOCOLS)


def _converted(value: Any) -> Any:
    """For an object that NumPy can convert by itself. The result may be masked."""
    try:
        return np.asanyarray(value)
    except Exception:
        if not hasattr(value, "__dlpack__"):
            raise
        return np.from_dlpack(value)


def _unwrapped(value: Any, name: str, depth: int) -> Any:
    """`value` with every array wrapper in it converted, since NumPy would drop their masks."""
    if type(value) is np.ndarray or isinstance(value, _SCALARS):
        return value
    if type(value) not in (list, tuple):
        _refuse_losses(value, name)
        # NumPy's protocols come first: unlike DLPack, they can tell of missing values.
        if _converts_itself(value):
            array = _converted(value)
            _refuse_losses(array, name)
            return array
        if hasattr(value, "__dlpack__"):
            return np.from_dlpack(value)
        is_sequence = hasattr(value, "__len__") and hasattr(value, "__getitem__")
        if not is_sequence or isinstance(value, range | dict) or _is_buffer(value):
            return value
    if depth == _MAX_DIMENSIONS:
        raise ValueError(f"{name} is nested more than {_MAX_DIMENSIONS} deep")
    if all(issubclass(kind, _SCALARS) for kind in set(map(type, value))):
        return value
    return [_unwrapped(item, name, depth + 1) for item in value]


def as_array(value: Any, name: str) -> Array:
    """A plain ndarray. Raises TypeError, naming the argument, if units or a mask would be lost."""
    return np.asarray(_unwrapped(value, name, 0))


def as_operand(value: Any, name: str) -> Any:
    """The same, but a Dask array stays as it is."""
    if not is_lazy(value):
        return as_array(value, name)
    _refuse_losses(value, name)
    return value


def as_values(value: Any) -> Any:
    """An operand that may be masked, as a variable of netCDF4 is once it has been read."""
    if type(value) in (list, tuple):
        return as_array(value, "a")
    if not is_masked(value) and not is_lazy(value) and _converts_itself(value):
        _refuse_losses(value, "a")
        value = _converted(value)
    return value if is_masked(value) else as_operand(value, "a")


def as_mask(where: Any) -> Any:
    """An operand of bool. As in NumPy, a list or a scalar of any type is converted."""
    mask = as_operand(where, "where")
    if mask.dtype == bool:
        return mask
    # A wrapper's missing values come as NaN or None, which have no truth.
    if hasattr(where, "dtype") or (hasattr(where, "__array__") and mask.dtype.kind in "fO"):
        raise TypeError(f"where must be an array of bool, not of {mask.dtype}")
    return mask.astype(bool)


def as_output(out: Any) -> Array:
    """A plain ndarray that shares the memory of `out`."""
    if not isinstance(out, np.ndarray):
        raise TypeError(f"out must be a NumPy array, not {type(out).__name__}")
    if hasattr(type(out), "mask"):
        raise TypeError("out is a masked array, which only the results of a masked array can fill")
    if not out.flags.writeable:
        raise ValueError("out is read-only")
    return np.asarray(out)


def store(result: Array, out: Array) -> None:
    """Copy with NumPy's rules for `out`: the same shape, and any type."""
    if result.shape != out.shape:
        raise ValueError(f"out has the shape {out.shape}, but the result has {result.shape}")
    with np.errstate(all="ignore"):
        np.copyto(out, result, casting="unsafe")


def stand_in(dtype: np.dtype[Any], shape: tuple[float, ...]) -> Array:
    """An array of this type and shape that takes no memory. A length unknown to Dask becomes 1."""
    return np.broadcast_to(np.zeros((), dtype), [1 if np.isnan(n) else int(n) for n in shape])


def lengths_of(shape: Iterable[float]) -> tuple[int, ...]:
    """The shape, with -1 for a length unknown to Dask."""
    return tuple(-1 if np.isnan(length) else int(length) for length in shape)


def spread(array: Any, along: Sequence[int], rank: int) -> Any:
    """The array with `rank` axes: its axis `i` becomes `along[i]`, and the others have length 1."""
    if list(along) != sorted(along):
        array = array.transpose(tuple(np.argsort(along).tolist()))
    if len(along) == rank:
        return array
    return array[tuple(slice(None) if axis in along else None for axis in range(rank))]


def elementwise(function: Callable[..., Any], like: Any, *arrays: Any) -> Any:
    """`function(*arrays)`, block by block if any is a Dask array.

    The others' axes are the last of the first one's. The result has the class and type of `like`.
    """
    if not any(map(is_lazy, arrays)):
        return function(*map(np.asanyarray, arrays))
    import dask.array as da

    index = tuple(range(arrays[0].ndim))
    pairs = [(da.asanyarray(array), index[len(index) - array.ndim :]) for array in arrays]
    return da.blockwise(
        function,
        index,
        *(part for pair in pairs for part in pair),
        meta=np.zeros_like(like, shape=(0,) * len(index)),
        align_arrays=not any(np.isnan(array.size) for array in arrays),
        token="kernkeep-convert",
    )
