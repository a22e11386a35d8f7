"""Turns the results of throughput.py and startup.py into Markdown tables and a chart."""

import argparse
import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure
from workloads import OCEAN, SHAPES, SYNTHETIC

HAND_TUNED = "numba-fused"


@dataclass(frozen=True)
class Race:
    """One workload at one number of threads. Times are microseconds, of right answers only."""

    ours: float
    peers: dict[str, float]

    def fastest(self) -> str:
        return min(self.peers, key=self.peers.__getitem__)

    def speed(self, without: str = "") -> float:
        return min(us for peer, us in self.peers.items() if peer != without) / self.ours


Races = dict[str, Race]


def races_of(report: dict[str, Any], threads: int) -> Races:
    races = {}
    for name, rows in report["results"].items():
        row = rows[report["threads"].index(threads)]
        if not row["kernkeep"]["ok"]:
            raise SystemExit(f"kernkeep's result for {name} is wrong")
        times = {contender: result["us"] for contender, result in row.items() if result["ok"]}
        races[name] = Race(times.pop("kernkeep"), times)
    return races


def print_table(header: list[str], rows: Iterable[list[str]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(row), "|")
    print()


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 10 else f"{value:.2f}"


def print_summary(runs: list[Races]) -> None:
    sums = [name for name in SYNTHETIC if not name.startswith(("median", "percentile"))]
    measures: list[tuple[str, Callable[[list[float]], float], list[str], str]] = [
        ("Over the fastest peer, geometric mean", geometric_mean, SYNTHETIC, ""),
        ("The same without order statistics", geometric_mean, sums, ""),
        ("Over the fastest peer, worst", min, SYNTHETIC, ""),
        ("Over the fastest library, geometric mean", geometric_mean, SYNTHETIC, HAND_TUNED),
        ("Awkward shapes, geometric mean", geometric_mean, SHAPES, ""),
        ("Awkward shapes, worst", min, SHAPES, ""),
        ("Ocean, geometric mean", geometric_mean, OCEAN, ""),
    ]
    rows = (
        [
            title,
            *(figure(combine([races[name].speed(without) for name in names])) for races in runs),
        ]
        for title, combine, listed, without in measures
        if (names := [n for n in listed if n in runs[0] and runs[0][n].peers.keys() - {without}])
    )
    print_table(["Speed", "One thread", "Two threads"], rows)


def print_workloads(runs: list[Races]) -> None:
    def cells(race: Race) -> list[str]:
        speed = figure(race.speed())
        return [figure(race.ours), f"**{speed}**" if race.speed() < 1 else speed, race.fastest()]

    rows = ([name, *cells(runs[0][name]), *cells(runs[1][name])] for name in runs[0])
    header = ["Workload", "One thread, µs", "Speed", "Over", "Two threads, µs", "Speed", "Over"]
    print_table(header, rows)


def print_startup(report: dict[str, Any]) -> None:
    def cells(runs: dict[str, Any], state: str) -> list[str]:
        if state not in runs:
            return ["", ""]
        first = runs[state]["first"]
        return [figure(first), figure(first / report["kernkeep"][state]["first"])]

    rows = (
        [
            name,
            figure(runs["cold"]["import"]),
            *cells(runs, "cold"),
            *cells(runs, "warm"),
        ]
        for name, runs in report.items()
        if "warm" in runs
    )
    header = ["Nine kernels", "Imports, ms", "Cold, ms", "Times ours", "Warm, ms", "Times ours"]
    print_table(header, rows)


def draw(runs: list[Races], path: Path) -> None:
    names = sorted(runs[0], key=lambda name: runs[0][name].speed(), reverse=True)
    chart = Figure(figsize=(11, 4.6), layout="constrained")
    axes = chart.subplots()
    heights = [runs[0][name].speed() - 1 for name in names]
    axes.bar(names, heights, bottom=1, color="#3b7dbf", label="one thread")
    two = [runs[1][name].speed() for name in names]
    axes.plot(names, two, "o", markersize=3.5, color="#d9822b", label="two threads")
    axes.axhline(1, color="black", linewidth=0.8)
    axes.set_yscale("log")
    axes.set_yticks([0.5, 1, 2, 4, 8, 16], ["0.5", "1", "2", "4", "8", "16"])
    axes.minorticks_off()
    axes.tick_params(axis="x", labelrotation=90, labelsize=7, length=0)
    axes.margins(x=0.01)
    axes.set_title("Speed of kernkeep over the fastest peer of each workload", loc="left")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "kernkeep"}):
        chart.savefig(path, metadata={"Date": None, "Creator": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds throughput-*.json and any startup.json")
    folder = parser.parse_args().folder
    for path in sorted(folder.glob("throughput-*.json")):
        report = json.loads(path.read_text())
        print(f"## {report['target']}\n")
        runs = [races_of(report, threads) for threads in (1, 2)]
        print_summary(runs)
        print_workloads(runs)
        if means := report.get("groups in means"):
            print(f"Building the ocean's Groups takes {means:.1f} means.\n")
        draw(runs, folder / f"performance-{report['target']}.svg")
    if (startup := folder / "startup.json").exists():
        print_startup(json.loads(startup.read_text()))


if __name__ == "__main__":
    main()
