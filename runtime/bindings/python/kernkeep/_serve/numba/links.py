"""Lets stored code use the objects and addresses of the process that loads it.

Numba writes an address into the code, and pickles a class of `__main__` by value, so that another
process would crash, or raise a copy of the class that no handler catches. Here the code gets a
random *token* in place of each. An entry says which object of the description a token stands for.
"""

from __future__ import annotations

import contextlib
import ctypes
import io
import os
import pickle
import re
import types as python_types
import weakref
from typing import TYPE_CHECKING, Any

import llvmlite.binding as llvm
from llvmlite import ir
from numba.core import base, ccallback, dispatcher, serialize, types
from numba.core.typing.typeof import typeof
from numba.experimental.jitclass.boxing import _cache_specialized_box, _specialize_box

from . import usage
from .facts import is_c_function
from .history import history_of
from .names import ADDRESS_IN_NAME, is_importable, is_standard, is_standard_function
from .refusal import Reason, Refusal, RefusedError

if TYPE_CHECKING:
    from collections.abc import Iterator

    from ..patches import Patches

    # By token: the label of an object, and "object" for itself or else the kind of its address.
    Links = dict[str, tuple[str, str]]

# Numba's own cache knows by this prefix that it cannot keep the code.
_DYNAMIC = "numba.dynamic.globals."
_TOKEN = re.compile(rb"kernkeep-link-[0-9a-f]{32}")

_cells: dict[str, ctypes.c_void_p] = {}
_objects: weakref.WeakValueDictionary[str, Any] = weakref.WeakValueDictionary()
_taken: set[str] = set()
_tokens_of_addresses: dict[int, str] = {}
_tokens_of_objects: dict[int, str] = {}


def _new_token() -> str:
    return f"kernkeep-link-{os.urandom(16).hex()}"


def _bind_address(token: str, address: int) -> None:
    if token not in _cells:
        _cells[token] = ctypes.c_void_p(address)
        llvm.add_symbol(_DYNAMIC + token, ctypes.addressof(_cells[token]))


def address_of_function(function: Any) -> int:
    if isinstance(function, ccallback.CFunc):
        return function.address or 0
    return typeof(function).get_pointer(function) or 0


def _address(thing: Any, kind: str) -> int:
    if kind == "box":
        return id(_specialize_box(thing))
    if kind == "code":
        return address_of_function(thing)
    return id(thing)


def _kinds_of_address(thing: Any) -> Iterator[str]:
    if isinstance(thing, types.ClassInstanceType) and thing in _cache_specialized_box:
        yield "box"
    if isinstance(thing, ccallback.CFunc) or is_c_function(thing):
        yield "code"
    if isinstance(thing, ccallback.CFunc | dispatcher.Dispatcher):
        yield "id"


def is_of_this_process(thing: Any) -> bool:
    """Whether another process would unpickle only a copy, where the code needs the thing itself."""
    if isinstance(thing, types.Type):
        return ADDRESS_IN_NAME.search(thing.name) is not None
    if isinstance(thing, python_types.FunctionType | type):
        is_function = isinstance(thing, python_types.FunctionType)
        if is_standard_function(thing) if is_function else is_standard(thing.__module__):
            return False
        return thing.__module__ in ("__main__", "__mp_main__") or not is_importable(thing)
    return isinstance(thing, serialize.ReduceMixin)


def resolve(token: str, copy: bytes) -> Any:
    """Stored code calls this by its name. The copy serves where no entry has bound the token."""
    found = _objects.get(token)
    return pickle.loads(copy) if found is None else found


def find_links(code: bytes, symbols: list[str], objects: dict[str, Any]) -> Links:
    """What each token in a library stands for. Raises RefusedError if one is not in `objects`."""
    links: Links = {}
    dynamic = [name.removeprefix(_DYNAMIC) for name in symbols if name.startswith(_DYNAMIC)]
    addresses = {
        _address(thing, kind): (label, kind)
        for label, thing in (objects.items() if dynamic else ())
        for kind in _kinds_of_address(thing)
    }
    for token in dynamic:
        if token not in _cells or _cells[token].value not in addresses:
            raise RefusedError(Reason.ADDRESS)
        links[token] = addresses[_cells[token].value or 0]
    labels = {id(thing): label for label, thing in objects.items()}
    for token in {match.decode() for match in _TOKEN.findall(code)} - _cells.keys():
        if id(thing := _objects.get(token)) not in labels:
            raise RefusedError(Reason.UNDESCRIBABLE, f"the code holds {thing!r}")
        links[token] = labels[id(thing)], "object"
    return links


def try_bind(links: Links, objects: dict[str, Any]) -> bool:
    """False if this process already runs that code for other objects, which look the same."""
    things = {t: objects[label] for t, (label, kind) in links.items() if kind == "object"}
    addresses = {
        t: _address(objects[label], kind) for t, (label, kind) in links.items() if t not in things
    }
    if any(t in _cells and _cells[t].value != address for t, address in addresses.items()):
        return False
    # Numba remembers what it has unpickled, so a token stays taken when its object has died.
    if any(t in _taken and _objects.get(t) is not thing for t, thing in things.items()):
        return False
    for token, address in addresses.items():
        _bind_address(token, address)
    _objects.update(things)
    _taken.update(things)
    return True


def add_patches(patches: Patches) -> None:
    plain_dumps = serialize.dumps

    class Pickler(serialize.NumbaPickler):  # type: ignore[misc]
        def reducer_override(self, thing: Any) -> Any:
            if isinstance(thing, dispatcher.LiftedCode):
                if record := usage.current():
                    record.refusals.add(Refusal(Reason.OBJECT_MODE))
            elif is_of_this_process(thing):
                with contextlib.suppress(TypeError):  # There can be no weak reference to it.
                    token = _tokens_of_objects.setdefault(history_of(thing).number, _new_token())
                    _objects[token] = thing
                    _taken.add(token)
                    return resolve, (token, plain_dumps(thing))
            return super().reducer_override(thing)

    @patches.wrap(serialize, "dumps", "obj")
    def dumps(original: Any, obj: Any) -> Any:
        if usage.current() is None:
            return original(obj)
        Pickler(file := io.BytesIO(), protocol=4).dump(obj)
        return file.getvalue()

    @patches.wrap(base.BaseContext, "add_dynamic_addr", "self builder intaddr info")
    def add_address(original: Any, self: Any, builder: Any, intaddr: int, info: str) -> Any:
        if self.aot_mode or not self.allow_dynamic_globals or not intaddr:
            return original(self, builder, intaddr, info)
        token = _tokens_of_addresses.setdefault(intaddr, _new_token())
        _bind_address(token, intaddr)
        cell = builder.module.globals.get(_DYNAMIC + token) or ir.GlobalVariable(
            builder.module, self.get_value_type(types.voidptr), _DYNAMIC + token
        )
        return builder.load(cell)
