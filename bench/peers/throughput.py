"""Times each contender on each workload.

Each figure is the best warm call in microseconds, with the allocation of its output, but without
compiling or setting up the mesh. A result that differs from NumPy's in float64 is marked "!" and
cannot win. Of the peers, only Numba and numbagg use threads. All contenders, on one thread and on
two, take turns. A library that would take many seconds for an awkward shape is left out of it.
"""

import argparse
import json
import re
import timeit
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import kernkeep as kk
import numba as nb
from contenders import CONTENDERS, THREADED
from timing import Entrant, best_times, hold_to_avx2, kernkeep_target
from workloads import OCEAN, SHAPES, SYNTHETIC, Case, checker, make_case

Row = dict[str, dict[str, Any]]
HOPELESS_SECONDS = 3  # NumPy takes under a tenth of this for any of the shapes.
TRIAL_STEPS = 4000  # numbagg's time along a middle axis grows so fast that 1000 do not show it.


def set_threads(count: int) -> None:
    nb.set_num_threads(count)
    kk.set_num_threads(count)


def expected_seconds(contender: str, case: Case) -> float:
    """The least time of one call, judged by the first steps along the first axis."""
    part = replace(case, data=case.data[:TRIAL_STEPS])
    if len(case.data) <= TRIAL_STEPS or case.axis == 0 or not (job := CONTENDERS[contender](part)):
        return 0
    return min(timeit.repeat(job, number=1, repeat=2)) * len(case.data) / TRIAL_STEPS


def time_workload(name: str, contenders: list[str], threads: list[int], budget: float) -> list[Row]:
    """Time those who can run a workload, and print its row for each number of threads."""
    case, entrants, errors = make_case(name), {}, {}
    error = checker(case)
    for contender in contenders:
        for count in threads if contender in THREADED else threads[:1]:
            set_threads(count)
            may_stall = name in SHAPES and contender != "kernkeep"
            if may_stall and (slow := expected_seconds(contender, case)) > HOPELESS_SECONDS:
                print(f"{name:32}{count} leaves out {contender}, which would take {slow:.0f} s")
            elif job := CONTENDERS[contender](case):
                errors[contender, count] = error(job())
                entrants[contender, count] = Entrant(job, partial(set_threads, count))
    seconds = best_times(entrants, budget)

    rows = []
    for count in threads:
        row: Row = {}
        for contender in contenders:
            if (key := (contender, count if contender in THREADED else threads[0])) in seconds:
                err = errors[key]
                row[contender] = {
                    "us": seconds[key] * 1e6,
                    "error": err,
                    "ok": err < case.tolerance,
                }
        cells = {who: f"{r['us']:.2f}{' ' if r['ok'] else '!'}" for who, r in row.items()}
        peers = [r["us"] for who, r in row.items() if r["ok"] and who != "kernkeep"]
        speed = f"{min(peers) / row['kernkeep']['us']:.2f}" if peers and "kernkeep" in row else ""
        times = (f"{cells.get(who, '- '):>12}" for who in contenders)
        print(f"{name:32}{count}", *times, f"{speed:>6}", flush=True)
        rows.append(row)
    return rows


def groups_in_means(budget: float) -> float:
    """The time to build Groups for the ocean mesh, over that of a mean of one of its fields."""
    case = make_case(OCEAN[0])
    assert case.mesh
    groups, field = kk.Groups(*case.mesh), case.data[0]
    groups.mean(field)
    build, mean = Entrant(partial(kk.Groups, *case.mesh)), Entrant(partial(groups.mean, field))
    seconds = best_times({"build": build, "mean": mean}, budget)
    return seconds["build"] / seconds["mean"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--avx2", action="store_true", help="hold everyone to x86-64-v3")
    parser.add_argument("--filter", default="", help="a regular expression on workload names")
    parser.add_argument("--also", nargs="*", default=[], help="more workloads, by name")
    parser.add_argument("--only", default=",".join(CONTENDERS), help="contenders")
    parser.add_argument("--budget", type=float, default=0.05, help="seconds a figure")
    parser.add_argument("--json", type=Path, help="also write the results here")
    args = parser.parse_args()
    if unknown := set(contenders := args.only.split(",")) - set(CONTENDERS):
        parser.error(f"unknown contenders: {sorted(unknown)}")
    if args.avx2:
        hold_to_avx2()

    report: dict[str, Any] = {"target": kernkeep_target(), "threads": args.threads}
    print(
        f"{'us at ' + report['target']:26}threads", *(f"{who:>12}" for who in contenders), " speed"
    )
    names = [*filter(re.compile(args.filter).search, SYNTHETIC + SHAPES + OCEAN), *args.also]
    report["results"] = {
        name: time_workload(name, contenders, args.threads, args.budget) for name in names
    }
    if not OCEAN:
        print("The ocean workloads are left out: ../shared/data/ocean is absent.")
    elif OCEAN[0] in names:
        set_threads(1)
        report["groups in means"] = groups_in_means(args.budget)
        print(f"Building the ocean's Groups takes {report['groups in means']:.1f} means")
    if args.json:
        args.json.write_text(json.dumps(report, indent=1) + "\n")


if __name__ == "__main__":
    main()
