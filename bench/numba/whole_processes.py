"""Whole processes of unmodified libraries, served by kernkeep and with Numba alone.

Run it with a Python that has requirements.txt and can import kernkeep. Times are processor seconds,
user and system, so other work on the machine disturbs them little.
"""

import argparse
import collections
import importlib.util
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from jobs import JOBS

SCRIPT = Path(__file__).with_name("jobs.py")
TOGETHER = 8


class Runner:
    """Runs one job on caches that start empty, and keeps the digests of its results."""

    def __init__(self, job: str, folder: Path, is_served: bool) -> None:
        self.digests: set[str] = set()
        self._command = [sys.executable, str(SCRIPT), job]
        own = Path(tempfile.mkdtemp(dir=folder))
        self._log = own / "log"
        self._env = environment(folder) | {
            "KERNKEEP_SERVE": "numba" if is_served else "",
            "KERNKEEP_CACHE_DIR": str(own / "kernkeep"),
            "KERNKEEP_LOG": str(self._log),
            "NUMBA_CACHE_DIR": str(own / "numba"),
        }

    def seconds(self, processes: int = 1) -> float:
        self._log.write_text("")
        start = seconds_of_children()
        started = [
            subprocess.Popen(self._command, env=self._env, stdout=subprocess.PIPE, text=True)
            for _ in range(processes)
        ]
        self.digests |= {process.communicate()[0] for process in started}
        if any(process.returncode for process in started):
            sys.exit(f"{self._command} failed")
        return seconds_of_children() - start

    def events(self) -> str:
        """Those of the last run."""
        names = (json.loads(line)["event"] for line in self._log.read_text().splitlines())
        return ", ".join(f"{count} {name}" for name, count in collections.Counter(names).items())


def environment(folder: Path) -> dict[str, str]:
    """As if kernkeep were installed, with its .pth file, and Python's bytecode were cached."""
    package = importlib.util.find_spec("kernkeep")
    assert package
    site = str(Path(package.origin or "").parents[1])
    (folder / "sitecustomize.py").write_text(f"import site; site.addsitedir({site!r})")
    settings = {"PYTHONPATH": str(folder), "PYTHONDONTWRITEBYTECODE": "", "KERNKEEP_PATH": ""}
    return {"PYTHONPYCACHEPREFIX": str(folder / "bytecode"), **os.environ, **settings}


def seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def compare(job: str, folder: Path, repeats: int, together: bool) -> None:
    loading = f"import kernkeep._serve.numba, numba.np.linalg, {job}"
    warm_up = environment(folder) | {"NUMBA_DISABLE_JIT": "1"}
    subprocess.run([sys.executable, "-c", loading], env=warm_up, stderr=subprocess.DEVNULL)

    def report(what: str, alone: float, ours: float, events: str) -> None:
        cells = [job, what, f"{alone:.2f}", f"{ours:.2f}", f"{ours / alone:.3f}", events]
        print(f"| {' | '.join(cells)} |", flush=True)

    alone, served = Runner(job, folder, is_served=False), Runner(job, folder, is_served=True)
    first = alone.seconds()
    report("first process", first, served.seconds(), served.events())
    turns = [(alone.seconds(), served.seconds()) for _ in range(repeats)]
    theirs, ours = map(statistics.median, zip(*turns, strict=True))
    report("second process", theirs, ours, served.events())
    if together:
        # Processes that start together on Numba's empty cache each do what a first one does.
        cold = Runner(job, folder, is_served=True)
        report(f"{TOGETHER} cold processes", TOGETHER * first, cold.seconds(TOGETHER), cold.events())
        served.digests |= cold.digests
    if len(alone.digests | served.digests) != 1:
        print(f"{job}: results differ: {alone.digests} alone, and {served.digests} served")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", default=list(JOBS), help=f"any of {', '.join(JOBS)}")
    parser.add_argument("--repeats", type=int, default=3, help="of the second process")
    parser.add_argument("--no-together", action="store_true", help="leave out the cold processes")
    options = parser.parse_args()
    print("| Job | Run | Numba alone, s | Served, s | Ratio | Events |\n" + "| --- " * 6 + "|")
    with tempfile.TemporaryDirectory() as folder:
        for job in options.jobs:
            compare(job, Path(folder), options.repeats, not options.no_together)


if __name__ == "__main__":
    main()
