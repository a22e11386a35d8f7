"""A compiled function as the payload of an entry, and back."""

from __future__ import annotations

import collections
import contextlib
import copy
import functools
import io
import pickle
from typing import TYPE_CHECKING, Any, NamedTuple

from numba.core import serialize, targetconfig, types
from numba.core.compiler import CompileResult, Flags
from numba.core.dispatcher import Dispatcher
from numba.core.environment import Environment, lookup_environment
from numba.core.registry import cpu_target
from numba.np.ufunc.dufunc import DUFunc
from numba.np.ufunc.gufunc import GUFunc

from ..._store.variants import UnloadableError
from .history import history_of
from .links import find_links, is_of_this_process, try_bind
from .machine_code import MachineCode
from .names import text_of_arguments
from .refusal import Reason, RefusedError

if TYPE_CHECKING:
    from collections.abc import Callable
    from contextlib import AbstractContextManager

    from .description import Description, Snapshot
    from .history import Inherited


class _Pickler(serialize.NumbaPickler):  # type: ignore[misc]
    """Writes the label of a described object in place of that object."""

    def __init__(self, file: io.BytesIO, objects: dict[str, Any], generator: Any) -> None:
        super().__init__(file, protocol=4)
        self._labels = {id(thing): label for label, thing in objects.items()}
        self._generator = generator

    def persistent_id(self, thing: Any) -> str | None:
        label = self._labels.get(id(thing))
        if label is None and thing is not self._generator and is_of_this_process(thing):
            raise RefusedError(Reason.UNDESCRIBABLE, f"its types hold {thing!r}")
        return label


class _Unpickler(pickle.Unpickler):
    def __init__(self, data: bytes, objects: dict[str, Any]) -> None:
        super().__init__(io.BytesIO(data))
        self._objects = objects

    def persistent_load(self, label: str) -> Any:
        return self._objects[label]


class _Metadata(collections.UserDict[str, Any]):
    """What the compiler's passes left behind, which takes a compile to see."""

    def __init__(self, compiled: Callable[[], Any]) -> None:
        self._compiled = compiled
        self._timers: dict[str, float] = {}

    @functools.cached_property
    def data(self) -> dict[str, Any]:  # type: ignore[override]
        return {**self._compiled().metadata, "timers": self._timers}

    def setdefault(self, key: str, default: Any = None) -> Any:
        return self._timers if key == "timers" else super().setdefault(key, default)


class _LoadedResult(CompileResult):  # type: ignore[misc]
    """Compiles after all for `inspect_types`, `parallel_diagnostics` and the like."""

    __slots__ = ()

    @property
    def type_annotation(self) -> Any:
        return self.metadata._compiled().type_annotation


def _stripped(descriptor: Any) -> Any:
    stripped = copy.copy(descriptor)
    stripped.typemap = stripped.calltypes = stripped.global_dict = stripped.doc = None
    return stripped


def _environment(name: str, constants: list[Any], namespace: dict[str, Any]) -> Any:
    if (environment := lookup_environment(name)) is None:
        environment = Environment._memo[name] = Environment(namespace)
        environment.env_name = name
        environment.consts[:] = constants
    return environment


class LoadedCaller(NamedTuple):
    snapshot: Snapshot
    """The program when it was loaded."""
    add_signature: Callable[[], Any]


def loaded_callers_of(compiler: Any) -> dict[str, LoadedCaller]:
    """The first for each promised signature. In a history, they would keep the callee alive."""
    callers: dict[str, LoadedCaller] = vars(compiler).setdefault("kernkeep_callers", {})
    return callers


def _pickled_types(callee: Any, arguments: str, objects: dict[str, Any]) -> bytes | None:
    # Without them, only the caller's own compile can give the callee this signature.
    with contextlib.suppress(Exception):
        (found,) = (each for each in callee.overloads if text_of_arguments(each) == arguments)
        _Pickler(file := io.BytesIO(), objects, None).dump(found)
        return file.getvalue()
    return None


def _add_signature(label: str, pickled: bytes, objects: dict[str, Any]) -> None:
    objects[label].compile(_Unpickler(pickled, objects).load())


class StoredResult(NamedTuple):
    machine_code: MachineCode
    links: dict[str, tuple[str, str]]
    callees: list[tuple[str, str, Any, bytes | None]]
    """Each dispatcher that it calls: its label, the argument types, options and pickled types."""
    details: bytes
    """A pickle that refers to the described objects."""

    @classmethod
    def of(cls, result: Any, objects: dict[str, Any], starters: list[Any]) -> StoredResult:
        """Raises RefusedError for code that another process could not run."""
        if result.objectmode or result.lifted:
            raise RefusedError(Reason.OBJECT_MODE)
        library, used = result.library, result.library.kernkeep_usage
        machine_code = MachineCode.of(library)
        variables = [variable.name for variable in library._final_module.global_variables]
        environments = {e.env_name: e.consts for e in map(lookup_environment, variables) if e}
        returned = result.signature.return_type
        is_generator = isinstance(returned, types.Generator) and any(
            returned.gen_func is thing for thing in list(objects.values())[:1]
        )
        steps = result.target_context.get_generator_desc(returned) if is_generator else None
        labels = {history_of(compiler_of(thing)).number: label for label, thing in objects.items()}
        details = {
            "descriptor": _stripped(result.fndesc),
            "signature": result.signature,
            "environments": environments,
            "generator": steps and _stripped(steps),
            "starters": list(dict.fromkeys([*result.reload_init, *starters])),
            "loops": [
                (labels[number], loop, options)
                for (number, loop), options in used.loops.items()
                if number in labels
            ],
        }
        _Pickler(file := io.BytesIO(), objects, returned if is_generator else None).dump(details)
        return cls(
            machine_code,
            find_links(machine_code.code, variables, objects),
            [
                (label, arguments, options, _pickled_types(objects[label], arguments, objects))
                for number, arguments, options in used.callees
                if (label := labels.get(number))
            ],
            file.getvalue(),
        )

    def load(
        self, function: Any, description: Description, compile_afresh: Callable[[], Any]
    ) -> Any | None:
        """The result, ready for a dispatcher; or None if this process cannot link it."""
        objects = description.objects
        try:
            details = _Unpickler(self.details, objects).load()
        except Exception as error:
            raise UnloadableError from error
        descriptor, steps = details["descriptor"], details["generator"]
        context = cpu_target.target_context
        for start in details["starters"]:
            start()
        if not try_bind(self.links, objects) or not self.machine_code.can_link():
            return None

        library = self.machine_code.load()
        library._reload_init = set(details["starters"])
        descriptor.doc = function.__doc__ or ""
        if function.__module__ is None:
            descriptor.global_dict = function.__globals__
        namespace = descriptor.lookup_globals()
        # The library keeps them alive, since a ufunc keeps nothing else.
        library.kernkeep_environments = environments = {
            name: _environment(name, constants, namespace)
            for name, constants in details["environments"].items()
        }
        for name, environment in environments.items():
            library.codegen.set_env(name, environment)
        environment = environments[descriptor.env_name]
        entry_point = context.get_executable(library, descriptor, environment)
        context.insert_user_function(entry_point, descriptor, [library])
        if steps:
            context.insert_generator(details["signature"].return_type, steps, [library])
        compiled = functools.cache(compile_afresh)
        self._do_as_the_compile_did(library.kernkeep_usage, description, details["loops"], compiled)
        fields = dict.fromkeys(CompileResult._fields) | {
            "typing_context": context.typing_context,
            "target_context": context,
            "entry_point": entry_point,
            "signature": details["signature"],
            "objectmode": False,
            "lifted": (),
            "fndesc": descriptor,
            "library": library,
            "environment": environment,
            "metadata": _Metadata(compiled),
            "reload_init": details["starters"],
        }
        return _LoadedResult(**fields)

    def _do_as_the_compile_did(
        self, used: Any, description: Description, loops: list[Any], compiled: Callable[[], Any]
    ) -> None:
        """A compile leaves its callees compiled, which shows in how they behave later."""
        objects = description.objects
        for thing in objects.values():
            # Such a type gets its size on first use, and LLVM ends the process if it has none.
            if isinstance(thing, types.DeferredType) and thing._define is not None:
                cpu_target.target_context.data_model_manager[thing]._define()
        for label, arguments, options, pickled in self.callees:
            history = history_of(compiler := objects[label]._compiler)
            used.callees[history.number, arguments, options] = None
            if arguments not in history.compiled:
                history.promised.setdefault(arguments, options)
                add = pickled and functools.partial(_add_signature, label, pickled, objects)
                caller = LoadedCaller(description.snapshot, add or compiled)
                loaded_callers_of(compiler).setdefault(arguments, caller)
        for label, signature, options in loops:  # A ufunc casts its inputs to the first that fits.
            ufunc = objects[label]
            used.loops[history_of(ufunc._dispatcher).number, signature] = options
            if all(signature.args != known.args for known in ufunc._dispatcher.overloads):
                with as_called_with(options):
                    ufunc.add(signature if isinstance(ufunc, GUFunc) else signature.args)


def as_called_with(options: Inherited) -> AbstractContextManager[Any]:
    caller = Flags()
    caller.nrt, caller.fastmath, caller.error_model = True, set(options[0]), options[1]
    return targetconfig.ConfigStack().enter(caller)  # type: ignore[no-any-return]


def compiler_of(thing: Any) -> Any:
    if isinstance(thing, Dispatcher):
        return thing._compiler
    return thing._dispatcher if isinstance(thing, DUFunc | GUFunc) else thing
