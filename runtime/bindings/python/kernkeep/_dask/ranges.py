"""Labels along one axis, of which each lies in few of the blocks.

Those of months advance through the blocks, and those of the days of the year return once a year.
The labels are cut into ranges, and a task reduces the rows of one range, from the blocks that have
any. That needs no states, which for so many labels would outweigh the data, and no whole axis.
"""

from __future__ import annotations

import itertools
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .._groups import Groups
from .._operations import is_list, operation
from .chunks import block_key, corner_shapes, from_tasks, over_blocks, with_item
from .task import results_of

if TYPE_CHECKING:
    from .._inputs.arrays import Array
    from .chunks import Chunks
    from .task import Task

# A tree holds several states for each label at once, and each is as large as several values.
VALUES_PER_LABEL_IN_A_TREE = 16


class LabelRange(NamedTuple):
    first: int
    width: int
    rows: Array
    """The ascending indices along the axis whose labels are in the range."""
    labels: Array
    """Theirs, counted from the range's first."""
    blocks: Array
    """The numbers of the blocks that have those rows."""

    def groups(self) -> Groups:
        return Groups.from_labels(self.labels, self.width)


def label_ranges(task: Task, sizes: Chunks, mergeable: bool) -> list[LabelRange]:
    """Empty if a tree, or gathering the whole axis, would hold less at once."""
    groups = task.keywords["groups"]
    if "fill" in task.keywords and any(_gives_indices(task)):
        return []  # A fill could not be told from the number of a row.
    labels = groups._labels().astype(np.int64)
    rows = np.flatnonzero(labels >= 0)
    labels, blocks = labels[rows], np.searchsorted(np.cumsum(sizes), rows, side="right")
    if not rows.size:
        return []

    # A range is about as wide as a block's labels, so that a block serves about two. But it takes
    # no more rows than a few blocks have, which bounds what its task copies.
    present, ranks = np.unique(labels, return_inverse=True)
    per_block = len(np.unique(blocks * len(present) + ranks)) / len(np.unique(blocks))
    width = max(1, int(min(per_block, 4 * max(sizes) * len(present) / len(rows))))
    order = np.argsort(ranks // width, kind="stable")
    bounds = [0, *present[width::width].tolist(), len(groups)]
    parts = np.split(order, np.searchsorted(ranks[order] // width, range(1, len(bounds) - 1)))
    ranges = [
        LabelRange(first, end - first, rows[part], labels[part] - first, np.unique(blocks[part]))
        for (first, end), part in zip(itertools.pairwise(bounds), parts, strict=True)
    ]
    held = max(np.take(sizes, each.blocks).sum() for each in ranges)
    fits = 2 * held <= sum(sizes) and not (
        mergeable and held > VALUES_PER_LABEL_IN_A_TREE * len(groups)
    )
    return ranges if fits else []


def by_ranges(task: Task, lazy: list[Any], chunks: list[Chunks], ranges: list[LabelRange]) -> Any:
    """An array whose every block is the list of its results."""
    (axis,) = task.keywords["axis"]
    ends = np.cumsum(chunks[axis])
    plain = task.having(groups=None)
    longest = max(ranges, key=lambda each: len(each.rows))
    likely = task.having(groups=longest.groups())
    for shapes in corner_shapes(lazy, {}):
        gathered = tuple(
            (*shape[:axis], 1 if array.shape[axis] == 1 else len(longest.rows), *shape[axis + 1 :])
            for shape, array in zip(shapes, lazy, strict=True)
        )
        likely.prepare([gathered])

    def places(index: tuple[int, ...]) -> list[tuple[int, ...]]:
        return [with_item(index, axis, block) for block in ranges[index[axis]].blocks.tolist()]

    def turn_at(name: str, index: tuple[int, ...]) -> tuple[Any, ...]:
        previous = [(name, *with_item(index, axis, index[axis] - 1))] if index[axis] else []
        return _nothing, *previous, *(block_key(loaded, place) for place in places(index))

    def task_at(_: str, index: tuple[int, ...]) -> tuple[Any, ...]:
        own = ranges[index[axis]]
        reduce = partial(_reduce, plain, own, ends[own.blocks], [a.shape[axis] != 1 for a in lazy])
        blocks = [[block_key(array, place) for array in lazy] for place in places(index)]
        return reduce, blocks, *(block_key(each, index) for each in turns)

    of_ranges = [*chunks[:axis], tuple(each.width for each in ranges), *chunks[axis + 1 :]]
    turns = []
    if _share_scattered_blocks(ranges):
        # Left alone, Dask takes such ranges in an order that holds most of the array. So each waits
        # its turn, which comes once the blocks of the ranges before it are loaded.
        loaded = over_blocks(_nothing, (), lazy, chunks, {})
        turns.append(from_tasks(task, [loaded], of_ranges, turn_at))
    return from_tasks(task, [*lazy, *turns], of_ranges, task_at)


def _share_scattered_blocks(ranges: list[LabelRange]) -> bool:
    uses = np.bincount(np.concatenate([each.blocks for each in ranges]))
    return bool(uses.max() > 1) and any((np.diff(each.blocks) > 1).any() for each in ranges)


def _nothing(*_: Any) -> None:
    pass


def _gives_indices(task: Task) -> list[bool]:
    op = task.keywords["op"]
    rows = map(operation, op if is_list(op) else [op])
    return [row.needs_positions and row.yields == "index" for row in rows]


def _reduce(
    task: Task, own: LabelRange, ends: Array, spans_axis: list[bool], blocks: list[Any], *_: None
) -> list[Any]:
    (axis,) = task.keywords["axis"]
    rows = np.split(own.rows, np.searchsorted(own.rows, ends[:-1]))
    pieces = list(map(task.arrays_of, blocks))
    arrays = [
        _joined([piece[i] for piece in pieces], rows, ends, axis) if spans else pieces[0][i]
        for i, spans in enumerate(spans_axis)
    ]
    try:
        results = results_of(task.having(groups=own.groups()).on(arrays))
    except ValueError as error:  # It names a group by its number in the range.
        raise ValueError(f"counting from group {own.first}, {error}") from None
    for result, gives_indices in zip(results, _gives_indices(task), strict=True):
        if gives_indices:
            indices = np.ma.getdata(result)
            indices[...] = own.rows[indices]
    return results


def _joined(blocks: list[Array], rows: list[Array], ends: Array, axis: int) -> Array:
    parts = []
    for block, wanted, end in zip(blocks, rows, ends, strict=True):
        own = wanted - (end - block.shape[axis])
        is_run = own[-1] - own[0] + 1 == own.size  # Then a view will do.
        parts.append(
            block[(slice(None),) * axis + (slice(own[0], own[-1] + 1) if is_run else own,)]
        )
    return parts[0] if len(parts) == 1 else np.concatenate(parts, axis)
