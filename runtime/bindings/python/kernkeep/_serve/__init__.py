"""Other projects' JITs, served from kernkeep's cache: an adapter for each, named as the JIT.

An adapter has `install(packages)`. That checks everything that it will patch before it patches any.
"""

from __future__ import annotations

import importlib
import os
import warnings
from typing import TYPE_CHECKING

import _kernkeep_serve

from .._compile import checked_words

if TYPE_CHECKING:
    from collections.abc import Iterable

_declined: set[str] = set()


def serve(jit: str | Iterable[str], *, packages: str | Iterable[str] | None = None) -> None:
    """Have kernkeep keep what a JIT compiles from now on, as KERNKEEP_SERVE does.

    It imports no JIT. Call it before the functions are defined. Without `packages` it also sets
    the variable, so that child processes are served.

    Parameters
    ----------
    jit : str or list of str
        A name such as "numba", or "all".
    packages : str or list of str, optional
        For a library that uses Numba: serve only the functions of these packages or modules.

    Raises
    ------
    ValueError
        For a JIT that kernkeep cannot serve.
    """
    jits = _kernkeep_serve.parse(checked_words(jit, "jit"), "kernkeep.serve")
    chosen = None if packages is None else checked_words(packages, "packages")
    if chosen is None:
        inherited = _kernkeep_serve.named_in_environment()
        os.environ["KERNKEEP_SERVE"] = ",".join(dict.fromkeys([*inherited, *jits]))
    elif jits != ["numba"]:
        raise ValueError("only Numba can be served for some packages alone")
    for name in jits:
        _kernkeep_serve.serve(name, chosen)


def install(adapter: str, packages: list[str] | None) -> None:
    """Patches a JIT that has been imported, or warns once that its version cannot be served.

    `adapter` is the JIT's name, or names a part of its adapter, as "torch.graphs" does.
    """
    jit = adapter.partition(".")[0]
    if jit in _declined:
        return
    try:
        importlib.import_module(f"{__name__}.{adapter}").install(packages)
    except (ImportError, AttributeError) as difference:
        _declined.add(jit)
        version = getattr(importlib.import_module(jit), "__version__", "")
        message = f"kernkeep cannot serve {jit} {version}, which works as without it: {difference}"
        warnings.warn(message, RuntimeWarning, stacklevel=2)
