"""Changes to another project's functions, which are made all together or not at all."""

from __future__ import annotations

import functools
import inspect
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from collections.abc import Callable

_Replacement = TypeVar("_Replacement", bound="Callable[..., Any]")


def _around(original: Any, replacement: Callable[..., Any]) -> Any:
    if isinstance(original, property):
        return original.getter(_around(original.fget, replacement))

    @functools.wraps(original)
    def patched(*arguments: Any, **keywords: Any) -> Any:
        return replacement(original, *arguments, **keywords)

    return patched


class Patches:
    """What an adapter will patch. Adding one that does not fit raises AttributeError."""

    def __init__(self) -> None:
        self._wrappers: list[tuple[Any, str, Callable[..., Any]]] = []

    def wrap(
        self, owner: Any, name: str, parameters: str
    ) -> Callable[[_Replacement], _Replacement]:
        """A decorator for a function that gets the original, and then the original's arguments.

        `parameters` are the names of the original's. A last one of `...` stands for any others.
        Of a property, the getter is wrapped.
        """
        expected = parameters.split()
        original = getattr(owner, name)
        function = original.fget if isinstance(original, property) else original
        found = list(inspect.signature(function).parameters)  # type: ignore[arg-type]
        if expected[-1:] == ["..."]:
            found[len(expected) - 1 :] = ["..."]
        if found != expected:
            raise AttributeError(f"{owner.__name__}.{name} takes {found}, not {expected}")

        def add(replacement: _Replacement) -> _Replacement:
            self._wrappers.append((owner, name, replacement))
            return replacement

        return add

    def apply(self) -> None:
        """Makes the changes, unless they have been made."""
        for owner, name, replacement in self._wrappers:
            setattr(owner, name, _around(getattr(owner, name), replacement))
        self._wrappers.clear()


def require(owner: Any, names: str) -> None:
    """Raises AttributeError unless `owner` has these attributes, which an adapter will use."""
    for name in names.split():
        getattr(owner, name)
