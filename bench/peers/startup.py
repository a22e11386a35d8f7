"""Measures start-up cost, cache traffic and per-call overhead in fresh processes.

Each scenario computes nine reductions on a tiny input. "cold" starts
with an empty kernel cache and "warm" reuses what the cold runs left. Times are
milliseconds from the run with the soonest results: "import" covers NumPy and
the library, "first" covers defining the kernels and calling each once, "wall"
is the whole process. The scenarios take turns. Linux only; the syscall count needs strace.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
import timeit
from collections import Counter
from pathlib import Path
from typing import Any

OPS = ("mean", "sum", "min", "max", "ptp", "std", "var", "median", "percentile")
NAN_OPS = ("mean", "sum", "min", "max", "argmin", "argmax", "std", "var", "median")
HARNESS = """
import time
t0 = time.perf_counter()
import numpy as np
{imports}
t1 = time.perf_counter()
x, off, ix = np.arange(64.0), np.arange(0, 257, 4), np.arange(256) % 64
marks = []
{body}
t2 = time.perf_counter()
status = open("/proc/self/status").read().split()
print(t1 - t0, t2 - t1, marks[0] - t1, status[status.index("VmHWM:") + 1])
"""
LOOP = """
    w = np.empty(4)
    for i in range(len(x)):
        for j in range(off[i + 1] - off[i]):
            w[j] = x[ix[off[i] + j]]
        out[i] = {expr}
"""
GUFUNC = (
    '@nb.guvectorize([f"void({{t}}[:], i8[:], i8[:], f8[:])" for t in ("f4", "f8")],'
    ' "(n),(m),(k)->(n)", target="parallel", cache=True)\n'
    "def k_{op}(x, off, ix, out):" + LOOP
)
FACTORY = "def make(f):\n" + "".join(
    f"    {line}\n" for line in GUFUNC.format(op="any", expr="f(w)").splitlines()
)
JAX = "import jax, jax.numpy as jnp"
JAX_CALL = (
    "def k_{op}(x, ix, np=jnp): return jax.vmap(lambda w: {expr})(x[ix])\n"
    "jax.jit(k_{op})(x, ix.reshape(64, 4)).block_until_ready()"
)
# name -> (imports, preamble, code for one reduction, has a disk cache)
SCENARIOS: dict[str, tuple[str, str, str, bool]] = {
    "numpy": ("", "w = x", "{expr}", False),
    "bottleneck": ("import bottleneck as lib", "", "lib.nan{nan_op}(x, axis=0)", False),
    "numbagg": ("import numbagg as lib", "", "lib.nan{nan_op}(x, axis=0)", False),
    "numba njit": (
        "import numba as nb",
        "",
        "@nb.njit(cache=True)\ndef k_{op}(x, off, ix, out):"
        + LOOP
        + "k_{op}(x, off, ix, np.empty(64))",
        True,
    ),
    "numba gufunc": ("import numba as nb", "", GUFUNC + "k_{op}(x, off, ix)", True),
    "numba gufunc closure": (
        "import numba as nb",
        FACTORY + "    return k_any",
        "make(nb.njit(cache=True)(lambda w: {expr}))(x, off, ix)",
        True,
    ),
    "jax default threshold": (JAX, "", JAX_CALL, True),
    "jax": (
        JAX,
        'jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)',
        JAX_CALL,
        True,
    ),
    "kernkeep": ("import kernkeep as kk", "groups = kk.Groups(off, ix)", "groups.{op}(x{q})", True),
}


def write_script(folder: Path, name: str) -> Path:
    """Write the program for one scenario."""
    imports, preamble, template, _ = SCENARIOS[name]
    lines = [preamble]
    for op, nan_op in zip(OPS, NAN_OPS, strict=True):
        q = ", 90.0" if op == "percentile" else ""
        lines.append(template.format(op=op, nan_op=nan_op, expr=f"np.{op}(w{q})", q=q))
        lines.append("marks.append(time.perf_counter())")
    script = folder / "job.py"
    script.write_text(HARNESS.format(imports=imports, body="\n".join(lines)))
    return script


def launch(command: list[str], cache: Path) -> dict[str, float]:
    """Run a scenario once against the given cache directory."""
    names = ("NUMBA_CACHE_DIR", "JAX_COMPILATION_CACHE_DIR", "KERNKEEP_CACHE_DIR")
    env = os.environ | dict.fromkeys(names, str(cache))
    env.pop("PYTHONDONTWRITEBYTECODE", None)  # A build tree has none, where pip would leave some.
    start = time.perf_counter()
    output = subprocess.check_output(command, env=env, text=True)
    wall = time.perf_counter() - start
    imported, first, first_of_all, rss = map(float, output.split())
    files = [f for f in cache.rglob("*") if f.is_file()]
    return {
        "import": imported * 1e3,
        "first": first * 1e3,
        "kernel 1": first_of_all * 1e3,
        "wall": wall * 1e3,
        "RSS MiB": rss / 1024,
        "files": len(files),
        "KiB": sum(f.stat().st_size for f in files) / 1024,
    }


def cache_syscalls(command: list[str], cache: Path) -> dict[str, int]:
    """Count system calls naming the cache directory or a descriptor inside it."""
    log = cache.parent / "strace.log"
    trace = ["strace", "-f", "-y", "-e", "trace=%file,%desc", "-o", str(log)]
    launch(trace + command, cache)
    lines = (x for x in log.read_text().splitlines() if str(cache) in x)
    return dict(Counter(m[1] for x in lines if (m := re.match(r"\d+ +(\w+)\(", x))))


def measure(names: list[str], repeat: int, folder: Path) -> dict[str, Any]:
    """Best cold and warm runs of each scenario; slow runs are not repeated."""
    commands = {}
    for name in names:
        (folder / name).mkdir()
        commands[name] = [sys.executable, str(write_script(folder / name, name))]
    results: dict[str, Any] = {name: {} for name in names}
    for state in ("cold", "warm"):
        runs: dict[str, list[dict[str, float]]] = {
            name: [] for name in names if state == "cold" or SCENARIOS[name][3]
        }
        for _ in range(repeat):
            for name, earlier in runs.items():
                if sum(run["wall"] for run in earlier) < 6e3:
                    if state == "cold":
                        shutil.rmtree(folder / name / "cache", ignore_errors=True)
                    earlier.append(launch(commands[name], folder / name / "cache"))
        for name, all_runs in runs.items():
            results[name][state] = min(all_runs, key=lambda r: r["first"]) | {"runs": len(all_runs)}
    for name in {"numba njit", "numba gufunc", "jax", "kernkeep"}.intersection(names):
        if shutil.which("strace"):
            results[name]["syscalls"] = cache_syscalls(commands[name], folder / name / "cache")
    return results


def call_overhead() -> dict[str, float]:
    """Nanoseconds for one warm reduction of eight float64 values."""
    import bottleneck as bn
    import kernkeep as kk
    import numba as nb
    import numbagg
    import numpy as np

    def parallel_sum(a: Any) -> float:
        total = 0.0
        for i in nb.prange(len(a)):
            total += a[i]
        return total

    def gufunc_sum(a: Any, out: Any) -> None:
        out[0] = a.sum()

    gufunc = ("void(f8[:], f8[:])", "(n)->()")
    calls = {
        "kernkeep.sum": kk.sum,
        "kernkeep.median": kk.median,
        "np.add.reduce": np.add.reduce,
        "np.sum": np.sum,
        "np.mean": np.mean,
        "np.nanmean": np.nanmean,
        "np.median": np.median,
        "bottleneck.nansum": bn.nansum,
        "bottleneck.median": bn.median,
        "numbagg.nansum": numbagg.nansum,
        "numba njit": nb.njit(lambda a: a.sum()),
        "numba njit parallel": nb.njit(parallel=True)(parallel_sum),
        "numba gufunc": nb.guvectorize(*gufunc)(gufunc_sum),
        "numba gufunc parallel": nb.guvectorize(*gufunc, target="parallel")(gufunc_sum),
    }
    timers = {
        name: timeit.Timer("f(x)", globals={"f": f, "x": np.arange(8.0)})
        for name, f in calls.items()
    }
    return {name: min(t.repeat(15, 1000)) * 1e6 for name, t in timers.items()}


def main() -> None:
    """Run every scenario and print the results."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeat", type=int, default=5)
    parser.add_argument("--filter", default="", help="a regular expression on scenario names")
    parser.add_argument("--json", type=Path, help="also write the results here")
    args = parser.parse_args()
    names = list(filter(re.compile(args.filter).search, SCENARIOS))
    with tempfile.TemporaryDirectory() as folder:
        report = measure(names, args.repeat, Path(folder))
    for name, rows in report.items():
        for state, row in rows.items():
            text = "  ".join(f"{k}={v:.{1 if v % 1 else 0}f}" for k, v in row.items())
            print(f"{name:26}{state:9}{text}", flush=True)
    report["call ns"] = call_overhead()
    for name, ns in report["call ns"].items():
        print(f"{name:26}{ns:8.0f} ns per call")
    if args.json:
        args.json.write_text(json.dumps(report, indent=1) + "\n")


if __name__ == "__main__":
    main()
