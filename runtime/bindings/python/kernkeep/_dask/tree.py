"""Mergeable reducers, through a tree of their states.

Over labels, a block has states only for those that occur in it. A state for every label in every
block could outweigh the data.
"""

from __future__ import annotations

import itertools
import math
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import dask.array as da
import numpy as np
from dask.base import tokenize
from dask.core import flatten
from tlz import merge_with, partition_all

from .._groups import Groups
from .._inputs.arrays import spread
from .chunks import from_layer, over_blocks, takes_tasks

if TYPE_CHECKING:
    from collections.abc import Iterable

    from .. import _core
    from .._inputs.arrays import Array
    from .chunks import Chunks, Shapes
    from .task import Task

# The states of consecutive labels share an array of about this size.
BYTES_IN_A_STRIP = 2**20
# Each turn is a task, and copies the states so far, so it takes in those of several blocks.
BLOCKS_IN_A_TURN = 4
# More would lengthen the part that cannot run in parallel, and fewer add levels that hold a state.
TURNS_OF_A_NODE = 8


def by_tree(
    task: Task, lazy: list[Any], chunks: list[Chunks], shapes: list[Shapes], needs_positions: bool
) -> Any:
    """An array whose every block is the list of its results. `shapes` are those of some blocks."""
    axes = task.keywords["axis"]
    starts: tuple[Any, Any] = 0, None
    if needs_positions:
        outer, *inner = axes
        firsts = np.cumsum((0, *chunks[outer][:-1])) * math.prod(chunks[i][0] for i in inner)
        starts = da.from_array(firsts, chunks=1), (outer,)

    if (groups := task.keywords.get("groups")) is None:
        task.prepare(shapes)
        steps: Tree = Tree(task, shapes[0])
    else:  # Each task gets the labels of its own block, in place of the groups.
        steps = LabelledTree(task.having(groups=None), shapes[0], len(groups))
        # The loop shape of a kernel depends on how many labels a block has.
        for each, count in itertools.product(shapes, {1, len(groups)}):
            steps.unlabelled(each, count).prepare()
        own = tuple(sizes if axis in axes else (1,) for axis, sizes in enumerate(chunks))
        lazy = [da.from_array(spread(groups._labels(), axes, len(chunks)), chunks=own), *lazy]

    states = over_blocks(steps.partial, starts, lazy, chunks, dict.fromkeys(axes, 1))
    merged = (_merged_in_turn if takes_tasks(lazy[0]) else _merged_by_dask)(steps, states, axes)
    lengths = {} if groups is None else {axes[0]: len(groups)}
    return over_blocks(steps.finish, (), [merged], list(merged.chunks), lengths)


def _merged_in_turn(steps: Tree, states: Any, axes: tuple[int, ...]) -> Any:
    """A tree whose every node takes in its children one after the other.

    A node that waited for all of them would hold several states at each level, and a state may
    outweigh a block. The nodes still run side by side.
    """
    name = f"kernkeep-merge-{tokenize(steps, states)}"
    layer: dict[Any, Any] = {}

    def node(turns: Iterable[Iterable[Any]]) -> Any:
        so_far: list[Any] = []
        for keys in turns:
            key = f"{name}-turn", len(layer)
            layer[key], so_far = (steps.merge, [*so_far, *keys]), [key]
        return key

    chunks = [(1,) if axis in axes else sizes for axis, sizes in enumerate(states.chunks)]
    for index in np.ndindex(*map(len, chunks)):
        spans = (range(n) if i in axes else [index[i]] for i, n in enumerate(states.numblocks))
        keys, width = list(itertools.product([states.name], *spans)), BLOCKS_IN_A_TURN
        while len(keys) > 1:
            turns = partition_all(width, keys)
            keys, width = list(map(node, partition_all(TURNS_OF_A_NODE, turns))), 1
        layer[(name, *index)] = keys[0]
    return from_layer(name, layer, [states], chunks)


def _merged_by_dask(steps: Tree, states: Any, axes: tuple[int, ...]) -> Any:
    def merge(nested: Any, computing_meta: bool = False, **_: Any) -> Any:
        # Dask tries it on empty arrays while it builds the graph.
        return nested if computing_meta else steps.merge(list(flatten([nested])))

    return da.reduction(
        states,
        chunk=lambda block, **_: block,
        aggregate=merge,
        axis=axes,
        keepdims=True,
        dtype=object,
        concatenate=False,
        name="kernkeep",
        meta=states._meta,
    )


@dataclass(frozen=True)
class Tree:
    """The tasks. They merge with the kernel for blocks of the shapes `like`, which is compiled."""

    task: Task
    like: Shapes

    def partial(self, start: Any, *blocks: Any) -> Any:
        return self.task.on_blocks(blocks).partial(int(np.ravel(start)[0]))

    def merge(self, parts: list[Any]) -> Any:
        return parts[0] if len(parts) == 1 else self.task.on_likely_block(self.like).merge(parts)

    def finish(self, states: Any) -> list[Any]:
        return self.task.on_likely_block(self.like).finish(states)


class Strip(NamedTuple):
    labels: Array
    """They ascend."""
    states: Array


@dataclass(frozen=True)
class LabelledTree(Tree):
    """Its states are strips, by number. A merge copies only those that several parts have."""

    count: int

    def partial(self, start: Any, *blocks: Any) -> dict[int, Strip]:
        labels, *arrays = blocks
        occurs = np.zeros(self.count + 1, bool)  # The last item is that of -1.
        occurs[labels] = True
        present = np.flatnonzero(occurs[:-1])
        if len(present) < self.count:
            labels = np.append(np.cumsum(occurs[:-1]) - 1, -1)[labels]
        axes = self.task.keywords["axis"]
        groups = Groups.from_labels(labels.reshape([labels.shape[i] for i in axes]), len(present))
        states = Tree(self.task.having(groups=groups), self.like).partial(start, *arrays)
        if not states.size:
            return {-1: Strip(present[:0], states.take([], axes[0]))}
        width = math.ceil(BYTES_IN_A_STRIP / (states.size // len(present)))
        numbers, firsts = np.unique(present // width, return_index=True)
        strips = map(Strip, np.split(present, firsts[1:]), np.split(states, firsts[1:], axes[0]))
        return dict(zip(numbers.tolist(), strips, strict=True))

    def merge(self, parts: list[dict[int, Strip]]) -> dict[int, Strip]:
        return dict(merge_with(partial(_merge_strips, self.unlabelled(self.like)), parts))

    def finish(self, merged: dict[int, Strip]) -> list[Any]:
        call, (labels, states) = self.unlabelled(self.like), zip(*merged.values(), strict=True)
        return call.finish(call.merge_groups(states, labels, self.count))

    def unlabelled(self, shapes: Shapes, count: int = 1) -> _core.Call:
        """A call on a block of these shapes, in which no value has a label."""
        shape = np.broadcast_shapes(*shapes)
        labels = np.full([shape[axis] for axis in self.task.keywords["axis"]], -1, np.int8)
        return self.task.having(groups=Groups.from_labels(labels, count)).on_likely_block(shapes)


def _merge_strips(call: _core.Call, strips: list[Strip]) -> Strip:
    if len(strips) == 1:
        return strips[0]
    each, states = zip(*strips, strict=True)
    labels = np.unique(np.concatenate(each))
    places = [np.searchsorted(labels, own) for own in each]
    return Strip(labels, call.merge_groups(states, places, len(labels)))
