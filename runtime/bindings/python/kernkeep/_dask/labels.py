"""Dask's tree reduction over labels.

A block has states only for the labels that occur in it. Where the labels advance along the axis, as
the months of a record do, the result is cut into ranges of labels, each with a tree of its own
blocks. So no task holds the states of all labels unless the blocks do too.
"""

from __future__ import annotations

import itertools
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import dask.array as da
import numpy as np
from dask.core import flatten

from .._groups import Groups

if TYPE_CHECKING:
    from collections.abc import Sequence

    from .. import _core
    from .._inputs.arrays import Array
    from .chunks import Chunks, Shapes
    from .task import Task

# Each range has a tree, which takes Dask some milliseconds to build.
MOST_RANGES = 128
# A range has at least this many labels, so that a year of months is one.
LEAST_RANGE = 12


@dataclass(frozen=True)
class States:
    """Those of some labels, which ascend."""

    labels: Array
    records: Array


@dataclass(frozen=True)
class LabelRange:
    """The labels from `first` up to `end`, and the blocks of the first labelled axis with any."""

    first: int
    end: int
    blocks: slice


def occurring(labels: Array, count: int) -> Array:
    """Whether each label occurs. The last item is that of -1, and false."""
    occurs = np.zeros(count + 1, bool)
    occurs[labels] = True
    occurs[-1] = False
    return occurs


def label_ranges(labels: Array, count: int, sizes: Chunks) -> list[LabelRange]:
    """Ranges that each need few blocks, or else one for all labels."""
    whole = [LabelRange(0, count, slice(None))]
    width = max(LEAST_RANGE, -(-count // min(len(sizes), MOST_RANGES)))
    if width >= count:
        return whole
    firsts = range(0, count, width)
    blocks = np.split(labels, np.cumsum(sizes[:-1]))
    needs = np.array([np.logical_or.reduceat(occurring(block, count), firsts) for block in blocks])
    spans = [np.flatnonzero(column) if column.any() else (0,) for column in needs.T]
    # A block's states wait for all the trees that use them.
    if sum(span[-1] - span[0] + 1 for span in spans) > len(sizes) + 2 * len(spans):
        return whole
    return [
        LabelRange(first, min(first + width, count), slice(int(span[0]), int(span[-1]) + 1))
        for first, span in zip(firsts, spans, strict=True)
    ]


@dataclass(frozen=True)
class LabelledTree:
    """The tasks of one reduction. `task` has no groups, and `like` are the first block's shapes."""

    task: Task
    axes: tuple[int, ...]
    count: int
    like: Shapes

    def prepare(self, block_shapes: Sequence[Shapes]) -> None:
        """Resolves the kernels, whose loop shape depends on how many labels a block has."""
        for shapes, count in itertools.product(block_shapes, {1, self.count}):
            self._unlabelled(shapes, count).prepare()

    def reduced(self, states: Any, labels: Array, sizes: Chunks) -> Any:
        """From an array of `partial`'s results, one whose blocks are lists of the results."""
        # With its query planning on, Dask cannot pick blocks, so the axis counts as one.
        can_pick = hasattr(states, "blocks")
        ranges = label_ranges(labels, self.count, sizes if can_pick else (len(labels),))
        trees = [self._tree(states, span) for span in ranges]
        return trees[0] if len(trees) == 1 else da.concatenate(trees, self.axes[0])

    def partial(self, first_index: Any, labels: Array, *blocks: Any) -> States:
        occurs = occurring(labels, self.count)
        present = np.flatnonzero(occurs)
        if len(present) < self.count:
            labels = np.where(occurs, np.cumsum(occurs) - 1, -1)[labels]
        lengths = [labels.shape[axis] for axis in self.axes]
        groups = Groups.from_labels(labels.reshape(lengths), len(present))
        piece = self.task.on_blocks(blocks, groups=groups)
        return States(present, piece.partial(int(np.ravel(first_index)[0])))

    def _unlabelled(self, shapes: Shapes, count: int = 1) -> _core.Piece:
        # An empty block has no state to stand for the others' missing labels.
        shapes = tuple(tuple(max(length, 1) for length in shape) for shape in shapes)
        shape = np.broadcast_shapes(*shapes)
        labels = np.full([shape[axis] for axis in self.axes], -1, np.int8)
        return self.task.on_likely_block(shapes, groups=Groups.from_labels(labels, count))

    def _tree(self, states: Any, span: LabelRange) -> Any:
        if span.blocks != slice(None):
            states = states.blocks[(slice(None),) * self.axes[0] + (span.blocks,)]
        tree = da.reduction(
            states,
            chunk=partial(self._select, span),
            combine=self._merge,
            aggregate=self._merge,
            axis=self.axes,
            keepdims=True,
            dtype=object,
            concatenate=False,
            name="kernkeep",
            meta=states._meta,
        )
        index = tuple(range(tree.ndim))
        return da.blockwise(
            partial(self._finish, span),
            index,
            tree,
            index,
            adjust_chunks={self.axes[0]: span.end - span.first},
            align_arrays=False,
            meta=states._meta,
            token="kernkeep",
        )

    def _at(self, positions: Array) -> tuple[Any, ...]:
        return (*[slice(None)] * self.axes[0], positions)

    def _room_for(self, count: int, like: Array) -> Array:
        axis = self.axes[0]
        return np.empty((*like.shape[:axis], count, *like.shape[axis + 1 :]), np.uint8)

    # Dask tries the next two on empty arrays while it builds the graph.

    def _select(self, span: LabelRange, states: Any, computing_meta: bool = False, **_: Any) -> Any:
        if computing_meta:
            return states
        wanted = np.flatnonzero((span.first <= states.labels) & (states.labels < span.end))
        if len(wanted) == len(states.labels):
            return states
        return States(states.labels[wanted], states.records.take(wanted, self.axes[0]))

    def _merge(self, nested: Any, computing_meta: bool = False, **_: Any) -> Any:
        if computing_meta:
            return nested
        parts: list[States] = list(flatten([nested]))
        if len(parts) == 1:
            return parts[0]
        piece = self._unlabelled(self.like)
        labels = np.unique(np.concatenate([part.labels for part in parts]))
        if all(len(part.labels) == len(labels) for part in parts):
            return States(labels, piece.merge([part.records for part in parts]))

        records = self._room_for(len(labels), parts[0].records)
        seen = np.zeros(len(labels), bool)
        for part in parts:
            places = np.searchsorted(labels, part.labels)
            shared = np.flatnonzero(seen[places])
            earlier = records.take(places[shared], self.axes[0])
            merged = piece.merge([earlier, part.records.take(shared, self.axes[0])])
            records[self._at(places)] = part.records
            records[self._at(places[shared])] = merged
            seen[places] = True
        return States(labels, records)

    def _finish(self, span: LabelRange, states: States) -> list[Array]:
        piece, records = self._unlabelled(self.like), states.records
        if len(states.labels) < span.end - span.first:
            records = self._room_for(span.end - span.first, states.records)
            if records.size:
                records[...] = piece.partial(0)[(0,) * (records.ndim - 1)]
            records[self._at(states.labels - span.first)] = states.records
        return piece.finish(records)
