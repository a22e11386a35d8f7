"""Lays weights along the axes that the engine would, for code that needs them there beforehand."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING, Any

from .arrays import lengths_of, spread

if TYPE_CHECKING:
    from collections.abc import Sequence

    from .. import _core


def lined_up(outline: _core.Piece, operands: Sequence[Any], weights: Any) -> Any:
    """Weights that broadcast against the operands. `outline` has the call's operations and axes."""
    shapes = [lengths_of(array.shape) for array in operands]
    rank = max(map(len, shapes))
    padded = [(1,) * (rank - len(shape)) + shape for shape in shapes]
    shape = [max(set(lengths) - {1}, default=1) for lengths in zip(*padded, strict=True)]
    lengths = list(lengths_of(weights.shape))
    if len(lengths) == len(outline.axes) < rank:
        # An unknown length is taken to match. If it does not, computing says so.
        for position, axis in enumerate(outline.axes):
            pair = shape[axis], lengths[position]
            if -1 in pair and 1 not in pair:
                shape[axis] = lengths[position] = max(pair)
    along, warning = outline.align_weights(shape, lengths)
    if warning:
        warnings.warn(warning, stacklevel=4)
    return weights if along is None else spread(weights, along, rank)
