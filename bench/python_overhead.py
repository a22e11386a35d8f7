"""What the Python package costs beside NumPy alone: start-up time, memory, and one small call.

Run it with a Python that can import kernkeep. docs/python.md has the results.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import timeit

import kernkeep as kk
import numpy as np

OPS = ("mean", "sum", "min", "max", "ptp", "std", "var", "median", "percentile")
PROGRAM = """
import time
import numpy as np
x = np.arange(64.0)
start = time.perf_counter()
{work}
seconds = time.perf_counter() - start
status = open("/proc/self/status").read().split()
print(1e3 * seconds, int(status[status.index("VmHWM:") + 1]) / 1024)
"""
NINE_KERNELS = "import kernkeep as kk\n" + "\n".join(
    f"kk.{op}(x{', 90.0' if op == 'percentile' else ''})" for op in OPS
)


def launch(work: str, scratch: str) -> tuple[float, float]:
    """Milliseconds for `work` in a fresh process that has imported NumPy, and its peak MiB."""
    env = os.environ | {
        "KERNKEEP_CACHE_DIR": f"{scratch}/kernels",
        "PYTHONPYCACHEPREFIX": f"{scratch}/bytecode",  # As pip leaves it: compiled.
        "PYTHONDONTWRITEBYTECODE": "",
    }
    output = subprocess.check_output([sys.executable, "-c", PROGRAM.format(work=work)], env=env)
    milliseconds, mebibytes = map(float, output.split())
    return milliseconds, mebibytes


def start_up(repeat: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        launch(NINE_KERNELS, scratch)
        warm = [launch(NINE_KERNELS, scratch) for _ in range(repeat)]
        alone = [launch("", scratch) for _ in range(repeat)]
    milliseconds = min(run[0] for run in warm)
    mebibytes = min(run[1] for run in warm) - min(run[1] for run in alone)
    print(f"import and nine warm kernels  {milliseconds:7.1f} ms   (target 20)")
    print(f"                              {mebibytes:7.1f} MiB  (target 15)")


def small_calls(repeat: int) -> None:
    for call in ("sum(x)", "sum(x, axis=0)", "std(x)", "median(x)", "sum(x, initial=0)"):
        timers = [
            timeit.Timer(f"lib.{call}", globals={"lib": lib, "x": np.arange(8.0)})
            for lib in (kk, np)
        ]
        # In turns, so that both meet the same machine.
        rounds = [[1e6 * timer.timeit(1000) for timer in timers] for _ in range(5 * repeat)]
        ours, numpys = map(min, zip(*rounds, strict=True))
        target = "  (target 0.5)" if call == "sum(x)" else ""
        print(f"{call:30}{ours:7.0f} ns   {ours / numpys:.2f} of NumPy's {numpys:.0f}{target}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeat", type=int, default=10, help="runs of which the best is kept")
    repeat = parser.parse_args().repeat
    start_up(repeat)
    small_calls(repeat)


if __name__ == "__main__":
    main()
