"""KERNKEEP_VERIFY: compares stored code with that of a fresh compile."""

from __future__ import annotations

import collections
import os
import re

import llvmlite.binding as llvm

_NAME = re.compile(r'([%@])("[^"]*"|[-\w$.]+)')
_LABEL = re.compile(r'^("[^"]*"|[-\w$.]+):.*', re.MULTILINE)
_NUMBERING = re.compile(r", ![\w.]+ !\d+| ![\w.]+ !\d+| #\d+")
# Pickles hold paths and line numbers, and the messages hold symbols.
_VARYING_DATA = re.compile(r'@"?\.const\.(pickle|missing Env|.*_ZN|<numba|.* at 0x)')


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

    code = _NUMBERING.sub("", _LABEL.sub(r"%\1:", text))
    return [line for line in _NAME.sub(rename, code).splitlines() if not line.startswith(";")]


def _parts(bitcode: bytes) -> collections.Counter[tuple[str, ...]]:
    module = llvm.parse_bitcode(bitcode)
    imports = {function.name for function in module.functions if function.is_declaration}
    parts = [str(function) for function in module.functions if not function.is_declaration]
    parts += [text for text in map(str, module.global_variables) if not _VARYING_DATA.match(text)]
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
