"""The lines of an identity that hold for the whole process: versions, CPU and configuration."""

from __future__ import annotations

import functools
import hashlib
import importlib.util
import re
import sys

import llvmlite.binding
import numba
import numpy as np
from numba.core import config
from numba.core.registry import cpu_target

from . import conversions

# Any other setting counts, so that one which a later Numba adds is not overlooked.
_NO_EFFECT_ON_CODE = re.compile(
    r".*CUDA.*|CACHE_.*|DEBUG_CACHE|THREADING_LAYER.*|NUMBA_(DEFAULT_)?NUM_THREADS|GDB_BINARY"
    r"|COLOR_SCHEME|SHOW_HELP|FULL_TRACEBACKS|DEVELOPER_MODE|HIGHLIGHT_DUMPS|CHROME_TRACE"
    r"|DISABLE_PERFORMANCE_WARNINGS|FUNCTION_CACHE_SIZE|CPU_FEATURES|PYVERSION|_.*"
)
_SHOWS_WORK = re.compile(
    r"DUMP_.*|ANNOTATE|HTML|TRACE|PARALLEL_DIAGNOSTICS|LLVM_PASS_TIMINGS|JIT_COVERAGE"
    r"|DEBUG(_JIT|_FRONTEND|_TYPEINFER|_ARRAY_OPT|_ARRAY_OPT_STATS|_INLINE_CLOSURE|_PRINT_.*)?"
)


@functools.lru_cache(1)
def _sort_settings(names: tuple[str, ...]) -> tuple[list[str], list[str]]:
    relevant = sorted(n for n in names if n.isupper() and not _NO_EFFECT_ON_CODE.fullmatch(n))
    showing = [name for name in relevant if _SHOWS_WORK.fullmatch(name)]
    return [name for name in relevant if name not in showing], showing


def settings() -> str:
    shaping, _ = _sort_settings(tuple(vars(config)))
    return sys.intern("".join(f"numba.config.{n} = {getattr(config, n)!r}\n" for n in shaping))


def setting_that_shows_work() -> str | None:
    """The name of a setting that asks for output which only a compile gives."""
    _, showing = _sort_settings(tuple(vars(config)))
    return next((n for n in showing if getattr(config, n) not in (0, None, "", "none")), None)


@functools.cache
def platform() -> str:
    triple, cpu, features = cpu_target.target_context.codegen().magic_tuple()
    facts = {
        "Python": ".".join(map(str, sys.version_info[:3])) + sys.abiflags,
        "Python's -O": sys.flags.optimize,
        "Python's hash": sys.hash_info.algorithm,
        "Numba": numba.__version__,
        "NumPy": np.__version__,
        # Without it `np.convolve` compiles to other code, and a call of BLAS ends the process.
        "SciPy": "installed" if importlib.util.find_spec("scipy") else "absent",
        "llvmlite": llvmlite.__version__,
        "LLVM": ".".join(map(str, llvmlite.binding.llvm_version_info)),
        "conversions of numbers": conversions.of_built_in_types(),  # Later ones are extensions.
        "system": triple,
        "CPU": cpu,
        "CPU features": features and hashlib.sha256(features.encode()).hexdigest()[:32],
    }
    return "".join(f"{name} = {value}\n" for name, value in facts.items())
