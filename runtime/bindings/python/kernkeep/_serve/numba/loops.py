"""The loop that Numba builds around a ufunc's kernel. It costs as much as the kernel's compile."""

from __future__ import annotations

import pickle
from typing import TYPE_CHECKING, Any

from numba.np.ufunc import wrappers

from ..._store.entries import Entries
from ..._store.variants import Variants, unpickled
from . import environment
from .lookup import NAMESPACE
from .machine_code import MachineCode

if TYPE_CHECKING:
    from collections.abc import Callable


def get_loop(kind: str, kernel: Any, build: Callable[[], Any]) -> Any:
    """The loop around a stored kernel, whose symbol stands for everything that shaped it."""

    def load(data: bytes, _: frozenset[str]) -> Any:
        name, machine_code = unpickled(data)
        if not machine_code.can_link():
            return None
        library = machine_code.load()
        library.kernkeep_kernel = kernel.library
        return wrappers._wrapper_info(library=library, env=kernel.environment, name=name)

    descriptor = kernel.fndesc
    identity = f"loop = {kind}\nkernel = {descriptor.mangled_name}\n{environment.settings()}"
    name = descriptor.qualname.rpartition(".")[2]
    with Variants(Entries(NAMESPACE, f"{name}.loop"), identity) as variants:
        if (loop := variants.get_or_claim(load)) is None:
            loop = build()
            loop.library.enable_object_caching()
            variants.put(pickle.dumps((loop.name, MachineCode.of(loop.library)), protocol=4))
    return loop
