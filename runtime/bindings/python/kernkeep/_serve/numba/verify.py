"""KERNKEEP_VERIFY: compares stored code with that of a fresh compile."""

from __future__ import annotations

import collections
import os
import re

import llvmlite.binding as llvm

_NAME = re.compile(r'([%@])("[^"]*"|[-\w$.]+)')
_LABEL = re.compile(r'^("[^"]*"|[-\w$.]+):.*', re.MULTILINE)
_NUMBERING = re.compile(r", ![\w.]+ !\d+| ![\w.]+ !\d+| #\d+")
# Before LLVM 15, each use of a constant text repeats its length.
_TYPED_POINTER = re.compile(r"(\[\d+ x i8\], )?\[\d+ x i8\]\* (?=@)")
# Pickles hold paths and line numbers, and the messages hold symbols.
_VARYING_DATA = re.compile(r'@"?\.const\.(pickle|missing Env|.*_ZN|<numba|.* at 0x)')
_PICKLE = re.compile(r'@"?\.const\.pickledata[^=]*=[a-z_ ]*\[(\d+) x i8\]')
_STORED_NUMBER = re.compile(r"store i32 (\d+)")


def is_wanted() -> bool:
    value = os.environ.get("KERNKEEP_VERIFY", "").strip(" \t\r\n'\"").lower()
    if value not in ("", "0", "off", "false", "no", "1", "on", "true", "yes"):
        raise ValueError(f"KERNKEEP_VERIFY must be 0 or 1, not {value!r}")
    return value in ("1", "on", "true", "yes")


def _instructions(text: str, imports: set[str]) -> list[str]:
    """With the names numbered in the order of their first use."""
    numbers: dict[str, int] = {}

    def rename(match: re.Match[str]) -> str:
        if match[1] == "@" and match[2] in imports:
            return match[0]
        return f"{match[1]}{numbers.setdefault(match[0], len(numbers))}"

    code = _NUMBERING.sub("", _LABEL.sub(r"%\1:", _TYPED_POINTER.sub("", text)))
    return [line for line in _NAME.sub(rename, code).splitlines() if not line.startswith(";")]


def _without_sizes_of_pickles(code: str, variables: list[str]) -> str:
    """An exception with values of the run stores the size of its pickle."""
    sizes = {match[1] for match in map(_PICKLE.match, variables) if match}
    return _STORED_NUMBER.sub(lambda match: "store" if match[1] in sizes else match[0], code)


def _parts(bitcode: bytes) -> collections.Counter[tuple[str, ...]]:
    module = llvm.parse_bitcode(bitcode)
    imports = {function.name for function in module.functions if function.is_declaration}
    variables = [str(variable) for variable in module.global_variables]
    functions = [str(function) for function in module.functions if not function.is_declaration]
    parts = [_without_sizes_of_pickles(code, variables) for code in functions]
    parts += [text for text in variables if not _VARYING_DATA.match(text)]
    return collections.Counter(tuple(_instructions(part, imports)) for part in parts)


def difference(stored: bytes, fresh: bytes) -> str | None:
    """The first instruction or constant that differs between two modules of bitcode."""
    before, after = _parts(stored), _parts(fresh)
    if before == after:
        return None
    old, new = (min(parts, key=len, default=()) for parts in (before - after, after - before))
    lines = zip((*old, "(nothing)"), (*new, "(nothing)"), strict=False)
    was, now = next(pair for pair in lines if pair[0] != pair[1])
    return f"{was.strip()[:200]!r} is now {now.strip()[:200]!r}"
