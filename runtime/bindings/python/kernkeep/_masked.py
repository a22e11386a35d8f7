"""Masked arrays: the mask becomes `where`, and a result of too few values is masked."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from . import _core
from ._inputs.arrays import as_output, is_lazy, is_masked, lengths_of, spread, store
from ._inputs.weights import lined_up
from ._operations import (
    Operation,
    call,
    check_out,
    domain_of,
    elementwise,
    has_entry_weights,
    is_list,
    narrowed,
    operations_in,
)

_MAY_BE_MASKED = ("a", "where", "weights", "mean")


def reduce_masked(*, a: Any, op: Any, out: Any = None, **keywords: Any) -> Any:
    """For a call whose values, `where` or weights are masked."""
    hides_weights = _hides_any(keywords.get("weights"))
    if hides_weights:
        keywords["weights"] = _with_all_axes(a, op, keywords)
    masks_results = is_masked(a) or hides_weights
    values, keywords = _unmasked(a, keywords)
    if not masks_results:
        return call(values, op, out=out, **keywords)

    rows = operations_in(op)
    # With either of these, every result has a value.
    complete = "fill" in keywords or "initial" in keywords
    # An integer result that is missing would be an error. This one ends up under the mask.
    placeholder = {} if complete or "mean" in keywords else {"fill": 0}
    results = call(values, op, **keywords, **placeholder)

    counts: dict[bool, Any] = {}
    masked = []
    for row, result in zip(rows, results if is_list(op) else [results], strict=True):
        least = 0 if complete else _least_count(row, keywords)
        if least and row.skips_nan not in counts:
            counts[row.skips_nan] = _count(values, row.skips_nan, keywords)
        like = np.ma.array([], result.dtype)
        count = counts[row.skips_nan] if least else np.zeros((), int)
        masked.append(elementwise(partial(_mask_below, least), like, result, count))
    if out is not None:
        check_out(out, op, masked[0])
        return _stored(masked[0], out)
    return tuple(masked) if is_list(op) else masked[0]


def _hides_any(array: Any) -> bool:
    # Records have a mask for each field. The engine refuses them by their type.
    if not is_masked(array) or array.dtype.names is not None:
        return False
    return is_lazy(array) or bool(array.mask.any())


def _data(array: Any) -> Any:
    if is_lazy(array):
        return elementwise(_block_data, np.empty(0, array.dtype), array)
    return _block_data(array)


def _block_data(block: Any) -> Any:
    return np.asarray(np.ma.getdata(block))


def _present(block: Any) -> Any:
    return ~np.ma.getmaskarray(block)


def _with_all_axes(a: Any, op: Any, keywords: dict[str, Any]) -> Any:
    """Weights need all the axes, since their mask becomes `where`, which only broadcasts."""
    rank, given = len(a.shape), keywords["weights"]
    # Any other operation is refused later, by name.
    weighted = [row.name for row in operations_in(op) if row.takes_weights] or "mean"
    shared = {name: keywords[name] for name in ("axis", "runtime") if name in keywords}
    outline = _core.Piece(a=np.zeros((1,) * rank), op=weighted, **shared)
    weights = lined_up(outline, [a], given)
    pairs = zip(lengths_of(weights.shape)[::-1], lengths_of(a.shape)[::-1], strict=False)
    if weights.ndim > rank or any(n not in (m, 1, -1) and m != -1 for n, m in pairs):
        raise ValueError(f"weights of shape {given.shape} do not fit the array's, {a.shape}")
    return spread(weights, range(rank - weights.ndim, rank), rank)


def _unmasked(a: Any, keywords: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """Plain arrays, and one `where` that leaves out whatever any of them masks."""
    given = keywords | {"a": a}
    masked = {name: given[name] for name in _MAY_BE_MASKED if is_masked(given.get(name))}
    plain = given | {name: _data(array) for name, array in masked.items()}
    for array in filter(_hides_any, masked.values()):
        plain = narrowed(plain, elementwise(_present, np.empty(0, bool), array))
    return plain.pop("a"), plain


def _least_count(row: Operation, keywords: dict[str, Any]) -> float:
    """How many values a result needs. As in `numpy.ma`, a count needs none."""
    needed = 0.0 if row.has_identity and row.yields == "index" else 1.0
    if row.takes_ddof and not ("weights" in keywords or has_entry_weights(keywords)):
        needed = max(needed, np.floor(keywords.get("ddof", 0)) + 1)
    return max(needed, float(keywords.get("min_count", 0)))


def _count(values: Any, skips_nan: bool, keywords: dict[str, Any]) -> Any:
    """How many values take part in each result."""
    where = keywords.get("where", True)
    if not skips_nan or values.dtype.kind in "biu":
        # Then only the shape of the values matters, and they need not be read again.
        if getattr(where, "shape", None) == values.shape:
            return _core.sum(where, **domain_of(keywords))
        if is_lazy(values):  # Its shape may be unknown.
            values = elementwise(_all_true, np.empty(0, bool), values)
        else:
            values = np.broadcast_to(True, values.shape)
    return _core.count(values, where=where, **domain_of(keywords))


def _all_true(block: Any) -> Any:
    return np.broadcast_to(True, block.shape)


def _mask_below(least: float, result: Any, count: Any) -> Any:
    return np.ma.array(result, mask=np.broadcast_to(count < least, np.shape(result)).copy())


def _stored(result: Any, out: Any) -> Any:
    if not is_masked(out):
        raise TypeError("out must be a masked array, since the result is one")
    store(np.ma.getdata(result), as_output(out.data))
    out.mask = np.ma.getmaskarray(result)
    return out
