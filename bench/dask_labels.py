"""Group-by on Dask beside flox: the time and the peak memory, and how running totals scale.

Each run is a fresh process with Dask's threads, and kernels that are already cached. A task makes
each chunk of the field, as if it read a file, so the peak is what the reduction holds. The
results must agree. Flox takes a median only once each month lies in one chunk.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import dask.array as da
import numpy as np
import xarray as xr

YEARS = 10
# The steps in a day, the labels and the operation.
WORKLOADS = {
    "mean by month": (1, "month", "mean"),
    "mean by day of the year": (1, "day", "mean"),
    "mean by hour of the year": (24, "hour", "mean"),
    "monthly medians": (1, "period", "median"),
}


def made_up_field(gigabytes: float, steps: int) -> xr.DataArray:
    """Ten years of float32, in chunks of 30 days."""
    times = xr.date_range("2001", periods=YEARS * 365 * steps, freq=f"{24 // steps}h")
    shape = len(times), int(gigabytes * 1e9 / 4 / len(times))
    values = da.random.default_rng(0).random(shape, np.float32, chunks=(30 * steps, -1))
    labels = {
        "month": times.month,
        "day": times.day_of_year,
        "hour": times.day_of_year * 24 + times.hour,
        "period": times.year * 12 + times.month,
    }
    coords = {name: ("time", np.asarray(each)) for name, each in labels.items()}
    return xr.DataArray(values, {"time": times, **coords}, ("time", "cell"))


def reduced(side: str, field: xr.DataArray, by: str, op: str) -> xr.DataArray:
    if side == "kernkeep":
        import kernkeep.xarray  # noqa: F401

        return getattr(field.kk.groupby(by), op)()
    import flox.xarray

    if op == "median":
        field = flox.xarray.rechunk_for_blockwise(field, "time", field[by])
    return flox.xarray.xarray_reduce(
        field, by, func=op, method="blockwise" if op == "median" else None
    )


def measure(side: str, workload: str, gigabytes: float, folder: Path) -> None:
    steps, by, op = WORKLOADS[workload]
    field = made_up_field(gigabytes, steps)
    reduced(side, field[: 365 * steps, :512], by, op).compute()  # Imports and compiles.
    start, busy_start = time.perf_counter(), time.process_time()
    result = reduced(side, field, by, op).compute()
    seconds, busy = time.perf_counter() - start, time.process_time() - busy_start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
    print(json.dumps([seconds, busy, peak]))
    np.save(folder / side, result.transpose(by, "cell").values[:, :100])


def compare(gigabytes: float, folder: Path) -> None:
    print(f"{gigabytes} GB. Each cell has kernkeep's figure, flox's, and their ratio.")
    print(f"{'':26}{'Time, s':>24}{'Processor time, s':>24}{'Peak memory, MB':>24}")
    for workload in WORKLOADS:
        command = [sys.executable, __file__, "--gigabytes", str(gigabytes), "--measure"]
        ours, theirs = (
            json.loads(subprocess.check_output([*command, side, workload, str(folder)]))
            for side in ("kernkeep", "flox")
        )
        results = (np.load(folder / f"{side}.npy") for side in ("kernkeep", "flox"))
        np.testing.assert_allclose(next(results), next(results), rtol=1e-4)
        cells = (
            f"{own:10.{digits}f}{peer:8.{digits}f}{own / peer:6.2f}"
            for own, peer, digits in zip(ours, theirs, (2, 2, 0), strict=True)
        )
        print(f"{workload:26}{''.join(cells)}")


def on_small_workers(folder: Path) -> None:
    from distributed import Client

    any_port = "127.0.0.1:0"
    with Client(
        n_workers=2,
        threads_per_worker=1,
        memory_limit="700MB",
        host="127.0.0.1",
        dashboard_address=any_port,
        worker_dashboard_address=any_port,
        scheduler_kwargs={"dashboard": False, "allowed_failures": 0},
        local_directory=str(folder),
    ):
        start = time.perf_counter()
        reduced("kernkeep", made_up_field(0.24, 1), "day", "mean").compute()
        seconds = time.perf_counter() - start
    print(f"The mean by day of the year of 240 MB, on two workers of 700 MB: {seconds:.1f} s")


def running_totals() -> None:
    import kernkeep as kk

    for side, total in (("kernkeep", kk.Windows().sum), ("Dask", da.cumsum)):
        seconds = []
        for chunks in (3, 200, 2000):  # The first run loads the kernels.
            start = time.perf_counter()
            total(da.ones(chunks * 100, chunks=100), axis=0).compute(scheduler="synchronous")
            seconds.append(time.perf_counter() - start)
        _, few, many = seconds
        print(f"{side}'s running total of 2,000 chunks: {many:.2f} s, {many / few:.1f} times 200's")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gigabytes", type=float, default=1, help="the size of the field")
    parser.add_argument("--measure", nargs=3, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        side, workload, path = options.measure
        measure(side, workload, options.gigabytes, Path(path))
        return
    with tempfile.TemporaryDirectory() as folder:
        compare(options.gigabytes, Path(folder))
        on_small_workers(Path(folder))
    running_totals()


if __name__ == "__main__":
    main()
