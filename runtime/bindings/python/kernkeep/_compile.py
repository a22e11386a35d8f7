"""Your own C and C++ kernels."""

from __future__ import annotations

import numbers
from typing import TYPE_CHECKING, Any, Literal, NoReturn

import numpy as np

from . import _core
from ._runtime import Runtime, checked_text, encode_paths, native_runtime

if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping

    from ._runtime import Path


class Kernel:
    """Loaded code, from `compile` or `load`. It is never unloaded, so its addresses outlive it."""

    __module__ = "kernkeep"

    def __init__(self, entries: list[str], addresses: list[int]) -> None:
        self._addresses = dict(zip(entries, addresses, strict=True))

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


def checked_words(value: Any, name: str) -> list[str]:
    """One text or several, as a list."""
    several = hasattr(value, "__iter__") and not isinstance(value, str | bytes)
    return [checked_text(word, name) for word in (value if several else [value])]


def _checked_texts(texts: dict[str, str], name: str) -> dict[str, str]:
    return {
        checked_text(key, f"a name in {name}"): checked_text(text, f"a text in {name}")
        for key, text in texts.items()
    }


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


def read_recipe(given: Mapping[str, Any], runtime: _core.Runtime) -> tuple[_core.Recipe, list[str]]:
    """The recipe for the arguments of `compile`, by name, and its entries in the caller's order."""
    source, language, defines = given["source"], given["language"], given["defines"]
    if not isinstance(source, str):
        raise TypeError(f"source must be the text of the kernel, not {type(source).__name__}")
    if checked_text(language, "language").lower() not in ("c", "c++"):
        raise ValueError(f"language must be 'c' or 'c++', not {language!r}")
    if defines and not hasattr(defines, "items"):
        raise TypeError(f"defines must be a mapping such as {{'N': 4}}, not {defines!r}")
    entries = checked_words(given["entry"], "entry")
    literals = {macro: _literal(value) for macro, value in (defines or {}).items()}
    recipe = _core.make_recipe(
        name=checked_text(given["name"], "name"),
        is_c=language.lower() == "c",
        source=checked_text(source, "source"),
        headers=_checked_texts(dict(given["headers"] or {}), "headers"),
        defines=_checked_texts(literals, "defines"),
        options=checked_words(given["options"], "options"),
        libraries=encode_paths(given["libraries"]),
        imports=checked_words(given["imports"], "imports"),
        entries=entries,
        include_dirs=encode_paths(given["include_dirs"]),
        runtime=runtime,
    )
    return recipe, entries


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
    source : str
        C or C++ text.
    entry : str or list of str
        The symbol that it exports, or several. In C++ they must be `extern "C"`.
    language : {"c++", "c"}, optional
        That of the source.
    include_dirs : path or list of paths, optional
        Searched now for the headers that the source includes. Their texts are part of the key.
    headers : mapping of str to str, optional
        Texts that the source may include, by their relative names.
    defines : mapping of str to str or number, optional
        Macros and their values. A float keeps its value and type; True and False become 1 and 0.
    options : str or list of str, optional
        Compiler options, one to an item.
    libraries : path or list of paths, optional
        Shared libraries, found when the kernel is loaded: "blas", "libblas.so.3" or a full path.
    imports : str or list of str, optional
        The symbols that it takes from those libraries, or from the host.
    name : str, optional
        Labels the kernel in file names, logs and errors.
    runtime : Runtime, optional
        Used in place of the default one.

    Returns
    -------
    Kernel
        It has the address of each entry.

    Raises
    ------
    CompileError
        With the compiler's messages.
    NotCachedError
        On a miss when compiling is switched off.
    """
    native = native_runtime(runtime)
    recipe, entries = read_recipe(locals(), native)
    return Kernel(entries, native.compile(recipe, entries))
