"""Inductor's own directory, which becomes a folder of the node's unless the user has chosen one."""

from __future__ import annotations

import importlib
import os
import re
from typing import TYPE_CHECKING

from ..._store import node_files
from ..host import is_triton_overridden
from ..patches import Patches

if TYPE_CHECKING:
    from collections.abc import Callable

_VARIABLE = "TORCHINDUCTOR_CACHE_DIR"
# Inductor launches whatever binary lies under a kernel's key, so overridden ones lie apart.
_APART = f"torch-{os.urandom(8).hex()}"

_places = importlib.import_module("torch._inductor.runtime.cache_dir_utils")
_patches = Patches()
# Inductor copies its default into the variables, where it looks like the user's choice. A process
# may also inherit that of another, even from another node, which it has neither checked nor locked.
_NOT_CHOSEN = re.compile(
    rf"({re.escape(_places.default_cache_dir())}|.*/kernkeep-\w+/\d+/torch(-[0-9a-f]{{16}})?)(?=/|$)"
)


@_patches.wrap(_places, "default_cache_dir", "")
def _default_cache_dir(_: Callable[[], str]) -> str:
    return refresh()


def refresh() -> str:
    """Call it before each compile: the node's directory may have vanished, or begun anew."""
    folder = f"{node_files.directory()}/{_APART if is_triton_overridden() else 'torch'}"
    for name in (_VARIABLE, "TRITON_CACHE_DIR"):
        value = os.environ.get(name, "")
        if (earlier := _NOT_CHOSEN.match(value)) and earlier[0] != folder:
            os.environ[name] = folder + value[earlier.end() :]
    return folder


def install(_: list[str] | None) -> None:
    _patches.apply()
    if _VARIABLE in os.environ:
        refresh()
