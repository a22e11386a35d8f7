"""Records what each compile uses. Code that reuses earlier code inherits that one's record.

Everything here runs under Numba's compiler lock, so there is one stack for all threads.
"""

from __future__ import annotations

import contextlib
import dataclasses
from typing import TYPE_CHECKING, Any

from numba.core import base, codegen, compiler, dispatcher, types
from numba.core.compiler_lock import global_compiler_lock
from numba.core.datamodel.manager import DataModelManager
from numba.core.typing import context

from .environment import settings
from .refusal import Reason, Refusal

if TYPE_CHECKING:
    from collections.abc import Iterator

    from ..patches import Patches
    from .history import Inherited

# Every compile asks this question, since every type is a Type.
ALWAYS = "Type"


@dataclasses.dataclass
class Usage:
    questions: set[str] = dataclasses.field(default_factory=set)
    """The names of the functions, attributes and classes of types that it looked up."""
    settings: set[str] = dataclasses.field(default_factory=set)
    """Numba's configuration, for each part of the code."""
    functions: set[tuple[str, int]] = dataclasses.field(default_factory=set)
    """The name and first line of each foreign function that was compiled."""
    callees: dict[tuple[int, str, Inherited], None] = dataclasses.field(default_factory=dict)
    """The number of each dispatcher's compiler, with the argument types and options, in order."""
    loops: dict[tuple[int, Any], Inherited] = dataclasses.field(default_factory=dict)
    """The options, by the number of a ufunc's compiler and the signature, in the order of use."""
    refusals: set[Refusal] = dataclasses.field(default_factory=set)

    def include(self, other: Usage) -> None:
        for name, items in vars(self).items():
            items |= getattr(other, name)


_stack: list[Usage] = []
_type_classes: list[set[type]] = []


def current() -> Usage | None:
    """The record of the compile that this thread is in."""
    return _stack[-1] if _stack and global_compiler_lock.is_locked() else None


@contextlib.contextmanager
def recording() -> Iterator[Usage]:
    usage = Usage({ALWAYS})
    _stack.append(usage)
    _type_classes.append(set())
    try:
        yield usage
    finally:
        _stack.pop()
        usage.questions |= {each.__name__ for cls in _type_classes.pop() for each in cls.__mro__}
        if _stack:
            _stack[-1].include(usage)


def usage_of(library: Any) -> Usage:
    """What went into a library, which is unknown for one from Numba's cache or from before."""
    usage: Usage | None = getattr(library, "kernkeep_usage", None)
    if usage is not None and not library._disable_inspection:
        return usage
    is_runtime = library.name == "nrt"
    return Usage(refusals=set() if is_runtime else {Refusal(Reason.EARLIER_CODE, library.name)})


def question_for(key: Any) -> str:
    """The name by which the key of one of Numba's tables is recorded. Keys may share one."""
    key = getattr(key, "typing_key", key)
    if isinstance(key, tuple):  # A class, and the name of its method.
        key = key[-1]
    if isinstance(key, str):
        return key
    name = None if isinstance(key, types.Type) else getattr(key, "__name__", None)
    return name if isinstance(name, str) else type(key).__name__


def _ask(key: Any, about: Any = None) -> None:
    if _stack:
        _stack[-1].questions.add(question_for(key))
        _type_classes[-1].add(type(about))


def add_patches(patches: Patches) -> None:
    @patches.wrap(compiler.CompilerBase, "_compile_core", "self")
    def run_pipeline(original: Any, self: Any) -> Any:
        with global_compiler_lock, recording() as usage:
            usage.settings.add(settings())
            result = original(self)
        if (library := getattr(result, "library", None)) is not None:
            library.kernkeep_usage = usage
        return result

    @patches.wrap(codegen.CodeLibrary, "__init__", "self ...")
    def create_library(original: Any, self: Any, *rest: Any, **keywords: Any) -> None:
        original(self, *rest, **keywords)
        self.kernkeep_usage = Usage()

    @patches.wrap(codegen.CPUCodeLibrary, "add_linking_library", "self library")
    def link(original: Any, self: Any, library: Any) -> None:
        original(self, library)
        if usage := current():
            usage.include(usage_of(library))

    @patches.wrap(dispatcher._DispatcherBase, "get_call_template", "self args kws")
    def type_callee(original: Any, self: Any, args: Any, kws: Any) -> Any:
        found = original(self, args, kws)
        if (usage := current()) and (result := self.overloads.get(tuple(found[2]))):
            usage.include(usage_of(result.library))
        return found

    @patches.wrap(types.BaseFunction, "get_call_type", "self context args kws")
    def type_call(original: Any, self: Any, context: Any, args: Any, kws: Any) -> Any:
        _ask(self)
        return original(self, context, args, kws)

    @patches.wrap(context.BaseContext, "resolve_function_type", "self func args kws")
    def type_operation(original: Any, self: Any, func: Any, args: Any, kws: Any) -> Any:
        _ask(func, func)
        return original(self, func, args, kws)

    @patches.wrap(context.BaseContext, "find_matching_getattr_template", "self typ attr")
    def type_attribute(original: Any, self: Any, typ: Any, attr: str) -> Any:
        _ask(attr, typ)
        return original(self, typ, attr)

    @patches.wrap(context.BaseContext, "resolve_setattr", "self target attr value")
    def type_assignment(original: Any, self: Any, target: Any, attr: str, value: Any) -> Any:
        _ask(attr, target)
        return original(self, target, attr, value)

    @patches.wrap(base.BaseContext, "get_function", "self fn ...")
    def lower_call(original: Any, self: Any, fn: Any, *rest: Any, **keywords: Any) -> Any:
        _ask(fn, fn)
        return original(self, fn, *rest, **keywords)

    @patches.wrap(base.BaseContext, "get_getattr", "self typ attr")
    def lower_attribute(original: Any, self: Any, typ: Any, attr: str) -> Any:
        _ask(attr, typ)
        return original(self, typ, attr)

    @patches.wrap(DataModelManager, "lookup", "self fetype")
    def lower_type(original: Any, self: Any, fetype: Any) -> Any:
        for classes in _type_classes[-1:]:  # Another thread may empty the stack at any time.
            classes.add(type(fetype))
        return original(self, fetype)
