"""Numba's compiles, served from the store. See docs/numba.md.

The identity of a function is a `description` of all that can be reached from it. What Numba finds
by other ways, such as an overload of `len`, is recorded as its `usage`, and checked on each hit.
"""

from __future__ import annotations

import contextlib
import copy
import functools
import os
from typing import TYPE_CHECKING, Any

from numba.core import ccallback, codegen, compiler, dispatcher, generators, sigutils, targetconfig
from numba.core.bytecode import FunctionIdentity
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.np.ufunc import dufunc, gufunc, parallel, ufuncbuilder

from ..._store.entries import Entries
from ..patches import Patches, require
from . import extensions, links, usage
from .facts import orders_of
from .history import history_of
from .lookup import NAMESPACE, Lookup, Request, inherited_from
from .loops import get_loop
from .names import is_standard_function, text_of_arguments
from .refusal import Reason, Refusal
from .results import as_called_with, loaded_callers_of

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

_patches = Patches()
# The empty name stands for all packages.
_packages: set[str] = set()
_active: list[str] = []


class _RandomNumbers:
    """Numba numbers the symbols of a process from 1, so those of two processes would collide."""

    def __next__(self) -> int:
        return int.from_bytes(os.urandom(10), "big")


def install(packages: list[str] | None) -> None:
    _packages.update([""] if packages is None else packages)
    _patches.apply()
    FunctionIdentity._unique_ids = _RandomNumbers()


def _is_served(function: Any) -> bool:
    module = f"{function.__module__}."
    return any(not package or module.startswith(f"{package}.") for package in _packages)


@contextlib.contextmanager
def _inside(what: str) -> Iterator[None]:
    _active.append(what)
    try:
        yield
    finally:
        _active.pop()


def _get(request: Request, is_part_of_caller: bool) -> Any:
    """The code of an overload is stored only as a part of its callers."""
    function = request.function
    if is_part_of_caller and "lookup" in _active:
        result = request.compile()
    else:
        with _inside("lookup"):
            lookup = Lookup(request)
            result = lookup.get() if _is_served(function) else lookup.compile_only()
    result.library.kernkeep_is_declared = request.return_type is not None
    code = function.__code__
    if not is_standard_function(function) and not code.co_filename.startswith("<"):
        result.library.kernkeep_usage.functions.add((code.co_name, code.co_firstlineno))
    return result


def _pass_on(result: Any) -> Any:
    if caller := usage.current():
        caller.include(result.library.kernkeep_usage)
    return result


def _flags_of(function_compiler: Any) -> Any:
    flags = compiler.Flags()
    # Numba empties a dictionary that is given for `parallel`.
    options = {name: copy.copy(value) for name, value in function_compiler.targetoptions.items()}
    function_compiler.targetdescr.options.parse_as_flags(flags, options)
    return function_compiler._customize_flags(flags)


@_patches.wrap(dispatcher._FunctionCompiler, "_compile_core", "self args return_type")
def _compile_function(original: Any, self: Any, args: Any, return_type: Any) -> Any:
    if self.targetdescr.target_context is not cpu_target.target_context:
        return original(self, args, return_type)
    function = self.py_func
    if self.pipeline_class is not compiler.Compiler:
        if _is_served(function):
            Entries(NAMESPACE, function.__name__).note_uncached(Reason.PIPELINE.value)
        result = original(self, args, return_type)
        if library := getattr(result, "library", None):
            library.kernkeep_usage.refusals.add(Refusal(Reason.PIPELINE))
        return result

    history, arguments = history_of(self), text_of_arguments(args)
    promised = history.promised.pop(arguments, None)
    with global_compiler_lock, as_called_with(promised) if promised else contextlib.nullcontext():
        flags = _flags_of(self)
        options = inherited_from(flags)
        if type(passes := self.targetoptions.get("parallel")) is dict:
            vars(self).setdefault("kernkeep_first_options", {"parallel": dict(passes)})

        def compile_now() -> Any:
            # An inspection calls this long after the caller has gone.
            with global_compiler_lock, targetconfig.ConfigStack().enter(flags):
                return original(self, args, return_type)

        request = Request(function, tuple(args), return_type, flags, self.locals, compile_now)
        if caller := loaded_callers_of(self).pop(arguments, None):
            request.earlier = caller.snapshot
        is_overload = self.targetoptions.get("no_cpython_wrapper", False)
        result = _get(request, is_overload or is_standard_function(function))
        if type(passes) is dict:
            passes.clear()  # As the compile does.
    history.compiled[arguments] = options
    result.library.kernkeep_orders = orders_of(self)
    if not is_overload:
        result.library.kernkeep_usage.callees[history.number, arguments, options] = None
    return _pass_on(result)


def _keep_promises(callee: Any) -> None:
    """Gives it the signatures that its loaded callers would have compiled."""
    for caller in list(loaded_callers_of(callee._compiler).values()):
        caller.add_signature()


@_patches.wrap(dispatcher.Dispatcher, "disable_compile", "self val")
def _freeze(original: Any, self: Any, val: bool = True) -> None:
    if val:
        _keep_promises(self)
    original(self, val)


@_patches.wrap(dispatcher.Dispatcher, "signatures", "self")
def _list_arguments(original: Any, self: Any) -> Any:
    _keep_promises(self)
    return original(self)


@_patches.wrap(dispatcher.Dispatcher, "nopython_signatures", "self")
def _list_signatures(original: Any, self: Any) -> Any:
    if usage.current() is None:  # Numba reads this to type each call, and needs no other then.
        _keep_promises(self)
    return original(self)


@_patches.wrap(dispatcher.Dispatcher, "recompile", "self")
def _recompile(original: Any, self: Any) -> None:
    """The signatures that its loaded callers would have compiled also read their globals anew."""
    loaded_callers_of(self._compiler).clear()
    history_of(self._compiler).promised.clear()
    original(self)


@_patches.wrap(ufuncbuilder.GUFuncBuilder, "__init__", "self ...")
def _note_layout(original: Any, self: Any, *given: Any, **keywords: Any) -> None:
    original(self, *given, **keywords)
    self.nb_func.kernkeep_layout = f"{self.sin} -> {self.sout}"


@_patches.wrap(ufuncbuilder.UFuncDispatcher, "_compile_core", "self sig flags locals")
def _compile_kernel(original: Any, self: Any, sig: Any, flags: Any, locals: Any) -> Any:
    args, return_type = sigutils.normalize_signature(sig)
    compile_now = functools.partial(original, self, sig, flags, locals)
    layout = getattr(self, "kernkeep_layout", None)
    request = Request(self.py_func, tuple(args), return_type, flags, locals, compile_now, layout)
    with global_compiler_lock:
        result = _get(request, False)
    if result.signature not in self.overloads:
        self.overloads[result.signature] = result
    history, options = history_of(self), inherited_from(flags)
    history.compiled[str(tuple(args))] = options
    result.library.kernkeep_usage.loops[history.number, result.signature] = options
    return _pass_on(result)


def _record_choice_of_loop(owner: Any) -> None:
    @_patches.wrap(owner, "find_ewise_function", "self ewise_types")
    def find(original: Any, self: Any, ewise_types: Any) -> Any:
        """A loop that exists is recorded when one that did not would have been compiled."""
        signature, kernel = original(self, ewise_types)
        if kernel is not None and (caller := usage.current()):
            caller.include(usage.usage_of(kernel.library))
        return signature, kernel


@_patches.wrap(generators.BaseGeneratorLower, "__init__", "self lower")
def _number_generator(original: Any, self: Any, lower: Any) -> None:
    """Numba tells two generators' steps apart only by an address, which processes may share."""
    original(self, lower)
    self.gendesc.mangled_name += f"_{self.fndesc.uid}"


def _get_loop(kind: str, kernel: Any, build: Callable[[], Any]) -> Any:
    """A parallel loop holds a serial one, which needs no entry of its own."""
    if "loop" in _active or not getattr(kernel.library, "kernkeep_is_stored", False):
        return build()
    with global_compiler_lock, _inside("loop"):
        return get_loop(kind, kernel, build)


def _wrap_loops(module: Any, kind: str, ufunc_parameters: str) -> None:
    @_patches.wrap(module, "build_ufunc_wrapper", ufunc_parameters)
    def build_ufunc(original: Any, *given: Any, **keywords: Any) -> Any:
        build = functools.partial(original, *given, **keywords)
        return _get_loop(f"{kind} {given[3]}", keywords.get("cres") or given[-1], build)

    @_patches.wrap(module, "build_gufunc_wrapper", "py_func cres sin sout cache is_parfors")
    def build_gufunc(
        original: Any, py_func: Any, cres: Any, sin: Any, sout: Any, cache: bool, is_parfors: bool
    ) -> Any:
        cache = cache and not _is_served(py_func)
        build = functools.partial(original, py_func, cres, sin, sout, cache, is_parfors)
        return _get_loop(f"{kind} {sin} -> {sout}", cres, build)


def _replace_cache(owner: Any, function: str) -> None:
    @_patches.wrap(owner, "enable_caching", "self")
    def enable_caching(original: Any, self: Any) -> None:
        # Numba's own cache would go stale, and fails in an installation that is read-only.
        if not _is_served(getattr(self, function)):
            original(self)


_wrap_loops(ufuncbuilder, "serial", "library context fname signature objmode cres")
_wrap_loops(parallel, "parallel", "library ctx fname signature cres")
_record_choice_of_loop(dufunc.DUFunc)
_record_choice_of_loop(gufunc.GUFunc)
_replace_cache(dispatcher.Dispatcher, "py_func")
_replace_cache(ufuncbuilder.UFuncDispatcher, "py_func")
_replace_cache(ccallback.CFunc, "_pyfunc")
usage.add_patches(_patches)
links.add_patches(_patches)
extensions.check_hooks()
require(FunctionIdentity, "_unique_ids")
require(codegen.CPUCodeLibrary, "_get_compiled_object _finalize_dynamic_globals _unserialize")
require(codegen.CPUCodegen, "_scan_and_fix_unresolved_refs magic_tuple")
require(parallel, "_launch_threads")
