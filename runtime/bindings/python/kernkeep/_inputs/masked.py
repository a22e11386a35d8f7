"""Masks: those of the arguments become `where`, and those of results may become NaN."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from .arrays import as_mask, as_operand, as_output, elementwise, is_lazy, is_masked, store
from .weights import lined_up


def unmasked(a: Any, op: Any, keywords: dict[str, Any]) -> tuple[Any, dict[str, Any], bool]:
    """Plain arrays, with one `where` that leaves out whatever any of them masks, and whether the
    results are to be masked."""
    given = {name: value for name, value in keywords.items() if value is not None} | {"a": a}
    if "where" in keywords:  # As in NumPy, None leaves out every value.
        given["where"] = keywords["where"]
    hides_weights = _hides_any(given.get("weights"))
    if hides_weights:  # Their mask becomes `where`, which only broadcasts.
        given["weights"] = lined_up(op, keywords, [a], given["weights"])

    hiding = []
    for name in given.keys() & {"a", "where", "weights", "mean"}:
        if is_masked(array := given[name]):
            given[name] = elementwise(_data, np.empty(0, array.dtype), array)
            hiding += [array] if _hides_any(array) else []
    if "where" in given:
        given["where"] = as_mask(given["where"])
    if "weights" in given:
        given["weights"] = as_operand(given["weights"], "weights")
    for array in hiding:
        given = narrowed(given, elementwise(_shown, np.empty(0, bool), array))
    return given.pop("a"), given, is_masked(a) or hides_weights


def narrowed(keywords: dict[str, Any], kept: Any) -> dict[str, Any]:
    """The keywords, with a `where` that also leaves out what is not `kept`."""
    return keywords | {"where": kept & keywords["where"] if "where" in keywords else kept}


def with_nan(result: Any) -> Any:
    """A plain array, with NaN or NaT where `result` is masked.

    Integers become floats only if one is masked. Dask must know that beforehand, so there they
    always do, but are never rounded.
    """
    dtype = result.dtype if result.dtype.kind in "fmM" else np.dtype(np.float64)
    if is_lazy(result):
        return elementwise(partial(_filled_exactly, dtype), np.empty(0, dtype), result)
    return _filled(dtype, result) if np.ma.is_masked(result) else _data(result)


def stored(result: Any, out: Any) -> Any:
    """`out`, once it holds the result."""
    if is_lazy(result):
        raise TypeError("out cannot receive the lazy result of a Dask array")
    if is_masked(result) and not is_masked(out):
        raise TypeError("out must be a masked array, since the result is one")
    store(_data(result), as_output(out.data if is_masked(result) else out))
    if is_masked(result):
        out.mask = np.ma.getmaskarray(result)
    return out


def _hides_any(array: Any) -> bool:
    # Records have a mask for each field. The engine refuses them by their type.
    if not is_masked(array) or array.dtype.names is not None:
        return False
    return is_lazy(array) or bool(array.mask.any())


def _data(block: Any) -> Any:
    return np.asarray(np.ma.getdata(block))


def _shown(block: Any) -> Any:
    return ~np.ma.getmaskarray(block)


def _filled(dtype: np.dtype[Any], block: Any) -> Any:
    nan = np.array("NaT" if dtype.kind in "mM" else np.nan, dtype)
    return np.where(np.ma.getmask(block), nan, _data(block))


def _filled_exactly(dtype: np.dtype[Any], block: Any) -> Any:
    if block.dtype.kind in "iu":
        values = np.ma.compressed(block)
        with np.errstate(invalid="ignore"):
            rounded = values[values.astype(dtype).astype(values.dtype) != values]
        if rounded.size:
            raise ValueError(
                f"the result {rounded[0]} would be rounded: on Dask, integers that may be missing "
                "become float64. Compute the array first, or convert it with astype(float)"
            )
    return _filled(dtype, block)
