"""The facts about each kind of object that has an identity: functions, classes, types and so on."""

# ruff: noqa: SIM905
from __future__ import annotations

import copy
import ctypes
import dis
import enum
import functools
import importlib
import inspect
import types as python_types
from typing import TYPE_CHECKING, Any, NamedTuple

from numba.core import ccallback, config, ir, types, withcontexts
from numba.core.compiler import Compiler
from numba.core.dispatcher import Dispatcher
from numba.core.extending import _Intrinsic
from numba.core.typing.typeof import typeof
from numba.experimental.jitclass.base import JitClassType
from numba.np.ufunc.dufunc import DUFunc
from numba.np.ufunc.gufunc import GUFunc
from numba.stencils.stencil import StencilFunc

from .bytecode import Read, summarise
from .extensions import extensions
from .history import history_of
from .names import ADDRESS_IN_NAME, is_standard, is_standard_function
from .refusal import Reason, RefusedError
from .usage import usage_of

if TYPE_CHECKING:
    from collections.abc import Iterator


class Role(enum.Enum):
    """How the compile uses an object, which decides what about it matters."""

    NAMED = enum.auto()
    """Compiled code names it. A plain function is then only the key to its overloads."""
    COMPILED = enum.auto()
    """A function that Numba compiles."""
    OVERLOAD = enum.auto()
    """A function that runs during the compile, and returns one that Numba compiles."""
    RUN = enum.auto()
    """Python code has it during the compile, and may do anything with it."""


class Text(str):
    """A fact that is shown as it is."""


UNDEFINED = Text("undefined")


class Fact(NamedTuple):
    name: str
    value: Any
    role: Role = Role.RUN
    is_fixed: bool = True
    """If this changes, code that was compiled earlier no longer matches it."""


# These say nothing of how a class behaves, or are filled as Numba works.
_IDLE_MEMBERS = frozenset(
    "__abstractmethods__ __annotate_func__ __annotations__ __annotations_cache__ "
    "__dataclass_fields__ __dataclass_params__ __dict__ __doc__ __firstlineno__ __module__ "
    "__orig_bases__ __parameters__ __slotnames__ __static_attributes__ __weakref__ _abc_impl "
    "_compiled_overloads _impl_cache _inline_overloads _overload_cache".split()
)
_READ_ANNOTATIONS = frozenset(
    "__annotations__ annotation get_annotations get_type_hints return_annotation".split()
)
_IDLE_TYPE_FIELDS = frozenset(
    "_code _ctor_template_class _depth _impl_keys _key _literal_type_cache class_doc templates "
    "value_key".split()
)


def is_c_function(thing: Any) -> bool:
    if isinstance(thing, ctypes._CFuncPtr):  # type: ignore[attr-defined]
        return True
    return type(thing).__name__.endswith("CDataBase") and "(*)(" in repr(thing)  # From cffi.


def is_jitable(template: Any) -> bool:
    """Whether an overload is that of `register_jitable`, which has Numba compile its key."""
    body = template._overload_func
    return body.__qualname__.startswith("register_jitable.") and is_standard_function(body)


def given_locals(local_types: dict[str, Any] | None) -> dict[str, Any]:
    """Without the names, such as `x.1`, that Numba derives from these and adds as it compiles."""
    return {name: kind for name, kind in (local_types or {}).items() if name.isidentifier()}


def orders_of(compiler: Any) -> tuple[Any, ...]:
    """A copy of what a dispatcher was told, which a program may edit after a compile."""
    # Numba empties a dictionary that is given for `parallel`.
    options = {n: copy.copy(v) for n, v in compiler.targetoptions.items() if type(v) is not dict}
    return compiler.py_func, options, given_locals(compiler.locals)


def _bound(function: Any, read: Read) -> Any:
    if read.kind == "global":
        builtin = function.__builtins__.get(read.name, UNDEFINED)
        return function.__globals__.get(read.name, builtin)
    try:
        if read.kind == "cell":
            cell = function.__closure__[function.__code__.co_freevars.index(read.name)]
            return cell.cell_contents
        package = function.__globals__.get("__package__")
        module = importlib.import_module(read.name, package)
        if read.attributes and not hasattr(module, read.attributes[0]):
            importlib.import_module(f"{module.__name__}.{read.attributes[0]}")
    except (ValueError, ImportError):
        return UNDEFINED
    return module


def _of_read(function: Any, read: Read, role: Role) -> Fact:
    name, value = f"{read.kind} {read.name}", _bound(function, read)
    for attribute in read.attributes:
        if not isinstance(value, python_types.ModuleType):
            break
        name, value = f"{name}.{attribute}", getattr(value, attribute, UNDEFINED)
    return Fact(name, value, role)


def _of_function(function: Any, role: Role) -> Iterator[Fact]:
    if role is Role.NAMED:
        return
    summary = summarise(function.__code__)
    yield Fact("code", Text(summary.digest))
    inner = Role.NAMED if role is Role.COMPILED else Role.RUN
    parameters = function.__code__.co_varnames[: function.__code__.co_argcount]
    defaults = zip(reversed(parameters), reversed(function.__defaults__ or ()), strict=False)
    for name, value in (*defaults, *(function.__kwdefaults__ or {}).items()):
        yield Fact(f"default {name}", value, inner)
    if role is Role.RUN:
        yield from (Fact(f"attribute {name}", value) for name, value in vars(function).items())
    elif vars(function).keys() & {"__wrapped__", "__signature__"}:  # Numba's calls follow these.
        declared = inspect.signature(function).parameters.values()
        yield Fact("parameters", [(p.name, p.kind.name, p.default) for p in declared], inner)
    is_standard_code = is_standard_function(function)
    for read in summary.reads:
        if read.kind == "cell" or not is_standard_code:
            is_compiled = role is Role.OVERLOAD and read.in_result
            fact = _of_read(function, read, Role.NAMED if is_compiled else inner)
            if fact.value is hash and fact.role is Role.RUN and function.__name__ != "__hash__":
                raise RefusedError(Reason.UNDESCRIBABLE, "hash, which differs between processes")
            yield fact


def _of_body(function: Any, options: Any, local_types: Any, role: Role) -> Iterator[Fact]:
    yield Fact("function", function, Role.COMPILED)
    if role is Role.RUN:
        yield Fact("function", function)
    for name, value in sorted(options.items()):
        yield Fact(f"option {name}", value, is_fixed=False)
    if local_types:
        yield Fact("locals", given_locals(local_types))


def _of_dispatcher(dispatcher: Any, role: Role) -> Iterator[Fact]:
    if dispatcher._compiler.pipeline_class is not Compiler:
        raise RefusedError(Reason.PIPELINE)
    orders = orders_of(dispatcher._compiler)
    for result in dispatcher.overloads.values():
        if getattr(result.library, "kernkeep_orders", orders) != orders:
            raise RefusedError(Reason.CHANGED, "options")
    options = dispatcher.targetoptions | getattr(dispatcher._compiler, "kernkeep_first_options", {})
    yield from _of_body(dispatcher.py_func, options, dispatcher.locals, role)
    yield from _of_first_defaults(dispatcher)
    yield from _of_signatures(dispatcher, is_frozen=not dispatcher._can_compile)


def _of_first_defaults(dispatcher: Any) -> Iterator[Fact]:
    """Calls get those that the function had when it was decorated, even if it now has others."""
    function = dispatcher.py_func
    now = (*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values())
    parameters = dispatcher._compiler.pysig.parameters.values()
    first = [each.default for each in parameters if each.default is not each.empty]
    if list(map(id, first)) != list(map(id, now)):
        yield Fact("defaults", first, Role.NAMED)


def _of_signatures(dispatcher: Any, is_frozen: bool) -> Iterator[Fact]:
    """Those that a caller would not get by compiling for its own arguments."""
    results = list(dispatcher.overloads.values())
    for result in results:
        for refusal in usage_of(result.library).refusals:
            if not refusal.is_lasting:
                raise RefusedError(*refusal)
    declared = [
        result.signature
        for result in results
        if is_frozen or getattr(result.library, "kernkeep_is_declared", False)
    ]
    if declared:
        yield Fact("only signatures" if is_frozen else "signatures", declared, Role.NAMED, False)


def _of_ufunc(ufunc: Any, role: Role) -> Iterator[Fact]:
    kernel = ufunc._dispatcher
    builder = getattr(ufunc, "gufunc_builder", kernel)
    yield from _of_body(kernel.py_func, builder.targetoptions, kernel.locals, role)
    yield Fact("identity", ufunc.identity, is_fixed=False)
    if builder is not kernel:
        yield Fact("layout", (builder.signature, builder.writable_args))
    yield from _of_signatures(kernel, ufunc._frozen)


def _of_stencil(stencil: Any) -> Iterator[Fact]:
    """A stencil has read its globals when it was defined."""
    yield Fact("code", Text(summarise(stencil.kernel_ir.func_id.code).digest))
    yield Fact("options", (stencil.mode, stencil.options), Role.NAMED)
    steps = [step for block in stencil.kernel_ir.blocks.values() for step in block.body]
    for value in (getattr(step, "value", None) for step in steps):
        if isinstance(value, ir.Global | ir.FreeVar):
            yield Fact(f"global {value.name}", value.value, Role.NAMED)


def _of_type(numba_type: Any) -> Iterator[Fact]:
    if isinstance(numba_type, types.Generator):
        raise RefusedError(Reason.UNDESCRIBABLE, "a generator")
    cls = type(numba_type)
    is_standard_class = is_standard(cls.__module__)
    yield Fact("class", cls)
    for name, value in vars(numba_type).items():
        if name == "name":
            yield Fact(name, ADDRESS_IN_NAME.sub("", value))
        elif name not in _IDLE_TYPE_FIELDS and not isinstance(
            getattr(cls, name, None), functools.cached_property
        ):
            plain = dict(value) if isinstance(value, dict) else value
            yield Fact(name, plain, Role.NAMED if is_standard_class else Role.RUN)
    if isinstance(numba_type, types.ClassType):
        yield Fact("instances", numba_type.instance_type, is_fixed=False)


def _of_class(cls: Any, role: Role) -> Iterator[Fact]:
    if isinstance(cls, JitClassType):
        yield Fact("type", cls.class_type)
        return
    runs = role is not Role.NAMED or issubclass(cls, types.Type)
    yield Fact("bases", (type(cls), *cls.__bases__), Role.RUN if runs else Role.NAMED)
    if issubclass(cls, enum.Enum):
        members = {name: member.value for name, member in cls.__members__.items()}
        yield Fact("members", members, role)
    elif issubclass(cls, tuple) and hasattr(cls, "_fields"):
        yield Fact("fields", (cls._fields, cls.__new__.__defaults__), role)
    if issubclass(cls, enum.Enum | tuple):  # Their instances are values, with no facts.
        yield from _of_typeof(cls)
    for name, value in list(vars(cls).items()) if runs else ():
        if name == "_overload_func" and is_jitable(cls):
            yield Fact("compiles", cls.key, Role.COMPILED)
        elif name == "_overload_func":
            yield Fact("body", value.__func__, Role.OVERLOAD)
        elif name == "key" and hasattr(cls, "apply" if hasattr(cls, "metadata") else "resolve"):
            yield Fact(name, value, Role.NAMED)  # That of a template.
        elif name not in _IDLE_MEMBERS:
            yield Fact(name, value)


def _of_module(module: Any, role: Role) -> Iterator[Fact]:
    """One that is passed around, so that any of its names may be read."""
    if "__getattr__" in vars(module):
        raise RefusedError(Reason.UNDESCRIBABLE, "a module with __getattr__, used as a value")
    for name, value in list(vars(module).items()):
        if not name.startswith("__") or name == "__version__":
            yield Fact(name, value, role)


def _of_memoised(function: Any) -> Iterator[Fact]:
    if function.cache_info().currsize and not history_of(function).facts:
        raise RefusedError(Reason.UNDESCRIBABLE, "results that `functools.cache` already holds")
    yield Fact("function", function.__wrapped__)


def _of_instance(thing: Any, role: Role) -> Iterator[Fact]:
    if role is Role.NAMED and callable(thing) and not hasattr(type(thing), "_numba_type_"):
        is_key = extensions.of_function(thing) and not extensions.of_instances(type(thing))
        if is_key or isinstance(thing, python_types.BuiltinFunctionType):
            return
    yield Fact("class", type(thing))
    yield Fact("attributes", getattr(thing, "__dict__", None))  # `__getstate__` may omit some.
    parts = thing.__reduce_ex__(2)
    if isinstance(parts, str) or isinstance(thing, python_types.BuiltinFunctionType):
        # It is pickled by its name, which says nothing of what it does.
        if not is_standard(getattr(thing, "__module__", None)):
            raise RefusedError(Reason.UNDESCRIBABLE, "compiled code of another package")
        yield Fact("name", parts)
        return
    yield Fact("state", [*parts[:3], *(list(items or ()) for items in parts[3:5])])
    yield from _of_typeof(type(thing))


def _of_typeof(cls: type) -> Iterator[Fact]:
    for extension in extensions.of_instances(cls):
        yield Fact(f"typeof {extension.key.__name__}", extension.code)


def facts_of(thing: Any, role: Role) -> Iterator[Fact]:
    """Raises RefusedError, or what the object's own methods raise, if there is no complete list."""
    if isinstance(thing, python_types.FunctionType):
        yield from _of_function(thing, role)
    elif isinstance(thing, Dispatcher):
        yield from _of_dispatcher(thing, role)
    elif isinstance(thing, DUFunc | GUFunc):
        yield from _of_ufunc(thing, role)
    elif isinstance(thing, _Intrinsic):
        yield Fact("function", thing._defn)
        yield Fact("options", (thing._prefer_literal, thing._ctor_kwargs))
    elif isinstance(thing, ccallback.CFunc):
        yield Fact("signature", thing._sig, Role.NAMED)
        options = thing._compiler.targetoptions
        yield from _of_body(thing._pyfunc, options, thing._compiler.locals, role)
    elif isinstance(thing, StencilFunc):
        yield from _of_stencil(thing)
    elif is_c_function(thing):
        if role is not Role.NAMED:
            raise RefusedError(Reason.UNDESCRIBABLE, "a C function that the compile may call")
        yield Fact("signature", typeof(thing).sig, Role.NAMED)
    elif isinstance(thing, types.Type):
        yield from _of_type(thing)
    elif isinstance(thing, type):
        yield from _of_class(thing, role)
    elif isinstance(thing, python_types.ModuleType):
        yield from _of_module(thing, role)
    elif isinstance(thing, withcontexts._ObjModeContextType):
        raise RefusedError(Reason.OBJECT_MODE)
    elif isinstance(thing, functools._lru_cache_wrapper) and role is not Role.NAMED:
        yield from _of_memoised(thing)
    else:
        yield from _of_instance(thing, role)


@functools.cache
def _fields_of_dispatchers() -> frozenset[str]:
    makers = (vars(base).get("__init__") for base in Dispatcher.__mro__)
    return frozenset(
        step.argval
        for maker in makers
        if isinstance(maker, python_types.FunctionType)
        for step in dis.get_instructions(maker)
        if step.opname == "STORE_ATTR"
    )


def _of_annotations(thing: Any, names: set[str]) -> Iterator[Fact]:
    if not names.isdisjoint(_READ_ANNOTATIONS):
        yield Fact("annotations", inspect.get_annotations(thing))
    fields = vars(thing).get("__dataclass_fields__")
    if fields and not names.isdisjoint(("fields", "__dataclass_fields__")):
        yield Fact("dataclass", [(f.name, f.type, f.metadata) for f in fields.values()])


def mentioned_attributes(thing: Any, role: Role, names: set[str]) -> Iterator[Fact]:
    """What `facts_of` leaves out, but Python code that mentions these names may take.

    An overload gets such objects from its argument types, as in `point.instance_class.SCALE`.
    """
    members: dict[str, Any] = {}
    if isinstance(thing, python_types.FunctionType | type):
        yield from _of_annotations(thing, names)
    if isinstance(thing, types.Module) and "pymod" in names:
        yield Fact("attribute pymod", thing.pymod)
    elif isinstance(thing, Dispatcher):
        if "py_func" in names:
            yield Fact("attribute py_func", thing.py_func)
        if not names.isdisjoint(("signatures", "nopython_signatures", "overloads")):
            yield Fact("signatures so far", thing.signatures, Role.NAMED, is_fixed=False)
        members = {name: value for name, value in vars(thing).items() if name[:1] != "_"}
    elif isinstance(thing, python_types.FunctionType) and role is not Role.RUN:
        members = vars(thing)
    elif isinstance(thing, type) and role is Role.NAMED and not isinstance(thing, JitClassType):
        for base in reversed(thing.__mro__):
            members.update({} if is_standard(base.__module__) else vars(base))
        for name in (*getattr(thing, "_fields", ()), *getattr(thing, "__members__", ())):
            members.pop(name, None)
    takes_any = not names.isdisjoint(("getattr", "vars", "__dict__"))
    for name, value in list(members.items()):
        is_wanted = (name in names and name[:2] != "__") or (takes_any and name[:1] != "_")
        if is_wanted and not (isinstance(thing, Dispatcher) and name in _fields_of_dispatchers()):
            yield Fact(f"attribute {name}", value)


def suffix_of(name: str) -> str:
    """What one of Numba's own objects takes from the configuration into the code."""
    if name.endswith(".set_num_threads"):
        return f", up to {config.NUMBA_NUM_THREADS}"
    if name == "numba.core.config":  # The module as a value. All else that matters is in each key.
        threads = config.NUMBA_NUM_THREADS, config.NUMBA_DEFAULT_NUM_THREADS, config.THREADING_LAYER
        return f", with threads {threads}"
    return f", with {config.GDB_BINARY}" if name.startswith("numba.misc.special.gdb") else ""
