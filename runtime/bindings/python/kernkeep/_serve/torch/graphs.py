"""Inductor's graphs and AOTAutograd's traces, under their keys: a variant for each set of guards.

Inductor's directory then holds only what `load_cache_artifacts` has put there, which comes first.
"""

from __future__ import annotations

import contextlib
import contextvars
import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import torch
from torch._functorch._aot_autograd.autograd_cache import AOTAutogradCache
from torch._inductor import codecache, compile_fx, config, cpu_vec_isa
from torch._inductor.codecache import FxGraphCache

from ..._errors import NotCachedError
from ..._store.entries import Entries
from ..._store.variants import UnloadableError, Variants, unpickled
from ..host import is_triton_overridden, processor
from ..patches import Patches, require
from . import NAMESPACE, files, kernels

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from ... import _core

_GRAPHS = Entries(NAMESPACE, "graph")
_CPU = frozenset(["CPU"])
_LOOKUP = "key local remote_cache evaluate_guards hints"

_patches = Patches()
require(codecache, "cache_dir get_path")
require(cpu_vec_isa, "pick_vec_isa")


def _answer(questions: frozenset[str]) -> str:
    """CPU loops are written for one vector width and thread count, which the key lacks."""
    if not questions:
        return ""
    vectors = cpu_vec_isa.pick_vec_isa()
    return f"{processor()}vectors = {vectors}\nthreads = {torch.get_num_threads()}\n"


@dataclasses.dataclass(frozen=True)
class _Candidates(Entries):
    """Entries that count as no hit when they are read, since their guards may yet fail."""

    claims: bool = False
    read: list[str] = dataclasses.field(default_factory=list)

    def get_or_claim(self, identity: str) -> bytes | _core.Claim:
        found = dataclasses.replace(self, counted=False).find(identity)
        if found is None and self.claims:
            self.read.clear()
            return super().get_or_claim(identity)
        self.read.append(identity)
        return cast("bytes", found)  # `Variants` takes None for a miss with no claim.

    def count_last_read(self) -> None:
        if self.read and self.counted:
            self.find(self.read[-1])


class _Lookup:
    """One search among the variants of a key."""

    def __init__(self, entries: _Candidates, key: str, passed_over: set[bytes]) -> None:
        self.entries = entries
        self.variants = Variants(entries, f"key = {key}\n", _answer)
        self.found: tuple[Any, bytes] | None = None
        self._passed_over = passed_over

    def find(self, evaluate_guards: Callable[[str, Any], bool], hints: Any) -> Any:
        """What `find_guarded_entry` gives for a hit, or None."""

        def load(content: bytes, _: object) -> tuple[Any, bytes] | None:
            if content in self._passed_over:
                return None
            entry = unpickled(content)
            guards = entry.guards_expr
            return (entry, content) if not guards or evaluate_guards(guards, hints) else None

        self.found = self.variants.get_or_claim(load)
        return self.found and (*self.found, {"cache_status_detailed": "hit"})


@dataclasses.dataclass
class _Compile:
    """One call of `_compile_fx_inner`, whose end is that of its claim."""

    waits: bool
    ending: contextlib.ExitStack
    miss: Variants | None = None


_compile: contextvars.ContextVar[_Compile | None] = contextvars.ContextVar("compile", default=None)
_lookup: contextvars.ContextVar[_Lookup | None] = contextvars.ContextVar("lookup", default=None)
_saved: contextvars.ContextVar[list[bytes] | None] = contextvars.ContextVar("saved", default=None)
_served_traces: set[int] = set()  # By the hash of their bytes.


@contextlib.contextmanager
def _set(variable: contextvars.ContextVar[Any], value: Any) -> Iterator[Any]:
    token = variable.set(value)
    try:
        yield value
    finally:
        variable.reset(token)


def _may_need_all_ranks(module: Any) -> bool:
    """Inductor can time collectives, and share out autotuning, among the ranks that compile.

    To overlap communication, they may compare even a graph that has none.
    """
    graphs = (part.graph for part in module.modules() if hasattr(part, "graph"))
    has_collective = any("c10d" in str(node.target) for graph in graphs for node in graph.nodes)
    distributed = getattr(config, "aten_distributed_optimizations", None)
    return (
        has_collective
        or getattr(config, "distributed_max_autotune_gemm", False)
        or getattr(config, "reorder_for_compute_comm_overlap", False)
        or getattr(distributed, "enable_overlap_scheduling", False)
    )


def _names_node_files(source: str) -> bool:
    folder = codecache.cache_dir()
    lines = (line.lstrip() for line in source.splitlines() if folder in line)
    return any(not line.startswith(("# ", "// ")) for line in lines)


@_patches.wrap(compile_fx, "_compile_fx_inner", "gm example_inputs ...")
def _compile_graph(original: Callable[..., Any], gm: Any, *given: Any, **keywords: Any) -> Any:
    files.refresh()
    kernels.graphs_under_way += 1
    try:
        with (
            contextlib.ExitStack() as ending,
            _set(_compile, _Compile(not _may_need_all_ranks(gm), ending)),
        ):
            return original(gm, *given, **keywords)
    finally:
        kernels.graphs_under_way -= 1


@_patches.wrap(FxGraphCache, "prepare_key", "gm example_inputs ...")
def _prepare_key(original: Callable[..., Any], *given: Any, **keywords: Any) -> Any:
    key, facts = original(*given, **keywords)
    if key is None:
        _GRAPHS.note_uncached("PyTorch has no key for it", facts.get("cache_bypass_reason", ""))
    return key, facts


@_patches.wrap(FxGraphCache, "load_with_key", "key debug_lines example_inputs local ...")
def _load_graph(original: Callable[..., Any], key: str, *given: Any, **keywords: Any) -> Any:
    if is_triton_overridden():
        return original(key, *given, **keywords)
    # AOTAutograd asks for the graphs of its trace too, but compiles none if they are missing.
    request = _compile.get()
    claims, waits = request is not None, request is not None and request.waits
    passed_over: set[bytes] = set()
    while True:
        lookup = _Lookup(_Candidates(NAMESPACE, "graph", True, waits, claims), key, passed_over)
        if request is not None:
            request.miss = request.ending.enter_context(lookup.variants)
        try:
            with _set(_lookup, lookup):
                graph, facts = original(key, *given, **keywords)
        except Exception as error:
            if lookup.found is None or isinstance(error, NotCachedError):
                raise
            lookup.variants.discard()
            Path(codecache.get_path(lookup.found[0].cache_key, "py")[2]).unlink(missing_ok=True)
        else:
            if lookup.found is None:
                return graph, facts
            if graph is not None:
                lookup.entries.count_last_read()
                return graph, facts
        passed_over.add(lookup.found[1])


@_patches.wrap(FxGraphCache, "find_guarded_entry", _LOOKUP)
def _find_graph(original: Callable[..., Any], key: str, local: bool, *more: Any) -> Any:
    own, lookup = original(key, local, *more), _lookup.get()
    if own[0] is not None or lookup is None or not local:
        return own
    return lookup.find(*more[1:]) or own


@_patches.wrap(FxGraphCache, "_save_graph", "key compiled_graph example_inputs local remote_cache")
def _save_graph(original: Callable[..., None], key: str, graph: Any, *more: Any) -> None:
    request = _compile.get()
    if is_triton_overridden():
        with _set(_saved, []):
            original(key, graph, *more)
        _GRAPHS.note_uncached("compiled under an override")
    elif request is None or request.miss is None or not more[1]:
        original(key, graph, *more)
    elif _names_node_files(graph.source_code):
        original(key, graph, *more)
        request.miss.give_up("its code names files of its node")
    else:
        with _set(_saved, []) as contents:
            original(key, graph, *more)
        is_for_cpu = "cpu" in graph.device_types or "cpp_pybinding" in graph.source_code
        if contents:
            request.miss.put(contents[0], _CPU if is_for_cpu else ())
        else:
            request.miss.give_up("PyTorch cannot serialise it")


@_patches.wrap(AOTAutogradCache, "find_guarded_entry", _LOOKUP)
def _find_trace(original: Callable[..., Any], key: str, local: bool, *more: Any) -> Any:
    """No one waits for a trace, which is saved only once its backward pass has first run."""
    files.refresh()
    own = original(key, local, *more)
    if own[0] is not None or not local or is_triton_overridden():
        return own
    found = _Lookup(_Candidates(NAMESPACE, "trace", counted=False), key, set()).find(*more[1:])
    if found:
        _served_traces.add(hash(found[1]))
    return found or own


@_patches.wrap(AOTAutogradCache, "save", "key entry remote")
def _save_trace(original: Callable[..., None], key: str, entry: Any, remote: bool) -> None:
    def is_equivalent(content: bytes, _: object) -> bool | None:
        if hash(content) in _served_traces:  # It was traced again, so that one was of no use.
            raise UnloadableError
        return unpickled(content).guards_expr == entry.guards_expr or None

    with _set(_saved, []) as contents:
        original(key, entry, remote)
    if not contents or is_triton_overridden():
        return
    entries = Entries(NAMESPACE, "trace", counted=False, waits=False)
    with contextlib.suppress(NotCachedError), Variants(entries, f"key = {key}\n", _answer) as kept:
        if not kept.get_or_claim(is_equivalent):
            has_code = b"device_types" in contents[0]  # A trace can have its graphs bundled.
            kept.put(contents[0], _CPU if has_code else ())


def _write_locally(original: Callable[[str, bytes], None], key: str, content: bytes) -> None:
    if (contents := _saved.get()) is None:
        original(key, content)
    else:
        contents.append(content)


for _cache in (FxGraphCache, AOTAutogradCache):
    _patches.wrap(_cache, "_write_to_local_cache", "key content")(_write_locally)


def install(_: list[str] | None) -> None:
    _patches.apply()
