"""The time of `exact_sum` beside `sum`, `math.fsum` and the xsum package, on one thread."""

import argparse
import math
from collections.abc import Callable
from functools import partial
from typing import Any

import kernkeep as kk
import numpy as np
import xsum
from numpy.typing import NDArray
from timing import Entrant, best_times, kernkeep_target

Values = NDArray[np.float64]

MOST_BESIDE_SUM = 2
MOST_FOR_ALL_EXPONENTS = 10
# math.fsum is too slow for more.
FSUM_VALUES = 1 << 16


def draw_data(count: int) -> dict[str, Values]:
    random = np.random.default_rng(0)
    normal = random.normal(size=count)
    return {
        "Temperatures": 285 + 10 * normal,
        "Fluxes over six decades": normal * 10 ** random.uniform(-12, -6, count),
        # Not quite the highest, since math.fsum refuses a total that overflows on the way.
        "All exponents": np.ldexp(normal, random.integers(-1074, 1000, count)),
    }


def with_xsum(make: Callable[[], Any], values: Values) -> float:
    accumulator = make()
    xsum.xsum_add(accumulator, values)
    return float(xsum.xsum_round(accumulator))


def nanoseconds_a_value(values: Values) -> dict[str, float]:
    jobs: dict[str, Callable[[], Any]] = {
        "sum": partial(kk.sum, values, threads=1),
        "exact_sum": partial(kk.exact_sum, values, threads=1),
        "xsum small": partial(with_xsum, xsum.xsum_small_accumulator, values),
        "xsum large": partial(with_xsum, xsum.xsum_large_accumulator, values),
    }
    if jobs["exact_sum"]() != jobs["xsum large"]():
        raise SystemExit("kernkeep and xsum disagree")
    jobs["sum"]()
    some = values[:FSUM_VALUES].tolist()
    jobs["fsum"] = partial(math.fsum, some)
    best = best_times({name: Entrant(job) for name, job in jobs.items()}, budget=0.3)
    return {name: 1e9 * best[name] / len(some if name == "fsum" else values) for name in jobs}


def print_long_rows(count: int) -> None:
    print(f"Nanoseconds a value, for {count:,} float64 at {kernkeep_target()}\n")
    print("| Data | `sum` | `exact_sum` | Ratio | xsum, small | xsum, large | `math.fsum` |")
    print("| --- " * 7 + "|")
    costs = {name: nanoseconds_a_value(values) for name, values in draw_data(count).items()}
    for name, cost in costs.items():
        plain, exact, *peers = cost.values()
        cells = (f"{number:.2f}" for number in (plain, exact, exact / plain, *peers))
        print(f"| {name} | {' | '.join(cells)} |")
    wild = costs.pop("All exponents")["exact_sum"]
    ratio = max(cost["exact_sum"] / cost["sum"] for cost in costs.values())
    slowdown = wild / min(cost["exact_sum"] for cost in costs.values())
    for what, figure, most in (
        ("Ordinary data, over `sum`", ratio, MOST_BESIDE_SUM),
        ("All exponents, over ordinary data", slowdown, MOST_FOR_ALL_EXPONENTS),
    ):
        print(f"\n{what}: {figure:.2f}, which {'meets' if figure <= most else 'MISSES'} {most}.")


def print_many_results(count: int) -> None:
    print("\n| Values a result | Along | `sum` | `exact_sum` | `mean` | `exact_mean` |")
    print("| --- " * 6 + "|")
    values = draw_data(count)["Temperatures"]
    for length in (8, 64, 1024):
        for along, shape, axis in (("Rows", (-1, length), 1), ("Columns", (length, -1), 0)):
            table = values[: count - count % length].reshape(shape)
            jobs = {
                op: Entrant(partial(kk.reduce, table, op, axis, threads=1))
                for op in ("sum", "exact_sum", "mean", "exact_mean")
            }
            for entrant in jobs.values():
                entrant.job()
            cells = (f"{1e9 * time / table.size:.2f}" for time in best_times(jobs, 0.05).values())
            print(f"| {length} | {along} | {' | '.join(cells)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--values", type=int, default=30_000_000)
    count = parser.parse_args().values
    print_long_rows(count)
    print_many_results(count // 8)


if __name__ == "__main__":
    main()
