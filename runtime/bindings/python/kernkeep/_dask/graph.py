"""The graph of one call.

Mergeable reducers go through Dask's tree reduction, as states, also over labels. Order statistics
and index lists need whole rows, so their axes are first gathered into one chunk. Either way, each
block of an intermediate array is a list that holds every result, and the final arrays pick from it.
"""

from __future__ import annotations

import math
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import dask.array as da
import numpy as np
from dask.base import tokenize
from dask.core import flatten

from .._expression import Expression
from .._inputs.arrays import as_array, spread
from .._inputs.weights import lined_up
from .._runtime import added_bundles
from .chunks import aligned, corner_shapes, is_known, likely_shapes, over_blocks
from .labels import LabelledTree
from .task import Task
from .windows import over_windows

if TYPE_CHECKING:
    from collections.abc import Sequence

    from .._inputs.arrays import Array
    from .chunks import Chunks, Shapes


def build_graph(*, a: Any, **keywords: Any) -> Any:
    """Takes the arguments of `reduce` by name. It resolves the kernels for blocks in C order."""
    if "out" in keywords:
        raise TypeError("out cannot receive the lazy result of a Dask array")
    operands = a._operands if isinstance(a, Expression) else {"a": a}
    extras = {name: keywords.pop(name) for name in ("where", "weights") if name in keywords}
    arrays = [*operands.values(), *extras.values()]
    task = Task(
        {name: _frozen(name, value) for name, value in keywords.items()},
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
        arrays[-1] = lined_up(outline, arrays[: len(operands)], arrays[-1])
    for name, array in zip(extras, arrays[len(operands) :], strict=True):
        if array.ndim > rank:
            raise ValueError(f"{name} has more axes than the array: {array.shape} and {a.shape}")
    arrays = [spread(array, range(rank - array.ndim, rank), rank) for array in arrays]

    # Dask has threads of its own, so each task runs on one.
    task = replace(
        task,
        keywords=task.keywords | {"axis": axes, "keepdims": True, "threads": 1},
        spanning=_spanning(arrays),
    )
    grouped = () if groups is None else groups._native.label_shape or (groups.extent,)
    guesses = dict(zip(axes, grouped, strict=False))
    whole = task.on_shapes(likely_shapes((array.shape for array in arrays), guesses))
    types = whole.result_types()

    if "windows" in keywords:
        return _results(over_windows(task, arrays, axes[0]), types, (), keywords["op"])

    lengths = [array.shape[axis] for array in arrays for axis in axes]
    numbered = is_known(lengths) or not (whole.needs_positions or grouped)
    by_tree = whole.mergeable and numbered and axes and all(lengths) and (groups is None or groups)
    # Positions count in C order, so those of a block are consecutive only if the inner axes are
    # whole.
    joined = axes if not by_tree else axes[1:] if whole.needs_positions else ()
    lazy, chunks = aligned(arrays, joined)
    block_shapes = corner_shapes(lazy, guesses)
    if by_tree and groups:
        blocks = _by_labels(task, lazy, chunks, axes, whole.needs_positions, block_shapes)
    else:
        task.prepare(block_shapes)
        if by_tree:
            blocks = _by_tree(task, lazy, chunks, axes, whole.needs_positions, block_shapes[0])
        else:
            blocks = _by_whole_rows(task, lazy, chunks, axes, 1 if groups is None else len(groups))

    dropped = () if keywords.get("keepdims") else axes if groups is None else axes[1:]
    return _results(blocks, types, dropped, keywords["op"])


def _results(blocks: Any, types: Sequence[Any], dropped: tuple[int, ...], op: Any) -> Any:
    results = tuple(
        _pick(blocks, position, shape[: len(shape) - blocks.ndim], dropped, dtype)
        for position, (shape, dtype) in enumerate(types)
    )
    return results if isinstance(op, list | tuple) else results[0]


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


def _by_whole_rows(
    task: Task, lazy: list[Any], chunks: list[Chunks], axes: tuple[int, ...], length: int
) -> Any:
    # A node of its own, so that a worker receives and builds the groups once, not for each block.
    node = da.from_array(np.array(task, object), chunks=(), name=f"kernkeep-{tokenize(task)}")
    lengths = dict.fromkeys(axes, 1) | dict.fromkeys(axes[:1], length)
    return over_blocks(_run, (node, ()), lazy, chunks, lengths)


def _first_indices(
    chunks: list[Chunks], axes: tuple[int, ...], needs_positions: bool
) -> tuple[Any, ...]:
    """The position of each block's first value, and its index, as `blockwise` takes them."""
    if not needs_positions:
        return 0, None
    outer, *inner = axes
    starts = np.cumsum((0, *chunks[outer][:-1])) * math.prod(chunks[i][0] for i in inner)
    return da.from_array(starts, chunks=1), (outer,)


def _by_labels(
    task: Task,
    lazy: list[Any],
    chunks: list[Chunks],
    axes: tuple[int, ...],
    needs_positions: bool,
    block_shapes: list[Shapes],
) -> Any:
    """Each task gets the labels of its own block, in place of the groups."""
    keywords = dict(task.keywords)
    groups = keywords.pop("groups")
    tree = LabelledTree(replace(task, keywords=keywords), axes, len(groups), block_shapes[0])
    tree.prepare(block_shapes)
    labels = groups._labels()
    own_chunks = tuple(sizes if axis in axes else (1,) for axis, sizes in enumerate(chunks))
    lazy_labels = da.from_array(spread(labels, axes, len(chunks)), chunks=own_chunks)
    first_indices = _first_indices(chunks, axes, needs_positions)
    lengths = dict.fromkeys(axes, 1)
    states = over_blocks(tree.partial, first_indices, [lazy_labels, *lazy], chunks, lengths)
    return tree.reduced(states, labels, chunks[axes[0]])


def _by_tree(
    task: Task,
    lazy: list[Any],
    chunks: list[Chunks],
    axes: tuple[int, ...],
    needs_positions: bool,
    like: Shapes,
) -> Any:
    """States are merged by the kernel for blocks of the shapes `like`, which costs no compile."""
    first_indices = _first_indices(chunks, axes, needs_positions)
    lengths = dict.fromkeys(axes, 1)
    states = over_blocks(partial(_partial, task), first_indices, lazy, chunks, lengths)
    return da.reduction(
        states,
        chunk=_unchanged,
        combine=partial(_merge, task, like),
        aggregate=partial(_finish, task, like),
        axis=axes,
        keepdims=True,
        dtype=object,
        concatenate=False,
        name="kernkeep",
        meta=states._meta,
    )


def _pick(
    blocks: Any,
    position: int,
    leading: tuple[int, ...],
    dropped: tuple[int, ...],
    dtype: np.dtype[Any],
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
        meta=np.empty((0,) * len(index), dtype),
        token="kernkeep-result",
    )


# The tasks. Dask gives a reduction's functions `axis` and `keepdims`, which a Task already has.
# It also tries them on empty arrays while it builds the graph, saying so by `computing_meta`.


def _run(node: Any, *blocks: Any) -> list[Any]:
    results = np.asarray(node).item().on_blocks(blocks).run()
    return list(results) if isinstance(results, tuple) else [results]


def _partial(task: Task, first_index: Any, *blocks: Any) -> Array:
    return task.on_blocks(blocks).partial(int(np.ravel(first_index)[0]))


def _unchanged(states: Array, **_: Any) -> Array:
    return states


def _merge(task: Task, like: Shapes, nested: Any, computing_meta: bool = False, **_: Any) -> Any:
    if computing_meta:
        return nested
    return task.on_likely_block(like).merge(list(flatten([nested])))


def _finish(task: Task, like: Shapes, nested: Any, computing_meta: bool = False, **_: Any) -> Any:
    if computing_meta:
        return nested
    return task.on_likely_block(like).finish(_merge(task, like, nested))


def _item(position: int, squeezed: tuple[int, ...], results: Any) -> Any:
    for _ in squeezed:  # Dask lists the blocks, here only one, along each axis that is dropped.
        (results,) = results
    return np.squeeze(results[position], squeezed)
