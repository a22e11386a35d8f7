"""Reductions of an array that lies in pieces."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._inputs import nullable
from ._inputs.arrays import is_masked
from ._operations import is_list

if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from numpy.typing import NDArray

    States = NDArray[np.uint8]


def read_piece(a: Any, op: Any, axis: Any, keywords: dict[str, Any]) -> _core.Call:
    """The arguments of `reduce`, for one piece of a larger array."""
    if keywords.get("out") is not None:
        raise TypeError("a reduction in pieces takes no out")
    if is_masked(a):
        raise TypeError("a piece cannot be a masked array; pass its .data, and the mask as where")
    column = nullable.split(a)
    if column and column[0].dtype.kind != "f" and column[1].any():  # NumPy would make them floats.
        raise TypeError("a piece of integers cannot hold NA; pass .fillna(0), and where=.notna()")
    piece = _core.Call(a=a, op=op, axis=axis, **keywords)
    shape, weights = np.shape(a), np.shape(keywords.get("weights", 1))
    # Such weights would mean one thing for a square piece, and another for its neighbours.
    if weights == shape[-len(weights) :] and piece.align_weights(shape, weights):
        raise ValueError("these weights fit the piece in two ways; give them all of its axes")
    return piece


def _numbers(given: Any, name: str) -> list[int]:
    try:
        numbers = [operator.index(number) for number in np.atleast_1d(np.array(given, object))]
    except TypeError:
        raise TypeError(f"{name} must have an integer for each axis, not {given!r}") from None
    if any(abs(number) >= 2**63 for number in numbers):
        raise ValueError(f"{name} must be below 2**63, not {given!r}")
    return numbers


def read_placement(offsets: Any, shape: Any) -> _core.Placement | None:
    if offsets is None and shape is None:
        return None
    if offsets is None or shape is None:
        raise TypeError("offsets and shape must be given together")
    return _core.Placement(_numbers(offsets, "offsets"), _numbers(shape, "shape"))


def as_results(op: Any, arrays: Sequence[NDArray[Any]]) -> Any:
    """As `reduce` returns them: scalars where there is no axis, and a tuple for a list."""
    results = tuple(array if array.ndim else array[()] for array in arrays)
    return results if is_list(op) else results[0]


def _as_states(states: Any) -> States:
    array = np.asarray(states)
    if array.dtype != np.uint8:
        raise TypeError(f"states are arrays of uint8, not of {array.dtype}")
    return array


class Partial:
    """One piece of a larger array, reduced to states that merge with those of the other pieces.

    It is for programs that do their own communication. All the pieces must have results of one
    shape.

    Parameters
    ----------
    a : array_like or Expression
        The piece.
    op : str or Reducer, or a list of those
        Mergeable operations.
    axis : int or tuple of int, optional
        As for `reduce`.
    offsets, shape : tuple of int, optional
        Where the piece's first element lies, and the shape of the whole. argmin, argmax, first and
        last need them.
    **keywords : optional
        Those of `reduce`, but for `out`.

    Examples
    --------
    >>> left, right = Partial([1, 2], "mean"), Partial([6], "mean")
    >>> float(left.finish(left.merge([left.states, right.states])))
    3.0
    """

    __module__ = "kernkeep"

    states: States
    """The result's shape and an axis of bytes. They suit any CPU level, but only one release."""

    def __init__(
        self,
        a: Any,
        op: Any,
        axis: int | Sequence[int] | None = None,
        *,
        offsets: int | Sequence[int] | None = None,
        shape: int | Sequence[int] | None = None,
        **keywords: Any,
    ) -> None:
        self._op = op
        self._piece = read_piece(a, op, axis, keywords)
        self.states = self._piece.partial_at(read_placement(offsets, shape))

    def merge(self, states: Iterable[States]) -> States:
        """The states of several pieces as one.

        Parameters
        ----------
        states : list of ndarray
            Those of each piece. This one's own count only if they are listed.
        """
        return self._piece.merge([_as_states(each) for each in states])

    def finish(self, states: States) -> Any:
        """What `reduce` returns for the values of some pieces.

        Parameters
        ----------
        states : ndarray
            Their merged states.
        """
        return as_results(self._op, self._piece.finish(_as_states(states)))
