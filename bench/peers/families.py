"""Times moving windows and group-by beside bottleneck, numbagg, flox, pandas and Polars.

A workload is named op/dtype/shape/axisN, and then /wN for trailing windows of N values (/wall: all
so far), or /gN for N random labels (/runs: the same, sorted). The values hold 5% NaN, and a window
with one value or more has a result. Labels are used once, so the time includes making Groups.

Each figure is the best warm call in milliseconds, with the allocation of its output; all take
turns. A result that differs from pandas' in float64 is marked "!" and cannot win.
"""

import argparse
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from statistics import geometric_mean
from typing import Any

import bottleneck as bn
import flox
import kernkeep as kk
import numba as nb
import numbagg
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from timing import Entrant, best_times, hold_to_avx2, kernkeep_target

Array = NDArray[Any]
Job = Callable[[], Any] | None

FAMILIES = {
    "windows": """
        nanmean/f8/2000000/axis0/w30 nanstd/f8/2000000/axis0/w200 nanmax/f4/2000000/axis0/w30
        nanmedian/f8/500000/axis0/w7 nanmedian/f8/500000/axis0/w1001 nansum/f8/2000000/axis0/wall
        nanmean/f4/3650x2304/axis0/w30 nanmean/f4/3650x2304/axis0/w365
        nanstd/f4/3650x2304/axis0/w30 nanmax/f4/3650x2304/axis0/w365
        nanmedian/f4/3650x576/axis0/w31 nanmedian/f4/3650x576/axis0/w365
        nansum/f4/3650x2304/axis0/wall nansum/f8/500x8000/axis1/w12
        nanmin/f8/500x8000/axis1/w100""",
    "labels": """
        nanmean/f8/10000000/axis0/g12 nanmean/f8/10000000/axis0/g1000
        nansum/f8/10000000/axis0/g1000000 nanstd/f8/10000000/axis0/g1000
        nanmax/f4/10000000/axis0/g1000 nanmean/f8/10000000/axis0/g1000/runs
        nanmedian/f8/2000000/axis0/g1000 nanmean/f4/3650x4608/axis0/g12
        nanstd/f4/3650x4608/axis0/g365 nanmean/f4/120x100000/axis1/g40""",
}


@dataclass(frozen=True)
class Case:
    """Reduce `data` along `axis`, in trailing windows or by label."""

    op: str  # Less its "nan".
    data: Array
    axis: int
    window: int = 0
    labels: Array | None = None

    @property
    def is_cumulative(self) -> bool:
        return bool(self.window == self.data.shape[self.axis])

    @property
    def keywords(self) -> dict[str, int]:
        return {"ddof": 1} if self.op == "std" else {}


def make_case(name: str) -> Case:
    op, dtype, lengths, axis_name, domain, *flags = name.split("/")
    op, axis, rng = op.removeprefix("nan"), int(axis_name[-1]), np.random.default_rng(0)
    data = rng.random([int(n) for n in lengths.split("x")]).astype(dtype)
    data[rng.random(data.shape) < 0.05] = np.nan
    if domain.startswith("w"):
        return Case(op, data, axis, data.shape[axis] if domain == "wall" else int(domain[1:]))
    labels = rng.permutation(np.arange(data.shape[axis]) % int(domain[1:]))
    return Case(op, data, axis, labels=np.sort(labels) if "runs" in flags else labels)


def with_pandas(c: Case, dtype: Any = None) -> Callable[[], Array]:
    data = np.asarray(c.data, dtype)
    table = pd.Series(data) if data.ndim == 1 else pd.DataFrame(data.T if c.axis else data)

    def job() -> Array:
        parts = table.rolling(c.window, min_periods=1) if c.window else table.groupby(c.labels)
        result: Array = getattr(parts, c.op)(**c.keywords).to_numpy()
        return result.T if c.axis else result

    return job


def with_numpy(c: Case) -> Job:
    return partial(np.nancumsum, c.data, c.axis) if c.is_cumulative and c.op == "sum" else None


def with_bottleneck(c: Case) -> Job:
    if not c.window:
        return None
    move = getattr(bn, f"move_{c.op}")
    return partial(move, c.data, c.window, min_count=1, axis=c.axis, **c.keywords)


def with_numbagg(c: Case) -> Job:
    function = getattr(numbagg, f"move_{c.op}" if c.window else f"group_nan{c.op}", None)
    if function is None:
        return None
    if c.window:
        return partial(function, c.data, window=c.window, min_count=1, axis=c.axis)
    return lambda: np.moveaxis(function(c.data, c.labels, axis=c.axis), -1, c.axis)


def with_flox(c: Case) -> Job:
    if c.labels is None:
        return None
    reduce: Any = partial(flox.groupby_reduce, func=f"nan{c.op}", finalize_kwargs=c.keywords)
    return lambda: np.moveaxis(reduce(np.moveaxis(c.data, c.axis, -1), c.labels)[0], -1, c.axis)


def with_polars(c: Case) -> Job:
    import polars as pl  # It reads its number of threads when it is imported.

    if c.data.ndim > 1:
        return None
    values = pl.Series("x", c.data, nan_to_null=True)
    if c.window:
        return lambda: getattr(values, f"rolling_{c.op}")(c.window, min_samples=1).to_numpy()
    table, statistic = pl.DataFrame({"x": values, "g": c.labels}), getattr(pl.col("x"), c.op)()
    return lambda: table.group_by("g").agg(statistic).sort("g")["x"].to_numpy()


def with_kernkeep(c: Case, threads: int) -> Job:
    def job() -> Any:
        windows = kk.Windows(None if c.is_cumulative or not c.window else c.window)
        domain = windows if c.labels is None else kk.Groups.from_labels(c.labels)
        return getattr(domain, f"nan{c.op}")(c.data, axis=c.axis, threads=threads, **c.keywords)

    return job


PEERS: dict[str, Callable[[Case], Job]] = {
    "numpy": with_numpy,
    "bottleneck": with_bottleneck,
    "numbagg": with_numbagg,
    "flox": with_flox,
    "pandas": with_pandas,
    "polars": with_polars,
}


def is_right(c: Case, result: Any, expected: Array) -> bool:
    got = np.asarray(result, np.float64)
    if c.op == "sum":  # Of no values, some give 0 and some NaN.
        got, expected = np.nan_to_num(got), np.nan_to_num(expected)
    return got.shape == expected.shape and np.allclose(got, expected, 1e-3, 1e-4, equal_nan=True)


def race(name: str, peers: list[str], threads: int, budget: float) -> float:
    """Prints a workload's row, and returns kernkeep's speed over the fastest peer that is right."""
    case = make_case(name)
    expected = with_pandas(case, np.float64)()
    jobs = {peer: PEERS[peer](case) for peer in peers}
    jobs |= {f"kernkeep {count}": with_kernkeep(case, count) for count in sorted({1, threads})}
    right = {who: is_right(case, job(), expected) for who, job in jobs.items() if job}
    if not all(ok for who, ok in right.items() if who not in peers):
        raise SystemExit(f"kernkeep's result for {name} is wrong")
    seconds = best_times({who: Entrant(job) for who, job in jobs.items() if job}, budget)
    fastest = min((seconds[peer] for peer in peers if right.get(peer)), default=np.nan)
    speed = float(fastest / seconds[f"kernkeep {threads}"])
    cells = (
        f"{1e3 * seconds[who]:.2f}{'' if right[who] else '!'}" if who in seconds else "-"
        for who in jobs
    )
    print(f"{name:38}", *(f"{cell:>11}" for cell in cells), f"{speed:6.2f}", flush=True)
    return speed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.replace("%", "%%"))
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--avx2", action="store_true", help="hold everyone to x86-64-v3")
    parser.add_argument("--filter", default="", help="a regular expression on workload names")
    parser.add_argument("--only", default=",".join(PEERS), help="peers")
    parser.add_argument("--budget", type=float, default=0.1, help="seconds a figure")
    args = parser.parse_args()
    if unknown := set(peers := args.only.split(",")) - set(PEERS):
        parser.error(f"unknown peers: {sorted(unknown)}")
    if args.avx2:
        hold_to_avx2()
    os.environ["POLARS_MAX_THREADS"] = str(args.threads)
    nb.set_num_threads(args.threads)
    kk.set_num_threads(args.threads)

    columns = [*peers, *(f"kernkeep {count}" for count in sorted({1, args.threads}))]
    title = f"ms at {kernkeep_target()}, {args.threads} thread(s)"
    print(f"{title:38}", *(f"{who:>11}" for who in columns), " speed")
    for family, names in FAMILIES.items():
        chosen = filter(re.compile(args.filter).search, names.split())
        if speeds := [race(name, peers, args.threads, args.budget) for name in chosen]:
            print(f"{family}: mean {geometric_mean(speeds):.2f}, worst {min(speeds):.2f}\n")


if __name__ == "__main__":
    main()
