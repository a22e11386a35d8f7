"""The best configuration of each Triton kernel. No one waits for another's, which may need them."""

from __future__ import annotations

import importlib
import json
import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..._store.entries import Entries
from ..host import is_triton_overridden
from ..patches import Patches
from . import NAMESPACE

if TYPE_CHECKING:
    from collections.abc import Callable

_ENTRIES = Entries(NAMESPACE, "autotuning")

_places = importlib.import_module("torch._inductor.runtime.cache_dir_utils")
_AutotuneCache = importlib.import_module("torch._inductor.runtime.autotune_cache").AutotuneCache
_patches = Patches()
_served: dict[str, bytes] = {}


def _identity(cache: Any, is_refined: bool) -> str:
    """The file's name stands for PyTorch's build and the kernel's source, which names the GPU.

    Coordinate descent refines a first result, and entries are immutable, so each has its own.
    """
    name = os.path.basename(cache.local_cache[1])
    return f"kernel = {name}\nconfigurations = {cache.configs_hash}\nrefined = {is_refined}\n"


def _adopt(cache: Any) -> bool:
    """Points it at this process's directory, and tells whether its result is kept.

    A kernel in a graph's entry still has the paths of the node, job and user that compiled it.
    """
    if not cache.local_cache:
        return False
    files, path = cache.local_cache
    folder, name = Path(path).parent.name, Path(path).name
    if not re.fullmatch("[a-z2-7]{2}", folder):  # The user's file, whose name is no hash.
        return False
    cache.local_cache = files, os.path.join(_places.cache_dir(), folder, name)
    return not is_triton_overridden()


def _publish(cache: Any, best: Any) -> None:
    identity = _identity(cache, bool(best.get("found_by_coordesc")))
    if identity in _served:  # It was tuned again, so that one was of no use.
        _ENTRIES.discard(identity, _served.pop(identity))
    _ENTRIES.offer(identity, json.dumps(best).encode(), best.get("time_taken_ms", 0) / 1000)


@_patches.wrap(_AutotuneCache, "_read", "self")
def _read(original: Callable[[Any], Any], cache: Any) -> Any:
    if not _adopt(cache):
        return original(cache)
    for identity in (_identity(cache, True), _identity(cache, False)):
        if data := _served.get(identity) or _ENTRIES.find(identity):
            _served[identity] = data
            # By way of its own file, so that `save_cache_artifacts` hears of it.
            files, path = cache.local_cache
            files.put(path, json.loads(data))
            return original(cache)
    if best := original(cache):
        _publish(cache, best)
    return best


@_patches.wrap(_AutotuneCache, "save", "self config time_taken_ns ...")
def _save(original: Callable[..., None], cache: Any, *given: Any, **keywords: Any) -> None:
    is_kept = _adopt(cache)
    original(cache, *given, **keywords)
    if is_kept:
        files, path = cache.local_cache
        if best := files.get(path):
            _publish(cache, best)


def install(_: list[str] | None) -> None:
    _patches.apply()
