"""Windows on Dask arrays, in memory that does not grow with the axis.

Moving windows give each block the ends of its neighbours. Running totals give it the state of all
the blocks before it.
"""

from __future__ import annotations

import itertools
import sys
from functools import partial
from typing import TYPE_CHECKING, Any

import dask.array as da
import numpy as np

from .chunks import (
    aligned,
    block_key,
    corner_shapes,
    from_tasks,
    is_known,
    over_blocks,
    takes_tasks,
    with_item,
)
from .tree import Tree

if TYPE_CHECKING:
    from .._inputs.arrays import Array
    from .chunks import Chunks
    from .task import Task

# Of a block with its margins: its first index along the axis, and which of its results are wanted.
SPAN = np.dtype([("first", np.int64), ("start", np.int64), ("stop", np.int64)])


def over_windows(task: Task, arrays: list[Any], axis: int) -> Any:
    """An array whose every block is the list of its results."""
    windows = task.keywords["windows"]
    if is_known(array.shape[axis] for array in arrays):
        lazy, chunks = aligned(arrays, ())
        if windows.size is not None:
            return _with_margins(task, lazy, chunks, axis, windows._native)
        plain = task.having(windows=None)
        shapes = corner_shapes(lazy, {})
        if takes_tasks(lazy[0]) and plain.on_likely_block(shapes[0]).mergeable:
            plain.prepare(shapes)
            task.prepare(shapes)
            return _by_scan(task, Tree(plain, shapes[0]), lazy, chunks, axis)
    lazy, chunks = aligned(arrays, (axis,))
    task.prepare(corner_shapes(lazy, {}))
    return over_blocks(partial(_resume, task, 0, None), (), lazy, chunks, {})


def _with_margins(task: Task, lazy: list[Any], chunks: list[Chunks], axis: int, reach: Any) -> Any:
    chunks[axis] = _at_least(max(reach.before, 1), chunks[axis])
    ends = np.cumsum(chunks[axis])
    starts = ends - chunks[axis]
    spans = np.empty(len(ends), SPAN)
    spans["start"] = np.minimum(starts, reach.before)
    spans["first"] = starts - spans["start"]
    spans["stop"] = ends - spans["first"]

    def widened(array: Any) -> Any:
        if array.shape[axis] <= 1:
            return array
        array = array.rechunk({axis: chunks[axis]})
        if len(ends) == 1 or reach.before == 0:
            return array
        # `overlap` would also rechunk and trim, which fail if any axis has chunks of unknown size.
        depth = dict.fromkeys(range(array.ndim), 0) | {axis: (reach.before, reach.after)}
        return da.overlap.overlap_internal(array, depth)

    lazy = list(map(widened, lazy))
    task.prepare(corner_shapes(lazy, {}))
    first = da.from_array(spans, chunks=1), (axis,)
    return over_blocks(partial(_trimmed, task, axis), first, lazy, chunks, {})


def _at_least(least: int, sizes: Chunks) -> Chunks:
    """Joins chunks, since Dask takes a block's margins from its nearest neighbours alone."""
    joined = [0]
    for size in sizes:
        if joined[-1] >= least:
            joined.append(0)
        joined[-1] += size
    if len(joined) > 1 and joined[-1] < least:
        joined[-2:] = [sum(joined[-2:])]
    return tuple(joined)


def _by_scan(task: Task, steps: Tree, lazy: list[Any], chunks: list[Chunks], axis: int) -> Any:
    """A chain, not a tree, so that each block can go as soon as those before it are summed up.

    For each task, Dask's ordering lists the tasks without inputs that lead to it. That takes time
    by the square of their number, so the blocks' first indices are arguments here, not an array.
    """
    starts = [0, *itertools.accumulate(chunks[axis])]

    def blocks_at(index: tuple[int, ...]) -> list[Any]:
        return [block_key(array, index) for array in lazy]

    def before(name: str, index: tuple[int, ...]) -> Any:
        return (name, *with_item(index, axis, index[axis] - 1)) if index[axis] else None

    def own_at(_: str, index: tuple[int, ...]) -> Any:
        return steps.partial, starts[index[axis]], *blocks_at(index)

    def total_at(name: str, index: tuple[int, ...]) -> Any:
        state = block_key(own, index)
        return (steps.merge, [before(name, index), state]) if index[axis] else state

    def results_at(_: str, index: tuple[int, ...]) -> Any:
        return resume, starts[index[axis]], before(totals.name, index), *blocks_at(index)

    resume = partial(_resume, task)
    own = from_tasks(steps, lazy, chunks, own_at)
    totals = from_tasks(steps, [own], chunks, total_at)
    return from_tasks(task, [totals, *lazy], chunks, results_at)


# The tasks.


def _trimmed(task: Task, axis: int, span: Array, *blocks: Any) -> list[Any]:
    first, start, stop = span.item()
    wanted: Any = (..., slice(start, stop), *[slice(None)] * (np.ndim(blocks[0]) - axis - 1))
    return [result[wanted] for result in task.on_blocks(blocks).run_piece(first, start, stop, None)]


def _resume(task: Task, first: int, earlier: Array | None, *blocks: Any) -> list[Any]:
    return task.on_blocks(blocks).run_piece(first, 0, sys.maxsize, earlier if first > 0 else None)
