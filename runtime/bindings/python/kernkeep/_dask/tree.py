"""Mergeable reducers, through Dask's tree reduction on their states.

Over labels, a block has states only for those that occur in it. A state for every label in every
block could outweigh the data.
"""

from __future__ import annotations

import itertools
import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import dask.array as da
import numpy as np
from dask.core import flatten

from .._groups import Groups
from .._inputs.arrays import spread
from .chunks import over_blocks

if TYPE_CHECKING:
    from .. import _core
    from .._inputs.arrays import Array
    from .chunks import Chunks, Shapes
    from .task import Task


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
        keywords = task.keywords | {"groups": None}
        steps = LabelledTree(replace(task, keywords=keywords), shapes[0], len(groups))
        # The loop shape of a kernel depends on how many labels a block has.
        for each, count in itertools.product(shapes, {1, len(groups)}):
            steps.unlabelled(each, count).prepare()
        own = tuple(sizes if axis in axes else (1,) for axis, sizes in enumerate(chunks))
        lazy = [da.from_array(spread(groups._labels(), axes, len(chunks)), chunks=own), *lazy]

    states = over_blocks(steps.partial, starts, lazy, chunks, dict.fromkeys(axes, 1))
    merged = da.reduction(
        states,
        chunk=_unchanged,
        combine=steps.merge_nested,
        aggregate=steps.merge_nested,
        axis=axes,
        keepdims=True,
        dtype=object,
        concatenate=False,
        name="kernkeep",
        meta=states._meta,
    )
    lengths = {} if groups is None else {axes[0]: len(groups)}
    return over_blocks(steps.finish, (), [merged], list(merged.chunks), lengths)


def _unchanged(states: Any, **_: Any) -> Any:
    return states


@dataclass(frozen=True)
class Tree:
    """The tasks. They merge with the kernel for blocks of the shapes `like`, which is compiled."""

    task: Task
    like: Shapes

    def partial(self, start: Any, *blocks: Any) -> Any:
        return self.task.on_blocks(blocks).partial(int(np.ravel(start)[0]))

    def merge(self, parts: list[Any]) -> Any:
        return self.task.on_likely_block(self.like).merge(parts)

    def finish(self, states: Any) -> list[Any]:
        return self.task.on_likely_block(self.like).finish(states)

    def merge_nested(self, nested: Any, computing_meta: bool = False, **_: Any) -> Any:
        if computing_meta:  # Dask tries it on empty arrays while it builds the graph.
            return nested
        parts = list(flatten([nested]))
        return parts[0] if len(parts) == 1 else self.merge(parts)


class LabelledStates(NamedTuple):
    labels: Array
    """They ascend."""
    states: Array


@dataclass(frozen=True)
class LabelledTree(Tree):
    count: int

    def partial(self, start: Any, *blocks: Any) -> LabelledStates:
        labels, *arrays = blocks
        occurs = np.zeros(self.count + 1, bool)  # The last item is that of -1.
        occurs[labels] = True
        present = np.flatnonzero(occurs[:-1])
        if len(present) < self.count:
            labels = np.append(np.cumsum(occurs[:-1]) - 1, -1)[labels]
        lengths = [labels.shape[axis] for axis in self.task.keywords["axis"]]
        call = self.task.on_blocks(
            arrays, groups=Groups.from_labels(labels.reshape(lengths), len(present))
        )
        return LabelledStates(present, call.partial(int(np.ravel(start)[0])))

    def merge(self, parts: list[LabelledStates]) -> LabelledStates:
        labels = np.unique(np.concatenate([part.labels for part in parts]))
        places = [np.searchsorted(labels, part.labels) for part in parts]
        states = [part.states for part in parts]
        return LabelledStates(
            labels, self.unlabelled(self.like).merge_groups(states, places, len(labels))
        )

    def finish(self, merged: LabelledStates) -> list[Any]:
        call = self.unlabelled(self.like)
        return call.finish(call.merge_groups([merged.states], [merged.labels], self.count))

    def unlabelled(self, shapes: Shapes, count: int = 1) -> _core.Call:
        """A call on a block of these shapes, in which no value has a label."""
        shape = np.broadcast_shapes(*shapes)
        labels = np.full([shape[axis] for axis in self.task.keywords["axis"]], -1, np.int8)
        return self.task.on_likely_block(shapes, groups=Groups.from_labels(labels, count))
