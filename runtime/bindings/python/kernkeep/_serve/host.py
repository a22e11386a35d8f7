"""What several adapters need to know of this machine and process, and to tell its compilers."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import os
import re
import sys
import threading
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Iterator

# Equal processors differ in these with their kernel, microcode and firmware. No compiler uses them.
_NOT_INSTRUCTIONS = re.compile(
    r".*(ibrs|ibpb|stibp|ssbd|tsc|hwp|ept).*|md_clear|flush_l1d|arch_capabilities|pti|hypervisor"
    r"|invpcid_single|vmx|svm|smx|ht|x2apic|user_shstk|ibt|split_lock_detect|bus_lock_detect"
)
_NESTED = "KERNKEEP_WRAPPED"  # As tools/command/wrap/child.hpp names it.

_lock = threading.Lock()
_unwrapped_builds = 0


@functools.cache
def processor() -> str:
    """A line of an identity that differs where code built for this machine might not run."""
    words = []
    with open("/proc/cpuinfo") as lines:
        for line in iter(lines.readline, "\n"):
            if not line:
                break
            name, _, value = line.partition(":")
            if name.strip() in ("flags", "Features", "CPU part", "cpu", "isa"):
                words += [word for word in value.split() if not _NOT_INSTRUCTIONS.fullmatch(word)]
    digest = hashlib.sha256(" ".join(sorted(words)).encode()).hexdigest()[:32]
    return f"CPU = {os.uname().machine} {digest}\n"


@contextlib.contextmanager
def without_wrapper() -> Iterator[None]:
    """Has kernkeep-wrap stand aside for a build that an adapter keeps, so that it counts once."""
    global _unwrapped_builds
    with _lock:
        is_ours = _unwrapped_builds > 0 or _NESTED not in os.environ
        if is_ours:
            _unwrapped_builds += 1
            os.environ[_NESTED] = "1"
    try:
        yield
    finally:
        with _lock:
            _unwrapped_builds -= is_ours
            if is_ours and not _unwrapped_builds:
                os.environ.pop(_NESTED, None)


def is_triton_overridden() -> bool:
    """Whether Triton has been told to compile what its keys do not show."""
    if knobs := sys.modules.get("triton.knobs"):
        return bool(knobs.compilation.override or knobs.compilation.always_compile)
    return "1" in map(os.environ.get, ("TRITON_KERNEL_OVERRIDE", "TRITON_ALWAYS_COMPILE"))
