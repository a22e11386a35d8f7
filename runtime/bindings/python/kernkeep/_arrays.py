"""Turns what callers pass into arrays, without copying any that is one already."""

from __future__ import annotations

import sys
from collections import deque
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from ._types import Array

_MAX_DIMENSIONS = 64
_NESTING = (list, tuple, deque)


def is_lazy(value: object) -> bool:
    """Whether it is a Dask array. Dask is never imported to find out."""
    return isinstance(value, getattr(sys.modules.get("dask.array"), "Array", ()))


def _is_masked(kind: type) -> bool:
    """NumPy's masked arrays, and those of libraries with a class of their own, such as Astropy."""
    return issubclass(kind, np.ndarray) and hasattr(kind, "mask")


def refuse_masked(value: object, name: str, depth: int = 0) -> None:
    """Raise TypeError for a masked array, or a list of them, whose mask a conversion would drop."""
    if _is_masked(type(value)):
        raise TypeError(
            f"{name} is or holds a masked array; "
            "pass its .data, and the mask as where=~numpy.ma.getmaskarray(array)"
        )
    if not isinstance(value, _NESTING):
        return
    if depth == _MAX_DIMENSIONS:
        raise ValueError(f"{name} is nested more than {_MAX_DIMENSIONS} deep")
    if any(issubclass(kind, _NESTING) or _is_masked(kind) for kind in set(map(type, value))):
        for item in value:
            refuse_masked(item, name, depth + 1)


def as_array(value: Any, name: str) -> Array:
    """A plain ndarray. `name` is the argument's, for errors."""
    if type(value) is np.ndarray:
        return value
    refuse_masked(value, name)
    if hasattr(value, "__dlpack__") and not isinstance(value, np.ndarray):
        return np.from_dlpack(value)
    array = np.asanyarray(value)
    refuse_masked(array, name)
    return np.asarray(array)


def as_operand(value: Any, name: str) -> Any:
    """The same, but a Dask array stays as it is."""
    if type(value) is np.ndarray or not is_lazy(value):
        return as_array(value, name)
    refuse_masked(value._meta, name)
    return value


def as_output(out: Any) -> Array:
    """A plain ndarray that shares the memory of `out`."""
    if not isinstance(out, np.ndarray):
        raise TypeError(f"out must be a NumPy array, not {type(out).__name__}")
    refuse_masked(out, "out")
    if not out.flags.writeable:
        raise ValueError("out is read-only")
    return np.asarray(out)


def store(result: Array, out: Array) -> None:
    """Copy with NumPy's rules for `out`: the same shape, and any type."""
    if result.shape != out.shape:
        raise ValueError(f"out has the shape {out.shape}, but the result has {result.shape}")
    if result is not out:
        with np.errstate(all="ignore"):
            np.copyto(out, result, casting="unsafe")


def stand_in(dtype: np.dtype[Any], shape: tuple[float, ...]) -> Array:
    """An array of this type and shape that takes no memory. A length unknown to Dask becomes 1."""
    return np.broadcast_to(np.zeros((), dtype), [1 if np.isnan(n) else int(n) for n in shape])
