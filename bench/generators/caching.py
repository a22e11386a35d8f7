"""Times misses and hits of kernkeep-wrap and kernkeep-cc beside ccache and the bare compiler.

They take turns, and a figure is the median of its rounds, in milliseconds.
"""

import argparse
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

HERE = Path(__file__).resolve().parent
DEVITO_OPTIONS = "-O3 -g -fPIC -Wall -std=c99 -march=native -Wno-unused-variable -ffast-math"
HIT_ROUNDS = 5  # For each round of misses.


def write_devito_source(path: Path) -> None:
    import devito

    u = devito.TimeFunction(name="u", grid=devito.Grid((96, 96, 96)), time_order=2, space_order=8)
    step = devito.Eq(u.forward, devito.solve(u.dt2 - u.laplace, u.forward))
    path.write_text(str(devito.Operator(step)))


def seconds_of(command: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, stderr=subprocess.DEVNULL)
    return time.perf_counter() - start


def measure(programs: Path, words: list[str], rounds: int) -> list[float]:
    """The bare compiler, and then a miss and a hit of each of the others."""
    is_c = any(word.endswith(".c") for word in words)
    compiler = "gcc" if is_c else "g++"
    caches = [
        ["ccache", compiler],
        [f"{programs}/kernkeep-wrap", compiler],
        [f"{programs}/kernkeep-{'cc' if is_c else 'c++'}"],
    ]
    times: list[list[float]] = [[] for _ in range(1 + 2 * len(caches))]
    for _ in range(rounds):
        shutil.rmtree("caches", ignore_errors=True)
        times[0].append(seconds_of([compiler, *words]))
        for i, cache in enumerate(caches):
            times[1 + 2 * i].append(seconds_of(cache + words))
        for _ in range(HIT_ROUNDS):
            for i, cache in enumerate(caches):
                times[2 + 2 * i].append(seconds_of(cache + words))
    return [median(each) for each in times]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the folder of kernkeep-wrap")
    programs = parser.parse_args().programs.resolve()
    builds = [
        ("`exp` and `sin`, `-c`", ["-O3", "-c", f"{HERE}/libm.c"], 9),
        ("Devito, `-c`", [*DEVITO_OPTIONS.split(), "-c", "devito.c"], 5),
        ("Devito, `-shared`", [*DEVITO_OPTIONS.split(), "-shared", "devito.c", "-lm"], 5),
        ("Boost.Math, `-c`", ["-O2", "-c", f"{HERE}/boost_math.cpp"], 3),
    ]
    columns = ["Build", "gcc", "ccache, miss", "Hit", "`kernkeep-wrap`, miss", "Hit"]
    columns += ["`kernkeep-cc`, miss", "Hit"]
    print("|", " | ".join(columns), "|\n|" + " --- |" * len(columns))
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        write_devito_source(Path("devito.c"))
        os.environ["KERNKEEP_CACHE_DIR"] = f"{scratch}/caches/kernkeep"
        os.environ["CCACHE_DIR"] = f"{scratch}/caches/ccache"
        os.environ["CCACHE_NODIRECT"] = "1"  # It then runs the preprocessor, as we do.
        for label, words, rounds in builds:
            cells = (f"{1e3 * seconds:,.1f}" for seconds in measure(programs, words, rounds))
            print("|", label, "|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
