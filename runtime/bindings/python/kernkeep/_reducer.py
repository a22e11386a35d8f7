"""Reducers written in C++."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from . import _core
from ._runtime import checked_count, checked_text

if TYPE_CHECKING:
    from numpy.typing import DTypeLike


class Reducer:
    """Your own reducer, for `reduce` and `Groups.reduce`. It pickles and compares as its arguments.

    Parameters
    ----------
    source : str
        C++ that sees the element type as `T`. A mergeable reducer defines `State`, `init`, `step`,
        `merge` and `finish`; a gathered one defines `reduce`. See docs/reductions.md. It is
        compiled on first use, which raises CompileError for a mistake.
    name : str, optional
        Labels it in file names, logs and errors.
    kind : {"mergeable", "gathered"}, optional
        Whether it keeps a state, or gets all the values of a result at once.
    result : data-type, optional
        The type of its results.
    parameters : int, optional
        How many run-time numbers it reads from `p`. `reduce` takes them as `parameters=`.
    skip_nan : bool, optional
        Whether NaN values are left out.
    """

    __module__ = "kernkeep"

    def __init__(
        self,
        source: str,
        name: str = "custom",
        kind: Literal["mergeable", "gathered"] = "mergeable",
        result: DTypeLike = "float64",
        parameters: int = 0,
        skip_nan: bool = False,
    ) -> None:
        if kind not in ("mergeable", "gathered"):
            raise ValueError(f"kind must be 'mergeable' or 'gathered', not {kind!r}")
        source, name = checked_text(source, "source"), checked_text(name, "name")
        rest = np.dtype(result).name, checked_count(parameters, "parameters"), bool(skip_nan)
        self._description = (source, name, kind, *rest)
        self._native = _core.Reducer.custom(name, source, kind == "gathered", *rest)

    def __reduce__(self) -> tuple[Any, ...]:
        return Reducer, self._description

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Reducer) and self._description == other._description

    def __hash__(self) -> int:
        return hash(self._description)

    def __repr__(self) -> str:
        return f"<kernkeep.Reducer {self._native.name}>"
