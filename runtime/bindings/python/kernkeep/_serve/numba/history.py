"""What this process has seen of an object before.

Numba freezes a global when it first compiles a function, and then reuses that code in callers. Once
the global changes, the program no longer says what such a caller would hold.
"""

from __future__ import annotations

import dataclasses
import itertools
import weakref
from typing import NamedTuple

_numbers = itertools.count()


class Inherited(NamedTuple):
    """The options that a function takes from its first caller, unless it sets them itself."""

    fastmath: tuple[str, ...]
    error_model: str


@dataclasses.dataclass
class History:
    number: int = dataclasses.field(default_factory=_numbers.__next__)
    """Tells the object from any other of this process, dead ones too."""
    facts: dict[str, str] = dataclasses.field(default_factory=dict)
    """Each as it was first seen."""
    names: dict[object, set[str]] = dataclasses.field(default_factory=dict)
    """Of the facts that it has had in each role."""
    changed: str | None = None
    """A fact that has since been seen to differ."""
    extensions: int | None = None
    """How many overloads and the like it had when first seen."""
    compiled: dict[str, Inherited] = dataclasses.field(default_factory=dict)
    """Of the compiler of a dispatcher or ufunc: the options of each of its signatures."""
    promised: dict[str, Inherited] = dataclasses.field(default_factory=dict)
    """The same for signatures that a caller would have compiled, had it not been loaded."""


# With whatever keeps the address from being used again while its history is here.
_histories: dict[int, tuple[History, object]] = {}


def history_of(thing: object) -> History:
    address = id(thing)
    if address not in _histories:
        forget = _histories.pop
        try:
            guard: object = weakref.ref(thing, lambda _: forget(address, None))
        except TypeError:
            guard = thing
        _histories[address] = History(), guard
    return _histories[address][0]
