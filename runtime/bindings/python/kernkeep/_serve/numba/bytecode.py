"""What a code object does and reads, apart from its file, its lines and its docstring."""

from __future__ import annotations

import dis
import hashlib
import itertools
import types
import weakref
from typing import Any, Literal, NamedTuple

from .refusal import Reason, RefusedError

_KINDS: dict[str, Literal["global", "cell"]] = {
    "LOAD_GLOBAL": "global",
    "LOAD_NAME": "global",
    "LOAD_FROM_DICT_OR_GLOBALS": "global",
    "LOAD_DEREF": "cell",
    "LOAD_CLASSDEREF": "cell",
    "LOAD_FROM_DICT_OR_DEREF": "cell",
}
_PLAIN = (type(None), type(...), bool, int, float, complex, str, bytes, slice)


class Read(NamedTuple):
    kind: Literal["global", "cell", "import"]
    name: str
    attributes: tuple[str, ...]
    """Those taken from it at once: `a.b.c` has two."""
    in_result: bool = False
    """It is read by an inner function that is returned and has no other use."""


class Summary(NamedTuple):
    digest: str
    reads: tuple[Read, ...]
    functions: frozenset[tuple[str, int]]
    """The name and first line of the code and of all code inside it."""
    names: frozenset[str]
    """All that it may take as an attribute, apart from those of a function that it only returns."""


_summaries: weakref.WeakKeyDictionary[types.CodeType, Summary] = weakref.WeakKeyDictionary()


def _constant(value: Any) -> str:
    if isinstance(value, types.CodeType):
        return summarise(value).digest
    if type(value) is tuple:
        return f"({','.join(map(_constant, value))})"
    if type(value) is frozenset:
        return f"{{{','.join(sorted(map(_constant, value)))}}}"
    if type(value) not in _PLAIN:
        raise RefusedError(Reason.UNDESCRIBABLE, f"a {type(value).__name__} in the bytecode")
    return repr(value)


def _digest(code: types.CodeType, steps: list[dis.Instruction]) -> str:
    facts = [
        code.co_name,
        code.co_argcount,
        code.co_posonlyargcount,
        code.co_kwonlyargcount,
        code.co_flags & 0xFFF,  # The rest tell of `from __future__` and of a docstring.
        code.co_varnames,
        code.co_cellvars,
        code.co_freevars,
        code.co_names,
        getattr(code, "co_exceptiontable", b""),
    ]
    for step in steps:
        is_constant = step.opcode in dis.hasconst
        argument = _constant(code.co_consts[step.arg or 0]) if is_constant else step.arg
        facts.append((step.offset, step.opname, argument))
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:32]


def _locals_of(step: dis.Instruction) -> tuple[str, ...]:
    """From Python 3.13 on, one instruction may name two."""
    return step.argval if isinstance(step.argval, tuple) else (step.argval,)


def _is_only_returned(steps: list[dis.Instruction], position: int) -> bool:
    """Whether the function made from the code at `position` is never called here."""
    making = ("LOAD_CONST", "MAKE_FUNCTION", "SET_FUNCTION_ATTRIBUTE")
    use = next(step for step in steps[position:] if step.opname not in making)
    if use.opname != "STORE_FAST":
        return use.opname == "RETURN_VALUE"
    return all(
        after.opname == "RETURN_VALUE" and step.argval == use.argval
        for step, after in itertools.pairwise(steps)
        if "LOAD_FAST" in step.opname and use.argval in _locals_of(step)
    )


def _attributes_after(steps: list[dis.Instruction], position: int) -> tuple[str, ...]:
    end = position + 1
    while steps[end].opname in ("LOAD_ATTR", "LOAD_METHOD"):
        end += 1
    return tuple(step.argval for step in steps[position + 1 : end])


def _attributes_of_local(steps: list[dis.Instruction], name: str) -> list[tuple[str, ...]]:
    return [
        _attributes_after(steps, position)
        for position, step in enumerate(steps)
        if "LOAD_FAST" in step.opname and _locals_of(step)[-1] == name
    ]


def summarise(code: types.CodeType) -> Summary:
    if known := _summaries.get(code):
        return known
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    reads: list[Read] = []
    functions = {(code.co_name, code.co_firstlineno)}
    constants = (step.argval for step in steps if step.opcode in dis.hasconst)
    mentioned = {*code.co_names, *(text for text in constants if isinstance(text, str))}
    for position, step in enumerate(steps):
        if kind := _KINDS.get(step.opname):
            reads.append(Read(kind, step.argval, _attributes_after(steps, position)))
        elif step.opname == "IMPORT_NAME":
            level, names = steps[position - 2].argval, steps[position - 1].argval
            module = "." * level + step.argval
            reads += [Read("import", module, (name,)) for name in names or ()]
            if not names:  # `import a.b` gives the code both.
                package = module.partition(".")[0]
                reads += [Read("import", module, ()), Read("import", package, ())]
                if steps[position + 1].opname.startswith("STORE_FAST"):
                    taken = _attributes_of_local(steps, _locals_of(steps[position + 1])[0])
                    reads += [Read("import", package, attributes) for attributes in taken]
        elif isinstance(step.argval, types.CodeType):
            inner = summarise(step.argval)
            in_result = _is_only_returned(steps, position)
            reads += [read._replace(in_result=in_result) for read in inner.reads]
            functions |= inner.functions
            mentioned.update(() if in_result else inner.names)
    outside = (read for read in reads if read.kind != "cell" or read.name in code.co_freevars)
    summary = Summary(
        _digest(code, steps),
        tuple(dict.fromkeys(outside)),
        frozenset(functions),
        frozenset(mentioned),
    )
    _summaries[code] = summary
    return summary
