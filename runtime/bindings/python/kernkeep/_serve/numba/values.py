"""Text for a value that has no identity of its own: a number, an array, a tuple and so on."""

from __future__ import annotations

import enum
import functools
import hashlib
import math
import struct
import types as python_types
import weakref
from typing import TYPE_CHECKING, Any

import numpy as np
from llvmlite import ir
from numba.core import base, cpu_options, descriptors, imputils, types, typing
from numba.core.datamodel.manager import DataModelManager
from numba.core.typing.templates import Signature

from .names import is_standard
from .refusal import Reason, RefusedError

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

# Numba puts the address of a larger array in the code, and not its values.
_LARGEST_FROZEN_ARRAY = 10**6
_NAMED_TYPES = (types.Integer, types.Float, types.Complex, types.Boolean, types.NoneType)
# What a compile looks up in these is recorded as its usage.
_TABLES = (
    DataModelManager,
    base.BaseContext,
    descriptors.TargetDescriptor,
    imputils.Registry,
    typing.BaseContext,
    typing.templates.Registry,
)


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def _array(array: np.ndarray[Any, Any], describe: Callable[[Any], str]) -> str:
    if array.nbytes > _LARGEST_FROZEN_ARRAY:
        raise RefusedError(Reason.ADDRESS, "an array of over 1 MB")
    content = describe(array.tolist()) if array.dtype.hasobject else digest(array.tobytes())
    layout = f"shape {array.shape}, strides {array.strides}, aligned {array.flags.aligned}"
    return f"array of {array.dtype!r}, {layout}: {content}"


def _is_named_type(value: Any) -> bool:
    if type(value) is types.Array:
        return value.aligned and _is_named_type(value.dtype)
    return type(value) in _NAMED_TYPES or value is types.unicode_type


def text_of(value: Any, describe: Callable[[Any], str]) -> str | None:
    """The text, with `describe` for the parts; or None for any other kind of value."""

    def listed(items: Iterable[Any]) -> str:
        return ", ".join(map(describe, items))

    cls = type(value)
    if cls is float and math.isnan(value):
        return f"nan {struct.pack('>d', value).hex()}"
    if cls in (type(None), type(...), type(NotImplemented), bool, int, float, str, bytes, range):
        return repr(value)
    if cls is complex:
        return f"complex({listed([value.real, value.imag])})"
    if cls in (tuple, list):
        return f"({listed(value)})" if cls is tuple else f"[{listed(value)}]"
    if cls in (set, frozenset):
        return f"{cls.__name__}({', '.join(sorted(map(describe, value)))})"
    if cls in (dict, python_types.MappingProxyType):
        return f"{{{', '.join(f'{describe(k)}: {describe(v)}' for k, v in value.items())}}}"
    if cls is slice:
        return f"slice({listed([value.start, value.stop, value.step])})"
    if cls is np.ndarray:
        return _array(value, describe)
    if isinstance(value, np.generic) and is_standard(cls.__module__):
        # The text of a NumPy scalar depends on the print options.
        return f"{value.dtype!r} {value.item()!r} {value.tobytes().hex()}"
    if isinstance(value, np.dtype):
        return repr(value)
    if isinstance(value, enum.Enum):
        return f"{describe(cls)}.{value._name_} of {describe(value._value_)}"
    if isinstance(value, tuple) and hasattr(cls, "_fields") and not hasattr(value, "__dict__"):
        return f"{describe(cls)}({listed(value)})"
    if _is_named_type(value) or isinstance(value, ir.Type | ir.Constant):
        return str(value)
    if isinstance(value, _TABLES) and is_standard(cls.__module__):
        return f"Numba's {cls.__name__}"
    if isinstance(value, Signature):
        return f"{describe(value.args)} -> {describe(value.return_type)}"
    if isinstance(value, cpu_options.FastMathOptions):
        return " ".join(sorted(value.flags)) or "False"
    if isinstance(value, cpu_options.ParallelOptions):
        return describe(value._get_values())
    if isinstance(value, cpu_options.InlineOptions):
        return describe(value.value)
    if isinstance(value, staticmethod | classmethod):
        return f"{cls.__name__}({describe(value.__func__)})"
    if cls is property:
        return f"property({listed([value.fget, value.fset, value.fdel])})"
    if cls is functools.cached_property:
        return f"cached_property({describe(value.func)})"
    if cls is python_types.MethodType:
        return f"{describe(value.__func__)} of {describe(value.__self__)}"
    if cls is python_types.BuiltinMethodType and not isinstance(
        value.__self__, python_types.ModuleType | None
    ):
        return f"{value.__name__} of {describe(value.__self__)}"
    if cls in (python_types.MemberDescriptorType, python_types.GetSetDescriptorType):
        return f"field {value.__name__}"
    if isinstance(value, weakref.ref):
        return describe(value())
    return None
