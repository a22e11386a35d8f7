"""JAX's executables, under JAX's own keys and in its own format."""

from __future__ import annotations

import contextlib
import contextvars
import inspect
import os
from typing import TYPE_CHECKING, Any, NamedTuple

from jax._src import compilation_cache, compiler
from jax.experimental import serialize_executable

from .._store.entries import Entries
from .._store.variants import UnloadableError, Variants
from .host import processor
from .patches import Patches, require

if TYPE_CHECKING:
    from collections.abc import Callable

_NAMESPACE = "jax-1"


def _machine() -> str:
    """JAX's key names a GPU's model, but not what a CPU can run.

    Nor has it the number of threads, among which XLA divides each loop as it compiles.
    """
    threads = os.environ.get("PJRT_NPROC") or os.environ.get("NPROC")
    return f"{processor()}threads = {threads or len(os.sched_getaffinity(0))}\n"


class _Origin(NamedTuple):
    """The entry from which an executable for the CPU was loaded."""

    fingerprint: bytes
    name: str
    identity: str

    def serialised(self) -> bytes:
        entries = Entries(_NAMESPACE, self.name, counted=False, waits=False)
        with Variants(entries, self.identity) as lookup:
            data = lookup.get_or_claim(lambda data, _: data)
        if data is None:
            raise RuntimeError(
                f"{self.name} came from kernkeep's cache, which no longer has it, and XLA cannot "
                "serialise what it has loaded; call jax.clear_caches() and compile it again"
            )
        whole = compilation_cache.decompress_executable(data)
        return bytes(compilation_cache.extract_executable_and_time(whole)[0])


# By `id`, since executables take no weak reference. The fingerprint shows one that was reused.
_origins: dict[int, _Origin] = {}


class _Compile(contextlib.ExitStack):
    """One call of `compile_or_get_cached`, whose end is that of its claim.

    It stands in for JAX's cache directory, with `get` and `put`.
    """

    def __init__(self, backend: Any, devices: Any, refusal: str | None) -> None:
        super().__init__()
        self._machine = _machine() if backend.platform == "cpu" else ""
        # A compile that spans processes may need them all, to share its autotuning.
        self._waits = len({device.process_index for device in devices}) == 1
        self._refusal = refusal
        self._lookup: Variants | None = None
        self._loading: bytes | None = None
        self._serialised: bytes | None = None
        self.origin: _Origin | None = None

    def read(self, name: str, key: str, load: Callable[[], tuple[Any, Any]]) -> tuple[Any, Any]:
        def load_from(data: bytes, _: object) -> tuple[Any, Any]:
            self._loading = data
            try:
                return load()
            except Exception as error:
                raise UnloadableError from error
            finally:
                self._loading = None

        entries = Entries(_NAMESPACE, name, waits=self._waits)
        if self._refusal:
            entries.note_uncached(self._refusal)
            return None, None
        self._lookup = self.enter_context(Variants(entries, self._identity(key)))
        found = self._lookup.get_or_claim(load_from)
        if found and self._machine:
            self.origin = _Origin(found[0].fingerprint, name, self._identity(key))
        return found or (None, None)

    def write(self, serialise: Callable[[], None]) -> None:
        if self._lookup is None:
            return
        try:
            serialise()
        except Exception as error:
            self._lookup.give_up("XLA cannot serialise it", str(error))
            return
        if self._serialised is None:
            self._lookup.give_up("it is under jax_persistent_cache_min_entry_size_bytes")
        else:
            self._lookup.put(self._serialised)

    def get(self, key: str) -> bytes | None:
        """Outside `read`, JAX only asks whether a profile-guided executable exists."""
        if self._loading is not None:
            return self._loading
        entries = Entries(_NAMESPACE, key.rpartition("-")[0], counted=False)
        return entries.find(self._identity(key))

    def put(self, _: str, data: bytes) -> None:
        self._serialised = data

    def _identity(self, key: str) -> str:
        return f"key = {key}\n{self._machine}"


def _refusal(options: Any, host_callbacks: Any) -> str | None:
    if host_callbacks:
        return "it calls back into Python"
    dump = options.executable_build_options.debug_options.xla_dump_to
    if dump or "--xla_dump_to" in os.environ.get("XLA_FLAGS", ""):
        return "XLA is asked for a dump"
    return None


def _parameters(function: Callable[..., Any]) -> list[str]:
    return list(inspect.signature(function).parameters)


_current: contextvars.ContextVar[_Compile | None] = contextvars.ContextVar("compile", default=None)
_patches = Patches()

# The order of these, and what else there is, changes from one version to the next.
_NAMES = _parameters(compiler.compile_or_get_cached)
_DEVICES = "executable_devices" if "executable_devices" in _NAMES else "devices"
if not {_DEVICES, "compile_options", "host_callbacks"} <= set(_NAMES):
    raise AttributeError(f"compile_or_get_cached takes {_NAMES}")
if _parameters(compiler._cache_read)[1:] != _parameters(compilation_cache.get_executable_and_time):
    raise AttributeError("_cache_read and get_executable_and_time take different arguments")
require(compilation_cache, "put_executable_and_time")
require(compilation_cache, "decompress_executable extract_executable_and_time")


@_patches.wrap(compiler, "compile_or_get_cached", "backend computation ...")
def _compile_or_get_cached(original: Callable[..., Any], *given: Any, **keywords: Any) -> Any:
    named = dict(zip(_NAMES, given, strict=False), **keywords)
    refusal = _refusal(named["compile_options"], named["host_callbacks"])
    devices = getattr(named[_DEVICES], "flat", named[_DEVICES])
    with _Compile(named["backend"], devices, refusal) as request:
        request.callback(_current.reset, _current.set(request))
        executable = original(*given, **keywords)
    if request.origin is None:
        _origins.pop(id(executable), None)
    else:
        _origins[id(executable)] = request.origin
    return executable


@_patches.wrap(serialize_executable._JaxPjrtPickler, "persistent_id", "self obj")
def _persistent_id(original: Callable[[Any, Any], Any], pickler: Any, item: Any) -> Any:
    """XLA leaves the machine code out when it serialises an executable that it has loaded."""
    origin = _origins.get(id(item))
    if origin is not None and origin.fingerprint == getattr(item, "fingerprint", None):
        return "exec", origin.serialised()
    return original(pickler, item)


@_patches.wrap(compilation_cache, "_get_cache", "backend")
def _get_cache(original: Callable[..., Any], backend: Any) -> Any:
    return _current.get() or original(backend)


@_patches.wrap(compiler, "_cache_read", "module_name cache_key compile_options backend ...")
def _cache_read(original: Callable[..., Any], name: str, key: str, *more: Any) -> Any:
    request = _current.get()
    if request is None:
        return original(name, key, *more)
    return request.read(name, key, lambda: compilation_cache.get_executable_and_time(key, *more))


@_patches.wrap(
    compiler,
    "_cache_write",
    "cache_key compile_time_secs module_name backend executable ...",
)
def _cache_write(original: Callable[..., Any], *given: Any) -> None:
    """JAX's own passes over short compiles, and all processes but the first."""
    request = _current.get()
    if request is None:
        original(*given)
        return
    key, seconds, name, backend, executable, *_ = given
    put = compilation_cache.put_executable_and_time
    request.write(lambda: put(key, name, executable, backend, int(seconds)))


def install(_: list[str] | None) -> None:
    _patches.apply()
