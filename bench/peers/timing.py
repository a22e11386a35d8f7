"""How the comparisons measure: in turns, and with everyone held to one level of the CPU."""

import os
import sys
import time
import timeit
from collections.abc import Callable, Hashable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

Name = TypeVar("Name", bound=Hashable)

# What each library must be told to use no more than AVX2. bottleneck and SciPy are built for less.
AVX2_ALONE = {
    "KERNKEEP_TARGET": "x86-64-v3",
    "NUMBA_CPU_NAME": "x86-64-v3",
    "NUMBA_CPU_FEATURES": "",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
}


class Entrant(NamedTuple):
    job: Callable[[], Any]
    prepare: Callable[[], Any] = lambda: None  # Before each of its turns.


def best_times(entrants: Mapping[Name, Entrant], budget: float) -> dict[Name, float]:
    """The best seconds for one call of each, with about `budget` seconds for each.

    They take turns, so that all meet the same machine: on a shared one, speed drifts by more than
    the margins that matter. Each gets three turns or more, unless one call takes over a second.
    """
    best, spent, calls = {}, {}, {}
    for name, entrant in entrants.items():
        entrant.prepare()
        best[name] = spent[name] = timeit.timeit(entrant.job, number=1)
        calls[name] = max(1, int(1e-3 / best[name]))
    turns = 0
    while waiting := [n for n in entrants if best[n] < 1 and (turns < 3 or spent[n] < budget)]:
        for name in waiting:
            entrants[name].prepare()
            # The threads of the one before may still be polling for work.
            time.sleep(2e-3)
            # What the one before left in the caches matters only to a short call.
            repeat = 3 if best[name] < 0.05 else 1
            samples = timeit.repeat(entrants[name].job, number=calls[name], repeat=repeat)
            best[name] = min(best[name], min(samples) / calls[name])
            spent[name] += sum(samples)
        turns += 1
    return best


def hold_to_avx2() -> None:
    """Starts this program again with AVX2 alone, if need be, and checks each library."""
    has_more = "avx512f" in Path("/proc/cpuinfo").read_text()
    if has_more and not AVX2_ALONE.items() <= os.environ.items():
        os.execve(sys.executable, sys.orig_argv, os.environ | AVX2_ALONE)

    import numba as nb
    from numpy.lib.introspect import opt_func_info

    double = nb.njit("f8[::1](f8[::1])")(lambda x: x + x)
    code = "".join(double.inspect_asm().values())
    chosen = {loop["current"] for loops in opt_func_info().values() for loop in loops.values()}
    beyond = {
        "kernkeep": kernkeep_target() != "x86-64-v3",
        "Numba": "zmm" in code or "ymm" not in code,
        "NumPy": any("AVX512" in level or "V4" in level for level in chosen),
    }
    if names := [name for name, wrong in beyond.items() if wrong]:
        raise SystemExit(f"these do not run at x86-64-v3: {', '.join(names)}")


def kernkeep_target() -> str:
    """The Target that kernkeep compiles for, as a kernel itself sees it."""
    import ctypes

    import kernkeep as kk

    source = """
    int level(void) {
    #if defined(__AVX512F__)
      return 4;
    #elif defined(__AVX2__)
      return 3;
    #else
      return 0;
    #endif
    }"""
    level = ctypes.CFUNCTYPE(ctypes.c_int)(kk.compile(source, "level", language="c").address)()
    return f"x86-64-v{level}" if level else "baseline"
