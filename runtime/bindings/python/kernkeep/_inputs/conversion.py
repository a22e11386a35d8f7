"""What an adapter makes of one operation."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from collections.abc import Callable


class Conversion(NamedTuple):
    """A call on plain numbers, and how its results become the one that was asked for."""

    keywords: dict[str, Any]
    restore: Callable[..., Any]
    """Takes the call's results and then `arrays`, or matching blocks of them."""
    like: Any
    """An array of the class and type that `restore` returns."""
    arrays: tuple[Any, ...] = ()
