"""Lays weights along the axes that the engine would, for code that needs them there beforehand."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from .. import _core
from .arrays import lengths_of, spread

if TYPE_CHECKING:
    from collections.abc import Sequence


def lined_up(op: Any, keywords: dict[str, Any], operands: Sequence[Any], weights: Any) -> Any:
    """The weights, with an axis for each of the operands'."""
    shapes = [lengths_of(array.shape) for array in operands]
    rank = max(map(len, shapes))
    padded = [(1,) * (rank - len(shape)) + shape for shape in shapes]
    shape = [max(set(lengths) - {1}, default=1) for lengths in zip(*padded, strict=True)]
    domain = {name: keywords.get(name) for name in ("axis", "groups", "windows")}
    call = _core.Call(a=np.zeros((1,) * rank), op=op, **domain)
    lengths = list(lengths_of(weights.shape))
    if len(lengths) == len(call.axes) < rank:
        # An unknown length is taken to match. If it does not, computing says so.
        for position, axis in enumerate(call.axes):
            pair = shape[axis], lengths[position]
            if -1 in pair and 1 not in pair:
                shape[axis] = lengths[position] = max(pair)
    along = call.align_weights(shape, lengths) or range(rank - len(lengths), rank)
    if len(lengths) > rank or any(
        length not in (shape[axis], 1, -1) and shape[axis] != -1
        for axis, length in zip(along, lengths, strict=True)
    ):
        raise ValueError(f"weights of shape {weights.shape} do not fit the array's, {tuple(shape)}")
    return spread(weights, along, rank)
