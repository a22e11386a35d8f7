"""What a name is enough for: Python, NumPy, llvmlite and Numba, whose versions are in each key.

Those are *standard* here. Everything else is *foreign*, and is described by what it contains.
"""

# ruff: noqa: SIM905
from __future__ import annotations

import functools
import os
import re
import sys
import types
from typing import Any

import numpy as np

_HEAP_TYPE = 1 << 9
_PYTHON_HOME = os.path.dirname(os.__file__) + os.sep

# The addresses that Numba puts in the names of some types.
ADDRESS_IN_NAME = re.compile(r"#[0-9a-f]{6,}| at 0x[0-9a-f]+")

# Code that runs during a compile may use these, since their results follow from their arguments.
_PURE_PACKAGES = frozenset(
    "abc ast bisect builtins cmath collections contextlib copy copyreg ctypes dataclasses decimal "
    "enum fractions functools heapq inspect itertools keyword llvmlite logging math numba numbers "
    "numpy operator re reprlib string struct textwrap types typing warnings weakref".split()
)
_IMPURE = re.compile(
    r"(builtins\.(__import__|eval|exec|globals|id|input)"
    r"|numpy\.(random\..*|random|fromfile|genfromtxt|load|loadtxt|memmap)"
    r"|llvmlite\.binding(\..*(add_symbol|address_of_symbol|load_library_permanently))?"
    r"|numba\..*\.get_(num_threads|parallel_chunksize)|ctypes\.(CDLL|PyDLL|LibraryLoader)"
    r"|inspect\.(currentframe|stack|getsource.*)|builtins)$"
)


@functools.cache
def is_standard(module: object) -> bool:
    """Whether this is the name of a standard module, and not of a user's that hides one."""
    if not isinstance(module, str):
        return False
    package = module.partition(".")[0]
    if package in ("numba", "numpy", "llvmlite"):
        return "tests" not in module.split(".")
    if package not in sys.stdlib_module_names or package not in sys.modules:
        return False
    file = getattr(sys.modules[package], "__file__", None)
    return file is None or file.startswith(_PYTHON_HOME) or "lib-dynload" in file


def is_standard_function(function: Any) -> bool:
    """By its globals, since `functools.wraps` copies `__module__`."""
    return is_standard(function.__globals__.get("__name__"))


def is_pure(name: str) -> bool:
    return name.partition(".")[0].lstrip("_") in _PURE_PACKAGES and not _IMPURE.match(name)


def is_importable(thing: Any) -> bool:
    found = sys.modules.get(getattr(thing, "__module__", None) or "")
    for part in getattr(thing, "__qualname__", "<nameless>").split("."):
        found = getattr(found, "__dict__", {}).get(part)
    return found is thing


def plain_name(thing: Any) -> str:
    """The name that a person knows it by. Child processes have another one for `__main__`."""
    name = getattr(thing, "__qualname__", None) or getattr(thing, "__name__", None)
    if not isinstance(name, str):
        return f"a {type(thing).__name__}"
    module = getattr(thing, "__module__", None)
    full = name if module in (None, "__main__", "__mp_main__") else f"{module}.{name}"
    return ADDRESS_IN_NAME.sub("", full).removeprefix("__mp_main__") or "__main__"


def text_of_arguments(numba_types: Any) -> str:
    return ADDRESS_IN_NAME.sub("", str(tuple(numba_types)))


def _generator_module(generator: object) -> str | None:
    """The functions of `random` and `numpy.random` are methods of one hidden object each."""
    for module, holder, name in (
        ("random", "random", "_inst"),
        ("numpy.random", "numpy.random.mtrand", "_rand"),
    ):
        if generator is getattr(sys.modules.get(holder), name, NotImplemented):
            return module
    return None


def standard_name(thing: Any) -> str | None:
    """The full name of a standard module, class or function, if that says all about it."""
    if isinstance(thing, types.ModuleType):
        return thing.__name__ if is_standard(thing.__name__) else None
    if isinstance(thing, types.FunctionType):
        if not is_standard_function(thing):
            return None
        is_made_once = "<" not in thing.__qualname__ and not thing.__closure__
        return plain_name(thing) if is_made_once or is_importable(thing) else None
    if isinstance(thing, type):
        is_unique = not thing.__flags__ & _HEAP_TYPE or is_importable(thing)
        return plain_name(thing) if is_standard(thing.__module__) and is_unique else None
    if isinstance(thing, np.ufunc):
        return f"numpy.{thing.__name__}" if vars(np).get(thing.__name__) is thing else None
    if isinstance(thing, types.MethodType | types.BuiltinFunctionType):
        if module := _generator_module(thing.__self__):
            return f"{module}.{thing.__name__}"
        if not isinstance(thing.__self__, types.ModuleType | None):
            return None
        return plain_name(thing) if is_standard(thing.__module__) else None
    if isinstance(thing, types.MethodDescriptorType | types.WrapperDescriptorType):
        owner = standard_name(thing.__objclass__)
        return owner and f"{owner}.{thing.__name__}"
    # NumPy wraps its functions in objects of several classes.
    is_function = callable(thing) and is_standard(getattr(thing, "__module__", None))
    return plain_name(thing) if is_function and is_importable(thing) else None
