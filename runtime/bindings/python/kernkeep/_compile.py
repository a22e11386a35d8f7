"""Your own C and C++ kernels."""

from __future__ import annotations

import numbers
from typing import TYPE_CHECKING, Any, Literal, NoReturn

import numpy as np

from ._runtime import Runtime, encode_paths, native_runtime

if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping

    from ._runtime import Path


class Kernel:
    """Loaded code, from `compile` or `load`. It is never unloaded, so its addresses outlive it."""

    __module__ = "kernkeep"

    def __init__(self, addresses: dict[str, int]) -> None:
        self._addresses = addresses

    @property
    def address(self) -> int:
        """The address of the first entry point, for ctypes, cffi or Numba."""
        return next(iter(self._addresses.values()))

    @property
    def addresses(self) -> dict[str, int]:
        """The address of each entry point, by its name."""
        return dict(self._addresses)

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Kernel's addresses hold in one process only; call compile in the other")

    def __repr__(self) -> str:
        return f"<kernkeep.Kernel {', '.join(self._addresses)}>"


def _words(value: str | Iterable[str]) -> list[str]:
    return [value] if isinstance(value, str) else list(value)


def _float_literal(value: Any) -> str:
    suffix = {"f": "f", "g": "l"}.get(np.asarray(value).dtype.char, "")
    if not np.isfinite(value):
        text = f"__builtin_inf{suffix}()" if np.isinf(value) else f'__builtin_nan{suffix}("")'
        text = f"(-{text})" if np.signbit(value) else text
    elif suffix == "l":
        text = np.format_float_scientific(value) + suffix
    else:
        text = repr(float(value)) + suffix
    return f"((_Float16){text})" if isinstance(value, np.float16) else text


def _literal(value: Any) -> str:
    """C text for the value of a macro. A float keeps its value and its type."""
    if type(value) is np.ndarray and value.ndim == 0:
        value = value[()]
    if isinstance(value, numbers.Integral | np.bool_):
        # C reads the least int64 as the negative of a number that is too large for one.
        return f"({int(value) + 1} - 1)" if int(value) == -(2**63) else str(int(value))
    if isinstance(value, numbers.Real):
        return _float_literal(value if isinstance(value, np.floating) else float(value))
    return str(value)


def compile(
    source: str,
    entry: str | Iterable[str],
    *,
    language: Literal["c", "c++"] = "c++",
    include_dirs: Path | Iterable[Path] = (),
    headers: Mapping[str, str] | None = None,
    defines: Mapping[str, str | float | np.generic] | None = None,
    options: str | Iterable[str] = (),
    libraries: Path | Iterable[Path] = (),
    imports: str | Iterable[str] = (),
    name: str = "kernel",
    runtime: Runtime | None = None,
) -> Kernel:
    """The kernel for this source: from memory, from a cache, or else compiled and stored.

    Parameters
    ----------
    source
        C or C++ text.
    entry
        The symbol that it exports, or several. In C++ they must be `extern "C"`.
    include_dirs
        Searched now for the headers that the source includes. Their texts are part of the key.
    headers
        Texts that the source may include, by their relative names.
    defines
        Macros and their values. A float keeps its value and type; True and False become 1 and 0.
    options
        Compiler options, one to an item.
    libraries
        Shared libraries, found when the kernel is loaded: "blas", "libblas.so.3" or a full path.
    imports
        The symbols that it takes from those libraries, or from the host.
    name
        Labels the kernel in file names, logs and errors.

    Raises
    ------
    CompileError
        With the compiler's messages.
    NotCachedError
        On a miss when compiling is switched off.
    """
    if not isinstance(source, str):
        raise TypeError(f"source must be the text of the kernel, not {type(source).__name__}")
    if language.lower() not in ("c", "c++"):
        raise ValueError(f"language must be 'c' or 'c++', not {language!r}")
    if defines and not hasattr(defines, "items"):
        raise TypeError(f"defines must be a mapping such as {{'N': 4}}, not {defines!r}")
    entries = _words(entry)
    addresses = native_runtime(runtime).compile(
        name=name,
        is_c=language.lower() == "c",
        source=source,
        headers=dict(headers or {}),
        defines={macro: _literal(value) for macro, value in (defines or {}).items()},
        options=_words(options),
        libraries=encode_paths(libraries),
        imports=_words(imports),
        entries=entries,
        include_dirs=encode_paths(include_dirs),
    )
    return Kernel(dict(zip(entries, addresses, strict=True)))
