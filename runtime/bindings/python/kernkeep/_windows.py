"""A window at each index of one axis."""

from __future__ import annotations

import operator
from functools import partial
from typing import Any

from . import _core

LONGEST = 2**63 - 1


class Windows(_core.WindowMethods):
    """Moving windows or running totals, with every reduction as a method.

    A result has the shape of the input. Windows at the ends of the axis hold fewer values; give
    `min_count` to make their results missing.

    Parameters
    ----------
    size : int, optional
        How many values a window has. By default, all values so far.
    center : bool
        Each window lies around its index, as in pandas, and does not end at it.

    Examples
    --------
    >>> Windows(2).sum([1, 2, 4])
    array([1, 3, 6])
    >>> Windows(3, center=True).mean([1.0, 2.0, 6.0], min_count=3)
    array([nan,  3., nan])
    """

    __module__ = "kernkeep"

    def __init__(self, size: int | None = None, *, center: bool = False) -> None:
        if size is None and center:
            raise ValueError("centred windows need a size")
        if size is not None and (isinstance(size, bool) or not hasattr(size, "__index__")):
            raise TypeError(f"the size of a window must be an integer, not {size!r}")
        self._size = None if size is None else operator.index(size)
        self._center = bool(center)
        if self._size is None:
            self._native = _core.Windows()
        else:
            make = _core.Windows.centered if center else _core.Windows
            self._native = make(max(min(self._size, LONGEST), -LONGEST))

    @property
    def size(self) -> int | None:
        """How many values a window has, or None for all so far."""
        return self._size

    @property
    def center(self) -> bool:
        """Whether each window lies around its index."""
        return self._center

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Windows, center=self._center), (self._size,)

    def __repr__(self) -> str:
        size = "" if self._size is None else self._size
        return f"kernkeep.Windows({size}{', center=True' if self._center else ''})"
