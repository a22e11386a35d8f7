"""Installs a JIT's adapter when that JIT is imported. kernkeep.pth starts this with Python.

It is outside the package kernkeep, since importing that loads NumPy, and a program may set
OMP_NUM_THREADS and the like before it does so itself.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False  # Importing `typing` would take longer than all the rest.
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

# The module after whose import each adapter of `kernkeep._serve` is installed.
_TRIGGERS = {"numba": "numba", "jax": "jax", "torch": "torch", "triton": "triton"}

_waiting: dict[str, list[Callable[[], None]]] = {}


class _Loader:
    """Stands in for a module's loader until that has run it."""

    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        name = module.__name__
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        for action in _waiting.pop(name, ()):
            action()


class _Finder:
    @classmethod
    def find_spec(cls, name: str, path: Any, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in _waiting:
            return None
        for finder in sys.meta_path[sys.meta_path.index(cls) + 1 :]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec is not None:
                if spec.origin is not None:  # Else it is only a folder of that name.
                    spec.loader = _Loader(spec.loader)  # type: ignore[assignment]
                return spec
        return None


def after_import(module: str, action: Callable[[], None]) -> None:
    if sys.modules.get(module) is not None:
        action()
        return
    _waiting.setdefault(module, []).append(action)
    if _Finder not in sys.meta_path:
        sys.meta_path.insert(0, _Finder)


def parse(words: Iterable[str], source: str) -> list[str]:
    """The JITs that these words name. Raises ValueError, naming `source`, for any other word."""
    jits: list[str] = []
    for word in " ".join(words).translate(str.maketrans(",;:'\"", "     ")).split():
        if word.lower() not in (*_TRIGGERS, "all"):
            choices = ", ".join(_TRIGGERS)
            raise ValueError(f"{source} names {word!r}, but kernkeep serves only {choices} or all")
        jits += _TRIGGERS if word.lower() == "all" else [word.lower()]
    return list(dict.fromkeys(jits))


def serve(jit: str, packages: list[str] | None = None) -> None:
    def install() -> None:
        __import__("kernkeep._serve", fromlist=["install"]).install(jit, packages)

    after_import(_TRIGGERS[jit], install)


def named_in_environment() -> list[str]:
    value = os.environ.get("KERNKEEP_SERVE", "")
    is_off = value.strip(" \t\r\n'\"").lower() in ("0", "off", "false", "no", "none")
    return [] if is_off else parse([value], "KERNKEEP_SERVE")


def serve_from_environment() -> None:
    try:
        jits = named_in_environment()
    except ValueError:
        # Python would print this and go on. So the import of a JIT raises it, and programs that use
        # none, such as pip, still run.
        def refuse() -> None:
            named_in_environment()

        for module in _TRIGGERS.values():
            after_import(module, refuse)
        return
    for jit in jits:
        serve(jit)
