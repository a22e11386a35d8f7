"""Times each contender on each workload.

Each figure is the best warm call in microseconds, with the allocation of its output, but without
compiling or setting up the mesh. A result that differs from NumPy's in float64 is marked "!" and
cannot win. Of the peers, only Numba and numbagg use threads.
"""

import argparse
import json
import re
import time
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

import kernkeep as kk
import numba as nb
from contenders import CONTENDERS
from workloads import OCEAN, SYNTHETIC, error, make_case


def best_time(job: Callable[[], Any], budget: float) -> float:
    """Best seconds per call of three or more samples (one if it takes over 1 s)."""
    timer, deadline = timeit.Timer(job), time.perf_counter() + budget
    samples = [timer.timeit(1)]
    batch = max(1, int(1e-3 / samples[0]))
    while samples[0] < 1 and (len(samples) < 3 or time.perf_counter() < deadline):
        samples.append(timer.timeit(batch) / batch)
    return min(samples)


def time_workload(name: str, contenders: list[str], budget: float) -> dict[str, Any]:
    """Time those who can run a workload, and print its row."""
    case, row, cells = make_case(name), {}, dict.fromkeys(contenders, "- ")
    for contender in contenders:
        if job := CONTENDERS[contender](case):
            err, us = error(case, job()), best_time(job, budget) * 1e6
            row[contender] = {"us": us, "error": err, "ok": err < 1e-4}
            cells[contender] = f"{us:.1f}{' ' if row[contender]['ok'] else '!'}"
    good = {contender: result["us"] for contender, result in row.items() if result["ok"]}
    fastest = min(good, key=good.__getitem__, default="-")
    print(f"{name:30}", *(f"{cell:>12}" for cell in cells.values()), "", fastest, flush=True)
    return row


def groups_in_means(budget: float) -> float:
    """The time to build Groups for the ocean mesh, over that of a mean of one of its fields."""
    case = make_case(OCEAN[0])
    assert case.mesh
    offsets, indices = case.mesh
    groups, field = kk.Groups(offsets, indices), case.data[0]
    groups.mean(field)
    building = best_time(lambda: kk.Groups(offsets, indices), budget)
    return building / best_time(lambda: groups.mean(field), budget)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--filter", default="", help="a regular expression on workload names")
    parser.add_argument("--also", nargs="*", default=[], help="more workloads, by name")
    parser.add_argument("--only", default=",".join(CONTENDERS), help="contenders")
    parser.add_argument("--budget", type=float, default=0.2, help="seconds a figure")
    parser.add_argument("--json", type=Path, help="also write the results here")
    args = parser.parse_args()
    if unknown := set(contenders := args.only.split(",")) - set(CONTENDERS):
        parser.error(f"unknown contenders: {sorted(unknown)}")
    nb.set_num_threads(args.threads)
    kk.set_num_threads(args.threads)

    title = f"us, {args.threads} {nb.threading_layer()} thread(s)"
    print(f"{title:30}", *(f"{name:>12}" for name in contenders), " fastest")
    names = [*filter(re.compile(args.filter).search, SYNTHETIC + OCEAN), *args.also]
    report: dict[str, Any] = {
        "results": {name: time_workload(name, contenders, args.budget) for name in names}
    }
    if not OCEAN:
        print("The ocean workloads are left out: ../shared/data/ocean is absent.")
    elif OCEAN[0] in names:
        report["groups in means"] = groups_in_means(args.budget)
        print(f"Building the ocean's Groups takes {report['groups in means']:.1f} means")
    if args.json:
        args.json.write_text(json.dumps(report, indent=1) + "\n")


if __name__ == "__main__":
    main()
