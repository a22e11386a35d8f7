"""Two races for groups: weights for entries against SciPy, and memory on Dask against flox.

The weights smooth a stack of fields over each node's neighbours on a sphere, as a CSR product does.
Neither the matrix nor the Groups is timed. The memory is the peak of a fresh process that takes the
mean of each calendar month over ten years of daily fields, 2.1 GB in all.
"""

import argparse
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from timing import Entrant, best_times

STACKS = ["sum/f8/24x160000/k7", "sum/f8/24x40000/k30", "sum/f4/24x40000/k30"]
DAILY_FIELDS = (3650, 360, 400)
DAYS_IN_CHUNKS = (30, 100, 365)


def race_weights(workload: str) -> None:
    import kernkeep as kk
    from scipy import sparse
    from workloads import make_case

    case = make_case(workload)
    assert case.mesh
    offsets, indices = case.mesh
    weights = np.random.default_rng(0).random(len(indices)).astype(case.data.dtype)
    matrix = sparse.csr_array((weights, indices, offsets))
    groups = kk.Groups(offsets, indices).weighted(weights)

    by_layer, by_node = case.data, case.data.T.copy()
    races: dict[str, tuple[Callable[[], Any], Callable[[], Any]]] = {
        "layers x nodes": (lambda: groups.sum(by_layer, threads=1), lambda: by_layer @ matrix.T),
        "nodes x layers": (lambda: groups.sum(by_node, 0, threads=1), lambda: matrix @ by_node),
    }
    for layout, (ours, theirs) in races.items():
        np.testing.assert_allclose(ours(), theirs(), rtol=1e-5)
        seconds = best_times({"kernkeep": Entrant(ours), "scipy": Entrant(theirs)}, 0.1)
        name = f"{workload}, {layout}"
        times = ", ".join(f"{who} {1e3 * each:.1f} ms" for who, each in seconds.items())
        print(f"{name:38} {times}, speed {seconds['scipy'] / seconds['kernkeep']:.2f}", flush=True)


def monthly_mean(library: str, days: int) -> None:
    """Prints the peak memory in MB, the seconds, and the result's sum."""
    import dask.array as da

    dates = np.datetime64("2001-01-01") + np.arange(DAILY_FIELDS[0])
    months = dates.astype("datetime64[M]").astype(int) % 12
    fields = da.random.default_rng(0).random(DAILY_FIELDS, np.float32, chunks=(days, -1, -1))
    if library == "flox":
        import flox

        mean = flox.groupby_reduce(da.moveaxis(fields, 0, -1), months, func="mean")[0]
    else:
        import kernkeep as kk

        mean = kk.Groups.from_labels(months).mean(fields, 0)
    start = time.perf_counter()
    total = mean.compute(num_workers=2).sum(dtype=float)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(peak, time.perf_counter() - start, total)


def race_memory(days: int) -> None:
    def measure(library: str) -> list[float]:
        command = [sys.executable, __file__, "--monthly-mean", library, "--days", str(days)]
        return [float(word) for word in subprocess.check_output(command).split()]

    ours, theirs = measure("kernkeep"), measure("flox")
    np.testing.assert_allclose(ours[2], theirs[2], rtol=1e-5)
    print(
        f"monthly mean, chunks of {days:3} days: kernkeep {ours[0]:.0f} MB in {ours[1]:.1f} s, "
        f"flox {theirs[0]:.0f} MB in {theirs[1]:.1f} s, memory {ours[0] / theirs[0]:.2f}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["weights", "memory"])
    parser.add_argument("--days", type=int, nargs="+", default=DAYS_IN_CHUNKS, help="in a chunk")
    parser.add_argument("--monthly-mean", choices=["kernkeep", "flox"], help="just this, here")
    args = parser.parse_args()
    if args.monthly_mean:
        monthly_mean(args.monthly_mean, args.days[0])
        return
    # Memory first: on Linux a child's peak starts from its parent's.
    for days in args.days if args.only != "weights" else ():
        race_memory(days)
    for stack in STACKS if args.only != "memory" else ():
        race_weights(stack)


if __name__ == "__main__":
    main()
