"""The engine's table of operations, and what the adapters that read it have in common."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from . import _core
from ._groups import Groups
from ._inputs.arrays import as_mask, is_lazy

if TYPE_CHECKING:
    from collections.abc import Callable

# The keywords that say which values make which result, and who computes it.
_DOMAIN = ("axis", "keepdims", "groups", "windows", "threads", "runtime")


class Operation(NamedTuple):
    """One row of the table."""

    name: str
    plain: str
    """The name of the form that keeps NaN."""
    summary: str
    yields: str
    """The kind of result: total, real, same, difference, index, truth or custom."""
    has_identity: bool
    skips_nan: bool
    takes_weights: bool
    takes_ddof: bool
    takes_q: bool
    exact: bool
    needs_positions: bool


def operation(op: Any) -> Operation:
    """The row for a name or a Reducer. Anything else raises what `reduce` would."""
    return Operation(**_core.describe(op))


def built_in_operations() -> list[Operation]:
    return [operation(name) for name in _core.__all__ if name != "reduce"]


def is_list(op: Any) -> bool:
    return isinstance(op, list | tuple)


def operations_in(op: Any) -> list[Operation]:
    return list(map(operation, op if is_list(op) else [op]))


def has_entry_weights(keywords: dict[str, Any]) -> bool:
    groups = keywords.get("groups")
    return isinstance(groups, Groups) and groups._native.has_weights


def domain_of(keywords: dict[str, Any]) -> dict[str, Any]:
    """The keywords with which another operation gives a result for each of this call's."""
    domain = {name: keywords[name] for name in _DOMAIN if name in keywords}
    # Few operations take the weights that lists may carry.
    if has_entry_weights(domain):
        domain["groups"] = domain["groups"]._unweighted
    return domain


def call(a: Any, op: Any, **keywords: Any) -> Any:
    """`reduce`, which also takes the `mean` that only `var` and `std` have."""
    if "mean" in keywords:
        return getattr(_core, op)(a, **keywords)
    return _core.reduce(a, op, **keywords)


def narrowed(keywords: dict[str, Any], present: Any) -> dict[str, Any]:
    """The keywords, with a `where` that also leaves out what is not `present`."""
    if "where" not in keywords:
        return keywords | {"where": present}
    return keywords | {"where": present & as_mask(keywords["where"])}


def check_out(out: Any, op: Any, result: Any) -> None:
    if is_list(op):
        raise TypeError("out and initial take one operation, not a list")
    if is_lazy(result):
        raise TypeError("out cannot receive the lazy result of a Dask array")


def elementwise(function: Callable[..., Any], like: Any, *arrays: Any) -> Any:
    """`function(*arrays)`, block by block if any is a Dask array.

    The others' axes are the last of the first one's. The result has the class and type of `like`.
    """
    if not any(map(is_lazy, arrays)):
        return function(*map(np.asanyarray, arrays))[()]
    import dask.array as da

    index = tuple(range(arrays[0].ndim))
    pairs = [(da.asanyarray(array), index[len(index) - array.ndim :]) for array in arrays]
    return da.blockwise(
        function,
        index,
        *(part for pair in pairs for part in pair),
        meta=np.zeros_like(like, shape=(0,) * len(index)),
        align_arrays=not any(np.isnan(array.size) for array in arrays),
        token="kernkeep-adapt",
    )
