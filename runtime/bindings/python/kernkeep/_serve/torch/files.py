"""Inductor's own directory, which becomes a folder of the node's unless the user has chosen one."""

from __future__ import annotations

import importlib
import os
from typing import TYPE_CHECKING

from ..._store import node_files
from ..host import is_triton_overridden
from ..patches import Patches

if TYPE_CHECKING:
    from collections.abc import Callable

_VARIABLE = "TORCHINDUCTOR_CACHE_DIR"
# Inductor launches whatever binary lies under a kernel's key, so overridden ones lie apart.
_NAME = f"torch-{os.urandom(8).hex()}" if is_triton_overridden() else "torch"

_places = importlib.import_module("torch._inductor.runtime.cache_dir_utils")
_patches = Patches()
# Inductor copies its default into the variable, where it looks like the user's choice.
_default: str = _places.default_cache_dir()


@_patches.wrap(_places, "default_cache_dir", "")
def _default_cache_dir(_: Callable[[], str]) -> str:
    return refresh()


def refresh() -> str:
    """Call it before each compile: the node's directory may have vanished, or begun anew."""
    global _default
    earlier, _default = _default, f"{node_files.directory()}/{_NAME}"
    if earlier != _default:
        for name in (_VARIABLE, "TRITON_CACHE_DIR"):
            if (value := os.environ.get(name, "") + "/").startswith(earlier + "/"):
                os.environ[name] = _default + value[len(earlier) : -1]
    return _default


def install(_: list[str] | None) -> None:
    _patches.apply()
    if _VARIABLE in os.environ:
        refresh()
