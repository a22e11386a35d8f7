"""Lazy results for Dask arrays. Imported only when a call is given one.

Mergeable reducers go through Dask's tree reduction, as states. Order statistics and groups need
whole rows, so their axes are first gathered into one chunk. Either way, each block of an
intermediate array is a list that holds every result, and the final arrays pick from those.
"""

from __future__ import annotations

import math
from functools import partial
from typing import TYPE_CHECKING, Any

import dask.array as da
import numpy as np
from dask.core import flatten
from dask.delayed import delayed

from ._arrays import as_array, stand_in
from ._plan import POSITIONS, TAKES_Q, Plan
from ._reducer import native_reducer

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from . import _core
    from ._types import Array

    Types = tuple[np.dtype[Any], ...]


def build_graph(plan: Plan, arrays: Sequence[Any]) -> list[Any]:
    """One Dask array for each of the plan's results. Every kernel is resolved before it returns."""
    like = plan.input([stand_in(array.dtype, array.shape) for array in arrays])
    rank = len(like.shape)
    axes = plan.axes
    if axes is None:
        axes = tuple(range(rank)) if plan.groups is None else (rank - 1,)
    lazy = _aligned(arrays)
    if plan.groups is not None and rank:
        _require_known(lazy[0], axes)
    # Dask has threads of its own, so each task runs on one.
    task_plan = plan._replace(axes=axes, keepdims=True, threads=1)
    reduction = task_plan.reduction()
    types = reduction.result_types(like)
    reduction.prepare(like)  # For every layout, since a block's strides are not known yet.
    samples = task_plan.conclude([np.zeros(_emptied(s, rank), dtype) for s, dtype in types])

    mergeable = all(native_reducer(op).mergeable for op in plan.ops)
    if mergeable and plan.groups is None and axes and all(like.shape[axis] for axis in axes):
        blocks = _by_tree(task_plan, lazy, axes)
    else:
        blocks = _by_whole_rows(task_plan, lazy, axes)

    results = []
    for position, (op, sample) in enumerate(zip(plan.ops, samples, strict=True)):
        leading = plan.q.shape if plan.q is not None and op in TAKES_Q else ()
        result = _pick(blocks, position, leading, sample.dtype)
        if not plan.keepdims and plan.groups is None:
            result = result.squeeze(tuple(len(leading) + axis for axis in axes))
        results.append(result)
    return results


def _emptied(shape: tuple[int, ...], rank: int) -> tuple[int, ...]:
    """The shape of a result with no elements, which keeps its axis of quantiles."""
    return shape[: len(shape) - rank] + (0,) * rank


def _aligned(arrays: Sequence[Any]) -> list[Any]:
    """Dask arrays of one shape and the same chunks."""
    lazy = [da.asarray(array) for array in arrays]
    return list(da.broadcast_arrays(*lazy)) if len(lazy) > 1 else lazy


def _require_known(array: Any, axes: Sequence[int]) -> None:
    if any(math.isnan(array.shape[axis]) for axis in axes):
        raise ValueError("groups and indices need known chunk sizes; call compute_chunk_sizes()")


def _types(lazy: list[Any]) -> Types:
    return tuple(array.dtype for array in lazy)


def _gathered(lazy: list[Any], axes: Sequence[int]) -> list[Any]:
    """Each of `axes` in one chunk. Chunks along the others shrink if the blocks would be large."""
    first = lazy[0]
    if all(first.numblocks[axis] == 1 for axis in axes):
        return lazy
    whole = first.rechunk(dict.fromkeys(axes, -1))
    if not math.isnan(first.size) and first.size:
        fitted = first.rechunk({i: -1 if i in axes else "auto" for i in range(first.ndim)})
        whole = max(whole, fitted, key=lambda array: array.npartitions)
    return [array.rechunk(whole.chunks) for array in lazy]


def _over_blocks(function: Any, lazy: list[Any], lengths: dict[int, int], *more: Any) -> Any:
    """An array of objects, one for each block. `lengths` replaces those of the chunks."""
    index = tuple(range(lazy[0].ndim))
    return da.blockwise(
        function,
        index,
        *more,
        *(part for array in lazy for part in (array, index)),
        adjust_chunks=lengths,
        align_arrays=False,
        meta=np.empty((0,) * len(index), object),
        token="kernkeep",
    )


def _by_whole_rows(plan: Plan, lazy: list[Any], axes: tuple[int, ...]) -> Any:
    length = 1 if plan.groups is None else len(plan.groups)
    # A node of its own, so that a worker receives and builds the groups once, not for each block.
    run = delayed(partial(_run, plan, _types(lazy)), pure=True)
    return _over_blocks(_call, _gathered(lazy, axes), dict.fromkeys(axes, length), run, None)


def _by_tree(plan: Plan, lazy: list[Any], axes: tuple[int, ...]) -> Any:
    first_indices: tuple[Any, ...] = (0, None)
    if POSITIONS.intersection(plan.ops):
        # Positions count in C order, so those of a block are consecutive only if the inner axes
        # are whole.
        outer, *inner = sorted(axes)
        _require_known(lazy[0], axes)
        lazy = _gathered(lazy, inner)
        chunks = lazy[0].chunks[outer]
        starts = np.cumsum((0, *chunks[:-1])) * math.prod(lazy[0].shape[i] for i in inner)
        first_indices = (da.from_array(starts, chunks=1), (outer,))

    types = _types(lazy)
    lengths = dict.fromkeys(axes, 1)
    states = _over_blocks(partial(_partial, plan, types), lazy, lengths, *first_indices)
    return da.reduction(
        states,
        chunk=_unchanged,
        combine=partial(_merge, plan, types),
        aggregate=partial(_finish, plan, types),
        axis=axes,
        keepdims=True,
        dtype=object,
        concatenate=False,
        name="kernkeep",
        meta=states._meta,
    )


def _pick(blocks: Any, position: int, leading: tuple[int, ...], dtype: np.dtype[Any]) -> Any:
    index = tuple(range(len(leading) + blocks.ndim))
    return da.blockwise(
        partial(_item, position),
        index,
        blocks,
        index[len(leading) :],
        new_axes=dict(enumerate(leading)),
        meta=np.empty((0,) * len(index), dtype),
        token="kernkeep-result",
    )


# The tasks. Dask gives a reduction's functions `axis` and `keepdims`, which the plan already has.
# It also tries them on empty arrays while it builds the graph, saying so by `computing_meta`.


def _as_declared(block: Any, dtype: np.dtype[Any]) -> Array:
    """Dask lets a block's type differ from its array's, but only states of one type can merge."""
    array = as_array(block, "a block of the Dask array")
    if np.can_cast(array.dtype, dtype, "equiv"):
        return array
    if not np.can_cast(array.dtype, dtype):
        raise TypeError(f"a Dask array of {dtype} has a block of {array.dtype}")
    return array.astype(dtype)


def _call(function: Callable[..., list[Array]], *blocks: Any) -> list[Array]:
    return function(*blocks)


def _run(plan: Plan, types: Types, *blocks: Any) -> list[Array]:
    return plan.run(list(map(_as_declared, blocks, types)))


def _partial(plan: Plan, types: Types, first_index: Any, *blocks: Any) -> Array:
    piece = plan.input(list(map(_as_declared, blocks, types)))
    return plan.reduction().partial(piece, int(np.ravel(first_index)[0]))


def _unchanged(states: Array, **_: Any) -> Array:
    return states


def _like(plan: Plan, types: Types, states: Array) -> _core.Input:
    return plan.input([stand_in(dtype, states.shape[:-1]) for dtype in types])


def _merge(plan: Plan, types: Types, nested: Any, computing_meta: bool = False, **_: Any) -> Any:
    if computing_meta:
        return nested
    states = list(flatten([nested]))
    return plan.reduction().merge(_like(plan, types, states[0]), states)


def _finish(plan: Plan, types: Types, nested: Any, computing_meta: bool = False, **_: Any) -> Any:
    if computing_meta:
        return nested
    states = _merge(plan, types, nested)
    return plan.conclude(plan.reduction().finish(_like(plan, types, states), states))


def _item(position: int, results: list[Array]) -> Array:
    return results[position]
