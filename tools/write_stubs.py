"""Writes kernkeep/_functions.pyi, the types of the functions that the engine's table makes.

Run it with the built package on PYTHONPATH, after a change to that table or to signature.cpp. A
test fails while the file is out of date.
"""

import inspect
import textwrap
from collections.abc import Callable, Iterator
from pathlib import Path

from kernkeep import _core
from kernkeep._operations import operation

STUBS = Path(__file__).resolve().parents[1] / "runtime/bindings/python/kernkeep/_functions.pyi"

HEADER = '''\
"""The reductions that _core has. Written by tools/write_stubs.py: do not edit."""

# fmt: off
from collections.abc import Sequence
from typing import Any, Protocol, SupportsIndex, TypeAlias, TypedDict, TypeVar, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray
from typing_extensions import Unpack

# The package's classes, by what they have, since they import this module.

class Expression(Protocol):
    _formula: str

class Reducer(Protocol):
    _description: Any

class Runtime(Protocol):
    def stats(self) -> Any: ...

Values: TypeAlias = ArrayLike | Expression
Numbers: TypeAlias = NDArray[np.integer[Any] | np.floating[Any] | np.bool_]
Axis: TypeAlias = SupportsIndex | Sequence[SupportsIndex] | None
Scalar: TypeAlias = float | np.generic | NDArray[Any] | None
Op: TypeAlias = str | Reducer
Element = TypeVar("Element", bound=np.generic)

class Options(TypedDict, total=False):
    weights: ArrayLike | None
    min_count: SupportsIndex | None
    fill: Scalar
    threads: SupportsIndex | None
    runtime: Runtime | None
'''

OPTIONS = {"weights", "min_count", "fill", "threads", "runtime"}
ANNOTATIONS = {
    "a": "Values",
    "op": "Op | Sequence[Op]",
    "q": "ArrayLike | None",
    "axis": "Axis",
    "dtype": "DTypeLike | None",
    "out": "NDArray[Any] | None",
    "ddof": "float",
    "overwrite_input": "bool",
    "method": "str",
    "keepdims": "bool",
    "initial": "Scalar",
    "where": "ArrayLike",
    "mean": "ArrayLike | None",
    "correction": "float | None",
    "parameters": "ArrayLike",
    "groups": "GroupMethods | None",
    "windows": "WindowMethods | None",
}
# For each kind of result: the arrays for which the type of its elements is known, and that type.
ELEMENTS = {
    "total": ("Numbers", "np.number[Any]"),
    "real": ("Numbers", "np.floating[Any]"),
    "same": ("NDArray[Element]", "Element"),
    "difference": ("Numbers", "np.number[Any]"),
    "index": ("NDArray[Any]", "np.int64"),
    "truth": ("NDArray[Any]", "np.bool_"),
}


def wrapped(text: str, indent: str) -> str:
    """Breaks lines only after commas."""
    glued = text.replace(" ", "\0").replace(",\0", ", ")
    lines = textwrap.wrap(glued, 100, initial_indent=indent, subsequent_indent=indent + " " * 8)
    return "\n".join(lines).replace("\0", " ")


def parameters_of(
    function: Callable[..., object], only: set[str] | None = None, **annotations: str
) -> str:
    """All of the parameters, or `only` some. Those after one that is left out need their names."""
    parts = []
    by_name = False
    for name, parameter in inspect.signature(function).parameters.items():
        if name == "self":
            parts.append(name)
        elif name in OPTIONS or (only is not None and name not in only):
            by_name = True
        else:
            if (by_name or parameter.kind is parameter.KEYWORD_ONLY) and "*" not in parts:
                parts.append("*")
            default = "" if parameter.default is parameter.empty else " = ..."
            parts.append(f"{name}: {(ANNOTATIONS | annotations)[name]}{default}")
    return ", ".join([*parts, "**options: Unpack[Options]"])


def overloads(
    name: str, function: Callable[..., object], is_method: bool
) -> Iterator[tuple[str, str]]:
    """The call whose type of result is known, and then any call."""
    if name == "reduce":
        yield parameters_of(function, op="list[Any] | tuple[Op, ...]"), "tuple[Any, ...]"
    else:
        values, element = ELEMENTS[operation(name).yields]
        if is_method:
            known = parameters_of(function, {"a", "q", "axis", "ddof"}, a=values)
            yield known, f"NDArray[{element}]"
        else:
            yield parameters_of(function, {"a", "q", "ddof"}, a=values, q="float"), element
    yield parameters_of(function), "Any"


def definitions(owner: object, indent: str) -> str:
    """A form that skips NaN is another name for its plain form, if their types are the same."""
    types = {
        name: list(overloads(name, getattr(owner, name), is_method=bool(indent)))
        for name in sorted(_core.__all__)
    }
    lines, aliases = [], []
    for name, own in types.items():
        plain = name if name == "reduce" else operation(name).plain
        if plain != name and types[plain] == own:
            aliases.append(f"{indent}{name} = {plain}")
            continue
        for parameters, result in own:
            lines.append(f"{indent}@overload")
            lines.append(wrapped(f"def {name}({parameters}) -> {result}: ...", indent))
    return "\n".join([*lines, "", *aliases])


def stubs() -> str:
    names = ", ".join(f'"{name}"' for name in sorted(_core.__all__))
    parts = [HEADER, wrapped(f"__all__ = [{names}]", "") + "\n", definitions(_core, "") + "\n"]
    written: dict[str, str] = {}
    for name in sorted(name for name in vars(_core) if name.endswith("Methods")):
        body = definitions(getattr(_core, name), "    ")
        same = written.setdefault(body, name)
        parts.append(f"class {name}:\n{body}\n" if same == name else f"{name} = {same}\n")
    return "\n".join(parts)


if __name__ == "__main__":
    STUBS.write_text(stubs())
