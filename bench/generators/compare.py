"""Builds the workloads of generated.py with gcc and with kernkeep-cc, and prints a Markdown table.

Each contender has a process of its own, and they take turns. A figure is the best of its rounds.
"""

import argparse
import math
import multiprocessing
import os
import shlex
import shutil
import subprocess
import tempfile
import time
import timeit
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import geometric_mean

import numpy as np
from generated import WORKLOADS, Run
from numpy.typing import NDArray

LABELS = {
    "devito": "Devito, acoustic wave",
    "devito-openmp": "Devito, with OpenMP",
    "pystencils": "pystencils, heat",
    "ffcx-tetrahedra": "FFCx, P3 Poisson, tetrahedra",
    "ffcx-triangles": "FFCx, P3 Poisson, triangles",
    "eigen": "Eigen, matrix products",
    "blas": "Calls to BLAS",
    "libm": "`exp(x) * sin(x)`, `-ffast-math`",
}
RUN_SECONDS = 3
COMPILE_ROUNDS = 2
# LLVM's OpenMP threads spin for 0.2 s after their work, which would slow the other contender.
OPENMP_PAUSE = 0.25

# It keeps the last command that built something, so that this can be timed alone.
RECORDER = """#!/bin/sh
case " $* " in *" -shared "*) printf '%s\\0' {compiler} "$@" >{record} ;; esac
exec {compiler} "$@"
"""

runs: dict[str, Run] = {}


def enter(folder: Path, variables: dict[str, str]) -> None:
    os.chdir(folder)
    os.environ.update(variables)


def prepare(name: str) -> NDArray[np.floating]:
    runs[name] = WORKLOADS[name]()
    return runs[name]()


def time_run(name: str) -> float:
    # One processor of a shared machine can be far slower than another, so both use the first.
    allowed = os.sched_getaffinity(0)
    if "openmp" not in name:
        os.sched_setaffinity(0, [min(allowed)])
    seconds = min(timeit.repeat(runs[name], number=1, repeat=2))
    os.sched_setaffinity(0, allowed)
    return seconds


class Contender:
    def __init__(self, folder: Path, cc: str, cxx: str) -> None:
        folder.mkdir()
        self.folder = folder
        self.variables = {
            "TMPDIR": str(folder),
            "KERNKEEP_CACHE_DIR": str(folder / "cache"),
            "DEVITO_LOGGING": "WARNING",
        }
        for variable, compiler in (("CC", cc), ("CXX", cxx)):
            script, record = folder / variable, shlex.quote(str(folder / "command"))
            script.write_text(RECORDER.format(compiler=shlex.quote(compiler), record=record))
            script.chmod(0o755)
            self.variables[variable] = str(script)
        context = multiprocessing.get_context("spawn")
        self.process = ProcessPoolExecutor(1, context, enter, (folder, self.variables))

    def time_compile(self, cold: bool) -> float:
        words = (self.folder / "command").read_text().split("\0")[:-1]
        words[words.index("-o") + 1] = "again.so"  # The first is loaded.
        if cold:
            shutil.rmtree(self.folder / "cache", ignore_errors=True)
        start = time.perf_counter()
        subprocess.check_call(words, cwd=self.folder, env=os.environ | self.variables)
        return time.perf_counter() - start


def measure(name: str, contenders: list[Contender]) -> tuple[list[float], list[float], float]:
    """Each contender's seconds to run and to compile, and the last one's for a cache hit."""
    results = [contender.process.submit(prepare, name) for contender in contenders]
    expected, actual = (result.result() for result in results)
    np.testing.assert_allclose(actual, expected, atol=1e-4 * np.abs(expected).max())

    run, compile = [math.inf] * 2, [math.inf] * 2
    end = time.monotonic() + RUN_SECONDS
    while time.monotonic() < end:
        for i, contender in enumerate(contenders):
            run[i] = min(run[i], contender.process.submit(time_run, name).result())
            time.sleep(OPENMP_PAUSE if "openmp" in name else 0)
    for _ in range(COMPILE_ROUNDS):
        for i, contender in enumerate(contenders):
            compile[i] = min(compile[i], contender.time_compile(cold=True))
    return run, compile, min(contenders[-1].time_compile(cold=False) for _ in range(3))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the folder of kernkeep-cc")
    parser.add_argument("--only", nargs="+", choices=LABELS, default=list(LABELS))
    arguments = parser.parse_args()
    ours = arguments.programs.resolve()

    columns = ["Kernel", "Run with gcc, ms", "kernkeep", "Ratio"]
    columns += ["Compile with gcc, ms", "kernkeep", "Ratio", "Cache hit, ms"]
    print("|", " | ".join(columns), "|\n|" + " --- |" * len(columns))
    run_ratios, compile_ratios = [], []
    with tempfile.TemporaryDirectory() as scratch:
        contenders = [
            Contender(Path(scratch, "gcc"), "gcc", "g++"),
            Contender(Path(scratch, "kernkeep"), f"{ours}/kernkeep-cc", f"{ours}/kernkeep-c++"),
        ]
        for name in arguments.only:
            run, compile, hit = measure(name, contenders)
            run_ratios.append(run[1] / run[0])
            compile_ratios.append(compile[1] / compile[0])
            cells = [LABELS[name], *(f"{1e3 * t:.2f}" for t in run), f"{run_ratios[-1]:.2f}"]
            cells += [*(f"{1e3 * t:,.0f}" for t in compile), f"{compile_ratios[-1]:.2f}"]
            print("|", " | ".join(cells), f"| {1e3 * hit:.0f} |", flush=True)
        for contender in contenders:
            contender.process.shutdown()
    run_mean, compile_mean = geometric_mean(run_ratios), geometric_mean(compile_ratios)
    print(f"| Geometric mean | | | {run_mean:.2f} | | | {compile_mean:.2f} | |")


if __name__ == "__main__":
    main()
