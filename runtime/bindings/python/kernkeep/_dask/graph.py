"""The graph of one call.

Labels that each lie in few blocks go by ranges, and other mergeable reductions through a tree of
states. The rest need whole rows, so their axes are first gathered into one chunk. Either way, each
block of an intermediate array is a list that holds every result, and the final arrays pick from it.
"""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import dask.array as da
import numpy as np
from dask.base import tokenize

from .._expression import Expression
from .._inputs.arrays import as_array, spread
from .._inputs.weights import lined_up
from .._operations import is_list
from .._runtime import added_bundles
from .chunks import aligned, corner_shapes, is_known, likely_shapes, over_blocks, takes_tasks
from .ranges import by_ranges, label_ranges
from .task import Task, results_of
from .tree import by_tree
from .windows import over_windows

if TYPE_CHECKING:
    from collections.abc import Sequence

    from .. import _core


def build_graph(*, a: Any, **keywords: Any) -> Any:
    """Takes the arguments of `reduce` by name. It resolves the kernels for blocks in C order."""
    if keywords.pop("out", None) is not None:
        raise TypeError("out cannot receive the lazy result of a Dask array")
    operands = a._operands if isinstance(a, Expression) else {"a": a}
    extras = {name: keywords.pop(name) for name in ("where", "weights") if name in keywords}
    arrays = [*operands.values(), *extras.values()]
    task = Task(
        {name: _frozen(name, value) for name, value in keywords.items() if value is not None},
        a._formula if isinstance(a, Expression) else None,
        tuple(operands),
        tuple(extras),
        tuple(array.dtype for array in arrays),
        () if "runtime" in keywords else added_bundles(),
    )

    rank = len(a.shape)
    # Ones fit any axes, and the lengths cannot be checked before the weights are lined up.
    outline = task.on_shapes([(1,) * rank] * len(arrays))
    groups = keywords.get("groups")
    axes = tuple(sorted(outline.axes) if groups is None else outline.axes)
    if "weights" in extras:
        arrays[-1] = lined_up(keywords["op"], keywords, arrays[: len(operands)], arrays[-1])
    if "where" in extras and (shape := extras["where"].shape)[rank:]:
        raise ValueError(f"where has more axes than the array: {shape} and {a.shape}")
    arrays = [spread(array, range(rank - array.ndim, rank), rank) for array in arrays]

    # Dask has threads of its own, so each task runs on one.
    task = replace(task, spanning=_spanning(arrays)).having(axis=axes, keepdims=True, threads=1)
    grouped = () if groups is None else groups._native.label_shape or (groups.extent,)
    guesses = dict(zip(axes, grouped, strict=False))
    whole = task.on_shapes(likely_shapes((array.shape for array in arrays), guesses))
    types = whole.result_types()

    dropped: tuple[int, ...]
    if "windows" in keywords:
        blocks, dropped = over_windows(task, arrays, axes[0]), ()
    else:
        blocks = _reduced(task, whole, arrays, guesses)
        dropped = () if keywords.get("keepdims") else axes if groups is None else axes[1:]
    like = np.ma.empty if keywords.get("_missing") else np.empty
    results = tuple(
        _pick(blocks, position, shape[: len(shape) - blocks.ndim], dropped, like(0, dtype))
        for position, (shape, dtype) in enumerate(types)
    )
    return results if is_list(keywords["op"]) else results[0]


def _reduced(task: Task, whole: _core.Call, arrays: list[Any], guesses: dict[int, int]) -> Any:
    """Along axes or over groups. `whole` is the call on arrays of the full size."""
    axes, groups = task.keywords["axis"], task.keywords.get("groups")
    lengths = [array.shape[axis] for array in arrays for axis in axes]
    has_one_axis_of_labels = groups is not None and len(groups._native.label_shape) == 1
    if has_one_axis_of_labels and is_known(lengths):
        lazy, chunks = aligned(arrays, ())
        if takes_tasks(lazy[0]) and (
            ranges := label_ranges(task, chunks[axes[0]], whole.mergeable)
        ):
            return by_ranges(task, lazy, chunks, ranges)

    numbered = is_known(lengths) or not (whole.needs_positions or guesses)
    if whole.mergeable and numbered and axes and all(lengths) and (groups is None or groups):
        # Positions count in C order, so a block's are consecutive only if the inner axes are whole.
        lazy, chunks = aligned(arrays, axes[1:] if whole.needs_positions else ())
        return by_tree(task, lazy, chunks, corner_shapes(lazy, guesses), whole.needs_positions)

    lazy, chunks = aligned(arrays, axes)
    task.prepare(corner_shapes(lazy, guesses))
    # A node of its own, so that a worker receives and builds the groups once, not for each block.
    node = da.from_array(np.array(task, object), chunks=(), name=f"kernkeep-{tokenize(task)}")
    sizes = dict.fromkeys(axes, 1) | ({} if groups is None else {axes[0]: len(groups)})
    return over_blocks(_run, (node, ()), lazy, chunks, sizes)


def _frozen(name: str, value: Any) -> Any:
    """A copy that later changes to the caller's list or array do not reach."""
    if name == "op":
        return tuple(value) if isinstance(value, list) else value
    takes_numbers = name in ("q", "parameters", "ddof", "initial", "fill", "min_count")
    if not takes_numbers or isinstance(value, int | float):
        return value
    return as_array(value, name).copy()


def _spanning(arrays: Sequence[Any]) -> tuple[tuple[int, tuple[int, ...]], ...]:
    return tuple(
        (axis, tuple(position for position, length in enumerate(lengths) if length != 1))
        for axis, lengths in enumerate(zip(*(array.shape for array in arrays), strict=True))
        if not is_known(lengths)
    )


def _pick(
    blocks: Any,
    position: int,
    leading: tuple[int, ...],
    dropped: tuple[int, ...],
    like: Any,
) -> Any:
    """One of the results: the `leading` axes are those of `q`."""
    own = tuple(range(len(leading), len(leading) + blocks.ndim))
    squeezed = tuple(own[axis] for axis in dropped)
    index = (*range(len(leading)), *(axis for axis in own if axis not in squeezed))
    return da.blockwise(
        partial(_item, position, squeezed),
        index,
        blocks,
        own,
        new_axes=dict(enumerate(leading)),
        align_arrays=False,
        meta=np.zeros_like(like, shape=(0,) * len(index)),
        token="kernkeep-result",
    )


def _run(node: Any, *blocks: Any) -> list[Any]:
    return results_of(np.asarray(node).item().on_blocks(blocks))


def _item(position: int, squeezed: tuple[int, ...], results: Any) -> Any:
    for _ in squeezed:  # Dask lists the blocks, here only one, along each axis that is dropped.
        (results,) = results
    result = results[position]
    return result.reshape([n for axis, n in enumerate(result.shape) if axis not in squeezed])
