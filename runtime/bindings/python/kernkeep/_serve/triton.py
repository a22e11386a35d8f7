"""Makes `kernkeep.triton.CacheManager` the one that Triton takes if the user names none."""

from __future__ import annotations

import functools
import importlib
import os
from typing import TYPE_CHECKING, Any

import triton
from triton import knobs
from triton.runtime import autotuner, build, cache

from .._store.memo import remembered
from .host import without_wrapper
from .patches import Patches, require

if TYPE_CHECKING:
    from collections.abc import Callable

_patches = Patches()
require(knobs.compilation, "override always_compile")


@functools.cache
def _manager() -> Any:
    # Not at once, since it may be that module which is importing Triton.
    return importlib.import_module("kernkeep.triton").CacheManager


@_patches.wrap(vars(type(knobs.cache)).get("manager_class"), "get", "")
def _manager_from_environment(original: Callable[[], Any]) -> Any:
    return original() or _manager()


@_patches.wrap(build, "_build", "name src srcdir ...")
def _build(original: Callable[..., Any], *given: Any, **keywords: Any) -> Any:
    with without_wrapper():
        return original(*given, **keywords)


@functools.cache
def _triton_key(original: Callable[[], str]) -> str:
    return remembered(os.path.dirname(triton.__file__), original)


# Where the function lies has changed with the version.
for _module in (cache, autotuner, importlib.import_module("triton.compiler.compiler")):
    if hasattr(_module, "triton_key"):
        _patches.wrap(_module, "triton_key", "")(_triton_key)


def install(_: list[str] | None) -> None:
    _patches.apply()
