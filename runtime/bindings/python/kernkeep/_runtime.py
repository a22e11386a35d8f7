"""Settings, statistics and threads."""

from __future__ import annotations

import operator
import os
from typing import TYPE_CHECKING, Any, NamedTuple

from . import _core

if TYPE_CHECKING:
    from collections.abc import Iterable

    Path = str | bytes | os.PathLike[str] | os.PathLike[bytes]


class Statistics(NamedTuple):
    """What a runtime has done so far."""

    compiles: int
    """Kernels that it compiled."""
    hits: int
    """Kernels that it loaded without compiling."""
    waits: int
    """Times that it waited for another process's compile."""
    faults: int
    """Cache faults that it worked around."""
    compile_seconds: float
    load_seconds: float
    uncached: int = 0
    """Compiles of other tools that could not be kept."""


def encode_paths(paths: Path | Iterable[Path]) -> list[bytes]:
    """One path or several, as the file system spells them, with `~` expanded."""
    several = [paths] if isinstance(paths, str | bytes | os.PathLike) else paths
    names = [os.fsencode(path) for path in several]
    if any(b"\0" in name for name in names):
        raise ValueError("a path holds a null character")
    return [os.path.expanduser(name) for name in names]


def _checked_destination(value: Any, _: str) -> bytes:
    return b"" if isinstance(value, str) and value.lower() == "off" else encode_paths([value])[0]


def _checked_list(value: Any, _: str) -> bytes:
    """Addresses or keys, separated by commas as in a variable."""
    text = b",".join(encode_paths(value))
    return b"" if text.lower() == b"off" else text


def _checked_switch(value: Any, name: str) -> bool:
    if isinstance(value, str | bytes):  # "0" and "off" are true.
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def checked_count(value: Any, name: str, bits: int = 31) -> int:
    """`value` as an integer that is not negative and fits in `bits`."""
    if not hasattr(value, "__index__"):
        raise TypeError(f"{name} must be an integer, not {type(value).__name__}")
    number = operator.index(value)
    if not 0 <= number < 2**bits:
        raise ValueError(f"{name} must be from 0 to {2**bits - 1}, not {number}")
    return number


def checked_text(value: Any, name: str) -> str:
    """`value`, if the extension can take it as text. Its own refusal names no argument."""
    if not isinstance(value, str):
        raise TypeError(f"{name} must be a str, not {type(value).__name__}")
    try:
        value.encode()
    except UnicodeEncodeError as error:
        raise ValueError(f"{name} is not valid Unicode: {error}") from None
    return value


class Runtime:
    """Settings and a table of loaded kernels, apart from those that calls use by default.

    Pass one as `runtime=` to any reduction or to `compile`. Each keyword overrides the variable of
    its name, such as KERNKEEP_CACHE_DIR; see docs/settings.md. Making one touches no file. Threads
    may share it, and it pickles as its keywords.

    Parameters
    ----------
    cache_dir : path, optional
        Where kernels are stored, or "off" for no cache.
    path : path or list of paths, optional
        Bundles and caches that are only read.
    log : path, optional
        A file that gets a line for each event, or "off".
    target : str, optional
        The level of the instruction set to compile for, such as "x86-64-v3".
    no_compile : bool, optional
        Raise NotCachedError on a miss.
    shared : bool, optional
        Share the cache with the group of its directory.
    debug : bool, optional
        Compile kernels for a debugger.
    threads : int, optional
        The most threads that a reduction uses.
    max_size : int, optional
        The most bytes in the cache.
    max_files : int, optional
        The most files in the cache.
    max_compile_seconds : int, optional
        The longest that one compile may take.
    max_compile_memory : int, optional
        The most bytes of memory that one compile may take.
    max_wait_seconds : int, optional
        The longest wait for a compile in another process, before doing the same.
    remote : str or list of str, optional
        Such as "s3://bucket/prefix", or "off"; see docs/remote.md.
    signing_key : path or str, optional
        The file or the text of the key that signs what is written there. A pickle holds it too.
    trusted_keys : path, str or list of them, optional
        The keys whose entries are used.
    remote_timeout_seconds : int, optional
        How long a remote may be silent before it counts as down.
    """

    __module__ = "kernkeep"

    def __init__(
        self,
        *,
        cache_dir: Path | None = None,
        path: Path | Iterable[Path] | None = None,
        log: Path | None = None,
        target: str | None = None,
        no_compile: bool | None = None,
        shared: bool | None = None,
        debug: bool | None = None,
        threads: int | None = None,
        max_size: int | None = None,
        max_files: int | None = None,
        max_compile_seconds: int | None = None,
        max_compile_memory: int | None = None,
        max_wait_seconds: int | None = None,
        remote: str | Iterable[str] | None = None,
        signing_key: Path | None = None,
        trusted_keys: Path | Iterable[Path] | None = None,
        remote_timeout_seconds: int | None = None,
    ) -> None:
        self._keywords: dict[str, Any] = {}
        settings = _core.Settings.from_environment()

        def choose(convert: Any, **values: Any) -> None:
            for name, value in values.items():
                if value is not None:
                    self._keywords[name] = convert(value, name)
                    setattr(settings, name, self._keywords[name])

        choose(_checked_destination, cache_dir=cache_dir, log=log)
        choose(lambda value, _: tuple(encode_paths(value)), path=path)
        choose(lambda value, name: checked_text(str(value), name), target=target)
        choose(_checked_switch, no_compile=no_compile, shared=shared, debug=debug)
        choose(_checked_list, remote=remote, signing_key=signing_key, trusted_keys=trusted_keys)
        choose(checked_count, threads=threads)
        choose(
            lambda value, name: checked_count(value, name, bits=63),
            max_size=max_size,
            max_files=max_files,
            max_compile_seconds=max_compile_seconds,
            max_compile_memory=max_compile_memory,
            max_wait_seconds=max_wait_seconds,
            remote_timeout_seconds=remote_timeout_seconds,
        )
        self._native = _core.make_runtime(settings)

    @property
    def target(self) -> str:
        """The level of the instruction set that it compiles for, such as "x86-64-v3"."""
        return self._native.target

    def stats(self) -> Statistics:
        """What this runtime has done so far."""
        return Statistics(*self._native.statistics())

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (tuple(self._keywords.items()),)

    def __repr__(self) -> str:
        shown = {k: "..." if k == "signing_key" else repr(v) for k, v in self._keywords.items()}
        return f"kernkeep.Runtime({', '.join(f'{k}={v}' for k, v in shown.items())})"


_restored: dict[object, Runtime] = {}


def _restore(keywords: tuple[tuple[str, Any], ...]) -> Runtime:
    """One runtime for each description, so that a worker loads a kernel once for all its tasks."""
    return _restored.setdefault(keywords, Runtime(**dict(keywords)))


def native_runtime(runtime: Runtime | None) -> _core.Runtime:
    if runtime is None:
        return _core.default_runtime()
    if not isinstance(runtime, Runtime):
        raise TypeError(f"runtime must be a kernkeep.Runtime, not {type(runtime).__name__}")
    return runtime._native


# The absolute paths of the default runtime's added bundles, in order.
_bundles: dict[bytes, None] = {}


def add_bundle(path: Path) -> None:
    """Have the default runtime search this file of `kernkeep precompile` too.

    A `Runtime` of your own takes its bundles as `path=`. Dask graphs that are made later take the
    path to their workers.

    Parameters
    ----------
    path : path
        The bundle.

    Raises
    ------
    OSError
        If it is missing, or is not a bundle that this release can read.
    """
    (name,) = encode_paths([path])
    _core.default_runtime().add_bundle(name)
    _bundles[name if os.path.isabs(name) else os.path.join(os.getcwdb(), name)] = None


def added_bundles() -> tuple[bytes, ...]:
    return tuple(_bundles)


def adopt_bundles(paths: Iterable[bytes]) -> None:
    """Adds those of another process. Without one that is out of reach, this one compiles."""
    for path in paths:
        if path not in _bundles:
            try:
                add_bundle(path)
            except OSError:
                continue


def stats() -> Statistics:
    """What the default runtime has done so far in this process."""
    return Statistics(*_core.default_runtime().statistics())


def set_num_threads(count: int) -> int:
    """Set the most threads that a reduction uses, and return the previous setting.

    It holds for calls from any thread, and for kernkeep alone. Results do not depend on it.

    Parameters
    ----------
    count : int
        0 leaves it to the runtime, which follows KERNKEEP_THREADS or else the process's limits.
    """
    return _core.exchange_threads(checked_count(count, "the number of threads"))
