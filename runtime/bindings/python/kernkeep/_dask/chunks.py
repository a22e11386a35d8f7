"""Gives the arrays of one reduction the same chunks, some of whose sizes may be unknown.

Arrays are not broadcast here: the engine does that for each block, and Dask cannot when its query
planning is on.
"""

from __future__ import annotations

import itertools
import math
import operator
from functools import partial
from typing import TYPE_CHECKING, Any

import dask.array as da
import numpy as np
from dask.base import tokenize
from dask.highlevelgraph import HighLevelGraph

from .._inputs.arrays import as_array, is_lazy, is_masked, lengths_of

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence

    Chunks = tuple[Any, ...]  # The sizes along one axis, NaN where they are unknown.
    Shapes = tuple[tuple[int, ...], ...]  # One for each array.

# An axis of unknown length is most likely long.
LIKELY_LENGTH = 256


def is_known(sizes: Iterable[float]) -> bool:
    return not any(map(math.isnan, sizes))


def block_as_declared(block: Any, dtype: np.dtype[Any]) -> Any:
    """Dask lets a block's type differ from its array's, but only states of one type can merge."""
    if is_masked(block) and block.mask.any():
        raise TypeError(
            "a Dask array has masked blocks but does not declare them, as after a filter such as "
            "d[d > 0]. Pass dask.array.ma.masked_array(d), or fill it with dask.array.ma.filled"
        )
    array = as_array(block, "a block of the Dask array")
    if np.can_cast(array.dtype, dtype, "equiv"):
        return array
    if not np.can_cast(array.dtype, dtype):
        raise TypeError(f"a Dask array of {dtype} has a block of {array.dtype}")
    return array.astype(dtype)


def aligned(arrays: Sequence[Any], whole: Iterable[int]) -> tuple[list[Any], list[Chunks]]:
    """Dask arrays whose blocks correspond, and their chunks. Each axis in `whole` is one chunk.

    The arrays have one rank. Along an axis where its length is 1, an array has one block for all.
    """
    arrays, whole = list(arrays), set(whole)
    chunks = []
    for axis in range(arrays[0].ndim):
        spanning = [array for array in arrays if array.shape[axis] != 1]
        if is_known(array.shape[axis] for array in spanning):
            length = spanning[0].shape[axis] if spanning else 1
            chunks.append((length,) if axis in whole else _common(spanning, axis, length))
            continue
        # Blocks of unknown size are taken to correspond if there are as many, as Dask takes them.
        counts = {
            1 if is_known([array.shape[axis]]) else array.numblocks[axis] for array in spanning
        }
        if axis in whole or len(counts) > 1:
            arrays = [_joined(array, axis) for array in arrays]
            counts = {1}
        chunks.append((math.nan,) * counts.pop())
    chunks = _not_too_large(arrays, chunks, whole)
    return [_rechunked(array, chunks) for array in arrays], chunks


def likely_shapes(shapes: Iterable[Iterable[float]], guesses: dict[int, int]) -> Shapes:
    """The shapes, where an unknown length is that of another array, or else a guess."""
    each = list(map(lengths_of, shapes))
    likely = [
        max(set(lengths) - {1, -1}, default=guesses.get(axis, LIKELY_LENGTH))
        for axis, lengths in enumerate(zip(*each, strict=True))
    ]
    return tuple(tuple(likely[i] if n < 0 else n for i, n in enumerate(shape)) for shape in each)


def corner_shapes(lazy: Sequence[Any], guesses: dict[int, int]) -> list[Shapes]:
    """Those of the blocks at the corners, the first block first. Regular chunks have no others."""

    def ends(axis: int) -> tuple[int, ...]:
        sizes = [lengths_of(array.chunks[axis]) for array in lazy]
        return (0, -1) if any(each[0] != each[-1] for each in sizes) else (0,)

    return [
        likely_shapes((map(operator.getitem, array.chunks, corner) for array in lazy), guesses)
        for corner in itertools.product(*map(ends, range(lazy[0].ndim)))
    ]


def over_blocks(
    function: Any, first: Any, lazy: list[Any], chunks: list[Chunks], lengths: dict[int, int]
) -> Any:
    """An array of objects, one for each block. `lengths` replaces those of the chunks.

    `first` is empty, or the function's first argument and its index, as `blockwise` takes them.
    """
    index = tuple(range(len(chunks)))
    return da.blockwise(
        function,
        index,
        *first,
        *(part for array in lazy for part in (array, index)),
        adjust_chunks=dict(enumerate(chunks)) | lengths,
        align_arrays=False,
        meta=np.empty((0,) * len(index), object),
        token="kernkeep",
    )


def takes_tasks(array: Any) -> bool:
    """Whether `from_layer` can build on it, which Dask's query planning does not allow."""
    return hasattr(array, "blocks")


def from_tasks(
    identity: Any,
    sources: list[Any],
    chunks: list[Chunks],
    task_at: Callable[[str, tuple[int, ...]], Any],
) -> Any:
    """An array of objects, from the task for each block, given the array's name and its index."""
    name = f"kernkeep-{tokenize(identity, task_at.__qualname__, sources)}"
    layer = {(name, *index): task_at(name, index) for index in np.ndindex(*map(len, chunks))}
    return from_layer(name, layer, sources, chunks)


def from_layer(name: str, layer: dict[Any, Any], sources: list[Any], chunks: list[Chunks]) -> Any:
    """All the tasks are one layer, as Dask's work grows with the square of the layers."""
    graph = HighLevelGraph.from_collections(name, layer, sources)
    return da.Array(graph, name, tuple(chunks), meta=np.empty((0,) * len(chunks), object))


def with_item(index: tuple[int, ...], axis: int, item: int) -> tuple[int, ...]:
    return *index[:axis], item, *index[axis + 1 :]


def block_key(array: Any, index: tuple[int, ...]) -> tuple[Any, ...]:
    """Along an axis that it is broadcast over, an array has one block for all."""
    return array.name, *(i if n > 1 else 0 for i, n in zip(index, array.numblocks, strict=True))


def _common(arrays: Sequence[Any], axis: int, length: int) -> Chunks:
    """The coarsest chunks that have every boundary of these arrays."""
    each = {array.chunks[axis] for array in arrays if is_lazy(array)}
    if not each or length == 0:
        return (length,)
    if len(each) == 1:
        return tuple(each.pop())
    ends = np.unique(np.concatenate([np.cumsum((0, *sizes)) for sizes in each]))
    return tuple(np.diff(ends).tolist())


def _not_too_large(arrays: Sequence[Any], chunks: list[Chunks], whole: set[int]) -> list[Chunks]:
    """Chunks along the other axes shrink if gathering the `whole` ones makes the blocks large."""
    gathers = any(array.numblocks[axis] > 1 for array in filter(is_lazy, arrays) for axis in whole)
    shape = tuple(map(sum, chunks))
    if not gathers or not is_known(shape) or 0 in shape:
        return chunks
    fitted = da.core.normalize_chunks(
        tuple(-1 if axis in whole else "auto" for axis in range(len(shape))),
        shape,
        dtype=arrays[0].dtype,
        previous_chunks=tuple(chunks),
    )
    return max(chunks, list(fitted), key=lambda choice: math.prod(map(len, choice)))


def _rechunked(array: Any, chunks: Sequence[Chunks]) -> Any:
    wanted = {
        axis: sizes if length != 1 and is_known(sizes) else (length,)
        for axis, (length, sizes) in enumerate(zip(array.shape, chunks, strict=True))
        if is_known([length])
    }
    if is_lazy(array) and array.size == 0:  # Dask does not rechunk these.
        array = np.empty(array.shape, array.dtype)
    if not is_lazy(array):
        return da.from_array(array, chunks=tuple(wanted.values()))
    changed = {axis: sizes for axis, sizes in wanted.items() if sizes != array.chunks[axis]}
    return array.rechunk(changed) if changed else array


def _joined(array: Any, axis: int) -> Any:
    """One chunk along `axis`, if its sizes are unknown, which `rechunk` refuses."""
    if is_known([array.shape[axis]]) or array.numblocks[axis] == 1:
        return array
    index = tuple(range(array.ndim))
    return da.blockwise(
        partial(_join_blocks, axis, array.dtype),
        (*index[:axis], array.ndim, *index[axis + 1 :]),
        array,
        index,
        new_axes={array.ndim: math.nan},
        align_arrays=False,
        meta=np.empty((0,) * array.ndim, array.dtype),
        token="kernkeep-join",
    )


def _join_blocks(axis: int, dtype: np.dtype[Any], blocks: list[Any]) -> Any:
    return np.concatenate([block_as_declared(block, dtype) for block in blocks], axis)
