"""Turns what callers pass into arrays, without copying any that is one already."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from ._types import Array

_MAX_DIMENSIONS = 64


def is_lazy(value: object) -> bool:
    """Whether it is a Dask array. Dask is never imported to find out."""
    return isinstance(value, getattr(sys.modules.get("dask.array"), "Array", ()))


def _holds_masked(value: object, masked: type, depth: int = 0) -> bool:
    if not isinstance(value, list | tuple) or depth > _MAX_DIMENSIONS:
        return isinstance(value, masked)
    if not any(issubclass(kind, (masked, list, tuple)) for kind in set(map(type, value))):
        return False
    return any(_holds_masked(item, masked, depth + 1) for item in value)


def refuse_masked(value: object, name: str) -> None:
    """Raise TypeError for a masked array, or a list of them, whose mask a conversion would drop."""
    masked = getattr(sys.modules.get("numpy.ma"), "MaskedArray", None)
    if masked and _holds_masked(value, masked):
        raise TypeError(
            f"{name} is or holds a masked array; "
            "pass its .data, and the mask as where=~numpy.ma.getmaskarray(array)"
        )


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


def stand_in(dtype: np.dtype[Any], shape: tuple[float, ...]) -> Array:
    """An array of this type and shape that takes no memory. A length unknown to Dask becomes 1."""
    return np.broadcast_to(np.zeros((), dtype), [1 if np.isnan(n) else int(n) for n in shape])
