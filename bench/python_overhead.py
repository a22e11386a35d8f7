"""What the Python package costs beside NumPy alone: start-up time, memory, and small calls.

Run it with a Python that can import kernkeep and bottleneck. docs/performance.md has the results.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import timeit

import bottleneck as bn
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
# A call on eight values, whom it is compared with, and the most that the ratio should be.
SMALL_CALLS = (
    ("nansum(x)", bn, 2),
    ("nanmean(x)", bn, 2),
    ("nanmax(x)", bn, 2),
    ("nanstd(x, ddof=1)", bn, 2),
    ("nansum(m, axis=0)", bn, 2),
    ("median(x)", bn, 2),
    ("sum(x)", np, 0.5),
    ("sum(m, axis=0, out=out)", np, 0.5),
    ("sum(x, where=mask)", np, 0.5),
    ("sum(x, initial=0)", np, 0.5),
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
    x = np.arange(8.0)
    arrays = {"x": x, "m": x.reshape(2, 4), "out": np.zeros(4), "mask": x > 2}
    for call, peer, target in SMALL_CALLS:
        timers = [timeit.Timer(f"lib.{call}", globals={"lib": lib, **arrays}) for lib in (kk, peer)]
        # In turns, so that both meet the same machine.
        rounds = [[1e6 * timer.timeit(1000) for timer in timers] for _ in range(20 * repeat)]
        ours, theirs = map(min, zip(*rounds, strict=True))
        ratio = f"{ours / theirs:.2f} of {peer.__name__}'s {theirs:.0f}"
        missed = ", missed" if ours > target * theirs else ""
        print(f"{call:30}{ours:7.0f} ns   {ratio}  (target {target}{missed})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeat", type=int, default=10, help="runs of which the best is kept")
    repeat = parser.parse_args().repeat
    start_up(repeat)
    small_calls(repeat)


if __name__ == "__main__":
    main()
