"""Looks for cliffs: sizes at which kernkeep's time for each value jumps.

Each sweep reduces about a million values on one thread. Neighbouring sizes take turns, and should
differ by less than 1.5 times.
"""

import argparse
import re
from collections.abc import Callable, Iterable
from functools import partial
from itertools import pairwise
from typing import Any

import kernkeep as kk
import numpy as np
from timing import Entrant, best_times

VALUES = 1 << 20
MOST_JUMP = 1.5
# Every size up to 100, and those on either side of each power of two.
LENGTHS = sorted({*range(2, 101), *(2**k + d for k in range(7, 13) for d in (-1, 0, 1))})

Job = Callable[[], Any]


def data_of(dtype: str) -> Any:
    return np.random.default_rng(0).uniform(200, 320, VALUES).astype(dtype)


def matrix(op: str, axis: int, data: Any, columns: int) -> Job:
    return partial(getattr(kk, op), data[: VALUES // columns * columns].reshape(-1, columns), axis)


def grouped(op: str, data: Any, size: int) -> Job:
    """Each group's members are drawn from four times as many neighbouring nodes."""
    rng, count = np.random.default_rng(1), VALUES // size
    indices = np.arange(count)[:, None] + rng.integers(0, 4 * size, (count, size))
    groups = kk.Groups(np.arange(count + 1) * size, indices.ravel())
    return partial(getattr(groups, op), data[: indices.max() + 1])


def sweeps() -> Iterable[tuple[str, Callable[[int], Job], list[int]]]:
    for op, dtype in (("sum", "f8"), ("nanstd", "f4"), ("max", "f8"), ("median", "f8")):
        data = data_of(dtype)
        yield f"{op}/{dtype}/columns", partial(matrix, op, 0, data), list(range(1, 101))
        yield f"{op}/{dtype}/row length", partial(matrix, op, 1, data), LENGTHS
        yield f"{op}/{dtype}/group size", partial(grouped, op, data), LENGTHS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--filter", default="", help="a regular expression on the sweeps' names")
    parser.add_argument("--all", action="store_true", help="print the time of every size")
    args = parser.parse_args()
    kk.set_num_threads(1)

    print("| Sweep | Largest jump | Between | Jumps over 1.5 |\n| --- | --- | --- | --- |")
    for name, job_of, sizes in sweeps():
        if not re.search(args.filter, name):
            continue
        entrants = {size: Entrant(job_of(size)) for size in sizes}
        for entrant in entrants.values():
            entrant.job()
        cost = best_times(entrants, budget=0)
        jumps = {
            (a, b): max(cost[a] / cost[b], cost[b] / cost[a])
            for a, b in pairwise(sizes)
            if b == a + 1
        }
        a, b = max(jumps, key=jumps.__getitem__)
        cliffs = ", ".join(f"{a} to {b}" for (a, b), jump in jumps.items() if jump >= MOST_JUMP)
        print(f"| {name} | {jumps[a, b]:.2f} | {a} and {b} | {cliffs or 'None'} |", flush=True)
        if args.all:
            print(*(f"{size}:{1e9 * cost[size] / VALUES:.2f}" for size in sizes))


if __name__ == "__main__":
    main()
