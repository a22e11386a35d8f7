"""What foreign code has added to Numba's tables: overloads, lowerings, data models and the rest.

An extension of a foreign function matters only to code that names that function, so it is described
with it. Any other, such as an overload of `len`, is the answer to a question of `usage`.
"""

from __future__ import annotations

import collections
import functools
import types as python_types
from typing import TYPE_CHECKING, Any, NamedTuple

from numba.core import dispatcher, pythonapi, types
from numba.core.datamodel import default_manager
from numba.core.extending import _Intrinsic
from numba.core.registry import cpu_target
from numba.core.rewrites import rewrite_registry
from numba.core.typeconv import rules
from numba.core.typing.asnumbatype import as_numba_type
from numba.core.typing.typeof import typeof_impl
from numba.experimental.jitclass.base import JitClassType
from numba.np.ufunc.dufunc import DUFunc
from numba.np.ufunc.gufunc import GUFunc
from numba.stencils.stencil import StencilFunc

from ..patches import require
from . import conversions
from .names import is_importable, is_standard, is_standard_function, standard_name
from .usage import ALWAYS, question_for

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator

# Numba registers these itself, from what their descriptions hold anyway.
_SELF_DESCRIBING = frozenset(
    [dispatcher._DispatcherBase, _Intrinsic, DUFunc, GUFunc, StencilFunc, types.ClassType]
)
_PYTHON_TYPES = type(as_numba_type)().lookup
_LOWERING_TABLES = {
    "insert_func_defn": ("_defns", "lowering"),
    "_insert_getattr_defn": ("_getattrs", "lowering of attribute"),
    "_insert_setattr_defn": ("_setattrs", "lowering of assignment to"),
    "_insert_cast_defn": ("_casts", "cast"),
    "_insert_get_constant_defn": ("_get_constants", "constant"),
}


class Extension(NamedTuple):
    kind: str
    key: Any
    code: Any


# Each process sorts thousands of registrations before its first hit. So these functions read
# `__mro__`, where `isinstance` would search all the subclasses of an abstract class.


def _describes_itself(thing: Any) -> bool:
    return not _SELF_DESCRIBING.isdisjoint(type(thing).__mro__)


def _holds_foreign_code(thing: Any, depth: int = 3) -> bool:
    """Numba wraps what it is given in closures and classes of its own, a few deep."""
    cls = type(thing)
    if cls is python_types.FunctionType:
        if not is_standard_function(thing):
            return True
        # The template of an overloaded attribute adds such a lowering, whenever it is first loaded.
        if not depth or not thing.__closure__ or "._init_once." in thing.__qualname__:
            return False
        try:
            parts = [cell.cell_contents for cell in thing.__closure__]
        except ValueError:
            return False
        if thing.__qualname__.startswith("make_attribute_wrapper."):
            # No code is given. Numba's own wrappers are named as their members.
            return len({part.lstrip("_") for part in _texts_in(parts)}) > 1
    elif isinstance(thing, type):
        if overload := vars(thing).get("_overload_func"):
            return _holds_foreign_code(overload.__func__)
        if not is_standard(thing.__module__):
            return True
        if not depth or is_importable(thing):
            return False
        parts = [*thing.__bases__, *vars(thing).values()]
    elif cls in (staticmethod, python_types.MethodType):
        parts = [thing.__func__]
    elif cls is functools.partial:
        parts = [thing.func, *thing.args]
    else:
        return callable(thing) and not is_standard(cls.__module__)
    return any(_holds_foreign_code(part, max(depth - 1, 0)) for part in filter(callable, parts))


def _texts_in(cells: list[Any]) -> Iterator[str]:
    for value in cells:
        if isinstance(value, str):
            yield value
        elif isinstance(value, python_types.FunctionType):
            yield from _texts_in([cell.cell_contents for cell in value.__closure__ or ()])


def _type_class(pattern: Any) -> type | None:
    """The class of the Numba types that a key, or part of a signature, stands for."""
    if type(pattern) is types.VarArg:
        return _type_class(pattern.dtype)
    cls = pattern if isinstance(pattern, type) else type(pattern)
    return (types.Type if pattern is types.Any else cls) if types.Type in cls.__mro__ else None


def _foreign_class(patterns: Iterable[Any]) -> type | None:
    classes = filter(None, map(_type_class, patterns))
    return next((cls for cls in classes if not is_standard(cls.__module__)), None)


def _is_foreign_function(key: Any) -> bool:
    if isinstance(key, python_types.FunctionType):
        return not is_standard_function(key)
    return callable(key) and _type_class(key) is None and standard_name(key) is None


class Extensions:
    def __init__(self) -> None:
        self.answers: dict[str, list[Extension]] = collections.defaultdict(list)
        self._of_functions: dict[int, list[Extension]] = collections.defaultdict(list)
        self._templates: set[type] = set()
        self._typeofs: dict[type, Extension] = {}
        self._tables: dict[str, dict[Any, Any]] = collections.defaultdict(dict)
        self._aliases: set[tuple[Any, int]] = set()
        self._converted: list[tuple[Any, Any]] = []
        self._has_started = False

    def of_function(self, function: Any) -> list[Extension]:
        return self._of_functions.get(id(function), [])

    def of_instances(self, cls: type) -> list[Extension]:
        """How Numba finds the type of a constant of this class."""
        return [self._typeofs[base] for base in cls.__mro__ if base in self._typeofs]

    def refresh(self) -> None:
        """Takes in what has been registered since the last call."""
        cpu_target.target_context.refresh()
        if not self._has_started:
            self._watch_typing(cpu_target.typing_context)
            self._watch_lowering(cpu_target.target_context)
            self._watch_conversions()
        if self._converted:
            pairs, self._converted = self._converted, []
            for source, target, kind in conversions.by_hand(pairs):
                subject = _foreign_class([source, target]) or ALWAYS
                self._add_answer(subject, Extension("conversion", (source, target), kind))
        rewrites = {
            (kind, cls): cls for kind, each in rewrite_registry.rewrites.items() for cls in each
        }
        for kind, table in (
            ("data model", default_manager._handlers),
            ("boxing", pythonapi._boxers.functions),
            ("unboxing", pythonapi._unboxers.functions),
            ("reflection", pythonapi._reflectors.functions),
            ("typeof", dict(typeof_impl.registry)),
            ("rewrite", rewrites),
            ("as_numba_type", as_numba_type.lookup),
            ("as_numba_type function", dict(enumerate(as_numba_type.functions))),
        ):
            if table != (known := self._tables[kind]):
                for key, code in table.items():
                    if known.get(key) is not code:
                        self._add_handler(Extension(kind, key, code))
                self._tables[kind] = dict(table)
        self._has_started = True

    def _watch_typing(self, context: Any) -> None:
        for templates in (*context._functions.values(), *context._attributes.values()):
            for template in templates:
                self._add_template(type(template))
        for key, numba_type in list(context._globals.items()):
            self._add_global(key() if type(key).__module__ == "weakref" else key, numba_type)
        _after(context, "insert_function", lambda template: self._add_template(type(template)))
        _after(context, "insert_attributes", lambda template: self._add_template(type(template)))
        _after(context, "_insert_global", self._add_global)

    def _watch_conversions(self) -> None:
        def note(fromty: Any, toty: Any, by: Any) -> None:
            self._converted.append((fromty, toty))

        self._converted = conversions.other_pairs()
        _after(rules.default_type_manager, "set_compatible", note)

    def _watch_lowering(self, context: Any) -> None:
        def watch(method: str, kind: str) -> None:
            def insert(definitions: Iterable[tuple[Any, ...]]) -> None:
                listed = list(definitions)
                original(listed)
                for code, *key, signature in listed:
                    self._add_lowering(kind, key[0] if key else None, signature, code)

            original = getattr(context, method)
            setattr(context, method, insert)

        for method, (table, kind) in _LOWERING_TABLES.items():
            found = getattr(context, table)
            for key, selector in found.items() if isinstance(found, dict) else [(None, found)]:
                for signature, code in selector.versions:
                    self._add_lowering(kind, key, signature, code)
            watch(method, kind)

    def _add_global(self, value: Any, numba_type: Any) -> None:
        if _describes_itself(value) or _describes_itself(numba_type):
            return
        for code in getattr(numba_type, "templates", [numba_type]):
            if isinstance(code, type) and code.key is value:  # type: ignore[attr-defined]
                self._add_template(code)
            elif (code, id(value)) not in self._aliases:
                self._aliases.add((code, id(value)))
                if _is_foreign_function(value):
                    self._of_functions[id(value)].append(Extension("typing", value, code))
                elif _holds_foreign_code(code) or _foreign_class([code]):
                    self._add_answer(ALWAYS, Extension("typing", value, code))

    def _add_answer(self, subject: Any, extension: Extension) -> None:
        # Numba tries them in order, and loads most of its own only for the first compile.
        if self._has_started:
            extension = extension._replace(kind=f"late {extension.kind}")
        self.answers[question_for(subject)].append(extension)

    def _add_template(self, template: Any) -> None:
        key = template.key
        if template in self._templates or _describes_itself(key):
            return
        self._templates.add(template)
        kind = "overload" if hasattr(template, "_overload_func") else "typing"
        extension = Extension(kind, key, template)
        if _is_foreign_function(key):
            self._of_functions[id(key)].append(extension)
        elif cls := _foreign_class([key]):
            self._add_answer(cls, extension)
        elif _holds_foreign_code(template):
            self._add_answer(getattr(template, "_attr", key), extension)

    def _add_lowering(self, kind: str, key: Any, signature: tuple[Any, ...], code: Any) -> None:
        # An intrinsic's code is its own key. Numba's own lowerings follow from some template.
        if key is code or not _holds_foreign_code(code) or _describes_itself(key):
            return
        extension = Extension(kind, (key, *signature), code)
        if _is_foreign_function(key):
            self._of_functions[id(key)].append(extension)
        else:
            subject = _foreign_class(signature) or key or _type_class(signature[0])
            self._add_answer(subject, extension)

    def _add_handler(self, extension: Extension) -> None:
        kind, key, code = extension
        if kind == "typeof" and not is_standard(key.__module__):
            self._typeofs[key] = extension
        elif kind == "as_numba_type":
            # Each jitclass registers itself, but `isinstance` knows one by its type.
            if not isinstance(key, JitClassType) and _PYTHON_TYPES.get(key) != code:
                self._add_answer(isinstance, extension)
        elif kind == "as_numba_type function":
            if _holds_foreign_code(code):
                self._add_answer(isinstance, extension)
        elif _foreign_class([key]) or _holds_foreign_code(code):
            self._add_answer(_type_class(key) or ALWAYS, extension)


def _after(owner: Any, method: str, action: Callable[..., None]) -> None:
    def extended(*arguments: Any, **keywords: Any) -> None:
        original(*arguments, **keywords)
        action(*arguments, **keywords)

    original = getattr(owner, method)
    setattr(owner, method, extended)


def check_hooks() -> None:
    from numba.core.base import BaseContext as Lowering
    from numba.core.typing.context import BaseContext as Typing

    require(Lowering, " ".join(_LOWERING_TABLES))
    require(Typing(), "insert_function insert_attributes _insert_global _functions _attributes")
    require(pythonapi, "_boxers _unboxers _reflectors")
    require(default_manager, "_handlers")
    require(rewrite_registry, "rewrites")
    require(as_numba_type, "functions")
    require(rules.default_type_manager, "_types set_compatible")


extensions = Extensions()
